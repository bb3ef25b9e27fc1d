#include "store/backup.h"

#include <algorithm>
#include <set>

#include "store/backup_folder.h"
#include "store/core.h"
#include "store/log_window.h"
#include "store/needed_files.h"

namespace winnow {
namespace {

std::string Within(const std::string& folder, std::string_view name) {
  return fmt::format("{}/{}", folder, name);
}

Result<void> CopySealed(FileSystem& files, const std::string& from, const StoredFile& file,
                        const std::string& to, const StopSignal& stop) {
  WINNOW_ASSIGN(const std::unique_ptr<AppendFile> copy, files.Create(to));
  std::uint64_t written = 0;
  WINNOW_TRY(ReadSealed(files, from, file, [&](Bytes bytes) -> Result<void> {
    WINNOW_TRY(stop.Check());
    WINNOW_TRY(copy->Append(bytes));
    copy->WriteBack(written += bytes.size());  // Or the last sync would stall those of the log.
    return {};
  }));
  return copy->Sync();
}

class Backup {
 public:
  Backup(Core& core, const std::string& destination, const StopSignal& stop)
      : core_(core), files_(core.folder->files()), destination_(destination), stop_(stop) {}

  Result<BackupSummary> Run() {
    WINNOW_TRY(OpenDestination());
    const Result<void> made = CopyAndList();
    // The list says which copies are of use, whether it is the new one or the old.
    if (const Result<BackupList> list = BackupList::Read(files_, destination_)) {
      RemoveAllBut(list->files);
    }
    if (!made) return FailWithin(made.error(), "the backup to {} failed", destination_);
    return summary_;
  }

 private:
  Result<void> OpenDestination() {
    WINNOW_TRY(files_.CreateFolder(destination_));
    WINNOW_ASSIGN(std::vector<std::string> names, files_.List(destination_));
    for (const std::string& name : names) {
      if (IsBackupName(name) || name == "lost+found") continue;
      return Fail(ErrorCode::kInvalidInput,
                  "{} holds {}, which is no part of a backup; name a folder that is new or empty, "
                  "or that holds an earlier backup",
                  destination_, name);
    }
    WINNOW_ASSIGN(lock_, LockBackupToWrite(files_, destination_));
    WINNOW_ASSIGN(names, files_.List(destination_));
    for (std::string& name : names) {
      if (name.ends_with(".part")) {
        WINNOW_TRY(files_.Remove(Within(destination_, name)));
      } else {
        present_.insert(std::move(name));
      }
    }
    return {};
  }

  Result<void> CopyAndList() {
    FileHold hold(*core_.folder);
    BackupList list;
    list.unix_milliseconds = summary_.unix_milliseconds = core_.runtime.clock.UnixMilliseconds();
    list.manifest = *core_.checkpointer.manifest();
    const Sequence acknowledged = core_.sequencer.Published().at;
    WINNOW_ASSIGN(NeededFiles needed, NeededFiles::Find(*core_.folder, list.manifest));
    hold.Narrow(needed.All());
    if (needed.last < acknowledged) {
      return Fail(ErrorCode::kDamaged, "{} is damaged: its log lacks record {}", source(),
                  needed.last + 1);
    }
    // So that it holds nothing that a crash could yet take from the source.
    if (core_.sequencer.CheckWritable()) WINNOW_TRY(core_.sequencer.Sync(needed.last));
    for (StoredFile& file : needed.replayed) WINNOW_TRY(SealReplayed(file));
    WINNOW_TRY(SealBodies(needed.bodies));
    list.last = needed.last;
    list.files = needed.All();
    for (const StoredFile& file : list.files) WINNOW_TRY(Copy(file));
    return list.Install(files_, destination_);
  }

  // It leaves out a record that was being written.
  Result<void> SealReplayed(StoredFile& file) const {
    WINNOW_ASSIGN(LogWindow log,
                  LogWindow::Open(files_, file.PathIn(source()), file.number, file.bytes));
    WINNOW_ASSIGN(const LogFileState state, ExamineLogFile(log));
    file.bytes = state.whole_bytes;
    file.seal = state.seal;
    return stop_.Check();
  }

  Result<void> SealBodies(std::span<StoredFile> bodies) const {
    KnownSeals& seals = core_.log_seals;
    std::unique_lock lock(seals.mutex);
    const std::map<std::uint64_t, StoredFile> known = seals.by_number;
    lock.unlock();
    std::map<std::uint64_t, StoredFile> current;
    for (StoredFile& file : bodies) {
      const auto found = known.find(file.number);
      WINNOW_ASSIGN(file, found != known.end() ? found->second : SealWhole(file));
      current[file.number] = file;
    }
    lock.lock();
    seals.by_number = std::move(current);
    return {};
  }

  Result<StoredFile> SealWhole(const StoredFile& file) const {
    WINNOW_TRY(stop_.Check());
    const std::string path = file.PathIn(source());
    WINNOW_ASSIGN(LogWindow log, LogWindow::Open(files_, path, file.number));
    WINNOW_ASSIGN(const LogFileState state, ExamineLogFile(log));
    const std::uint64_t whole = state.whole_bytes;
    if (whole >= file.bytes) return StoredFile{file.role, file.number, state.seal, whole};
    return Fail(ErrorCode::kDamaged, "{} is damaged: the record at byte {} fails its checksum",
                path, whole);
  }

