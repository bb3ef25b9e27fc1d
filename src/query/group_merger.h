#pragma once

#include <memory>
#include <string>
#include <vector>

#include "query/group_plan.h"
#include "query/record_sorter.h"
#include "query/row_inputs.h"

namespace winnow {

// The rows that groups give, in no order of groups. Each is stored as:
//   RowAddress | u32 its rank in its group | a field for each key and then each aggregate
class GroupRows final : public Inputs {
 public:
  // Both must outlive it. `rows` gives the inputs that are not the group's.
  GroupRows(const Grouping& grouping, RowInputs& rows);

  void Clear();
  void Add(std::string_view stored) { stored_.push_back(arena_.Copy(stored)); }
  // Keeps those for which a bool is true.
  void Keep(const Batch& truth);

  [[nodiscard]] std::size_t bytes() const { return arena_.bytes(); }
  [[nodiscard]] std::string_view stored(std::size_t row) const { return stored_[row]; }
  [[nodiscard]] std::uint32_t rank(std::size_t row) const;

  [[nodiscard]] std::size_t rows() const override { return stored_.size(); }
  Result<const Batch*> Get(std::size_t input) override;
  [[nodiscard]] Result<void> CheckStop() const override { return row_inputs_.CheckStop(); }

 private:
  void Decode();

  RowInputs& row_inputs_;
  Arena arena_;
  std::vector<std::string_view> stored_;
  bool is_decoded_ = false;
  Rows addresses_;
  std::vector<Batch> values_;
};

// Makes groups of their records.
class GroupMerger {
 public:
  // All must outlive it. `records` is closed, and not busy.
  GroupMerger(const GroupPlan& plan, RecordSorter& records, const MemoryBudget& memory);

  // Takes a bounded number of records, and adds the rows that they complete. Says whether to call
  // again.
  Result<bool> Next(GroupRows& rows);

 private:
  // Of an aggregate that has no accumulator.
  struct Gathered {
    std::int64_t count = 0;
    std::string text;
  };

  Result<void> Take(const Record& record, GroupRows& rows);
  Result<void> AddPiece(std::string_view piece, Gathered& to);
  Result<void> AddRow(RowAddress address, GroupRows& rows);
  Result<void> FinishFields();

  const GroupPlan& plan_;
  RecordSorter& records_;
  Reservation memory_;
  std::vector<std::unique_ptr<Accumulator>> accumulators_;
  std::vector<Gathered> gathered_;  // By aggregate.
  std::size_t text_bytes_ = 0;
  std::string group_;  // What the keys of its records start with. Empty before the first.
  std::string last_distinct_;
  std::uint32_t rank_ = 0;  // How many rows it has given.
  std::string row_;
};

}  // namespace winnow
