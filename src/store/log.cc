#include "store/log.h"

#include <algorithm>

namespace winnow {

Log::Log(Folder& folder, std::uint64_t file_bytes, RecoveredLog recovered, const Manifest& manifest)
    : folder_(folder),
      file_bytes_(file_bytes),
      bodies_(folder),
      files_(recovered.files.begin(), recovered.files.end()),
      doubtful_(std::move(recovered.doubtful)),
      last_(recovered.last),
      end_(recovered.end),
      synced_(recovered.synced),
      marked_(recovered.synced) {
  for (const BodyFile& file : recovered.body_files) bodies_.Cover(file, file.begin);
  bodies_.Adopt(manifest.body_files);
}

Result<Sequence> Log::Append(LogRecord& record) {
  const std::scoped_lock lock(mutex_);
  WINNOW_TRY(WriteDoubtful());
  record.position = end_;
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

Result<void> Log::StartFile(std::uint64_t position) {
  const StoredFile stored{.role = FileRole::kLog, .number = folder_.NextNumber()};
  WINNOW_ASSIGN(open_, folder_.files().Create(stored.PathIn(folder_.path())));
  files_.push_back({stored, 0, position});
  names_unsynced_ = true;
  LogFileHeader start{{kFileMagic, kLogFormat}, 0};
  start.checksum = start.Checksum();
  files_.back().stored.bytes = sizeof start;
  return open_->Append(std::as_bytes(std::span(&start, 1)));
}

Result<void> Log::Write(LogRecord& record, Sequence sequence) {
  if (open_ != nullptr) {
    const LogFile& file = files_.back();
    const std::uint64_t next = file.begin + file.stored.bytes - sizeof(LogFileHeader);
    if (file.stored.bytes >= file_bytes_ || record.position != next) open_ = nullptr;
  }
  Result<void> written = open_ == nullptr ? StartFile(record.position) : Result<void>();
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
  const std::uint64_t end = record.position + record.size();
  end_ = std::max(end_, end);
  unsynced_bytes_ += record.size();
  if (record.body_bytes != 0) bodies_.Cover({file.stored.number, file.begin, end}, record.position);
  if (unsynced_.empty() || unsynced_.back() != open_) unsynced_.push_back(open_);
  return {};
}

Result<Sequence> Log::Sync(Sequence wanted) {
  const std::scoped_lock turn(sync_mutex_);
  std::unique_lock lock(mutex_);
  WINNOW_TRY(WriteDoubtful());
  if (synced_ >= wanted) return synced_;
  const Sequence reached = last_;
  const std::uint64_t bytes = unsynced_bytes_;
  const std::vector<std::shared_ptr<AppendFile>> files = std::exchange(unsynced_, {});
  const bool names = std::exchange(names_unsynced_, false);
  lock.unlock();

  Result<void> synced;
  for (const std::shared_ptr<AppendFile>& file : files) {
    if (synced) synced = file->Sync();
  }
  if (synced && names) synced = folder_.files().SyncFolder(folder_.path());
  ++syncs_;
  unsynced_bytes_ -= bytes;

  lock.lock();
  if (!synced) return Fail(*(failure_ = synced.error()));
  return synced_ = reached;
}

void Log::WriteBack() {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<AppendFile> file = open_;
  const std::uint64_t bytes = file != nullptr ? files_.back().stored.bytes : 0;
  lock.unlock();
  if (file != nullptr) file->WriteBack(bytes);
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
  mark.position = end_;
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

void Log::Describe(Manifest& manifest) {
  const std::scoped_lock lock(mutex_);
  const Sequence needed = manifest.replay_from();
  std::uint64_t last_unread = 0;
  for (auto file = files_.begin(); file != files_.end() && file->last < needed; ++file) {
    last_unread = file->stored.number;
    if (&*file == &files_.back()) open_ = nullptr;  // So that it stays unneeded.
  }
  manifest.log_position = end_;
  manifest.body_files = bodies_.Needed(last_unread, manifest.sequence);
}

void Log::Trim(const Manifest& manifest) {
  const Sequence needed = manifest.replay_from();
  std::vector<StoredFile> unneeded;
  {
    const std::scoped_lock lock(mutex_);
    for (; !files_.empty() && files_.front().last < needed; files_.pop_front()) {
      const StoredFile& file = files_.front().stored;
      if (std::ranges::binary_search(manifest.body_files, file.number, {}, &BodyFile::number)) {
        continue;
      }
      unneeded.push_back(file);
    }
    if (files_.empty()) open_ = nullptr;
  }
  folder_.RemoveUnneeded(unneeded, {});
  bodies_.Adopt(manifest.body_files);
  bodies_.Sweep();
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
