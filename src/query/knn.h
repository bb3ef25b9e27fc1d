#pragma once

#include <span>

#include "query/approximate_knn.h"
#include "query/exact_knn.h"

namespace winnow {

inline constexpr std::uint32_t kKMax = 1'000'000;
inline constexpr std::uint32_t kEfMax = 1'000'000;
inline constexpr double kOversamplingMax = 1000;

// Fails, naming the limit, if an option is out of range or contradicts another.
Result<void> CheckSearchOptions(const SearchOptions& options);

// Nearest-neighbour searches of one snapshot. One for each thread.
class Knn {
 public:
  explicit Knn(Snapshot table) : table_(std::move(table)), approximate_(table_), exact_(table_) {}
  Knn(const Knn&) = delete;
  Knn& operator=(const Knn&) = delete;

  // See Searcher::Search.
  Result<std::span<const Neighbor>> Search(std::span<const float> query,
                                           const SearchOptions& options);

  [[nodiscard]] const Snapshot& table() const { return table_; }
  [[nodiscard]] SearchWork work() const { return work_; }

 private:
  Snapshot table_;
  ApproximateKnn approximate_;
  ExactKnn exact_;
  NearestRows nearest_;
  SearchWork work_;
};

}  // namespace winnow
