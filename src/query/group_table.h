#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/interner.h"
#include "expr/evaluator.h"
#include "query/fields.h"
#include "query/group_plan.h"
#include "query/record_sorter.h"

namespace winnow {

// The groups of the rows that one thread has seen. When they fill its room, they go to records()
// and it starts afresh.
class GroupTable {
 public:
  struct Source {
    Inputs& inputs;                               // Of at least one row.
    std::span<const std::uint32_t> weights = {};  // As in Members.
    std::span<const RowAddress> addresses = {};   // If the plan keeps rows.
  };

  // `plan` and `context` must outlive it.
  GroupTable(const GroupPlan& plan, const QueryContext& context, std::size_t room_bytes);

  Result<void> Add(const Source& rows);
  // The two halves of that, for one who can tell which rows have equal keys. No key may be a set.
  // The numbers of groups last until generation() changes, which only Add() and Work() make it do.
  Result<std::span<const std::uint32_t>> FindGroups(Inputs& inputs);
  Result<void> AddToGroups(const Source& rows, std::span<const std::uint32_t> groups);
  [[nodiscard]] std::uint64_t generation() const { return generation_; }

  // No more rows will come.
  void Close() { is_closed_ = is_full_ = true; }
  // While it is, call Work() rather than add rows.
  [[nodiscard]] bool is_busy() const { return is_full_ || records_.is_busy(); }
  Result<void> Work();
  // All of them, once it is closed and not busy.
  RecordSorter& records() { return records_; }

 private:
  // What is lost when it starts afresh.
  struct Contents {
    Interner groups;
    std::vector<std::unique_ptr<Accumulator>> accumulators;
    Interner distinct;  // A field of the group and the aggregate, and one of the value.
    // For each group, a heap of its first rows so far: the rest of a record's key, and the address.
    std::vector<std::vector<std::string>> first_rows;
    std::size_t row_bytes = 0;
    std::size_t flushed = 0;  // Of the groups, and then of the distinct values.
  };

  void Restart();
  Result<void> EvaluateKeys(Inputs& inputs);
  Result<void> EvaluateArguments(Inputs& inputs);
  Result<void> AddSetMembers(const Source& rows);
  void AddChoices(const Source& rows, std::span<const std::uint32_t> places,
                  std::span<const std::vector<std::int64_t>> members);
  void Number(std::span<const Batch* const> keys);
  void InternFields(Interner& known, std::span<std::uint32_t> numbers);
  void Accumulate(std::span<const Batch* const> arguments, const Members& members,
                  std::span<const RowAddress> addresses);
  void AddDistinct(std::uint32_t aggregate, const Batch& values, const Members& members);
  void AddPieces(std::uint32_t aggregate, const Batch& values, const Batch& row_keys,
                 const Members& members);
  void AddFirstRows(std::span<const Batch* const> order, const Members& members,
                    std::span<const RowAddress> addresses);
  void StartRecord(std::uint32_t group, GroupRecord kind);
  void FlushNext();

  const GroupPlan& plan_;
  const StopSignal& stop_;
  const std::size_t room_bytes_;
  Reservation memory_;
  RecordSorter records_;
  Contents contents_;
  std::uint64_t generation_ = 0;
  bool is_full_ = false;
  bool is_closed_ = false;

  std::vector<Evaluator> key_evaluators_;
  // Those of the aggregates; and, where they are needed, of `within` and then of the row's key.
  std::vector<Evaluator> argument_evaluators_;
  std::vector<const Batch*> keys_;
  std::vector<const Batch*> arguments_;
  const Batch no_values_{};  // The argument of kCountRows.
  Batch owners_;
  Batch chosen_;
  std::vector<std::uint32_t> places_;
  FieldRows fields_;
  std::vector<std::uint32_t> groups_;
  std::string key_;
  std::string payload_;
};

}  // namespace winnow
