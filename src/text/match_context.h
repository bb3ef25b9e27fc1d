#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "text/posting_cursor.h"
#include "text/text_search.h"

namespace winnow {

// A planned term's occurrences in a batch of rows, over all of its expansions.
class TermOccurrences {
 public:
  static constexpr std::size_t kBatchRows = 256;

  TermOccurrences(std::span<const TextSearch::Expansion> expansions, TextLedger& ledger);

  // `rows` ascend.
  void Load(std::span<const std::uint32_t> rows, bool wants_positions);

  // These take an index into those rows.
  [[nodiscard]] std::uint32_t count(std::size_t i) const { return counts_[i]; }
  [[nodiscard]] std::span<const std::uint32_t> positions(std::size_t i) const {
    return {positions_.data() + ranges_[i].begin, positions_.data() + ranges_[i].end};
  }

 private:
  struct Range {
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  void MergePositions();

  std::vector<PostingCursor> cursors_;
  std::vector<std::uint32_t> counts_;
  std::vector<Range> ranges_;
  std::vector<std::uint32_t> positions_;
  std::vector<std::uint64_t> mixed_;  // Of several expansions: an index, above a position.
};

// What all that match one part for one thread share.
class MatchContext {
 public:
  // All must outlive it.
  MatchContext(const TextSearch& search, std::uint32_t part, ReadStream& reads,
               const StopSignal& stop)
      : search_(search), part_(part), stop_(stop), ledger_(reads) {}

  [[nodiscard]] const TextSearch& search() const { return search_; }
  [[nodiscard]] const TextPlan& plan() const { return search_.plan(); }
  [[nodiscard]] const StopSignal& stop() const { return stop_; }
  [[nodiscard]] std::uint32_t rows() const { return search_.part(part_).rows; }
  TextLedger& ledger() { return ledger_; }

  [[nodiscard]] std::span<const TextSearch::Expansion> ExpansionsOf(std::uint32_t term) const {
    return search_.ExpansionsOf(term, part_);
  }
  // Its start is null if the field is empty, or after a failure.
  RowLengths LengthsOf(std::uint32_t field);
  TermOccurrences& OccurrencesOf(std::uint32_t term) {
    if (term >= occurrences_.size() || occurrences_[term] == nullptr) AddOccurrences(term);
    return *occurrences_[term];
  }

 private:
  void AddOccurrences(std::uint32_t term);

  const TextSearch& search_;
  std::uint32_t part_;
  const StopSignal& stop_;
  TextLedger ledger_;
  std::vector<std::unique_ptr<TermOccurrences>> occurrences_;
};

}  // namespace winnow
