#pragma once

#include <cstdint>
#include <string>

#include "base/arena.h"
#include "text/postings.h"
#include "text/varint.h"

namespace winnow {

// What the GrowingPostings of one field share.
struct PostingStore {
  Arena blocks;
  std::size_t open_bytes = 0;
  RowLengths lengths;  // Of every row that has been added to any of them.
  PlainPostings plain;
  std::string packed;
};

// One term's postings in memory. Full blocks are packed as in a file, and never change. The last is
// open: for each occurrence, a varint of twice the gap from the last position or, if it starts a
// row, of twice the gap from the last row plus 1, and then one of the position.
class GrowingPostings {
 public:
  // In order.
  void Add(std::uint32_t row, std::uint32_t position, PostingStore& store) {
    const std::size_t capacity = open_.capacity();
    if (row == last_row_) {
      AppendVarint(2 * std::uint64_t{position - last_position_}, open_);
    } else {
      if (rows_ % kPackedBlockSize == 0 && rows_ != 0) Seal(store);
      AppendVarint(2 * std::uint64_t{row - last_row_} + 1, open_);
      AppendVarint(position, open_);
      last_row_ = row;
      ++rows_;
    }
    last_position_ = position;
    store.open_bytes += open_.capacity() - capacity;
  }

  // Those below `end`. A copy of this object will do, as long as the store lives.
  [[nodiscard]] Postings Read(std::uint32_t end, RowLengths lengths) const;

 private:
  void Seal(PostingStore& store);
  void Unpack(std::uint32_t end, PlainPostings& plain) const;
  [[nodiscard]] std::uint32_t sealed() const {
    return rows_ == 0 ? 0 : static_cast<std::uint32_t>((rows_ - 1) / kPackedBlockSize);
  }
  [[nodiscard]] std::uint32_t RowBefore(std::uint32_t block) const {
    return block == 0 ? kNoTextRow : blocks_[block - 1].last_row;
  }

  std::string open_;
  std::uint32_t last_row_ = kNoTextRow;
  std::uint32_t last_position_ = 0;
  std::uint32_t rows_ = 0;
  // These are of the sealed blocks. The table has room for a power of two, and is copied to grow.
  Impacts impacts_{};
  std::uint64_t occurrences_ = 0;
  PostingBlock* blocks_ = nullptr;
};

}  // namespace winnow
