// A folder that holds a backup: copies of a data folder's files, and a list of them.
//
// A copy's name is the original's with its seal after it, where the seal of a log file is the hash
// of its bytes. So a name stands for the same bytes for ever, and the files of a new backup can lie
// beside the old one's until the list is replaced.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "store/manifest.h"

namespace winnow {

inline constexpr std::string_view kBackupListName = "BACKUP";

// The file has two sections:
//   i64 Unix milliseconds | u64 last batch | u64 count | for each file, u8 role and the file
//   u32 the manifest's format version | the manifest
struct BackupList {
  // ErrorCode::kNotFound if the folder holds no backup.
  static Result<BackupList> Read(FileSystem& files, const std::string& folder);
  // Atomically and durably, after the names of the copies.
  Result<void> Install(FileSystem& system, const std::string& folder) const;

  std::int64_t unix_milliseconds = 0;
  Sequence last = 0;
  std::vector<StoredFile> files;
  Manifest manifest;
};

Result<std::unique_ptr<FileLock>> LockBackupToWrite(FileSystem& files, const std::string& folder);
// Null where no lock can be made, as on a disk that is mounted read-only.
Result<std::unique_ptr<FileLock>> LockBackupToRead(FileSystem& files, const std::string& folder);

// For whoever takes it for a data folder.
Failure IsABackup(const std::string& folder);

// "000042.codes.9f3c...".
std::string NameOfCopy(const StoredFile& file);
// Whether a backup may have made it, perhaps one that did not end.
bool IsBackupName(std::string_view name);

// Hands `visit` the file's bytes in order. It fails, perhaps only after the last, unless they are
// those of its seal.
Result<void> ReadSealed(FileSystem& files, const std::string& path, const StoredFile& file,
                        const std::function<Result<void>(Bytes)>& visit);

}  // namespace winnow
