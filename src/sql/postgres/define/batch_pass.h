// What the passes over rows share.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "query/cursor.h"
#include "sql/postgres/bind/bind.h"
#include "sql/postgres/run/row_evaluator.h"
#include "sql/postgres/tables/definition.h"

namespace winnow::pg::define {

// Reads a batch, writes it, and lets the transaction spill, until no rows are left.
class BatchPass : public Job {
 public:
  explicit BatchPass(Context& context) : context_(context) {}

  Result<Need> Advance(RowBatch& rows) final;
  void Wait(const Done& done) final { context_.transaction().Spill(done); }

 protected:
  // Replaces what Write() is to write. Says whether there is more.
  virtual Result<bool> ReadBatch() = 0;

  Context& context_;

 private:
  bool has_ended_ = false;
  bool has_written_ = false;
};

// Some columns of all the rows of a table that was declared, by key.
class ColumnScan {
 public:
  static Result<ColumnScan> Open(const Definition& table, TableView rows,
                                 const std::vector<bool>& wanted, const Context& context);

  // Each row has the table's columns, NULL where not wanted, and then the engine's key. Says
  // whether there are more.
  Result<bool> Next(std::vector<Row>& rows);

 private:
  std::unique_ptr<Cursor> cursor_;
  std::vector<std::size_t> slots_;  // For each output of the cursor.
  RowBatch batch_;
};

// An expression over the rows of a table.
class Formula {
 public:
  // Marks the columns that it reads in `reads`.
  static Result<Formula> Open(std::string_view text, const Definition& table, SqlType type,
                              RowClause clause, Context& context, std::vector<bool>& reads);

  Result<Value> Of(std::span<const Value> row) { return evaluator_.Evaluate(row); }

 private:
  Formula(std::unique_ptr<const Term> term, RowEvaluator evaluator)
      : term_(std::move(term)), evaluator_(std::move(evaluator)) {}

  std::unique_ptr<const Term> term_;
  RowEvaluator evaluator_;
};

// "Key (a, b)=(1, x)", as the details of errors have it.
std::string DescribeKey(std::span<const IndexKey> keys, std::span<const Value> values,
                        const Context& context);
// Of the index's key table.
Value OrderKeyOf(std::span<const IndexKey> keys, std::span<const Value> values);

}  // namespace winnow::pg::define
