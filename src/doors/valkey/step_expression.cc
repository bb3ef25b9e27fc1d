#include "doors/valkey/step_expression.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "doors/valkey/arguments.h"
#include "doors/valkey/query_scanner.h"
#include "expr/build.h"
#include "expr/parse.h"
#include "keyspace/document.h"

namespace winnow::valkey {
namespace {

// How a function is written with those of the registry. The letters of `parameters` convert its
// arguments: to a number, an integer or a string.
struct StepFunction {
  std::string_view name;
  std::string_view parameters;
  std::string_view registered;
  double offset = 0;  // Added to the result.
};

constexpr std::array kStepFunctions = std::to_array<StepFunction>({
    {"abs", "n", "abs"},
    {"ceil", "n", "ceil"},
    {"floor", "n", "floor"},
    {"exp", "n", "exp"},
    {"log", "n", "ln"},
    {"log2", "n", "log2"},
    {"sqrt", "n", "sqrt"},
    {"lower", "s", "lower"},
    {"upper", "s", "upper"},
    {"strlen", "s", "length"},
    {"startswith", "ss", "starts_with"},
    {"contains", "ss", "occurrences"},
    {"substr", "sii", "byte_slice"},
    {"parsetime", "ss", "parse_time"},
    {"timefmt", "is", "date_format"},
    {"year", "i", "year"},
    {"dayofmonth", "i", "day"},
    {"dayofweek", "i", "dayofweek", -1},
    {"dayofyear", "i", "dayofyear", -1},
    {"monthofyear", "i", "month", -1},
});

constexpr double kSecondsInDay = 86400;

Expression NumberConstant(double number) { return Expression::Constant(Value::Double(number)); }

std::size_t NodesOf(const Expression& expression) {
  std::size_t nodes = 1;
  for (const Expression& argument : expression.arguments) nodes += NodesOf(argument);
  return nodes;
}

Result<Expression> Arithmetic(std::string_view name, Expression left, Expression right) {
  WINNOW_ASSIGN(left, AsNumber(std::move(left)));
  WINNOW_ASSIGN(right, AsNumber(std::move(right)));
  return build::Call(name, build::List(std::move(left), std::move(right)));
}

Result<Expression> Converted(Expression value, char parameter) {
  if (parameter == 's') return AsString(std::move(value));
  WINNOW_ASSIGN(value, AsNumber(std::move(value)));
  return parameter == 'i' ? build::Call("floor", build::List(std::move(value))) : std::move(value);
}

Result<Expression> CallRegistered(const StepFunction& function, std::vector<Expression> arguments) {
  if (arguments.size() != function.parameters.size()) {
    return Refuse("{}() takes {} arguments, not {}", function.name, function.parameters.size(),
                  arguments.size());
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    WINNOW_ASSIGN(arguments[i], Converted(std::move(arguments[i]), function.parameters[i]));
  }
  WINNOW_ASSIGN(Expression result, build::Call(function.registered, std::move(arguments)));
  if (result.type == Type::kInt)
    return Arithmetic("+", std::move(result), NumberConstant(function.offset));
  return result;
}

// The start of the minute, hour, day or month that a time is in.
Result<Expression> StartOf(std::string_view period, const Expression& time) {
  const double seconds = period == "minute" ? 60 : period == "hour" ? 3600 : kSecondsInDay;
  WINNOW_ASSIGN(Expression start, Arithmetic("/", time, NumberConstant(seconds)));
  WINNOW_ASSIGN(start, Converted(std::move(start), 'i'));
  if (period == "month") {
    WINNOW_ASSIGN(Expression days, CallRegistered({period, "i", "day", -1}, {time}));
    WINNOW_ASSIGN(start, Arithmetic("-", std::move(start), std::move(days)));
  }
  return Arithmetic("*", std::move(start), NumberConstant(seconds));
}

Result<Expression> CallFunction(const std::string& name, std::vector<Expression> arguments) {
  if (name == "timefmt" && arguments.size() == 1)
    arguments.push_back(Expression::Constant(Value::String("%FT%TZ")));
  const auto* const known = std::ranges::find(kStepFunctions, name, &StepFunction::name);
  if (known != kStepFunctions.end()) return CallRegistered(*known, std::move(arguments));
  if (name == "concat") {
    const std::string parameters(std::max<std::size_t>(arguments.size(), 1), 's');
    return CallRegistered({name, parameters, name}, std::move(arguments));
  }
  if (!IsOneOf(name, {"exists", "to_number", "to_str", "minute", "hour", "day", "month"})) {
    return Refuse("Function `{}` is unknown", Shown(name));
  }
  if (arguments.size() != 1)
    return Refuse("{}() takes one argument, not {}", name, arguments.size());
  if (name.starts_with("to_")) return Converted(std::move(arguments[0]), name[3]);
  if (name != "exists") return StartOf(name, arguments[0]);
  WINNOW_ASSIGN(Expression is_missing, build::Call("is null", std::move(arguments)));
  return build::Not(std::move(is_missing));
}

// Two strings compare as strings, and all else as numbers.
Result<Expression> Compared(Comparison comparison, Expression left, Expression right) {
  if (left.type != Type::kString || right.type != Type::kString) {
    WINNOW_ASSIGN(left, AsNumber(std::move(left)));
    WINNOW_ASSIGN(right, AsNumber(std::move(right)));
  }
  return build::Compare(comparison, std::move(left), std::move(right));
}

class StepParser {
 public:
  StepParser(std::string_view text, const FindProperty& find, const QueryParameters& parameters)
      : text_(text), rest_(text), find_(find), parameters_(parameters) {}

