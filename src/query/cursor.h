#pragma once

#include <memory>
#include <vector>

#include "base/memory_budget.h"
#include "base/stop_signal.h"
#include "expr/batch.h"
#include "query/knn_pool.h"
#include "query/profile.h"
#include "query/query.h"
#include "table/table_view.h"

namespace winnow {

// What queries draw on. All of it must outlive them.
struct QueryContext {
  MemoryBudget memory;
  KnnPool& searchers;
  const StopSignal& stop;
};

// How many rows a query keeps before its offset and limit.
struct MatchCount {
  std::uint64_t rows = 0;
  bool exact = false;  // If not, the query ended early and there may be more.
};

// A running query. One thread at a time may use it, and between calls it holds no lock.
class Cursor {
 public:
  static Result<std::unique_ptr<Cursor>> Open(TableView table, Query query,
                                              const QueryContext& context);
  virtual ~Cursor() = default;

  // Does a few milliseconds of work, or one KNN search, and gives the rows that this completes,
  // which may be none. They are valid until the next call. Returns whether to call again: the last
  // call may give rows too.
  virtual Result<bool> Next(RowBatch& rows) = 0;

  // These two are of the work so far.
  [[nodiscard]] virtual const QueryProfile& profile() const = 0;
  [[nodiscard]] virtual MatchCount matches() const = 0;
};

}  // namespace winnow
