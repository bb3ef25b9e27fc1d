#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "expr/value.h"

namespace winnow {

// Values of one type, side by side: what columns are read into and expressions work on. Of the
// three arrays, the one that the type's Holding names has size() elements. Under a NULL lies any
// number, or any bytes that are safe to read.
struct Batch {
  Type type = Type::kNull;
  std::vector<std::uint8_t> nulls;  // 1 or 0.
  std::vector<std::int64_t> integers;
  std::vector<double> reals;
  // Not aligned. They point into `arena`, or at whatever filled the batch: a snapshot, a constant.
  std::vector<std::string_view> bytes;
  Arena arena;

  // Makes it `size` values, none of them NULL, for the caller to fill. It keeps its memory.
  void Reset(Type new_type, std::size_t size);
  [[nodiscard]] std::size_t size() const { return nulls.size(); }

  [[nodiscard]] Value Get(std::size_t i) const;
  // `value` is NULL or of the batch's type. Set() copies its bytes, and Point() points at them.
  void Set(std::size_t i, const Value& value);
  void Point(std::size_t i, const Value& value);
};

// Some rows of a result.
struct RowBatch {
  std::size_t rows = 0;
  std::vector<const Batch*> columns;  // Owned by whatever gave the rows. Unset if there are none.
};

}  // namespace winnow
