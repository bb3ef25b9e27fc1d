#include "sql/postgres/functions/aggregates.h"

#include <fmt/format.h>

#include <cmath>
#include <functional>

#include "sql/postgres/functions/builtin.h"
#include "sql/postgres/functions/json_values.h"
#include "sql/postgres/types/array.h"
#include "sql/postgres/types/datetime.h"
#include "sql/postgres/types/numeric.h"
#include "sql/postgres/types/order.h"
#include "sql/postgres/types/vectors.h"

namespace winnow::pg::builtin {
namespace {

using Arguments = std::span<const Datum>;

// What the state of an aggregate knows beside its own members.
struct Tally {
  SqlType type;  // Of the first argument.
  SqlType last_type;
  SqlType result;
  const Environment* environment;
  std::int64_t count;  // Of the rows that it has taken, not yet counting the one it is given.
};

// A State has Add(tally, arguments) and Finish(tally), which is asked only after some row. Unless
// it has kTakesNulls, it sees no row whose first argument is NULL.
template <class State>
class Accumulating final : public Accumulator {
 public:
  explicit Accumulating(In in)
      : tally_{in.types.front(), in.types.back(), in.result, &in.environment, 0} {}

  Result<void> Add(Arguments arguments) override {
    if (arguments[0].is_null && !requires { State::kTakesNulls; }) return {};
    WINNOW_TRY(state_.Add(tally_, arguments));
    ++tally_.count;
    return {};
  }
  [[nodiscard]] Out Finish() const override {
    return tally_.count == 0 ? Value() : state_.Finish(tally_);
  }
  [[nodiscard]] std::size_t bytes() const override {
    if constexpr (requires { state_.bytes(); }) return sizeof(*this) + state_.bytes();
    return sizeof(*this);
  }

 private:
  Tally tally_;
  State state_;
};

template <class State>
std::unique_ptr<Accumulator> Start(In in) {
  return std::make_unique<Accumulating<State>>(in);
}

class RowCounter final : public Accumulator {
 public:
  Result<void> Add(Arguments arguments) override {
    count_ += arguments.empty() || !arguments[0].is_null ? 1 : 0;
    return {};
  }
  [[nodiscard]] Out Finish() const override { return Value::Int(count_); }
  [[nodiscard]] std::size_t bytes() const override { return sizeof(*this); }

 private:
  std::int64_t count_ = 0;
};

std::unique_ptr<Accumulator> StartCounting(In /*in*/) { return std::make_unique<RowCounter>(); }

// The mean of what a Sum adds up.
template <class Sum>
struct Mean : Sum {
  [[nodiscard]] Out Finish(const Tally& tally) const { return Sum::Average(tally); }
};

struct IntegerSum {
  Result<void> Add(const Tally& /*tally*/, Arguments arguments) {
    sum += arguments[0].integer;
    return {};
  }
  [[nodiscard]] Out Finish(const Tally& tally) const {
    if (tally.result.id == TypeId::kNumeric) return Value::String(fmt::format("{}", sum));
    const auto narrow = static_cast<std::int64_t>(sum);
    return FitInteger(TypeId::kInt8, narrow, narrow != sum);
  }
  [[nodiscard]] Out Average(const Tally& tally) const {
    return StringOf(DivideNumerics(fmt::format("{}", sum), NumericOfInteger(tally.count)));
  }

  __int128_t sum = 0;
};

struct FloatSum {
  Result<void> Add(const Tally& tally, Arguments arguments) {
    const bool was_finite = !std::isinf(sum) && !std::isinf(arguments[0].real);
    sum += arguments[0].real;
    if (tally.result.id == TypeId::kFloat4) sum = static_cast<float>(sum);
    if (was_finite && std::isinf(sum)) return FloatOverflow();
    return {};
  }
  [[nodiscard]] Out Finish(const Tally& tally) const {
    return Value::OfReal(HeldAs(tally.result), sum);
  }
  [[nodiscard]] Out Average(const Tally& tally) const {
    return Value::Double(sum / static_cast<double>(tally.count));
  }

  double sum = 0;
};

struct NumericSum {
  Result<void> Add(const Tally& /*tally*/, Arguments arguments) {
    WINNOW_ASSIGN(sum, AddNumerics(sum, arguments[0].bytes));
    return {};
  }
  [[nodiscard]] Out Finish(const Tally& /*tally*/) const { return Text(sum); }
  [[nodiscard]] Out Average(const Tally& tally) const {
    return StringOf(DivideNumerics(sum, NumericOfInteger(tally.count)));
  }
  [[nodiscard]] std::size_t bytes() const { return sum.size(); }

