#include "doors/mysql/wire.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/bytes.h"

namespace winnow::mysql {
namespace {

struct FrameHeader {
  explicit FrameHeader(const char* from) {
    const auto word = LoadUnaligned<std::uint32_t>(reinterpret_cast<const std::byte*>(from));
    length = word & kFrameBytesMax;
    number = static_cast<std::uint8_t>(word >> 24);
  }

  std::size_t length;
  std::uint8_t number;
};

void StoreHeader(char* to, std::size_t length, std::uint8_t number) {
  const auto word = static_cast<std::uint32_t>(length | std::size_t{number} << 24);
  std::memcpy(to, &word, sizeof word);
}

}  // namespace

std::uint64_t FieldReader::Number(std::size_t bytes) {
  std::uint64_t value = 0;
  Text(bytes).copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

std::uint64_t FieldReader::PackedNumber() {
  const std::uint8_t first = Byte();
  if (first < kNullMark) return first;
  if (first == kNullMark || first == kErrorMark) ok_ = false;
  return Number(first == 0xfc ? 2 : first == 0xfd ? 3 : 8);
}

std::string_view FieldReader::Text(std::uint64_t bytes) {
  if (bytes > rest_.size()) ok_ = false;
  if (!ok_) return {};
  const std::string_view text = rest_.substr(0, bytes);
  rest_.remove_prefix(bytes);
  return text;
}

std::string_view FieldReader::TextToZero() {
  const std::string_view text = Text(std::min(rest_.find('\0'), rest_.size()));
  if (!rest_.empty()) rest_.remove_prefix(1);
  return text;
}

MessageWriter& MessageWriter::PackedNumber(std::uint64_t value) {
  if (value < kNullMark) return Number(value, 1);
  if (value <= 0xffff) return Byte(0xfc).Number(value, 2);
  if (value <= 0xffffff) return Byte(0xfd).Number(value, 3);
  return Byte(0xfe).Number(value, 8);
}

void MessageWriter::SetLength(std::size_t at) {
  const std::size_t end = out_.size();
  const std::size_t length = end - at - 1;
  if (length < kNullMark) {
    out_[at] = static_cast<char>(length);
    return;
  }
  PackedNumber(length);
  const std::string packed = out_.substr(end);
  out_.resize(end);
  out_.replace(at, 1, packed);
}

void MessageWriter::Finish() {
  const std::size_t length = out_.size() - start_ - kFrameHeaderBytes;
  const std::size_t full_frames = length / kFrameBytesMax;
  if (full_frames > 0) Zeros(full_frames * kFrameHeaderBytes);
  char* const first = out_.data() + start_;
  // From the back, so that each byte moves once.
  for (std::size_t i = full_frames + 1; i-- > 0;) {
    const std::size_t bytes = std::min(kFrameBytesMax, length - i * kFrameBytesMax);
    char* const frame = first + i * (kFrameHeaderBytes + kFrameBytesMax);
    if (i > 0) {
      std::memmove(frame + kFrameHeaderBytes, first + kFrameHeaderBytes + i * kFrameBytesMax,
                   bytes);
    }
    StoreHeader(frame, bytes, static_cast<std::uint8_t>(sequence_ + i));
  }
  sequence_ = static_cast<std::uint8_t>(sequence_ + full_frames + 1);
}

MessageReader::Found MessageReader::Next(InputBuffer& input, std::uint8_t& sequence,
                                         std::size_t bytes_max) {
  Release(input);
  if (!refusal_) {
    const Found found = held_.Cover(input.text().size(), "the request")
                            ? Scan(input, sequence, bytes_max)
                            : Found::kNoRoom;
    if (found != Found::kTooLarge && found != Found::kNoRoom) return found;
    held_.Release();
    refusal_ = found;
    frame_is_last_ = false;
  }
  return Drop(input, sequence);
}

MessageReader::Found MessageReader::Scan(InputBuffer& input, std::uint8_t& sequence,
                                         std::size_t bytes_max) {
  const std::span<char> bytes = input.bytes();
  std::size_t frames = 0;
  std::size_t length = 0;
  for (bool full = true; full;) {
    const std::size_t at = frames * kFrameHeaderBytes + length;
    if (bytes.size() < at + kFrameHeaderBytes) return Found::kNothing;
    const FrameHeader header(&bytes[at]);
    if (header.number != static_cast<std::uint8_t>(sequence + frames)) {
      sequence = static_cast<std::uint8_t>(header.number + 1);
      return Found::kOutOfOrder;
    }
    ++frames;
    length += header.length;
    if (length > bytes_max) return Found::kTooLarge;
    full = header.length == kFrameBytesMax;
  }
  if (bytes.size() < frames * kFrameHeaderBytes + length) return Found::kNothing;
  char* const payload = bytes.data() + kFrameHeaderBytes;
  for (std::size_t i = 1; i < frames; ++i) {
    std::memmove(payload + i * kFrameBytesMax, payload + i * (kFrameBytesMax + kFrameHeaderBytes),
                 std::min(kFrameBytesMax, length - i * kFrameBytesMax));
  }
  message_ = {payload, length};
  framed_bytes_ = frames * kFrameHeaderBytes + length;
  sequence = static_cast<std::uint8_t>(sequence + frames);
  return Found::kMessage;
}

MessageReader::Found MessageReader::Drop(InputBuffer& input, std::uint8_t& sequence) {
  for (;;) {
    const std::size_t dropped = std::min(frame_left_, input.text().size());
    input.Consume(dropped);
    frame_left_ -= dropped;
    if (frame_left_ == 0 && frame_is_last_) break;
    if (input.text().size() < kFrameHeaderBytes) return Found::kNothing;
    const FrameHeader header(input.bytes().data());
    input.Consume(kFrameHeaderBytes);
    frame_left_ = header.length;
    frame_is_last_ = header.length < kFrameBytesMax;
    frame_number_ = header.number;
  }
  sequence = static_cast<std::uint8_t>(frame_number_ + 1);
  return *std::exchange(refusal_, std::nullopt);
}

}  // namespace winnow::mysql
