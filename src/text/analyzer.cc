#include "text/analyzer.h"

namespace winnow {

Analyzer::Analyzer(const AnalyzerOptions& options)
    : tokenizer_(options),
      word_length_min_(options.word_length_min),
      stemmed_length_min_(options.stemmed_length_min),
      has_stop_words_(!options.stop_words.empty() || options.word_length_min > 1),
      has_exact_terms_(options.keeps_exact_words && !options.stemmer.empty()) {
  for (const std::string& stop_word : options.stop_words) {
    tokenizer_.Start(stop_word);
    for (TextWord word{}; tokenizer_.Next(word);) stop_words_.Add(TermKey(word.written));
  }
  tokenizer_.Start({});
}

Result<Analyzer> Analyzer::Open(const AnalyzerOptions& options) {
  Analyzer analyzer(options);
  if (!options.stemmer.empty()) {
    WINNOW_ASSIGN(analyzer.stemmer_, Stemmer::Open(options.stemmer));
  }
  return analyzer;
}

bool Analyzer::IsStopWord(const TextWord& word) const {
  if (word_length_min_ > 1 && !word.is_ideograph &&
      CountCharacters(word.written) < word_length_min_) {
    return true;
  }
  return stop_words_.Find(TermKey(word.written)) != TermTable::kAbsent;
}

std::string_view Analyzer::ExactTermOf(std::string_view written) {
  if (!has_exact_terms_) return written;
  exact_.assign(1, kExactWordMark);
  exact_ += written;
  return exact_;
}

Result<std::vector<AnalyzedWord>> AnalyzeText(const AnalyzerOptions& options,
                                              std::string_view text) {
  WINNOW_ASSIGN(Analyzer analyzer, Analyzer::Open(options));
  std::vector<AnalyzedWord> words;
  analyzer.tokenizer().Start(text);
  TextWord word{};
  for (std::uint32_t position = 1; analyzer.tokenizer().Next(word); ++position) {
    if (analyzer.IsStopWord(word)) continue;
    words.push_back(
        {position, std::string(word.written), std::string(analyzer.TermOf(word.written))});
  }
  return words;
}

}  // namespace winnow
