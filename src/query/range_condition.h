#pragma once

#include <optional>

#include "column/ordinal.h"
#include "expr/expression.h"

namespace winnow {

// A condition that is true just where a number is in one of some ranges, and so never of NULL. It
// can be decided on a column as that is stored, and often from its zone map alone.
struct RangeCondition {
  // If `condition` compares an input with constants. With `negated`, the condition for its being
  // false.
  static std::optional<RangeCondition> Of(const Expression& condition, bool negated);

  void Intersect(const RangeCondition& other);

  std::size_t input;
  Ranges ranges;
};

}  // namespace winnow
