// Arithmetic and mathematics on float4 and float8.
#include <cmath>
#include <numbers>

#include "sql/postgres/functions/builtin.h"

namespace winnow::pg::builtin {
namespace {

constexpr double kRadiansPerDegree = std::numbers::pi / 180;

// A double has enough bits that rounding it again gives what float arithmetic would.
Out FitFloat(In in, double value, bool may_be_infinite, bool may_be_zero = true) {
  if (in.result.id == TypeId::kFloat4) value = static_cast<float>(value);
  if (std::isinf(value) && !may_be_infinite) return FloatOverflow();
  if (value == 0 && !may_be_zero) return FloatUnderflow();
  return Value::OfReal(in.result.id == TypeId::kFloat4 ? Type::kFloat : Type::kDouble, value);
}

bool HasInfinity(In in) { return std::isinf(in.real(0)) || std::isinf(in.real(in.size() - 1)); }

Out AddFloats(In in) { return FitFloat(in, in.real(0) + in.real(1), HasInfinity(in)); }
Out SubtractFloats(In in) { return FitFloat(in, in.real(0) - in.real(1), HasInfinity(in)); }
Out NegateFloat(In in) { return FitFloat(in, -in.real(0), true); }
Out AbsOfFloat(In in) { return FitFloat(in, std::fabs(in.real(0)), true); }

Out MultiplyFloats(In in) {
  return FitFloat(in, in.real(0) * in.real(1), HasInfinity(in), in.real(0) == 0 || in.real(1) == 0);
}

Out DivideFloats(In in) {
  if (in.real(1) == 0 && !std::isnan(in.real(0))) return DivisionByZero();
  return FitFloat(in, in.real(0) / in.real(1), HasInfinity(in), in.real(0) == 0 || HasInfinity(in));
}

Out PowerOfFloats(In in) {
  const double base = in.real(0);
  const double exponent = in.real(1);
  if (base == 0 && exponent < 0) {
    return Raise("2201F", "zero raised to a negative power is undefined");
  }
  if (base < 0 && !std::isnan(exponent) && std::floor(exponent) != exponent) {
    return Raise("2201F",
                 "a negative number raised to a non-integer power yields a complex result");
  }
  return FitFloat(in, std::pow(base, exponent), HasInfinity(in), base == 0 || HasInfinity(in));
}

Out SquareRootOfFloat(In in) {
  if (in.real(0) < 0) return Raise("2201F", "cannot take square root of a negative number");
  return Value::Double(std::sqrt(in.real(0)));
}

Out ExpOfFloat(In in) {
  return FitFloat(in, std::exp(in.real(0)), HasInfinity(in), HasInfinity(in));
}

template <double (*kLogarithm)(double)>
Out LogarithmOfFloat(In in) {
  if (in.real(0) == 0) return Raise("2201E", "cannot take logarithm of zero");
  if (in.real(0) < 0) return Raise("2201E", "cannot take logarithm of a negative number");
  return Value::Double(kLogarithm(in.real(0)));
}

template <double (*kFunction)(double)>
Out FunctionOfFloat(In in) {
  const double value = kFunction(in.real(0));
  if (std::isnan(value) && !std::isnan(in.real(0))) return Raise("22003", "input is out of range");
  return Value::Double(value);
}

double SignOfFloat(double value) { return value > 0 ? 1 : value < 0 ? -1 : 0; }
Out Degrees(In in) { return FitFloat(in, in.real(0) / kRadiansPerDegree, HasInfinity(in)); }
Out Radians(In in) { return Value::Double(in.real(0) * kRadiansPerDegree); }
Out ArcTangent(In in) { return Value::Double(std::atan2(in.real(0), in.real(1))); }
Out Pi(In /*in*/) { return Value::Double(std::numbers::pi); }

double NextUniform(In in) {
  return static_cast<double>(in.environment.NextRandom() >> 11) * 0x1p-53;
}
Out RandomFloat(In in) { return Value::Double(NextUniform(in)); }

Out RandomNormal(In in) {
  const double radius = std::sqrt(-2 * std::log(1 - NextUniform(in)));
  const double normal = radius * std::sin(2 * std::numbers::pi * NextUniform(in));
  return Value::Double((in.size() > 0 ? in.real(0) : 0) +
                       (in.size() > 1 ? in.real(1) : 1) * normal);
}

// A float4 with an integer or a numeric takes the overload that has a float8 on that side.
constexpr auto kFloatRoutines = std::to_array<Routine>({
    {"+", "float8 float8 -> float8", AddFloats},
    {"+", "float4 float4 -> float4", AddFloats},
    {"+", "float4 float8 -> float8", AddFloats},
    {"+", "float8 float4 -> float8", AddFloats},
    {"-", "float8 float8 -> float8", SubtractFloats, Meaning::kSubtract},
    {"-", "float4 float4 -> float4", SubtractFloats, Meaning::kSubtract},
    {"-", "float4 float8 -> float8", SubtractFloats, Meaning::kSubtract},
    {"-", "float8 float4 -> float8", SubtractFloats, Meaning::kSubtract},
    {"*", "float8 float8 -> float8", MultiplyFloats},
    {"*", "float4 float4 -> float4", MultiplyFloats},
    {"*", "float4 float8 -> float8", MultiplyFloats},
    {"*", "float8 float4 -> float8", MultiplyFloats},
    {"/", "float8 float8 -> float8", DivideFloats},
    {"/", "float4 float4 -> float4", DivideFloats},
    {"/", "float4 float8 -> float8", DivideFloats},
    {"/", "float8 float4 -> float8", DivideFloats},
    {"+", "float8 -> float8", FirstArgument},
    {"+", "float4 -> float4", FirstArgument},
    {"-", "float8 -> float8", NegateFloat, Meaning::kNegate},
    {"-", "float4 -> float4", NegateFloat, Meaning::kNegate},
    {"@", "float8 -> float8", AbsOfFloat},
    {"@", "float4 -> float4", AbsOfFloat},
    {"abs", "float8 -> float8", AbsOfFloat},
    {"abs", "float4 -> float4", AbsOfFloat},
    {"^", "float8 float8 -> float8", PowerOfFloats},
    {"pow", "float8 float8 -> float8", PowerOfFloats},
    {"power", "float8 float8 -> float8", PowerOfFloats},
    {"|/", "float8 -> float8", SquareRootOfFloat},
    {"sqrt", "float8 -> float8", SquareRootOfFloat},
    {"||/", "float8 -> float8", FunctionOfFloat<::cbrt>},
    {"cbrt", "float8 -> float8", FunctionOfFloat<::cbrt>},
    {"exp", "float8 -> float8", ExpOfFloat},
    {"ln", "float8 -> float8", LogarithmOfFloat<::log>},
    {"log", "float8 -> float8", LogarithmOfFloat<::log10>},
    {"log10", "float8 -> float8", LogarithmOfFloat<::log10>},
    {"ceil", "float8 -> float8", FunctionOfFloat<::ceil>},
    {"ceiling", "float8 -> float8", FunctionOfFloat<::ceil>},
    {"floor", "float8 -> float8", FunctionOfFloat<::floor>},
    {"round", "float8 -> float8", FunctionOfFloat<::rint>},
    {"trunc", "float8 -> float8", FunctionOfFloat<::trunc>},
    {"sign", "float8 -> float8", FunctionOfFloat<SignOfFloat>},
    {"sin", "float8 -> float8", FunctionOfFloat<::sin>},
    {"cos", "float8 -> float8", FunctionOfFloat<::cos>},
    {"tan", "float8 -> float8", FunctionOfFloat<::tan>},
    {"asin", "float8 -> float8", FunctionOfFloat<::asin>},
    {"acos", "float8 -> float8", FunctionOfFloat<::acos>},
    {"atan", "float8 -> float8", FunctionOfFloat<::atan>},
    {"atan2", "float8 float8 -> float8", ArcTangent},
    {"sinh", "float8 -> float8", FunctionOfFloat<::sinh>},
    {"cosh", "float8 -> float8", FunctionOfFloat<::cosh>},
    {"tanh", "float8 -> float8", FunctionOfFloat<::tanh>},
    {"degrees", "float8 -> float8", Degrees},
    {"radians", "float8 -> float8", Radians},
    {"pi", "-> float8", Pi},
    Routine{"random", "-> float8", RandomFloat}.Volatile(),
    Routine{"random_normal", "-> float8", RandomNormal}.Volatile(),
    Routine{"random_normal", "float8 -> float8", RandomNormal}.Volatile(),
    Routine{"random_normal", "float8 float8 -> float8", RandomNormal}.Volatile(),
});

}  // namespace

Family FloatRoutines() { return kFloatRoutines; }

}  // namespace winnow::pg::builtin
