#pragma once

#include <cstdint>
#include <span>

#include "vector/codebook.h"
#include "vector/distance.h"

namespace winnow {

// Scores records against one vector, whether they hold codes or floats. `scores` needs room as
// kScoreGroup describes.
class RecordScorer {
 public:
  void ScoreListed(const std::byte* records, RecordList list, float* scores) const {
    if (kernels_ == nullptr) return ScoreFloats(records, list.numbers, list.count, scores);
    kernels_->score_listed(weights_.get(), records, list, scores);
  }
  void ScoreRun(const std::byte* records, std::size_t count, float* scores) const {
    if (kernels_ == nullptr) return ScoreFloats(records, nullptr, count, scores);
    kernels_->score_run(weights_.get(), records, count, scores);
  }

  // As CodeKernels::score_table.
  static void ScoreTable(std::span<const RecordScorer* const, kTableRows> scorers,
                         const std::byte* records, std::span<const std::uint32_t> numbers,
                         float* scores);

  // Scores codes from now on, by the weights that the caller sets.
  Weights& UseCodes(CodeLayout layout) {
    kernels_ = &layout.kernels();
    return weights_;
  }
  // Scores floats from now on, by their exact distance. `vector` must outlive that.
  void UseFloats(Metric metric, std::span<const float> vector);

 private:
  void ScoreFloats(const std::byte* records, const std::uint32_t* numbers, std::size_t count,
                   float* scores) const;

  const CodeKernels* kernels_ = nullptr;
  Weights weights_;
  DistanceFrom exact_;
  std::size_t dimension_ = 0;
};

// A query, made ready for one codebook. Reuse it, to keep its memory. The codebook and the query
// vector must outlive each use.
class CodeQuery {
 public:
  // After this, scores rank records by their estimated distance.
  void PrepareEstimates(const Codebook& codebook, std::span<const float> query);
  [[nodiscard]] float EstimatedDistance(float score) const { return score + constant_; }
  // How much of this query the projection drops, as a multiple of a typical row's share.
  [[nodiscard]] float strangeness() const { return strangeness_; }

  // After this, scores are only for ToLowerBounds(). Not for a codebook of floats.
  void PrepareBounds(const Codebook& codebook, std::span<const float> query);
  // Replaces each score by a value that DistanceFrom's result for that row is never below.
  void ToLowerBounds(std::span<const CodeBounds> rows, float* scores) const;

  [[nodiscard]] const RecordScorer& scorer() const { return scorer_; }

 private:
  void CentreQuery(const Codebook& codebook, std::span<const float> query);
  [[nodiscard]] float ScoreRounding() const;
  void EuclideanBounds(std::span<const CodeBounds> rows, float* scores) const;
  void InnerProductBounds(std::span<const CodeBounds> rows, float* scores) const;

  const Codebook* codebook_ = nullptr;
  RecordScorer scorer_;
  Projection::Scratch projection_scratch_;
  std::vector<float> centred_;
  std::vector<float> transformed_;
  float squared_norm_ = 0;   // Of centred_.
  float centre_weight_ = 1;  // How much of the centre was taken from the query.
  float constant_ = 0;
  float strangeness_ = 0;

  // For bounds only.
  CodeBounds bounds_{};     // The query's own, as if it were a row.
  float weight_error_ = 0;  // From rounding transformed_ to integers.
  float query_norm_ = 0;
  float centre_norm_ = 0;
};

}  // namespace winnow
