// The kernels of comparisons and of IN. They serve kCompare and kIn, and the calls that stand in
// for those where JSON or a collation is involved.
#pragma once

#include <memory>

#include "expr/expression.h"
#include "expr/kernel.h"

namespace winnow {

std::unique_ptr<Kernel> MakeCompareKernel(const Expression& expression);
// Its only operand is the first argument.
std::unique_ptr<Kernel> MakeInKernel(const Expression& expression);

// Of a constant number.
inline long double ExactNumber(const Value& value) {
  if (HoldingOf(value.type()) == Holding::kReal) return value.real();
  return static_cast<long double>(value.integer());
}

template <class T>
constexpr bool Holds(Comparison comparison, T left, T right) {
  switch (comparison) {
    case Comparison::kEqual:
      return left == right;
    case Comparison::kNotEqual:
      return left != right;
    case Comparison::kLess:
      return left < right;
    case Comparison::kLessEqual:
      return left <= right;
    case Comparison::kGreater:
      return left > right;
    case Comparison::kGreaterEqual:
      break;
  }
  return left >= right;
}

}  // namespace winnow
