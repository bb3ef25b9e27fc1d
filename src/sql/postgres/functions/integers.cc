// Arithmetic on int2, int4 and int8. Mixed widths meet at the wider, by a cast that costs nothing.
#include <functional>
#include <numeric>

#include "sql/postgres/functions/builtin.h"

namespace winnow::pg::builtin {
namespace {

Out AddIntegers(In in) {
  std::int64_t sum = 0;
  const bool overflows = __builtin_add_overflow(in.integer(0), in.integer(1), &sum);
  return FitInteger(in.result.id, sum, overflows);
}

Out IntegerDifference(TypeId id, std::int64_t left, std::int64_t right) {
  std::int64_t difference = 0;
  const bool overflows = __builtin_sub_overflow(left, right, &difference);
  return FitInteger(id, difference, overflows);
}

Out SubtractIntegers(In in) {
  return IntegerDifference(in.result.id, in.integer(0), in.integer(1));
}
Out NegateInteger(In in) { return IntegerDifference(in.result.id, 0, in.integer(0)); }
Out AbsOfInteger(In in) { return in.integer(0) < 0 ? NegateInteger(in) : FirstArgument(in); }

Out MultiplyIntegers(In in) {
  std::int64_t product = 0;
  const bool overflows = __builtin_mul_overflow(in.integer(0), in.integer(1), &product);
  return FitInteger(in.result.id, product, overflows);
}

Out DivideIntegers(In in) {
  if (in.integer(1) == 0) return DivisionByZero();
  return in.integer(1) == -1 ? NegateInteger(in) : Value::Int(in.integer(0) / in.integer(1));
}

Out ModOfIntegers(In in) {
  if (in.integer(1) == 0) return DivisionByZero();
  return Value::Int(in.integer(1) == -1 ? 0 : in.integer(0) % in.integer(1));
}

template <class Operation>
Out CombineIntegerBits(In in) {
  return Value::Int(Operation()(in.integer(0), in.integer(1)));
}

Out InvertInteger(In in) { return Value::Int(~in.integer(0)); }

// The count wraps around, and bits that leave the type are lost.
template <bool kIsLeft>
Out ShiftInteger(In in) {
  const TypeId id = in.result.id;
  const std::int64_t count = in.integer(1) & (id == TypeId::kInt8 ? 63 : 31);
  const std::int64_t shifted = kIsLeft ? in.integer(0) << count : in.integer(0) >> count;
  if (id == TypeId::kInt2) return Value::Int(static_cast<std::int16_t>(shifted));
  return Value::Int(id == TypeId::kInt4 ? static_cast<std::int32_t>(shifted) : shifted);
}

template <bool kIsMultiple>
Out CommonDivisorOrMultiple(In in) {
  const auto magnitude = [&](std::size_t i) {
    const auto bits = static_cast<std::uint64_t>(in.integer(i));
    return in.integer(i) < 0 ? 0 - bits : bits;
  };
  const std::uint64_t divisor = std::gcd(magnitude(0), magnitude(1));
  if (divisor == 0) return Value::Int(0);
  std::int64_t result = 0;
  const bool overflows = kIsMultiple
                             ? __builtin_mul_overflow(magnitude(0) / divisor, magnitude(1), &result)
                             : __builtin_add_overflow(divisor, 0, &result);
  return FitInteger(in.result.id, result, overflows);
}

Out RandomInteger(In in) {
  if (in.integer(0) > in.integer(1)) {
    return Raise("22023", "lower bound must be less than or equal to upper bound");
  }
  const auto low = static_cast<std::uint64_t>(in.integer(0));
  const __uint128_t choices = __uint128_t{static_cast<std::uint64_t>(in.integer(1)) - low} + 1;
  return Value::Int(static_cast<std::int64_t>(low + (choices * in.environment.NextRandom() >> 64)));
}

// Each is there for int2 and int4 too.
constexpr auto kRoutinesOfInt8 = std::to_array<Routine>({
    {"+", "int8 int8 -> int8", AddIntegers},
    {"-", "int8 int8 -> int8", SubtractIntegers, Meaning::kSubtract},
    {"*", "int8 int8 -> int8", MultiplyIntegers},
    {"/", "int8 int8 -> int8", DivideIntegers},
    {"%", "int8 int8 -> int8", ModOfIntegers},
    {"mod", "int8 int8 -> int8", ModOfIntegers},
    {"+", "int8 -> int8", FirstArgument},
    {"-", "int8 -> int8", NegateInteger, Meaning::kNegate},
    {"@", "int8 -> int8", AbsOfInteger},
    {"abs", "int8 -> int8", AbsOfInteger},
    {"&", "int8 int8 -> int8", CombineIntegerBits<std::bit_and<>>},
    {"|", "int8 int8 -> int8", CombineIntegerBits<std::bit_or<>>},
    {"#", "int8 int8 -> int8", CombineIntegerBits<std::bit_xor<>>},
    {"~", "int8 -> int8", InvertInteger},
    {"<<", "int8 int4 -> int8", ShiftInteger<true>},
    {">>", "int8 int4 -> int8", ShiftInteger<false>},
    {"gcd", "int8 int8 -> int8", CommonDivisorOrMultiple<false>},
    {"lcm", "int8 int8 -> int8", CommonDivisorOrMultiple<true>},
    Routine{"random", "int8 int8 -> int8", RandomInteger}.Volatile(),
});

constexpr auto kIntegerRoutines = [] {
  std::array<Routine, 3 * kRoutinesOfInt8.size()> all;
  std::size_t count = 0;
  for (const TypeId id : {TypeId::kInt4, TypeId::kInt8, TypeId::kInt2}) {
    for (const Routine& routine : kRoutinesOfInt8)
      all[count++] = routine.Replacing(TypeId::kInt8, id);
  }
  return all;
}();

}  // namespace

Family IntegerRoutines() { return kIntegerRoutines; }

}  // namespace winnow::pg::builtin
