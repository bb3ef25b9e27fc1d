#include "store/maintenance.h"

#include <algorithm>

#include "base/guarded.h"

namespace winnow {
namespace {

using std::chrono::milliseconds;
using Kind = Job::Kind;

constexpr milliseconds kTick(500);
constexpr milliseconds kIdleAfter(2000);
constexpr milliseconds kPatienceMin(500);
constexpr milliseconds kPatienceMax(30'000);

// How many jobs may run in each lane, of those that have a limit.
constexpr std::array<std::size_t, 3> kRunningMax = {2, 2, 1};

// An idle table is flushed for this many rows that searches must scan.
constexpr std::uint32_t kIdleTailRowsMin = 1024;
// The log is kept within this many files, and this many times the size of a tail.
constexpr std::size_t kLogFilesMax = 48;
constexpr std::uint64_t kLogTailsMax = 4;

bool HasClosedTail(const LiveTable& table) {
  const std::size_t open = table.tail_open ? 1 : 0;
  return table.parts.size() > open && table.parts[table.parts.size() - open - 1].tail != nullptr;
}

Failure Closing() { return Fail(ErrorCode::kCancelled, "the database is closing"); }

}  // namespace

Maintenance::Maintenance(const JobTools& tools, const TailLimits& limits, Log& log,
                         Sequencer& sequencer, Throttle& throttle)
    : tools_(tools), limits_(limits), log_(log), sequencer_(sequencer), throttle_(throttle) {}

void Maintenance::Start() {
  tools_.runtime.foreground.Post(tasks_.Guard([this] { Tick(); }));
}

void Maintenance::Stop() {
  stop_.Stop();
  tasks_.Close();
  std::unique_lock lock(mutex_);
  jobs_.clear();
  for (auto& [id, agenda] : agendas_) {
    for (const SharedOrder& order : agenda.orders) Answer(*order, Closing());
  }
  Deliver(lock);
}

Result<void> Maintenance::FlushClosedTails() {
  const StopSignal never;
  const Snapshot start = sequencer_.Newest();
  const Log::Extent log = log_.extent();
  for (const auto& [id, table] : start.catalog->tables()) {
    if (log.files > kLogFilesMax) sequencer_.Edit(id, [](LiveTable& t) { t.tail_open = false; });
    for (bool due = log.files > kLogFilesMax;
         due || HasClosedTail(*sequencer_.Newest().catalog->Find(id)); due = false) {
      Job job(tools_, Kind::kFlush, sequencer_.Newest(), id, {});
      WINNOW_TRY(job.Build(never));
      WINNOW_TRY(job.Install());
    }
  }
  // So that the files of a dropped table go now.
  const std::shared_ptr<const Manifest> manifest = tools_.checkpointer.manifest();
  for (const auto& [id, entry] : manifest->tables) {
    if (start.catalog->Find(id) == nullptr) return tools_.checkpointer.Checkpoint(0);
  }
  return {};
}

void Maintenance::Tick() {
  Plan();
  // After a restart or a change of codebook, so that no query has to.
  const Snapshot newest = sequencer_.Newest();
  for (const auto& [id, table] : newest.catalog->tables()) table->EncodeTail();
  tools_.runtime.foreground.PostAfter(kTick, tasks_.Guard([this] { Tick(); }));
}

void Maintenance::NoteWrite(const LiveTable& table) {
  const bool due = table.unflushed_bytes() >= limits_.BytesFor(table.definition->schema) ||
                   throttle_.unflushed_bytes() > throttle_.unflushed_bytes_max();
  if ((due || HasClosedTail(table)) && !table.activity->flushing) Wake();
}

void Maintenance::Wake() {
  if (woken_.exchange(true)) return;
  tools_.runtime.foreground.Post(tasks_.Guard([this] {
    woken_ = false;
    Plan();
  }));
}

void Maintenance::Request(TableId table, std::optional<std::size_t> segments, Done done) {
  std::unique_lock lock(mutex_);
  const auto order =
      std::make_shared<Order>(Order{sequencer_.Newest().at, segments, std::move(done)});
  if (stop_.stopped()) {
    Answer(*order, Closing());
    return Deliver(lock);
  }
  Agenda& agenda = agendas_[table];
  agenda.orders.push_back(order);
  agenda.flush_at = {};
  Wake();
}

void Maintenance::Answer(Order& order, Result<void> result) {
  if (order.done) answers_.emplace_back(std::exchange(order.done, {}), std::move(result));
}

void Maintenance::Deliver(std::unique_lock<std::mutex>& lock) {
  const auto answers = std::exchange(answers_, {});
  lock.unlock();
  for (const auto& [done, result] : answers) done(result);
}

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
    const std::size_t bytes = table->unflushed_bytes();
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
  const Round round = Survey();
  const Result<void> writable = sequencer_.CheckWritable();
  for (auto entry = agendas_.begin(); entry != agendas_.end();) {
    auto& [id, agenda] = *entry;
    const SharedTable table = round.newest.catalog->Find(id);
    if (table != nullptr && writable) {
      PlanOrders(round, *table, agenda);
      PlanFlush(round, *table, agenda);
      PlanMerge(round, *table, agenda);
    } else {
      for (const SharedOrder& order : agenda.orders) Answer(*order, writable);
    }
    agenda.orders.remove_if([](const SharedOrder& order) { return !order->done; });
    entry = table == nullptr && agenda.jobs == 0 ? agendas_.erase(entry) : std::next(entry);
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
  const bool tail_is_slow = table.tail_open && HasIndexedVectors(schema) &&
                            table.parts.back().tail->rows() >= kIdleTailRowsMin;
  return (!HasClosedTail(table) && table.unflushed_bytes() >= limits_.BytesFor(schema)) ||
         round.most_unflushed == table.definition->id ||
         (log_is_long && flushed < round.log.oldest_file_last) || (idle && tail_is_slow) ||
         (idle && round.all_idle && round.log.bytes >= log_file_bytes / 8);
}

void Maintenance::PlanFlush(const Round& round, const LiveTable& table, Agenda& agenda) {
  if (agenda.flushing || round.now < agenda.flush_at) return;
  if (running_[0] == kRunningMax[0]) return;
  const TableId id = table.definition->id;
  const bool ordered =
      std::any_of(agenda.orders.begin(), agenda.orders.end(), [&](const auto& order) {
        return order->done && round.manifest->FlushedOf(table) < order->through;
      });
  if (ordered || IsFlushDue(round, table, round.now - agenda.last_write_seen >= kIdleAfter)) {
    if (table.tail_open) sequencer_.Edit(id, [](LiveTable& edited) { edited.tail_open = false; });
  } else if (!HasClosedTail(table)) {
    return;
  }
  Launch(Kind::kFlush, Lane::kFlush, id, {});
}

void Maintenance::PlanOrders(const Round& round, const LiveTable& table, Agenda& agenda) {
  const TableId id = table.definition->id;
  for (const SharedOrder& order : agenda.orders) {
    if (!order->done || round.manifest->FlushedOf(table) < order->through) continue;
    if (order->segments && !order->merging) {
      if (!agenda.busy.empty()) continue;
      order->merging = true;
      const MergePolicy policy(table, round.newest.at, tools_.options, limits_);
      for (SegmentNumbers& group : policy.ChooseAll(*order->segments)) {
        Launch(Kind::kMerge, Lane::kOrdered, id, std::move(group), order);
      }
      while (const std::optional<std::uint64_t> segment = FindUnlinked(table, agenda)) {
        if (!Launch(Kind::kGraph, Lane::kOrdered, id, {*segment}, order)) break;
      }
    }
    if (order->jobs_left == 0) Answer(*order, {});
  }
}

std::optional<std::uint64_t> Maintenance::FindUnlinked(const LiveTable& table,
                                                       const Agenda& agenda) const {
  for (const Part& part : table.parts) {
    if (part.segment != nullptr && !agenda.busy.contains(part.segment->number()) &&
        LacksGraph(table.definition->schema, *part.segment, tools_.options.graph_nodes_min)) {
      return part.segment->number();
    }
  }
  return std::nullopt;
}

void Maintenance::PlanMerge(const Round& round, const LiveTable& table, Agenda& agenda) {
  const auto waits_for_quiet = [&](const SharedOrder& order) {
    return order->done && order->segments && !order->merging;
  };
  const bool behind = throttle_.Backlog(table, round.newest.at) > 0;
  if (round.now < agenda.merge_at ||
      (!behind && std::any_of(agenda.orders.begin(), agenda.orders.end(), waits_for_quiet))) {
    return;
  }
  // Work of low priority gets nothing while queries fill the cores, and writers would starve.
  const Lane lane = behind && running_[2] < kRunningMax[2] ? Lane::kUrgent : Lane::kBackground;
  if (lane == Lane::kBackground && running_[1] + running_[3] >= kRunningMax[1]) return;

  const TableId id = table.definition->id;
  const bool idle = round.now - agenda.last_write_seen >= kIdleAfter;
  if (tools_.options.merges) {
    // One thorough merge, once the others are done, does the work of several.
    const bool thorough = idle && agenda.jobs == 0;
    const MergePolicy policy(table, round.newest.at, tools_.options, limits_);
    if (SegmentNumbers chosen = policy.Choose(agenda.busy, thorough); !chosen.empty()) {
      Launch(Kind::kMerge, lane, id, std::move(chosen));
      return;
    }
  }
  const std::optional<std::uint64_t> segment = FindUnlinked(table, agenda);
  if (segment && lane == Lane::kBackground) Launch(Kind::kGraph, lane, id, {*segment});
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

bool Maintenance::Launch(Kind kind, Lane lane, TableId table, SegmentNumbers segments,
                         const SharedOrder& order) {
  const Snapshot newest = sequencer_.Newest();
  const SharedTable live = newest.catalog->Find(table);
  if (live == nullptr) return false;
  const auto owned = std::make_shared<Job>(tools_, kind, newest, table, std::move(segments));
  jobs_.insert(owned);
  Job* job = owned.get();
  Agenda& agenda = agendas_[table];
  agenda.busy.insert(job->segments().begin(), job->segments().end());
  ++agenda.jobs;
  ++running_[static_cast<std::size_t>(lane)];
  if (order) ++order->jobs_left;
  if (kind == Kind::kFlush) {
    agenda.flushing = live->activity->flushing = true;
    // The file can then go as soon as the flush is done.
    if (log_.extent().bytes >= tools_.options.log_file_bytes / 8) log_.EndFile();
  }

  const Runtime& runtime = tools_.runtime;
  const bool low = lane == Lane::kBackground || lane == Lane::kOrdered;
  (low ? runtime.background : runtime.foreground).Post(tasks_.Guard([=, this] {
    const Result<void> built = Guarded([&] { return job->Build(stop_); });
    tools_.runtime.foreground.Post(tasks_.Guard([=, this] {
      Finish(*job, lane, order, built ? Guarded([&] { return job->Install(); }) : built);
    }));
  }));
  return true;
}

void Maintenance::Finish(const Job& job, Lane lane, const SharedOrder& order,
                         const Result<void>& result) {
  std::optional<Error> failure;
  if (!result) failure = FailWithin(result.error(), "the {} failed", job.description()).value();
  throttle_.NoteFailure(failure);
  if (tools_.runtime.report && !stop_.stopped()) {
    tools_.runtime.report(!result, failure ? failure->message : job.description() + " done");
  }
  std::shared_ptr<Job> owned;  // Destroyed after the lock is released, since it may remove files.
  {
    const std::scoped_lock lock(mutex_);
    owned = jobs_
                .extract(std::find_if(jobs_.begin(), jobs_.end(),
                                      [&](const auto& other) { return other.get() == &job; }))
                .value();
    Agenda& agenda = agendas_[job.table()];
    for (const std::uint64_t segment : job.segments()) agenda.busy.erase(segment);
    --agenda.jobs;
    --running_[static_cast<std::size_t>(lane)];
    if (order) --order->jobs_left;
    const bool is_flush = job.kind() == Kind::kFlush;
    if (is_flush) agenda.flushing = false;
    if (const SharedTable table = sequencer_.Newest().catalog->Find(job.table());
        table && is_flush) {
      table->activity->flushing = false;
    }
    if (result) {
      ++completed_[static_cast<std::size_t>(job.kind())];
      agenda.patience = {};
    } else {
      agenda.patience = std::clamp<Duration>(2 * agenda.patience, kPatienceMin, kPatienceMax);
      // Writers wait for flushes, so those are never put off for long.
      (is_flush ? agenda.flush_at : agenda.merge_at) =
          tools_.runtime.clock.Elapsed() + (is_flush ? kPatienceMin : agenda.patience);
      for (const SharedOrder& other : agenda.orders) {
        if (other == order || (is_flush && !other->merging)) Answer(*other, Fail(*failure));
      }
    }
  }
  owned = nullptr;
  Plan();
}

void Maintenance::Describe(const LiveTable& table, Sequence at, TableStatus& status) {
  const std::scoped_lock lock(mutex_);
  Round round = Survey();
  round.all_idle = true;
  const Agenda& agenda = agendas_[table.definition->id];
  const bool flush = HasClosedTail(table) || IsFlushDue(round, table, true);
  const bool merge =
      tools_.options.merges &&
      !MergePolicy(table, at, tools_.options, limits_).Choose(agenda.busy, true).empty();
  status.jobs = agenda.jobs + (flush && !agenda.flushing ? 1 : 0) +
                (merge || FindUnlinked(table, agenda) ? 1 : 0);
  status.backlog = throttle_.Backlog(table, at);
}

void Maintenance::Describe(StoreStatus& status) {
  const std::scoped_lock lock(mutex_);
  status.flushes = completed_[static_cast<std::size_t>(Kind::kFlush)];
  status.merges = completed_[static_cast<std::size_t>(Kind::kMerge)];
  status.graphs = completed_[static_cast<std::size_t>(Kind::kGraph)];
}

}  // namespace winnow
