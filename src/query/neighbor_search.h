#pragma once

#include <memory>
#include <span>
#include <vector>

#include "query/knn.h"

namespace winnow {

// Searches one view again and again, for those who know a table only as ids and vectors. One for
// each thread.
class NeighborSearch {
 public:
  // See FindSoleVectorColumn. It reads the table's codes and graphs into memory, if they fit.
  static Result<std::unique_ptr<NeighborSearch>> Open(TableView table);

  // See Searcher::Search.
  Result<std::span<const Neighbor>> Search(std::span<const float> query,
                                           const SearchOptions& options);
  // By ScanVectors().
  Result<std::span<const Neighbor>> Scan(std::span<const float> query, std::size_t k);

  [[nodiscard]] const TableView& table() const { return table_; }
  [[nodiscard]] const Column& column() const { return column_; }
  // Of the last search.
  [[nodiscard]] SearchWork work() const;
  [[nodiscard]] ReadCounts reads() const;

 private:
  NeighborSearch(TableView table, std::size_t column);

  Result<std::span<const Neighbor>> Identify(std::span<const NearRow> rows);

  const TableView table_;
  const Column& column_;
  const StopSignal never_;
  QueryProfile profile_;
  Matcher matcher_;
  Knn knn_;
  ColumnGatherer gatherer_;
  std::vector<RowAddress> addresses_;
  Batch keys_;
  std::vector<Neighbor> neighbors_;
};

}  // namespace winnow
