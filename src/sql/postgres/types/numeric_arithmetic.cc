// What Boost's big integers do for us. Their header is large, so only this file includes it.
#include <algorithm>
#include <boost/multiprecision/cpp_int.hpp>
#include <cmath>
#include <numbers>

#include "sql/postgres/types/formats.h"
#include "sql/postgres/types/numeric.h"
#include "sql/postgres/types/scalars.h"
#include "sql/postgres/types/scanning.h"

namespace winnow::pg {
namespace {

using BigInteger = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                                 boost::multiprecision::et_off>;

// A result that is not exact has at least the first many digits, and at most the second's scale.
constexpr int kInexactDigitsMin = 16;
constexpr int kInexactScaleMax = 1000;
constexpr double kNaturalExponentMax = 6000;

BigInteger TenTo(int exponent) { return pow(BigInteger(10), static_cast<unsigned>(exponent)); }

// `units` over 10^`scale`.
struct Decimal {
  explicit Decimal(std::string_view finite) : scale(NumericScale(finite)) {
    const bool is_negative = codec::Take(finite, '-');
    while (!finite.empty()) {
      std::string_view window = finite.substr(0, 18);
      const std::string_view digits = codec::TakeWhile(window, IsDigit);
      std::uint64_t shift = 1;
      for (std::size_t at = 0; at < digits.size(); ++at) shift *= 10;
      units = units * shift + codec::SaturatedNumber(digits);
      finite.remove_prefix(std::max<std::size_t>(digits.size(), 1));
    }
    if (is_negative) units = -units;
  }

  // For a scale that is no less than its own.
  [[nodiscard]] BigInteger At(int wider) const {
    return wider == scale ? units : units * TenTo(wider - scale);
  }

  BigInteger units = 0;
  int scale;
};

Result<std::string> NumericOfUnits(const BigInteger& units, int scale) {
  return codec::CheckNumeric(codec::NumericOfDigits(units < 0, abs(units).str(), scale));
}

// Rounded, with halves going away from zero.
Result<std::string> NumericOfRatio(const BigInteger& top, const BigInteger& bottom, int scale) {
  const BigInteger size = (abs(top) * TenTo(scale) * 2 + abs(bottom)) / (abs(bottom) * 2);
  return NumericOfUnits((top < 0) != (bottom < 0) ? -size : size, scale);
}

Failure ZeroDivisor() { return Raise("22012", "division by zero"); }
Failure ResultOverflow() { return Raise("22003", "value overflows numeric format"); }

// For operations with an operand that is not finite, where only its class and sign count.
double StandIn(std::string_view value) {
  if (IsNumericNan(value)) return std::nan("");
  return NumericSign(value) * (IsNumericInfinite(value) ? HUGE_VAL : 1.0);
}

bool AreFinite(std::string_view left, std::string_view right) {
  return IsNumericFinite(left) && IsNumericFinite(right);
}

bool DividesByZero(std::string_view left, std::string_view right) {
  return NumericSign(right) == 0 && !IsNumericNan(left);
}

// For a result of about 10^`magnitude`.
int InexactScale(int magnitude, std::string_view left, std::string_view right = {}) {
  const int wanted =
      std::max({kInexactDigitsMin - magnitude, NumericScale(left), NumericScale(right)});
  return std::min(wanted, kInexactScaleMax);
}

// PostgreSQL's scales follow from its digits in base 10,000: the first, and its power.
struct LeadingGroup {
  explicit LeadingGroup(std::string_view finite) {
    auto [digits, exponent] = codec::SignificandOf(finite);
    if (digits.empty()) return;
    weight = static_cast<int>(FloorDivide(exponent - 1, 4));
    digits.resize(exponent - 4 * weight, '0');
    value = codec::SaturatedNumber(digits);
  }

  int weight = 0;
  std::int64_t value = 0;
};

// Of the size of a finite value that is not zero.
double RoughLog10(std::string_view value) {
  const auto [digits, exponent] = codec::SignificandOf(value);
  return std::log10(*Float8OfText(fmt::format("{}.{}", digits[0], digits.substr(1, 17)))) +
         (exponent - 1);
}

// About the power of ten of the natural logarithm of a positive value.
int MagnitudeOfLn(std::string_view value) {
  if (CompareNumerics(value, "0.9") < 0 || CompareNumerics(value, "1.1") > 0) {
    return static_cast<int>(std::log10(std::abs(RoughLog10(value) * std::numbers::ln10)));
  }
  const codec::Significand excess = codec::SignificandOf(*SubtractNumerics(value, "1"));
  return excess.digits.empty() ? 0 : excess.exponent - 1;
}

// Logarithms and exponentials, on integers that stand for themselves over one().
class FixedPoint {
 public:
  explicit FixedPoint(int digits) : bits_(digits * 10 / 3 + 96), one_(BigInteger(1) << bits_) {}

  [[nodiscard]] const BigInteger& one() const { return one_; }

