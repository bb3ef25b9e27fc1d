#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <set>

#include "store/core.h"
#include "store/overlay.h"
#include "store/transaction.h"

namespace winnow {

// The Transaction of a store: its locks, its waits and its commit. Overlay holds what it wrote.
class LiveTransaction final : public Transaction,
                              public std::enable_shared_from_this<LiveTransaction> {
 public:
  LiveTransaction(Core& core, Isolation isolation)
      : core_(core),
        isolation_(isolation),
        overlay_(core.limits),
        lock_memory_(core.limits.memory, MemoryUse::kQueries) {}
  ~LiveTransaction() override { core_.locks.ReleaseAll(locks_); }

  [[nodiscard]] Core& core() const { return core_; }

  void Run(std::function<Result<void>()> statement, Done done) override;
  [[nodiscard]] bool met_lock() const override { return wanted_.has_value(); }
  void Interrupt() override;
  [[nodiscard]] bool should_spill() const override {
    return overlay_.bytes() >= unspilled_ + SpillBytes();
  }
  void Spill(Done done) override;
  void Commit(Done done) override;

  void PrepareToRead(Done done) override;
  Result<TableView> Read(std::string_view table) override;
  Result<std::vector<TableView>> ReadTogether(std::span<const std::string> tables) override;
  Table FindTable(std::string_view name) override { return FindIn(SnapshotForReading(), name); }
  std::vector<Table> Tables() override;
  [[nodiscard]] std::size_t Mark() const override {
    return last_mark_ = overlay_.operations().size();
  }
  void RollBackTo(std::size_t mark) override;

  Result<Table> OpenForWriting(std::string_view name) override;
  Result<TableView> ReadNewest(const Table& table) override;
  Result<bool> HasKey(const Table& table, const Value& key) override;
  Result<std::optional<Row>> ReadRow(const Table& table, const Value& key,
                                     const std::vector<bool>& wanted) override;
  Result<void> LockKey(const Table& table, const Value& key) override;
  Result<Value> GenerateKey(const Table& table) override;
  Result<void> LockToken(std::string_view token, bool shared) override;
  bool TryLockToken(std::string_view token) override;
  Result<InsertedRow> Insert(const Table& table, Row row, IfKeyExists if_exists) override;
  Result<bool> Update(const Table& table, const Value& key,
                      std::vector<Assignment> assignments) override;
  Result<bool> Delete(const Table& table, const Value& key) override;

  Result<Table> CreateTable(std::string_view name, Schema schema) override;
  Result<void> DropTable(std::string_view name) override;
  Result<void> TruncateTable(std::string_view name) override;
  Result<void> AlterTable(std::string_view name,
                          const std::function<Result<void>(TableDefinition&)>& change) override;

  // The table of that name, or null. No other transaction can then write to it, or create it.
  Result<Table> LockTableName(std::string_view name);
  // See Operation::Kind::kAttach. The table must be locked so.
  Result<void> Attach(const Table& table, std::vector<Segment> segments, std::int64_t last_key);

 private:
  void Attempt(std::function<Result<void>()> statement, Done done);
  void WriteRecord(Done done);
  void AwaitTurn(std::shared_ptr<LogRecord> record, Done done);
  void TakeNumber(LogRecord& record, Done done);
  void End();

  [[nodiscard]] std::size_t SpillBytes() const;
  bool MaySpill(const Table& table);
  // As they are now, leaving out those that it has dropped.
  [[nodiscard]] std::vector<Table> CurrentDefinitions(std::map<TableId, Table> tables) const;
  [[nodiscard]] std::vector<Table> SpilledTables() const;
  void SpillTables(std::vector<Table> tables, std::size_t first, Done done);

  Result<void> Lock(LockName name, LockMode mode);
  Result<Table> Open(std::string_view name, LockMode mode);
  Result<Table> OpenAlone(std::string_view name);
  Snapshot SnapshotForReading();
  Snapshot Newest();
  [[nodiscard]] Table FindIn(const Snapshot& base, std::string_view name) const;
  Result<TableView> ReadIn(const Snapshot& base, std::string_view name);
  Result<bool> LockAndFind(const Table& table, const Value& key);
  Result<void> ChangeCatalog(Operation::Kind kind, const Table& table, std::string_view old_name);

  Core& core_;
  const Isolation isolation_;
  Overlay overlay_;
  LockTable::Owner locks_;
  Reservation lock_memory_;
  std::optional<std::pair<LockName, LockMode>> wanted_;  // The lock that a statement ran into.
  std::map<std::string, Table, std::less<>> opened_;     // Committed tables that it has locked.
  std::optional<Snapshot> snapshot_;                     // Under repeatable read.
  Sequence seen_ = 0;                                    // The newest batch that it has looked at.
  std::map<TableId, std::atomic<std::int64_t>> own_serials_;  // Of tables that it has created.
  std::set<TableId> alone_;  // Whose names it has exclusively, so that their keys need no locks.
  mutable std::size_t last_mark_ = 0;  // No operation before it may move.
  std::size_t unspilled_ = 0;          // Bytes that do not count towards the next spill.
  std::atomic<bool> interrupted_ = false;
  StopSignal stop_spilling_;
};

}  // namespace winnow
