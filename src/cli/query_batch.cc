#include "cli/query_batch.h"

#include <algorithm>

#include "base/stopwatch.h"
#include "vector/distance.h"

namespace winnow {

Result<Queries> Queries::Read(VectorSource& source, std::size_t count_max) {
  constexpr std::size_t kReadRows = 256;
  Queries queries{.dimension = source.dimension(), .values = {}};
  for (std::size_t count = 0; count < count_max;) {
    queries.values.resize((count + std::min(kReadRows, count_max - count)) * queries.dimension);
    WINNOW_ASSIGN(const std::size_t rows,
                  source.Read(std::span(queries.values).subspan(count * queries.dimension)));
    queries.values.resize((count + rows) * queries.dimension);
    if (rows == 0) break;
    for (; count < queries.count(); ++count) {
      const Result<void> checked = CheckValues(queries[count]);
      if (!checked) return FailWithin(checked.error(), "{}, row {}", source.name(), count);
    }
  }
  if (queries.values.empty()) {
    return Fail(ErrorCode::kInvalidInput, "{} holds no queries", source.name());
  }
  return queries;
}

Result<QueryRunner> QueryRunner::Make(Database& database, std::string_view table,
                                      ThreadPool& pool) {
  QueryRunner runner(pool);
  while (runner.searchers_.size() < pool.threads()) {
    WINNOW_ASSIGN(Searcher searcher, database.NewSearcher(table));
    runner.searchers_.push_back(std::move(searcher));
  }
  return runner;
}

Result<double> QueryRunner::Run(const Queries& queries, const SearchOptions& options,
                                const Take& take) {
  // A batch doubles until it takes long enough that threads rarely wait for each other at its end.
  constexpr double kBatchSecondsMin = 0.05;
  constexpr std::size_t kBatchNeighborsMax = std::size_t{1} << 22;
  std::size_t batch = 8 * pool_->threads();
  double seconds = 0;
  for (std::size_t first = 0; first < queries.count();) {
    batch = std::min(batch, std::max(kBatchNeighborsMax / options.k, pool_->threads()));
    const std::size_t count = std::min(batch, queries.count() - first);
    answers_.resize(std::max(answers_.size(), count));
    const Stopwatch watch;
    WINNOW_TRY(pool_->TryEach(count, 1, [&](ThreadPool::Chunk chunk) -> Result<void> {
      WINNOW_ASSIGN(const std::span<const Neighbor> found,
                    searchers_[chunk.thread].Search(queries[first + chunk.begin], options));
      answers_[chunk.begin].assign(found.begin(), found.end());
      return {};
    }));
    const double spent = watch.seconds();
    seconds += spent;
    if (spent < kBatchSecondsMin) batch *= 2;
    WINNOW_TRY(take(first, {answers_.data(), count}));
    first += count;
  }
  return seconds;
}

}  // namespace winnow