  // Of the value's size.
  [[nodiscard]] BigInteger Ln(const Decimal& value) const {
    return LnOfWhole(abs(value.units)) - LnOfWhole(10) * value.scale;
  }

  [[nodiscard]] BigInteger Exp(const BigInteger& exponent) const {
    if (exponent < 0) return one_ * one_ / Exp(-exponent);
    constexpr int kHalvings = 24;
    const BigInteger small = exponent >> kHalvings;
    BigInteger sum = 0, term = one_;
    for (int count = 1; term != 0; ++count) {
      sum += term;
      term = (term * small >> bits_) / count;
    }
    for (int count = 0; count < kHalvings; ++count) sum = sum * sum >> bits_;
    return sum;
  }

 private:
  // Of a ratio from 1 to 2, as twice the inverse hyperbolic tangent of (r - 1) / (r + 1).
  [[nodiscard]] BigInteger LnOfRatio(const BigInteger& top, const BigInteger& bottom) const {
    BigInteger sum = 0, power = ((top - bottom) << bits_) / (top + bottom);
    const BigInteger square = power * power >> bits_;
    for (int odd = 1; power != 0; odd += 2) {
      sum += power / odd;
      power = power * square >> bits_;
    }
    return sum * 2;
  }

  [[nodiscard]] BigInteger LnOfWhole(const BigInteger& whole) const {
    const auto doublings = msb(whole);
    return LnOfRatio(whole, BigInteger(1) << doublings) + LnOfRatio(2, 1) * doublings;
  }

