// Arithmetic and mathematics on numeric.
#include "sql/postgres/functions/builtin.h"
#include "sql/postgres/types/numeric.h"

namespace winnow::pg::builtin {
namespace {

template <auto kFunction>
Out OfOneNumeric(In in) {
  return StringOf(kFunction(in.bytes(0)));
}

template <auto kFunction>
Out OfTwoNumerics(In in) {
  return StringOf(kFunction(in.bytes(0), in.bytes(1)));
}

template <Rounding kRounding>
Out RoundedNumeric(In in) {
  return Value::String(RoundNumeric(in.bytes(0), in.size() > 1 ? in.integer(1) : 0, kRounding));
}

Out AbsOfNumeric(In in) { return Text(in.bytes(0).substr(in.bytes(0).starts_with('-') ? 1 : 0)); }
Out CommonLogOfNumeric(In in) { return StringOf(NumericLog("10", in.bytes(0))); }
Out TrimScale(In in) { return Text(TrimNumeric(in.bytes(0))); }

Out SignOfNumeric(In in) {
  if (IsNumericNan(in.bytes(0))) return FirstArgument(in);
  return Value::String(NumericOfInteger(NumericSign(in.bytes(0))));
}

Out ScaleOfNumeric(In in) {
  return IsNumericFinite(in.bytes(0)) ? Value::Int(NumericScale(in.bytes(0))) : Value();
}

constexpr auto kNumericRoutines = std::to_array<Routine>({
    {"+", "numeric numeric -> numeric", OfTwoNumerics<AddNumerics>},
    {"-", "numeric numeric -> numeric", OfTwoNumerics<SubtractNumerics>, Meaning::kSubtract},
    {"*", "numeric numeric -> numeric", OfTwoNumerics<MultiplyNumerics>},
    {"/", "numeric numeric -> numeric", OfTwoNumerics<DivideNumerics>},
    {"%", "numeric numeric -> numeric", OfTwoNumerics<RemainderOfNumerics>},
    {"mod", "numeric numeric -> numeric", OfTwoNumerics<RemainderOfNumerics>},
    {"div", "numeric numeric -> numeric", OfTwoNumerics<QuotientOfNumerics>},
    {"^", "numeric numeric -> numeric", OfTwoNumerics<NumericPower>},
    {"pow", "numeric numeric -> numeric", OfTwoNumerics<NumericPower>},
    {"power", "numeric numeric -> numeric", OfTwoNumerics<NumericPower>},
    {"+", "numeric -> numeric", FirstArgument},
    {"-", "numeric -> numeric", OfOneNumeric<NegateNumeric>, Meaning::kNegate},
    {"@", "numeric -> numeric", AbsOfNumeric},
    {"abs", "numeric -> numeric", AbsOfNumeric},
    {"sqrt", "numeric -> numeric", OfOneNumeric<NumericSquareRoot>},
    {"exp", "numeric -> numeric", OfOneNumeric<NumericExp>},
    {"ln", "numeric -> numeric", OfOneNumeric<NumericLn>},
    {"log", "numeric -> numeric", CommonLogOfNumeric},
    {"log10", "numeric -> numeric", CommonLogOfNumeric},
    {"log", "numeric numeric -> numeric", OfTwoNumerics<NumericLog>},
    {"ceil", "numeric -> numeric", RoundedNumeric<Rounding::kCeiling>},
    {"ceiling", "numeric -> numeric", RoundedNumeric<Rounding::kCeiling>},
    {"floor", "numeric -> numeric", RoundedNumeric<Rounding::kFloor>},
    {"round", "numeric -> numeric", RoundedNumeric<Rounding::kHalfAway>},
    {"round", "numeric int4 -> numeric", RoundedNumeric<Rounding::kHalfAway>},
    {"trunc", "numeric -> numeric", RoundedNumeric<Rounding::kTowardZero>},
    {"trunc", "numeric int4 -> numeric", RoundedNumeric<Rounding::kTowardZero>},
    {"sign", "numeric -> numeric", SignOfNumeric},
    {"scale", "numeric -> int4", ScaleOfNumeric},
    {"trim_scale", "numeric -> numeric", TrimScale},
});

}  // namespace

Family NumericRoutines() { return kNumericRoutines; }

}  // namespace winnow::pg::builtin
