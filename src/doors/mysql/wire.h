// MySQL's client/server protocol, below the meaning of any message. A message travels as frames of
//   u24 length | u8 sequence number | payload
// of which every one but the last is full. Numbers are little-endian.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/memory_budget.h"
#include "base/result.h"
#include "net/input_buffer.h"
#include "net/input_share.h"

namespace winnow::mysql {

inline constexpr std::size_t kFrameHeaderBytes = 4;
inline constexpr std::size_t kFrameBytesMax = 0xffffff;

// Capabilities.
inline constexpr std::uint32_t kLongPassword = 1U << 0;  // To MariaDB's clients: "this is MySQL".
inline constexpr std::uint32_t kFoundRows = 1U << 1;
inline constexpr std::uint32_t kLongFlag = 1U << 2;
inline constexpr std::uint32_t kConnectWithDatabase = 1U << 3;
inline constexpr std::uint32_t kProtocol41 = 1U << 9;
inline constexpr std::uint32_t kSsl = 1U << 11;
inline constexpr std::uint32_t kTransactions = 1U << 13;
inline constexpr std::uint32_t kSecureConnection = 1U << 15;
inline constexpr std::uint32_t kMultiStatements = 1U << 16;
inline constexpr std::uint32_t kMultiResults = 1U << 17;
inline constexpr std::uint32_t kPreparedMultiResults = 1U << 18;
inline constexpr std::uint32_t kPluginAuth = 1U << 19;
inline constexpr std::uint32_t kConnectAttributes = 1U << 20;
inline constexpr std::uint32_t kLongAuthData = 1U << 21;
inline constexpr std::uint32_t kDeprecateEof = 1U << 24;

// Status flags.
inline constexpr std::uint16_t kInTransaction = 1;
inline constexpr std::uint16_t kAutocommit = 2;
inline constexpr std::uint16_t kMoreResults = 8;

// First bytes.
inline constexpr std::uint8_t kOkMark = 0x00;
inline constexpr std::uint8_t kNullMark = 0xfb;
inline constexpr std::uint8_t kEofMark = 0xfe;
inline constexpr std::uint8_t kErrorMark = 0xff;

inline constexpr std::uint8_t kUtf8Collation = 45;
inline constexpr std::uint8_t kBinaryCollation = 63;

enum class Command : std::uint8_t {
  kQuit = 0x01,
  kInitDatabase = 0x02,
  kQuery = 0x03,
  kFieldList = 0x04,
  kStatistics = 0x09,
  kProcessKill = 0x0c,
  kPing = 0x0e,
  kChangeUser = 0x11,
  kPrepare = 0x16,
  kExecute = 0x17,
  kSendLongData = 0x18,
  kCloseStatement = 0x19,
  kResetStatement = 0x1a,
  kSetOption = 0x1b,
  kFetch = 0x1c,
  kResetConnection = 0x1f,
};

enum class FieldType : std::uint8_t {
  kDecimal = 0,
  kTiny = 1,
  kShort = 2,
  kLong = 3,
  kFloat = 4,
  kDouble = 5,
  kNull = 6,
  kTimestamp = 7,
  kLongLong = 8,
  kInt24 = 9,
  kDate = 10,
  kTime = 11,
  kDateTime = 12,
  kYear = 13,
  kVarChar = 15,
  kBit = 16,
  kVector = 242,
  kJson = 245,
  kNewDecimal = 246,
  kEnum = 247,
  kSet = 248,
  kTinyBlob = 249,
  kMediumBlob = 250,
  kLongBlob = 251,
  kBlob = 252,
  kVarString = 253,
  kString = 254,
};

// The fields of a message. Past the end it gives zeros and remembers, so check ok() once.
class FieldReader {
 public:
  explicit FieldReader(std::string_view message) : rest_(message) {}

  std::uint64_t Number(std::size_t bytes);  // At most 8.
  std::uint8_t Byte() { return static_cast<std::uint8_t>(Number(1)); }
  std::uint64_t PackedNumber();  // What the protocol's manual calls length-encoded.
  std::string_view Text(std::uint64_t bytes);
  std::string_view PackedText() { return Text(PackedNumber()); }
  std::string_view TextToZero();  // Or to the end.

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool ok() const { return ok_; }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

// Appends one message to `out`, and frames it in Finish().
class MessageWriter {
 public:
  MessageWriter(std::string& out, std::uint8_t& sequence)
      : out_(out), sequence_(sequence), start_(out.size()) {
    out.append(kFrameHeaderBytes, '\0');
  }

  MessageWriter& Number(std::uint64_t value, std::size_t bytes) {
    return Text({reinterpret_cast<const char*>(&value), bytes});
  }
  MessageWriter& Byte(std::uint8_t value) {
    out_ += static_cast<char>(value);
    return *this;
  }
  MessageWriter& Zeros(std::size_t count) {
    out_.append(count, '\0');
    return *this;
  }
  MessageWriter& Text(std::string_view text) {
    out_ += text;
    return *this;
  }
  MessageWriter& PackedNumber(std::uint64_t value);
  MessageWriter& PackedText(std::string_view text) { return PackedNumber(text.size()).Text(text); }

  // PackedText() of what append(out) appends.
  template <class Append>
  void PackedTextFrom(const Append& append) {
    const std::size_t at = out_.size();
    Byte(0);
    append(out_);
    SetLength(at);
  }

  void Finish();

 private:
  void SetLength(std::size_t at);

  std::string& out_;
  std::uint8_t& sequence_;
  std::size_t start_;
};

// Finds the messages in a connection's input.
class MessageReader {
 public:
  enum class Found : std::uint8_t { kNothing, kMessage, kOutOfOrder, kTooLarge, kNoRoom };

  // Large messages draw on `budget`, as their bytes arrive.
  explicit MessageReader(MemoryBudget budget) : held_(std::move(budget)) {}

  // Drops the last message, and looks for one whose first frame is numbered `sequence`, which it
  // advances unless it finds nothing. A message that is too large, or that there is no room for, is
  // dropped as it arrives and reported at its end, since no client listens sooner.
  Found Next(InputBuffer& input, std::uint8_t& sequence, std::size_t bytes_max);

  // Drops the last message.
  void Release(InputBuffer& input) { input.Consume(std::exchange(framed_bytes_, 0)); }

  // Points into the input.
  [[nodiscard]] std::string_view message() const { return message_; }
  // How much of the input it takes up.
  [[nodiscard]] std::size_t framed_bytes() const { return framed_bytes_; }
  [[nodiscard]] bool is_counted() const { return held_.is_counted(); }

 private:
  Found Scan(InputBuffer& input, std::uint8_t& sequence, std::size_t bytes_max);
  Found Drop(InputBuffer& input, std::uint8_t& sequence);

  InputShare held_;
  std::string_view message_;
  std::size_t framed_bytes_ = 0;

  // Of the message that is being dropped.
  std::optional<Found> refusal_;
  std::size_t frame_left_ = 0;
  bool frame_is_last_ = false;
  std::uint8_t frame_number_ = 0;
};

}  // namespace winnow::mysql
