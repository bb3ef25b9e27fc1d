#include "query/table_text.h"

#include <algorithm>
#include <numeric>

namespace winnow {

std::vector<SearchedField> SearchedFields(const Schema& schema, std::span<const double> weights) {
  std::vector<SearchedField> fields;
  for (const Column& column : schema.columns) {
    if (!column.analyzer) continue;
    fields.push_back({&*column.analyzer, weights.empty() ? 1 : weights[fields.size()]});
  }
  return fields;
}

Result<std::shared_ptr<const TextSearch>> OpenTextSearch(const TableView& table,
                                                         const TextClause& clause, Ranker ranker,
                                                         const MemoryBudget& memory,
                                                         const PartStreams& reads,
                                                         const StopSignal& stop) {
  const Schema& schema = table.schema();
  std::vector<SearchedPart> parts;
  parts.reserve(table.parts.size());
  for (const PartView& view : table.parts) {
    SearchedPart& part = parts.emplace_back(SearchedPart{view.rows(), {}});
    for (const Column& column : schema.columns) {
      if (!column.analyzer) continue;
      WINNOW_ASSIGN(part.fields.emplace_back(), view.part().FindWords(column.id, view.rows()));
    }
  }
  return TextSearch::Open(clause.query, ranker, SearchedFields(schema, clause.field_weights),
                          std::move(parts), memory, reads, stop);
}

template <class Use>
auto TableText::With(std::uint32_t part, const Use& use) {
  std::unique_ptr<TextMatcher>& matcher = matchers_[part];
  if (matcher == nullptr)
    matcher = std::make_unique<TextMatcher>(search_, part, profile_[part].reads, stop_);
  auto result = use(*matcher);
  const TextWork work = matcher->TakeWork();
  profile_[part].postings += work.postings_decoded;
  profile_[part].reads.counts.bytes += work.bytes_read;
  return result;
}

Result<void> TableText::Narrow(std::uint32_t part, std::uint32_t first_row, Words mask) {
  return With(part, [&](TextMatcher& matcher) { return matcher.Narrow(first_row, mask); });
}

Result<void> TableText::Keep(std::uint32_t part, std::vector<std::uint32_t>& rows) {
  sorted_ = rows;
  std::ranges::sort(sorted_);
  sorted_.erase(std::unique(sorted_.begin(), sorted_.end()), sorted_.end());
  WINNOW_TRY(With(part, [&](TextMatcher& matcher) { return matcher.Keep(sorted_); }));
  std::erase_if(rows, [&](std::uint32_t row) { return !std::ranges::binary_search(sorted_, row); });
  return {};
}

Result<void> TableText::Score(std::span<const RowAddress> rows, double* scores) {
  places_.resize(rows.size());
  std::iota(places_.begin(), places_.end(), 0);
  const auto address = [&](std::uint32_t i) { return std::pair(rows[i].part, rows[i].row); };
  if (!std::ranges::is_sorted(places_, {}, address)) std::ranges::sort(places_, {}, address);
  for (std::size_t begin = 0, end = 0; begin < places_.size(); begin = end) {
    const std::uint32_t part = rows[places_[begin]].part;
    sorted_.clear();
    for (; end < places_.size() && rows[places_[end]].part == part; ++end) {
      const std::uint32_t row = rows[places_[end]].row;
      if (sorted_.empty() || sorted_.back() != row) sorted_.push_back(row);
    }
    scores_.resize(sorted_.size());
    WINNOW_TRY(
        With(part, [&](TextMatcher& matcher) { return matcher.Score(sorted_, scores_.data()); }));
    for (std::size_t i = begin, next = 0; i < end; ++i) {
      if (sorted_[next] != rows[places_[i]].row) ++next;
      scores[places_[i]] = scores_[next];
    }
  }
  return {};
}

Result<std::vector<ScoredRow>> TableText::FindBest(std::uint32_t part,
                                                   const TextMatcher::BestRequest& request) {
  profile_[part].plan = Plan::kTextBest;
  return With(part, [&](TextMatcher& matcher) { return matcher.FindBest(request); });
}

}  // namespace winnow
