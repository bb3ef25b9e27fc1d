#include "text/dictionary_reader.h"

#include <algorithm>

#include "text/varint.h"

namespace winnow {

namespace {

constexpr std::string_view kStrayExtent = "its dictionary points outside it";

}  // namespace

Result<std::string_view> DictionaryReader::ReadGroup(std::uint64_t group, bool is_next,
                                                     std::vector<std::byte>& copy) {
  constexpr std::uint64_t kFollowedBytes = 8 * kPageBytes;
  Lease words(section_, reads_);
  WINNOW_ASSIGN(const std::byte* entry,
                words.Fetch({groups_.offset + group * sizeof(Extent), sizeof(Extent)}));
  const auto extent = LoadUnaligned<Extent>(entry);
  if (!section_.Contains(extent)) return section_.Damaged(kStrayExtent);
  // Postings lie between the groups, so a merge finds those read too.
  if (is_next) words.Follow(trail_, extent.offset, {0, groups_.offset}, kFollowedBytes);
  WINNOW_ASSIGN(const std::byte* start, words.Keep(extent, copy));
  return AsText({start, extent.size});
}

Result<std::string_view> DictionaryReader::FirstTermOf(std::uint64_t group) {
  WINNOW_ASSIGN(const std::string_view bytes, ReadGroup(group, false, probed_copy_));
  const char* at = bytes.data();
  const char* end = at + bytes.size();
  TakeVarint(at, end);
  TakeVarint(at, end);
  const std::uint64_t size = TakeVarint(at, end);
  return std::string_view(at, end).substr(0, size);
}

Result<bool> DictionaryReader::Next() {
  if (at_ == end_) {
    if (next_group_ >= group_count()) return false;
    WINNOW_ASSIGN(const std::string_view bytes, ReadGroup(next_group_++, true, open_copy_));
    at_ = bytes.data();
    end_ = at_ + bytes.size();
    postings_ = {TakeVarint(at_, end_), 0};
  }
  const std::uint64_t shared = TakeVarint(at_, end_);
  const std::uint64_t more = TakeVarint(at_, end_);
  if (shared > term_bytes_ || more > term_.size() - shared ||
      more > static_cast<std::size_t>(end_ - at_)) {
    return section_.Damaged("its dictionary is malformed");
  }
  std::copy_n(at_, more, term_.begin() + shared);
  at_ += more;
  term_bytes_ = shared + more;
  rows_ = TakeVarint(at_, end_);
  occurrences_ = rows_ + TakeVarint(at_, end_);
  postings_ = {postings_.offset + postings_.size, TakeVarint(at_, end_)};
  return true;
}

Result<bool> DictionaryReader::Seek(std::string_view target) {
  // Finds the first group, of those to come, that starts after the target. It is often the next.
  std::uint64_t low = next_group_;
  std::uint64_t high = group_count();
  for (bool tries_next = low != 0; low < high; tries_next = false) {
    const std::uint64_t middle = tries_next ? low : (low + high) / 2;
    WINNOW_ASSIGN(const std::string_view first, FirstTermOf(middle));
    if (first <= target) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  if (low != next_group_) {
    next_group_ = low - 1;
    at_ = end_;
  }
  for (;;) {
    WINNOW_ASSIGN(const bool has_term, Next());
    if (!has_term || term() >= target) return has_term;
  }
}

Result<Postings> DictionaryReader::Read() {
  if (rows_ == 0 || rows_ > part_rows_) return section_.Damaged("a term has too many rows");
  Postings postings;
  postings.rows = static_cast<std::uint32_t>(rows_);
  postings.occurrences = occurrences_;
  postings.section = &section_;
  postings.list = postings_;
  const std::size_t full_blocks = postings.block_count() - 1;
  const std::size_t table_bytes = sizeof(ListHeader) + full_blocks * sizeof(PostingBlock);
  if (!section_.Contains(postings_) || (full_blocks != 0 && table_bytes > postings_.size)) {
    return section_.Damaged(kStrayExtent);
  }
  Lease words(section_, reads_);
  ListHeader list{};
  if (full_blocks != 0) {
    // Its first blocks and its last arrive with their table.
    constexpr std::uint64_t kFirstBytes = 8 * kPageBytes;
    words.Guess({postings_.offset, std::min(postings_.size, table_bytes + kFirstBytes)});
    words.Guess({postings_.offset + postings_.size - 1, 1});
    WINNOW_ASSIGN(const std::byte* start,
                  words.Keep({postings_.offset, table_bytes}, postings.copied_blocks));
    list = LoadUnaligned<ListHeader>(start);
    postings.blocks = start + sizeof list;
  }
  const Extent header{postings_.offset + list.last_offset, sizeof(LastBlockHeader)};
  if (!section_.Contains(header)) return section_.Damaged(kStrayExtent);
  WINNOW_ASSIGN(const std::byte* start, words.Fetch(header));
  const auto last = LoadUnaligned<LastBlockHeader>(start);
  const std::size_t size = rows_ - full_blocks * kPackedBlockSize;
  const std::uint64_t rows_offset = list.last_offset + sizeof last;
  postings.last = {.rows_offset = rows_offset,
                   .positions_offset = rows_offset + PackedBytes(size, last.row_bits) +
                                       PackedBytes(size, last.count_bits),
                   .last_row = part_rows_ - 1,
                   .row_bits = last.row_bits,
                   .count_bits = last.count_bits,
                   .position_bits = last.position_bits,
                   .size = static_cast<std::uint8_t>(size),
                   .impacts = {last.impact, last.impact, last.impact, last.impact}};
  postings.impacts = full_blocks == 0 ? postings.last.impacts : list.impacts;
  return postings;
}

}  // namespace winnow
