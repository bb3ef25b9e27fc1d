#include "doors/postgres/wire.h"

#include <algorithm>

#include "base/text.h"
#include "sql/postgres/types/codec.h"
#include "sql/postgres/types/errors.h"

namespace winnow::postgres {
namespace {

constexpr std::size_t kHeaderBytes = 5;
constexpr std::string_view kRequestTypes = "BCdcfDEHFPQSX";

}  // namespace

std::string_view FieldReader::Take(std::size_t count) {
  ok_ = ok_ && count <= rest_.size();
  if (!ok_) return {};
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return taken;
}

std::uint32_t FieldReader::Number(std::size_t bytes) {
  std::uint32_t number = 0;
  for (const char byte : Take(bytes)) number = number << 8 | static_cast<unsigned char>(byte);
  return number;
}

std::string_view FieldReader::String() {
  const std::string_view text = Take(rest_.find('\0'));
  Take(1);
  if (text.empty()) return text;
  if (Result<void> checked = pg::CheckText(text); !checked) bad_text_ = std::move(checked.error());
  return text;
}

Result<void> FieldReader::Finish() const {
  if (!ok_) return pg::Raise("08P01", "insufficient data left in message");
  if (!rest_.empty()) return pg::Raise("08P01", "invalid message format");
  if (bad_text_) return Fail(*bad_text_);
  return {};
}

void AppendInt16(std::int64_t number, std::string& out) {
  out += static_cast<char>(number >> 8);
  out += static_cast<char>(number);
}

void AppendInt32(std::int64_t number, std::string& out) {
  AppendInt16(number >> 16, out);
  AppendInt16(number, out);
}

void SetInt32(std::size_t at, std::size_t number, std::string& out) {
  for (std::size_t i = 0; i < 4; ++i) out[at + i] = static_cast<char>(number >> (24 - 8 * i));
}

MessageWriter::MessageWriter(std::string& out, char type) : out_(out), start_(out.size()) {
  out_.append(kHeaderBytes, type);
}

MessageWriter::~MessageWriter() {
  if (!is_finished_) out_.resize(start_);
}

MessageWriter& MessageWriter::Byte(char byte) {
  out_ += byte;
  return *this;
}

MessageWriter& MessageWriter::Int16(std::int64_t number) {
  AppendInt16(number, out_);
  return *this;
}

MessageWriter& MessageWriter::Int32(std::int64_t number) {
  AppendInt32(number, out_);
  return *this;
}

MessageWriter& MessageWriter::String(std::string_view text) {
  out_ += text.substr(0, text.find('\0'));
  return Byte('\0');
}

void MessageWriter::Finish() {
  SetInt32(start_ + 1, size() - 1, out_);
  is_finished_ = true;
}

Result<std::optional<Message>> MessageReader::Next(InputBuffer& input) {
  const std::size_t dropped = std::min(unwanted_bytes_, input.text().size());
  input.Consume(dropped);
  unwanted_bytes_ -= dropped;

  const std::string_view text = input.text();
  FieldReader header(text);
  const char type = header.Byte();
  if (header.ok() && kRequestTypes.find(type) == std::string_view::npos) {
    return pg::Raise("08P01", "invalid frontend message type {}", static_cast<unsigned char>(type));
  }
  const std::int32_t length = header.Int32();
  if (header.ok() && length < 4) return pg::Raise("08P01", "invalid message length");
  const std::size_t size = header.ok() ? static_cast<std::size_t>(length) + 1 : kHeaderBytes;

  Result<void> fits;
  if (size > bytes_max_) {
    fits = pg::Raise("54000", "the message is over max_packet_size, which is {}",
                     Counted(bytes_max_, "byte"));
  } else {
    fits = held_.Cover(std::min(size, text.size()), "the message");
  }
  if (!fits) {
    unwanted_bytes_ = size;
    return Message{static_cast<Request>(type), Fail(std::move(fits.error()))};
  }
  if (text.size() < size) return std::nullopt;
  input.Consume(size);
  return Message{static_cast<Request>(type), text.substr(kHeaderBytes, size - kHeaderBytes)};
}

}  // namespace winnow::postgres
