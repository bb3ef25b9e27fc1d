// The framing of PostgreSQL's protocol 3.0. Numbers are big-endian, and a message is:
//   u8 type | i32 length, which counts itself | fields
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/memory_budget.h"
#include "base/result.h"
#include "net/input_buffer.h"
#include "net/input_share.h"

namespace winnow::postgres {

// What a client sends.
enum class Request : char {
  kBind = 'B',
  kClose = 'C',
  kCopyData = 'd',
  kCopyDone = 'c',
  kCopyFail = 'f',
  kDescribe = 'D',
  kExecute = 'E',
  kFlush = 'H',
  kFunctionCall = 'F',
  kParse = 'P',
  kQuery = 'Q',
  kSync = 'S',
  kTerminate = 'X',
};

// Past the end it gives zeros and remembers, so a parser checks once.
class FieldReader {
 public:
  explicit FieldReader(std::string_view bytes) : rest_(bytes) {}

  std::uint16_t Count() { return static_cast<std::uint16_t>(Number(2)); }
  std::int32_t Int32() { return static_cast<std::int32_t>(Number(4)); }
  char Byte() { return static_cast<char>(Number(1)); }
  std::string_view Take(std::size_t count);
  // Up to a zero byte, which it skips.
  std::string_view String();

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool ok() const { return ok_; }
  // Fails unless the message held just what was read, with every string in UTF-8.
  [[nodiscard]] Result<void> Finish() const;

 private:
  std::uint32_t Number(std::size_t bytes);

  std::string_view rest_;
  bool ok_ = true;
  std::optional<Error> bad_text_;
};

void AppendInt16(std::int64_t number, std::string& out);
void AppendInt32(std::int64_t number, std::string& out);
// Overwrites the four bytes at `at`.
void SetInt32(std::size_t at, std::size_t number, std::string& out);

// Appends one message to `out`, or nothing if it is destroyed before Finish().
class MessageWriter {
 public:
  MessageWriter(std::string& out, char type);
  MessageWriter(const MessageWriter&) = delete;
  MessageWriter& operator=(const MessageWriter&) = delete;
  ~MessageWriter();

  MessageWriter& Byte(char byte);
  MessageWriter& Int16(std::int64_t number);
  MessageWriter& Int32(std::int64_t number);
  // With a zero byte after it, and none in it.
  MessageWriter& String(std::string_view text);
  void Finish();

  [[nodiscard]] std::size_t size() const { return out_.size() - start_; }

 private:
  std::string& out_;
  const std::size_t start_;
  bool is_finished_ = false;
};

struct Message {
  Request type;
  // An error if it is too large to hold. Its bytes are then dropped as they arrive.
  Result<std::string_view> body;
};

// Finds the messages that follow the start-up.
class MessageReader {
 public:
  MessageReader(const MemoryBudget& memory, std::size_t bytes_max)
      : bytes_max_(bytes_max), held_(memory, InputShare::Copies::kElsewhere) {}

  // Unset if more input is needed. A body is valid until more is read. After an error, the bytes
  // that follow cannot be understood.
  Result<std::optional<Message>> Next(InputBuffer& input);
  [[nodiscard]] bool is_counted() const { return held_.is_counted(); }

 private:
  const std::size_t bytes_max_;
  InputShare held_;  // The session counts the copies, of statements and of parameters.
  std::size_t unwanted_bytes_ = 0;
};

}  // namespace winnow::postgres
