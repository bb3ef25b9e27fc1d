#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "text/postings.h"
#include "text/text_work.h"

namespace winnow {

// Reads one term's postings, a block at a time. It moves in either direction, and is quickest going
// forwards. Each of a block's arrays is unpacked only if it is asked for.
class PostingCursor {
 public:
  // Both must outlive it, and `postings` has rows.
  PostingCursor(const Postings& postings, TextLedger& ledger)
      : postings_(&postings), ledger_(&ledger), last_block_(postings.block_count() - 1) {}
  PostingCursor(PostingCursor&&) = default;

  [[nodiscard]] std::uint32_t last_block() const { return last_block_; }

  // The block where `row` would be. These three read only the table of blocks.
  std::uint32_t FindBlock(std::uint32_t row);
  // The last block has all the rows from there on.
  [[nodiscard]] std::uint32_t LastRowOf(std::uint32_t block) const {
    if (block == last_block_) return kNoTextRow - 1;
    return LoadUnaligned<std::uint32_t>(EntryOf(block) + offsetof(PostingBlock, last_row));
  }
  [[nodiscard]] Impacts ImpactsOf(std::uint32_t block) const {
    if (block == last_block_) return postings_->last.impacts;
    return LoadUnaligned<Impacts>(EntryOf(block) + offsetof(PostingBlock, impacts));
  }

  void Load(std::uint32_t block) {
    if (block != loaded_) Unpack(block);
  }
  [[nodiscard]] bool IsLoaded(std::uint32_t block) const { return block == loaded_; }

  // The rest are of the loaded block. Past size(), its rows are kNoTextRow.
  [[nodiscard]] std::uint32_t size() const { return size_; }
  [[nodiscard]] std::uint32_t row(std::size_t index) const { return rows_[index]; }
  // The index of the first row from `row` on, if `row` is at most LastRowOf() the block. It is
  // below 128, so after a last block of 128 it may be of an earlier row.
  [[nodiscard]] std::uint32_t Search(std::uint32_t row) const {
    std::uint32_t at = 0;
#pragma GCC unroll 7
    for (std::uint32_t step = kPackedBlockSize / 2; step > 0; step /= 2) {
      at += rows_[at + step - 1] < row ? step : 0;
    }
    return at;
  }
  // How many rows are below `row`, which may be any.
  [[nodiscard]] std::uint32_t CountBelow(std::uint32_t row) const {
    if (rows_[0] >= row) return 0;
    return rows_[size_ - 1] < row ? size_ : Search(row);
  }
  // Each less 1.
  const UnpackedBlock& Counts() {
    if (!has_counts_) UnpackCounts();
    return counts_;
  }
  void AppendPositions(std::uint32_t index, std::vector<std::uint32_t>& positions) {
    if (!has_positions_) FindPositions();
    if (positions_ == nullptr) return;
    std::uint32_t position = 0;
    for (std::uint32_t at = ends_[index] - counts_[index] - 1; at < ends_[index]; ++at) {
      position += ReadPackedRun(positions_, at, entry_.position_bits) + 1;
      positions.push_back(position);
    }
  }

  // Calls visit(i, index) for each of the ascending `rows` that has the term, with its block
  // loaded.
  template <class Visit>
  void ForEachOf(std::span<const std::uint32_t> rows, Visit visit) {
    for (auto wanted = rows.begin(); wanted != rows.end();) {
      Load(FindBlock(*wanted));
      const std::uint32_t index = Search(*wanted);
      if (rows_[index] < *wanted) return;
      if (rows_[index] == *wanted) visit(static_cast<std::size_t>(wanted - rows.begin()), index);
      ++wanted;
      if (wanted != rows.end() && *wanted < rows_[index]) {
        wanted = std::lower_bound(wanted, rows.end(), rows_[index]);
      }
    }
  }

  // Calls visit(row) for each row in [begin, end).
  template <class Visit>
  void ForEachRow(std::uint32_t begin, std::uint32_t end, Visit visit) {
    for (std::uint32_t block = FindBlock(begin);; ++block) {
      Load(block);
      for (std::uint32_t i = CountBelow(begin), stop = CountBelow(end); i < stop; ++i) {
        visit(rows_[i]);
      }
      if (LastRowOf(block) >= end - 1) return;
    }
  }

 private:
  // Of rows and counts, or of positions.
  struct Run {
    Trail trail;
    std::vector<std::byte> copy;  // Of the loaded block's, unless the section is mapped.
  };

  [[nodiscard]] const std::byte* EntryOf(std::uint32_t block) const {
    return postings_->blocks + std::size_t{block} * sizeof(PostingBlock);
  }
  // Null after a failure.
  const std::byte* Fetch(Run& run, std::uint64_t offset, std::size_t bytes);
  // Of the loaded block, given the last row of the one before.
  [[nodiscard]] bool AreRowsSound(std::uint32_t before) const;
  void Unpack(std::uint32_t block);
  void UnpackCounts();
  void FindPositions();

  const Postings* postings_;
  TextLedger* ledger_;
  std::uint32_t last_block_;
  std::uint32_t found_ = 0;  // By the last FindBlock().
  std::uint32_t loaded_ = ~0U;
  std::uint32_t size_ = 0;  // 0 after a failure.
  bool has_counts_ = false;
  bool has_positions_ = false;
  PostingBlock entry_{};
  const std::byte* packed_counts_ = nullptr;
  const std::byte* positions_ = nullptr;
  Run rows_run_;
  Run positions_run_;
  UnpackedBlock rows_;
  UnpackedBlock counts_;
  UnpackedBlock ends_;  // Of each row's positions in the run.
};

}  // namespace winnow