  int bits_;
  BigInteger one_;
};

Result<void> CheckLogarithmOf(std::string_view value) {
  if (NumericSign(value) == 0) return Raise("2201E", "cannot take logarithm of zero");
  if (NumericSign(value) < 0) return Raise("2201E", "cannot take logarithm of a negative number");
  return {};
}

bool IsOddNumeric(std::string_view value) {
  value = TrimNumeric(value);
  return IsNumericFinite(value) && NumericScale(value) == 0 && (value.back() & 1) != 0;
}

// One of them is not finite.
std::string PowerOfSpecials(std::string_view base, std::string_view exponent) {
  double from = StandIn(base), to = StandIn(exponent);
  if (IsNumericFinite(base)) {
    from *= std::exp2(CompareNumerics(base.substr(from < 0 ? 1 : 0), "1"));
  }
  if (!IsOddNumeric(exponent)) to *= 2;
  return NumericOfDouble(std::pow(from, to));
}

// Both are finite, the base is not zero, and the result is real.
Result<std::string> PowerOfFinite(std::string_view base, std::string_view exponent) {
  constexpr double kExactDigitsMax = 2 * kNumericDigitsMax;
  const Result<double> times = NumericToDouble(exponent);
  if (!times) return ResultOverflow();
  const double magnitude = RoughLog10(base) * *times;
  if (magnitude > kNumericDigitsMax) return ResultOverflow();
  if (magnitude < -kInexactScaleMax - 1) return RoundNumeric("0", kInexactScaleMax);
  const int scale = InexactScale(static_cast<int>(magnitude), base, exponent);
  const Decimal from(base), to(exponent);
  if (NumericScale(TrimNumeric(exponent)) == 0 &&
      std::abs(*times) * static_cast<double>(base.size()) <= kExactDigitsMax) {
    const auto count = static_cast<int>(std::abs(*times));
    const BigInteger top = pow(from.units, count), bottom = TenTo(from.scale * count);
    return *times < 0 ? NumericOfRatio(bottom, top, scale) : NumericOfRatio(top, bottom, scale);
  }
  const int whole_digits = std::max(codec::SignificandOf(exponent).exponent, 0);
  const FixedPoint fixed(scale + std::max(static_cast<int>(std::min(magnitude, 3e3)), 0) +
                         whole_digits);
  const BigInteger natural = fixed.Ln(from) * to.units / TenTo(to.scale);
  const BigInteger limit = fixed.one() * static_cast<int>(kNaturalExponentMax);
  if (natural > limit) return ResultOverflow();
  const BigInteger size = fixed.Exp(std::max(natural, -limit));
  return NumericOfRatio(from.units < 0 && IsOddNumeric(exponent) ? -size : size, fixed.one(),
                        scale);
}

}  // namespace

Result<std::string> AddNumerics(std::string_view left, std::string_view right) {
  if (!AreFinite(left, right)) return NumericOfDouble(StandIn(left) + StandIn(right));
  const Decimal first(left), second(right);
  const int scale = std::max(first.scale, second.scale);
  return NumericOfUnits(first.At(scale) + second.At(scale), scale);
}

Result<std::string> SubtractNumerics(std::string_view left, std::string_view right) {
  return AddNumerics(left, NegateNumeric(right));
}

Result<std::string> MultiplyNumerics(std::string_view left, std::string_view right) {
  if (!AreFinite(left, right)) return NumericOfDouble(StandIn(left) * StandIn(right));
  const Decimal first(left), second(right);
  const int scale = first.scale + second.scale;
  if (scale <= kNumericScaleMax) return NumericOfUnits(first.units * second.units, scale);
  return NumericOfRatio(first.units * second.units, TenTo(scale), kNumericScaleMax);
}

Result<std::string> DivideNumerics(std::string_view left, std::string_view right) {
  if (DividesByZero(left, right)) return ZeroDivisor();
  if (!AreFinite(left, right)) return NumericOfDouble(StandIn(left) / StandIn(right));
  const LeadingGroup top(left), bottom(right);
  const int weight = top.weight - bottom.weight - (top.value <= bottom.value ? 1 : 0);
  const Decimal first(left), second(right);
  const int common = std::max(first.scale, second.scale);
  return NumericOfRatio(first.At(common), second.At(common), InexactScale(4 * weight, left, right));
}

Result<std::string> QuotientOfNumerics(std::string_view left, std::string_view right) {
  if (DividesByZero(left, right) || !AreFinite(left, right)) return DivideNumerics(left, right);
  const Decimal first(left), second(right);
  const int common = std::max(first.scale, second.scale);
  return NumericOfUnits(first.At(common) / second.At(common), 0);
}

Result<std::string> RemainderOfNumerics(std::string_view left, std::string_view right) {
  if (DividesByZero(left, right)) return ZeroDivisor();
  if (!IsNumericFinite(left) || IsNumericNan(right)) return "NaN";
  if (IsNumericInfinite(right)) return std::string(left);
  const Decimal first(left), second(right);
  const int common = std::max(first.scale, second.scale);
  return NumericOfUnits(first.At(common) % second.At(common), common);
}

Result<std::string> NumericSquareRoot(std::string_view value) {
  if (NumericSign(value) < 0) return Raise("2201F", "cannot take square root of a negative number");
  if (!IsNumericFinite(value)) return std::string(value);
  const int scale = InexactScale(2 * LeadingGroup(value).weight + 1, value);
  const Decimal square(value);
  const int exact = std::max(scale + 1, square.scale);
  return NumericOfRatio(sqrt(square.At(2 * exact)), TenTo(exact), scale);
}

Result<std::string> NumericPower(std::string_view base, std::string_view exponent) {
  if (NumericSign(base) == 0 && NumericSign(exponent) < 0) {
    return Raise("2201F", "zero raised to a negative power is undefined");
  }
  const bool is_whole = NumericScale(TrimNumeric(exponent)) == 0;
  if (NumericSign(base) < 0 && !is_whole) {
    return Raise("2201F",
                 "a negative number raised to a non-integer power yields a complex result");
  }
  if (!AreFinite(base, exponent)) return PowerOfSpecials(base, exponent);
  if (NumericSign(base) != 0) return PowerOfFinite(base, exponent);
  return RoundNumeric(NumericSign(exponent) == 0 ? "1" : "0",
                      is_whole ? InexactScale(0, base, exponent) : kInexactDigitsMin);
}

Result<std::string> NumericExp(std::string_view value) {
  if (!IsNumericFinite(value)) return NumericOfDouble(std::exp(StandIn(value)));
  const double rough = NumericToDouble(RoundNumeric(value, kInexactDigitsMin))
                           .value_or(NumericSign(value) * HUGE_VAL);
  if (rough >= kNaturalExponentMax) return ResultOverflow();
  if (rough <= -kNaturalExponentMax) return RoundNumeric("0", kInexactScaleMax);
  const auto magnitude = static_cast<int>(rough * std::numbers::log10e);
  const int scale = InexactScale(magnitude, value);
  const FixedPoint fixed(scale + std::max(magnitude, 0));
  const Decimal exponent(value);
  return NumericOfRatio(fixed.Exp(exponent.units * fixed.one() / TenTo(exponent.scale)),
                        fixed.one(), scale);
}

Result<std::string> NumericLn(std::string_view value) {
  WINNOW_TRY(CheckLogarithmOf(value));
  if (!IsNumericFinite(value)) return std::string(value);
  const int scale = InexactScale(MagnitudeOfLn(value), value);
  const FixedPoint fixed(scale);
  return NumericOfRatio(fixed.Ln(Decimal(value)), fixed.one(), scale);
}

Result<std::string> NumericLog(std::string_view base, std::string_view value) {
  if (IsNumericNan(base) || IsNumericNan(value)) return "NaN";
  WINNOW_TRY(CheckLogarithmOf(base));
  WINNOW_TRY(CheckLogarithmOf(value));
  if (!AreFinite(base, value)) return NumericOfDouble(StandIn(value) / StandIn(base));
  if (CompareNumerics(base, "1") == 0) return ZeroDivisor();
  const int of_base = MagnitudeOfLn(base);
  if (of_base < -kInexactScaleMax) return ResultOverflow();
  const int scale = InexactScale(MagnitudeOfLn(value) - of_base, base, value);
  const FixedPoint fixed(scale + 2 * std::max(-of_base, 0));
  return NumericOfRatio(fixed.Ln(Decimal(value)), fixed.Ln(Decimal(base)), scale);
}

}  // namespace winnow::pg
