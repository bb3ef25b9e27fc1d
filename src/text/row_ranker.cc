#include "text/row_ranker.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace winnow {

RowRanker::RowRanker(MatchContext& context)
    : context_(context),
      plan_(context.plan()),
      uses_lcs_(context.search().ranker() == Ranker::kProximityBm25),
      wants_(plan_.terms.size(), Want::kCounts),
      root_(Prepare(plan_.root)),
      counted_in_(plan_.words.size()) {
  std::array<std::uint32_t, kTextFieldsMax> leaves{};
  for (const PlannedLeaf& leaf : plan_.leaves) leaves[leaf.field] += leaf.is_gap() ? 0 : 1;
  for (const PlannedLeaf& leaf : plan_.leaves) {
    if (uses_lcs_ && !leaf.is_gap() && leaves[leaf.field] > 1) wants_[leaf.term] = Want::kPositions;
  }
}

RowRanker::Clause RowRanker::Prepare(const PlanNode& node) {
  Clause clause{&node, {}, {}, {}};
  if (node.kind == PlanNode::Kind::kPlaced) {
    clause.spans.emplace(plan_, node.parts[0], &context_.stop());
    clause.lengths = context_.LengthsOf(node.number);
    for (const std::uint32_t term : clause.spans->terms()) wants_[term] = Want::kPositions;
  } else {
    for (const PlanNode& part : node.parts) clause.parts.push_back(Prepare(part));
  }
  return clause;
}

void RowRanker::Rank(std::span<const std::uint32_t> rows, double* scores) {
  while (!rows.empty() && !context_.ledger().failure) {
    const auto batch = rows.first(std::min(rows.size(), TermOccurrences::kBatchRows));
    rows = rows.subspan(batch.size());
    for (std::uint32_t term = 0; term < wants_.size(); ++term) {
      context_.OccurrencesOf(term).Load(batch, wants_[term] == Want::kPositions);
    }
    for (index_ = 0; index_ < batch.size(); ++index_) {
      row_ = batch[index_];
      matched_.clear();
      *scores++ = Match(root_) ? ScoreMatched() : 0;
    }
    context_.ledger().work.rows_scored += batch.size();
    if (!rows.empty()) context_.ledger().Record(context_.stop().Check());
  }
}

bool RowRanker::Match(Clause& clause) {
  using enum PlanNode::Kind;
  const PlanNode& node = *clause.node;
  if (node.kind == kPlaced) return MatchPlaced(clause);
  if (node.kind == kLeaf) {
    const std::uint32_t term = plan_.leaves[node.number].term;
    const TermOccurrences& occurrences = context_.OccurrencesOf(term);
    if (occurrences.count(index_) == 0) return false;
    if (wants_[term] != Want::kPositions) {
      matched_.push_back({node.number, 0});
      return true;
    }
    for (const std::uint32_t position : occurrences.positions(index_)) {
      matched_.push_back({node.number, position});
    }
    return true;
  }
  const std::size_t before = matched_.size();
  std::size_t present = 0;
  for (Clause& part : clause.parts) {
    if (Match(part)) {
      ++present;
    } else if (node.kind == kAnd || (node.kind == kMaybe && present == 0)) {
      present = 0;
      break;
    }
  }
  const bool holds = node.kind == kNot ? present == 0 : present >= std::max(node.number, 1U);
  if (!holds) matched_.resize(before);
  return holds;
}

bool RowRanker::MatchPlaced(Clause& clause) {
  if (clause.lengths.start == nullptr || context_.ledger().failure) return false;
  Result<bool> holds = clause.spans->Match(
      [this](std::uint32_t term) { return context_.OccurrencesOf(term).positions(index_); },
      clause.lengths[row_], &matched_);
  if (holds) return *holds;
  context_.ledger().Record(Fail(std::move(holds.error())));
  return false;
}

double RowRanker::ScoreMatched() {
  // An alignment is a field, above a word's position less its place, above that place.
  constexpr int kPlaceBits = 18;
  constexpr int kFieldShift = 52;
  static_assert(kPlannedWordsMax < 1 << kPlaceBits);
  const TextSearch& search = context_.search();
  ++scored_;
  alignments_.clear();
  double relevance = 0;
  for (const MatchedWord& matched : matched_) {
    if (matched.leaf == MatchedWord::kFillsGap) continue;
    const PlannedLeaf& leaf = plan_.leaves[matched.leaf];
    const std::uint64_t shift = kPlannedWordsMax + matched.position - leaf.place;
    alignments_.push_back(std::uint64_t{leaf.field} << kFieldShift |
                          (uses_lcs_ ? shift << kPlaceBits | leaf.place : 0));
    if (std::exchange(counted_in_[leaf.word], scored_) == scored_) continue;
    double count = 0;
    for (const std::uint32_t term : plan_.words[leaf.word].terms) {
      count += context_.OccurrencesOf(term).count(index_);
    }
    relevance += search.word_idf(leaf.word) * count / (count + kManticoreDamping);
  }
  std::ranges::sort(alignments_);
  double fields = 0;
  for (std::size_t at = 0; at < alignments_.size();) {
    const std::uint64_t field = alignments_[at] >> kFieldShift;
    std::uint32_t lcs = 1;
    std::uint32_t run = 1;
    for (++at; at < alignments_.size() && alignments_[at] >> kFieldShift == field; ++at) {
      if (alignments_[at] == alignments_[at - 1]) continue;
      run = alignments_[at] >> kPlaceBits == alignments_[at - 1] >> kPlaceBits ? run + 1 : 1;
      lcs = std::max(lcs, run);
    }
    fields += lcs * search.field_weight(static_cast<std::uint32_t>(field));
  }
  return std::floor(1000 * fields) + std::trunc(1000 * (0.5 + relevance));
}

}  // namespace winnow
