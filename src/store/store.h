#pragma once

#include <memory>
#include <string>

#include "base/thread_pool.h"
#include "store/backup.h"
#include "store/report.h"
#include "store/runtime.h"
#include "store/spill_folder.h"
#include "store/status.h"
#include "store/store_options.h"
#include "store/transaction.h"
#include "table/bulk_load.h"
#include "winnow/import.h"

namespace winnow {

struct Core;
class KeeperAccess;

// A data folder: its tables, its log, and the work that keeps them in shape. Any thread may use it.
class Store {
 public:
  // Recovers what the log holds. A writer creates the folder if need be, and has it alone.
  static Result<std::unique_ptr<Store>> Open(const Runtime& runtime, std::string folder,
                                             const StoreOptions& options);
  // Without Close(), it leaves the folder as a crash of the process would.
  ~Store();

  // Abandons merges, and makes every commit durable. No transaction may be left.
  Result<void> Close();

  // What has been committed. A table that is unknown is ErrorCode::kNotFound.
  Result<TableView> Read(std::string_view table) const;
  // All at one moment.
  Result<std::vector<TableView>> ReadTogether(std::span<const std::string> tables) const;
  [[nodiscard]] Table FindTable(std::string_view name) const;  // Null if there is none.
  [[nodiscard]] std::vector<Table> Tables() const;             // By name.

  std::shared_ptr<Transaction> Begin(Isolation isolation = Isolation::kReadCommitted);

  // For the tables that transactions cannot write. It must not outlive the store.
  [[nodiscard]] KeeperAccess Keep();

  // See Database::Import. It blocks.
  Result<ImportedRows> Import(std::string_view table, VectorSource& source,
                              const IndexOptions& options, ThreadPool& pool,
                              const Progress& progress);
  // Adds the segments that `make` writes, all or none, and logs no row of them. It blocks, and the
  // table's writers wait for it.
  Result<void> Append(std::string_view table, ThreadPool& pool, const SegmentMaker& make);

  // Moves the table's tail to a segment.
  void Flush(std::string_view table, Done done);
  // Flushes, merges down to `segments` where their size allows, drops what is deleted, and builds
  // the graphs that are missing. Rows that are written meanwhile may be left out.
  void Optimize(std::string_view table, std::size_t segments, Done done);

  // Makes `destination` hold what has been committed, in place of any backup that is there. It
  // blocks, and nobody waits for it. After a failure the earlier backup is still whole.
  Result<BackupSummary> BackUp(const std::string& destination, const StopSignal& stop);

  [[nodiscard]] Result<TableStatus> Status(std::string_view table) const;
  [[nodiscard]] StoreStatus Status() const;
  // Of every table, those that have no name included.
  [[nodiscard]] std::vector<TableReport> Report() const;
  [[nodiscard]] ReadTally& reads() const;
  [[nodiscard]] const std::string& path() const;
  [[nodiscard]] const Runtime& runtime() const;
  [[nodiscard]] const StoreOptions& options() const;
  [[nodiscard]] SpillFolder& spills() const;

 private:
  explicit Store(std::unique_ptr<Core> core);

  void Request(std::string_view table, std::optional<std::size_t> segments, Done done);

  std::unique_ptr<Core> core_;
};

}  // namespace winnow