  std::string sum = "0";
};

struct IntervalSum {
  Result<void> Add(const Tally& /*tally*/, Arguments arguments) {
    WINNOW_ASSIGN(sum, AddIntervals(sum, Interval::Of(arguments[0].bytes)));
    return {};
  }
  [[nodiscard]] Out Finish(const Tally& /*tally*/) const { return sum.ToValue(); }
  [[nodiscard]] Out Average(const Tally& tally) const {
    return ValueOf(DivideInterval(sum, static_cast<double>(tally.count)), &Interval::ToValue);
  }

  Interval sum;
};

// As in pgvector, a sum is rounded to its type at each step, and a mean only at the end.
template <bool kIsMean>
struct VectorSum {
  Result<void> Add(const Tally& tally, Arguments arguments) {
    const std::vector<float> values = Unpack<float>(arguments[0].bytes);
    if (tally.count == 0) sums.resize(values.size());
    WINNOW_TRY(kIsMean ? CheckExpectedDimensions(static_cast<std::int32_t>(sums.size()),
                                                 std::ssize(values))
                       : CheckSameDimensions(tally.type.id, sums.size(), values.size()));
    for (std::size_t i = 0; i < sums.size(); ++i) {
      sums[i] += values[i];
      if (kIsMean) continue;
      const auto sum = static_cast<float>(sums[i]);
      sums[i] = tally.type.id == TypeId::kHalfvec ? RoundToHalf(sum) : sum;
      if (std::isinf(sums[i])) return FloatOverflow();
    }
    return {};
  }
  [[nodiscard]] Out Finish(const Tally& tally) const {
    const double divisor = kIsMean ? static_cast<double>(tally.count) : 1;
    std::vector<float> values(sums.size());
    for (std::size_t i = 0; i < sums.size(); ++i) values[i] = static_cast<float>(sums[i] / divisor);
    return MakeVector(tally.result.id, values);
  }
  [[nodiscard]] std::size_t bytes() const { return sums.size() * sizeof(double); }

  std::vector<double> sums;
};

template <class Beats>
struct Extreme {
  Result<void> Add(const Tally& tally, Arguments arguments) {
    if (tally.count == 0 || Beats()(Compare(tally.type, arguments[0], Datum::Of(best)), 0)) {
      best = arguments[0].Copy(HeldAs(tally.type));
    }
    return {};
  }
  [[nodiscard]] Out Finish(const Tally& /*tally*/) const { return best; }
  [[nodiscard]] std::size_t bytes() const { return best.bytes().size(); }

  Value best;
};

struct AnyValue {
  Result<void> Add(const Tally& tally, Arguments arguments) {
    if (tally.count == 0) first = arguments[0].Copy(HeldAs(tally.type));
    return {};
  }
  [[nodiscard]] Out Finish(const Tally& /*tally*/) const { return first; }
  [[nodiscard]] std::size_t bytes() const { return first.bytes().size(); }

  Value first;
};

// Of integers, and of bools.
template <class Operation>
struct FoldedBits {
  Result<void> Add(const Tally& tally, Arguments arguments) {
    bits = tally.count == 0 ? arguments[0].integer : Operation()(bits, arguments[0].integer);
    return {};
  }
  [[nodiscard]] Out Finish(const Tally& tally) const {
    return Value::OfInteger(HeldAs(tally.result), bits);
  }

  std::int64_t bits = 0;
};

// The variance or its root, by the method of Youngs and Cramer.
template <bool kIsOfSample, bool kIsRoot>
struct FloatSpread {
  Result<void> Add(const Tally& tally, Arguments arguments) {
    const double value = arguments[0].real;
    const auto before = static_cast<double>(tally.count);
    sum += value;
    const double apart = value * (before + 1) - sum;
    if (tally.count > 0) squares += apart * apart / ((before + 1) * before);
    if (!std::isfinite(value)) squares = NAN;
    if (std::isinf(squares)) return FloatOverflow();
    return {};
  }
  [[nodiscard]] Out Finish(const Tally& tally) const {
    if (kIsOfSample && tally.count == 1) return Value();
    const double variance = squares / static_cast<double>(tally.count - (kIsOfSample ? 1 : 0));
    return Value::Double(kIsRoot ? std::sqrt(variance) : variance);
  }

