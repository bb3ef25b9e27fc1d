// Comparisons, IN and BETWEEN.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "expr/binding.h"
#include "expr/collation.h"
#include "expr/comparison.h"

namespace winnow::build {
namespace {

using Kind = Expression::Kind;

constexpr Function kCompareCall = {
    .name = "compare", .result = Type::kBool, .make_kernel = MakeCompareKernel};
constexpr Function kInCall = {
    .name = "in list", .result = Type::kBool, .make_kernel = MakeInKernel, .operands_max = 1};

Comparison Mirrored(Comparison comparison) {
  constexpr std::array kMirrors = {Comparison::kEqual,   Comparison::kNotEqual,
                                   Comparison::kGreater, Comparison::kGreaterEqual,
                                   Comparison::kLess,    Comparison::kLessEqual};
  return kMirrors[static_cast<std::size_t>(comparison)];
}

Result<void> CheckComparable(Type left, Type right) {
  const bool alike = IsNumber(left) == IsNumber(right) || std::max(left, right) == Type::kJson;
  if (alike && std::max(left, right) <= Type::kJson) return {};
  return Fail(ErrorCode::kInvalidInput, "cannot compare {} with {}", NameOf(left), NameOf(right));
}

bool HasLetters(const Expression& text) {
  return std::ranges::any_of(text.constant.bytes(), IsLetter);
}

template <class T>
T Clamped(long double number) {
  return static_cast<T>(std::clamp<long double>(number, std::numeric_limits<T>::lowest(),
                                                std::numeric_limits<T>::max()));
}

// A value of the type such that no other lies between it and `number`.
Value Neighbour(Type type, long double number) {
  if (type == Type::kBool) return Value::Bool(number >= 1);
  if (type == Type::kInt) return Value::Int(Clamped<std::int64_t>(number));
  if (type == Type::kFloat) return Value::Float(Clamped<float>(number));
  return Value::Double(Clamped<double>(number));
}

// What a constant stands for beside a value of the type.
long double MeaningBeside(Type type, const Value& constant) {
  const long double number = ExactNumber(constant);
  const auto rounded = static_cast<float>(number);
  return type == Type::kFloat && std::isfinite(rounded) ? rounded : number;
}

// Restates a comparison with a constant so that the constant has the other side's type.
void Narrow(Type type, Comparison& comparison, Expression& constant) {
  const long double number = MeaningBeside(type, constant.constant);
  constant = Expression::Constant(Neighbour(type, number));
  const long double near = ExactNumber(constant.constant);
  if (near == number) return;
  if (comparison == Comparison::kEqual || comparison == Comparison::kNotEqual) {
    // Never or always true, and still NULL for a NULL.
    constant = Expression::Constant(Neighbour(type, std::numeric_limits<long double>::lowest()));
    comparison = comparison == Comparison::kEqual ? Comparison::kLess : Comparison::kGreaterEqual;
  } else if (comparison == Comparison::kLess || comparison == Comparison::kLessEqual) {
    comparison = near < number ? Comparison::kLessEqual : Comparison::kLess;
  } else {
    comparison = near < number ? Comparison::kGreater : Comparison::kGreaterEqual;
  }
}

// `list` is not empty, and holds numbers and strings that are constant and not NULL.
Result<Expression> InConstants(Expression subject, std::vector<Expression> list,
                               Collation collation) {
  const Type type = subject.type;
  if (type == Type::kIntSet) {
    return MembersIn(Quantifier::kAny, false, std::move(subject), std::move(list));
  }
  std::vector<Expression> arguments = List(std::move(subject));
  arguments.reserve(list.size() + 1);
  for (Expression& item : list) {
    if (IsNumber(type)) {
      WINNOW_ASSIGN(item, Unquote(std::move(item)));
      const long double number = MeaningBeside(type, item.constant);
      Value near = Neighbour(type, number);
      if (ExactNumber(near) == number) arguments.push_back(Expression::Constant(std::move(near)));
    } else {
      WINNOW_TRY(CheckComparable(type, item.type));
      arguments.push_back(std::move(item));
    }
  }
  if (arguments.size() == 1) {
    return Compare(Comparison::kEqual, std::move(arguments[0]), std::move(list[0]));
  }
  const bool minds_case = collation != Collation::kBinary && type == Type::kString &&
                          std::any_of(arguments.begin() + 1, arguments.end(), HasLetters);
  if (minds_case || type == Type::kJson) {
    return Finish(CallOf(kInCall, std::move(arguments), collation));
  }
  return Finish(Combine(Kind::kIn, Type::kBool, std::move(arguments)));
}

}  // namespace

Result<Expression> Compare(Comparison comparison, Expression left, Expression right,
                           Collation collation) {
  if (IsNull(left) || IsNull(right)) return NullOf(Type::kBool);
  // Of two constants the one that may be converted goes right, so that both orders agree.
  const auto rank = [](const Expression& side) {
    if (side.type == Type::kIntSet) return 0;
    if (!IsConstant(side)) return 1;
    return side.type == Type::kFloat ? 2 : side.type == Type::kString ? 4 : 3;
  };
  if (rank(left) > rank(right)) {
    std::swap(left, right);
    comparison = Mirrored(comparison);
  }
  if (left.type == Type::kIntSet) {
    const bool wants_none = comparison == Comparison::kNotEqual;
    return CompareMembers(wants_none ? Quantifier::kAll : Quantifier::kAny, comparison,
                          std::move(left), std::move(right));
  }
  if (IsNumber(left.type)) {
    WINNOW_ASSIGN(right, Unquote(std::move(right)));
  }
  WINNOW_TRY(CheckComparable(left.type, right.type));
  if (IsNumber(left.type) && IsNumber(right.type) && IsConstant(right)) {
    Narrow(left.type, comparison, right);
  }
  const bool is_caseless =
      comparison <= Comparison::kNotEqual && IsConstant(right) && !HasLetters(right);
  const bool is_call =
      left.type == Type::kJson || right.type == Type::kJson ||
      (left.type == Type::kString && collation != Collation::kBinary && !is_caseless);
  std::vector<Expression> sides = List(std::move(left), std::move(right));
  Expression compare = is_call ? CallOf(kCompareCall, std::move(sides), collation)
                               : Combine(Kind::kCompare, Type::kBool, std::move(sides));
  compare.comparison = comparison;
  return Finish(std::move(compare));
}

Result<Expression> In(Expression subject, std::vector<Expression> list, Collation collation) {
  if (list.empty()) return Expression::Constant(Value::Bool(false));
  if (IsNull(subject)) return NullOf(Type::kBool);
  const bool has_null = std::erase_if(list, IsNull) != 0;
  // A quoted subject is a number beside some items and a string beside others.
  const bool is_quoted = IsConstant(subject) && subject.type == Type::kString;
  std::vector<Expression> constants;
  std::vector<Expression> terms;
  for (Expression& item : list) {
    const bool is_plain =
        IsConstant(item) && (item.type == Type::kString || (IsNumber(item.type) && !is_quoted));
    (is_plain ? constants : terms).push_back(std::move(item));
  }
  if (!terms.empty()) WINNOW_TRY(CheckRepeat(subject, terms.size() + 1));
  for (Expression& term : terms) {
    WINNOW_ASSIGN(term, Compare(Comparison::kEqual, subject, std::move(term), collation));
  }
  if (!constants.empty()) {
    WINNOW_ASSIGN(Expression in, InConstants(std::move(subject), std::move(constants), collation));
    terms.insert(terms.begin(), std::move(in));
  }
  if (has_null) terms.push_back(NullOf(Type::kBool));
  return Or(std::move(terms));
}

Result<Expression> Between(Expression subject, Expression low, Expression high,
                           Collation collation) {
  if (subject.type == Type::kIntSet) {
    return MembersBetween(Quantifier::kAny, false, std::move(subject), std::move(low),
                          std::move(high));
  }
  WINNOW_TRY(CheckRepeat(subject, 2));
  WINNOW_ASSIGN(Expression from,
                Compare(Comparison::kGreaterEqual, subject, std::move(low), collation));
  WINNOW_ASSIGN(Expression to,
                Compare(Comparison::kLessEqual, std::move(subject), std::move(high), collation));
  return And(List(std::move(from), std::move(to)));
}

}  // namespace winnow::build
