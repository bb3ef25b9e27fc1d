// The registry of functions and operators, which docs/functions.md describes. build::Call() is how
// they are used. Those that SQL does not write as name(arguments) are:
//   "+" "-" "*" "/" "%" "div" "&" "|" "^" "<<" ">>"    of two
//   "-" "~" "is null"                                  of one
//   "like"                                             (text, pattern[, escape])
//   "histogram"                                        (value, interval[, offset])
//   "geodist"                                          (lat, lon, lat, lon[, 'deg'[, 'km']])
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "expr/expression.h"

namespace winnow {

class Kernel;  // expr/kernel.h

// What a function takes. A quoted number passes for a number.
enum class Parameter : std::uint8_t {
  kSame,     // As the one before.
  kAny,      // Left as it is.
  kInteger,  // From a bool or JSON too.
  kNumber,   // An integer, a float or a double. JSON becomes a double.
  kDouble,   // From any number.
  kText,     // From anything.
  kTime,     // Unix seconds, or ISO 8601 text.
};

struct Function {
  static constexpr std::size_t kUnbounded = std::numeric_limits<std::size_t>::max();

  // Which arguments are evaluated for a row.
  enum class Form : std::uint8_t {
    kStrict,    // All. If one is NULL, so is the result.
    kLenient,   // All, and the kernel decides what a NULL among them gives.
    kIsNull,    // The only one.
    kCase,      // Conditions until one holds, and then its value.
    kCoalesce,  // Until one is not NULL.
  };

  std::string_view name;  // In lower case.
  std::size_t arguments_min = 1;
  std::size_t arguments_max = 1;
  std::array<Parameter, 5> parameters = {Parameter::kAny};
  Type result = Type::kNull;
  // Gets the call with its arguments converted. It may refuse them, set a type that depends on
  // them, or give another expression in its place.
  Result<Expression> (*bind)(Expression call) = nullptr;
  // Of a strict or lenient function. The call outlives the kernel.
  std::unique_ptr<Kernel> (*make_kernel)(const Expression& call) = nullptr;
  Form form = Form::kStrict;
  // The arguments after this many are constants, which the kernel takes from the call.
  std::size_t operands_max = kUnbounded;
};

// By its name in any case. Null if there is none.
const Function* FindFunction(std::string_view name);
std::vector<const Function*> AllFunctions();

}  // namespace winnow
