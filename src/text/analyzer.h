#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/utf8.h"
#include "text/analyzer_options.h"
#include "text/stemmer.h"
#include "text/term_table.h"
#include "text/tokenizer.h"

namespace winnow {

// Raise it when the same text and options would give other terms.
inline constexpr std::uint32_t kAnalyzerVersion = 1;

// It starts the term of a word that is indexed as written beside its stem.
inline constexpr char kExactWordMark = '\1';

// Turns text into the terms that are indexed. One thread at a time may use it.
class Analyzer {
 public:
  static Result<Analyzer> Open(const AnalyzerOptions& options);

  Tokenizer& tokenizer() { return tokenizer_; }

  [[nodiscard]] bool IsStopWord(const TextWord& word) const;
  // These two are valid as long as `written` is, until either is next called.
  std::string_view TermOf(std::string_view written) {
    return stemmer_ && IsStemmed(written) ? stemmer_->Stem(written) : written;
  }
  std::string_view ExactTermOf(std::string_view written);

  [[nodiscard]] bool stems() const { return stemmer_.has_value(); }
  [[nodiscard]] bool has_exact_terms() const { return has_exact_terms_; }

  // Calls visit(term, position) for each term, in order, and returns the number of words.
  // Positions are from 1, and both they and that number count stop words.
  template <class Visit>
  std::uint32_t ForEachTerm(std::string_view text, Visit visit) {
    std::uint32_t position = 0;
    tokenizer_.Start(text);
    for (TextWord word{}; tokenizer_.Next(word);) {
      position = word.position != 0 ? word.position : position + 1;
      if (has_stop_words_ && IsStopWord(word)) continue;
      visit(TermOf(word.written), position);
      if (has_exact_terms_) visit(ExactTermOf(word.written), position);
    }
    return position;
  }

 private:
  static constexpr std::size_t kStemmedBytesMax = 128;

  explicit Analyzer(const AnalyzerOptions& options);

  [[nodiscard]] bool IsStemmed(std::string_view written) const {
    return written.size() <= kStemmedBytesMax &&
           (stemmed_length_min_ <= 1 || CountCharacters(written) >= stemmed_length_min_);
  }

  Tokenizer tokenizer_;
  std::optional<Stemmer> stemmer_;
  TermTable stop_words_;
  std::uint32_t word_length_min_;
  std::uint32_t stemmed_length_min_;
  bool has_stop_words_;
  bool has_exact_terms_;
  std::string exact_;
};

struct AnalyzedWord {
  std::uint32_t position;  // From 1.
  std::string written;     // Folded, but not stemmed.
  std::string term;
};

// Stop words are left out.
Result<std::vector<AnalyzedWord>> AnalyzeText(const AnalyzerOptions& options,
                                              std::string_view text);

}  // namespace winnow
