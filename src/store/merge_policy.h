// Which segments to merge, and how far behind a table's background work is.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <vector>

#include "store/store_options.h"
#include "table/live_table.h"

namespace winnow {

using SegmentNumbers = std::vector<std::uint64_t>;

// How a table is being written. One that is idle can afford to be tidied further. In one that is
// hurried, a small graph would be merged away before searches had repaid it.
enum class Pace : std::uint8_t { kIdle, kSteady, kHurried };

// Of one table at one moment.
class MergePolicy {
 public:
  MergePolicy(const LiveTable& table, Sequence at, const StoreOptions& options,
              const TailLimits& limits);

  // The segments that are most worth rewriting as one, largest first, or none. It leaves out those
  // in `busy`.
  [[nodiscard]] SegmentNumbers Choose(const std::set<std::uint64_t>& busy, Pace pace) const;
  // The rewrites that leave about `wanted` segments, and nothing in them that is deleted or
  // patched.
  [[nodiscard]] std::vector<SegmentNumbers> ChooseAll(std::size_t wanted) const;

  // How many segments are small enough to be merged again.
  [[nodiscard]] std::size_t mergeable() const;

 private:
  struct Facts {
    std::uint64_t number;
    std::size_t rows;
    std::size_t live;
    std::size_t patch_bytes;
    bool untidy;  // It has deleted rows, patches or dropped columns.
  };

  [[nodiscard]] bool IsFull(const Facts& segment) const { return 2 * segment.live > rows_max_; }
  [[nodiscard]] bool IsWasteful(const Facts& segment, Pace pace) const;

  std::vector<Facts> segments_;  // The most live rows first.
  bool has_graphs_;
  std::size_t rows_max_;
  std::size_t patch_bytes_max_;
};

}  // namespace winnow
