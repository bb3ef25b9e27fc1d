// Functions that choose among their arguments.
#include <algorithm>

#include "expr/binding.h"
#include "expr/comparison.h"
#include "expr/kernel.h"

namespace winnow::build {
namespace {

Result<Expression> BindCase(Expression call) {
  std::vector<Expression>& arms = call.arguments;
  const auto is_condition = [&](std::size_t i) { return i % 2 == 0 && i + 1 < arms.size(); };
  std::vector<Expression> values;
  for (std::size_t i = 0; i < arms.size(); ++i) {
    if (!is_condition(i)) values.push_back(std::move(arms[i]));
  }
  WINNOW_ASSIGN(call.type, Unify(values));
  auto value = values.begin();
  for (std::size_t i = 0; i < arms.size(); ++i) {
    if (is_condition(i)) {
      WINNOW_ASSIGN(arms[i], AsCondition(std::move(arms[i])));
    } else {
      arms[i] = std::move(*value++);
    }
  }
  return call;
}

Result<Expression> BindCoalesce(Expression call) {
  WINNOW_ASSIGN(call.type, Unify(call.arguments));
  return call;
}

Result<Expression> BindNullIf(Expression call) {
  Expression& value = call.arguments[0];
  WINNOW_TRY(CheckRepeat(value, 2));
  WINNOW_ASSIGN(Expression equal,
                Compare(Comparison::kEqual, value, std::move(call.arguments[1]), call.collation));
  return Case({}, List(std::move(equal), Expression(), std::move(value)));
}

Result<Expression> BindIn(Expression call) {
  Expression subject = std::move(call.arguments[0]);
  call.arguments.erase(call.arguments.begin());
  return In(std::move(subject), std::move(call.arguments), call.collation);
}

Result<Expression> BindInterval(Expression call) {
  if (call.arguments[0].type != Type::kFloat) return call;
  // As in a comparison, a constant beside a float is rounded to one.
  for (Expression& point : call.arguments) {
    if (!IsConstant(point)) continue;
    WINNOW_ASSIGN(Expression rounded, Cast(point, Type::kFloat));
    if (IsConstant(rounded)) point = std::move(rounded);
  }
  return call;
}

std::unique_ptr<Kernel> MakeInterval(const Expression& /*call*/) {
  return RowKernel([](Operands in, std::size_t row, Batch& out) {
    const long double value = in[0].exact(row);
    std::size_t point = 1;
    while (point < in.size() && in[point].exact(row) <= value) ++point;
    out.integers[row] = static_cast<std::int64_t>(point - 1);
  });
}

using enum Function::Form;

constexpr std::array kConditionalFunctions = std::to_array<Function>({
    {"if", 3, 3, {Parameter::kAny}, Type::kNull, BindCase, nullptr, kCase},
    {"case", 2, Function::kUnbounded, {Parameter::kAny}, Type::kNull, BindCase, nullptr, kCase},
    {"coalesce",
     1,
     Function::kUnbounded,
     {Parameter::kAny},
     Type::kNull,
     BindCoalesce,
     nullptr,
     kCoalesce},
    {"ifnull", 2, 2, {Parameter::kAny}, Type::kNull, BindCoalesce, nullptr, kCoalesce},
    {"nullif", 2, 2, {Parameter::kAny}, Type::kNull, BindNullIf},
    {"is null", 1, 1, {Parameter::kAny}, Type::kBool, nullptr, nullptr, kIsNull},
    {"in", 2, Function::kUnbounded, {Parameter::kAny}, Type::kBool, BindIn},
    {"interval",
     2,
     Function::kUnbounded,
     {Parameter::kNumber},
     Type::kInt,
     BindInterval,
     MakeInterval},
});

}  // namespace

std::span<const Function> ConditionalFunctions() { return kConditionalFunctions; }

Result<Expression> Case(std::optional<Expression> subject, std::vector<Expression> arms,
                        Collation collation) {
  if (subject) {
    WINNOW_TRY(CheckRepeat(*subject, arms.size() / 2));
    for (std::size_t i = 0; i + 1 < arms.size(); i += 2) {
      WINNOW_ASSIGN(arms[i], Compare(Comparison::kEqual, *subject, std::move(arms[i]), collation));
    }
  }
  return Call("case", std::move(arms));
}

}  // namespace winnow::build
