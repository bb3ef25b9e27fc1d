#include "text/match_context.h"

#include <algorithm>

namespace winnow {

TermOccurrences::TermOccurrences(std::span<const TextSearch::Expansion> expansions,
                                 TextLedger& ledger) {
  cursors_.reserve(expansions.size());
  for (const TextSearch::Expansion& each : expansions) cursors_.emplace_back(each.postings, ledger);
}

void TermOccurrences::Load(std::span<const std::uint32_t> rows, bool wants_positions) {
  counts_.assign(rows.size(), 0);
  if (wants_positions) ranges_.assign(rows.size(), {});
  positions_.clear();
  mixed_.clear();
  for (PostingCursor& cursor : cursors_) {
    cursor.ForEachOf(rows, [&](std::size_t i, std::uint32_t index) {
      counts_[i] += cursor.Counts()[index] + 1;
      if (!wants_positions) return;
      ranges_[i].begin = positions_.size();
      cursor.AppendPositions(index, positions_);
      ranges_[i].end = positions_.size();
      if (cursors_.size() == 1) return;
      for (const std::uint32_t position : positions_) mixed_.push_back(i << 32 | position);
      positions_.clear();
    });
  }
  if (!mixed_.empty()) MergePositions();
}

void TermOccurrences::MergePositions() {
  std::ranges::sort(mixed_);
  mixed_.erase(std::unique(mixed_.begin(), mixed_.end()), mixed_.end());
  for (std::size_t at = 0; at < mixed_.size(); ++at) {
    Range& range = ranges_[mixed_[at] >> 32];
    if (at == 0 || mixed_[at] >> 32 != mixed_[at - 1] >> 32) range.begin = at;
    range.end = at + 1;
    positions_.push_back(static_cast<std::uint32_t>(mixed_[at]));
  }
}

RowLengths MatchContext::LengthsOf(std::uint32_t field) {
  const FieldIndex* index = search_.part(part_).fields[field].get();
  if (index == nullptr) return {};
  Result<RowLengths> lengths = index->Lengths(ledger_.reads);
  if (lengths) return *lengths;
  ledger_.Record(Fail(std::move(lengths.error())));
  return {};
}

void MatchContext::AddOccurrences(std::uint32_t term) {
  occurrences_.resize(plan().terms.size());
  occurrences_[term] = std::make_unique<TermOccurrences>(ExpansionsOf(term), ledger_);
}

}  // namespace winnow
