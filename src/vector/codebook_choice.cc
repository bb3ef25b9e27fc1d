#include "vector/codebook_choice.h"

#include <algorithm>
#include <optional>

#include "base/random.h"
#include "vector/covariance.h"
#include "vector/distance.h"
#include "vector/principal_axes.h"
#include "vector/recall_probe.h"

namespace winnow {
namespace {

// Up to this dimension, or below this many rows, codes would save little and their error is large.
constexpr std::size_t kFloatsDimensionMax = 32;
constexpr std::size_t kCodedRowsMin = 1000;
constexpr std::size_t kFourBitDimensionMin = 128;

// Past these, projecting a query costs more than the shorter codes save.
constexpr std::size_t kProjectedDimensionMax = 4096;
constexpr std::size_t kProjectedAxesMax = 1024;

constexpr double kRecallMin = 0.98;  // As RecallProbe measures it.

// The mean of `rows`, as Centre() scales them.
Result<std::vector<float>> Mean(const VectorScan& column, std::span<const std::uint32_t> rows,
                                Metric metric, ThreadPool& pool) {
  const std::size_t dimension = column.dimension();
  const std::vector<float> origin(dimension);
  Matrix sums(DivideUp(rows.size(), VectorScan::kChunkRows), dimension);
  WINNOW_TRY(column.ForEach(rows, pool, [&](ThreadPool::Chunk chunk, auto vectors) {
    const std::span<float> sum = sums[chunk.begin / VectorScan::kChunkRows];
    std::vector<float> scaled(dimension);
    for (const float* vector : vectors) {
      Centre(metric, {vector, dimension}, origin, scaled);
      for (std::size_t d = 0; d < dimension; ++d) sum[d] += scaled[d];
    }
  }));
  std::vector<float> mean(dimension);
  for (std::size_t chunk = 0; chunk < sums.rows(); ++chunk) {
    for (std::size_t d = 0; d < dimension; ++d) mean[d] += sums[chunk][d];
  }
  for (float& value : mean) value /= static_cast<float>(rows.size());
  return mean;
}

// The mean of the rows that are not far out. A few wild ones, such as a marker for missing data,
// would drag it away from all the others, whose codes' error grows with their distance from it.
Result<std::vector<float>> TrimmedMean(const VectorScan& column,
                                       std::span<const std::uint32_t> rows, Metric metric,
                                       ThreadPool& pool) {
  constexpr float kFarOut = 100;  // Times the median squared distance from the mean.
  WINNOW_ASSIGN(std::vector<float> mean, Mean(column, rows, metric, pool));
  std::vector<float> distances(rows.size());
  WINNOW_TRY(column.ForEach(rows, pool, [&](ThreadPool::Chunk chunk, auto vectors) {
    std::vector<float> centred(mean.size());
    for (std::size_t i = 0; i < vectors.size(); ++i) {
      Centre(metric, {vectors[i], mean.size()}, mean, centred);
      distances[chunk.begin + i] = SquaredNorm(centred);
    }
  }));
  std::vector<float> sorted = distances;
  std::sort(sorted.begin(), sorted.end());
  std::vector<std::uint32_t> kept;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (distances[i] <= kFarOut * sorted[sorted.size() / 2]) kept.push_back(rows[i]);
  }
  if (kept.size() == rows.size()) return mean;
  return Mean(column, kept, metric, pool);
}

std::size_t SampleSize(std::size_t dimension) {
  return std::clamp<std::size_t>(8 * dimension, 6000, 16000);
}

std::vector<std::uint32_t> SampleRows(std::span<const std::uint32_t> rows, std::size_t dimension) {
  std::vector<std::uint32_t> sample = Random(3).SampleEvenly(rows.size(), SampleSize(dimension));
  for (std::uint32_t& row : sample) row = rows[row];
  return sample;
}

// The mean share of a vector's squared length, about `centre`, that `projection` drops.
float DroppedShare(const Projection& projection, Metric metric, std::span<const float> centre,
                   std::span<const float* const> vectors) {
  std::vector<float> centred(centre.size());
  std::vector<float> projected(projection.matrix().rows());
  float total = 0;
  for (const float* vector : vectors) {
    Centre(metric, {vector, centre.size()}, centre, centred);
    projection.Apply({centred.data(), 1}, projected.data());
    const float squared_norm = SquaredNorm(centred);
    if (!HasNoDirection(squared_norm)) total += 1 - SquaredNorm(projected) / squared_norm;
  }
  return std::max(total / static_cast<float>(vectors.size()), 0.0F);
}

bool StillFits(const Codebook& codebook, const RecallProbe& probe) {
  if (const std::optional<Projection>& projection = codebook.projection()) {
    constexpr float kShareNegligible = 0.005F;
    const float dropped =
        DroppedShare(*projection, codebook.metric(), codebook.centre(), probe.queries());
    if (dropped > Origin::kDriftMax * codebook.dropped_share() + kShareNegligible) return false;
  }
  return probe.Recall(codebook) >= kRecallMin;
}

// Tries codebooks, mostly from the smallest up.
class Learner {
 public:
  Learner(Metric metric, std::vector<float> centre, const RecallProbe& probe, ThreadPool& pool)
      : metric_(metric), centre_(std::move(centre)), probe_(probe), pool_(pool) {}

