#include "store/backup_folder.h"

#include "base/hasher.h"
#include "store/log_window.h"

namespace winnow {
namespace {

constexpr FileFormat kBackupFormat{{'b', 'a', 'c', 'k'}, 1};

}  // namespace

Result<BackupList> BackupList::Read(FileSystem& files, const std::string& folder) {
  const Result<CheckedFile> file = CheckedFile::Open(
      files, fmt::format("{}/{}", folder, kBackupListName), kBackupFormat, 2, std::nullopt);
  if (!file && file.error().code == ErrorCode::kNotFound) {
    return Fail(ErrorCode::kNotFound, "{} holds no backup", folder);
  }
  if (!file) return Fail(file.error());
  WINNOW_ASSIGN(const Buffer<std::byte> listed, file->Load<std::byte>(0));
  WINNOW_ASSIGN(const Buffer<std::byte> described, file->Load<std::byte>(1));
  BackupList list;
  ByteReader in(listed);
  list.unix_milliseconds = in.Get<std::int64_t>();
  list.last = in.Get<Sequence>();
  for (auto left = in.Get<std::uint64_t>(); left > 0 && in.ok(); --left) {
    const auto role = in.Get<FileRole>();
    if (role > FileRole::kLog) in.Reject();
    list.files.push_back(StoredFile::Read(role, in));
  }
  ByteReader rest(described);
  if (const auto version = rest.Get<std::uint32_t>(); version != kManifestFormat.version) {
    return Fail(ErrorCode::kUnsupported,
                "{} has a manifest of format version {}, and this winnow reads only {}",
                file->path(), version, kManifestFormat.version);
  }
  list.manifest = Manifest::Read(rest);
  if (!in.finished() || !rest.finished()) return file->Damaged("its list is malformed");
  return list;
}

Result<void> BackupList::Install(FileSystem& system, const std::string& folder) const {
  ByteWriter listed;
  listed.Put(unix_milliseconds);
  listed.Put(last);
  listed.Put<std::uint64_t>(files.size());
  for (const StoredFile& file : files) {
    listed.Put(file.role);
    file.Write(listed);
  }
  ByteWriter described;
  described.Put(kManifestFormat.version);
  manifest.Write(described);

  const std::string path = fmt::format("{}/{}", folder, kBackupListName);
  WINNOW_ASSIGN(CheckedWriter file, CheckedWriter::Create(system, path + ".part", kBackupFormat));
  WINNOW_TRY(file.AddSection(listed.bytes()));
  WINNOW_TRY(file.AddSection(described.bytes()));
  WINNOW_TRY(file.Finish());
  WINNOW_TRY(file.Sync());
  WINNOW_TRY(system.SyncFolder(folder));
  WINNOW_TRY(system.Rename(path + ".part", path));
  return system.SyncFolder(folder);
}

Result<std::unique_ptr<FileLock>> LockBackupToWrite(FileSystem& files, const std::string& folder) {
  Result<std::unique_ptr<FileLock>> lock = files.Lock(folder + "/LOCK", LockMode::kExclusive);
  if (lock || lock.error().code != ErrorCode::kInUse) return lock;
  return Fail(ErrorCode::kInUse, "{} is in use by another backup, a restore or a check", folder);
}

Result<std::unique_ptr<FileLock>> LockBackupToRead(FileSystem& files, const std::string& folder) {
  Result<std::unique_ptr<FileLock>> lock = files.Lock(folder + "/LOCK", LockMode::kShared);
  if (lock) return lock;
  if (lock.error().code != ErrorCode::kInUse) return nullptr;
  return Fail(ErrorCode::kInUse, "a backup to {} is running", folder);
}

std::string NameOfCopy(const StoredFile& file) {
  return fmt::format("{}.{:016x}", file.name(), file.seal);
}

Failure IsABackup(const std::string& folder) {
  return Fail(ErrorCode::kInvalidInput,
              "{} is a backup; `winnow restore` makes a data folder of it", folder);
}

bool IsBackupName(std::string_view name) {
  constexpr std::size_t kSealLetters = 17;
  if (name.ends_with(".part")) name.remove_suffix(std::string_view(".part").size());
  if (name == kBackupListName || name == "LOCK") return true;
  return name.size() > kSealLetters && name[name.size() - kSealLetters] == '.' &&
         StoredFile::FromName(name.substr(0, name.size() - kSealLetters));
}

Result<void> ReadSealed(FileSystem& files, const std::string& path, const StoredFile& file,
                        const std::function<Result<void>(Bytes)>& visit) {
  if (file.role != FileRole::kLog) return CheckedFile::ReadWhole(files, path, file.seal, visit);
  WINNOW_ASSIGN(LogWindow log, LogWindow::Open(files, path, file.number, file.bytes));
  Hasher hasher;
  WINNOW_TRY(log.Visit([&](Bytes piece) {
    hasher.Add(piece);
    return visit(piece);
  }));
  if (hasher.hash() == file.seal) return {};
  return Fail(ErrorCode::kDamaged, "{} is damaged: it fails its checksum", path);
}

}  // namespace winnow
