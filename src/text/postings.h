// A term's postings: the rows that have it, how often, and where. They are in blocks of 128 rows,
// and the last block has from 1 to 128. A block is three arrays, packed as in bit_packing.h:
//
//   rows       each less the one before it, less 1; the first follows the last of the block before
//   counts     each less 1
//   positions  one run, so that a row's can be read alone; each less the one before it in its row,
//              or 0, less 1
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/lease.h"
#include "text/bit_packing.h"
#include "text/impacts.h"

namespace winnow {

inline constexpr std::uint32_t kNoTextRow = ~0U;

// How many words each row has in a field, stop words included.
struct RowLengths {
  std::uint32_t operator[](std::uint32_t row) const {
    return LoadUnaligned<std::uint32_t>(start + (std::size_t{row} << shift)) & mask;
  }

  const std::byte* start = nullptr;
  unsigned shift = 2;  // Each has 2 to this power of bytes.
  std::uint32_t mask = ~0U;
};

struct PostingBlock {
  std::uint64_t rows_offset;  // The counts follow the rows.
  std::uint64_t positions_offset;
  std::uint32_t last_row;  // In a term's last block, any number from that up.
  std::uint8_t row_bits;
  std::uint8_t count_bits;
  std::uint8_t position_bits;
  std::uint8_t size;
  Impacts impacts;
};
static_assert(sizeof(PostingBlock) == 32);

// Where one term's postings are. It is valid as long as the FieldIndex that gave it.
struct Postings {
  std::uint32_t rows = 0;  // If 0, the rest mean nothing.
  std::uint64_t occurrences = 0;
  Impacts impacts{};
  const std::byte* blocks = nullptr;  // A PostingBlock, not aligned, for each but the last.
  PostingBlock last{};
  // The blocks' offsets are into `list` of it. With none they are addresses.
  const Section* section = nullptr;
  Extent list{};
  std::vector<std::byte> copied_blocks;     // Unless the section is mapped.
  std::unique_ptr<const std::string> held;  // The last block, if nothing else holds it.

  [[nodiscard]] std::uint32_t block_count() const {
    return static_cast<std::uint32_t>(DivideUp(rows, kPackedBlockSize));
  }
};

// Postings that are not packed.
struct PlainPostings {
  void Clear() {
    rows.clear();
    counts.clear();
    positions.clear();
  }

  std::vector<std::uint32_t> rows;
  std::vector<std::uint32_t> counts;
  std::vector<std::uint32_t> positions;  // From 1. Each row's ascend.
};

// Packs ascending postings, a block at a time.
class BlockPacker {
 public:
  // `previous_row` is the last of the block before these, or kNoTextRow.
  BlockPacker(const PlainPostings& postings, std::uint32_t previous_row, RowLengths lengths)
      : postings_(postings), previous_row_(previous_row), lengths_(lengths) {}

  // Appends the next block to the two, which may be the same. Its offsets are into them.
  PostingBlock Pack(std::string& rows, std::string& positions);

 private:
  const PlainPostings& postings_;
  std::uint32_t previous_row_;
  RowLengths lengths_;
  std::size_t next_row_ = 0;
  std::size_t next_position_ = 0;
  std::vector<std::uint32_t> gaps_;
};

}  // namespace winnow
