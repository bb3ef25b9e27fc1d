#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/executor.h"
#include "table/live_table.h"

namespace winnow {

// What a transaction's reads see of other transactions. They always see its own writes.
enum class Isolation : std::uint8_t {
  kReadCommitted,   // What was committed before the read.
  kRepeatableRead,  // What was committed before its first read.
};

enum class IfKeyExists : std::uint8_t { kFail, kReplace, kSkip };

struct InsertedRow {
  Value key;
  bool existed;
};

// Writes that others see all at once, or never. It keeps them private until Commit(), and holds a
// lock on each key and table that they touch. Destroying it rolls it back.
//
// One thread at a time may use it, and nothing but Interrupt() may be called while a Done is due.
// It must not outlive its Store.
class Transaction {
 public:
  virtual ~Transaction() = default;

  // Runs `statement`, which may call anything below but Commit(). If that fails, its writes are
  // undone and the transaction goes on. If it meets another's lock, the call fails; `statement`
  // must return that error, and is run again from its start, on another thread, once the lock is
  // ours. A deadlock (state 40P01) or too long a wait (55P03) is ErrorCode::kConflict.
  virtual void Run(std::function<Result<void>()> statement, Done done) = 0;
  // Whether a call of the running statement has failed for another's lock. A statement that
  // succeeds all the same keeps its writes, and waits for nothing.
  [[nodiscard]] virtual bool met_lock() const = 0;
  // Ends a wait for a lock or for room, if there is one, as ErrorCode::kCancelled. For any thread.
  virtual void Interrupt() = 0;

  // Whether it has written so much since the last Spill() that another is due.
  [[nodiscard]] virtual bool should_spill() const = 0;
  // Moves the rows that it has put since the last Mark() out of memory, into segments that its
  // commit will attach. Other writers of those tables then wait for its end, and a table that one
  // is writing already is left alone. What it reads stays the same, after a failure too. Not
  // within Run().
  virtual void Spill(Done done) = 0;

  // Ends the transaction either way. Success means that the writes are durable and seen by all.
  virtual void Commit(Done done) = 0;

  // Its writes build on batches that readers may not see yet. This waits until they do, so that a
  // Read() cannot show part of one. `done` may do a read's work.
  virtual void PrepareToRead(Done done) = 0;
  // Reads, which take no lock and may also be called outside Run().
  virtual Result<TableView> Read(std::string_view table) = 0;
  virtual Result<std::vector<TableView>> ReadTogether(std::span<const std::string> tables) = 0;
  virtual Table FindTable(std::string_view name) = 0;  // Null if there is none.
  virtual std::vector<Table> Tables() = 0;             // By name.

  // Savepoints, which may too. Locks are kept.
  [[nodiscard]] virtual std::size_t Mark() const = 0;
  virtual void RollBackTo(std::size_t mark) = 0;

  // The table as it is now, which no other transaction can then alter or drop.
  virtual Result<Table> OpenForWriting(std::string_view name) = 0;
  // Its newest rows, whatever the isolation. Only those whose keys are locked will stay so.
  virtual Result<TableView> ReadNewest(const Table& table) = 0;
  // These two are likewise of the newest rows. Columns that are not `wanted` read as NULL, unless
  // that is empty.
  virtual Result<bool> HasKey(const Table& table, const Value& key) = 0;
  virtual Result<std::optional<Row>> ReadRow(const Table& table, const Value& key,
                                             const std::vector<bool>& wanted) = 0;
  virtual Result<void> LockKey(const Table& table, const Value& key) = 0;
  // One that is free, and locked, from the table's KeySource.
  virtual Result<Value> GenerateKey(const Table& table) = 0;

  // Locks whose meaning is the caller's. The second is exclusive, and never waits.
  virtual Result<void> LockToken(std::string_view token, bool shared) = 0;
  virtual bool TryLockToken(std::string_view token) = 0;

  // Values must pass CheckValue(). A key that is taken is ErrorCode::kExists under kFail.
  virtual Result<InsertedRow> Insert(const Table& table, Row row, IfKeyExists if_exists) = 0;
  // These two say whether there was such a row. The key cannot be assigned to.
  virtual Result<bool> Update(const Table& table, const Value& key,
                              std::vector<Assignment> assignments) = 0;
  virtual Result<bool> Delete(const Table& table, const Value& key) = 0;

  // Columns whose id is 0 are given one. A name that is taken is ErrorCode::kExists, and one that
  // is unknown ErrorCode::kNotFound.
  virtual Result<Table> CreateTable(std::string_view name, Schema schema) = 0;
  virtual Result<void> DropTable(std::string_view name) = 0;
  virtual Result<void> TruncateTable(std::string_view name) = 0;
  // `change` edits a copy of the definition, name included, as far as CheckChange() allows.
  virtual Result<void> AlterTable(std::string_view name,
                                  const std::function<Result<void>(TableDefinition&)>& change) = 0;
};

}  // namespace winnow
