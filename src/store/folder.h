#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "store/manifest.h"
#include "store/spill_folder.h"
#include "table/segment.h"

namespace winnow {

class FileHold;

// The numbered files of a data folder: names new ones, and finds those that nothing needs. Any
// thread may use it.
class Folder {
 public:
  Folder(FileSystem& files, std::string path, std::shared_ptr<PageCache> cache)
      : shelf_{files, std::move(path), codebooks_, std::move(cache)},
        spills_(files, shelf_.folder) {}

  // Creates the folder and a first manifest if need be, takes the lock, and reads the manifest.
  Result<Manifest> Open(bool read_only);

  [[nodiscard]] const Shelf& shelf() const { return shelf_; }
  [[nodiscard]] FileSystem& files() const { return shelf_.files; }
  [[nodiscard]] const std::string& path() const { return shelf_.folder; }
  [[nodiscard]] SpillFolder& spills() { return spills_; }

  // Fails with ErrorCode::kNoRoom unless its disk has that much free. Gives how much more it has.
  Result<std::uint64_t> CheckRoom(std::uint64_t bytes) const;

  std::uint64_t NextNumber() { return next_number_++; }
  // By number.
  Result<std::vector<StoredFile>> List() const;
  // The files of segments that no FileClaims holds.
  Result<std::vector<StoredFile>> ListUnclaimed() const;
  // Those of `candidates` that are not among `needed`. A file that stays is only wasted room.
  void RemoveUnneeded(const std::vector<StoredFile>& candidates,
                      const std::vector<StoredFile>& needed) const;

 private:
  friend class FileClaims;
  friend class FileHold;

  Result<bool> HasManifest(bool read_only) const;

  CodebookCache codebooks_;
  const Shelf shelf_;
  SpillFolder spills_;
  std::unique_ptr<FileLock> lock_;
  std::atomic<std::uint64_t> next_number_ = 1;
  mutable std::mutex mutex_;
  std::set<std::uint64_t> claimed_;
  // Held while files are removed, so that none goes once a hold has begun.
  mutable std::mutex removal_mutex_;
  std::set<const FileHold*> holds_;
  mutable std::map<std::uint64_t, StoredFile> spared_;  // By those, and no longer needed.
};

// The files that one piece of work writes. They are not garbage while this object lives, and are
// removed when it ends, unless Keep() was called. One thread at a time may use it.
class FileClaims {
 public:
  explicit FileClaims(Folder& folder) : folder_(folder) {}
  FileClaims(const FileClaims&) = delete;
  FileClaims& operator=(const FileClaims&) = delete;
  ~FileClaims();

  StoredFile Name(FileRole role);
  // For when the catalog, the log or a manifest may name them.
  void Keep() { keep_ = true; }

 private:
  Folder& folder_;
  std::vector<StoredFile> files_;
  bool keep_ = false;
};

// Puts off the removal of files for as long as it lives. One thread at a time may use it.
class FileHold {
 public:
  // Of every file, also those that are yet to be made.
  explicit FileHold(Folder& folder);
  FileHold(const FileHold&) = delete;
  FileHold& operator=(const FileHold&) = delete;
  ~FileHold();

  // From now on, of only these.
  void Narrow(std::span<const StoredFile> files);

 private:
  friend class Folder;

  void RemoveSpared();

  Folder& folder_;
  std::optional<std::set<std::uint64_t>> numbers_;  // Under the folder's removal_mutex_.
};

}  // namespace winnow
