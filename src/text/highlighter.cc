#include "text/highlighter.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "text/analyzer.h"
#include "text/passages.h"
#include "text/span_matcher.h"
#include "text/term_pattern.h"

namespace winnow {

class Highlighter::State {
 public:
  State(TextPlan plan, std::span<const SearchedField> fields, HighlightOptions options)
      : plan_(std::move(plan)),
        options_(std::move(options)),
        fields_(fields.size()),
        positions_(plan_.terms.size()) {
    for (std::size_t i = 0; i < fields.size(); ++i) fields_[i].options = *fields[i].analyzer;
    AddMatchers(plan_.root);
    for (std::uint32_t number = 0; number < plan_.terms.size(); ++number) {
      const PlannedTerm& term = plan_.terms[number];
      FieldTerms& field = fields_[term.field];
      if (!term.pattern.empty()) {
        field.patterns.emplace_back(TermPattern(term.pattern, term.edits, term.swaps), number);
      }
      if (term.text.empty()) continue;
      const std::uint32_t text = field.texts.Add(TermKey(term.text));
      field.terms_of_text.resize(field.texts.size());
      field.terms_of_text[text].push_back(number);
    }
  }

  Result<Passages> Highlight(std::uint32_t place, std::string_view text) {
    FieldTerms& field = fields_[place];
    if (!field.analyzer) {
      WINNOW_ASSIGN(field.analyzer, Analyzer::Open(field.options));
    }
    FindWords(field, text);
    matched_.clear();
    const SpanMatcher::PositionsOf positions_of = [this](std::uint32_t term) {
      return std::span<const std::uint32_t>(positions_[term]);
    };
    for (SpanMatcher& matcher : field.matchers) {
      WINNOW_TRY(
          matcher.Match(positions_of, static_cast<std::uint32_t>(shown_at_.size()), &matched_));
    }
    if (matched_.empty()) return Passages{FormatStart(text, words_, options_), false};
    for (const MatchedWord& matched : matched_) {
      ShownWord& word = words_[shown_at_[matched.position - 1]];
      word.is_marked = true;
      if (matched.leaf != MatchedWord::kFillsGap) word.query_word = plan_.leaves[matched.leaf].word;
    }
    return Passages{FormatPassages(text, words_, options_), true};
  }

 private:
  struct FieldTerms {
    AnalyzerOptions options;
    std::optional<Analyzer> analyzer;  // Made on first use.
    TermTable texts;
    std::vector<std::vector<std::uint32_t>> terms_of_text;
    std::vector<std::pair<TermPattern, std::uint32_t>> patterns;
    std::vector<SpanMatcher> matchers;
  };

  void AddMatchers(const PlanNode& node) {
    if (node.kind == PlanNode::Kind::kLeaf) {
      fields_[plan_.leaves[node.number].field].matchers.emplace_back(plan_, node, nullptr);
    } else if (node.kind == PlanNode::Kind::kPlaced) {
      fields_[node.number].matchers.emplace_back(plan_, node.parts[0], nullptr);
    } else if (node.kind != PlanNode::Kind::kNot) {
      for (const PlanNode& part : node.parts) AddMatchers(part);
    }
  }

  void FindWords(FieldTerms& field, std::string_view text) {
    for (std::vector<std::uint32_t>& positions : positions_) positions.clear();
    words_.clear();
    shown_at_.clear();
    Analyzer& analyzer = *field.analyzer;
    analyzer.tokenizer().Start(text);
    for (TextWord word{}; analyzer.tokenizer().Next(word);) {
      // One character may fold to several words, as ½ does. They are shown as one.
      if (words_.empty() || word.begin >= words_.back().end) words_.push_back({word.begin, 0});
      words_.back().end = word.end;
      shown_at_.push_back(words_.size() - 1);
      if (analyzer.IsStopWord(word)) continue;
      AddTerm(field, analyzer.TermOf(word.written));
      if (analyzer.has_exact_terms()) AddTerm(field, analyzer.ExactTermOf(word.written));
    }
  }

  // Of the last word.
  void AddTerm(FieldTerms& field, std::string_view text) {
    const auto position = static_cast<std::uint32_t>(shown_at_.size());
    const auto add = [&](std::uint32_t term) {
      std::vector<std::uint32_t>& positions = positions_[term];
      if (positions.empty() || positions.back() != position) positions.push_back(position);
    };
    if (const std::uint32_t known = field.texts.Find(TermKey(text)); known != TermTable::kAbsent) {
      std::ranges::for_each(field.terms_of_text[known], add);
    }
    for (auto& [pattern, term] : field.patterns) {
      if (pattern.Test(text).matches) add(term);
    }
  }

  TextPlan plan_;
  HighlightOptions options_;
  std::vector<FieldTerms> fields_;
  std::vector<std::vector<std::uint32_t>> positions_;  // By term.
  std::vector<ShownWord> words_;
  std::vector<std::size_t> shown_at_;  // In words_, by position less 1.
  std::vector<MatchedWord> matched_;
};

Result<Highlighter> Highlighter::Open(const TextQuery& query, std::span<const SearchedField> fields,
                                      const HighlightOptions& options) {
  WINNOW_ASSIGN(TextPlan plan, PlanText(query, fields));
  return Highlighter(std::make_unique<State>(std::move(plan), fields, options));
}

Highlighter::Highlighter(std::unique_ptr<State> state) : state_(std::move(state)) {}
Highlighter::Highlighter(Highlighter&&) noexcept = default;
Highlighter& Highlighter::operator=(Highlighter&&) noexcept = default;
Highlighter::~Highlighter() = default;

Result<Highlighter::Passages> Highlighter::Highlight(std::uint32_t field, std::string_view text) {
  return state_->Highlight(field, text);
}

}  // namespace winnow
