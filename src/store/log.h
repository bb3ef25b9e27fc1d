#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>

#include "store/body_files.h"
#include "store/log_reader.h"

namespace winnow {

// Writes the log of log_format.h. Any thread may use it, and appends go on while a sync runs, so
// that the next sync covers them all.
class Log {
 public:
  // `folder` must outlive the log.
  Log(Folder& folder, std::uint64_t file_bytes, RecoveredLog recovered, const Manifest& manifest);

  // Gives the record the next number and position, and returns once the kernel has it. After a
  // failure the log is as it was, and may be tried again.
  Result<Sequence> Append(LogRecord& record);
  // Makes every record up to `wanted` durable, and returns how far that has gone. Once a sync has
  // failed, so does every later call of either: the kernel may have dropped the pages.
  Result<Sequence> Sync(Sequence wanted);
  // Starts the disk on what has been appended. It may block.
  void WriteBack();
  // Syncs, and notes in the log that it did, so that recovery need doubt nothing.
  Result<void> Mark();
  // Has the next record start a new file, so that the present one can be removed sooner.
  void EndFile();
  // Fills in what a manifest says of the log, which is synced as far as that goes.
  void Describe(Manifest& manifest);
  // Removes the files that the manifest, now installed, has no use for.
  void Trim(const Manifest& manifest);

  BodyFiles& bodies() { return bodies_; }

  // Of the files that recovery would read.
  struct Extent {
    std::uint64_t bytes = 0;
    std::size_t files = 0;
    Sequence oldest_file_last = 0;
  };
  [[nodiscard]] Extent extent() const;
  [[nodiscard]] std::uint64_t syncs() const { return syncs_; }
  [[nodiscard]] std::uint64_t unsynced_bytes() const { return unsynced_bytes_; }
  [[nodiscard]] bool failed() const;

 private:
  // These need mutex_.
  Result<void> WriteDoubtful();
  Result<void> Write(LogRecord& record, Sequence sequence);
  Result<void> StartFile(std::uint64_t position);

  Folder& folder_;
  const std::uint64_t file_bytes_;
  std::mutex sync_mutex_;  // Taken before mutex_.
  std::atomic<std::uint64_t> syncs_ = 0;
  std::atomic<std::uint64_t> unsynced_bytes_ = 0;
  BodyFiles bodies_;

  mutable std::mutex mutex_;
  std::deque<LogFile> files_;
  std::shared_ptr<AppendFile> open_;  // The last of files_, or null.
  std::vector<std::shared_ptr<AppendFile>> unsynced_;
  bool names_unsynced_ = false;
  std::deque<LogRecord> doubtful_;  // The last records, which are still to be written again.
  Sequence last_;
  std::uint64_t end_;  // The next position.
  Sequence synced_;
  Sequence marked_;
  std::optional<Error> failure_;  // Set once, never cleared.
};

}  // namespace winnow
