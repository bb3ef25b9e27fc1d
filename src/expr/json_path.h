// JSONPath, over the text of a kJson value.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "expr/expression.h"
#include "expr/json.h"

namespace winnow {

inline constexpr std::size_t kJsonPathStepsMax = 256;
inline constexpr std::size_t kJsonMatchesMax = std::size_t{4} << 20;

// Part of a document.
struct JsonMatch {
  std::string_view value;
  std::string_view item;  // In an object that has its key in front, and otherwise it is the same.
};

struct JsonFilter;

// What one step takes of each value that the steps before have found.
struct JsonSelector {
  enum class Kind : std::uint8_t { kNames, kIndexes, kSlice, kAll, kFilter };

  Kind kind = Kind::kAll;
  bool descends = false;  // Of all that lies within that value too.
  std::vector<std::string> names = {};
  std::vector<std::int64_t> indexes = {};  // Those below 0 count from the end.
  std::optional<std::int64_t> start = {};
  std::optional<std::int64_t> end = {};
  std::int64_t stride = 1;
  std::shared_ptr<const JsonFilter> filter = {};
};

struct JsonFilter {
  enum class Kind : std::uint8_t { kAll, kAny, kNot, kExists, kCompare };
  struct Operand {
    std::string literal;  // JSON. If it is empty, the operand is a path.
    bool from_root = false;
    std::vector<JsonSelector> steps;
  };

  Kind kind = Kind::kExists;
  Comparison comparison = Comparison::kEqual;
  std::vector<JsonFilter> terms = {};
  std::vector<Operand> operands = {};
};

struct JsonQuery {
  // One that starts with $, or in the older form that does not: `.`, `.a[0]`, `a.b`.
  static Result<JsonQuery> Parse(std::string_view text);

  // Fails if that takes more work than a document of its size can justify.
  [[nodiscard]] Result<std::vector<JsonMatch>> Find(std::string_view json) const;

  bool is_legacy = false;
  std::vector<JsonSelector> steps;
};

// As JSON defines it: 1.0 equals 1, and the order of members does not matter.
bool JsonEqual(std::string_view left, std::string_view right);

}  // namespace winnow
