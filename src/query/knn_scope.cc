#include "query/knn_scope.h"

#include <algorithm>

namespace winnow {

Result<void> KnnScope::Bind(Matcher& rows, const Column& searched, std::span<const float> vector,
                            std::optional<Metric> under) {
  matcher = &rows;
  column = &searched;
  query = vector;
  metric = under.value_or(column->index->metric);
  has_foreign_codes = metric != column->index->metric;
  exact = DistanceFrom(metric, query);
  const std::vector<PartView>& views = table().parts;
  parts.assign(views.size(), {});
  order.clear();
  for (std::uint32_t part = 0; part < views.size(); ++part) {
    if (views[part].live_rows() == 0) continue;
    PartVectors& vectors = parts[part];
    vectors.earlier = work(part);
    if (const Segment* segment = views[part].segment()) {
      const SegmentVectors* stored = segment->FindVectors(column->id);
      if (stored == nullptr) continue;
      vectors.raw = stored->raw.get();
      vectors.codes = stored->codes.get();
      has_foreign_codes |= stored->codebook->metric() != metric;
      if (column->index->has_graph && !has_foreign_codes) vectors.graph = stored->graph.get();
      WINNOW_ASSIGN(vectors.map, stored->codes->map());
      Lease::WarmSome(vectors.codes->records(), reads(part));
      if (vectors.graph != nullptr) Lease::WarmSome(vectors.graph->slots(), reads(part));
    } else {
      const std::optional<std::size_t> place = views[part].part().tail->schema().Find(column->id);
      if (!place) continue;
      vectors.tail_place = *place;
      const TailCodes* codes = views[part].part().FindTailCodes(column->id);
      if (codes != nullptr && codes->codebook()->metric() == metric) vectors.tail_codes = codes;
    }
    order.push_back(part);
  }
  if (order.size() > 1 && table().searches != nullptr) {
    table().searches->fetch_add(1, std::memory_order_relaxed);
  }
  std::sort(order.begin(), order.end(), [&](std::uint32_t a, std::uint32_t b) {
    return std::pair(views[a].live_rows(), b) > std::pair(views[b].live_rows(), a);
  });
  return {};
}

Result<void> KnnScope::ListMatches(std::uint32_t part, std::vector<std::uint32_t>& rows) const {
  rows.clear();
  bool more = true;
  for (std::uint32_t block = 0; more; ++block) {
    WINNOW_ASSIGN(more, matcher->NextBlock(part, block, rows));
  }
  const PartVectors& vectors = parts[part];
  if (vectors.codes == nullptr) {
    const Tail& tail = *table().parts[part].part().tail;
    std::erase_if(rows, [&](std::uint32_t row) { return !tail.HasValue(vectors.tail_place, row); });
  } else if (const NodeMap& map = *vectors.map; map.rows.size() != map.node_of_row.size()) {
    std::erase_if(rows,
                  [&](std::uint32_t row) { return map.node_of_row[row] == NodeMap::kNoNode; });
  }
  return {};
}

void KnnScope::CountBytes() const {
  for (const std::uint32_t part : order) {
    const PartVectors& vectors = parts[part];
    const SearchWork done = WorkBetween(vectors.earlier, work(part));
    std::uint64_t& bytes = reads(part).counts.bytes;
    bytes += done.vectors_read * query.size_bytes();
    if (vectors.codebook() != nullptr)
      bytes += done.codes_scored * vectors.codebook()->record_bytes();
    if (vectors.graph != nullptr) bytes += done.nodes_expanded * vectors.graph->slot_bytes();
  }
}

}  // namespace winnow
