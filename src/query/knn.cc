#include "query/knn.h"

namespace winnow {

Result<void> CheckSearchOptions(const SearchOptions& options) {
  if (options.k < 1 || options.k > kKMax) {
    return Fail(ErrorCode::kInvalidInput, "k is {}, and must be from 1 to {}", options.k, kKMax);
  }
  if (options.ef && (*options.ef < 1 || *options.ef > kEfMax)) {
    return Fail(ErrorCode::kInvalidInput, "ef is {}, and must be from 1 to {}", *options.ef,
                kEfMax);
  }
  if (const double factor = options.oversampling.value_or(1);
      !(factor >= 1 && factor <= kOversamplingMax)) {
    return Fail(ErrorCode::kInvalidInput, "oversampling is {}, and must be from 1 to {}", factor,
                kOversamplingMax);
  }
  if (options.exact && !options.rescore) {
    return Fail(ErrorCode::kInvalidInput, "an exact search cannot skip rescoring");
  }
  return {};
}

Result<std::span<const Neighbor>> Knn::Search(std::span<const float> query,
                                              const SearchOptions& options) {
  work_ = {};
  WINNOW_TRY(CheckSearchOptions(options));
  if (query.size() != table_.schema.dimension) {
    return Fail(ErrorCode::kInvalidInput, "the query's dimension is {}, and the table's is {}",
                query.size(), table_.schema.dimension);
  }
  WINNOW_TRY(CheckValues(query));
  nearest_.Reset(options.k);
  WINNOW_TRY(options.exact ? exact_.Run(query, options.k, nearest_, work_)
                           : approximate_.Run(query, options, nearest_, work_));
  return nearest_.Sort();
}

}  // namespace winnow
