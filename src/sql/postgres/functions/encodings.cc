// Quoting, format(), bytes as text, digests and UUIDs.
#include <algorithm>
#include <boost/uuid/detail/md5.hpp>
#include <cstring>
#include <optional>

#include "base/ascii.h"
#include "base/utf8.h"
#include "sql/postgres/functions/builtin.h"
#include "sql/postgres/functions/letter_case.h"
#include "sql/postgres/syntax/parser.h"
#include "sql/postgres/types/codec.h"
#include "sql/postgres/types/scalars.h"

namespace winnow::pg::builtin {
namespace {

constexpr std::string_view kHexAlphabet = "0123456789abcdef";
constexpr std::string_view kBase64Alphabet =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr std::size_t kBase64LineBytes = 57;

std::string AsLiteral(std::string_view text) {
  std::string quoted = text.find('\\') == std::string_view::npos ? "'" : "E'";
  for (const char byte : text) quoted.append(byte == '\'' || byte == '\\' ? 2 : 1, byte);
  return quoted + '\'';
}

Out QuoteName(In in) { return CheckedText(QuoteIdentifier(in.bytes(0))); }

Out QuoteArgument(In in) {
  if (in.is_null(0)) return Text("NULL");
  if (in.types[0].Is(TypeId::kBool)) return Text(in.integer(0) != 0 ? "'true'" : "'false'");
  return CheckedText(AsLiteral(PrintedArgument(in, 0)));
}

// %[position$][-][width]type, where the width may be * or *position$.
class Formatter {
 public:
  explicit Formatter(In in) : in_(in), rest_(in.bytes(0)) {}

  Out Run() {
    while (!rest_.empty()) {
      if (!Take('%')) {
        text_ += rest_.front();
        rest_.remove_prefix(1);
      } else if (Take('%')) {
        text_ += '%';
      } else {
        WINNOW_TRY(AppendSpecified());
      }
    }
    return CheckedText(std::move(text_));
  }

