// Decides which flushes, merges and graphs are due.
#include <algorithm>

#include "base/guarded.h"
#include "store/maintenance.h"
#include "table/dimensions.h"

namespace winnow {
namespace {

constexpr std::chrono::seconds kHurryGap(2);  // Between full tails.

// How many jobs may run at once.
constexpr std::size_t kFlushesMax = 2;
constexpr std::size_t kBackgroundJobsMax = 2;

// While an order waits for its flushes, merges are left to it until there are this many segments.
constexpr std::size_t kOrderedSegmentsMax = 20;

// With so many searches while a tail fills, clients would feel the lack of small graphs.
constexpr std::uint32_t kManySearches = 64;

// An idle table is flushed for this many rows that searches must scan.
constexpr std::uint32_t kIdleTailRowsMin = 1024;
// The log is kept within this many times the size of a tail.
constexpr std::uint64_t kLogTailsMax = 4;

// Whether a vector index has changed, so that what is built under `before` must be built again.
bool IsOutdated(const Schema& before, const Schema& now) {
  return std::ranges::any_of(before.columns, [&](const Column& column) {
    const std::optional<std::size_t> place = column.index ? now.Find(column.id) : std::nullopt;
    return place && now.columns[*place].index != column.index;
  });
}

std::size_t CountSegments(const LiveTable& table) {
  return static_cast<std::size_t>(
      std::ranges::count_if(table.parts, [](const Part& part) { return part.segment != nullptr; }));
}

}  // namespace

Maintenance::Round Maintenance::Survey() {
  Round round{.newest = sequencer_.Newest(),
              .manifest = tools_.checkpointer.manifest(),
              .log = log_.extent(),
              .now = tools_.runtime.clock.Elapsed()};
  std::size_t total = 0;
  std::size_t most = 0;
  for (const auto& [id, table] : round.newest.catalog->tables()) {
    Agenda& agenda = agendas_[id];
    const Sequence last_write = table->activity->last_write;
    if (std::exchange(agenda.last_write, last_write) != last_write ||
        agenda.last_write_seen == Duration::zero()) {
      agenda.last_write_seen = round.now;
    }
    round.all_idle &= round.now - agenda.last_write_seen >= kIdleAfter;
    const std::size_t bytes = table->unflushed_memory();
    total += bytes;
    if (bytes > most && !agenda.flushing) {
      most = bytes;
      round.most_unflushed = id;
    }
  }
  throttle_.NoteUnflushed(total);
  if (total <= throttle_.unflushed_bytes_max()) round.most_unflushed = 0;
  return round;
}

void Maintenance::Plan() {
  std::unique_lock lock(mutex_);
  if (stopped_) return;
  const Round round = Survey();
  const Result<void> writable = sequencer_.CheckWritable();
  for (const auto& [job, lane] : jobs_) {
    const SharedTable table = round.newest.catalog->Find(job->table());
    if (table == nullptr || (job->kind() != Job::Kind::kFlush &&
                             IsOutdated(job->schema(), table->definition->schema))) {
      job->Abandon();
    }
  }
  std::vector<std::pair<std::uint64_t, TableId>> queue;
  queue.reserve(agendas_.size());
  for (const auto& [id, agenda] : agendas_) queue.emplace_back(agenda.turn, id);
  std::sort(queue.begin(), queue.end());
  for (const auto& [turn, id] : queue) {
    Agenda& agenda = agendas_[id];
    const SharedTable table = round.newest.catalog->Find(id);
    if (table != nullptr && writable) {
      PlanOrders(round, *table, agenda);
      PlanFlush(round, *table, agenda);
      PlanMerge(round, *table, agenda);
    } else {
      for (const SharedOrder& order : agenda.orders) Answer(*order, writable);
    }
    agenda.orders.remove_if([](const SharedOrder& order) { return !order->done; });
    if (table != nullptr || agenda.jobs != 0) continue;
    agendas_.erase(id);
    throttle_.NoteFailure(id, {});
  }
  if (writable) PlanCleanUp(round);
  Deliver(lock);
}

// Whether to flush the open tail too, and not only those that are closed.
bool Maintenance::IsFlushDue(const Round& round, const LiveTable& table, bool idle) const {
  const Sequence flushed = round.manifest->FlushedOf(table);
  if (table.activity->last_write <= flushed) return false;
  const Schema& schema = table.definition->schema;
  const std::uint64_t log_file_bytes = tools_.options.log_file_bytes;
  const bool log_is_long =
      round.log.files > kLogFilesMax ||
      round.log.bytes > kLogTailsMax * std::max<std::uint64_t>(limits_.bytes_max, log_file_bytes);
  const bool tail_is_slow =
      table.tail_open && HasVectors(schema) && table.parts.back().tail->rows() >= kIdleTailRowsMin;
  return (!table.has_closed_tail() && table.unflushed_bytes() >= limits_.BytesFor(schema)) ||
         table.HasFullOpenTail(limits_) || round.most_unflushed == table.definition->id ||
         (log_is_long && flushed < round.log.oldest_file_last) || (idle && tail_is_slow) ||
         (idle && round.all_idle && round.log.bytes >= log_file_bytes / 8);
}

void Maintenance::PlanFlush(const Round& round, const LiveTable& table, Agenda& agenda) {
  if (agenda.flushing || round.now < agenda.flush_at) return;
  if (running_[Lane::kFlush] == kFlushesMax) return;
  const TableId id = table.definition->id;
  const bool ordered =
      std::any_of(agenda.orders.begin(), agenda.orders.end(), [&](const auto& order) {
        return order->done && round.manifest->FlushedOf(table) < order->through;
      });
  if (ordered || IsFlushDue(round, table, round.now - agenda.last_write_seen >= kIdleAfter)) {
    if (table.tail_open) sequencer_.Edit(id, [](LiveTable& edited) { edited.tail_open = false; });
  } else if (!table.has_closed_tail()) {
    return;
  }
  if (table.has_closed_tail() || table.HasFullOpenTail(limits_)) {
    const std::optional<Duration> before = std::exchange(agenda.filled_at, round.now);
    agenda.searches = table.activity->searches.exchange(0);
    if (before && round.now - *before < kHurryGap)
      agenda.hurried_until = round.now + kHurryGap + kIdleAfter;
  }
  Launch(Job::Kind::kFlush, Lane::kFlush, id, {});
}

void Maintenance::PlanOrders(const Round& round, const LiveTable& table, Agenda& agenda) {
  const TableId id = table.definition->id;
  for (const SharedOrder& order : agenda.orders) {
    if (!order->done || round.manifest->FlushedOf(table) < order->through) continue;
    if (order->merging && IsOutdated(order->merging->schema, table.definition->schema)) {
      order->merging = nullptr;
    }
    if (order->segments && !order->merging) {
      // On a busy machine, the client would wait for these without end.
      for (const auto& [job, lane] : jobs_) {
        if (job->table() == id && lane == Lane::kBackground) job->Abandon();
      }
      if (!agenda.busy.empty()) continue;
      order->merging = table.definition;
      const MergePolicy policy(table, round.newest.at, tools_.options, limits_);
      for (SegmentNumbers& group : policy.ChooseAll(*order->segments)) {
        Launch(Job::Kind::kMerge, Lane::kOrdered, id, std::move(group), order);
      }
      while (const std::optional<std::uint64_t> segment = FindUnlinked(table, agenda.busy)) {
        if (!Launch(Job::Kind::kGraph, Lane::kOrdered, id, {*segment}, order)) break;
      }
    }
    if (order->jobs_left == 0) Answer(*order, {});
  }
}

std::optional<std::uint64_t> Maintenance::FindUnlinked(const LiveTable& table,
                                                       const std::set<std::uint64_t>& busy) const {
  for (const Part& part : table.parts) {
    if (part.segment != nullptr && !busy.contains(part.segment->number()) &&
        HasIndexToUpdate(table.definition->schema, *part.segment, tools_.options.graph_nodes_min)) {
      return part.segment->number();
    }
  }
  return std::nullopt;
}

// Work of low priority gets nothing while queries fill the cores, and writers would starve. A
// second urgent merge takes the segments that pile up while the first is long.
std::optional<Maintenance::Lane> Maintenance::FreeLane(double backlog) {
  const std::size_t urgent_max = backlog > 0.25 ? 2 : backlog > 0 ? 1 : 0;
  if (running_[Lane::kUrgent] < urgent_max) return Lane::kUrgent;
  if (running_[Lane::kBackground] + running_[Lane::kOrdered] >= kBackgroundJobsMax) return {};
  return Lane::kBackground;
}

void Maintenance::PlanMerge(const Round& round, const LiveTable& table, Agenda& agenda) {
  const auto waits_for_quiet = [&](const SharedOrder& order) {
    return order->done && order->segments && !order->merging;
  };
  const double backlog = throttle_.Backlog(table, round.newest.at);
  agenda.searches = std::max<std::uint32_t>(agenda.searches, table.activity->searches);
  if (agenda.searches >= kManySearches && backlog == 0) agenda.hurried_until = {};
  const std::optional<Lane> lane = FreeLane(backlog);
  const bool can_wait = lane != Lane::kUrgent || CountSegments(table) <= kOrderedSegmentsMax;
  if (!lane || (can_wait && std::ranges::any_of(agenda.orders, waits_for_quiet))) return;
  std::set<std::uint64_t> taken = agenda.busy;
  for (const auto& [segment, rest] : agenda.resting) {
    if (round.now < rest.until) taken.insert(segment);
  }

  const TableId id = table.definition->id;
  const bool idle = round.now - agenda.last_write_seen >= kIdleAfter;
  const bool hurried = tools_.options.merges && !idle && round.now < agenda.hurried_until;
  if (tools_.options.merges) {
    // One thorough merge, once the others are done, does the work of several.
    const bool thorough = idle && agenda.jobs == 0;
    if (idle && !thorough && backlog == 0) return;
    const Pace pace = hurried ? Pace::kHurried : thorough ? Pace::kIdle : Pace::kSteady;
    const MergePolicy policy(table, round.newest.at, tools_.options, limits_);
    if (SegmentNumbers chosen = policy.Choose(taken, pace); !chosen.empty()) {
      Launch(Job::Kind::kMerge, *lane, id, std::move(chosen));
      return;
    }
  }
  const std::optional<std::uint64_t> segment = FindUnlinked(table, taken);
  if (segment && lane == Lane::kBackground && !hurried)
    Launch(Job::Kind::kGraph, *lane, id, {*segment});
}

// A checkpoint for no table's sake: to free the files of those that were dropped, or the log.
void Maintenance::PlanCleanUp(const Round& round) {
  const auto is_dropped = [&](const auto& entry) {
    return !round.newest.catalog->Find(entry.first);
  };
  const bool log_is_long = round.log.files > kLogFilesMax ||
                           (round.all_idle && round.log.bytes >= tools_.options.log_file_bytes / 8);
  if (cleaning_ || round.now < clean_at_ || round.manifest->sequence == round.newest.at ||
      (!log_is_long &&
       std::none_of(round.manifest->tables.begin(), round.manifest->tables.end(), is_dropped))) {
    return;
  }
  cleaning_ = true;
  tools_.runtime.foreground.Post(tasks_.Guard([this] {
    const Result<void> done = Guarded([&] { return tools_.checkpointer.Checkpoint(0); });
    const std::scoped_lock lock(mutex_);
    cleaning_ = false;
    clean_at_ = tools_.runtime.clock.Elapsed() + (done ? Duration::zero() : kPatienceMin);
  }));
}

void Maintenance::Describe(const LiveTable& table, Sequence at, TableStatus& status) {
  const std::scoped_lock lock(mutex_);
  Round round = Survey();
  round.all_idle = true;
  const Agenda& agenda = agendas_[table.definition->id];
  const bool flush = table.has_closed_tail() || IsFlushDue(round, table, true);
  const bool merge =
      tools_.options.merges &&
      !MergePolicy(table, at, tools_.options, limits_).Choose(agenda.busy, Pace::kIdle).empty();
  status.jobs = agenda.jobs + (flush && !agenda.flushing ? 1 : 0) +
                (merge || FindUnlinked(table, agenda.busy) ? 1 : 0);
  status.backlog = throttle_.Backlog(table, at);
}

}  // namespace winnow