  Result<Expression> Run() {
    WINNOW_ASSIGN(Expression expression, Parse(0));
    if (!Take("") || !rest_.empty()) return Invalid("expected an operator");
    return expression;
  }

 private:
  struct Operator {
    std::string_view sign;
    int rank;  // The higher binds tighter.
    Comparison comparison;
  };
  static constexpr int kComparisonRank = 3;
  static constexpr int kPowerRank = 7;
  static constexpr std::array<Operator, 14> kOperators = {
      {{"||", 1, {}},
       {"&&", 2, {}},
       {"==", kComparisonRank, Comparison::kEqual},
       {"!=", kComparisonRank, Comparison::kNotEqual},
       {"<=", kComparisonRank, Comparison::kLessEqual},
       {">=", kComparisonRank, Comparison::kGreaterEqual},
       {"<", kComparisonRank, Comparison::kLess},
       {">", kComparisonRank, Comparison::kGreater},
       {"+", 4, {}},
       {"-", 4, {}},
       {"*", 5, {}},
       {"/", 5, {}},
       {"%", 5, {}},
       {"^", kPowerRank, {}}}};

  [[nodiscard]] Failure Invalid(std::string_view cause) const {
    return Refuse("Invalid expression `{}`, at offset {}: {}", Shown(text_),
                  text_.size() - rest_.size(), cause);
  }

  bool Take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(kQuerySpaces), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  std::string TakeName() {
    const auto is_letter = [](char c) { return c == '_' || (c & 0x80) != 0 || IsLetterOrDigit(c); };
    std::size_t size = 0;
    while (size < rest_.size() && (is_letter(rest_[size]) || rest_[size] == '\\'))
      size += rest_[size] == '\\' ? 2 : 1;
    const std::string_view name = rest_.substr(0, size);
    rest_.remove_prefix(name.size());
    return Unescaped(name);
  }

  static Result<Expression> Combine(const Operator& with, Expression left, Expression right) {
    if (with.rank == kComparisonRank)
      return Compared(with.comparison, std::move(left), std::move(right));
    if (with.rank > kComparisonRank)
      return Arithmetic(with.rank == kPowerRank ? "pow" : with.sign, std::move(left),
                        std::move(right));
    WINNOW_ASSIGN(left, AsTruth(std::move(left)));
    WINNOW_ASSIGN(right, AsTruth(std::move(right)));
    return (with.sign == "&&" ? build::And
                              : build::Or)(build::List(std::move(left), std::move(right)));
  }

