#include "text/growing_postings.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "text/posting_cursor.h"

namespace winnow {
namespace {

void PlaceBlockAt(std::string_view bytes, PostingBlock& block) {
  block.rows_offset += reinterpret_cast<std::uintptr_t>(bytes.data());
  block.positions_offset += reinterpret_cast<std::uintptr_t>(bytes.data());
}

}  // namespace

void GrowingPostings::Unpack(std::uint32_t end, PlainPostings& plain) const {
  std::uint32_t row = RowBefore(sealed());
  std::uint32_t position = 0;
  for (const char *at = open_.data(), *stop = at + open_.size(); at != stop;) {
    const std::uint64_t code = TakeVarint(at, stop);
    const auto gap = static_cast<std::uint32_t>(code / 2);
    if (code % 2 == 0) {
      position += gap;
      ++plain.counts.back();
    } else {
      row += gap;
      if (row >= end) return;
      position = static_cast<std::uint32_t>(TakeVarint(at, stop));
      plain.rows.push_back(row);
      plain.counts.push_back(1);
    }
    plain.positions.push_back(position);
  }
}

void GrowingPostings::Seal(PostingStore& store) {
  const std::uint32_t count = sealed();
  store.plain.Clear();
  Unpack(kNoTextRow, store.plain);
  store.packed.clear();
  PostingBlock block =
      BlockPacker(store.plain, RowBefore(count), store.lengths).Pack(store.packed, store.packed);
  store.packed.append(kPackedSlackBytes, '\0');
  PlaceBlockAt(store.blocks.Copy(store.packed), block);
  if (count == 0 || std::has_single_bit(count)) {
    const std::size_t room = std::max(1U, 2 * count);
    auto* larger = reinterpret_cast<PostingBlock*>(store.blocks.Allocate(room * sizeof block));
    std::copy_n(blocks_, count, larger);
    blocks_ = larger;
  }
  blocks_[count] = block;
  ImpactFinder impacts;
  impacts.Add(block.impacts);
  if (count != 0) impacts.Add(impacts_);
  impacts_ = impacts.Find();
  occurrences_ += store.plain.positions.size();
  open_.clear();
}

Postings GrowingPostings::Read(std::uint32_t end, RowLengths lengths) const {
  Postings postings;
  postings.blocks = reinterpret_cast<const std::byte*>(blocks_);
  postings.occurrences = occurrences_;
  std::uint32_t kept = sealed();
  PlainPostings plain;
  if (kept == 0 || blocks_[kept - 1].last_row < end) {
    Unpack(end, plain);
  } else {
    // Blocks have been sealed since there were `end` rows.
    postings.rows = static_cast<std::uint32_t>(kept * kPackedBlockSize);
    postings.last = blocks_[kept - 1];
    ReadStream unused;
    TextLedger ledger(unused);
    PostingCursor cursor(postings, ledger);
    for (; kept > 0 && blocks_[kept - 1].last_row >= end; --kept) {
      cursor.Load(kept - 1);
      const UnpackedBlock& counts = cursor.Counts();
      postings.occurrences -= std::accumulate(counts.begin(), counts.end(), counts.size());
    }
    for (std::uint32_t i = 0; cursor.row(i) < end; ++i) {
      plain.rows.push_back(cursor.row(i));
      plain.counts.push_back(cursor.Counts()[i] + 1);
      cursor.AppendPositions(i, plain.positions);
    }
  }
  postings.rows = static_cast<std::uint32_t>(kept * kPackedBlockSize + plain.rows.size());
  postings.occurrences += plain.positions.size();
  if (postings.rows == 0) return postings;
  if (plain.rows.empty()) {
    postings.last = blocks_[kept - 1];
  } else {
    auto packed = std::make_unique<std::string>();
    postings.last = BlockPacker(plain, RowBefore(kept), lengths).Pack(*packed, *packed);
    packed->append(kPackedSlackBytes, '\0');
    PlaceBlockAt(*packed, postings.last);
    postings.held = std::move(packed);
  }
  postings.impacts = postings.last.impacts;
  if (kept != 0) {
    ImpactFinder impacts;
    impacts.Add(postings.last.impacts);
    impacts.Add(impacts_);
    postings.impacts = impacts.Find();
  }
  return postings;
}

}  // namespace winnow
