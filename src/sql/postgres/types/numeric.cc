// What can be done on a numeric's text. The rest is in numeric_arithmetic.cc.
#include "sql/postgres/types/numeric.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "sql/postgres/types/formats.h"
#include "sql/postgres/types/scalars.h"
#include "sql/postgres/types/scanning.h"

namespace winnow::pg {
namespace codec {
namespace {

// The signs of the binary format.
constexpr std::uint16_t kNumericPlus = 0, kNumericMinus = 0x4000, kNumericNan = 0xc000,
                        kNumericInfinity = 0xd000, kNumericMinusInfinity = 0xf000;

struct NumericParts {
  explicit NumericParts(std::string_view numeric)
      : is_negative(Take(numeric, '-')), whole(numeric.substr(0, numeric.find('.'))) {
    fraction = numeric.substr(std::min(whole.size() + 1, numeric.size()));
  }

  bool is_negative;
  std::string_view whole;
  std::string_view fraction;
};

Failure NumericOverflow() { return Raise("22003", "value overflows numeric format"); }

bool HasNonZeroDigit(std::string_view digits) {
  return digits.find_first_of("123456789") != std::string_view::npos;
}

// Takes digits, with single underscores between them.
void TakeDigitGroups(std::string_view& rest, std::string& digits) {
  for (;;) {
    const std::string_view group = TakeWhile(rest, IsDigit);
    digits += group;
    if (group.empty() || rest.size() < 2 || rest[0] != '_' || !IsDigit(rest[1])) return;
    rest.remove_prefix(1);
  }
}

void IncrementDigits(std::string& digits) {
  digits.insert(0, 1, '0');
  auto digit = digits.rbegin();
  for (; *digit == '9'; ++digit) *digit = '0';
  ++*digit;
}

std::string NumericOfReal(double value, int digits) {
  if (!std::isfinite(value)) return value > 0 ? "Infinity" : value < 0 ? "-Infinity" : "NaN";
  return *ParseNumeric(fmt::format("{:.{}g}", value, digits));
}

}  // namespace

Significand SignificandOf(std::string_view finite_numeric) {
  const NumericParts parts(finite_numeric);
  std::string digits(parts.whole);
  digits += parts.fraction;
  const std::size_t first = digits.find_first_not_of('0');
  if (first == std::string::npos) return {};
  digits.erase(digits.find_last_not_of('0') + 1).erase(0, first);
  return {std::move(digits), static_cast<int>(parts.whole.size()) - static_cast<int>(first)};
}

std::string NumericOfDigits(bool is_negative, std::string digits, int scale) {
  digits.erase(0, digits.find_first_not_of('0'));
  const bool is_zero = digits.empty();
  if (scale < 0 && !is_zero) digits.append(-scale, '0');
  const std::size_t fraction = std::max(scale, 0);
  if (digits.size() <= fraction) digits.insert(0, fraction + 1 - digits.size(), '0');
  if (fraction > 0) digits.insert(digits.size() - fraction, 1, '.');
  if (is_negative && !is_zero) digits.insert(0, 1, '-');
  return digits;
}

Result<std::string> CheckNumeric(std::string numeric) {
  const NumericParts parts(numeric);
  if (std::ssize(parts.whole) > kNumericDigitsMax ||
      std::ssize(parts.fraction) > kNumericScaleMax) {
    return NumericOverflow();
  }
  return numeric;
}

// The format is: u16 count | i16 weight of the first | u16 sign | u16 scale | digits in base
// 10,000.
Result<std::string> NumericOfBinary(BinaryReader& in) {
  const int count = in.Get<std::uint16_t>(), weight = in.Get<std::int16_t>();
  const int sign = in.Get<std::uint16_t>(), scale = in.Get<std::uint16_t>();
  const auto invalid = [](std::string_view part) {
    return Raise("22P03", "invalid {} in external \"numeric\" value", part);
  };
  if (scale > kNumericScaleMax) return invalid("scale");
  std::string digits;
  for (int at = 0; at < count; ++at) {
    const int digit = in.Get<std::uint16_t>();
    if (digit > 9999) return invalid("digit");
    digits += fmt::format("{:04}", digit);
  }
  if (sign == kNumericNan) return "NaN";
  if (sign == kNumericInfinity) return "Infinity";
  if (sign == kNumericMinusInfinity) return "-Infinity";
  if (sign != kNumericPlus && sign != kNumericMinus) return invalid("sign");
  digits.resize(std::max(4 * (weight + 1) + scale, 0), '0');
  return CheckNumeric(NumericOfDigits(sign == kNumericMinus, std::move(digits), scale));
}

void AppendNumericBinary(std::string_view numeric, std::string& out) {
  std::uint16_t sign = numeric.starts_with('-') ? kNumericMinus : kNumericPlus;
  if (IsNumericNan(numeric)) sign = kNumericNan;
  if (IsNumericInfinite(numeric)) {
    sign = sign == kNumericMinus ? kNumericMinusInfinity : kNumericInfinity;
  }
  auto [digits, exponent] = IsNumericFinite(numeric) ? SignificandOf(numeric) : Significand{};
  const std::int64_t weight = digits.empty() ? 0 : FloorDivide(exponent - 1, 4);
  if (!digits.empty()) digits.insert(0, 4 * (weight + 1) - exponent, '0');
  digits.resize(RoundUp(digits.size(), 4), '0');
  Put(static_cast<std::uint16_t>(digits.size() / 4), out);
  Put(static_cast<std::int16_t>(weight), out);
  Put(sign, out);
  constexpr int kScaleOfInfinity = 32;  // It means nothing, but PostgreSQL sends it.
  const int scale = IsNumericInfinite(numeric) ? kScaleOfInfinity : NumericScale(numeric);
  Put(static_cast<std::uint16_t>(scale), out);
  for (std::size_t at = 0; at < digits.size(); at += 4) {
    Put(static_cast<std::uint16_t>(SaturatedNumber(std::string_view(digits).substr(at, 4))), out);
  }
}

}  // namespace codec

Result<std::string> ParseNumeric(std::string_view text) {
  using namespace codec;
  std::string_view rest = Trim(text);
  if (SameWord(rest, "nan")) return "NaN";
  const bool is_negative = TakeSign(rest);
  if (SameWord(rest, "infinity") || SameWord(rest, "inf")) {
    return is_negative ? "-Infinity" : "Infinity";
  }
  if (rest.size() > 2 && rest[0] == '0' && IsLetter(rest[1])) {
    if (const auto integer = IntegerOfText(TypeId::kInt8, text)) return NumericOfInteger(*integer);
  }
  std::string digits;
  TakeDigitGroups(rest, digits);
  const std::size_t whole = digits.size();
  if (Take(rest, '.')) TakeDigitGroups(rest, digits);
  auto scale = static_cast<std::int64_t>(digits.size() - whole);
  if (Take(rest, 'e') || Take(rest, 'E')) {
    const int direction = TakeSign(rest) ? 1 : -1;
    std::string exponent;
    TakeDigitGroups(rest, exponent);
    if (exponent.empty()) return InvalidSyntax("numeric", text);
    scale += direction * SaturatedNumber(exponent);
  }
  if (digits.empty() || !rest.empty()) return InvalidSyntax("numeric", text);
  if (scale > kNumericScaleMax || scale < -kNumericDigitsMax) return NumericOverflow();
  return CheckNumeric(NumericOfDigits(is_negative, std::move(digits), static_cast<int>(scale)));
}

int NumericSign(std::string_view value) {
  if (value.starts_with('-')) return -1;
  return value.find_first_not_of("0.") == std::string_view::npos ? 0 : 1;
}

int NumericScale(std::string_view value) {
  return static_cast<int>(codec::NumericParts(value).fraction.size());
}

std::string_view TrimNumeric(std::string_view value) {
  if (value.find('.') == std::string_view::npos) return value;
  value = value.substr(0, value.find_last_not_of('0') + 1);
  if (value.ends_with('.')) value.remove_suffix(1);
  return value;
}

int CompareNumerics(std::string_view left, std::string_view right) {
  const auto rank = [](std::string_view value) {
    if (IsNumericNan(value)) return 3;
    return (value.starts_with('-') ? -1 : 1) * (IsNumericInfinite(value) ? 2 : 1);
  };
  if (rank(left) != rank(right)) return rank(left) < rank(right) ? -1 : 1;
  auto order = codec::NumericParts(left).whole.size() <=> codec::NumericParts(right).whole.size();
  if (order == 0) order = TrimNumeric(left) <=> TrimNumeric(right);
  if (order == 0) return 0;
  return (order < 0) == left.starts_with('-') ? 1 : -1;
}

std::string NumericOfDouble(double value) {
  return codec::NumericOfReal(value, std::numeric_limits<double>::digits10);
}

std::string NumericOfFloat(float value) {
  return codec::NumericOfReal(value, std::numeric_limits<float>::digits10);
}

std::optional<std::int64_t> NumericToInteger(std::string_view value) {
  const std::string whole = RoundNumeric(value, 0);
  std::int64_t integer = 0;
  const auto read = std::from_chars(whole.data(), whole.data() + whole.size(), integer);
  if (read.ec != std::errc()) return std::nullopt;
  return integer;
}

Result<double> NumericToDouble(std::string_view value) { return Float8OfText(value); }

Result<float> NumericToFloat(std::string_view value) { return Float4OfText(value); }

std::string RoundNumeric(std::string_view value, std::int64_t scale, Rounding rounding) {
  if (!IsNumericFinite(value)) return std::string(value);
  scale = std::clamp<std::int64_t>(scale, -kNumericDigitsMax - 1, kNumericScaleMax);
  const codec::NumericParts parts(value);
  std::string digits(parts.whole);
  digits += parts.fraction;
  const std::int64_t end = std::ssize(parts.whole) + scale;
  const std::size_t kept = std::max<std::int64_t>(end, 0);
  const std::string_view dropped = std::string_view(digits).substr(std::min(kept, digits.size()));
  const Rounding outward = parts.is_negative ? Rounding::kFloor : Rounding::kCeiling;
  const bool grows = rounding == Rounding::kHalfAway
                         ? end >= 0 && !dropped.empty() && dropped[0] >= '5'
                         : rounding == outward && codec::HasNonZeroDigit(dropped);
  digits.resize(kept, '0');
  if (grows) codec::IncrementDigits(digits);
  return codec::NumericOfDigits(parts.is_negative, std::move(digits), static_cast<int>(scale));
}

std::string NegateNumeric(std::string_view value) {
  if (codec::Take(value, '-') || IsNumericNan(value) || NumericSign(value) == 0) {
    return std::string(value);
  }
  return fmt::format("-{}", value);
}

}  // namespace winnow::pg
