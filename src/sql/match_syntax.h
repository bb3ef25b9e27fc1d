// The language within Manticore's MATCH('...').
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "text/text_query.h"

namespace winnow::sql {

struct MatchRules {
  std::span<const std::string_view> fields;
  bool any_word_will_do = false;  // A space means OR.
  bool allows_only_negations = false;
  bool has_single_wildcards = false;  // ? and % are wildcards, as * always is.
  std::uint8_t edits = 0;             // For the words that name none, and fewer for short ones.
};

// Whether it asks for nothing, and so keeps every row.
bool IsBlankMatch(std::string_view text);

// An error names its place in `text`.
Result<TextQuery> ParseMatch(std::string_view text, const MatchRules& rules);

}  // namespace winnow::sql
