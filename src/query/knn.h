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
// Fails unless `column` can be searched for `query`.
Result<void> CheckQueryVector(const Column& column, std::span<const float> query);

// Nearest-neighbour searches, of any table. It is one search's working memory: one for each thread.
class Knn {
 public:
  // The k nearest of the rows that `matcher` allows, or all if there are fewer: nearest first, and
  // ties by key. The span is valid until the next search. `metric` is as in KnnClause.
  Result<std::span<const NearRow>> Search(Matcher& matcher, const Column& column,
                                          std::span<const float> query,
                                          const SearchOptions& options,
                                          std::optional<Metric> metric = {});
  // By ScanVectors().
  Result<std::span<const NearRow>> Scan(Matcher& matcher, const Column& column,
                                        std::span<const float> query, std::size_t k,
                                        std::optional<Metric> metric = {});

 private:
  KnnScope scope_;
  ApproximateKnn approximate_;
  ExactKnn exact_;
  NearestRows nearest_;
};

}  // namespace winnow