  // With the operators above `rank`.
  Result<Expression> Parse(int rank) {
    if (++depth_ > kQueryDepthMax)
      return Invalid(fmt::format("it is nested deeper than {}", kQueryDepthMax));
    WINNOW_ASSIGN(Expression left, ParseOperand());
    for (;;) {
      const auto* const next = std::ranges::find_if(
          kOperators, [&](const Operator& each) { return each.rank > rank && Take(each.sign); });
      if (next == kOperators.end()) break;
      WINNOW_ASSIGN(Expression right, Parse(next->rank - (next->rank == kPowerRank ? 1 : 0)));
      WINNOW_ASSIGN(left, Combine(*next, std::move(left), std::move(right)));
    }
    --depth_;
    return left;
  }

  Result<Expression> Counted(Result<Expression> part) {
    if (part) nodes_ += NodesOf(*part);
    if (part && nodes_ > kStepExpressionNodesMax) {
      return Invalid(fmt::format("with what it refers to, it has more than {} parts",
                                 kStepExpressionNodesMax));
    }
    return part;
  }

  Result<Expression> ParseOperand() {
    if (const bool is_not = Take("!"); is_not || Take("-")) {
      WINNOW_ASSIGN(Expression operand, Parse(kPowerRank - 1));
      if (!is_not) return Arithmetic("-", NumberConstant(0), std::move(operand));
      WINNOW_ASSIGN(operand, AsTruth(std::move(operand)));
      WINNOW_ASSIGN(operand,
                    build::Call("ifnull", build::List(std::move(operand),
                                                      Expression::Constant(Value::Bool(false)))));
      return build::Not(std::move(operand));
    }
    if (Take("(")) {
      WINNOW_ASSIGN(Expression inner, Parse(0));
      if (!Take(")")) return Invalid("expected )");
      return inner;
    }
    if (Take("@")) return Counted(find_(TakeName()));
    return Counted(ParseLiteralOrCall());
  }

  Result<Expression> ParseLiteralOrCall() {
    if (Take("$")) {
      const std::string name = TakeName();
      const auto found = parameters_.find(name);
      if (found == parameters_.end()) return Refuse("No such parameter `{}`", Shown(name));
      return Expression::Constant(Value::String(std::string(found->second)));
    }
    if (rest_.starts_with('"') || rest_.starts_with('\'')) {
      std::size_t end = 1;
      while (end < rest_.size() && rest_[end] != rest_[0]) end += rest_[end] == '\\' ? 2 : 1;
      if (end >= rest_.size()) return Invalid("the string has no end");
      return Expression::Constant(
          Value::String(Unescaped(std::exchange(rest_, rest_.substr(end + 1)).substr(1, end - 1))));
    }
    Take("+");
    double number = 0;
    if (const auto [end, error] =
            std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
        error == std::errc() && !std::isnan(number)) {
      rest_.remove_prefix(end - rest_.data());
      return NumberConstant(std::min(number, keyspace::kInfinite));
    }
    const std::string name = Lower(TakeName());
    if (name == "null") return Expression();
    if (name.empty() || !Take("(")) return Invalid("expected a value, a @property or a function");
    std::vector<Expression> arguments;
    while (!Take(")")) {
      if (!arguments.empty() && !Take(",")) return Invalid("expected , or )");
      WINNOW_ASSIGN(arguments.emplace_back(), Parse(0));
    }
    return CallFunction(name, std::move(arguments));
  }

  const std::string_view text_;
  std::string_view rest_;
  const FindProperty& find_;
  const QueryParameters& parameters_;
  std::size_t depth_ = 0;
  std::size_t nodes_ = 0;
};

}  // namespace

Result<Expression> ParseStepExpression(std::string_view text, const FindProperty& find,
                                       const QueryParameters& parameters) {
  return StepParser(text, find, parameters).Run();
}

Result<Expression> AsNumber(Expression value) {
  if (value.type == Type::kString) return build::Call("to_number", build::List(std::move(value)));
  return build::Cast(std::move(value), Type::kDouble);
}

Result<Expression> AsString(Expression value) {
  if (value.type == Type::kString) return value;
  return build::Call("number_text", build::List(std::move(value)));
}

Result<Expression> AsTruth(Expression value) {
  if (value.type == Type::kString) {
    WINNOW_ASSIGN(value, build::Call("length", build::List(std::move(value))));
  }
  return build::AsCondition(std::move(value));
}

}  // namespace winnow::valkey
