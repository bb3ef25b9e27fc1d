#pragma once

#include <array>
#include <vector>

#include "base/stop_signal.h"
#include "expr/expression.h"
#include "table/table_view.h"

namespace winnow {

// The vectors of a column with no VectorIndex that a search of one DimensionColumn() cannot
// measure: those of other dimensions, and those that a segment keeps without codes. Such a search
// may be run only under a filter that passes none of them.
class StrayVectors {
 public:
  // `table` and `column` must outlive it. It reads no file.
  static Result<StrayVectors> Find(const TableView& table, const Column& column,
                                   std::size_t dimension);

  // If so, any filter will do.
  [[nodiscard]] bool empty() const { return suspects_.empty() && !has_patches_; }
  // Whether the filter may pass one. Null passes every row.
  Result<bool> MayMatch(const Expression* filter, const StopSignal& stop) const;

 private:
  // Rows of one block that have either a stray or NULL.
  struct Suspects {
    std::uint32_t part;
    std::uint32_t block;
    std::size_t words = 0;
    std::array<std::uint64_t, kBlockWords> mask = {};
  };

  StrayVectors(const TableView& table, const Column& column) : table_(&table), column_(&column) {}
  Result<void> AddPart(std::uint32_t part, const Column& searched);

  const TableView* table_;
  const Column* column_;
  std::vector<Suspects> suspects_;
  bool has_patches_ = false;  // A search does not see them.
};

}  // namespace winnow
