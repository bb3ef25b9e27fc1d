// The true neighbours of each query, and the ivecs format that holds ids: for each query, an int32
// count and then that many int32 ids, nearest first.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "cli/query_batch.h"

namespace winnow {

class Truth {
 public:
  // The first `depth` ids of each row. Fails unless there is such a row for each of `queries`, and
  // those ids are below `table_rows`.
  static Result<Truth> Read(const std::string& path, std::size_t queries, std::size_t depth,
                            std::uint64_t table_rows);

  // The next query's.
  void Add(const Answer& exact);

  // Counts how many of the true neighbours of query `first`, and of those after it, were found.
  void Grade(std::size_t first, std::span<const Answer> answers);
  // The share that was found, over all that were graded.
  [[nodiscard]] double recall() const;

 private:
  std::vector<std::vector<std::int64_t>> ids_;  // Each sorted.
  std::uint64_t wanted_ = 0;
  std::uint64_t found_ = 0;
};

Result<ByteWriter> ToIvecs(std::span<const Answer> answers);

}  // namespace winnow
