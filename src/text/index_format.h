// The text fields of a segment, in a checked file of two sections.
//
// The second is small: IndexFileHeader | u64 count | StoredField for each.
// For each field the first holds these, with the first two interleaved:
//
//   postings    for each term, if it has several blocks (postings.h):
//                 ListHeader | a PostingBlock for each but the last | their rows and counts | their
//                 positions
//               and then for its last block: LastBlockHeader | rows | counts | positions.
//               Offsets are from the start of the term's postings.
//   dictionary  groups of kTermsPerGroup terms, in the order of their bytes. Each is a varint of
//               where its first term's postings start, and then for each term, in varints: the
//               bytes that it shares with the one before | how many follow | those bytes | rows |
//               occurrences less rows | the bytes of its postings, after which the next one's
//               start.
//   groups      the Extent of each
//   lengths     of the rows, in 1, 2 or 4 bytes each
#pragma once

#include <cstddef>
#include <cstdint>

#include "io/checked_format.h"
#include "text/impacts.h"

namespace winnow {

inline constexpr FileFormat kIndexFileFormat{{'t', 'e', 'x', 't'}, 1};
inline constexpr std::size_t kIndexFileSections = 2;
inline constexpr std::size_t kTermsPerGroup = 16;

struct IndexFileHeader {
  std::uint32_t rows;
  std::uint32_t analyzer_version;
  // Only recorded, since Unicode never changes how it folds a character that it has assigned.
  std::uint32_t unicode_version;
};

struct StoredField {
  std::uint32_t id;
  std::uint32_t length_shift;  // As in RowLengths.
  std::uint64_t words;
  Extent groups;
  Extent lengths;
};

struct ListHeader {
  std::uint64_t last_offset;  // Of the LastBlockHeader.
  Impacts impacts;
};

struct LastBlockHeader {
  std::uint8_t row_bits;
  std::uint8_t count_bits;
  std::uint8_t position_bits;
  Impact impact;
};

}  // namespace winnow
