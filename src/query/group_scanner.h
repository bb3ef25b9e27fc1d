#pragma once

#include <mutex>
#include <optional>

#include "query/coded_inputs.h"
#include "query/group_table.h"
#include "query/selection.h"

namespace winnow {

// Some blocks of one stripe.
struct Morsel {
  std::uint32_t part = 0;
  std::uint32_t block = 0;
  std::uint32_t end = 0;
};

// Deals out a table's blocks in order. Any thread may use it.
class Morsels {
 public:
  Morsels(const TableView& table, const GroupPlan& plan);

  // That would have enough to do.
  [[nodiscard]] std::size_t threads_max() const;
  std::optional<Morsel> Take();

 private:
  const TableView& table_;
  const std::uint32_t blocks_;  // In each.
  std::mutex mutex_;
  Morsel last_;
};

// One thread's share of a grouping's rows. Where it can, it does not look at them one by one:
//
// - If all depends on one column that has a dictionary, each entry is added once, weighted by the
//   number of its rows. The index knows those numbers, unless other columns are filtered; and then
//   they are counted on the codes.
// - If the keys use only coded columns, they are computed once for each combination of codes.
//
// Rows with a patch in such a column are set aside, and take the plain way.
class GroupScanner {
 public:
  // All must outlive it. With no `morsels`, it takes all the rows of `selection` itself.
  GroupScanner(const TableView& table, const GroupPlan& plan, Selection& selection,
               Morsels* morsels, const QueryContext& context, std::size_t room_bytes);

  // Does a bounded piece of work, and says whether there is more.
  Result<bool> Step();
  RecordSorter& records() { return groups_.records(); }

 private:
  enum class Way : std::uint8_t { kPlain, kTally, kSlots };

  Result<void> TakeListedRows();
  Result<void> StartMorsel();
  Result<bool> CountByIndex(const StripeReader& stripe);
  Result<bool> UncountChanged(const StripeReader& stripe);
  void PrepareSlots();
  Result<void> ScanBlock();
  void SetPatchedAside(std::span<const std::size_t> inputs, std::uint32_t block, Words mask);
  void ListRows(std::uint32_t block, ConstWords mask, std::size_t count);
  Result<void> Tally(std::uint32_t block, ConstWords mask, std::size_t count);
  // Sets entries_ and weights_ from counts_.
  Result<void> WeighEntries(const StripeReader& stripe);
  Result<void> AddEntries();
  Result<void> AddCount(std::size_t rows);
  Result<void> AddBySlots();
  Result<void> AddRows(std::span<const std::uint32_t> rows);
  GroupTable::Source SourceOf(std::span<const std::uint32_t> rows);

  const TableView& table_;
  const GroupPlan& plan_;
  Selection& selection_;
  Morsels* const morsels_;
  const StopSignal& stop_;
  GroupTable groups_;
  CodedInputs inputs_;
  std::unique_ptr<RowSource> source_;
  std::optional<Evaluator> filter_;  // For the entries of the tallied column.
  bool is_closed_ = false;
  std::size_t work_ = 0;  // In this step.

  Morsel morsel_;  // What is left of it.
  Way way_ = Way::kPlain;
  std::vector<StripeReader> stripes_;  // Of the tallied column, or of the keys' columns.
  std::vector<std::uint32_t> counts_;  // By code.
  // The group of each combination of the keys' codes, and what that holds for.
  std::vector<std::uint32_t> slots_;
  std::pair<const Stripe*, std::uint64_t> slots_of_;

  Rows listed_;
  std::vector<std::uint32_t> rows_;
  std::vector<std::uint32_t> patched_;
  std::vector<std::uint32_t> places_;
  std::vector<std::uint32_t> weights_;
  Batch all_entries_;
  Batch entries_;
  BlockCodes codes_;
  BlockCodes numbers_;
};

}  // namespace winnow
