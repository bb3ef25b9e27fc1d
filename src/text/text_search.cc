#include "text/text_search.h"

#include <algorithm>
#include <bitset>
#include <cmath>

#include "base/text.h"
#include "text/term_table.h"

namespace winnow {
namespace {

constexpr double kOkapiK1 = 1.2;
constexpr double kOkapiB = 0.75;
// Of a term in a part, with the cursors that read it.
constexpr std::size_t kExpansionBytes = 4096;

}  // namespace

TextSearch::TextSearch(TextPlan plan, Ranker ranker, std::vector<SearchedPart> parts,
                       const MemoryBudget& budget)
    : plan_(std::move(plan)),
      ranker_(ranker),
      parts_(std::move(parts)),
      reservation_(budget, MemoryUse::kQueries) {
  for (const SearchedPart& part : parts_) rows_ += part.rows;
}

Result<std::shared_ptr<const TextSearch>> TextSearch::Open(const TextQuery& query, Ranker ranker,
                                                           std::vector<SearchedField> fields,
                                                           std::vector<SearchedPart> parts,
                                                           const MemoryBudget& budget,
                                                           const PartStreams& reads,
                                                           const StopSignal& stop) {
  WINNOW_ASSIGN(TextPlan plan, PlanText(query, fields));
  auto search = std::make_shared<TextSearch>(std::move(plan), ranker, std::move(parts), budget);
  WINNOW_TRY(search->FindTerms(reads, stop));
  WINNOW_TRY(search->Weigh(fields, reads, stop));
  return std::shared_ptr<const TextSearch>(std::move(search));
}

Result<void> TextSearch::FindTerms(const PartStreams& reads, const StopSignal& stop) {
  expansions_.reserve(plan_.terms.size() * parts_.size());
  starts_.reserve(plan_.terms.size() * parts_.size() + 1);
  starts_.push_back(0);
  terms_.reserve(plan_.terms.size());
  // Each leaf reads its term with cursors of its own.
  std::vector<std::size_t> uses(plan_.terms.size());
  for (const PlannedLeaf& leaf : plan_.leaves) {
    if (!leaf.is_gap()) ++uses[leaf.term];
  }
  std::size_t expansions = 0;
  for (const PlannedTerm& term : plan_.terms) {
    const std::size_t times = std::max<std::size_t>(1, uses[terms_.size()]);
    WINNOW_ASSIGN(const TermStatistics found, FindTerm(term, times, reads, stop));
    terms_.push_back(found);
    expansions += times * found.expansions;
    if (expansions > kQueryExpansionsMax) {
      return Fail(ErrorCode::kInvalidInput,
                  "with '{}', the text query stands for more than the limit of {} indexed words",
                  plan_.words[term.word].text, WithCommas(kQueryExpansionsMax));
    }
  }
  return {};
}

Result<TextSearch::TermStatistics> TextSearch::FindTerm(const PlannedTerm& term, std::size_t uses,
                                                        const PartStreams& reads,
                                                        const StopSignal& stop) {
  std::uint64_t plain_rows = 0;
  TermTable expanded;
  std::vector<std::uint64_t> expanded_rows;
  const auto add = [&](std::string_view text, std::uint8_t edits,
                       Postings postings) -> Result<void> {
    if (edits == 0 && !term.text.empty()) return {};  // The plain term has its rows.
    const std::uint32_t number = expanded.Add(TermKey(text));
    if (number == kWordExpansionsMax) {
      return Fail(ErrorCode::kInvalidInput,
                  "'{}' stands for more than the limit of {} indexed words",
                  plan_.words[term.word].text, WithCommas(kWordExpansionsMax));
    }
    expanded_rows.resize(expanded.size());
    expanded_rows[number] += postings.rows;
    expansions_.push_back({std::move(postings), edits});
    return {};
  };
  for (std::uint32_t part = 0; part < parts_.size(); ++part) {
    const FieldIndex* index = parts_[part].fields[term.field].get();
    if (index != nullptr && !term.text.empty()) {
      WINNOW_ASSIGN(Postings postings, index->Find(term.text, reads(part)));
      plain_rows += postings.rows;
      if (postings.rows != 0) expansions_.push_back({std::move(postings), 0});
    }
    if (index != nullptr && !term.pattern.empty()) {
      TermPattern pattern(term.pattern, term.edits, term.swaps);
      WINNOW_TRY(index->ForEachMatch(pattern, add, stop, reads(part)));
    }
    std::size_t bytes = 0;
    for (const Expansion& found : std::span(expansions_).subspan(starts_.back())) {
      bytes += uses * kExpansionBytes + found.postings.copied_blocks.size();
    }
    starts_.push_back(expansions_.size());
    WINNOW_TRY(reservation_.Resize(reservation_.bytes() + bytes, "the text search"));
  }
  TermStatistics found{plain_rows, expanded.size() + (plain_rows == 0 ? 0U : 1U)};
  for (const std::uint64_t rows : expanded_rows) found.rows = std::max(found.rows, rows);
  return found;
}

Result<void> TextSearch::Weigh(std::span<const SearchedField> fields, const PartStreams& reads,
                               const StopSignal& stop) {
  const auto rows = static_cast<double>(rows_);
  fields_.reserve(fields.size());
  for (std::size_t field = 0; field < fields.size(); ++field) {
    std::uint64_t words = 0;
    for (const SearchedPart& part : parts_) {
      if (part.fields[field] != nullptr) words += part.fields[field]->words();
    }
    fields_.push_back({fields[field].weight, words == 0 ? 1 : static_cast<double>(words) / rows});
  }
  if (ranker_ == Ranker::kManticoreBm25 || ranker_ == Ranker::kProximityBm25) {
    for (const PlannedWord& word : plan_.words) {
      WINNOW_TRY(stop.Check());
      WINNOW_ASSIGN(const TermCount count, CountWord(word, reads));
      word_counts_.push_back(count);
      const auto n = static_cast<double>(count.rows);
      const double idf =
          count.rows == 0 ? 0 : std::log((rows - n + 1) / n) / (2 * std::log(rows + 1));
      word_idfs_.push_back(idf / static_cast<double>(plan_.words.size()) * word.boost);
    }
  }
  double total = 0;
  for (std::uint32_t leaf = 0; leaf < plan_.leaves.size(); ++leaf) {
    if (plan_.leaves[leaf].is_gap()) continue;
    const TermScorer scorer = ScorerOf(leaf, 0);
    total += (scorer.base + scorer.weight) *
             static_cast<double>(terms_[plan_.leaves[leaf].term].expansions);
  }
  grid_ = ScoreGrid::Above(total);
  return {};
}

Result<TermCount> TextSearch::CountWord(const PlannedWord& word, const PartStreams& reads) const {
  TermCount total;
  std::vector<const Postings*> lists;
  for (std::uint32_t part = 0; part < parts_.size(); ++part) {
    lists.clear();
    for (const std::uint32_t term : word.terms) {
      for (const Expansion& each : ExpansionsOf(term, part)) lists.push_back(&each.postings);
    }
    WINNOW_ASSIGN(const TermCount count, CountUnion(lists, parts_[part].rows, reads(part)));
    total.rows += count.rows;
    total.occurrences += count.occurrences;
  }
  return total;
}

std::vector<Keyword> TextSearch::keywords(const PartStreams& reads) const {
  std::vector<Keyword> keywords;
  for (std::size_t word = 0; word < plan_.words.size(); ++word) {
    const Result<TermCount> count = word_counts_.empty() ? CountWord(plan_.words[word], reads)
                                                         : Result<TermCount>(word_counts_[word]);
    if (count) keywords.push_back({plan_.words[word].text, count->rows, count->occurrences});
  }
  return keywords;
}

TermScorer TextSearch::ScorerOf(std::uint32_t leaf, std::uint8_t edits) const {
  const PlannedLeaf& planned = plan_.leaves[leaf];
  const FieldStatistics& field = fields_[planned.field];
  TermScorer scorer{.grid = grid_};
  if (ranker_ == Ranker::kOkapi) {
    const auto n = static_cast<double>(terms_[planned.term].rows);
    const double idf = std::log(1 + (static_cast<double>(rows_) - n + 0.5) / (n + 0.5));
    scorer.weight = idf * (kOkapiK1 + 1) * field.weight * planned.boost / (1 + edits);
    scorer.damping = kOkapiK1 * (1 - kOkapiB);
    scorer.length_damping = kOkapiK1 * kOkapiB / field.mean_length;
  } else if (ranker_ != Ranker::kNone) {
    // The word's count is over all its terms, and tf / (tf + k) of a sum is at most the sum of
    // those.
    const double most = 1000 * std::max(word_idfs_[planned.word], 0.0);
    (planned.is_whole_word ? scorer.weight : scorer.base) = most;
    scorer.damping = kManticoreDamping;
    if (ranker_ == Ranker::kProximityBm25) scorer.base += 1000 * field.weight;
  }
  return scorer;
}

double TextSearch::score_offset() const {
  if (ranker_ == Ranker::kOkapi) return 0;
  if (ranker_ == Ranker::kNone) return 1;
  double offset = 500;
  std::bitset<kTextFieldsMax> counted;
  for (const PlannedLeaf& leaf : plan_.leaves) {
    if (ranker_ != Ranker::kManticoreBm25 || counted[leaf.field]) continue;
    counted[leaf.field] = true;
    offset += 1000 * fields_[leaf.field].weight;
  }
  return offset + (offset + grid_.top) * 0x1p-30;  // The ranker rounds otherwise than the grid.
}

}  // namespace winnow
