#include "store/log.h"

namespace winnow {

Log::Log(Folder& folder, std::uint64_t file_bytes, RecoveredLog recovered)
    : folder_(folder),
      file_bytes_(file_bytes),
      files_(recovered.files.begin(), recovered.files.end()),
      doubtful_(std::move(recovered.doubtful)),
      last_(recovered.last),
      synced_(recovered.synced),
      marked_(recovered.synced) {}

Result<Sequence> Log::Append(LogRecord& record) {
  const std::scoped_lock lock(mutex_);
  WINNOW_TRY(WriteDoubtful());
  WINNOW_TRY(Write(record, last_ + 1));
  return ++last_;
}

Result<void> Log::WriteDoubtful() {
  if (failure_) return Fail(*failure_);
  for (; !doubtful_.empty(); doubtful_.pop_front()) {
    WINNOW_TRY(Write(doubtful_.front(), last_ + 1 - doubtful_.size()));
  }
  return {};
}

Result<void> Log::StartFile() {
  const StoredFile stored{.role = FileRole::kLog, .number = folder_.NextNumber()};
  WINNOW_ASSIGN(open_, folder_.files().Create(stored.PathIn(folder_.path())));
  files_.push_back({stored, 0});
  names_unsynced_ = true;
  LogFileHeader start{{kFileMagic, kLogFormat}, 0};
  start.checksum = start.Checksum();
  files_.back().stored.bytes = sizeof start;
  return open_->Append(std::as_bytes(std::span(&start, 1)));
}

Result<void> Log::Write(LogRecord& record, Sequence sequence) {
  if (open_ != nullptr && files_.back().stored.bytes >= file_bytes_) open_ = nullptr;
  Result<void> written = open_ == nullptr ? StartFile() : Result<void>();
  if (open_ == nullptr) return written;
  LogFile& file = files_.back();
  if (written) {
    written = open_->Append(record.Stamp(sequence, synced_, file.stored.number, file.stored.bytes));
  }
  if (!written) {
    open_ = nullptr;
    if (file.last == 0) {  // Else a full disk would gain a file with each attempt.
      folder_.RemoveUnneeded({file.stored}, {});
      files_.pop_back();
    }
    return written;
  }
  file.stored.bytes += record.size();
  file.last = sequence;
  if (unsynced_.empty() || unsynced_.back() != open_) unsynced_.push_back(open_);
  return {};
}

Result<Sequence> Log::Sync(Sequence wanted) {
  const std::scoped_lock turn(sync_mutex_);
  std::unique_lock lock(mutex_);
  WINNOW_TRY(WriteDoubtful());
  if (synced_ >= wanted) return synced_;
  const Sequence reached = last_;
  const std::vector<std::shared_ptr<AppendFile>> files = std::exchange(unsynced_, {});
  const bool names = std::exchange(names_unsynced_, false);
  lock.unlock();

  Result<void> synced;
  for (const std::shared_ptr<AppendFile>& file : files) {
    if (synced) synced = file->Sync();
  }
  if (synced && names) synced = folder_.files().SyncFolder(folder_.path());
  ++syncs_;

  lock.lock();
  if (!synced) return Fail(*(failure_ = synced.error()));
  return synced_ = reached;
}

Result<void> Log::Mark() {
  constexpr Sequence kEverything = std::numeric_limits<Sequence>::max();
  std::unique_lock lock(mutex_);
  if (marked_ == last_ && !failure_) return {};
  lock.unlock();
  WINNOW_TRY(Sync(kEverything));
  lock.lock();
  // The records are safe either way, so a mark that cannot be written is done without.
  LogRecord mark;
  mark.Seal();
  if (files_.empty() || !Write(mark, last_)) return {};
  marked_ = synced_;
  lock.unlock();
  WINNOW_TRY(Sync(kEverything));
  return {};
}

void Log::EndFile() {
  const std::scoped_lock lock(mutex_);
  open_ = nullptr;
}

void Log::Trim(Sequence needed) {
  std::vector<StoredFile> unneeded;
  {
    const std::scoped_lock lock(mutex_);
    for (; !files_.empty() && files_.front().last < needed; files_.pop_front()) {
      unneeded.push_back(files_.front().stored);
    }
    if (files_.empty()) open_ = nullptr;
  }
  folder_.RemoveUnneeded(unneeded, {});
}

Log::Extent Log::extent() const {
  const std::scoped_lock lock(mutex_);
  Extent extent{.files = files_.size(), .oldest_file_last = files_.empty() ? 0 : files_[0].last};
  for (const LogFile& file : files_) extent.bytes += file.stored.bytes;
  return extent;
}

bool Log::failed() const {
  const std::scoped_lock lock(mutex_);
  return failure_.has_value();
}

}  // namespace winnow
