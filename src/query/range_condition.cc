#include "query/range_condition.h"

#include <algorithm>

namespace winnow {
namespace {

constexpr std::int64_t kLeast = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max();

// The ordinals that equal it: two for a real zero.
Range RangeOf(const Value& value) {
  if (HoldingOf(value.type()) == Holding::kInteger) return {value.integer(), value.integer()};
  if (value.real() == 0)
    return {OrdinalOfReal(value.type(), -0.0), OrdinalOfReal(value.type(), 0.0)};
  const std::int64_t ordinal = OrdinalOfReal(value.type(), value.real());
  return {ordinal, ordinal};
}

Ranges Normalized(Ranges ranges) {
  std::sort(ranges.begin(), ranges.end(), [](Range a, Range b) { return a.least < b.least; });
  Ranges joined;
  for (const Range range : ranges) {
    if (joined.empty() || (joined.back().most != kMost && joined.back().most + 1 < range.least)) {
      joined.push_back(range);
    }
    joined.back().most = std::max(joined.back().most, range.most);
  }
  return joined;
}

Ranges Complement(const Ranges& ranges) {
  Ranges gaps;
  std::int64_t next = kLeast;
  for (const Range range : ranges) {
    if (range.least > next) gaps.push_back({next, range.least - 1});
    if (range.most == kMost) return gaps;
    next = range.most + 1;
  }
  gaps.push_back({next, kMost});
  return gaps;
}

Ranges Compared(Comparison comparison, Range equal) {
  switch (comparison) {
    case Comparison::kEqual:
      return {equal};
    case Comparison::kNotEqual:
      return Complement({equal});
    case Comparison::kLessEqual:
      return {{kLeast, equal.most}};
    case Comparison::kGreater:
      return Complement({{kLeast, equal.most}});
    case Comparison::kGreaterEqual:
      return {{equal.least, kMost}};
    case Comparison::kLess:
      break;
  }
  return Complement({{equal.least, kMost}});
}

}  // namespace

std::optional<RangeCondition> RangeCondition::Of(const Expression& condition, bool negated) {
  using Kind = Expression::Kind;
  if (condition.kind == Kind::kInput && condition.type == Type::kBool) {
    const std::int64_t wanted = negated ? 0 : 1;
    return RangeCondition{condition.input, {{wanted, wanted}}};
  }
  if (condition.kind != Kind::kCompare && condition.kind != Kind::kIn) return std::nullopt;
  const Expression& subject = condition.arguments[0];
  if (subject.kind != Kind::kInput || HoldingOf(subject.type) == Holding::kBytes)
    return std::nullopt;
  Ranges ranges;
  for (const Expression& other : std::span(condition.arguments).subspan(1)) {
    if (other.kind != Kind::kConstant || other.constant.type() != subject.type) return std::nullopt;
    ranges.push_back(RangeOf(other.constant));
  }
  ranges = condition.kind == Kind::kIn ? Normalized(std::move(ranges))
                                       : Compared(condition.comparison, ranges[0]);
  return RangeCondition{subject.input, negated ? Complement(ranges) : std::move(ranges)};
}

void RangeCondition::Intersect(const RangeCondition& other) {
  Ranges outside = Complement(ranges);
  for (const Range gap : Complement(other.ranges)) outside.push_back(gap);
  ranges = Complement(Normalized(std::move(outside)));
}

}  // namespace winnow
