#include "expr/expressions.h"

#include <limits>

#include "expr/format.h"

namespace winnow::expressions {
namespace {

std::string DescribeValue(const Value& value) {
  return value.is_null() ? "NULL" : fmt::format("{} {}", NameOf(value.type()), ToText(value));
}

}  // namespace

Expression Rows::Add(Type type, const Values& values) {
  Batch& batch = columns_.emplace_back();
  batch.Reset(type, values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    batch.Set(i, values[i]);
    if (!values[i].is_null()) continue;
    switch (HoldingOf(type)) {
      case Holding::kInteger:
        batch.integers[i] = std::numeric_limits<std::int64_t>::min();
        break;
      case Holding::kReal:
        batch.reals[i] = std::numeric_limits<double>::infinity();
        break;
      case Holding::kBytes:
        batch.bytes[i] = "{\"\\";
        break;
    }
  }
  return Expression::Input(columns_.size() - 1, type);
}

Result<Values> Rows::Run(const Expression& expression) {
  Evaluator evaluator(expression);
  WINNOW_TRY(evaluator.Evaluate(*this));  // What it keeps must not change the next answer.
  WINNOW_ASSIGN(const Batch* batch, evaluator.Evaluate(*this));
  EXPECT_EQ(batch->type, expression.type);
  Values values;
  for (std::size_t i = 0; i < batch->size(); ++i) values.push_back(batch->Get(i));
  return values;
}

std::string Rows::Show(const Result<Expression>& expression) {
  if (!expression) return expression.error().message;
  const Result<Values> values = Run(*expression);
  if (!values) return values.error().message;
  std::string shown;
  for (const Value& value : *values) {
    if (&value != values->data()) shown += ' ';
    shown += value.is_null() ? "NULL" : ToText(value);
  }
  return shown;
}

Expression Int(std::int64_t value) { return Expression::Constant(Value::Int(value)); }
Expression Real(double value) { return Expression::Constant(Value::Double(value)); }
Expression Float(float value) { return Expression::Constant(Value::Float(value)); }
Expression Text(std::string value) { return Expression::Constant(Value::String(std::move(value))); }
Expression Json(std::string_view text) { return Expression::Constant(Must(ParseJson(text))); }
Expression Set(std::vector<std::int64_t> members) {
  return Expression::Constant(Value::IntSet(std::move(members)));
}

std::string Describe(const Result<Expression>& constant) {
  if (!constant) return constant.error().message;
  const Result<Value> value = build::ConstantValue(*constant);
  return value ? DescribeValue(*value) : value.error().message;
}

std::string Apply(std::string_view function, const std::vector<Expression>& constants,
                  Collation collation) {
  const Result<Expression> folded = build::Call(function, constants, collation);
  std::string described = Describe(folded);
  if (!folded) return described;
  Rows rows;
  std::vector<Expression> arguments = constants;
  arguments[0] = rows.Add(constants[0].type, {Value(), constants[0].constant});
  const Result<Values> values = rows.Run(Must(build::Call(function, arguments, collation)));
  EXPECT_EQ(values ? DescribeValue(values->at(1)) : values.error().message, described) << function;
  return described;
}

bool Satisfies(Comparison comparison, int order) {
  const std::array answers = {order == 0, order != 0,  (order < 0),
                              order <= 0, (order > 0), order >= 0};
  return answers.at(static_cast<std::size_t>(comparison));
}

}  // namespace winnow::expressions
