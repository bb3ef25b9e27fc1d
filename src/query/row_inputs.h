#pragma once

#include <span>
#include <vector>

#include "base/stop_signal.h"
#include "expr/evaluator.h"
#include "query/profile.h"
#include "table/table_view.h"

namespace winnow {

class DerivedInputs;

// Rows on their way through a query.
struct Rows {
  std::vector<RowAddress> addresses;

  [[nodiscard]] std::size_t size() const { return addresses.size(); }
  void Clear() { addresses.clear(); }
};

// The inputs that query.h describes, for some rows of a table. A column is read only if an
// expression asks for it.
class RowInputs final : public Inputs {
 public:
  // All must outlive this object, as must the rows that it is set to while it is used.
  // Without `derived`, it gives only columns.
  RowInputs(const TableView& table, QueryProfile& profile, const StopSignal& stop,
            DerivedInputs* derived = nullptr)
      : table_(table), profile_(profile), stop_(stop), derived_(derived) {}

  void Set(const Rows& rows);
  void Set(std::uint32_t part, std::span<const std::uint32_t> rows);

  [[nodiscard]] std::size_t rows() const override {
    return mixed_ != nullptr ? mixed_->size() : rows_.size();
  }
  Result<const Batch*> Get(std::size_t input) override;
  [[nodiscard]] Result<void> CheckStop() const override { return stop_.Check(); }

  // How often reading has waited for the disk.
  [[nodiscard]] std::uint64_t waits() const;
  // Starts reading those inputs of the rows that it is set to, of several parts. All columns then
  // wait together for their cells, and again for what those point at.
  void Scout(std::span<const std::size_t> inputs);

 private:
  struct Read {
    std::size_t input;
    std::unique_ptr<Batch> batch;
  };

  Result<void> Fill(std::size_t input, Batch& batch);

  const TableView& table_;
  QueryProfile& profile_;
  const StopSignal& stop_;
  DerivedInputs* derived_;
  const Rows* mixed_ = nullptr;  // If not, rows_ of part_.
  std::uint32_t part_ = 0;
  std::span<const std::uint32_t> rows_;
  std::vector<Read> reads_;
  std::size_t valid_ = 0;  // How many of those are of the present rows.
  ColumnGatherer gatherer_;
};

}  // namespace winnow
