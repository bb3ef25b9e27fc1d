#include "vector/recall_probe.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/random.h"
#include "base/top_k.h"
#include "vector/code_query.h"

namespace winnow {
namespace {

constexpr std::size_t kQueries = 48;
constexpr std::size_t kRowsMax = 250'000;
constexpr std::size_t kNeighbors = 64;
constexpr std::size_t kWanted = 10;
constexpr std::size_t kRescored = 20;

using DistanceAndRow = std::pair<float, std::uint32_t>;

}  // namespace

Result<RecallProbe> RecallProbe::Make(const VectorScan& column, std::span<const std::uint32_t> rows,
                                      Metric metric, ThreadPool& pool) {
  Random random(2);
  RecallProbe probe(pool);
  for (const std::uint32_t i : random.SampleEvenly(rows.size(), kQueries)) {
    probe.query_rows_.push_back(rows[i]);
  }
  const std::size_t queries = probe.query_rows_.size();
  probe.queries_.resize(queries);
  WINNOW_TRY(column.Keep(probe.query_rows_, probe.queries_.data(), probe.copies_));

  std::vector<std::uint32_t> searched = random.SampleEvenly(rows.size(), kRowsMax);
  for (std::uint32_t& row : searched) row = rows[row];
  std::vector nearest(pool.threads(), std::vector(queries, TopK<DistanceAndRow>(kNeighbors)));
  WINNOW_TRY(column.ForEach(searched, pool, [&](ThreadPool::Chunk chunk, auto vectors) {
    constexpr std::size_t kBatch = 4;  // Stays in the first-level cache while the queries pass.
    std::vector<DistanceFrom> from;
    from.reserve(queries);
    for (const float* query : probe.queries_) {
      from.emplace_back(metric, std::span(query, column.dimension()));
    }
    std::array<float, kBatch> distances{};
    for (std::size_t first = 0; first < vectors.size(); first += kBatch) {
      const auto batch = vectors.subspan(first, std::min(kBatch, vectors.size() - first));
      for (std::size_t q = 0; q < queries; ++q) {
        from[q].To(batch, distances.data());
        for (std::size_t i = 0; i < batch.size(); ++i) {
          const std::uint32_t row = searched[chunk.begin + first + i];
          if (row != probe.query_rows_[q]) nearest[chunk.thread][q].Offer({distances[i], row});
        }
      }
    }
  }));

  for (std::size_t q = 0; q < queries; ++q) {
    TopK<DistanceAndRow>& merged = nearest[0][q];
    for (std::size_t thread = 1; thread < nearest.size(); ++thread) {
      for (const DistanceAndRow& found : nearest[thread][q].Sort()) merged.Offer(found);
    }
    Neighborhood& near = probe.neighborhoods_.emplace_back();
    std::vector<std::uint32_t> near_rows;
    for (const auto& [distance, row] : merged.Sort()) {
      near.distances.push_back(distance);
      near_rows.push_back(row);
    }
    near.vectors.resize(near_rows.size());
    WINNOW_TRY(column.Keep(near_rows, near.vectors.data(), probe.copies_));
  }
  return probe;
}

double RecallProbe::Recall(const Codebook& codebook) const {
  std::vector<double> recalls(queries_.size(), 1);
  pool_->ForEach(queries_.size(), 4, [&](ThreadPool::Chunk chunk) {
    Encoder encoder(codebook);
    CodeQuery query;
    Buffer<std::byte> records(kNeighbors * codebook.record_bytes());
    std::array<CodeBounds, kNeighbors> bounds{};
    std::array<float, kNeighbors> scores{};
    for (std::size_t q = chunk.begin; q < chunk.end; ++q) {
      const Neighborhood& near = neighborhoods_[q];
      const std::size_t count = near.vectors.size();
      if (count <= kRescored) continue;
      encoder.Encode(near.vectors, records.data(), bounds.data());
      query.PrepareEstimates(codebook, {queries_[q], codebook.dimension()});
      query.scorer().ScoreRun(records.data(), count, scores.data());

      // Equal scores go farthest first, so that codes get no credit for the order of the truth.
      TopK<std::pair<float, float>> best(kRescored);
      for (std::size_t i = 0; i < count; ++i) best.Offer({scores[i], -near.distances[i]});
      std::size_t found = 0;
      for (const auto& [score, negated] : best.Sort()) {
        found += -negated <= near.distances[kWanted - 1] ? 1 : 0;
      }
      recalls[q] = static_cast<double>(std::min(found, kWanted)) / kWanted;
    }
  });
  return std::accumulate(recalls.begin(), recalls.end(), 0.0) / static_cast<double>(recalls.size());
}

}  // namespace winnow