  Result<void> LearnAxes(const VectorScan& column, std::span<const std::uint32_t> sample) {
    Covariance covariance(centre_.size());
    Matrix centred(std::min(sample.size(), Covariance::kChunkRows), centre_.size());
    for (std::size_t rows = 0; !sample.empty(); sample = sample.subspan(rows)) {
      rows = std::min(sample.size(), centred.rows());
      WINNOW_TRY(column.ForEach(sample.first(rows), pool_, [&](auto chunk, auto vectors) {
        for (std::size_t i = 0; i < vectors.size(); ++i) {
          Centre(metric_, {vectors[i], centre_.size()}, centre_, centred[chunk.begin + i]);
        }
      }));
      covariance.Add(centred.View(0, rows), pool_);
    }
    axes_.emplace(std::move(covariance).Finish(), pool_);
    return {};
  }

  Codebook Smallest() {
    for (const std::uint32_t bits : {4U, 8U}) {
      if (bits == 4 && centre_.size() < kFourBitDimensionMin) continue;
      // A projection should lose about as much as the quantizer does. If that is too much, as when
      // neighbours differ mostly in the weak axes, a quarter as much is tried.
      const double loss = bits == 4 ? 0.055 : 0.01;
      std::size_t tried = 0;
      for (const double share : {1 - loss, 1 - loss / 4}) {
        const std::optional<CodeLayout> layout = ShortestHolding(bits, share);
        if (!layout || layout->axes() == tried) continue;
        tried = layout->axes();
        std::optional<Codebook> projecting = Projecting(*layout);
        if (projecting && Passes(*projecting)) return std::move(*projecting);
      }
      Codebook rotating = Codebook::Rotating(metric_, centre_, bits);
      if (Passes(rotating)) return rotating;
    }
    return Codebook::OfFloats(metric_, centre_.size());
  }

 private:
  [[nodiscard]] bool Passes(const Codebook& codebook) const {
    return probe_.Recall(codebook) >= kRecallMin;
  }

  // The fewest whole cache lines that keep `share` of the variance, if that drops any axis.
  std::optional<CodeLayout> ShortestHolding(std::uint32_t bits, double share) {
    if (!axes_) return std::nullopt;
    for (CodeLayout layout{bits, kCacheLineBytes};
         layout.axes() < std::min(centre_.size(), kProjectedAxesMax);
         layout.record_bytes += kCacheLineBytes) {
      if (axes_->VarianceShare(layout.axes()) >= share) return layout;
    }
    return std::nullopt;
  }

  std::optional<Codebook> Projecting(CodeLayout layout) {
    if (!axes_) return std::nullopt;
    std::optional<Projection> projection = Projection::Mixing(axes_->First(layout.axes()), pool_);
    if (!projection) return std::nullopt;
    const float dropped = DroppedShare(*projection, metric_, centre_, probe_.queries());
    return Codebook::Projecting(metric_, centre_, layout, std::move(*projection), dropped);
  }