 private:
  bool Take(char mark) {
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::int64_t TakeNumber() {
    std::int64_t number = 0;
    for (; !rest_.empty() && IsDigit(rest_[0]); rest_.remove_prefix(1)) {
      number = std::min<std::int64_t>(number * 10 + (rest_[0] - '0'), INT32_MAX);
    }
    return number;
  }

  std::optional<std::int64_t> TakePosition() {
    const std::string_view start = rest_;
    const std::int64_t position = TakeNumber();
    if (rest_.size() < start.size() && Take('$')) return position;
    rest_ = start;
    return std::nullopt;
  }

  Result<std::size_t> PlaceOf(std::optional<std::int64_t> position) {
    if (position == 0) {
      return Raise("22023", "format specifies argument 0, but arguments are numbered from 1");
    }
    last_ = position ? static_cast<std::size_t>(*position) : last_ + 1;
    if (last_ >= in_.size()) return Raise("22023", "too few arguments for format()");
    return last_;
  }

  Result<std::int64_t> TakeWidth() {
    if (!Take('*')) return TakeNumber();
    WINNOW_ASSIGN(const std::size_t place, PlaceOf(TakePosition()));
    return in_.is_null(place) ? 0 : IntegerOfText(TypeId::kInt4, PrintedArgument(in_, place));
  }

  Result<void> AppendSpecified() {
    const std::optional<std::int64_t> position = TakePosition();
    bool is_left = false;
    while (Take('-')) is_left = true;
    WINNOW_ASSIGN(const std::int64_t width, TakeWidth());
    if (rest_.empty()) return Raise("22023", "unterminated format() type specifier");
    const char type = rest_.front();
    if (!Take('s') && !Take('I') && !Take('L')) {
      std::size_t end = 0;
      TakeCharacter(rest_, end);
      return Raise("22023", "unrecognized format() type specifier \"{}\"", rest_.substr(0, end));
    }
    WINNOW_ASSIGN(const std::size_t place, PlaceOf(position));
    const bool is_null = in_.is_null(place);
    if (is_null && type == 'I') {
      return Raise("22004", "null values cannot be formatted as an SQL identifier");
    }
    std::string shown = is_null ? "" : PrintedArgument(in_, place);
    if (type == 'I') shown = QuoteIdentifier(shown);
    if (type == 'L') shown = is_null ? "NULL" : AsLiteral(shown);
    const auto wanted = static_cast<std::size_t>(std::abs(width));
    const std::size_t padding = wanted - std::min(wanted, CountCharacters(shown));
    WINNOW_TRY(CheckResultBytes(text_.size() + shown.size() + padding));
    text_ += shown.insert(is_left || width < 0 ? shown.size() : 0, padding, ' ');
    return {};
  }

  In in_;
  std::string_view rest_;
  std::size_t last_ = 0;
  std::string text_;
};

Out FormatArguments(In in) { return in.is_null(0) ? Value() : Formatter(in).Run(); }

// A digit for each `width` bits, of which the last is filled up with zeros.
void AppendDigitsOf(std::string_view bytes, std::string_view alphabet, int width,
                    std::string& out) {
  std::uint32_t bits = 0;
  int count = 0;
  for (const char byte : bytes) {
    bits = bits << 8 | static_cast<std::uint8_t>(byte);
    for (count += 8; count >= width; count -= width) {
      out += alphabet[(bits >> (count - width)) % alphabet.size()];
    }
  }
  if (count > 0) out += alphabet[(bits << (width - count)) % alphabet.size()];
}

Failure UnknownEncoding(In in) {
  return Raise("22023", "unrecognized encoding: \"{}\"", in.bytes(1));
}

Out EncodeBytes(In in) {
  const std::string_view bytes = in.bytes(0);
  const std::string encoding = InCase(LetterCase::kLower, in.bytes(1));
  std::string text;
  if (encoding == "hex") {
    AppendDigitsOf(bytes, kHexAlphabet, 4, text);
  } else if (encoding == "base64") {
    for (std::size_t at = 0; at < bytes.size(); at += kBase64LineBytes) {
      AppendDigitsOf(bytes.substr(at, kBase64LineBytes), kBase64Alphabet, 6, text);
      if (bytes.size() - at >= kBase64LineBytes) text += '\n';
    }
    text.append((3 - bytes.size() % 3) % 3, '=');
  } else if (encoding == "escape") {
    for (const char byte : bytes) {
      const auto code = static_cast<std::uint8_t>(byte);
      const bool is_plain = code > 0 && code < 0x80;
      text += is_plain ? std::string(byte == '\\' ? 2 : 1, byte) : fmt::format("\\{:03o}", code);
    }
  } else {
    return UnknownEncoding(in);
  }
  return CheckedText(std::move(text));
}

Out DecodeBase64(std::string_view text) {
  std::string bytes;
  std::uint32_t bits = 0;
  std::size_t digits = 0;
  bool has_ended = false;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t begin = at;
    const char32_t code = TakeCharacter(text, at);
    if (code == ' ' || code == '\t' || code == '\n' || code == '\r') continue;
    const std::size_t digit = code == '=' ? 0 : kBase64Alphabet.find(text[begin]);
    if (code == '=' && !std::exchange(has_ended, true) && digits % 4 < 2) {
      return Raise("22023", "unexpected \"=\" while decoding base64 sequence");
    }
    if (digit == std::string_view::npos) {
      return Raise("22023", "invalid symbol \"{}\" found while decoding base64 sequence",
                   text.substr(begin, at - begin));
    }
    bits = bits << 6 | static_cast<std::uint32_t>(digit);
    const std::size_t place = digits++ % 4;
    if (place > 0 && code != '=') bytes += static_cast<char>(bits >> (6 - 2 * place));
  }
  if (digits % 4 != 0) return Raise("22023", "invalid base64 end sequence");
  return Value::String(std::move(bytes));
}

Out DecodeText(In in) {
  const std::string encoding = InCase(LetterCase::kLower, in.bytes(1));
  if (encoding == "base64") return DecodeBase64(in.bytes(0));
  if (encoding == "hex")
    return FromText(in.result, "\\x" + std::string(in.bytes(0)), in.environment);
  if (encoding != "escape") return UnknownEncoding(in);
  if (in.bytes(0).starts_with("\\x")) return Raise("22P02", "invalid input syntax for type bytea");
  return FromText(in.result, in.bytes(0), in.environment);
}

Out ConvertEncoding(In in) {
  const std::string encoding = InCase(LetterCase::kLower, in.bytes(1));
  if (encoding != "utf8" && encoding != "utf-8") {
    return Unsupported(fmt::format("encoding \"{}\"", in.bytes(1)));
  }
  WINNOW_TRY(CheckText(in.bytes(0)));
  return FirstArgument(in);
}

Out IntegerAsHex(In in) {
  const std::uint64_t mask = in.types[0].id == TypeId::kInt4 ? UINT32_MAX : UINT64_MAX;
  return Value::String(fmt::format("{:x}", static_cast<std::uint64_t>(in.integer(0)) & mask));
}

Out ByteAt(In in) {
  const auto size = static_cast<std::int64_t>(in.bytes(0).size());
  if (in.integer(1) < 0 || in.integer(1) >= size) {
    return Raise("2202E", "index {} out of valid range, 0..{}", in.integer(1), size - 1);
  }
  return Value::Int(static_cast<std::uint8_t>(in.bytes(0)[in.integer(1)]));
}

Out Md5Digest(In in) {
  boost::uuids::detail::md5 hash;
  hash.process_bytes(in.bytes(0).data(), in.bytes(0).size());
  boost::uuids::detail::md5::digest_type digest;
  hash.get_digest(digest);
  std::string text;
  // Its parts are words or bytes, by the version of Boost.
  for (const auto part : digest) text += fmt::format("{:0{}x}", part, 2 * sizeof part);
  return Value::String(std::move(text));
}

Out RandomUuid(In in) {
  const std::array halves = {in.environment.NextRandom(), in.environment.NextRandom()};
  std::string bytes(sizeof halves, '\0');
  std::memcpy(bytes.data(), halves.data(), sizeof halves);
  bytes[6] = static_cast<char>((bytes[6] & 0x0f) | 0x40);
  bytes[8] = static_cast<char>((bytes[8] & 0x3f) | 0x80);
  return Value::String(UuidOfBytes(bytes));
}

constexpr auto kEncodingRoutines = std::to_array<Routine>({
    {"quote_ident", "text -> text", QuoteName},
    {"quote_literal", "text -> text", QuoteArgument},
    Routine{"quote_literal", "any -> text", QuoteArgument}.Stable(),
    Routine{"quote_nullable", "text -> text", QuoteArgument}.TakingNulls(),
    Routine{"quote_nullable", "any -> text", QuoteArgument}.TakingNulls().Stable(),
    Routine{"format", "text -> text", FormatArguments}.Stable(),
    Routine{"format", "text any... -> text", FormatArguments}.TakingNulls().Stable(),
    {"encode", "bytea text -> text", EncodeBytes},
    {"decode", "text text -> bytea", DecodeText},
    {"convert_to", "text name -> bytea", ConvertEncoding},
    {"convert_from", "bytea name -> text", ConvertEncoding},
    {"to_hex", "int4 -> text", IntegerAsHex},
    {"to_hex", "int8 -> text", IntegerAsHex},
    {"get_byte", "bytea int4 -> int4", ByteAt},
    {"md5", "text -> text", Md5Digest},
    {"md5", "bytea -> text", Md5Digest},
    Routine{"gen_random_uuid", "-> uuid", RandomUuid}.Volatile(),
});

}  // namespace

Family EncodingRoutines() { return kEncodingRoutines; }

}  // namespace winnow::pg::builtin
