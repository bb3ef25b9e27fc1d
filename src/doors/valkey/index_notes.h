// What FT.CREATE notes of a declaration, for FT.INFO and the searches.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "table/schema.h"

namespace winnow::valkey {

inline constexpr std::array<std::string_view, 3> kElementNames = {"FLOAT32", "FLOAT16", "BFLOAT16"};
inline constexpr std::array<std::string_view, 3> kMetricNames = {"L2", "IP", "COSINE"};
// None changes what is stored. Queries leave out a field that is NOINDEX.
inline constexpr std::array<std::string_view, 6> kFieldFlags = {
    "SORTABLE", "UNF", "NOINDEX", "WITHSUFFIXTRIE", "INDEXEMPTY", "INDEXMISSING"};

inline constexpr std::string_view kDefaultPunctuation = R"(,.<>{}[]"':;!@#$%^&*()-+=~/\|?`)";
inline constexpr std::string_view kDefaultStopWords =
    "a\nan\nand\nare\nas\nat\nbe\nbut\nby\nfor\nif\nin\ninto\nis\nit\nno\nnot\nof\non\nor\nsuch\n"
    "that\nthe\ntheir\nthen\nthere\nthese\nthey\nthis\nto\nwas\nwill\nwith\n";

inline std::string_view NoteOf(const Notes& notes, std::string_view name,
                               std::string_view otherwise = {}) {
  const auto found = notes.find(name);
  return found == notes.end() ? otherwise : found->second;
}

// A list is a line for each word.
inline std::string JoinNote(const std::vector<std::string>& words) {
  std::string note;
  for (const std::string& word : words) note.append(word).append("\n");
  return note;
}

inline std::vector<std::string> SplitNote(std::string_view note) {
  std::vector<std::string> words;
  for (; !note.empty(); note.remove_prefix(words.back().size() + 1))
    words.emplace_back(note.substr(0, note.find('\n')));
  return words;
}

}  // namespace winnow::valkey
