#include "query/nearest_rows.h"

#include <algorithm>
#include <numeric>

namespace winnow {

void NearestRows::Reset(std::size_t k) {
  k_ = k;
  threshold_ = std::numeric_limits<float>::infinity();
  best_.clear();
  ties_.clear();
}

// Puts `row` in the heap, at `place` or below.
void NearestRows::Sink(std::size_t place, NearRow row) {
  for (std::size_t child = 2 * place + 1; child < k_; child = 2 * place + 1) {
    child += best_[child].distance < best_[std::min(child + 1, k_ - 1)].distance ? 1 : 0;
    if (!(row.distance < best_[child].distance)) break;
    best_[place] = best_[child];
    place = child;
  }
  best_[place] = row;
}

void NearestRows::Keep(NearRow row) {
  if (best_.size() < k_) {
    best_.push_back(row);
    if (best_.size() < k_) return;
    for (std::size_t place = k_ / 2; place-- > 0;) Sink(place, best_[place]);
    threshold_ = best_[0].distance;
    return;
  }
  if (row.distance > threshold_) return;
  const NearRow left_out = best_[0];
  Sink(0, row);
  threshold_ = best_[0].distance;
  if (left_out.distance == threshold()) {
    ties_.push_back(left_out);
  } else {
    ties_.clear();
  }
}

// A segment's rows are in the order of their keys, so the first k copies are enough.
Result<void> NearestRows::OfferNode(const KnnScope& scope, std::uint32_t part, std::uint32_t node,
                                    float distance) {
  if (distance > threshold()) return {};
  const NodeMap* map = scope.parts[part].map;
  std::span<const std::uint32_t> rows = map != nullptr ? map->RowsOf(node) : std::span(&node, 1);
  if (rows.size() == 1) {
    Keep({distance, {part, rows[0]}});
    return {};
  }
  for (std::size_t offered = 0; !rows.empty() && offered < k_; offered += copies_.size()) {
    const std::size_t count = std::min(rows.size(), std::max<std::size_t>(k_, 64));
    copies_.assign(rows.data(), rows.data() + count);
    rows = rows.subspan(count);
    if (!scope.matcher->MatchesAll(part)) WINNOW_TRY(scope.matcher->Keep(part, copies_));
    for (const std::uint32_t row : copies_) Keep({distance, {part, row}});
  }
  return {};
}

Result<void> NearestRows::SortByKey(const Matcher& matcher, std::span<NearRow> rows) {
  std::vector<RowAddress> addresses;
  addresses.reserve(rows.size());
  for (const NearRow& row : rows) addresses.push_back(row.address);
  Batch keys;
  const TableView& table = matcher.table();
  WINNOW_TRY(ColumnGatherer().Read(table, table.schema().key_column(), addresses, keys,
                                   matcher.streams()));
  std::vector<std::uint32_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](std::uint32_t a, std::uint32_t b) {
    return keys.type == Type::kInt ? keys.integers[a] < keys.integers[b]
                                   : keys.bytes[a] < keys.bytes[b];
  });
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i].address = addresses[order[i]];
  return {};
}

Result<std::span<const NearRow>> NearestRows::Finish(const Matcher& matcher) {
  const std::size_t count = best_.size();
  best_.insert(best_.end(), ties_.begin(), ties_.end());
  std::sort(best_.begin(), best_.end());
  for (std::size_t first = 0, end = 0; first < best_.size(); first = end) {
    end = first + 1;  // Even if a damaged vector has made it NaN.
    while (end < best_.size() && best_[end].distance == best_[first].distance) ++end;
    if (end - first > 1)
      WINNOW_TRY(SortByKey(matcher, std::span(best_).subspan(first, end - first)));
  }
  return std::span<const NearRow>(best_).first(count);
}

}  // namespace winnow
