// A text query after analysis: its words as each field indexes them, with stop words resolved.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "text/analyzer_options.h"
#include "text/text_query.h"

namespace winnow {

// Of the words of a query, each counted once for every field.
inline constexpr std::size_t kPlannedWordsMax = 65536;
inline constexpr std::size_t kProximityPartsMax = 256;
inline constexpr double kTextWeightMax = 1e9;  // Of a field, or a word's boost.
inline constexpr std::uint32_t kNoPlannedTerm = ~0U;

struct SearchedField {
  const AnalyzerOptions* analyzer;
  double weight;
};

// What is looked up in one field: a term, the terms that fit a pattern, or both.
struct PlannedTerm {
  std::uint32_t field;
  std::string text;
  std::string pattern;  // For a TermPattern, with `edits`.
  std::uint8_t edits = 0;
  bool swaps = false;
  std::uint32_t word = 0;  // The first that has it.
};

// A distinct word of the query.
struct PlannedWord {
  std::string text;
  std::vector<std::uint32_t> terms;  // In every field, even those where it is not searched.
  float boost = 1;
};

// One word of the query, in one field.
struct PlannedLeaf {
  [[nodiscard]] bool is_gap() const { return term == kNoPlannedTerm; }
  [[nodiscard]] bool is_placed() const { return position_max != 0 || starts_field || ends_field; }

  std::uint32_t field = 0;
  std::uint32_t term = kNoPlannedTerm;  // A gap in a phrase has none, and any word fills it.
  std::uint32_t word = 0;
  std::uint32_t place = 0;  // Its position in the query.
  std::uint32_t position_max = 0;
  float boost = 1;
  bool starts_field = false;
  bool ends_field = false;
  bool is_stop_word = false;
  bool is_whole_word = false;  // Each term of its word is a leaf of the same OR.
};

struct PlanNode {
  enum class Kind : std::uint8_t {
    kNothing,
    kLeaf,  // `number` says which.
    kAnd,
    kQuorum,  // An OR has 1 for `number`.
    kNot,
    kMaybe,
    kPlaced,  // Its one part is matched by positions, in the field `number`.
    // These are only within a kPlaced, which has no kNot.
    kPhrase,
    kProximity,
    kBefore,
    kNear,
    kNotNear,
  };

  Kind kind = Kind::kNothing;
  std::uint32_t number = 0;
  std::vector<PlanNode> parts = {};
  bool is_ordered = false;  // Of kProximity.
};

struct TextPlan {
  PlanNode root;
  std::vector<PlannedLeaf> leaves;
  std::vector<PlannedTerm> terms;
  std::vector<PlannedWord> words;
};

Result<TextPlan> PlanText(const TextQuery& query, std::span<const SearchedField> fields);

}  // namespace winnow
