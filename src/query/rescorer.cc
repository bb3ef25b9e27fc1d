#include "query/rescorer.h"

#include <algorithm>
#include <array>

namespace winnow {

Result<void> Rescorer::Rescore(const Snapshot& table, const DistanceFrom& query,
                               std::span<Candidate> candidates, NearestRows& nearest,
                               SearchWork& work) {
  places_.clear();
  for (Candidate& candidate : candidates) {
    const std::uint32_t row = table.segments[candidate.segment]->codes.RowsOf(candidate.node)[0];
    places_.push_back({std::uint64_t{candidate.segment} << 32 | row, &candidate});
  }
  std::sort(places_.begin(), places_.end(),
            [](const Place& a, const Place& b) { return a.segment_and_row < b.segment_and_row; });

  // Each is filled as far as it is read.
  std::array<std::uint32_t, kBatchRows> rows;
  std::array<const float*, kBatchRows> vectors;
  std::array<float, kBatchRows> distances;
  for (std::span<const Place> left = places_; !left.empty();) {
    const std::uint32_t number = left.front().candidate->segment;
    std::size_t count = 0;
    for (; count < std::min(kBatchRows, left.size()) && left[count].candidate->segment == number;
         ++count) {
      rows[count] = static_cast<std::uint32_t>(left[count].segment_and_row);
    }
    const Segment& segment = *table.segments[number];
    WINNOW_TRY(segment.vectors.Gather({rows.data(), count}, vectors.data()));
    // Starts every vector's page walk at once; the kernel prefetches only a few rows ahead.
    for (std::size_t i = 0; i < count; ++i) Prefetch(vectors[i], kCacheLineBytes);
    query.To({vectors.data(), count}, distances.data());
    for (std::size_t i = 0; i < count; ++i) {
      left[i].candidate->distance = distances[i];
      nearest.OfferNode(segment, left[i].candidate->node, distances[i]);
    }
    left = left.subspan(count);
  }
  work.vectors_read += candidates.size();
  return {};
}

}  // namespace winnow
