#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "expr/value.h"

namespace winnow {

struct Function;  // expr/functions.h

enum class Comparison : std::uint8_t {
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,
  kGreater,
  kGreaterEqual
};

// How strings compare: by their bytes, or as if their ASCII letters were in lower case.
enum class Collation : std::uint8_t { kBinary, kIgnoreCase };

// A typed tree, with SQL's rules for NULL. What a planner looks into has a kind of its own, and all
// else is a call. expr/build.h makes the kinds that need their arguments checked.
struct Expression {
  enum class Kind : std::uint8_t {
    kConstant,  // One of any type may be NULL, but never as an argument of kCompare or kIn.
    kInput,
    kAnd,      // Of two or more bools.
    kOr,       // Likewise.
    kNot,      // Of one.
    kCompare,  // Of two arguments. Numbers compare by exact value, and strings by their bytes.
    kIn,       // Whether the first argument equals any of the others, which are constants.
    kCall,
  };

  Kind kind = Kind::kConstant;
  Type type = Type::kNull;
  Comparison comparison = Comparison::kEqual;
  Collation collation = Collation::kBinary;  // Of a call.
  std::uint16_t depth = 0;                   // Of the tree below, as the builders count it.
  std::size_t input = 0;
  const Function* function = nullptr;
  Value constant;
  std::vector<Expression> arguments;

  static Expression Constant(Value value) {
    Expression expression;
    expression.type = value.type();
    expression.constant = std::move(value);
    return expression;
  }
  static Expression Input(std::size_t number, Type type) {
    Expression expression;
    expression.kind = Kind::kInput;
    expression.type = type;
    expression.input = number;
    return expression;
  }
};

}  // namespace winnow
