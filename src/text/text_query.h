// What every door asks of text. It holds words as they were typed, since each field analyses them
// in its own way.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace winnow {

inline constexpr std::size_t kTextFieldsMax = 256;
inline constexpr std::size_t kTextQueryDepthMax = 64;
inline constexpr std::size_t kTextQueryNodesMax = 4096;

// A part that has only stop words is left out of its parent, and a query of nothing else matches no
// row. Those from kPhrase on are about positions, and hold within one field.
struct TextQuery {
  enum class Kind : std::uint8_t {
    kWords,  // `text`. If that analyses to several words, as IT-500 may, they are a phrase.
    kAnd,
    kOr,
    kNot,        // The rows that its one part does not match.
    kMaybe,      // The first part. The others only add to its score.
    kQuorum,     // At least `number` of the parts, or all if there are fewer.
    kPhrase,     // The parts, one right after another.
    kAnyWord,    // Within a phrase, one word of any kind.
    kProximity,  // All the parts, with fewer than `number` other words among them.
    kBefore,     // The parts in that order, at any distance.
    kNear,       // Two parts in either order, with fewer than `number` words between them.
    kNotNear,    // The first of two parts, where the second is not near it in that sense.
  };

  Kind kind = Kind::kAnd;
  std::uint32_t number = 0;
  std::vector<TextQuery> parts;
  bool is_ordered = false;  // Of kProximity: only in the order of its parts.

  // The rest are of kWords.
  std::string text;
  std::vector<std::uint32_t> fields;  // Places among the search's fields, ascending. Empty: all.
  std::uint32_t position_max = 0;     // Only among that many first words of a field. 0: anywhere.
  // In `text`, * is any characters, ? is one, and % is one or none. A backslash makes the next
  // plain.
  bool has_wildcards = false;
  std::uint8_t edits = 0;  // Also the words within that Levenshtein distance, up to 3.
  bool swaps = false;      // Two neighbouring letters that change places are one edit.
  bool is_exact = false;   // Not stemmed. In a field that is, it needs keeps_exact_words.
  bool starts_field = false;
  bool ends_field = false;
  float boost = 1;
};

// How a matching row is scored. All but the first give integers, as Manticore defines them.
enum class Ranker : std::uint8_t {
  kOkapi,  // BM25 with k1 = 1.2 and b = 0.75, for each field, times its weight and summed.
  kNone,
  kManticoreBm25,
  kProximityBm25,
};

struct HighlightOptions {
  std::string before_match = "<b>";
  std::string after_match = "</b>";
  std::string snippet_separator = " ... ";
  std::uint32_t characters_max = 256;  // Of the text that is shown. 0: all of it.
  std::uint32_t words_around = 5;
  std::uint32_t snippets_max = 0;  // 0: any number.
  bool escapes_html = false;       // In the text, but not in the three strings above.
};

}  // namespace winnow
