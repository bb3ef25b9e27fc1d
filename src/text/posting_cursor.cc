#include "text/posting_cursor.h"

#include <algorithm>
#include <numeric>

namespace winnow {

std::uint32_t PostingCursor::FindBlock(std::uint32_t row) {
  std::uint32_t low = 0;  // It is in [low, high].
  std::uint32_t high = found_;
  if (LastRowOf(found_) < row) {
    for (std::uint32_t step = 1; high != last_block_ && LastRowOf(high) < row; step *= 2) {
      low = high + 1;
      high = std::min(high + step, last_block_);
    }
  } else if (found_ == 0 || LastRowOf(found_ - 1) < row) {
    return found_;
  }
  while (low < high) {
    const std::uint32_t middle = (low + high) / 2;
    if (LastRowOf(middle) < row) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return found_ = low;
}

const std::byte* PostingCursor::Fetch(Run& run, std::uint64_t offset, std::size_t bytes) {
  constexpr std::uint64_t kFollowedBytes = 2 * kPageBytes;
  ledger_->work.bytes_read += bytes;
  const Section* section = postings_->section;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (section == nullptr) return reinterpret_cast<const std::byte*>(offset);
  const Extent list = postings_->list;
  if (offset > list.size || bytes > list.size - offset ||
      std::max({entry_.row_bits, entry_.count_bits, entry_.position_bits}) > 32 ||
      entry_.size == 0 || entry_.size > kPackedBlockSize) [[unlikely]] {
    ledger_->Record(section->Damaged("a block of postings is malformed"));
    return nullptr;
  }
  Lease words(*section, ledger_->reads);
  words.Follow(run.trail, list.offset + offset, list, kFollowedBytes);
  Result<const std::byte*> fetched = words.Keep({list.offset + offset, bytes}, run.copy);
  if (fetched) return *fetched;
  ledger_->Record(Fail(std::move(fetched.error())));
  return nullptr;
}

// Narrow gaps from a low row cannot wrap around, so then the last row speaks for all.
bool PostingCursor::AreRowsSound(std::uint32_t before) const {
  const std::span<const std::uint32_t> rows = std::span(rows_).first(size_);
  const std::uint32_t most = std::min(entry_.last_row, postings_->last.last_row);
  if (rows.back() > most || (loaded_ != 0 && before >= most)) return false;
  if (loaded_ != last_block_ && rows.back() != entry_.last_row) return false;
  return entry_.row_bits < 24 ||
         (rows[0] + 1 > before + 1 &&
          std::ranges::adjacent_find(rows, std::greater_equal()) == rows.end());
}

void PostingCursor::Unpack(std::uint32_t block) {
  entry_ = block == last_block_ ? postings_->last : LoadUnaligned<PostingBlock>(EntryOf(block));
  loaded_ = block;
  has_counts_ = has_positions_ = false;
  const std::size_t row_bytes = PackedBytes(entry_.size, entry_.row_bits);
  const std::byte* packed =
      Fetch(rows_run_, entry_.rows_offset, row_bytes + PackedBytes(entry_.size, entry_.count_bits));
  size_ = packed == nullptr ? 0 : entry_.size;
  packed_counts_ = packed == nullptr ? nullptr : packed + row_bytes;
  if (size_ != kPackedBlockSize) rows_.fill(0);
  UnpackBlock(packed, size_, entry_.row_bits, rows_);
  const std::uint32_t before = block == 0 ? kNoTextRow : LastRowOf(block - 1);
  SumGaps(rows_, size_, before, rows_);
  if (size_ != 0 && postings_->section != nullptr && !AreRowsSound(before)) [[unlikely]] {
    ledger_->Record(postings_->section->Damaged("a block of postings has too high a row"));
    size_ = 0;
  }
  std::fill(rows_.begin() + size_, rows_.end(), kNoTextRow);
  ledger_->work.postings_decoded += size_;
}

void PostingCursor::UnpackCounts() {
  if (size_ != kPackedBlockSize) counts_.fill(0);
  UnpackBlock(packed_counts_, size_, entry_.count_bits, counts_);
  has_counts_ = true;
  // Narrow counts cannot add up to much.
  if (entry_.count_bits <= 16 || postings_->section == nullptr) [[likely]]
    return;
  const std::uint64_t sum = std::accumulate(counts_.begin(), counts_.end(), std::uint64_t{size_});
  if (sum <= std::min<std::uint64_t>(postings_->occurrences, kNoTextRow)) return;
  ledger_->Record(postings_->section->Damaged("a block of postings has too high a count"));
  counts_.fill(0);
}

void PostingCursor::FindPositions() {
  SumGaps(Counts(), size_, 0, ends_);
  positions_ = Fetch(positions_run_, entry_.positions_offset,
                     PackedBytes(ends_[size_ - 1], entry_.position_bits));
  has_positions_ = true;
}

}  // namespace winnow
