#include "query/rescorer.h"

#include <algorithm>
#include <array>

namespace winnow {
namespace {

// For up to a batch of rows.
Result<void> Score(const KnnScope& scope, std::uint32_t part, std::span<const std::uint32_t> rows,
                   float* distances) {
  WINNOW_TRY(scope.matcher->stop().Check());
  std::array<const float*, Rescorer::kBatchRows> vectors;  // Filled as far as it is read.
  WINNOW_TRY(scope.table().parts[part].GatherVectors(scope.column->id, rows, vectors.data()));
  // Starts every vector's page walk at once; the kernel prefetches only a few rows ahead.
  for (std::size_t i = 0; i < rows.size(); ++i) Prefetch(vectors[i], kCacheLineBytes);
  scope.exact.To({vectors.data(), rows.size()}, distances);
  scope.work(part).vectors_read += rows.size();
  return {};
}

}  // namespace

Result<void> Rescorer::Rescore(const KnnScope& scope, std::span<Candidate> candidates,
                               NearestRows& nearest) {
  places_.clear();
  for (Candidate& candidate : candidates) {
    const std::uint32_t row = scope.parts[candidate.part].RowOf(candidate.node);
    places_.push_back({std::uint64_t{candidate.part} << 32 | row, &candidate});
  }
  std::sort(places_.begin(), places_.end(),
            [](const Place& a, const Place& b) { return a.part_and_row < b.part_and_row; });

  // Each is filled as far as it is read.
  std::array<std::uint32_t, kBatchRows> rows;
  std::array<float, kBatchRows> distances;
  for (std::span<const Place> left = places_; !left.empty();) {
    const std::uint32_t part = left.front().candidate->part;
    std::size_t count = 0;
    for (; count < std::min(kBatchRows, left.size()) && left[count].candidate->part == part;
         ++count) {
      rows[count] = static_cast<std::uint32_t>(left[count].part_and_row);
    }
    WINNOW_TRY(Score(scope, part, {rows.data(), count}, distances.data()));
    for (std::size_t i = 0; i < count; ++i) {
      left[i].candidate->distance = distances[i];
      WINNOW_TRY(nearest.OfferNode(scope, part, left[i].candidate->node, distances[i]));
    }
    left = left.subspan(count);
  }
  return {};
}

Result<void> Rescorer::ScoreRows(const KnnScope& scope, std::uint32_t part,
                                 std::span<const std::uint32_t> rows, NearestRows& nearest) {
  // Four streams, a quarter of the list apart: each is then one long run for the prefetcher.
  std::array<std::uint32_t, kBatchRows> batch;
  std::array<float, kBatchRows> distances;
  const std::size_t stride = rows.size() / kScoreGroup;
  for (std::size_t first = 0; first < rows.size(); first += kBatchRows) {
    const std::size_t count = std::min(kBatchRows, rows.size() - first);
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t at = first + i;
      batch[i] =
          rows[at < stride * kScoreGroup ? at % kScoreGroup * stride + at / kScoreGroup : at];
    }
    WINNOW_TRY(Score(scope, part, {batch.data(), count}, distances.data()));
    for (std::size_t i = 0; i < count; ++i) nearest.Offer({distances[i], {part, batch[i]}});
  }
  return {};
}

}  // namespace winnow
