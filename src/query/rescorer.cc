#include "query/rescorer.h"

#include <algorithm>
#include <array>

namespace winnow {
namespace {

using RowList = std::span<const std::uint32_t>;

// One part's raw vectors, a batch at a time.
class VectorBatches {
 public:
  VectorBatches(const KnnScope& scope, std::uint32_t part)
      : scope_(scope), part_(part), raw_(scope.parts[part].raw) {
    if (raw_ == nullptr) return;
    values_.emplace(raw_->values(), scope.reads(part));
    rows_max_ = std::min(rows_max_, values_->BatchOf(raw_->vector_bytes()));
  }

  [[nodiscard]] RowList FirstOf(RowList rows) const {
    return rows.first(std::min(rows.size(), rows_max_));
  }

  // They last until the next call.
  Result<std::span<const float*>> Gather(RowList rows, const Lease::Ahead& ahead) {
    WINNOW_TRY(scope_.matcher->stop().Check());
    if (raw_ != nullptr) {
      values_->Release();
      WINNOW_TRY(raw_->Gather(*values_, rows, vectors_.data(), ahead));
    } else {
      const Tail& tail = *scope_.table().parts[part_].part().tail;
      for (std::size_t i = 0; i < rows.size(); ++i) {
        vectors_[i] = tail.VectorAt(scope_.parts[part_].tail_place, rows[i]);
        Prefetch(vectors_[i], kCacheLineBytes);
      }
    }
    scope_.work(part_).vectors_read += rows.size();
    return std::span(vectors_).first(rows.size());
  }

 private:
  const KnnScope& scope_;
  const std::uint32_t part_;
  const VectorColumn* const raw_;
  std::optional<Lease> values_;
  std::size_t rows_max_ = Rescorer::kBatchRows;
  std::array<const float*, Rescorer::kBatchRows> vectors_;  // Filled as far as it is read.
};

void GuessRows(const KnnScope& scope, std::uint32_t part, RowList rows) {
  const VectorColumn* raw = scope.parts[part].raw;
  if (raw == nullptr || rows.empty()) return;
  Lease values(raw->values(), scope.reads(part));
  raw->Guess(values, rows);
}

}  // namespace

Result<void> Rescorer::Rescore(const KnnScope& scope, std::span<Candidate> candidates,
                               NearestRows& nearest, std::span<const Candidate> likely) {
  places_.clear();
  for (Candidate& candidate : candidates) {
    const std::uint32_t row = scope.parts[candidate.part].RowOf(candidate.node);
    places_.push_back({std::uint64_t{candidate.part} << 32 | row, &candidate});
  }
  std::sort(places_.begin(), places_.end(),
            [](const Place& a, const Place& b) { return a.part_and_row < b.part_and_row; });
  rows_.clear();
  for (const Place& place : places_)
    rows_.push_back(static_cast<std::uint32_t>(place.part_and_row));

  std::size_t done = 0;
  const auto ahead = [&] {
    const std::size_t end = std::min(rows_.size(), done + kBatchRows);
    for (const std::uint32_t part : scope.order) {
      likely_.clear();
      for (std::size_t i = done; i < end; ++i) {
        if (places_[i].candidate->part == part) likely_.push_back(rows_[i]);
      }
      for (const Candidate& next : likely) {
        if (next.part == part) likely_.push_back(scope.parts[part].RowOf(next.node));
      }
      GuessRows(scope, part, likely_);
    }
  };
  std::array<float, kBatchRows> distances;  // Filled as far as it is read.
  while (done < places_.size()) {
    const std::uint32_t part = places_[done].candidate->part;
    std::size_t end = done;
    while (end < places_.size() && places_[end].candidate->part == part) ++end;
    for (VectorBatches batches(scope, part); done < end;) {
      const RowList rows = batches.FirstOf(RowList(rows_).first(end).subspan(done));
      const Place* places = &places_[std::exchange(done, done + rows.size())];
      WINNOW_ASSIGN(const auto vectors, batches.Gather(rows, std::cref(ahead)));
      scope.exact.To(vectors, distances.data());
      for (std::size_t i = 0; i < rows.size(); ++i) {
        places[i].candidate->distance = distances[i];
        WINNOW_TRY(nearest.OfferNode(scope, part, places[i].candidate->node, distances[i]));
      }
    }
  }
  return {};
}

Result<void> Rescorer::ScoreRows(const KnnScope& scope, std::uint32_t part, RowList rows,
                                 NearestRows& nearest) {
  // Each is filled as far as it is read.
  std::array<const float*, kBatchRows> woven;
  std::array<float, kBatchRows> distances;
  if (rows.empty()) return {};
  VectorBatches batches(scope, part);
  const auto ahead = [&] { GuessRows(scope, part, batches.FirstOf(rows)); };
  while (!rows.empty()) {
    const RowList now = batches.FirstOf(rows);
    rows = rows.subspan(now.size());
    WINNOW_ASSIGN(const auto vectors, batches.Gather(now, std::cref(ahead)));
    // The rows that the kernel reads together lie apart: each is in one long run for the
    // prefetcher.
    constexpr std::size_t kStreams = 3 * kScoreGroup;
    const auto place = [stride = now.size() / kStreams](std::size_t i) {
      return i < stride * kStreams ? i % kStreams * stride + i / kStreams : i;
    };
    for (std::size_t i = 0; i < now.size(); ++i) woven[i] = vectors[place(i)];
    scope.exact.To({woven.data(), now.size()}, distances.data());
    for (std::size_t i = 0; i < now.size(); ++i)
      nearest.Offer({distances[i], {part, now[place(i)]}});
  }
  return {};
}

}  // namespace winnow
