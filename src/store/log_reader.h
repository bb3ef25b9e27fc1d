#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "store/folder.h"
#include "store/log_format.h"

namespace winnow {

struct LogFile {
  StoredFile stored;
  Sequence last = 0;  // Of its records.
};

struct RecoveredLog {
  Sequence last = 0;
  Sequence synced = 0;  // As far as a later record or the manifest vouches.
  // The records after that, which may be only in the kernel's cache, with pages that it has given
  // up on writing. They must be written again before anything is built on them.
  std::deque<LogRecord> doubtful;
  std::vector<LogFile> files;
  std::vector<StoredFile>
      stray;  // Files with no record, or whose records follow ones that were lost.
};

// Hands `apply` each batch that `manifest` does not cover, in order. Damage to a record that was
// durable is an error that names its file and offset.
Result<RecoveredLog> ReadLog(const Folder& folder, const Manifest& manifest,
                             const std::function<Result<void>(Sequence, Bytes batch)>& apply);

}  // namespace winnow
