#include "text/postings.h"

namespace winnow {

PostingBlock BlockPacker::Pack(std::string& rows, std::string& positions) {
  const std::size_t size = std::min(kPackedBlockSize, postings_.rows.size() - next_row_);
  UnpackedBlock row_gaps;
  UnpackedBlock counts;
  ImpactFinder impacts;
  std::size_t occurrences = 0;
  for (std::size_t i = 0; i < size; ++i, ++next_row_) {
    const std::uint32_t row = postings_.rows[next_row_];
    const std::uint32_t count = postings_.counts[next_row_];
    row_gaps[i] = row - previous_row_ - 1;
    counts[i] = count - 1;
    occurrences += count;
    previous_row_ = row;
    impacts.Add(count, lengths_[row]);
  }
  const std::uint32_t* from = postings_.positions.data() + next_position_;
  next_position_ += occurrences;
  gaps_.resize(occurrences);
  for (std::size_t i = 1; i < occurrences; ++i) gaps_[i] = from[i] - from[i - 1] - 1;
  for (std::size_t i = 0, at = 0; i < size; at += counts[i++] + 1) gaps_[at] = from[at] - 1;

  PostingBlock block{.rows_offset = rows.size(),
                     .positions_offset = 0,
                     .last_row = previous_row_,
                     .row_bits = BitsToPack({row_gaps.data(), size}),
                     .count_bits = BitsToPack({counts.data(), size}),
                     .position_bits = BitsToPack(gaps_),
                     .size = static_cast<std::uint8_t>(size),
                     .impacts = impacts.Find()};
  AppendPackedBlock({row_gaps.data(), size}, block.row_bits, rows);
  AppendPackedBlock({counts.data(), size}, block.count_bits, rows);
  block.positions_offset = positions.size();
  AppendPackedRun(gaps_, block.position_bits, positions);
  return block;
}

}  // namespace winnow
