#include "table/key_merge.h"

#include <algorithm>

namespace winnow {

KeyMerge::KeyMerge(const TableView& table, Choose choose, PartStreams reads)
    : table_(table),
      choose_(std::move(choose)),
      reads_(std::move(reads)),
      streams_(table.parts.size()) {
  for (std::uint32_t part = 0; part < streams_.size(); ++part) {
    if (table.parts[part].live_rows() == 0) continue;
    const Segment* segment = table.parts[part].segment();
    if (segment == nullptr || table.schema().key_column().type != Type::kInt) {
      hungry_.push_back(part);
      continue;
    }
    streams_[part].entries = {{segment->columns->columns()[0].values[0].least, {}, 0}};
    heap_.push_back(part);
  }
  std::make_heap(heap_.begin(), heap_.end(), Later());
}

Result<bool> KeyMerge::Feed(std::uint32_t part) {
  Stream& stream = streams_[part];
  const PartView& view = table_.parts[part];
  chosen_.clear();
  WINNOW_ASSIGN(stream.more, choose_(part, stream.block++, chosen_));
  WINNOW_TRY(view.Read(table_.schema().key_column(), chosen_, keys_, reads_(part)));
  stream.copies.Adopt(keys_.arena);
  for (std::size_t i = 0; i < chosen_.size(); ++i) {
    stream.entries.push_back(keys_.type == Type::kInt ? Entry{keys_.integers[i], {}, chosen_[i]}
                                                      : Entry{0, keys_.bytes[i], chosen_[i]});
  }
  if (view.segment() == nullptr && !view.part().tail->keys_ascend()) {
    if (stream.more) return false;
    std::sort(stream.entries.begin(), stream.entries.end());
  }
  return !stream.entries.empty() || !stream.more;
}

Result<bool> KeyMerge::Next(std::size_t limit, std::vector<RowAddress>& rows) {
  constexpr std::size_t kBlocksMax = 8;
  const auto later = Later();
  for (std::size_t blocks = 0; limit != 0;) {
    while (!hungry_.empty()) {
      if (blocks++ == kBlocksMax) return true;
      const std::uint32_t part = hungry_.back();
      WINNOW_ASSIGN(const bool fed, Feed(part));
      if (!fed) continue;
      hungry_.pop_back();
      if (streams_[part].entries.empty()) continue;
      heap_.push_back(part);
      std::push_heap(heap_.begin(), heap_.end(), later);
    }
    if (heap_.empty()) break;

    std::pop_heap(heap_.begin(), heap_.end(), later);
    const std::uint32_t part = heap_.back();
    Stream& stream = streams_[part];
    if (stream.block == 0) {
      heap_.pop_back();
      stream.entries.clear();
      hungry_.push_back(part);
      continue;
    }
    do {
      rows.push_back({part, stream.entries[stream.next++].row});
    } while (--limit != 0 && stream.next < stream.entries.size() &&
             (heap_.size() == 1 || Head(part) < Head(heap_.front())));
    if (stream.next < stream.entries.size()) {
      std::push_heap(heap_.begin(), heap_.end(), later);
      continue;
    }
    heap_.pop_back();
    stream.entries.clear();
    stream.copies.Clear();
    stream.next = 0;
    if (stream.more) hungry_.push_back(part);
  }
  return !heap_.empty() || !hungry_.empty();
}

}  // namespace winnow
