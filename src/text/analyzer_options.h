#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/result.h"

namespace winnow {

// How the text of one field becomes words. Letters, digits and `_` make words, which are always
// normalised and folded to one case. Chinese, Japanese and Korean text gives a word for each
// character, and a run of those in a query is a phrase.
struct AnalyzerOptions {
  std::string stemmer;                   // As Snowball names it, such as "english". Empty: none.
  std::vector<std::string> stop_words;   // They are not indexed, but keep their positions.
  std::string word_punctuation;          // ASCII marks that join letters rather than part them.
  std::uint32_t word_length_min = 1;     // In characters. Shorter words count as stop words.
  std::uint32_t stemmed_length_min = 1;  // Likewise. Shorter words are their own stems.
  bool keeps_accents = false;
  bool keeps_exact_words = false;  // A word is indexed as written too, beside its stem.
  // A text is what AppendLexeme() writes, and the text of a query's word is one lexeme. Neither is
  // split or folded.
  bool reads_lexemes = false;

  // Fails, naming the cause, if there is no such stemmer or a limit is passed.
  [[nodiscard]] Result<void> Check() const;

  // Stored member by member.
  void Write(ByteWriter& out) const;
  static AnalyzerOptions Read(ByteReader& in);

  friend bool operator==(const AnalyzerOptions&, const AnalyzerOptions&) = default;
};

// Positions are from 1, and must not go down, nor repeat for one lexeme. A lexeme is not empty, and
// has no zero byte. Stored as: u8 0 | u16 position | lexeme.
void AppendLexeme(std::string_view lexeme, std::uint16_t position, std::string& text);

// The built-in list for a language code such as "en".
Result<std::vector<std::string>> StopWordsOf(std::string_view language);

}  // namespace winnow
