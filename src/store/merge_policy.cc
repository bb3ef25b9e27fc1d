#include "store/merge_policy.h"

#include <algorithm>

#include "table/dimension_split.h"

namespace winnow {
namespace {

// A segment takes in all the smaller ones once it is within `ratio` of their sum, so each row is
// rewritten about 1 + ratio times for each such growth of the table. Every extra graph costs a
// search, but an extra segment of attributes costs little.
struct Appetite {
  std::size_t ratio;
  std::size_t inputs_min;
  std::size_t rows_per_deleted;  // A segment with more deleted than this allows is rewritten.
};

constexpr Appetite AppetiteOf(bool has_graphs, Pace pace) {
  const bool idle = pace == Pace::kIdle;
  if (has_graphs && pace == Pace::kHurried) return {1, 8, 2};
  if (has_graphs) return idle ? Appetite{32, 2, 16} : Appetite{2, 2, 3};
  return idle ? Appetite{4, 2, 8} : Appetite{1, 4, 3};
}

bool HasDroppedColumn(const Schema& schema, const Segment& segment) {
  const std::span<const StoredColumn> columns = segment.columns->columns();
  return std::any_of(columns.begin(), columns.end(),
                     [&](const StoredColumn& column) { return !schema.Find(column.id); }) ||
         std::any_of(
             segment.vectors.begin(), segment.vectors.end(),
             [&](const SegmentVectors& column) { return !schema.Find(column.files.column); });
}

// Under a small budget, segments of wide vectors would be full before one had the rows to learn a
// codebook from, which is what makes them narrow. So until then a merge may take more.
std::size_t RowsThatFit(const LiveTable& table, std::size_t budget) {
  constexpr std::size_t kMergesInBudget = 8;  // Four at once may take half of it.
  const std::size_t rows = budget / RewriteByDimensionBytesPerRow(table);
  const auto lacks_codebook = [&](const Column& column) {
    return column.index && column.index->quantization != Quantization::kNone &&
           table.Codebooks(column.id).empty();
  };
  if (rows / kMergesInBudget >= kLearnedRowsMin ||
      std::ranges::none_of(table.definition->schema.columns, lacks_codebook)) {
    return rows / kMergesInBudget;
  }
  return std::min(kLearnedRowsMin, rows / 2);
}

}  // namespace

MergePolicy::MergePolicy(const LiveTable& table, Sequence at, const StoreOptions& options,
                         const TailLimits& limits)
    : has_graphs_(HasIndexedVectors(table.definition->schema)),
      rows_max_(std::min(options.segment_rows_max, RowsThatFit(table, limits.memory.limit()))),
      patch_bytes_max_(limits.BytesFor(table.definition->schema) / 8) {
  for (const Part& part : table.parts) {
    if (part.segment == nullptr) continue;
    const std::size_t deleted = part.changes->CountDeleted(at);
    const std::size_t patch_bytes = part.changes->base()->patch_bytes;
    segments_.push_back({.number = part.segment->number(),
                         .rows = part.segment->rows,
                         .live = part.segment->rows - deleted,
                         .patch_bytes = patch_bytes,
                         .untidy = deleted != 0 || patch_bytes != 0 ||
                                   HasDroppedColumn(table.definition->schema, *part.segment)});
  }
  std::stable_sort(segments_.begin(), segments_.end(),
                   [](const Facts& a, const Facts& b) { return a.live > b.live; });
}

// Patches stay in memory, are written again at each flush, and slow the filters of their column.
bool MergePolicy::IsWasteful(const Facts& segment, Pace pace) const {
  const std::size_t deleted = segment.rows - segment.live;
  return deleted * AppetiteOf(has_graphs_, pace).rows_per_deleted > segment.rows ||
         segment.patch_bytes > patch_bytes_max_ ||
         (pace == Pace::kIdle && segment.patch_bytes > segment.rows * sizeof(Patch) / 16);
}

SegmentNumbers MergePolicy::Choose(const std::set<std::uint64_t>& busy, Pace pace) const {
  const Appetite appetite = AppetiteOf(has_graphs_, pace);
  std::vector<Facts> free = segments_;
  std::erase_if(free, [&](const Facts& segment) { return busy.contains(segment.number); });
  for (std::size_t first = 0; first < free.size(); ++first) {
    const Facts& largest = free[first];
    SegmentNumbers chosen = {largest.number};
    std::size_t smaller = 0;
    for (std::size_t i = first + 1; i < free.size(); ++i) {
      if (IsFull(free[i]) || largest.live + smaller + free[i].live > rows_max_) continue;
      smaller += free[i].live;
      chosen.push_back(free[i].number);
    }
    // Two that are not full fit together, so their number cannot grow without end.
    const bool enough = chosen.size() >= appetite.inputs_min ||
                        (chosen.size() > 1 && 2 * (largest.live + smaller) > rows_max_);
    if ((enough && smaller * appetite.ratio >= largest.live) || IsWasteful(largest, pace)) {
      return chosen;
    }
  }
  return {};
}

std::vector<SegmentNumbers> MergePolicy::ChooseAll(std::size_t wanted) const {
  struct Group {
    SegmentNumbers numbers;
    std::size_t live;
    bool untidy;
  };
  std::vector<Group> groups;
  for (const Facts& segment : segments_) {
    // Into the smallest group with room, once there are enough.
    const auto home =
        std::min_element(groups.begin(), groups.end(),
                         [](const Group& a, const Group& b) { return a.live < b.live; });
    if (groups.size() < wanted || home == groups.end() || home->live + segment.live > rows_max_) {
      groups.push_back({{segment.number}, segment.live, segment.untidy});
      continue;
    }
    home->numbers.push_back(segment.number);
    home->live += segment.live;
    home->untidy = true;
  }
  std::vector<SegmentNumbers> rewrites;
  for (Group& group : groups) {
    if (group.untidy) rewrites.push_back(std::move(group.numbers));
  }
  return rewrites;
}

std::size_t MergePolicy::mergeable() const {
  return static_cast<std::size_t>(std::count_if(
      segments_.begin(), segments_.end(), [&](const Facts& segment) { return !IsFull(segment); }));
}

}  // namespace winnow
