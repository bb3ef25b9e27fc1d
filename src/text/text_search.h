#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/memory_budget.h"
#include "base/stop_signal.h"
#include "text/field_index.h"
#include "text/term_scorer.h"
#include "text/text_plan.h"

namespace winnow {

// The terms that one wildcard or fuzzy word may stand for in one field, and all of a query's.
inline constexpr std::size_t kWordExpansionsMax = 8192;
inline constexpr std::size_t kQueryExpansionsMax = 65536;

inline constexpr double kManticoreDamping = 1.2;

struct SearchedPart {
  std::uint32_t rows;
  std::vector<std::shared_ptr<const FieldIndex>> fields;  // A null one is empty in every row.
};

struct Keyword {
  std::string word;
  std::uint64_t rows;  // That have it in any field.
  std::uint64_t occurrences;
};

// A query, with its terms found in every part of a table and weighed by the statistics of them all.
// It never changes, and any thread may use it. A TextMatcher runs it.
//
// Under Ranker::kOkapi a word scores idf * 2.2 * tf / (tf + 1.2 * (0.25 + 0.75 * length / mean)) in
// each field, with idf = ln(1 + (N - n + 0.5) / (n + 0.5)) and lengths that count stop words. A
// phrase of plain words scores as one word that has the sum of their idf. The terms of a pattern
// share the idf of the commonest, over one more than their edits.
class TextSearch {
 public:
  struct Expansion {
    Postings postings;
    std::uint8_t edits;
  };

  // The analyzers and the streams are needed only during the call.
  static Result<std::shared_ptr<const TextSearch>> Open(const TextQuery& query, Ranker ranker,
                                                        std::vector<SearchedField> fields,
                                                        std::vector<SearchedPart> parts,
                                                        const MemoryBudget& budget,
                                                        const PartStreams& reads,
                                                        const StopSignal& stop);
  TextSearch(TextPlan plan, Ranker ranker, std::vector<SearchedPart> parts,
             const MemoryBudget& budget);

  // It may read postings, and leaves out a word whose postings are damaged.
  [[nodiscard]] std::vector<Keyword> keywords(const PartStreams& reads) const;

  // The rest are for matchers.
  [[nodiscard]] const TextPlan& plan() const { return plan_; }
  [[nodiscard]] Ranker ranker() const { return ranker_; }
  [[nodiscard]] const SearchedPart& part(std::uint32_t number) const { return parts_[number]; }
  // Each has rows.
  [[nodiscard]] std::span<const Expansion> ExpansionsOf(std::uint32_t term,
                                                        std::uint32_t part) const {
    const std::size_t at = term * parts_.size() + part;
    return std::span(expansions_).subspan(starts_[at], starts_[at + 1] - starts_[at]);
  }

  // Under Okapi it gives the leaf's score. Under the other rankers a row scores at most the sum of
  // what its leaves give and score_offset().
  [[nodiscard]] TermScorer ScorerOf(std::uint32_t leaf, std::uint8_t edits) const;
  [[nodiscard]] double score_offset() const;
  [[nodiscard]] ScoreGrid grid() const { return grid_; }

  [[nodiscard]] double field_weight(std::uint32_t field) const { return fields_[field].weight; }
  // As Manticore's rankers define it, times the word's boost.
  [[nodiscard]] double word_idf(std::uint32_t word) const { return word_idfs_[word]; }

 private:
  struct FieldStatistics {
    double weight;
    double mean_length;
  };
  struct TermStatistics {
    std::uint64_t rows = 0;  // Of its commonest expansion.
    std::size_t expansions = 0;
  };

  Result<void> FindTerms(const PartStreams& reads, const StopSignal& stop);
  Result<TermStatistics> FindTerm(const PlannedTerm& term, std::size_t uses,
                                  const PartStreams& reads, const StopSignal& stop);
  Result<void> Weigh(std::span<const SearchedField> fields, const PartStreams& reads,
                     const StopSignal& stop);
  [[nodiscard]] Result<TermCount> CountWord(const PlannedWord& word,
                                            const PartStreams& reads) const;

  TextPlan plan_;
  Ranker ranker_;
  std::vector<SearchedPart> parts_;
  std::uint64_t rows_ = 0;
  std::vector<Expansion> expansions_;  // By term, and then by part.
  std::vector<std::size_t> starts_;
  std::vector<FieldStatistics> fields_;
  std::vector<TermStatistics> terms_;
  std::vector<TermCount> word_counts_;  // These two only under Manticore's rankers.
  std::vector<double> word_idfs_;
  ScoreGrid grid_;
  Reservation reservation_;
};

}  // namespace winnow
