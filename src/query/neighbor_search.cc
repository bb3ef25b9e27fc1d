#include "query/neighbor_search.h"

#include "query/residency.h"
#include "table/live_table.h"

namespace winnow {

NeighborSearch::NeighborSearch(TableView table, std::size_t column)
    : table_(std::move(table)),
      column_(table_.schema().columns[column]),
      matcher_(table_, {}, nullptr, profile_, never_) {}

Result<std::unique_ptr<NeighborSearch>> NeighborSearch::Open(TableView table) {
  const Result<std::size_t> column = FindSoleVectorColumn(table.schema());
  if (!column)
    return FailWithin(column.error(), "cannot search table '{}'", table.definition->name);
  std::unique_ptr<NeighborSearch> search(new NeighborSearch(std::move(table), *column));
  WINNOW_TRY(Prewarm(search->table_, Warmed::kIndex, search->never_));
  StartProfile(search->table_, search->profile_);
  WINNOW_TRY(KnnScope().Bind(search->matcher_, search->column_, {}));
  return search;
}

Result<std::span<const Neighbor>> NeighborSearch::Search(std::span<const float> query,
                                                         const SearchOptions& options) {
  StartProfile(table_, profile_);
  WINNOW_ASSIGN(const auto rows, knn_.Search(matcher_, column_, query, options));
  return Identify(rows);
}

Result<std::span<const Neighbor>> NeighborSearch::Scan(std::span<const float> query,
                                                       std::size_t k) {
  StartProfile(table_, profile_);
  WINNOW_ASSIGN(const auto rows, knn_.Scan(matcher_, column_, query, k));
  return Identify(rows);
}

Result<std::span<const Neighbor>> NeighborSearch::Identify(std::span<const NearRow> rows) {
  addresses_.clear();
  for (const NearRow& row : rows) addresses_.push_back(row.address);
  WINNOW_TRY(
      gatherer_.Read(table_, table_.schema().key_column(), addresses_, keys_, StreamsOf(profile_)));
  neighbors_.clear();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    neighbors_.push_back({keys_.integers[i], rows[i].distance});
  }
  return std::span<const Neighbor>(neighbors_);
}

ReadCounts NeighborSearch::reads() const {
  ReadCounts total;
  for (const PartProfile& part : profile_) total += part.reads.counts;
  return total;
}

SearchWork NeighborSearch::work() const {
  SearchWork total;
  for (const PartProfile& part : profile_) total += part.search;
  return total;
}

}  // namespace winnow
