// Exact decimals. A numeric is held as it prints: "-12.50", "0.00", "NaN", "Infinity", "-Infinity",
// with no exponent, no needless leading zero and no negative zero. All here but ParseNumeric() take
// that form, and all give it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace winnow::pg {

// Before the point, and after it. More is 22003.
inline constexpr int kNumericDigitsMax = 16384;
inline constexpr int kNumericScaleMax = 16383;

Result<std::string> ParseNumeric(std::string_view text);

constexpr bool IsNumericNan(std::string_view value) { return value.ends_with('N'); }
constexpr bool IsNumericInfinite(std::string_view value) { return value.ends_with('y'); }
constexpr bool IsNumericFinite(std::string_view value) {
  return !IsNumericNan(value) && !IsNumericInfinite(value);
}
// -1, 0 or 1. NaN gives 1.
int NumericSign(std::string_view value);
// The digits after the point.
int NumericScale(std::string_view value);
// Without zeros at the end of its fraction, so that equal values have equal text.
std::string_view TrimNumeric(std::string_view value);
// NaN equals itself and follows all else.
int CompareNumerics(std::string_view left, std::string_view right);

inline std::string NumericOfInteger(std::int64_t value) { return std::to_string(value); }
// To 15 and 6 significant digits, as the casts do.
std::string NumericOfDouble(double value);
std::string NumericOfFloat(float value);
// Rounds halves away from zero. None if it is not finite, or does not fit.
std::optional<std::int64_t> NumericToInteger(std::string_view value);
Result<double> NumericToDouble(std::string_view value);
Result<float> NumericToFloat(std::string_view value);

enum class Rounding : std::uint8_t { kHalfAway, kTowardZero, kFloor, kCeiling };

// To `scale` digits after the point, which may be negative, or more than it has.
std::string RoundNumeric(std::string_view value, std::int64_t scale,
                         Rounding rounding = Rounding::kHalfAway);
std::string NegateNumeric(std::string_view value);

// Each result has the scale that PostgreSQL gives it. A zero divisor is 22012.
Result<std::string> AddNumerics(std::string_view left, std::string_view right);
Result<std::string> SubtractNumerics(std::string_view left, std::string_view right);
Result<std::string> MultiplyNumerics(std::string_view left, std::string_view right);
Result<std::string> DivideNumerics(std::string_view left, std::string_view right);
Result<std::string> QuotientOfNumerics(std::string_view left, std::string_view right);   // div()
Result<std::string> RemainderOfNumerics(std::string_view left, std::string_view right);  // mod()
Result<std::string> NumericSquareRoot(std::string_view value);
Result<std::string> NumericPower(std::string_view base, std::string_view exponent);
Result<std::string> NumericExp(std::string_view value);
Result<std::string> NumericLn(std::string_view value);
Result<std::string> NumericLog(std::string_view base, std::string_view value);

}  // namespace winnow::pg