  Metric metric_;
  std::vector<float> centre_;
  const RecallProbe& probe_;
  ThreadPool& pool_;
  std::optional<PrincipalAxes> axes_;  // Unset: no projection is tried.
};

// With few rows to a dimension, their axes would say little about a query's.
bool LearnsAxes(std::size_t dimension, std::size_t rows) {
  return dimension <= kProjectedDimensionMax && rows >= 2 * dimension;
}

Result<Codebook> Learn(const VectorScan& column, std::span<const std::uint32_t> rows, Metric metric,
                       const RecallProbe& probe, ThreadPool& pool) {
  const std::size_t dimension = column.dimension();
  std::vector<std::uint32_t> sample = SampleRows(rows, dimension);
  std::erase_if(sample, [held_out = probe.query_rows()](std::uint32_t row) {
    return std::binary_search(held_out.begin(), held_out.end(), row);
  });
  WINNOW_ASSIGN(std::vector<float> centre, TrimmedMean(column, sample, metric, pool));
  Learner learner(metric, std::move(centre), probe, pool);
  if (LearnsAxes(dimension, sample.size())) WINNOW_TRY(learner.LearnAxes(column, sample));
  return learner.Smallest();
}

std::uint32_t BitsOf(Quantization named) {
  return named == Quantization::k1Bit ? 1 : named == Quantization::k4Bit ? 4 : 8;
}

// Over a few of `rows`.
Result<float> MeanLoss(const Codebook& codebook, const VectorScan& column,
                       std::span<const std::uint32_t> rows) {
  constexpr std::size_t kRowsMax = 96;
  if (codebook.holds_floats()) return 0.0F;
  std::vector<std::uint32_t> sample = Random(4).SampleEvenly(rows.size(), kRowsMax);
  for (std::uint32_t& row : sample) row = rows[row];
  std::vector<const float*> vectors(sample.size());
  Arena copies;
  WINNOW_TRY(column.Keep(sample, vectors.data(), copies));
  Buffer<std::byte> records(sample.size() * codebook.record_bytes());
  std::vector<CodeBounds> bounds(sample.size());
  Encoder(codebook).Encode(vectors, records.data(), bounds.data());
  float total = 0;
  for (const CodeBounds& row : bounds) total += row.loss();
  return total / static_cast<float>(sample.size());
}

// `unseen` are rows that did not shape its axes.
Result<SharedCodebook> Share(Codebook codebook, const VectorScan& column, std::size_t rows,
                             std::span<const std::uint32_t> unseen) {
  WINNOW_ASSIGN(const float loss, MeanLoss(codebook, column, unseen));
  return std::make_shared<const Codebook>(
      std::move(codebook).WithOrigin({static_cast<std::uint32_t>(rows), loss}));
}

bool IsOutgrown(const Codebook& codebook, std::size_t rows) {
  const std::size_t learned = codebook.origin().rows;
  return learned < SampleSize(codebook.dimension()) && rows >= 4 * learned;
}

// The first that loses about as much of these rows as of its own, or null.
Result<SharedCodebook> FindSimilar(const VectorScan& column, std::span<const std::uint32_t> rows,
                                   const CodebookRequest& request) {
  for (const SharedCodebook& known : request.known) {
    if (IsOutgrown(*known, rows.size())) continue;
    if (known->holds_floats()) {
      if (known->origin().rows >= kCodedRowsMin) return known;  // No codes were good enough.
      continue;
    }
    WINNOW_ASSIGN(const float loss, MeanLoss(*known, column, rows));
    if (known->origin().Covers(loss)) return known;
  }
  return nullptr;
}

}  // namespace

Result<SharedCodebook> ChooseCodebook(const VectorScan& column, std::span<const std::uint32_t> rows,
                                      const CodebookRequest& request, ThreadPool& pool) {
  const std::size_t dimension = column.dimension();
  const Metric metric = request.metric;
  const bool named = request.quantization != Quantization::kAuto;
  const auto floats = [&] {
    return std::make_shared<const Codebook>(Codebook::OfFloats(metric, dimension));
  };
  if (request.quantization == Quantization::kNone || (!named && dimension <= kFloatsDimensionMax)) {
    return floats();
  }
  const bool few = rows.size() < kCodedRowsMin;
  if (named || few || request.quick) {
    WINNOW_ASSIGN(SharedCodebook similar, FindSimilar(column, rows, request));
    if (similar != nullptr) return similar;
  }
  if (named) {
    WINNOW_ASSIGN(std::vector<float> mean,
                  TrimmedMean(column, SampleRows(rows, dimension), metric, pool));
    return Share(Codebook::Rotating(metric, std::move(mean), BitsOf(request.quantization)), column,
                 rows.size(), rows);
  }
  if (few) return floats();

  Reservation memory(request.memory, MemoryUse::kMerges);
  WINNOW_ASSIGN(const RecallProbe probe, RecallProbe::Make(column, rows, metric, pool));
  memory.Set(probe.bytes());
  for (const SharedCodebook& known : request.known) {
    if (!known->holds_floats() && !IsOutgrown(*known, rows.size()) && StillFits(*known, probe)) {
      return known;
    }
  }
  if (LearnsAxes(dimension, rows.size()))
    memory.Set(probe.bytes() + Covariance::BytesFor(dimension));
  WINNOW_ASSIGN(Codebook learned, Learn(column, rows, metric, probe, pool));
  return Share(std::move(learned), column, rows.size(), probe.query_rows());
}

}  // namespace winnow