  double sum = 0;
  double squares = 0;
};

template <bool kIsOfSample, bool kIsRoot>
struct ExactSpread {
  Result<void> Add(const Tally& tally, Arguments arguments) {
    const std::string value = tally.type.id == TypeId::kNumeric
                                  ? std::string(arguments[0].bytes)
                                  : NumericOfInteger(arguments[0].integer);
    WINNOW_ASSIGN(const std::string square, MultiplyNumerics(value, value));
    WINNOW_ASSIGN(sum, AddNumerics(sum, value));
    WINNOW_ASSIGN(squares, AddNumerics(squares, square));
    return {};
  }
  [[nodiscard]] Out Finish(const Tally& tally) const {
    if (kIsOfSample && tally.count == 1) return Value();
    WINNOW_ASSIGN(const std::string whole,
                  MultiplyNumerics(squares, NumericOfInteger(tally.count)));
    WINNOW_ASSIGN(const std::string explained, MultiplyNumerics(sum, sum));
    WINNOW_ASSIGN(const std::string rest, SubtractNumerics(whole, explained));
    if (NumericSign(rest) <= 0) return Text("0");
    const __int128_t pairs = __int128_t{tally.count} * (tally.count - (kIsOfSample ? 1 : 0));
    WINNOW_ASSIGN(const std::string variance, DivideNumerics(rest, fmt::format("{}", pairs)));
    if (!kIsRoot) return Text(variance);
    WINNOW_ASSIGN(const std::string root, NumericSquareRoot(variance));
    return Text(RoundNumeric(root, NumericScale(variance)));
  }
  [[nodiscard]] std::size_t bytes() const { return sum.size() + squares.size(); }

  std::string sum = "0";
  std::string squares = "0";
};

struct GatheredArray {
  static constexpr bool kTakesNulls = true;

  Result<void> Add(const Tally& tally, Arguments arguments) {
    if (!array) array.emplace(tally.type);
    array->Add(arguments[0]);
    return CheckResultBytes(array->bytes());
  }
  [[nodiscard]] Out Finish(const Tally& /*tally*/) const { return ArrayBuilder(*array).Finish(); }
  [[nodiscard]] std::size_t bytes() const { return array ? array->bytes() : 0; }

  std::optional<ArrayBuilder> array;
};

struct GatheredString {
  Result<void> Add(const Tally& tally, Arguments arguments) {
    if (tally.count > 0 && !arguments[1].is_null) text += arguments[1].bytes;
    text += arguments[0].bytes;
    return CheckResultBytes(text.size());
  }
  [[nodiscard]] Out Finish(const Tally& /*tally*/) const { return Text(text); }
  [[nodiscard]] std::size_t bytes() const { return text.size(); }

  std::string text;
};

// An array of one argument, or an object of two.
struct GatheredJson {
  static constexpr bool kTakesNulls = true;

  Result<void> Add(const Tally& tally, Arguments arguments) {
    const bool is_object = arguments.size() == 2;
    text += tally.count > 0 ? ',' : is_object ? '{' : '[';
    if (is_object && arguments[0].is_null) return Raise("22023", "field name must not be null");
    if (is_object) WINNOW_TRY(AppendAsJsonKey(tally.type, arguments[0], *tally.environment, text));
    AppendAsJson(tally.last_type, arguments.back(), *tally.environment, text);
    return CheckResultBytes(text.size());
  }
  [[nodiscard]] Out Finish(const Tally& tally) const {
    return FinishJson(tally.result.id, text + (text[0] == '{' ? '}' : ']'));
  }
  [[nodiscard]] std::size_t bytes() const { return text.size(); }

