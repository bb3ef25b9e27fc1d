// bytea, uuid, "char" and strings of bits.
#include <optional>

#include "sql/postgres/types/formats.h"
#include "sql/postgres/types/scalars.h"
#include "sql/postgres/types/scanning.h"
#include "sql/postgres/types/vectors.h"

namespace winnow::pg::codec {
namespace {

// Takes two hexadecimal digits.
std::optional<char> TakeHexByte(std::string_view& rest) {
  if (rest.size() < 2 || HexValue(rest[0]) > 15 || HexValue(rest[1]) > 15) return std::nullopt;
  const int byte = HexValue(rest[0]) << 4 | HexValue(rest[1]);
  rest.remove_prefix(2);
  return static_cast<char>(byte);
}

// Takes three octal digits.
std::optional<char> TakeOctalByte(std::string_view& rest) {
  if (rest.size() < 3 || HexValue(rest[0]) > 3 || HexValue(rest[1]) > 7 || HexValue(rest[2]) > 7) {
    return std::nullopt;
  }
  const int byte = HexValue(rest[0]) << 6 | HexValue(rest[1]) << 3 | HexValue(rest[2]);
  rest.remove_prefix(3);
  return static_cast<char>(byte);
}

Result<std::string> ByteaOfHex(std::string_view rest) {
  std::string bytes;
  bytes.reserve(rest.size() / 2);
  for (SkipSpaces(rest); !rest.empty(); SkipSpaces(rest)) {
    if (const std::optional<char> byte = TakeHexByte(rest)) {
      bytes += *byte;
      continue;
    }
    if (HexValue(rest[0]) < 16) rest.remove_prefix(1);
    if (rest.empty()) return Raise("22023", "invalid hexadecimal data: odd number of digits");
    return Raise("22023", "invalid hexadecimal digit: \"{}\"", FirstCharacters(rest, 1));
  }
  return bytes;
}

}  // namespace

Result<std::string> ByteaOfText(std::string_view text) {
  if (text.starts_with("\\x")) return ByteaOfHex(text.substr(2));
  std::string bytes;
  for (;;) {
    bytes += TakeWhile(text, [](char letter) { return letter != '\\'; });
    if (!Take(text, '\\')) return bytes;
    const std::optional<char> byte = Take(text, '\\') ? '\\' : TakeOctalByte(text);
    if (!byte) return Raise("22P02", "invalid input syntax for type bytea");
    bytes += *byte;
  }
}

void AppendHex(std::string_view bytes, std::string& out) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  for (const char byte : bytes) {
    out += kDigits[byte >> 4 & 15];
    out += kDigits[byte & 15];
  }
}

Result<std::string> UuidOfText(std::string_view text) {
  std::string_view rest = text;
  const bool has_braces = Take(rest, '{');
  std::array<char, 16> bytes{};
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    if (at > 0 && at % 2 == 0) Take(rest, '-');
    const std::optional<char> byte = TakeHexByte(rest);
    if (!byte) return InvalidSyntax("uuid", text);
    bytes[at] = *byte;
  }
  if (rest != (has_braces ? "}" : "")) return InvalidSyntax("uuid", text);
  return UuidOfBytes({bytes.data(), bytes.size()});
}

void AppendUuidBinary(std::string_view uuid, std::string& out) {
  while (const std::optional<char> byte = TakeHexByte(uuid)) {
    out += *byte;
    Take(uuid, '-');
  }
}

std::string CharOfText(std::string_view text) {
  if (std::string_view rest = text; text.size() == 4 && Take(rest, '\\')) {
    if (const auto byte = TakeOctalByte(rest)) return std::string(*byte == '\0' ? 0 : 1, *byte);
  }
  return std::string(text.substr(0, 1));
}

void AppendCharText(std::string_view held, std::string& out) {
  if (held.empty() || (held[0] & 0x80) == 0) {
    out += held;
  } else {
    out += fmt::format("\\{:o}", held[0] & 0xff);
  }
}

Result<Value> BitsOfText(std::string_view text) {
  const char mark = text.empty() ? '\0' : FoldCase(text[0]);
  if (mark == 'x' || mark == 'b') text.remove_prefix(1);
  const int width = mark == 'x' ? 4 : 1;
  if (std::ssize(text) * width > kBitLengthMax) {
    return Raise("54000", "bit string length exceeds the maximum allowed ({})", kBitLengthMax);
  }
  BitBuilder bits;
  for (; !text.empty(); text.remove_prefix(1)) {
    const int digit = HexValue(text[0]);
    if (digit >> width != 0) {
      return Raise("22P02", "\"{}\" is not a valid {} digit", FirstCharacters(text, 1),
                   mark == 'x' ? "hexadecimal" : "binary");
    }
    for (int bit = width - 1; bit >= 0; --bit) bits.Add((digit >> bit & 1) != 0);
  }
  return bits.Finish();
}

Result<Value> BitsOfBinary(BinaryReader& in) {
  const auto length = in.Get<std::uint32_t>();
  if (length > kBitLengthMax) return Raise("22P03", "invalid length in external bit string");
  const std::string_view bytes = in.Take(DivideUp(length, 8));
  WINNOW_TRY(in.Check());
  return MakeBits(bytes, length);
}

void AppendBitsText(std::string_view held, std::string& out) {
  const BitView bits(held);
  for (std::size_t at = 0, size = bits.size(); at < size; ++at) out += bits[at] ? '1' : '0';
}

}  // namespace winnow::pg::codec
