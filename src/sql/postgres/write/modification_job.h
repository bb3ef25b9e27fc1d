#pragma once

#include <memory>
#include <optional>
#include <span>
#include <unordered_set>
#include <vector>

#include "sql/postgres/bind/bind.h"
#include "sql/postgres/run/run.h"
#include "sql/postgres/write/writing_job.h"

namespace winnow::pg {

// What INSERT, UPDATE and DELETE share: a source, terms over slots, and RETURNING. A row of the
// source has a value for each slot that Ask() has been given.
class ModificationJob : public WritingJob {
 public:
  ModificationJob(std::shared_ptr<const Bound> statement, std::vector<Value> parameters,
                  Context& session);

  Result<Need> Advance(RowBatch& rows) final;

 protected:
  // Where a row of the source has the value for a column.
  struct Feed {
    std::size_t column = 0;
    std::optional<std::size_t> value = {};
    std::optional<std::size_t> is_default = {};
    bool is_sole_reader = false;
  };

  // Makes its calls of Ask() and of Compile(), before the source is opened.
  virtual Result<void> Plan() = 0;

  // Gives the slot's position in the source's rows.
  std::size_t Ask(Slot slot);
  // Also has the target read the columns that the term does.
  Result<RowEvaluator> Compile(const Term& term);
  // The columns of the target that the source reads.
  [[nodiscard]] std::vector<std::size_t> ColumnsOfSource() const;
  // The first row of `relation`, which is like the source.
  Result<std::optional<Row>> FirstRowOf(const Relation& relation);

  // Takes the value for a column from a row of the source. Unset for DEFAULT.
  static std::optional<Value> TakeValue(const Feed& feed, Row& source);
  // Exchanges `values` with the slots from `first`, so that a second call gives them back.
  void Lend(Slot first, Row& values);
  // Counts a row, and computes RETURNING. `values` are as they were afterwards.
  Result<void> Report(Row& values, const Row& source);

  // These two are of the engine's keys of the rows that the statement has written.
  Result<void> NoteWritten(const Value& key);
  [[nodiscard]] bool WasWritten(const Value& key) const { return keys_.contains(key); }
  // Under REPEATABLE READ, 40001 unless the newest row with that key is the snapshot's.
  Result<void> CheckUnchanged(const Value& key);

  [[nodiscard]] const Bound& bound() const { return *bound_; }
  [[nodiscard]] const Modification& modification() const { return modification_; }
  [[nodiscard]] const std::vector<Feed>& feeds() const { return feeds_; }
  [[nodiscard]] const Row& slots() const { return slots_; }

 private:
  struct KeyHasher {
    std::size_t operator()(const Value& key) const { return Hash(key); }
  };

  Result<void> Begin() final;
  Result<Need> Fetch() final;

  const std::shared_ptr<const Bound> bound_;
  const Modification& modification_;
  const std::vector<Value> parameters_;
  std::shared_ptr<Execution> execution_;
  std::vector<Slot> asked_;
  std::vector<Feed> feeds_;
  std::unique_ptr<Job> source_;
  std::optional<TableView> snapshot_;  // Of the target, under REPEATABLE READ.
  Row slots_;

  std::vector<RowEvaluator> returning_;
  std::vector<std::size_t> returning_reads_;  // In the source's rows.
  std::vector<Row> returned_;                 // Not yet given out.
  std::vector<Row> given_;                    // What `output_` points at.
  std::vector<Batch> output_;

  std::unordered_set<Value, KeyHasher> keys_;
  Reservation memory_;
};

std::unique_ptr<Job> NewInsertJob(std::shared_ptr<const Bound> bound, std::vector<Value> parameters,
                                  Context& context);
// For UPDATE and DELETE.
std::unique_ptr<Job> NewChangeJob(std::shared_ptr<const Bound> bound, std::vector<Value> parameters,
                                  Context& context);

}  // namespace winnow::pg
