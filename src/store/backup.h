// A backup is what a crash would have left at one moment: a manifest, the files that it names, and
// the log up to some batch. Making one writes nothing to the data folder, so a store whose disk is
// full or has failed can still be saved.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "base/stop_signal.h"
#include "io/file_system.h"
#include "table/segment_files.h"

namespace winnow {

struct Core;

struct BackupSummary {
  std::int64_t unix_milliseconds = 0;  // It has every write that was acknowledged by then.
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
  std::uint64_t copied_files = 0;  // The others were there already.
  std::uint64_t copied_bytes = 0;
};

// The seals of the log files that no longer grow, which spare a later backup from reading them.
struct KnownSeals {
  std::mutex mutex;
  std::map<std::uint64_t, StoredFile> by_number;
};

// See Store::BackUp.
Result<BackupSummary> BackUp(Core& core, const std::string& destination, const StopSignal& stop);

// Makes a data folder of a backup, verifying each byte. `folder` must be new or empty, but for what
// a restore that was cut off has left. After a failure it holds no data.
Result<BackupSummary> Restore(FileSystem& files, const std::string& backup,
                              const std::string& folder);

}  // namespace winnow
