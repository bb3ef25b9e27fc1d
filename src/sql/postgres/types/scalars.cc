#include "sql/postgres/types/scalars.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>

#include "sql/postgres/types/formats.h"
#include "sql/postgres/types/scanning.h"

namespace winnow::pg {
namespace codec {
namespace {

// Takes 0x, 0o or 0b.
int TakeRadix(std::string_view& rest) {
  if (rest.size() < 2 || rest[0] != '0') return 10;
  const char mark = FoldCase(rest[1]);
  const int radix = mark == 'x' ? 16 : mark == 'o' ? 8 : mark == 'b' ? 2 : 10;
  if (radix != 10) rest.remove_prefix(2);
  return radix;
}

// Of a number that is out of range: whether it is too small, and not too large.
bool IsTiny(std::string_view number) {
  std::string_view whole = TakeWhile(number, IsDigit);
  TakeWhile(whole, [](char digit) { return digit == '0'; });
  Take(number, '.');
  const std::size_t zeros = TakeWhile(number, [](char digit) { return digit == '0'; }).size();
  TakeWhile(number, IsDigit);
  TakeWhile(number, IsLetter);
  const std::int64_t exponent =
      TakeSign(number) ? -SaturatedNumber(number) : SaturatedNumber(number);
  return exponent + (whole.empty() ? -static_cast<std::int64_t>(zeros) : std::ssize(whole)) < 0;
}

template <class Real>
RealPrefix ReadRealOf(std::string_view text, Real& value) {
  std::string_view rest = text;
  const bool is_negative = TakeSign(rest);
  if (rest.starts_with('-')) return {};
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
  if (error == std::errc::invalid_argument) return {};
  const bool is_out_of_range = error == std::errc::result_out_of_range;
  if (is_out_of_range) {
    value = IsTiny(rest.substr(0, end - rest.data())) ? 0 : std::numeric_limits<Real>::infinity();
  }
  if (is_negative) value = -value;
  return {static_cast<std::size_t>(end - text.data()), is_out_of_range};
}

template <class Real>
Result<Real> RealOfText(std::string_view text, std::string_view type) {
  const std::string_view number = Trim(text);
  Real value = 0;
  const RealPrefix read = ReadRealOf(number, value);
  if (read.is_out_of_range) {
    return Raise("22003", "\"{}\" is out of range for type {}", number.substr(0, read.size), type);
  }
  if (read.size == 0 || read.size != number.size()) return InvalidSyntax(type, text);
  return std::isnan(value) ? std::numeric_limits<Real>::quiet_NaN() : value;
}

// Whether a whole number such as 1.5e+10 lies just between two reals of `bits` significant bits.
bool IsHalfway(std::string_view scientific, int bits) {
  TakeSign(scientific);
  const std::size_t mark = scientific.find('e');
  std::int64_t exponent = SaturatedNumber(scientific.substr(mark + 2)) + 1;
  __uint128_t odd = 0;
  for (const char digit : scientific.substr(0, mark)) {
    if (digit == '.') continue;
    odd = odd * 10 + (digit - '0');
    --exponent;
  }
  if (exponent < 0 || exponent > 24) return false;
  for (; exponent > 0; --exponent) odd *= 5;
  while (odd % 2 == 0) odd /= 2;
  return odd >> bits == 1;
}

template <class Real>
char* WriteReal(Real value, char* out) {
  using Limits = std::numeric_limits<Real>;
  constexpr auto kPlainLeast = static_cast<Real>(1e-4);
  constexpr auto kPlainEnd = static_cast<Real>(Limits::digits10 == 6 ? 1e6 : 1e15);
  char* const limit = out + kRealBytesMax;
  const Real size = std::abs(value);
  if ((size >= kPlainLeast && size < kPlainEnd) || size == 0) {
    return std::to_chars(out, limit, value, std::chars_format::fixed).ptr;
  }
  if (!std::isfinite(value)) {
    const std::string_view word = value > 0 ? "Infinity" : value < 0 ? "-Infinity" : "NaN";
    return std::ranges::copy(word, out).out;
  }
  char* end = std::to_chars(out, limit, value, std::chars_format::scientific).ptr;
  // PostgreSQL writes more digits rather than rely on how a reader breaks a tie.
  while (size > 1 && IsHalfway({out, end}, Limits::digits)) {
    const auto digits = std::count_if(out, std::find(out, end, 'e'), IsDigit);
    end = std::to_chars(out, limit, value, std::chars_format::scientific, static_cast<int>(digits))
              .ptr;
  }
  return end;
}

template <class Real>
void AppendReal(Real value, std::string& out) {
  std::array<char, kRealBytesMax> text;
  out.append(text.data(), WriteReal(value, text.data()));
}

}  // namespace

RealPrefix ReadReal(std::string_view text, float& value) { return ReadRealOf(text, value); }

char* WriteFloat4(float value, char* out) { return WriteReal(value, out); }

}  // namespace codec

std::optional<bool> BoolOfText(std::string_view text) {
  text = Trim(text);
  const auto starts = [&](std::string_view word, std::size_t least = 1) {
    return text.size() >= least && SameWord(text, word.substr(0, text.size()));
  };
  if (starts("true") || starts("yes") || starts("on", 2) || text == "1") return true;
  if (starts("false") || starts("no") || starts("off", 2) || text == "0") return false;
  return std::nullopt;
}

Result<std::int64_t> IntegerOfText(TypeId id, std::string_view text) {
  const TypeInfo& info = InfoOf(id);
  std::string_view rest = Trim(text);
  const bool is_negative = codec::TakeSign(rest);
  int radix = codec::TakeRadix(rest);
  if (id == TypeId::kOid && radix == 10 && rest.starts_with('0')) radix = 8;
  if (rest.empty() || (radix == 10 && rest[0] == '_')) {
    return codec::InvalidSyntax(info.sql_name, text);
  }
  const int bits = info.length * 8 - (id == TypeId::kOid && !is_negative ? 0 : 1);
  const std::uint64_t most = (std::uint64_t{1} << bits) - (is_negative ? 0 : 1);
  std::uint64_t size = 0;
  for (; !rest.empty(); rest.remove_prefix(1)) {
    codec::Take(rest, '_');
    const int digit = rest.empty() ? radix : HexValue(rest[0]);
    if (digit >= radix) return codec::InvalidSyntax(info.sql_name, text);
    if (__builtin_mul_overflow(size, radix, &size) || __builtin_add_overflow(size, digit, &size) ||
        size > most) {
      return Raise("22003", "value \"{}\" is out of range for type {}", text, info.sql_name);
    }
  }
  if (is_negative) size = -size;
  return static_cast<std::int64_t>(id == TypeId::kOid ? size & 0xffffffff : size);
}

Result<float> Float4OfText(std::string_view text) { return codec::RealOfText<float>(text, "real"); }

Result<double> Float8OfText(std::string_view text) {
  return codec::RealOfText<double>(text, "double precision");
}

void AppendFloat4(float value, std::string& out) { codec::AppendReal(value, out); }

void AppendFloat8(double value, std::string& out) { codec::AppendReal(value, out); }

std::string UuidOfBytes(std::string_view bytes) {
  std::string uuid;
  uuid.reserve(36);
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    if (at >= 4 && at <= 10) uuid += '-';
    codec::AppendHex(bytes.substr(at, 2), uuid);
  }
  return uuid;
}

}  // namespace winnow::pg
