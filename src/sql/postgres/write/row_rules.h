#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sql/postgres/bind/bind.h"
#include "sql/postgres/run/row_evaluator.h"
#include "sql/postgres/tables/definition.h"

namespace winnow::pg {

// A flag for each column of a Definition.
using ColumnSet = std::vector<bool>;

// A row's entry in a unique index.
struct UniqueEntry {
  Row values;         // Of the index's keys.
  std::string bytes;  // Their order keys.
};

// For each index of a Definition. Unset if it is not unique, or leaves the row out.
using UniqueEntries = std::vector<std::optional<UniqueEntry>>;

// What a Definition says of each row on its own, ready to be computed. Rows have SQL's value for
// each of its columns. Make one for each statement.
class RowRules {
 public:
  // Both must outlive it.
  RowRules(const Definition& table, Context& context) : table_(table), context_(context) {}
  Result<void> Compile();

  // The columns that any of the calls below may read, of a row whose others have not changed.
  [[nodiscard]] const ColumnSet& columns_read() const { return read_; }

  Result<Value> DefaultOf(std::size_t column);
  // Computes the generated columns that depend on `changed`, and adds them to it. If every column
  // is in that, it computes all.
  Result<void> Generate(Row& row, ColumnSet& changed);
  // NOT NULL, for the columns that are `changed`, and every CHECK.
  Result<void> Check(const Row& row, const ColumnSet& changed);
  // Adds the engine's values of the hidden columns that depend on `changed`, likewise.
  Result<void> AddHidden(const Row& row, const ColumnSet& changed, std::vector<Assignment>& values);
  // The engine's key has an entry only if it may be referred to.
  Result<UniqueEntries> EntriesOf(const Row& row);

 private:
  struct Formula {
    BoundTerm bound;
    std::optional<RowEvaluator> evaluator = {};
  };
  using OwnedFormula = std::unique_ptr<Formula>;  // Null for an expression that is empty.
  // Of a hidden column, or of a unique index. A part is null if it is just a column.
  struct Partial {
    OwnedFormula predicate;
    std::vector<OwnedFormula> parts;
  };

  Result<OwnedFormula> CompileText(std::string_view text, SqlType type, RowClause clause);
  Result<void> CompileIndex(const IndexDefinition& index, Partial& compiled);
  Result<std::optional<UniqueEntry>> EntryOf(std::size_t index, const Row& row);
  static bool DependsOn(const OwnedFormula& formula, const ColumnSet& changed);
  static Result<Value> Compute(Formula& formula, const Row& row);
  static Result<bool> Covers(const Partial& partial, const Row& row);

  const Definition& table_;
  Context& context_;
  ColumnSet read_;
  std::vector<OwnedFormula> defaults_;  // By column, once they are needed.
  std::vector<TableId> sequences_;      // Likewise.
  std::vector<OwnedFormula> generated_;
  std::vector<std::pair<const ConstraintDefinition*, OwnedFormula>> checks_;  // By name.
  std::vector<Partial> hidden_;
  std::vector<Partial> indexes_;
};

}  // namespace winnow::pg
