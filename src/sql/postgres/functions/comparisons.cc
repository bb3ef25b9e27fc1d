// = <> < <= > >=, IS DISTINCT FROM, greatest and least.
#include <algorithm>
#include <functional>

#include "sql/postgres/functions/builtin.h"
#include "sql/postgres/functions/resolve.h"
#include "sql/postgres/types/order.h"

namespace winnow::pg::builtin {
namespace {

// Integers of all widths are held alike, and so are floats.
int CompareOperands(In in) { return Compare(in.types[0], in.arguments[0], in.arguments[1]); }

template <class Holds>
Out Comparison(In in) {
  return Value::Bool(Holds()(CompareOperands(in), 0));
}

Out AreDistinct(In in) {
  if (in.is_null(0) || in.is_null(1)) return Value::Bool(in.is_null(0) != in.is_null(1));
  return Value::Bool(CompareOperands(in) != 0);
}

template <class Beats>
Out ExtremeArgument(In in) {
  Datum best;
  for (const Datum& argument : in.arguments) {
    if (argument.is_null) continue;
    if (best.is_null || Beats()(Compare(in.result, argument, best), 0)) best = argument;
  }
  return best.Copy(HeldAs(in.result));
}

template <bool kIsNull>
Out CountNulls(In in) {
  return Value::Int(std::ranges::count(in.arguments, kIsNull, &Datum::is_null));
}

constexpr auto kComparisonsOfArrays = std::to_array<Routine>({
    {"=", "T[] T[] -> bool", Comparison<std::equal_to<>>, Meaning::kEqual},
    {"<>", "T[] T[] -> bool", Comparison<std::not_equal_to<>>, Meaning::kNotEqual},
    {"<", "T[] T[] -> bool", Comparison<std::less<>>, Meaning::kLess},
    {"<=", "T[] T[] -> bool", Comparison<std::less_equal<>>, Meaning::kLessOrEqual},
    {">", "T[] T[] -> bool", Comparison<std::greater<>>, Meaning::kGreater},
    {">=", "T[] T[] -> bool", Comparison<std::greater_equal<>>, Meaning::kGreaterOrEqual},
    Routine{kDistinctOperator, "T[] T[] -> bool", AreDistinct}.TakingNulls(),
});

// The commonest come first. The other types are compared as one of these, by an implicit cast.
constexpr auto kComparedTypes = [] {
  using enum TypeId;
  return std::array{kInt4,   kText,    kInt8,      kUuid,        kFloat8,   kBool,  kInt2,
                    kFloat4, kNumeric, kBpchar,    kName,        kChar,     kBytea, kJsonb,
                    kDate,   kTime,    kTimestamp, kTimestampTz, kInterval, kBit,   kVarbit,
                    kVector, kHalfvec, kSparsevec, kTsvector,    kTsquery,  kOid};
}();

constexpr auto kComparedAcross = std::to_array<std::pair<TypeId, TypeId>>({
    {TypeId::kInt2, TypeId::kInt4},
    {TypeId::kInt2, TypeId::kInt8},
    {TypeId::kInt4, TypeId::kInt8},
    {TypeId::kFloat4, TypeId::kFloat8},
});

constexpr auto kOtherComparisons = std::to_array<Routine>({
    Routine{"greatest", "T... -> T", ExtremeArgument<std::greater<>>}.TakingNulls().Comparing(),
    Routine{"least", "T... -> T", ExtremeArgument<std::less<>>}.TakingNulls().Comparing(),
    Routine{"num_nulls", "any... -> int4", CountNulls<true>}.TakingNulls(),
    Routine{"num_nonnulls", "any... -> int4", CountNulls<false>}.TakingNulls(),
});

constexpr auto kComparisonRoutines = [] {
  constexpr std::size_t kForEach = kComparedTypes.size() + 2 * kComparedAcross.size() + 1;
  std::array<Routine, kComparisonsOfArrays.size() * kForEach + kOtherComparisons.size()> all;
  auto* next = std::ranges::copy(kOtherComparisons, all.data()).out;
  for (const Routine& of_arrays : kComparisonsOfArrays) {
    const auto add = [&](TypeId left, TypeId right) {
      *next = of_arrays;
      next++->signature = {left, right, TypeId::kBool};
    };
    for (const TypeId id : kComparedTypes) add(id, id);
    for (const auto& [narrow, wide] : kComparedAcross) {
      add(narrow, wide);
      add(wide, narrow);
    }
    *next++ = of_arrays.Comparing();
  }
  return all;
}();

}  // namespace

Family ComparisonRoutines() { return kComparisonRoutines; }

}  // namespace winnow::pg::builtin
