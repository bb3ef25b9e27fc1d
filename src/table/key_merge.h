#pragma once

#include <functional>
#include <vector>

#include "table/table_view.h"

namespace winnow {

// Gives chosen rows of all of a table's parts in the order of their keys, holding one block of each
// segment at a time. One thread at a time may use it.
class KeyMerge {
 public:
  // Appends the chosen rows of one block of a part, ascending, and says whether a later block could
  // have more.
  using Choose = std::function<Result<bool>(std::uint32_t part, std::uint32_t block,
                                            std::vector<std::uint32_t>& rows)>;

  // `table` must outlive this object.
  KeyMerge(const TableView& table, Choose choose, PartStreams reads);

  // Appends up to `limit` rows, and maybe none, after looking at a few blocks at most. Returns
  // whether to call again.
  Result<bool> Next(std::size_t limit, std::vector<RowAddress>& rows);

 private:
  struct Entry {
    std::int64_t number;  // The key is one of these two, and the other is the same in all rows.
    std::string_view bytes;
    std::uint32_t row;

    bool operator<(const Entry& other) const {
      return number != other.number ? number < other.number : bytes < other.bytes;
    }
  };
  // Until its first block is read, a segment has one entry: its least integer key. So it is not
  // read before the merge gets that far.
  struct Stream {
    std::vector<Entry> entries;
    Arena copies;  // Of their bytes, where those do not last.
    std::size_t next = 0;
    std::uint32_t block = 0;
    bool more = true;
  };

  // Says whether the stream is now ready or has ended.
  Result<bool> Feed(std::uint32_t part);
  [[nodiscard]] const Entry& Head(std::uint32_t part) const {
    return streams_[part].entries[streams_[part].next];
  }
  [[nodiscard]] auto Later() const {
    return [this](std::uint32_t a, std::uint32_t b) { return Head(b) < Head(a); };
  }

  const TableView& table_;
  Choose choose_;
  PartStreams reads_;
  std::vector<Stream> streams_;
  std::vector<std::uint32_t> hungry_;  // Parts whose next key is not known.
  std::vector<std::uint32_t> heap_;    // The others that have one.
  std::vector<std::uint32_t> chosen_;
  Batch keys_;
};

}  // namespace winnow
