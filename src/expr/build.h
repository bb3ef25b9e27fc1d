// Checked constructors of expressions. Each converts its arguments, fails with a message that names
// the types or the function, and folds constants. A constant part that fails, such as an overflow,
// is left unfolded, since perhaps no row takes its branch.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "expr/expression.h"
#include "expr/json.h"

namespace winnow::build {

inline constexpr std::size_t kDepthMax = 400;
// BETWEEN, NULLIF, a CASE with a subject and an IN of other than constants repeat their subject.
// The copies of a large one may have this many nodes in all.
inline constexpr std::size_t kRepeatedNodesMax = 4096;

// A bool from a bool, a number (not zero) or JSON (true, or a number that is not zero).
Result<Expression> AsCondition(Expression value);

// These apply AsCondition(). Give a long chain in one call. Or() turns equalities of one input into
// an IN. With no terms, And() is true and Or() is false.
Result<Expression> And(std::vector<Expression> terms);
Result<Expression> Or(std::vector<Expression> terms);
Result<Expression> Not(Expression term);

// A constant ends up on the right, in the type of the other side. A quoted number is converted. A
// set on one side means any of its members, except that != means none of them.
Result<Expression> Compare(Comparison comparison, Expression left, Expression right,
                           Collation collation = Collation::kBinary);
// A set or a JSON array matches if any of its members does. NOT IN is Not() of this.
Result<Expression> In(Expression subject, std::vector<Expression> list,
                      Collation collation = Collation::kBinary);
// A set matches if any one member is in the range. NOT BETWEEN is Not() of this.
Result<Expression> Between(Expression subject, Expression low, Expression high,
                           Collation collation = Collation::kBinary);

// ANY(set) and ALL(set). `negated` is the NOT of NOT IN and NOT BETWEEN, which applies to each
// member, so it is not Not() of the whole. An empty set passes != and the negated tests alone.
enum class Quantifier : std::uint8_t { kAny, kAll };
Result<Expression> CompareMembers(Quantifier quantifier, Comparison comparison, Expression set,
                                  Expression value);
Result<Expression> MembersIn(Quantifier quantifier, bool negated, Expression set,
                             std::vector<Expression> list);
Result<Expression> MembersBetween(Quantifier quantifier, bool negated, Expression set,
                                  Expression low, Expression high);

// A function or operator of expr/functions.h, by its name in any case. kNotFound if there is none.
Result<Expression> Call(std::string_view name, std::vector<Expression> arguments,
                        Collation collation = Collation::kBinary);

// `arms` is WHEN, THEN, WHEN, THEN, ... and perhaps ELSE.
Result<Expression> Case(std::optional<Expression> subject, std::vector<Expression> arms,
                        Collation collation = Collation::kBinary);

// A real loses its fraction. A value that does not fit, and a string that does not parse, are
// errors. JSON that is not a number gives NULL as one. Anything can be a string.
Result<Expression> Cast(Expression value, Type type);

// The JSON at `path`, or NULL if that is absent or JSON's null.
Result<Expression> JsonPath(Expression json, std::span<const JsonStep> path);

// A number or a string whose plain order is the order of `value`. Fails for sets and vectors.
Result<Expression> OrderKey(Expression value, Collation collation);

// A double in [0, 1) that depends on the seed and the key alone. The key may be of any type.
Result<Expression> RandomOf(Expression key, std::uint64_t seed);

// The value of an expression that has no inputs. Fails if it has one.
Result<Value> ConstantValue(const Expression& expression);

// A braced list would copy its elements: Call("+", List(std::move(a), std::move(b))).
template <class... Expressions>
std::vector<Expression> List(Expressions... expressions) {
  std::vector<Expression> list;
  list.reserve(sizeof...(expressions));
  (list.push_back(std::move(expressions)), ...);
  return list;
}

}  // namespace winnow::build
