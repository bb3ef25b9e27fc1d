#include "store/folder.h"

#include <algorithm>

#include "base/text.h"
#include "store/backup_folder.h"

namespace winnow {

Result<bool> Folder::HasManifest(bool read_only) const {
  WINNOW_ASSIGN(const std::vector<std::string> names, files().List(path()));
  if (std::find(names.begin(), names.end(), kManifestName) != names.end()) return true;
  if (std::ranges::count(names, kBackupListName) != 0) return IsABackup(path());
  if (std::ranges::count(names, kRestoringName) != 0) {
    return Fail(ErrorCode::kDamaged, "a restore to {} has not ended; run it again", path());
  }
  // The first manifest is written before any other file, so these are not garbage.
  if (std::any_of(names.begin(), names.end(), StoredFile::FromName)) {
    return Fail(ErrorCode::kDamaged, "{} is damaged: it has data but no {}", path(), kManifestName);
  }
  if (read_only) return Fail(ErrorCode::kNotFound, "{} holds no database", path());
  return false;
}

Result<Manifest> Folder::Open(bool read_only) {
  // A reader looks before it locks too, so as to leave no lock file in a folder that is not ours.
  if (read_only) {
    WINNOW_TRY(HasManifest(read_only));
  } else {
    WINNOW_TRY(files().CreateFolder(path()));
  }
  auto lock = files().Lock(path() + "/LOCK", read_only ? LockMode::kShared : LockMode::kExclusive);
  if (!lock && lock.error().code == ErrorCode::kInUse) {
    return Fail(ErrorCode::kInUse, "{} is in use by another winnow; try again when that has ended",
                path());
  }
  WINNOW_ASSIGN(lock_, std::move(lock));

  WINNOW_ASSIGN(const bool exists, HasManifest(read_only));
  if (!exists) {
    WINNOW_TRY(StageManifest(files(), path(), {}));
    WINNOW_TRY(InstallManifest(files(), path()));
  }
  // The last writer may have died before it synced the names of its manifest and its log.
  if (exists && !read_only) WINNOW_TRY(files().SyncFolder(path()));
  WINNOW_ASSIGN(Manifest manifest, ReadManifest(files(), path()));
  WINNOW_ASSIGN(const std::vector<StoredFile> stored, List());
  next_number_ = std::max(manifest.next_file_number, stored.empty() ? 0 : stored.back().number + 1);
  return manifest;
}

Result<std::uint64_t> Folder::CheckRoom(std::uint64_t bytes) const {
  WINNOW_ASSIGN(const std::uint64_t free, files().FreeBytes(path()));
  if (free >= bytes) return free - bytes;
  return Fail(ErrorCode::kNoRoom, "the disk of {} is full: it has {} free, and this needs {}",
              path(), ByteSize(free), ByteSize(bytes));
}

Result<std::vector<StoredFile>> Folder::List() const {
  WINNOW_ASSIGN(const std::vector<std::string> names, files().List(path()));
  std::vector<StoredFile> stored;
  for (const std::string& name : names) {
    if (const std::optional<StoredFile> file = StoredFile::FromName(name)) stored.push_back(*file);
  }
  std::sort(stored.begin(), stored.end(),
            [](const StoredFile& a, const StoredFile& b) { return a.number < b.number; });
  return stored;
}

Result<std::vector<StoredFile>> Folder::ListUnclaimed() const {
  WINNOW_ASSIGN(std::vector<StoredFile> stored, List());
  const std::scoped_lock lock(mutex_);
  std::erase_if(stored, [&](const StoredFile& file) {
    return file.role == FileRole::kLog || claimed_.contains(file.number);
  });
  return stored;
}

void Folder::RemoveUnneeded(const std::vector<StoredFile>& candidates,
                            const std::vector<StoredFile>& needed) const {
  std::set<std::uint64_t> numbers;
  for (const StoredFile& file : needed) numbers.insert(file.number);
  for (const StoredFile& file : candidates) {
    if (numbers.contains(file.number)) continue;
    const std::scoped_lock lock(removal_mutex_);
    const auto holds_it = [&](const FileHold* hold) {
      return !hold->numbers_ || hold->numbers_->contains(file.number);
    };
    if (std::ranges::any_of(holds_, holds_it)) {
      spared_.emplace(file.number, file);
    } else {
      std::ignore = files().Remove(file.PathIn(path()));
    }
  }
}

StoredFile FileClaims::Name(FileRole role) {
  files_.push_back({.role = role, .number = folder_.NextNumber()});
  const std::scoped_lock lock(folder_.mutex_);
  folder_.claimed_.insert(files_.back().number);
  return files_.back();
}

FileClaims::~FileClaims() {
  if (!keep_) folder_.RemoveUnneeded(files_, {});
  const std::scoped_lock lock(folder_.mutex_);
  for (const StoredFile& file : files_) folder_.claimed_.erase(file.number);
}

FileHold::FileHold(Folder& folder) : folder_(folder) {
  const std::scoped_lock lock(folder_.removal_mutex_);
  folder_.holds_.insert(this);
}

FileHold::~FileHold() {
  {
    const std::scoped_lock lock(folder_.removal_mutex_);
    folder_.holds_.erase(this);
  }
  RemoveSpared();
}

void FileHold::Narrow(std::span<const StoredFile> files) {
  std::set<std::uint64_t> numbers;
  for (const StoredFile& file : files) numbers.insert(file.number);
  {
    const std::scoped_lock lock(folder_.removal_mutex_);
    numbers_ = std::move(numbers);
  }
  RemoveSpared();
}

// Those that are still held are spared again.
void FileHold::RemoveSpared() {
  std::vector<StoredFile> spared;
  {
    const std::scoped_lock lock(folder_.removal_mutex_);
    for (const auto& [number, file] : std::exchange(folder_.spared_, {})) spared.push_back(file);
  }
  folder_.RemoveUnneeded(spared, {});
}

}  // namespace winnow
