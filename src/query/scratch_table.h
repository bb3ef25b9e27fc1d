#pragma once

#include <vector>

#include "table/live_table.h"

namespace winnow {

// Rows in memory that one query has given, for the next to read. They keep their order, since the
// key counts them. One thread at a time may use it.
class ScratchTable {
 public:
  // Its columns have those types, and the key follows them.
  ScratchTable(std::span<const Type> types, const MemoryBudget& memory);

  // `row` lacks the key. Fails if the memory budget has no room for it.
  Result<void> Add(Row row);
  [[nodiscard]] TableView View() const { return ViewOf(table_, 1); }

 private:
  const MemoryBudget memory_;
  const std::shared_ptr<LiveTable> table_ = std::make_shared<LiveTable>();
  std::int64_t rows_ = 0;
};

}  // namespace winnow
