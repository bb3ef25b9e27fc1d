#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/memory_budget.h"
#include "base/stop_signal.h"
#include "expr/batch.h"
#include "query/knn_pool.h"
#include "query/profile.h"
#include "query/query.h"
#include "store/store.h"
#include "table/table_view.h"

namespace winnow {

// What queries draw on. All of it must outlive them.
struct QueryContext {
  MemoryBudget memory;
  KnnPool& searchers;
  const StopSignal& stop;
  SpillFolder* spills = nullptr;  // Without one, groups that outgrow the budget are an error.
  Executor* helpers = nullptr;    // A query also ends if its tasks never run.
  std::size_t threads = 1;        // The caller's, and those of `helpers`.
  std::size_t threads_max = 0;    // That one query may use. 0: all.
  Limits limits = {};
  ReadTally* tally = nullptr;

  // `memory` is the store's, or a portion of it.
  static QueryContext Of(const Store& store, KnnPool& searchers, const StopSignal& stop,
                         const MemoryBudget& memory) {
    const Runtime& runtime = store.runtime();
    return {.memory = memory,
            .searchers = searchers,
            .stop = stop,
            .spills = &store.spills(),
            .helpers = runtime.helpers,
            .threads = runtime.helper_threads + 1,
            .limits = store.options().limits,
            .tally = &store.reads()};
  }
};

// How many rows a query keeps before its offset and limit.
struct MatchCount {
  std::uint64_t rows = 0;
  bool exact = false;  // If not, the query ended early and there may be more.
};

// A word of a text clause, and how often the table has it.
struct KeywordCount {
  std::string word;
  std::uint64_t rows;
  std::uint64_t occurrences;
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
  // Runs it to its end, calling visit(columns, i), which gives a Result<void>, for each row.
  template <class Visit>
  Result<void> ForEachRow(const Visit& visit) {
    RowBatch batch;
    for (bool more = true; more;) {
      WINNOW_ASSIGN(more, Next(batch));
      for (std::size_t i = 0; i < batch.rows; ++i) WINNOW_TRY(visit(batch.columns, i));
    }
    return {};
  }

  // These two are of the work so far.
  [[nodiscard]] virtual const QueryProfile& profile() const = 0;
  [[nodiscard]] virtual MatchCount matches() const = 0;
  [[nodiscard]] virtual std::vector<KeywordCount> keywords() const = 0;
};

// How many rows `query` keeps, whatever its order, offset and limit. It has no grouping.
Result<std::uint64_t> CountRows(TableView table, Query query, const QueryContext& context);

}  // namespace winnow
