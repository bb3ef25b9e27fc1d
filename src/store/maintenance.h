#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "store/jobs.h"
#include "store/status.h"
#include "store/throttle.h"

namespace winnow {

// Decides when to flush, merge and build graphs, and runs those jobs. A job that fails changes
// nothing, and is tried again later. Any thread may use it.
class Maintenance {
 public:
  // All that is passed by reference must outlive it.
  Maintenance(const JobTools& tools, const TailLimits& limits, Log& log, Sequencer& sequencer,
              Throttle& throttle);
  ~Maintenance() { Stop(); }

  void Start();
  // Abandons the jobs, waits for them to end, and fails the requests that are left.
  void Stop();
  // After Stop(): flushes the tails that are closed, so that short-lived writers make progress, and
  // has the manifest vouch for the whole log.
  Result<void> FlushClosedTails();

  // For a writer, after a commit to that table.
  void NoteWrite(const LiveTable& table);
  // For when a table has been dropped, or anything else may have made work.
  void Wake();

  // See Store::Flush and Store::Optimize. `segments` is unset for a flush alone.
  void Request(TableId table, std::optional<std::size_t> segments, Done done);

  // Fill the fields that are about background work.
  void Describe(const LiveTable& table, Sequence at, TableStatus& status);
  void Describe(StoreStatus& status);

 private:
  static constexpr std::chrono::seconds kIdleAfter{2};
  static constexpr std::chrono::milliseconds kPatienceMin{500};  // After a failure.
  static constexpr std::size_t kLogFilesMax = 48;

  struct Order {
    Sequence through;  // What must be flushed.
    std::optional<std::size_t> segments;
    Done done;
    Table merging = nullptr;  // The definition under which its merges were planned, once they are.
    std::size_t jobs_left = 0;
  };
  using SharedOrder = std::shared_ptr<Order>;

  // Of a segment that was the largest in a job that failed. The smaller ones go on without it.
  struct Rest {
    Duration until{};
    Duration length{};
  };

  // Of one table.
  struct Agenda {
    bool flushing = false;
    std::set<std::uint64_t> busy;  // Segments.
    std::size_t jobs = 0;          // Running, flushes included.
    std::list<SharedOrder> orders;
    Sequence last_write = 0;
    Duration last_write_seen{};
    Duration flush_at{};                // Not before, after a failure.
    std::optional<Duration> filled_at;  // When its last tail was found full.
    Duration hurried_until{};
    std::uint32_t searches = 0;  // While its last tail filled, or since if those are more.
    std::map<std::uint64_t, Rest> resting;
    std::uint64_t turn = 0;  // When it last got a job: those that have waited longest go first.
  };

  // What one round of planning knows.
  struct Round {
    Snapshot newest;
    std::shared_ptr<const Manifest> manifest;
    Log::Extent log;
    Duration now;
    bool all_idle = true;
    TableId most_unflushed = 0;  // If memory is short.
  };

  enum class Lane : std::uint8_t { kFlush, kBackground, kUrgent, kOrdered };

  void Tick();
  void Plan();
  void Work(Job& job, Lane lane, std::size_t threads, const SharedOrder& order);
  void Finish(const Job& job, Lane lane, const SharedOrder& order, const Result<void>& result);
  // These need mutex_.
  Round Survey();
  [[nodiscard]] bool IsFlushDue(const Round& round, const LiveTable& table, bool idle) const;
  [[nodiscard]] std::optional<std::uint64_t> FindUnlinked(
      const LiveTable& table, const std::set<std::uint64_t>& busy) const;
  [[nodiscard]] std::optional<Lane> FreeLane(double backlog);
  void PlanFlush(const Round& round, const LiveTable& table, Agenda& agenda);
  void PlanOrders(const Round& round, const LiveTable& table, Agenda& agenda);
  void PlanMerge(const Round& round, const LiveTable& table, Agenda& agenda);
  void PlanCleanUp(const Round& round);
  void PutOff(const Job& job, Agenda& agenda) const;
  // False if the table has just been dropped.
  bool Launch(Job::Kind kind, Lane lane, TableId table, SegmentNumbers segments,
              const SharedOrder& order = nullptr);
  void Answer(Order& order, Result<void> result);
  void Deliver(std::unique_lock<std::mutex>& lock);

  const JobTools tools_;
  const TailLimits& limits_;
  Log& log_;
  Sequencer& sequencer_;
  Throttle& throttle_;
  TaskScope tasks_;
  std::atomic<bool> woken_ = false;

  std::mutex mutex_;
  bool stopped_ = false;
  std::map<TableId, Agenda> agendas_;
  std::uint64_t turns_ = 0;
  std::map<Lane, std::size_t> running_;
  std::list<Task>
      ordered_next_;  // Counted as running, and held back so that flushes find a thread.
  // Owned here, so that none outlives the store in a queue.
  std::map<std::shared_ptr<Job>, Lane> jobs_;
  std::vector<std::pair<Done, Result<void>>> answers_;  // To be given once mutex_ is released.
  std::array<std::uint64_t, 3> completed_{};            // By kind.
  bool cleaning_ = false;
  Duration clean_at_{};
};

}  // namespace winnow
