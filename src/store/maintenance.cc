// Runs jobs, and answers those who asked for them. Which are due is in maintenance_plan.cc.
#include "store/maintenance.h"

#include <algorithm>

#include "base/guarded.h"

namespace winnow {
namespace {

using std::chrono::milliseconds;
constexpr milliseconds kTick(500);
constexpr milliseconds kPatienceMax(30'000);

constexpr std::size_t kOrderedJobsMax = 2;  // That run at once.

// With fewer searches than so many while a tail fills, hardly anyone waits for a scan, and even
// large graphs are put off until this many rows have none.
constexpr std::uint32_t kFewSearches = 2;
constexpr std::uint64_t kUnlinkedRowsMax = 262'144;

// If `merge` built no graph.
std::uint64_t CountUnlinkedAfter(const LiveTable& table, const Job& merge) {
  std::uint64_t rows = merge.rows();
  for (const Part& part : table.parts) {
    if (part.segment == nullptr ||
        std::ranges::count(merge.segments(), part.segment->number()) != 0)
      continue;
    const auto is_linked = [](const SegmentVectors& vectors) { return vectors.graph != nullptr; };
    if (std::ranges::none_of(part.segment->vectors, is_linked)) rows += part.segment->rows;
  }
  return rows;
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
  std::unique_lock lock(mutex_);
  stopped_ = true;
  for (const auto& [job, lane] : jobs_) job->Abandon();
  lock.unlock();
  tasks_.Close();
  lock.lock();
  jobs_.clear();
  for (auto& [id, agenda] : agendas_) {
    for (const SharedOrder& order : agenda.orders) Answer(*order, Closing());
  }
  Deliver(lock);
}

Result<void> Maintenance::FlushClosedTails() {
  const Snapshot start = sequencer_.Newest();
  const Log::Extent log = log_.extent();
  for (const auto& [id, table] : start.catalog->tables()) {
    if (log.files > kLogFilesMax || table->HasFullOpenTail(limits_)) {
      sequencer_.Edit(id, [](LiveTable& edited) { edited.tail_open = false; });
    }
    for (bool due = log.files > kLogFilesMax;
         due || sequencer_.Newest().catalog->Find(id)->has_closed_tail(); due = false) {
      Job job(tools_, Job::Kind::kFlush, sequencer_.Newest(), id, {});
      WINNOW_TRY(job.Build(tools_.options.merge_threads));
      WINNOW_TRY(job.Install());
    }
  }
  // So that a log which is then lost or cut is noticed, and the files of a dropped table go now.
  if (tools_.checkpointer.manifest()->sequence == start.at) return {};
  return tools_.checkpointer.Checkpoint(0);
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
                   throttle_.unflushed_bytes() > throttle_.unflushed_bytes_max() ||
                   table.HasFullOpenTail(limits_);
  if ((due || table.has_closed_tail()) && !table.activity->flushing) Wake();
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
  if (stopped_) {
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

bool Maintenance::Launch(Job::Kind kind, Lane lane, TableId table, SegmentNumbers segments,
                         const SharedOrder& order) {
  const Snapshot newest = sequencer_.Newest();
  const SharedTable live = newest.catalog->Find(table);
  if (live == nullptr) return false;
  const auto owned = std::make_shared<Job>(tools_, kind, newest, table, std::move(segments));
  jobs_.emplace(owned, lane);
  Job* job = owned.get();
  Agenda& agenda = agendas_[table];
  agenda.busy.insert(job->segments().begin(), job->segments().end());
  ++agenda.jobs;
  agenda.turn = ++turns_;
  ++running_[lane];
  if (order) ++order->jobs_left;
  if (kind == Job::Kind::kFlush) {
    agenda.flushing = live->activity->flushing = true;
    // The file can then go as soon as the flush is done.
    if (log_.extent().bytes >= tools_.options.log_file_bytes / 8) log_.EndFile();
  }
  const Duration now = tools_.runtime.clock.Elapsed();
  const bool hurried = now < agenda.hurried_until;
  if (kind == Job::Kind::kMerge && !order && hurried && now - agenda.last_write_seen < kIdleAfter &&
      agenda.searches < kFewSearches && CountUnlinkedAfter(*live, *job) <= kUnlinkedRowsMax) {
    job->PutOffGraph();
  }
  // Threads that share their cores with writers would mostly wait for each other.
  const bool shares = lane != Lane::kUrgent && hurried;
  const std::size_t threads = DivideUp(tools_.options.merge_threads, shares ? 2 : 1);
  Task work = tasks_.Guard([=, this] { Work(*job, lane, threads, order); });
  if (lane == Lane::kOrdered && running_[lane] > kOrderedJobsMax) {
    ordered_next_.push_back(std::move(work));
  } else {
    tools_.runtime.foreground.Post(std::move(work));
  }
  return true;
}

void Maintenance::Work(Job& job, Lane lane, std::size_t threads, const SharedOrder& order) {
  const Runtime& runtime = tools_.runtime;
  // A client may be waiting for what it ordered, so a busy machine must not starve that.
  const bool low = lane == Lane::kBackground;
  (low ? runtime.background : runtime.steady).Post(tasks_.Guard([=, &job, this] {
    const Result<void> built = Guarded([&] { return job.Build(threads); });
    tools_.runtime.foreground.Post(tasks_.Guard([=, &job, this] {
      Finish(job, lane, order, built ? Guarded([&] { return job.Install(); }) : built);
    }));
  }));
}

void Maintenance::PutOff(const Job& job, Agenda& agenda) const {
  const Duration now = tools_.runtime.clock.Elapsed();
  if (job.kind() == Job::Kind::kFlush) {
    agenda.flush_at = now + kPatienceMin;  // Writers wait for flushes, so never for long.
    return;
  }
  Rest& rest = agenda.resting[job.segments()[0]];
  rest.length = std::clamp<Duration>(2 * rest.length, kPatienceMin, kPatienceMax);
  rest.until = now + rest.length;
}

void Maintenance::Finish(const Job& job, Lane lane, const SharedOrder& order,
                         const Result<void>& result) {
  std::optional<Error> failure;
  if (!result) failure = FailWithin(result.error(), "the {} failed", job.description()).value();
  if (!job.abandoned()) throttle_.NoteFailure(job.table(), failure);
  if (tools_.runtime.report && !job.abandoned()) {
    tools_.runtime.report(!result, failure ? failure->message : job.description() + " done");
  }
  std::shared_ptr<Job> owned;  // Destroyed after the lock is released, since it may remove files.
  {
    const std::scoped_lock lock(mutex_);
    const auto is_it = [&](const auto& entry) { return entry.first.get() == &job; };
    owned = jobs_.extract(std::ranges::find_if(jobs_, is_it)).key();
    Agenda& agenda = agendas_[job.table()];
    for (const std::uint64_t segment : job.segments()) agenda.busy.erase(segment);
    --agenda.jobs;
    --running_[lane];
    if (lane == Lane::kOrdered && !ordered_next_.empty()) {
      tools_.runtime.foreground.Post(std::move(ordered_next_.front()));
      ordered_next_.pop_front();
    }
    if (order) --order->jobs_left;
    const bool is_flush = job.kind() == Job::Kind::kFlush;
    if (is_flush) agenda.flushing = false;
    if (const SharedTable table = sequencer_.Newest().catalog->Find(job.table());
        table && is_flush) {
      table->activity->flushing = false;
    }
    if (result) {
      ++completed_[static_cast<std::size_t>(job.kind())];
      for (const std::uint64_t segment : job.segments()) agenda.resting.erase(segment);
    } else if (!job.abandoned() || stopped_) {
      PutOff(job, agenda);
      for (const SharedOrder& other : agenda.orders) {
        if (other == order || (is_flush && !other->merging)) Answer(*other, Fail(*failure));
      }
    }
  }
  owned = nullptr;
  Plan();
}

void Maintenance::Describe(StoreStatus& status) {
  const std::scoped_lock lock(mutex_);
  status.flushes = completed_[static_cast<std::size_t>(Job::Kind::kFlush)];
  status.merges = completed_[static_cast<std::size_t>(Job::Kind::kMerge)];
  status.graphs = completed_[static_cast<std::size_t>(Job::Kind::kGraph)];
}

}  // namespace winnow
