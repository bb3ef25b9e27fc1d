#pragma once

#include <vector>

#include "sql/postgres/tables/results.h"
#include "sql/postgres/write/foreign_keys.h"

namespace winnow::pg {

// The course of any statement that writes: it locks its table, takes rows a batch at a time and
// writes them one by one, and then settles foreign keys.
class WritingJob : public Job {
 public:
  Result<Need> Advance(RowBatch& rows) override;
  Result<void> Write() final;
  void Wait(const Done& done) final { context_.transaction().Spill(done); }
  [[nodiscard]] std::uint64_t rows_written() const final { return written_; }

 protected:
  WritingJob(SharedDefinition definition, Context& context)
      : context_(context), definition_(std::move(definition)), foreign_keys_(context) {}

  // What to write to in place of a definition that may be stale. It may take locks.
  virtual Result<SharedDefinition> Refresh(SharedDefinition known) { return known; }
  // Once the table is locked.
  virtual Result<void> Begin() { return {}; }
  // Calls Take() if it can, and says what it needs before the next call of Advance().
  virtual Result<Need> Fetch() = 0;
  // Writes what row `i` of the batch asks for. If it meets a lock, it is called again.
  virtual Result<void> WriteRow(Row& row, std::size_t i) = 0;

  void Take(std::vector<Row> batch, bool is_last);
  void CountRow() { ++written_; }
  // Gives each column that is not `given` its default.
  Result<void> FillDefaults(Row& values, const ColumnSet& given);

  [[nodiscard]] Context& context() const { return context_; }
  [[nodiscard]] const Definition& definition() const { return *definition_; }
  [[nodiscard]] TargetTable& target() const { return *target_; }

 private:
  [[nodiscard]] bool has_writes() const;
  Result<void> Step();

  Context& context_;
  SharedDefinition definition_;
  ForeignKeys foreign_keys_;
  TargetTable* target_ = nullptr;
  bool has_begun_ = false;
  std::vector<Row> batch_;
  std::size_t next_ = 0;
  bool is_last_ = false;
  std::uint64_t written_ = 0;
};

}  // namespace winnow::pg