  Result<void> Copy(const StoredFile& file) {
    ++summary_.files;
    summary_.bytes += file.bytes;
    const std::string path = Within(destination_, NameOfCopy(file));
    if (present_.contains(NameOfCopy(file))) {
      WINNOW_ASSIGN(const auto earlier, files_.Open(path));
      if (earlier->size() == file.bytes) return {};
    }
    WINNOW_TRY(CopySealed(files_, file.PathIn(source()), file, path + ".part", stop_));
    ++summary_.copied_files;
    summary_.copied_bytes += file.bytes;
    return files_.Rename(path + ".part", path);
  }

  // A file that stays is only wasted room.
  void RemoveAllBut(std::span<const StoredFile> listed) const {
    std::set<std::string, std::less<>> kept = {"LOCK", std::string(kBackupListName)};
    for (const StoredFile& file : listed) kept.insert(NameOfCopy(file));
    const Result<std::vector<std::string>> names = files_.List(destination_);
    // Until it is synced, the list that a power cut leaves may be the old one.
    if (!names || !files_.SyncFolder(destination_)) return;
    for (const std::string& name : *names) {
      if (IsBackupName(name) && !kept.contains(name)) {
        std::ignore = files_.Remove(Within(destination_, name));
      }
    }
  }

  [[nodiscard]] const std::string& source() const { return core_.folder->path(); }

  Core& core_;
  FileSystem& files_;
  const std::string& destination_;
  const StopSignal& stop_;
  std::unique_ptr<FileLock> lock_;
  std::set<std::string> present_;
  BackupSummary summary_;
};

// Those of `folder` that make it a database, or the start of one.
Result<std::vector<std::string>> DataFilesIn(FileSystem& files, const std::string& folder) {
  WINNOW_ASSIGN(std::vector<std::string> names, files.List(folder));
  std::erase_if(names, [](const std::string& name) {
    return !StoredFile::FromName(name) && name != kManifestName && name != kNewManifestName &&
           name != kRestoringName && name != kBackupListName;
  });
  return names;
}

// The names are sorted, so the mark goes last.
Result<void> RemoveData(FileSystem& files, const std::string& folder) {
  WINNOW_ASSIGN(const std::vector<std::string> names, DataFilesIn(files, folder));
  if (std::ranges::count(names, kManifestName) != 0) {
    WINNOW_TRY(files.Remove(Within(folder, kManifestName)));
  }
  for (const std::string& name : names) {
    if (name != kManifestName) WINNOW_TRY(files.Remove(Within(folder, name)));
  }
  return {};
}

Result<void> CopyBack(FileSystem& files, const std::string& backup, const BackupList& list,
                      const std::string& folder) {
  WINNOW_TRY(files.Create(Within(folder, kRestoringName)));
  WINNOW_TRY(files.SyncFolder(folder));
  const StopSignal never;
  for (const StoredFile& file : list.files) {
    WINNOW_TRY(
        CopySealed(files, Within(backup, NameOfCopy(file)), file, file.PathIn(folder), never));
  }
  WINNOW_TRY(StageManifest(files, folder, list.manifest));
  WINNOW_TRY(InstallManifest(files, folder));
  WINNOW_TRY(files.Remove(Within(folder, kRestoringName)));
  return files.SyncFolder(folder);
}

}  // namespace

Result<BackupSummary> BackUp(Core& core, const std::string& destination, const StopSignal& stop) {
  return Backup(core, destination, stop).Run();
}

Result<BackupSummary> Restore(FileSystem& files, const std::string& backup,
                              const std::string& folder) {
  WINNOW_TRY(
      BackupList::Read(files, backup));  // So as to leave no lock in a folder of another kind.
  WINNOW_ASSIGN(const auto reading, LockBackupToRead(files, backup));
  WINNOW_ASSIGN(const BackupList list, BackupList::Read(files, backup));

  WINNOW_TRY(files.CreateFolder(folder));
  const Result<std::unique_ptr<FileLock>> lock =
      files.Lock(Within(folder, "LOCK"), LockMode::kExclusive);
  if (!lock && lock.error().code != ErrorCode::kInUse) return Fail(lock.error());
  WINNOW_ASSIGN(const std::vector<std::string> names, DataFilesIn(files, folder));
  const bool was_cut_off = std::ranges::count(names, kRestoringName) != 0 &&
                           std::ranges::count(names, kManifestName) == 0;
  if (!lock || (!names.empty() && !was_cut_off)) {
    return Fail(ErrorCode::kExists,
                "{} holds data already, and a restore replaces none; name a folder that is new or "
                "empty",
                folder);
  }
  WINNOW_TRY(RemoveData(files, folder));
  if (const Result<void> copied = CopyBack(files, backup, list, folder); !copied) {
    std::ignore = RemoveData(files, folder);
    return FailWithin(copied.error(), "nothing was restored");
  }
  BackupSummary summary{.unix_milliseconds = list.unix_milliseconds};
  for (const StoredFile& file : list.files) summary.bytes += file.bytes;
  summary.copied_files = summary.files = list.files.size();
  summary.copied_bytes = summary.bytes;
  return summary;
}

}  // namespace winnow
