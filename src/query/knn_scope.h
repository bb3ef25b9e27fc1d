#pragma once

#include <span>
#include <vector>

#include "query/matcher.h"
#include "vector/distance.h"

namespace winnow {

inline SearchWork WorkBetween(const SearchWork& before, const SearchWork& after) {
  return {after.nodes_expanded - before.nodes_expanded, after.codes_scored - before.codes_scored,
          after.vectors_read - before.vectors_read};
}

// One part's share of the column that is searched.
struct PartVectors {
  const VectorColumn* raw = nullptr;  // These four are of a segment.
  const StoredCodes* codes = nullptr;
  const NodeMap* map = nullptr;
  const StoredGraph* graph = nullptr;
  const TailCodes* tail_codes = nullptr;
  std::size_t tail_place = 0;  // The column's, in a tail.
  SearchWork earlier;          // Of the query's searches before this one.

  // Null for a tail with no codes.
  [[nodiscard]] const Codebook* codebook() const {
    if (codes != nullptr) return codes->codebook().get();
    return tail_codes != nullptr ? tail_codes->codebook().get() : nullptr;
  }
  // What is numbered in codes is a segment's node, or a tail's row. This is a row with its vector.
  [[nodiscard]] std::uint32_t RowOf(std::uint32_t node) const {
    return map != nullptr ? map->RowsOf(node)[0] : node;
  }
};

// What one search is of. Reuse it, to keep its memory.
struct KnnScope {
  // The arguments must outlive the search. `under` is as KnnClause::metric.
  Result<void> Bind(Matcher& rows, const Column& searched, std::span<const float> vector,
                    std::optional<Metric> under = {});

  [[nodiscard]] const TableView& table() const { return matcher->table(); }
  [[nodiscard]] SearchWork& work(std::uint32_t part) const { return matcher->profile(part).search; }
  [[nodiscard]] ReadStream& reads(std::uint32_t part) const { return matcher->profile(part).reads; }

  // The matching rows of a part that have a vector, ascending.
  Result<void> ListMatches(std::uint32_t part, std::vector<std::uint32_t>& rows) const;
  // Adds to each part's count of bytes what this search's work stands for.
  void CountBytes() const;

  Matcher* matcher = nullptr;
  const Column* column = nullptr;
  std::span<const float> query;
  Metric metric = Metric::kL2;
  bool has_foreign_codes = false;  // Some are of another metric, so they give only bounds.
  DistanceFrom exact;
  std::vector<PartVectors> parts;
  std::vector<std::uint32_t> order;  // The parts that may have a match, the largest first.
};

}  // namespace winnow
