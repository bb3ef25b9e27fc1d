// SQL's path language for JSON.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sql/postgres/functions/routine.h"

namespace winnow::pg::builtin {

struct PathNode {
  enum class Kind : std::uint8_t {
    kRoot,
    kCurrent,
    kLast,
    kVariable,  // `text` is its name.
    kLiteral,   // `text` is jsonb.
    kSign,      // `text` is the operator, as for kArithmetic and kComparison.
    kArithmetic,
    // These work on each item of their first child.
    kMember,  // `text` is the key.
    kAllMembers,
    kDescendants,
    kAllElements,
    kElements,  // Each other child holds an index, or a first and a last.
    kFilter,    // The second child is the condition.
    kMethod,    // `text` is its name.
    // These are conditions.
    kComparison,
    kStartsWith,
    kLikeRegex,  // The other children have the pattern and the flags for MatchesRegex().
    kExists,
    kIsUnknown,
    kNot,
    kAnd,
    kOr,
  };

  [[nodiscard]] bool is_condition() const { return kind >= Kind::kComparison; }

  Kind kind = Kind::kRoot;
  std::string text = {};
  std::vector<PathNode> children = {};
  mutable Scratch scratch = {};  // So one thread at a time may use a path.
};

struct ParsedPath {
  bool is_strict = false;
  PathNode root;
};

// The nodes are few enough to recurse over.
Result<ParsedPath> ParsePath(std::string_view text);

}  // namespace winnow::pg::builtin
