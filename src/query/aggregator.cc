#include "query/aggregator.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace winnow {
namespace {

using Kind = Aggregate::Kind;

template <class T>
std::optional<std::size_t> FindBest(const Batch& batch, const std::vector<T>& values, bool least) {
  std::optional<std::size_t> best;
  for (std::size_t i = 0; i < batch.size(); ++i) {
    if (batch.nulls[i] != 0) continue;
    if (!best || (least ? values[i] < values[*best] : values[*best] < values[i])) best = i;
  }
  return best;
}

bool IsLess(const Value& a, const Value& b) {
  return HoldingOf(a.type()) == Holding::kReal ? a.real() < b.real() : a < b;
}

}  // namespace

Type Aggregate::type() const {
  if (kind == Kind::kCountRows || kind == Kind::kCount) return Type::kInt;
  if (kind == Kind::kMin || kind == Kind::kMax) return argument.type;
  return kind == Kind::kSum && HoldingOf(argument.type) == Holding::kInteger ? Type::kInt
                                                                             : Type::kDouble;
}

Aggregator::Aggregator(std::span<const Aggregate> aggregates) {
  for (const Aggregate& aggregate : aggregates) {
    states_.push_back({&aggregate, Evaluator(aggregate.argument)});
  }
}

bool Aggregator::only_counts_rows() const {
  return std::all_of(states_.begin(), states_.end(),
                     [](const State& state) { return state.aggregate->kind == Kind::kCountRows; });
}

void Aggregator::Count(std::uint64_t rows) {
  for (State& state : states_) state.count += rows;
}

Result<void> Aggregator::Add(Inputs& rows) {
  for (State& state : states_) {
    const Kind kind = state.aggregate->kind;
    state.count += rows.rows();
    if (kind == Kind::kCountRows) continue;
    WINNOW_ASSIGN(const Batch* values, state.argument.Evaluate(rows));
    state.count -=
        static_cast<std::size_t>(std::count(values->nulls.begin(), values->nulls.end(), 1));
    if (kind == Kind::kMin || kind == Kind::kMax) AddToBest(*values, state);
    if (kind != Kind::kSum && kind != Kind::kAverage) continue;
    if (HoldingOf(values->type) == Holding::kBytes) {
      return Fail(ErrorCode::kInvalidInput, "a {} cannot be summed", NameOf(values->type));
    }
    AddToSum(*values, state);
  }
  return {};
}

void Aggregator::AddToSum(const Batch& values, State& state) {
  if (HoldingOf(values.type) == Holding::kInteger) {
    Wide sum = 0;
    for (std::size_t i = 0; i < values.size(); ++i)
      sum += values.nulls[i] != 0 ? 0 : values.integers[i];
    state.integer_sum += sum;
    return;
  }
  double sum = state.sum;
  double error = state.error;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double value = values.nulls[i] != 0 ? 0 : values.reals[i];
    const double next = sum + value;
    const double added = next - sum;
    error += (sum - (next - added)) + (value - added);
    sum = next;
  }
  state.sum = sum;
  state.error = error;
}

void Aggregator::AddToBest(const Batch& values, State& state) {
  const bool least = state.aggregate->kind == Kind::kMin;
  const Holding holding = HoldingOf(values.type);
  const std::optional<std::size_t> best =
      holding == Holding::kInteger ? FindBest(values, values.integers, least)
      : holding == Holding::kReal  ? FindBest(values, values.reals, least)
                                   : FindBest(values, values.bytes, least);
  if (!best) return;
  Value value = values.Get(*best);
  // The two zeros tie, and which came first must not show.
  if (holding == Holding::kReal) value = Value::OfReal(values.type, value.real() + 0.0);
  if (state.best.is_null() || (least ? IsLess(value, state.best) : IsLess(state.best, value))) {
    state.best = std::move(value);
  }
}

Result<Value> Aggregator::Finish(const State& state) {
  const Kind kind = state.aggregate->kind;
  if (kind == Kind::kCountRows || kind == Kind::kCount) {
    return Value::Int(static_cast<std::int64_t>(state.count));
  }
  if (kind == Kind::kMin || kind == Kind::kMax || state.count == 0) return state.best;
  if (state.aggregate->type() == Type::kInt) {
    const auto sum = static_cast<std::int64_t>(state.integer_sum);
    if (sum == state.integer_sum) return Value::Int(sum);
    return Fail(ErrorCode::kInvalidInput, "the sum does not fit 64 bits");
  }
  const double sum = static_cast<double>(state.integer_sum) + state.sum + state.error;
  if (!std::isfinite(sum)) return Fail(ErrorCode::kInvalidInput, "the sum does not fit a double");
  return Value::Double(kind == Kind::kSum ? sum : sum / static_cast<double>(state.count));
}

Result<const Batch*> Aggregator::Get(std::size_t input) {
  State& state = states_[input];
  if (state.result.size() == 0) {
    WINNOW_ASSIGN(const Value value, Finish(state));
    state.result.Reset(state.aggregate->type(), 1);
    state.result.Set(0, value);
  }
  return &state.result;
}

}  // namespace winnow
