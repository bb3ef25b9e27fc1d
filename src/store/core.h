#pragma once

#include "store/backup.h"
#include "store/lock_table.h"
#include "store/maintenance.h"
#include "store/recovery.h"

namespace winnow {

// What an open store is made of, wired together. Each member is built on those above it.
struct Core {
  Core(Runtime environment, const StoreOptions& settings, std::unique_ptr<Folder> opened,
       Recovered recovered)
      : runtime(std::move(environment)),
        options(settings),
        limits{runtime.memory, options.tail_bytes_max},
        folder(std::move(opened)),
        last_table_id(recovered.snapshot.catalog->last_id()),
        log(*folder, options.log_file_bytes, std::move(recovered.log), recovered.manifest),
        sequencer(runtime, options, limits, log, std::move(recovered.snapshot)),
        checkpointer(*folder, log, sequencer, runtime.memory, std::move(recovered.manifest)),
        throttle(runtime, options, limits, *folder),
        maintenance(tools(), limits, log, sequencer, throttle),
        locks(runtime, options.lock_wait_max) {}
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;
  ~Core() { tasks.Close(); }

  [[nodiscard]] JobTools tools() { return {runtime, options, *folder, checkpointer}; }

  const Runtime runtime;
  const StoreOptions options;
  const TailLimits limits;
  const std::unique_ptr<Folder> folder;
  std::atomic<TableId> last_table_id;
  std::atomic<std::int64_t> last_clock_key = 0;
  Log log;
  Sequencer sequencer;
  Checkpointer checkpointer;
  Throttle throttle;
  Maintenance maintenance;
  LockTable locks;
  ReadTally reads;
  KnownSeals log_seals;
  TaskScope tasks;  // Of commits that the throttle has put off, and of work that follows them.
};

}  // namespace winnow
