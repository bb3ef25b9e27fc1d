// New JSON from old. All of these take the text of kJson values, and give it.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace winnow {

struct JsonEdit {
  std::string_view part;  // Of the document.
  std::string text;       // To go in its place. If it is empty, `part` is an item that is removed.
};

// Edits may be in any order. Of two at one place the first is made, and one that lies within
// another is left out, so `edits` ends up with those that were made. Fails if the result is nested
// too deeply, or is longer than `bytes_max`.
Result<std::string> EditJson(std::string_view json, std::vector<JsonEdit>& edits,
                             std::size_t bytes_max);

// As RFC 7396 defines it.
std::string MergeJson(std::string_view target, std::string_view patch);

std::vector<std::string_view> JsonElements(std::string_view array);
std::string JsonArrayOf(std::span<const std::string_view> elements);

struct JsonStyle {
  std::string_view indent;   // For each level.
  std::string_view newline;  // Before each item, and before a closing bracket.
  std::string_view space;    // After a key.
};

// Fails if the result is longer than `bytes_max`.
Result<std::string> StyleJson(std::string_view json, const JsonStyle& style, std::size_t bytes_max);

}  // namespace winnow
