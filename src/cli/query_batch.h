// Many queries from a file, searched on several threads.
#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

#include "base/thread_pool.h"
#include "winnow/database.h"

namespace winnow {

struct Queries {
  // Reads up to `count_max`, and fails, naming the row, on any that a search would refuse.
  static Result<Queries> Read(VectorSource& source,
                              std::size_t count_max = std::numeric_limits<std::size_t>::max());

  [[nodiscard]] std::size_t count() const { return values.size() / dimension; }
  std::span<const float> operator[](std::size_t i) const {
    return {&values[i * dimension], dimension};
  }

  std::size_t dimension;
  std::vector<float> values;
};

using Answer = std::vector<Neighbor>;

// Each thread searches one query at a time.
class QueryRunner {
 public:
  // `pool` must outlive the runner.
  static Result<QueryRunner> Make(Database& database, std::string_view table, ThreadPool& pool);

  [[nodiscard]] TableInfo table() const { return searchers_.front().table(); }

  // Hands `take` the answers in order, a bounded batch at a time, with the number of the batch's
  // first query. Returns the seconds spent searching, which leave out those spent in `take`.
  using Take = std::function<Result<void>(std::size_t first, std::span<const Answer>)>;
  Result<double> Run(const Queries& queries, const SearchOptions& options, const Take& take);

 private:
  explicit QueryRunner(ThreadPool& pool) : pool_(&pool) {}

  ThreadPool* pool_;
  std::vector<Searcher> searchers_;  // One for each thread.
  std::vector<Answer> answers_;
};

}  // namespace winnow
