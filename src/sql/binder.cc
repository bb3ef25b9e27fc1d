#include "sql/binder.h"

#include "base/text.h"
#include "expr/build.h"
#include "expr/format.h"
#include "expr/parse.h"
#include "sql/columns.h"
#include "sql/common/limits.h"
#include "sql/declared_columns.h"
#include "sql/words.h"

namespace winnow::sql {
namespace {

using enum Node::Kind;

bool IsLiteral(const Node& node) { return node.kind == kLiteral || node.kind == kParameter; }

std::optional<Comparison> ComparisonOf(std::string_view symbol) {
  if (symbol == "=" || symbol == "==") return Comparison::kEqual;
  if (symbol == "!=" || symbol == "<>") return Comparison::kNotEqual;
  if (symbol == "<") return Comparison::kLess;
  if (symbol == "<=") return Comparison::kLessEqual;
  if (symbol == ">") return Comparison::kGreater;
  if (symbol == ">=") return Comparison::kGreaterEqual;
  return std::nullopt;
}

// Of ANY(set) and ALL(set).
std::optional<build::Quantifier> QuantifierOf(const Node& node) {
  if (node.arguments.size() != 1) return std::nullopt;
  if (node.IsCall("any")) return build::Quantifier::kAny;
  if (node.IsCall("all")) return build::Quantifier::kAll;
  return std::nullopt;
}

Result<Expression> NotIf(bool negated, Result<Expression> condition) {
  if (!negated || !condition) return condition;
  return build::Not(std::move(*condition));
}

// a <=> b
Result<Expression> SameOrBothNull(Expression equal, std::vector<Expression> sides) {
  for (Expression& side : sides) {
    WINNOW_ASSIGN(side, build::Call("is null", build::List(std::move(side))));
  }
  WINNOW_ASSIGN(Expression both_null, build::And(std::move(sides)));
  return build::Call("coalesce", build::List(std::move(equal), std::move(both_null)));
}

}  // namespace

Failure Binder::FailAt(const Node& node, const Error& error) const {
  const std::string_view text = context_.statement.TextOf(node);
  if (text.empty()) return Fail(error);
  return FailWithin(error, "in {}", Excerpt(text));
}

Failure Binder::FailAt(const Node& node, std::string_view message) const {
  return FailAt(node, Error{ErrorCode::kInvalidInput, std::string(message)});
}

Result<Expression> Binder::Bind(const Node& node) {
  const Limits& limits = context_.limits();
  if (++terms_ > limits.terms)
    return Fail(ErrorCode::kInvalidInput, "{}",
                PassedLimit(limits.terms, "terms in a statement", "max_terms"));
  if (depth_ == limits.nesting) {
    return Fail(ErrorCode::kInvalidInput, "{}",
                PassedLimit(limits.nesting, "levels in an expression", "max_nesting"));
  }
  ++depth_;
  Result<Expression> bound = BindNode(node);
  --depth_;
  return bound;
}

Result<Expression> Binder::BindNode(const Node& node) {
  switch (node.kind) {
    case kLiteral:
    case kParameter:
      return BindValue(ValueOf(node));
    case kIntegers:
      return BindValue(Value::IntSet(Unpack<std::int64_t>(node.value.bytes())));
    case kName:
      return BindName(node);
    case kVariable:
      return BindVariable(node);
    case kMember:
    case kIndex:
      return BindPath(node);
    case kCall:
      return BindCall(node);
    case kNamed:
      return Bind(node.arguments[0]);
    case kOperator:
      return BindOperator(node);
    case kIn:
    case kBetween:
      return BindRange(node);
    case kRow:
    case kDefault:
    case kStar:
    case kOptions:
      return FailAt(node, "this cannot stand in an expression");
    default:
      break;
  }
  WINNOW_ASSIGN(std::vector<Expression> parts, BindAll(node.arguments));
  if (node.kind == kAnd) return Within(node, build::And(std::move(parts)));
  if (node.kind == kOr) return Within(node, build::Or(std::move(parts)));
  if (node.kind == kNot) return Within(node, build::Not(std::move(parts[0])));
  if (node.kind == kIsNull) {
    return Within(node, NotIf(node.negated, build::Call("is null", std::move(parts))));
  }
  const Collation collation = CollationFor(parts[0]);
  std::optional<Expression> subject;
  if (node.kind == kCaseOf) {
    subject = std::move(parts[0]);
    parts.erase(parts.begin());
  }
  return Within(node, build::Case(std::move(subject), std::move(parts), collation));
}

Result<std::vector<Expression>> Binder::BindAll(std::span<const Node> nodes) {
  std::vector<Expression> all(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    WINNOW_ASSIGN(all[i], Bind(nodes[i]));
  }
  return all;
}

Result<Expression> Binder::BindCondition(const Node& node) {
  WINNOW_ASSIGN(Expression value, Bind(node));
  return Within(node, build::AsCondition(std::move(value)));
}

Result<Expression> Binder::BindValue(Value value) {
  if (value.type() == Type::kString && !IsValidUtf8(value.bytes())) {
    return Fail(ErrorCode::kInvalidInput, "a string is not valid UTF-8");
  }
  constant_bytes_ += sizeof(Expression) + value.bytes().size();
  if (constant_bytes_ > kConstantBytesMax) {
    return Fail(ErrorCode::kInvalidInput, "{}",
                PassedLimit(kConstantBytesMax, "bytes of constants in a statement"));
  }
  return Expression::Constant(std::move(value));
}

Value Binder::ValueOf(const Node& literal) const {
  if (literal.kind == kLiteral) return literal.value;
  return context_.parameters.empty() ? Value() : context_.parameters[literal.value.integer()];
}

Result<Value> Binder::Constant(const Node& node) {
  if (IsLiteral(node)) return ValueOf(node);
  Binder alone(context_);
  alone.depth_ = depth_;
  // In VALUES, each has the limit to itself. Within an expression, an alias could multiply it.
  if (depth_ != 0) alone.terms_ = terms_;
  WINNOW_ASSIGN(const Expression bound, alone.Bind(node));
  if (depth_ != 0) terms_ = alone.terms_;
  return Within(node, build::ConstantValue(bound));
}

Result<std::uint64_t> Binder::Count(const Node& node, std::string_view what) {
  WINNOW_ASSIGN(Value value, Constant(node));
  // 18446744073709551615 is how MySQL's users say "all".
  constexpr auto kMost = std::numeric_limits<std::int64_t>::max();
  if (value.type() == Type::kDouble && value.real() >= 0x1p63) return kMost;
  const Result<Value> count = ConvertValue(std::move(value), Type::kInt);
  if (count && !count->is_null() && count->integer() >= 0) return count->integer();
  return Fail(ErrorCode::kInvalidInput, "{} must be a whole number, and not negative", what);
}

Result<std::string> Binder::Text(const Node& node) {
  if (node.kind == kParameter && context_.parameters.empty()) return "";
  WINNOW_ASSIGN(const Value value, Constant(node));
  if (value.is_null() || value.type() > Type::kString) return FailAt(node, "it must be text");
  std::string text = ToText(value);
  if (!IsValidUtf8(text)) return Fail(ErrorCode::kInvalidInput, "a string is not valid UTF-8");
  return text;
}

Result<Value> Binder::SettingValue(const Node& node) {
  return node.kind == kName ? node.value : Constant(node);
}

Result<Value> Binder::ConstantFor(Type type, const Node& node) {
  return node.kind == kIntegers || node.kind == kRow ? ListValue(type, node) : Constant(node);
}

Result<Value> Binder::ListValue(Type type, const Node& list) {
  std::vector<std::int64_t> integers = Unpack<std::int64_t>(list.value.bytes());
  std::vector<float> floats;
  if (type == Type::kVector) floats.assign(integers.begin(), integers.end());
  for (const Node& member : list.arguments) {
    WINNOW_ASSIGN(Value value, Constant(member));
    if (value.is_null()) return FailAt(list, "a list of numbers cannot hold NULL");
    const Type member_type = type == Type::kVector ? Type::kFloat : Type::kInt;
    WINNOW_ASSIGN(value, Within(member, ConvertValue(std::move(value), member_type)));
    if (type == Type::kVector) {
      floats.push_back(static_cast<float>(value.real()));
    } else {
      integers.push_back(value.integer());
    }
  }
  return type == Type::kVector ? Value::Vector(floats) : Value::IntSet(std::move(integers));
}

Result<Expression> Binder::BindItem(std::size_t item) {
  const std::span<const SelectItem> all = scope_.aliases;
  scope_.aliases = all.first(item);
  const bool preferred = std::exchange(scope_.prefers_aliases, false);
  Result<Expression> bound = Bind(all[item].value);
  scope_.prefers_aliases = preferred;
  scope_.aliases = all;
  return bound;
}

Result<Expression> Binder::BindColumn(std::size_t place) {
  const Column& column = scope_.schema->columns[place];
  if (!scope_.has_row()) {
    return Fail(ErrorCode::kInvalidInput, "column '{}' must be within an aggregate, as others are",
                column.name);
  }
  if (!scope_.stored || !pg::IsDeclared(*scope_.schema))
    return Expression::Input(place, column.type);
  WINNOW_ASSIGN(const pg::SharedDefinition declared, context_.engine.definitions.Of(scope_.stored));
  return ReadDeclared(*declared, place);
}

Result<Expression> Binder::BindName(const Node& node) {
  const auto place = scope_.schema ? FindColumn(*scope_.schema, node.name()) : std::nullopt;
  if (place && !(scope_.prefers_aliases && scope_.grouping != nullptr)) return BindColumn(*place);
  for (std::size_t item = 0; item < scope_.aliases.size(); ++item) {
    if (SameWord(scope_.aliases[item].alias, node.name())) return BindItem(item);
  }
  if (place) return BindColumn(*place);
  return Fail(ErrorCode::kInvalidInput, "there is no column {}{}", QuotedExcerpt(node.name()),
              scope_.schema == nullptr ? " here" : "");
}

Result<Expression> Binder::BindPath(const Node& node) {
  std::vector<JsonStep> steps;
  const Node* base = &node;
  for (; base->kind == kMember || base->kind == kIndex; base = base->arguments.data()) {
    WINNOW_ASSIGN(const Value step,
                  base->kind == kMember ? base->value : Constant(base->arguments[1]));
    if (step.type() == Type::kString) {
      steps.emplace_back(std::string(step.bytes()));
    } else if (step.type() == Type::kInt) {
      steps.emplace_back(step.integer());
    } else {
      return FailAt(*base, "a step of a JSON path is an integer or a string");
    }
  }

  // In t.a, t is the table unless it is a column of JSON.
  const std::string* first = std::get_if<std::string>(&steps.back());
  bool qualified = first != nullptr && base->kind == kName && scope_.schema != nullptr &&
                   SameWord(base->name(), scope_.table);
  if (qualified) {
    const std::optional<std::size_t> namesake = FindColumn(*scope_.schema, base->name());
    qualified = !namesake || scope_.schema->columns[*namesake].type != Type::kJson;
  }
  Expression value;
  if (qualified) {
    WINNOW_ASSIGN(const std::size_t place, ColumnNamed(*scope_.schema, *first));
    WINNOW_ASSIGN(value, BindColumn(place));
    steps.pop_back();
  } else {
    WINNOW_ASSIGN(value, Bind(*base));
  }
  if (steps.empty()) return value;
  std::ranges::reverse(steps);
  return Within(node, build::JsonPath(std::move(value), steps));
}

Result<Expression> Binder::BindVariable(const Node& node) {
  const Variables& variables = node.arguments.empty() ? context_.session.variables : Variables();
  for (NamedValue& variable : ListVariables(variables, context_.engine.options, context_.store())) {
    if (variable.name == node.name()) return BindValue(std::move(variable.value));
  }
  // Drivers ask for many at once, and give up on an error.
  context_.Warn(fmt::format("there is no variable {}", QuotedExcerpt(node.name())));
  return BindValue({});
}

Collation Binder::CollationFor(const Expression& value) const {
  const bool is_key =
      value.kind == Expression::Kind::kInput && scope_.has_key && value.input == scope_.schema->key;
  return is_key ? Collation::kBinary : context_.session.variables.collation;
}

// Of what a function compares: its first two arguments.
Collation Binder::CollationFor(std::span<const Expression> values) const {
  for (const Expression& value : values.first(std::min<std::size_t>(values.size(), 2))) {
    if (value.type == Type::kString && CollationFor(value) == Collation::kBinary) {
      return Collation::kBinary;
    }
  }
  return context_.session.variables.collation;
}

// Text that is compared with a timestamp column is a date.
Result<void> Binder::ConvertDate(const Expression& subject, Expression& other) const {
  const Column* column = scope_.ColumnOf(subject);
  if (other.kind != Expression::Kind::kConstant || other.constant.type() != Type::kString ||
      column == nullptr || !IsTimestamp(*column)) {
    return {};
  }
  WINNOW_ASSIGN(Value seconds, ToTimestamp(std::move(other.constant)));
  other = Expression::Constant(std::move(seconds));
  return {};
}

Result<Expression> Binder::BindOperator(const Node& node) {
  if (const auto comparison = ComparisonOf(node.name())) return BindComparison(node, *comparison);
  WINNOW_ASSIGN(std::vector<Expression> sides, BindAll(node.arguments));
  if (node.name() == "<=>") {
    WINNOW_ASSIGN(Expression equal, BindComparison(node, Comparison::kEqual));
    return Within(node, SameOrBothNull(std::move(equal), std::move(sides)));
  }
  const Collation collation = CollationFor(sides);
  const std::string_view name = node.name() == "mod" ? "%" : node.name();
  return Within(node, NotIf(node.negated, build::Call(name, std::move(sides), collation)));
}

Result<Expression> Binder::BindComparison(const Node& node, Comparison comparison) {
  const Node& first = node.arguments[0];
  const std::optional<build::Quantifier> quantifier = QuantifierOf(first);
  std::array<Expression, 2> sides;
  auto& [left, right] = sides;
  WINNOW_ASSIGN(left, Bind(quantifier ? first.arguments[0] : first));
  WINNOW_ASSIGN(right, Bind(node.arguments[1]));
  if (quantifier) {
    return Within(
        node, build::CompareMembers(*quantifier, comparison, std::move(left), std::move(right)));
  }
  WINNOW_TRY(Within(node, ConvertDate(left, right)));
  WINNOW_TRY(Within(node, ConvertDate(right, left)));
  const Collation collation = CollationFor(sides);
  return Within(node, build::Compare(comparison, std::move(left), std::move(right), collation));
}

// IN and BETWEEN.
Result<Expression> Binder::BindRange(const Node& node) {
  const Node& first = node.arguments[0];
  const std::optional<build::Quantifier> quantifier = QuantifierOf(first);
  WINNOW_ASSIGN(Expression subject, Bind(quantifier ? first.arguments[0] : first));
  WINNOW_ASSIGN(
      std::vector<Expression> others,
      node.kind == kIn ? BindInList(node, subject) : BindAll(std::span(node.arguments).subspan(1)));
  for (Expression& other : others) WINNOW_TRY(Within(node, ConvertDate(subject, other)));

  if (quantifier && node.kind == kIn) {
    return Within(
        node, build::MembersIn(*quantifier, node.negated, std::move(subject), std::move(others)));
  }
  if (quantifier) {
    return Within(node, build::MembersBetween(*quantifier, node.negated, std::move(subject),
                                              std::move(others[0]), std::move(others[1])));
  }
  const Collation collation = CollationFor(subject);
  return Within(
      node, NotIf(node.negated, node.kind == kIn
                                    ? build::In(std::move(subject), std::move(others), collation)
                                    : build::Between(std::move(subject), std::move(others[0]),
                                                     std::move(others[1]), collation)));
}

Result<std::vector<Expression>> Binder::BindInList(const Node& node, const Expression& subject) {
  std::vector<Expression> list;
  for (const Node& member : std::span(node.arguments).subspan(1)) {
    if (!IsLiteral(member) && member.kind != kIntegers) {
      WINNOW_ASSIGN(list.emplace_back(), Bind(member));
      continue;
    }
    Value value = member.kind == kIntegers ? member.value : ValueOf(member);
    if (member.kind == kParameter && member.parenthesized && value.type() == Type::kString &&
        subject.type != Type::kString) {  // IN (?VEC?)
      WINNOW_ASSIGN(value, Within(node, ParseIntSet(value.bytes())));
    }
    if (member.kind != kIntegers && value.type() != Type::kIntSet) {
      WINNOW_ASSIGN(list.emplace_back(), BindValue(std::move(value)));
      continue;
    }
    for (const std::int64_t integer : Unpack<std::int64_t>(value.bytes())) {
      WINNOW_ASSIGN(list.emplace_back(), BindValue(Value::Int(integer)));
    }
  }
  return list;
}

}  // namespace winnow::sql
