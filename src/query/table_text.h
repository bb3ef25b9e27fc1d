#pragma once

#include <memory>
#include <span>
#include <vector>

#include "query/profile.h"
#include "query/query.h"
#include "text/text_matcher.h"

namespace winnow {

// `weights` is as in TextClause. They point into `schema`.
std::vector<SearchedField> SearchedFields(const Schema& schema, std::span<const double> weights);

// `table` must outlive the result.
Result<std::shared_ptr<const TextSearch>> OpenTextSearch(const TableView& table,
                                                         const TextClause& clause, Ranker ranker,
                                                         const MemoryBudget& memory,
                                                         const PartStreams& reads,
                                                         const StopSignal& stop);

// A text search of all of a table's parts, for one thread. It counts its work in the profile.
class TableText {
 public:
  // The last two must outlive it.
  TableText(std::shared_ptr<const TextSearch> search, QueryProfile& profile, const StopSignal& stop)
      : search_(std::move(search)), profile_(profile), stop_(stop), matchers_(profile.size()) {}

  // These are as in TextMatcher, but take rows in any order.
  Result<void> Narrow(std::uint32_t part, std::uint32_t first_row, Words mask);
  Result<void> Keep(std::uint32_t part, std::vector<std::uint32_t>& rows);
  Result<void> Score(std::span<const RowAddress> rows, double* scores);
  Result<std::vector<ScoredRow>> FindBest(std::uint32_t part,
                                          const TextMatcher::BestRequest& request);

 private:
  // Calls use(matcher).
  template <class Use>
  auto With(std::uint32_t part, const Use& use);

  const std::shared_ptr<const TextSearch> search_;
  QueryProfile& profile_;
  const StopSignal& stop_;
  std::vector<std::unique_ptr<TextMatcher>> matchers_;  // Each is made on first use.
  std::vector<std::uint32_t> places_;
  std::vector<std::uint32_t> sorted_;
  std::vector<double> scores_;
};

}  // namespace winnow
