#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "store/lock_table.h"
#include "store/write_batch.h"

namespace winnow {

// What an operation is reckoned to take until its transaction has committed.
std::size_t MemoryOf(const Operation& operation);

// Applies an operation on rows to a table of the transaction's own, which may be null at first.
// Says whether it has taken effect there: a patch or a delete may find no row.
Result<bool> ApplyPrivately(const Operation& operation, SharedTable& rows, const TailLimits& limits,
                            Sequence sequence);

// A transaction's own writes, and what the tables look like with them. One thread at a time may use
// it, and the transaction must hold the lock of each key and table that it has written.
class Overlay {
 public:
  // `limits` must outlive it.
  explicit Overlay(const TailLimits& limits)
      : limits_(limits), memory_(limits.memory, MemoryUse::kQueries) {}

  // Fails if the memory budget has no room for it.
  Result<void> Add(Operation operation);
  // Keeps the first `count`.
  void Truncate(std::size_t count);
  [[nodiscard]] std::span<const Operation> operations() const { return operations_; }
  [[nodiscard]] std::span<Operation> operations() { return operations_; }
  [[nodiscard]] std::size_t bytes() const { return memory_.bytes(); }

  // Of a table's writes from `first` on, once segments hold the rows that its puts have left.
  // Removes the writes that those have `absorbed`, by place from `first`, and adds the `attach`.
  // An absorbed put that replaced a row becomes a delete.
  void Absorb(std::size_t first, const std::vector<bool>& absorbed,
              std::optional<Operation> attach);

  // Unset if the overlay does not say.
  Result<std::optional<bool>> HasKey(const Table& table, const Value& key);
  // Likewise, and null if it has dropped or renamed the table of that name.
  [[nodiscard]] std::optional<Table> FindTable(std::string_view name) const;
  // `tables` with those that it has created, altered and dropped. By name.
  [[nodiscard]] std::vector<Table> Adjust(std::vector<Table> tables) const;

  // The table in `base`, with these writes. Rows that were patched are read from `newest`.
  Result<TableView> View(const Table& table, const Snapshot& base, const Snapshot& newest);

  // As Transaction::ReadRow(), with these writes.
  Result<std::optional<Row>> ReadRow(const Table& table, const Value& key,
                                     const std::vector<bool>& wanted, const Snapshot& newest);

 private:
  // Made only for a table that is read after it is written. The writes go to tails of its own,
  // with each operation's place as its sequence number.
  struct Shadow {
    SharedTable rows;
    std::size_t applied = 0;
    std::vector<std::size_t> keyed;  // The operations on rows among those.
    struct Hidden {
      Part part;  // So that its identity is not reused.
      std::shared_ptr<Changes> rows;
      std::size_t keys = 0;  // How many of `keyed` have been looked for.
    };
    std::map<const void*, Hidden> hidden;  // By the identity of a committed part.
  };

  struct AttachedRow {
    const Segment* segment;
    std::uint32_t row;
  };

  void NotePlace(std::size_t place);
  void ForgetPlaces(std::size_t first);
  std::span<const std::size_t> WritesOf(TableId table, const Value& key);
  // In the newest segment that has the key, of those attached from `first` on.
  Result<std::optional<AttachedRow>> FindAttached(const Table& table, const Value& key,
                                                  std::size_t first) const;
  Result<void> CatchUp(TableId id, Shadow& shadow, const Snapshot& newest);
  Result<void> Hide(Shadow& shadow, TableView& view);

  const TailLimits& limits_;
  Reservation memory_;
  std::vector<Operation> operations_;
  std::vector<std::size_t> catalog_changes_;  // Places in operations_.
  std::vector<std::size_t> attaches_;         // Likewise.
  // Which of the first `indexed_` operations wrote each key.
  std::unordered_map<LockName, std::vector<std::size_t>, LockName::Hasher> by_key_;
  std::size_t indexed_ = 0;
  std::map<TableId, Shadow> shadows_;
};

}  // namespace winnow
