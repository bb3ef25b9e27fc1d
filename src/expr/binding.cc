#include "expr/binding.h"

#include <algorithm>
#include <cmath>

#include "expr/parse.h"

namespace winnow::build {
namespace {

bool FitsFloat(double value) { return value == 0 || std::isnormal(static_cast<float>(value)); }

// Stops soon after `most`. A long string counts as many nodes.
std::size_t CountNodes(const Expression& tree, std::size_t most) {
  std::size_t nodes = 1 + tree.constant.bytes().size() / sizeof(Expression);
  for (const Expression& argument : tree.arguments) {
    if (nodes > most) break;
    nodes += CountNodes(argument, most - nodes);
  }
  return nodes;
}

Result<Expression> ConvertToNumber(Expression value, Parameter parameter) {
  WINNOW_ASSIGN(value, Unquote(std::move(value)));
  const Type type = value.type;
  if (parameter == Parameter::kInteger) {
    if (IsInteger(type) || type == Type::kJson) return Cast(std::move(value), Type::kInt);
    return Fail(ErrorCode::kInvalidInput, "expected an integer, not {}", NameOf(type));
  }
  if (!IsNumber(type) && type != Type::kJson) {
    return Fail(ErrorCode::kInvalidInput, "expected a number, not {}", NameOf(type));
  }
  if (parameter == Parameter::kDouble || type == Type::kJson) {
    return Cast(std::move(value), Type::kDouble);
  }
  return Cast(std::move(value), std::max(type, Type::kInt));
}

Result<Expression> ConvertToTime(Expression value) {
  if (value.type != Type::kString) return ConvertToNumber(std::move(value), Parameter::kInteger);
  return Call("unix_timestamp", List(std::move(value)));
}

}  // namespace

Expression NullOf(Type type) {
  Expression null;
  null.type = type;
  return null;
}

Expression Combine(Expression::Kind kind, Type type, std::vector<Expression> arguments) {
  Expression node;
  node.kind = kind;
  node.type = type;
  node.arguments = std::move(arguments);
  return node;
}

Expression CallOf(const Function& function, std::vector<Expression> arguments,
                  Collation collation) {
  Expression call = Combine(Expression::Kind::kCall, function.result, std::move(arguments));
  call.function = &function;
  call.collation = collation;
  return call;
}

Result<Expression> Finish(Expression expression) {
  const std::vector<Expression>& arguments = expression.arguments;
  if (arguments.empty()) return expression;
  for (const Expression& argument : arguments) {
    expression.depth = std::max<std::uint16_t>(expression.depth, argument.depth + 1);
  }
  if (expression.depth > kDepthMax) {
    return Fail(ErrorCode::kInvalidInput, "an expression is nested deeper than the limit of {}",
                kDepthMax);
  }
  const bool strict = expression.kind == Expression::Kind::kCall &&
                      expression.function->form == Function::Form::kStrict;
  if (strict && std::ranges::any_of(arguments, IsNull)) return NullOf(expression.type);
  if (!std::ranges::all_of(arguments, IsConstant)) return expression;
  Result<Value> value = ConstantValue(expression);
  if (!value) return expression;
  return value->is_null() ? NullOf(expression.type) : Expression::Constant(std::move(*value));
}

Result<Expression> Unquote(Expression value) {
  if (!IsConstant(value) || value.type != Type::kString) return value;
  if (IsNull(value)) return NullOf(Type::kInt);
  WINNOW_ASSIGN(Value number, ParseNumber(value.constant.bytes()));
  return Expression::Constant(std::move(number));
}

Result<Expression> Convert(Expression value, Parameter parameter) {
  if (parameter == Parameter::kAny) return value;
  if (parameter == Parameter::kText) return Cast(std::move(value), Type::kString);
  if (value.type == Type::kNull) value = NullOf(Type::kInt);
  if (parameter == Parameter::kTime) return ConvertToTime(std::move(value));
  return ConvertToNumber(std::move(value), parameter);
}

Type CommonNumberType(std::span<const Expression> numbers) {
  Type firm = Type::kBool;
  Type widest = Type::kBool;
  for (const Expression& number : numbers) {
    widest = std::max(widest, number.type);
    const bool yields =
        number.type == Type::kDouble && IsConstant(number) && FitsFloat(number.constant.real());
    if (!yields) firm = std::max(firm, number.type);
  }
  return firm == Type::kFloat ? firm : widest;
}

Result<Type> Unify(std::span<Expression> values) {
  Type common = Type::kNull;
  for (const Expression& value : values) {
    if (value.type == Type::kNull) continue;
    if (common != Type::kNull && common != value.type &&
        std::max(common, value.type) > Type::kJson) {
      return Fail(ErrorCode::kInvalidInput, "cannot mix {} with {}", NameOf(common),
                  NameOf(value.type));
    }
    common = std::max(common, value.type);
  }
  if (IsNumber(common)) common = CommonNumberType(values);
  for (Expression& value : values) {
    const bool is_text_among_json = common == Type::kJson && value.type == Type::kString;
    WINNOW_ASSIGN(value, is_text_among_json ? ScalarAsJson(std::move(value))
                                            : Cast(std::move(value), common));
  }
  return common;
}

Result<void> CheckRepeat(const Expression& subject, std::size_t copies) {
  constexpr std::size_t kSmallNodesMax = 8;  // A column, or a path into one.
  const std::size_t nodes = CountNodes(subject, kRepeatedNodesMax);
  if (nodes <= kSmallNodesMax || nodes * copies <= kRepeatedNodesMax) return {};
  return Fail(ErrorCode::kInvalidInput,
              "an expression is too large to be compared {} times: the limit is {} parts in all",
              copies, kRepeatedNodesMax);
}

std::string TitleOf(const Function& function) {
  std::string name(function.name);
  if (name[0] < 'a' || name[0] > 'z') return "operator " + name;
  for (char& letter : name) {
    if (letter >= 'a') letter = static_cast<char>(letter - ('a' - 'A'));
  }
  return name + "()";
}

}  // namespace winnow::build