  std::string text;
};

template <bool kIsOfSample, bool kIsRoot>
constexpr std::array<Routine, 5> SpreadRoutines(std::string_view name) {
  const Routine::Aggregate exact = Start<ExactSpread<kIsOfSample, kIsRoot>>;
  return {{{name, "int2 -> numeric", exact},
           {name, "int4 -> numeric", exact},
           {name, "int8 -> numeric", exact},
           {name, "numeric -> numeric", exact},
           {name, "float8 -> float8", Start<FloatSpread<kIsOfSample, kIsRoot>>}}};
}

constexpr std::array kSpreadRoutines = {
    SpreadRoutines<true, false>("variance"),   SpreadRoutines<true, false>("var_samp"),
    SpreadRoutines<false, false>("var_pop"),   SpreadRoutines<true, true>("stddev"),
    SpreadRoutines<true, true>("stddev_samp"), SpreadRoutines<false, true>("stddev_pop")};

constexpr auto kOtherAggregates = std::to_array<Routine>({
    {"count", "-> int8", StartCounting},
    {"count", "any -> int8", StartCounting},
    {"sum", "int2 -> int8", Start<IntegerSum>},
    {"sum", "int4 -> int8", Start<IntegerSum>},
    {"sum", "int8 -> numeric", Start<IntegerSum>},
    {"sum", "float4 -> float4", Start<FloatSum>},
    {"sum", "float8 -> float8", Start<FloatSum>},
    {"sum", "numeric -> numeric", Start<NumericSum>},
    {"sum", "interval -> interval", Start<IntervalSum>},
    {"sum", "vector -> vector", Start<VectorSum<false>>},
    {"sum", "halfvec -> halfvec", Start<VectorSum<false>>},
    {"avg", "int2 -> numeric", Start<Mean<IntegerSum>>},
    {"avg", "int4 -> numeric", Start<Mean<IntegerSum>>},
    {"avg", "int8 -> numeric", Start<Mean<IntegerSum>>},
    {"avg", "float4 -> float8", Start<Mean<FloatSum>>},
    {"avg", "float8 -> float8", Start<Mean<FloatSum>>},
    {"avg", "numeric -> numeric", Start<Mean<NumericSum>>},
    {"avg", "interval -> interval", Start<Mean<IntervalSum>>},
    {"avg", "vector -> vector", Start<VectorSum<true>>},
    {"avg", "halfvec -> halfvec", Start<VectorSum<true>>},
    Routine{"min", "T -> T", Start<Extreme<std::less<>>>}.Comparing(),
    {"min", "text -> text", Start<Extreme<std::less<>>>},
    {"min", "bpchar -> bpchar", Start<Extreme<std::less<>>>},
    Routine{"max", "T -> T", Start<Extreme<std::greater<>>>}.Comparing(),
    {"max", "text -> text", Start<Extreme<std::greater<>>>},
    {"max", "bpchar -> bpchar", Start<Extreme<std::greater<>>>},
    {"any_value", "T -> T", Start<AnyValue>},
    {"bool_and", "bool -> bool", Start<FoldedBits<std::bit_and<>>>},
    {"every", "bool -> bool", Start<FoldedBits<std::bit_and<>>>},
    {"bool_or", "bool -> bool", Start<FoldedBits<std::bit_or<>>>},
    {"bit_and", "int2 -> int2", Start<FoldedBits<std::bit_and<>>>},
    {"bit_and", "int4 -> int4", Start<FoldedBits<std::bit_and<>>>},
    {"bit_and", "int8 -> int8", Start<FoldedBits<std::bit_and<>>>},
    {"bit_or", "int2 -> int2", Start<FoldedBits<std::bit_or<>>>},
    {"bit_or", "int4 -> int4", Start<FoldedBits<std::bit_or<>>>},
    {"bit_or", "int8 -> int8", Start<FoldedBits<std::bit_or<>>>},
    {"array_agg", "T -> T[]", Start<GatheredArray>},
    {"string_agg", "text text -> text", Start<GatheredString>},
    {"string_agg", "bytea bytea -> bytea", Start<GatheredString>},
    Routine{"json_agg", "any -> json", Start<GatheredJson>}.Stable(),
    Routine{"jsonb_agg", "any -> jsonb", Start<GatheredJson>}.Stable(),
    Routine{"json_object_agg", "any any -> json", Start<GatheredJson>}.Stable(),
    Routine{"jsonb_object_agg", "any any -> jsonb", Start<GatheredJson>}.Stable(),
});

constexpr auto kAggregateRoutines = [] {
  std::array<Routine, kOtherAggregates.size() + kSpreadRoutines.size() * kSpreadRoutines[0].size()>
      all;
  auto* next = std::ranges::copy(kOtherAggregates, all.data()).out;
  for (const auto& overloads : kSpreadRoutines) next = std::ranges::copy(overloads, next).out;
  return all;
}();

}  // namespace

Family AggregateRoutines() { return kAggregateRoutines; }

}  // namespace winnow::pg::builtin
