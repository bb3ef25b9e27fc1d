#include "query/knn.h"

#include "base/limits.h"

namespace winnow {

static_assert(Limits().k == kKMax && Limits().dimensions == kDimensionMax);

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

Result<void> CheckQueryVector(const Column& column, std::span<const float> query) {
  if (!column.index) {
    return Fail(ErrorCode::kInvalidInput, "column '{}' has no KNN index", column.name);
  }
  if (query.size() != column.index->dimension) {
    return Fail(ErrorCode::kInvalidInput,
                "the query's dimension is {}, and that of column '{}' is {}", query.size(),
                column.name, column.index->dimension);
  }
  return CheckValues(query);
}

Result<std::span<const NearRow>> Knn::Search(Matcher& matcher, const Column& column,
                                             std::span<const float> query,
                                             const SearchOptions& options,
                                             std::optional<Metric> metric) {
  WINNOW_TRY(CheckSearchOptions(options));
  WINNOW_TRY(CheckQueryVector(column, query));
  WINNOW_TRY(scope_.Bind(matcher, column, query, metric));
  nearest_.Reset(options.k);
  const bool is_exact = options.exact || scope_.has_foreign_codes;
  WINNOW_TRY(is_exact ? exact_.Run(scope_, options.k, nearest_)
                      : approximate_.Run(scope_, options, nearest_));
  scope_.CountBytes();
  return nearest_.Finish(matcher);
}

Result<std::span<const NearRow>> Knn::Scan(Matcher& matcher, const Column& column,
                                           std::span<const float> query, std::size_t k,
                                           std::optional<Metric> metric) {
  WINNOW_TRY(scope_.Bind(matcher, column, query, metric));
  nearest_.Reset(k);
  WINNOW_TRY(ScanVectors(scope_, nearest_));
  return nearest_.Finish(matcher);
}

}  // namespace winnow
