// The stages that decide which rows a query gives, and in what order.
#pragma once

#include <memory>

#include "query/cursor.h"
#include "query/matcher.h"

namespace winnow {

class RowSource {
 public:
  virtual ~RowSource() = default;
  // Does a bounded piece of work, and appends the rows that it completes, which may be none. If the
  // source has an order, those are at most `wanted`. Returns whether to call again.
  virtual Result<bool> Next(std::size_t wanted, Rows& rows) = 0;
  // How many rows it would give with no limit, if that is known before it has given them.
  [[nodiscard]] virtual std::optional<std::uint64_t> total() const { return std::nullopt; }
};

// Whatever these are passed by reference must outlive them.

// In no order: a block at a time.
std::unique_ptr<RowSource> ScanRows(Matcher& matcher);
std::unique_ptr<RowSource> ScanRowsByKey(Matcher& matcher);

// Nearest first. `conditions` are those that need the distance, which `matcher` leaves out.
std::unique_ptr<RowSource> SearchRows(Matcher& matcher, const KnnClause& knn,
                                      std::vector<const Expression*> conditions, RowInputs& inputs,
                                      const QueryContext& context);

// The first `limit` rows of `source` under `order`, with ties by key.
std::unique_ptr<RowSource> SortRows(std::unique_ptr<RowSource> source, const Schema& schema,
                                    std::span<const SortKey> order, std::uint64_t limit,
                                    RowInputs& inputs, const MemoryBudget& memory);

}  // namespace winnow
