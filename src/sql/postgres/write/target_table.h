#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sql/postgres/write/reference.h"
#include "sql/postgres/write/row_rules.h"

namespace winnow::pg {

class TargetTable;

// A row as it is, or as it is to be.
struct TargetRow {
  Value key;   // The engine's.
  Row values;  // SQL's, by column.
  UniqueEntries entries = {};
  // Of a row that is to be written.
  ColumnSet changed = {};
  std::vector<Assignment> hidden = {};
};

// What foreign keys ask of a statement before it ends.
struct KeyDuties {
  // A key that a parent no longer has.
  struct Lost {
    TargetTable* parent;
    const IndexDefinition* index;
    UniqueEntry entry;
    std::optional<Row> successor;  // What it has become, unless its row was deleted.
    std::size_t depth;
  };
  // A row that refers to one of its own table which has not come yet.
  struct Orphan {
    const Reference* reference;
    Row values;  // Only those of the foreign key are set.
  };

  explicit KeyDuties(const MemoryBudget& budget) : memory(budget, MemoryUse::kQueries) {}
  // For as long as the statement runs.
  Result<void> Charge(std::size_t bytes) {
    return memory.Resize(memory.bytes() + bytes, "the check of foreign keys");
  }

  std::deque<Lost> lost;
  std::deque<Orphan> orphans;
  std::size_t depth = 0;  // How many actions have led to the rows that are being written.
  Reservation memory;
};

// A table that one statement writes, with its unique indexes. All of it is for use within
// Transaction::Run(). A call that meets a lock has changed nothing, and can be made again.
class TargetTable {
 public:
  // `context` and `duties` must outlive it.
  TargetTable(SharedDefinition definition, Context& context, KeyDuties& duties);
  // Locks the table's name, and fails if the definition is stale.
  Result<void> Open();

  [[nodiscard]] const Definition& definition() const { return *definition_; }
  Result<Value> DefaultOf(std::size_t column) { return rules_.DefaultOf(column); }
  Result<const Reference*> ReferenceOf(const ConstraintDefinition& foreign_key);

  // Vectors are left NULL in the rows that it reads, unless a rule needs them or this names them.
  void Want(std::size_t column) { wanted_[definition_->columns[column].place] = true; }
  // The newest row with that key, locked.
  Result<std::optional<TargetRow>> LockRow(const Value& key);

  // These two apply the rules that need no other row. `changes` are by column, and must be wanted.
  Result<TargetRow> Prepare(Row values);
  Result<TargetRow> Revise(const TargetRow& old, std::vector<Assignment> changes);

  // The engine's key of the row that has the key of `row` in a unique index. If there is none,
  // nobody else can add one.
  Result<std::optional<Value>> FindHolder(std::size_t index, const TargetRow& row, bool locks_it);

  // Takes the locks to write `row`, in place of `old` unless that is null, and checks its keys.
  Result<void> Claim(TargetRow& row, const TargetRow* old);
  // These two follow Claim(), and meet no lock.
  Result<void> Insert(TargetRow row);
  Result<void> Update(const TargetRow& old, TargetRow row);

  Result<void> Delete(const TargetRow& old);

 private:
  Result<std::optional<TargetRow>> ReadRow(const Value& key, const std::vector<bool>& places);
  Result<std::optional<Value>> PeekHolder(std::size_t index, const TargetRow& row);
  Result<void> Complete(TargetRow& row);
  Result<void> ClaimUniqueKeys(const TargetRow& row, const TargetRow* old);
  Result<void> ClaimOldKeys(const TargetRow& old, const TargetRow* row);
  Result<void> ClaimParents(const TargetRow& row, const TargetRow* old);
  Result<void> MoveEntries(const TargetRow* old, const TargetRow* row);
  Result<void> NoteLost(std::size_t index, const TargetRow& old, const TargetRow* row);
  Result<std::vector<Assignment>> TakeStoredValues(TargetRow& row) const;

  const SharedDefinition definition_;
  const Table& table_;
  Context& context_;
  Transaction& transaction_;
  KeyDuties& duties_;
  RowRules rules_;
  std::vector<Table> key_tables_;                       // By index, or null.
  std::vector<std::unique_ptr<Reference>> references_;  // By constraint, once they are needed.
  std::vector<bool> wanted_;                            // By place.
};

}  // namespace winnow::pg
