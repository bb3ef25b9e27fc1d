#include "vector/code_query.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace winnow {

void RecordScorer::UseFloats(Metric metric, std::span<const float> vector) {
  kernels_ = nullptr;
  exact_ = DistanceFrom(metric, vector);
  dimension_ = vector.size();
}

void RecordScorer::ScoreTable(std::span<const RecordScorer* const, kTableRows> scorers,
                              const std::byte* records, std::span<const std::uint32_t> numbers,
                              float* scores) {
  const std::size_t count = numbers.size();
  if (const CodeKernels* kernels = scorers[0]->kernels_) {
    std::array<const CodeWeights*, kTableRows> queries{};
    for (std::size_t i = 0; i < kTableRows; ++i) queries[i] = &scorers[i]->weights_.get();
    return kernels->score_table(queries.data(), records, numbers.data(), count, scores);
  }
  for (std::size_t i = 0; i < kTableRows; ++i) {
    scorers[i]->ScoreFloats(records, numbers.data(), count, scores + i * count);
  }
}

void RecordScorer::ScoreFloats(const std::byte* records, const std::uint32_t* numbers,
                               std::size_t count, float* scores) const {
  const auto* vectors = reinterpret_cast<const float*>(records);
  std::array<const float*, 64> rows;  // Filled before it is read.
  for (std::size_t first = 0; first < count; first += rows.size()) {
    const std::size_t batch = std::min(rows.size(), count - first);
    for (std::size_t i = 0; i < batch; ++i) {
      rows[i] = vectors + (numbers != nullptr ? numbers[first + i] : first + i) * dimension_;
    }
    exact_.To({rows.data(), batch}, scores + first);
  }
}

// With x = c + y, and w = q - b c:
//   |x - q|^2 = |y|^2 - 2 <y, w> + |w|^2     for b = 1
//   -<x, q>   = -b <y, c> - <y, w> - <c, q>  for any b
// The error of <y, w> grows with |w|, so inner product takes the b that makes w shortest. That also
// keeps its answers the same when the query is scaled.
void CodeQuery::CentreQuery(const Codebook& codebook, std::span<const float> query) {
  centred_.resize(query.size());
  transformed_.resize(codebook.layout().axes());
  const std::span<const float> centre = codebook.centre();
  if (codebook.metric() == Metric::kInnerProduct) {
    const float along = Dot(query, centre);
    const float centre_squared_norm = SquaredNorm(centre);
    centre_weight_ = HasNoDirection(centre_squared_norm) ? 0 : along / centre_squared_norm;
    for (std::size_t i = 0; i < query.size(); ++i) {
      centred_[i] = query[i] - centre_weight_ * centre[i];
    }
    squared_norm_ = SquaredNorm(centred_);
    constant_ = -along;
    return;
  }
  const bool has_direction = Centre(codebook.metric(), query, centre, centred_);
  squared_norm_ = SquaredNorm(centred_);
  // Between unit vectors, cosine distance is half of the squared distance.
  constant_ = codebook.metric() == Metric::kL2
                  ? squared_norm_
                  : (squared_norm_ + (has_direction ? 0.0F : 1.0F)) / 2;
}

void CodeQuery::PrepareEstimates(const Codebook& codebook, std::span<const float> query) {
  codebook_ = &codebook;
  constant_ = 0;
  strangeness_ = 0;
  if (codebook.holds_floats()) return scorer_.UseFloats(codebook.metric(), query);

  CentreQuery(codebook, query);
  const CodeLayout layout = codebook.layout();
  const std::optional<Projection>& projection = codebook.projection();
  // The rough projection's error is lost in that of 4-bit codes, but would swamp 8-bit ones.
  if (projection && layout.bits <= 4) {
    projection->ApplyRoughly(centred_, projection_scratch_, transformed_.data());
  } else {
    codebook.Transform({centred_.data(), 1}, transformed_.data());
  }
  if (projection && !HasNoDirection(squared_norm_)) {
    // Shares below this are within the error of the rough projection, and harm no search.
    constexpr float kShareMin = 0.02F;
    strangeness_ = (1 - SquaredNorm(transformed_) / squared_norm_) /
                   std::max(codebook.dropped_share(), kShareMin);
  }
  Weights& weights = scorer_.UseCodes(layout);
  switch (codebook.metric()) {
    case Metric::kL2:
      return weights.Set(layout, transformed_, -2, 1);
    case Metric::kCosine:
      return weights.Set(layout, transformed_, -1, 0.5);
    case Metric::kInnerProduct:
      return weights.Set(layout, transformed_, -1, centre_weight_);
  }
}

