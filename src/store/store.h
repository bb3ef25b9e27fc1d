#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "store/manifest.h"
#include "table/bulk_load.h"
#include "table/segment.h"

namespace winnow {

inline constexpr std::size_t kTableNameBytesMax = 64;

struct StoreOptions {
  bool read_only = false;
  std::size_t segment_rows_max = kSegmentRowsMax;
};

// A data folder: its lock, its manifest and its open segments. Any thread may use it. Imports take
// turns, and do not hold up snapshots.
class Store {
 public:
  // `files` must outlive the store. A writer creates the folder if need be, and removes what an
  // interrupted import left there.
  static Result<std::unique_ptr<Store>> Open(FileSystem& files, std::string folder,
                                             StoreOptions options);

  // See Database::Import.
  Result<ImportedRows> Import(std::string_view table, VectorSource& source,
                              const IndexOptions& options, ThreadPool& pool,
                              const Progress& progress);

  Result<Snapshot> TakeSnapshot(std::string_view table);

 private:
  Store(FileSystem& files, std::string folder, StoreOptions options)
      : files_(files), folder_(std::move(folder)), options_(options) {}

  Result<void> Recover();
  Result<ImportedRows> Stage(std::string_view name, VectorSource& source,
                             const IndexOptions& options, const Workshop& workshop, Manifest& next);
  Result<std::shared_ptr<const Codebook>> CurrentCodebook(const TableEntry& table);
  Result<void> RemoveGarbage();

  FileSystem& files_;
  const std::string folder_;
  const StoreOptions options_;
  std::unique_ptr<FileLock> lock_;

  std::mutex import_mutex_;
  std::optional<Error> failure_;  // Under import_mutex_. Set once, never cleared.

  // Taken after import_mutex_. Changing manifest_ needs both, and reading it either.
  std::mutex mutex_;
  Manifest manifest_;
  CodebookCache codebooks_;
  std::map<std::uint64_t, std::shared_ptr<const Segment>> open_;  // By their file of vectors.
};

}  // namespace winnow
