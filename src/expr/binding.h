// What the builders and the functions' bind steps share. Nothing outside expr/ needs it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "expr/build.h"
#include "expr/functions.h"

namespace winnow::build {

constexpr bool IsNumber(Type type) { return type >= Type::kBool && type <= Type::kDouble; }
constexpr bool IsInteger(Type type) { return type == Type::kBool || type == Type::kInt; }
inline bool IsConstant(const Expression& value) {
  return value.kind == Expression::Kind::kConstant;
}
// Whether it is known to be NULL for every row.
inline bool IsNull(const Expression& value) {
  return value.type == Type::kNull || (IsConstant(value) && value.constant.is_null());
}

Expression NullOf(Type type);
Expression Combine(Expression::Kind kind, Type type, std::vector<Expression> arguments);
// A call with the function's own result type. Nothing is checked.
Expression CallOf(const Function& function, std::vector<Expression> arguments,
                  Collation collation = Collation::kBinary);
// The last step in making a node: checks its depth, and folds it if it can.
Result<Expression> Finish(Expression expression);

Result<Expression> Convert(Expression value, Parameter parameter);
// A string constant as a number. All else stays as it is.
Result<Expression> Unquote(Expression value);
// The type of arithmetic on `numbers`. A constant does not widen a float, if it fits in one.
Type CommonNumberType(std::span<const Expression> numbers);
// Converts them all to one type, which it returns.
Result<Type> Unify(std::span<Expression> values);
// Fails if so many copies of `subject` would pass kRepeatedNodesMax.
Result<void> CheckRepeat(const Expression& subject, std::size_t copies);

// For messages: "ABS()", "operator +".
std::string TitleOf(const Function& function);

// The registry is these tables together, each in the file of its name.
std::span<const Function> ConditionalFunctions();
std::span<const Function> NumberFunctions();
std::span<const Function> GeoFunctions();
std::span<const Function> CastFunctions();
std::span<const Function> StringFunctions();
std::span<const Function> PatternFunctions();
std::span<const Function> TimeFunctions();
std::span<const Function> CollectionFunctions();

// Of one JSON value: its number, if it is one or a string that holds one, or else NULL.
Value NumberInJson(std::string_view json, std::string& scratch);
// A string or a number, as JSON of that kind.
Result<Expression> ScalarAsJson(Expression value);
Result<Expression> JsonAsCondition(Expression json);
Result<Expression> JsonOrderKey(Expression json, Collation collation);
// Whether it is ANY(set) = value, or ANY(set) IN a list.
bool IsMemberLookup(const Expression& term);

}  // namespace winnow::build