void CodeQuery::PrepareBounds(const Codebook& codebook, std::span<const float> query) {
  codebook_ = &codebook;
  CentreQuery(codebook, query);
  codebook.Transform({centred_.data(), 1}, transformed_.data());
  const bool inner_product = codebook.metric() == Metric::kInnerProduct;
  Weights& weights = scorer_.UseCodes(codebook.layout());
  weights.Set(codebook.layout(), transformed_, -1, inner_product ? centre_weight_ : 0);

  bounds_ = codebook.TransformBounds(squared_norm_, SquaredNorm(transformed_));
  weight_error_ = weights.RoundingError(transformed_);
  query_norm_ = std::sqrt(SquaredNorm(query)) + kLengthUnderflow;
  centre_norm_ = std::sqrt(SquaredNorm(codebook.centre())) + kLengthUnderflow;
}

void CodeQuery::ToLowerBounds(std::span<const CodeBounds> rows, float* scores) const {
  if (codebook_->metric() == Metric::kInnerProduct) {
    InnerProductBounds(rows, scores);
  } else {
    EuclideanBounds(rows, scores);
  }
}

// A kernel subtracts the bias from a sum of unsigned fields, each rounded to a float first. Against
// the product of the two lengths that costs up to this much.
float CodeQuery::ScoreRounding() const {
  return 0x1p-22F * (8 + 2 * std::sqrt(static_cast<float>(transformed_.size()))) +
         SumRounding(std::max(transformed_.size(), centred_.size()));
}

// With d the decoded code and t the transformed query, the triangle inequality gives, in the kept
// axes and in the dropped ones,
//   |x - q|^2 >= (|d - t| - errors)^2 + (difference of the dropped lengths)^2.
// The score is -<d, t>, but for the rounding of t to weights.
void CodeQuery::EuclideanBounds(std::span<const CodeBounds> rows, float* scores) const {
  const CodeBounds query = bounds_;
  const bool cosine = codebook_->metric() == Metric::kCosine;
  const float rounding = SumRounding(centred_.size());
  const float keep = 1 - 2 * ScoreRounding();
  const float weight_error = 2 * weight_error_;
  // Scaling to unit length moves each vector a little, and cosine's own rounding is absolute.
  const float moved = cosine ? 2 * rounding : 0;
  const float scale = (cosine ? 0.5F : 1.0F) * (1 - 2 * rounding);
  const float allowance = cosine ? 3 * rounding : kLengthUnderflow * kLengthUnderflow;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const CodeBounds row = rows[i];
    const float apart = keep * (row.decoded_squared_norm + query.decoded_squared_norm) +
                        2 * scores[i] - weight_error * std::sqrt(row.decoded_squared_norm);
    const float kept =
        std::max(std::sqrt(std::max(apart, 0.0F)) - row.error - query.error - moved, 0.0F);
    const float gap =
        std::max(row.dropped_min - query.dropped_max, query.dropped_min - row.dropped_max);
    const float dropped = std::max(gap - moved, 0.0F);
    scores[i] = scale * (kept * kept + dropped * dropped) - allowance;
  }
}

// By Cauchy-Schwarz, <y, w> exceeds the score's <d, t> by at most each error times the other
// vector's length, plus the product of the dropped lengths.
void CodeQuery::InnerProductBounds(std::span<const CodeBounds> rows, float* scores) const {
  const CodeBounds query = bounds_;
  const float query_length = std::sqrt(query.decoded_squared_norm) + query.error;
  // Every sum on either side is of products no larger than (|y| + |c|) |q|.
  const float rounding = 4 * ScoreRounding() * query_norm_;
  const float per_length = query.error + weight_error_ + rounding;
  const float constant = constant_ - rounding * centre_norm_;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const CodeBounds row = rows[i];
    const float length = std::sqrt(row.decoded_squared_norm) + row.error + row.dropped_max;
    scores[i] += constant - row.error * query_length - length * per_length -
                 row.dropped_max * query.dropped_max;
  }
}

}  // namespace winnow
