#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "store/folder.h"
#include "store/log_format.h"

namespace winnow {

struct LogFile {
  StoredFile stored;
  Sequence last = 0;        // Of its records.
  std::uint64_t begin = 0;  // The position of the first.
};

struct LoggedRecord {
  Sequence sequence;
  std::uint64_t file;
  std::uint64_t offset;
  RecordHeader header;
};

struct RecoveredLog {
  Sequence last = 0;
  std::uint64_t end = 0;  // The next position.
  Sequence synced = 0;    // As far as a later record or the manifest vouches.
  // The records after that, which may be only in the kernel's cache, with pages that it has given
  // up on writing. They must be written again before anything is built on them.
  std::deque<LoggedRecord> unvouched;
  std::deque<LogRecord> doubtful;  // The same, once LoadDoubtful() has read them.
  std::vector<LogFile> files;
  std::vector<BodyFile> body_files;  // Those of the manifest too, by number.
  // Files with no record, or whose records follow ones that were lost.
  std::vector<StoredFile> stray;
  std::optional<std::string> cut;  // Where it ends in what is no record, and why.
};

struct LoggedBatch {
  Sequence sequence;
  std::uint64_t position;  // Of its bytes.
  Bytes bytes;
};

// Hands `apply` each batch that `manifest` does not cover, in order. Damage to a record that was
// durable is an error that names its file and offset.
Result<RecoveredLog> ReadLog(const Folder& folder, const Manifest& manifest,
                             const std::function<Result<void>(const LoggedBatch&)>& apply);

Result<void> LoadDoubtful(const Folder& folder, RecoveredLog& log);

}  // namespace winnow
