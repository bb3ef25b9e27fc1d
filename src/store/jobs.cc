#include "store/jobs.h"

#include <algorithm>

#include "base/text.h"
#include "table/dimension_split.h"
#include "vector/scored_node.h"

namespace winnow {
namespace {

// Several make one segment when flushes have fallen behind, so that they catch up.
constexpr std::size_t kFlushedTailsMax = 4;

std::vector<std::size_t> ClosedTails(const LiveTable& table) {
  std::vector<std::size_t> places;
  const std::size_t end = table.parts.size() - (table.tail_open ? 1 : 0);
  for (std::size_t place = 0; place < end && places.size() < kFlushedTailsMax; ++place) {
    if (table.parts[place].tail != nullptr) places.push_back(place);
  }
  return places;
}

std::vector<std::size_t> PlacesOf(const LiveTable& table, const SegmentNumbers& segments) {
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < table.parts.size(); ++place) {
    const Segment* segment = table.parts[place].segment.get();
    if (segment &&
        std::find(segments.begin(), segments.end(), segment->number()) != segments.end()) {
      places.push_back(place);
    }
  }
  return places;
}

}  // namespace

Workshop JobTools::WorkshopFor(const Schema& schema, FileClaims& claims, ThreadPool& pool) const {
  return {.shelf = folder.shelf(),
          .name_file = [&claims](FileRole role) { return claims.Name(role); },
          .pool = pool,
          .progress = [](std::string_view, std::uint64_t, std::uint64_t) {},
          .graph_nodes_min = options.graph_nodes_min,
          .reading = schema.background_reading(),
          .memory = runtime.memory};
}

Job::Job(const JobTools& tools, Kind kind, const Snapshot& newest, TableId table,
         SegmentNumbers segments)
    : tools_(tools), kind_(kind), segments_(std::move(segments)) {
  const SharedTable live = newest.catalog->Find(table);
  definition_ = live->definition;
  const std::vector<std::size_t> places =
      kind == Kind::kFlush ? ClosedTails(*live) : PlacesOf(*live, segments_);
  if (!places.empty()) inputs_.emplace(live, places, newest.at, tools.runtime.memory);
  for (const std::size_t place : places)
    rows_ += PartView(live->parts[place], newest.at).live_rows();
  const std::string what = kind == Kind::kFlush   ? "flush"
                           : kind == Kind::kGraph ? "graph"
                                                  : "merge of " + Counted(places.size(), "segment");
  description_ =
      fmt::format("{} ({}) of table '{}'", what, Counted(rows_, "row"), definition_->name);
}

// A merge that cannot fit would only take the room that writers have left.
Result<void> Job::CheckRoom() const {
  double bytes = 0;
  for (const Part& part : inputs_->parts) {
    const double live = PartView(part, inputs_->at).live_rows();
    for (const StoredFile& file : part.segment->files().All()) {
      bytes += static_cast<double>(file.bytes) * live / part.segment->rows;
    }
  }
  const std::uint64_t needed =
      static_cast<std::uint64_t>(bytes) + (rows_ == 0 ? 0 : tools_.options.disk_reserve_bytes / 2);
  WINNOW_TRY(tools_.folder.CheckRoom(needed));
  return {};
}

Result<void> Job::Build(std::size_t threads) {
  if (!inputs_) return {};
  if (kind_ == Kind::kMerge) WINNOW_TRY(CheckRoom());
  Reservation memory(tools_.runtime.memory, MemoryUse::kMerges);
  memory.Set(rows_ * RewriteByDimensionBytesPerRow(*inputs_->table));
  ThreadPool pool(threads, &stop_);
  claims_.emplace(tools_.folder);
  Duration charged = pool.cpu();
  const auto charge = [&](ColumnId column) {
    const Duration used = pool.cpu();
    inputs_->table->activity->cpu.Add(column, used - std::exchange(charged, used));
  };
  Workshop workshop = tools_.WorkshopFor(definition_->schema, *claims_, pool);
  workshop.charge = charge;
  if (!links_) workshop.graph_nodes_min = kNodesMax;
  if (kind_ == Kind::kGraph) {
    WINNOW_ASSIGN(result_.segment,
                  UpdateIndexes(workshop, *inputs_->table, *inputs_->parts[0].segment));
  } else {
    WINNOW_ASSIGN(result_, RewriteByDimension(workshop, *inputs_));
  }
  charge(0);
  return {};
}

Result<void> Job::Install() {
  if (inputs_) {
    claims_->Keep();
    if (kind_ == Kind::kGraph) {
      tools_.checkpointer.Install(table(), *result_.segment);
    } else {
      tools_.checkpointer.Install(*inputs_, result_);
    }
    claims_.reset();
    inputs_.reset();
  }
  return tools_.checkpointer.Checkpoint(table());
}

}  // namespace winnow
