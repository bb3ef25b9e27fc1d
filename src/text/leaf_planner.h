#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "text/analyzer.h"
#include "text/text_plan.h"

namespace winnow {

// Analyses the words of a query for each field, and adds them to a plan as leaves, terms and words.
class LeafPlanner {
 public:
  // Both must outlive it.
  LeafPlanner(std::span<const SearchedField> fields, TextPlan& plan)
      : fields_(fields), plan_(plan), analyzers_(fields.size()), places_(fields.size()) {}

  // For each field, a kPhrase of the leaves of a kWords or a kAnyWord, with gaps for stop words. It
  // is kNothing in a field that is not searched.
  Result<std::vector<PlanNode>> Plan(const TextQuery& words);

  // For each field, the place of the last word so far.
  std::vector<std::uint32_t>& places() { return places_; }

 private:
  struct TypedWord {
    std::string written;
    std::size_t begin;
    std::size_t end;
    bool is_ideograph;
    bool has_wildcards;
  };

  Result<Analyzer*> AnalyzerOf(std::uint32_t field);
  // Into typed_. A word with nothing written is any word.
  Result<void> Split(const TextQuery& words, Tokenizer& tokenizer);
  void ResolveLoneWildcards();
  Result<void> PlanField(const TextQuery& words, std::uint32_t field, PlanNode* phrase);
  void AddTerm(PlannedTerm term, const TypedWord& typed, float boost, PlannedLeaf* leaf);

  std::span<const SearchedField> fields_;
  TextPlan& plan_;
  std::vector<std::shared_ptr<Analyzer>> analyzers_;  // Made on first use, and shared if equal.
  std::vector<std::uint32_t> places_;
  std::size_t planned_ = 0;
  TermTable term_numbers_;
  TermTable word_numbers_;
  std::vector<TypedWord> typed_;
  // What fields make of the same bytes of one kWords is one word.
  std::map<std::pair<std::size_t, std::size_t>, std::uint32_t> words_by_bytes_;
};

}  // namespace winnow
