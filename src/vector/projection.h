#pragma once

#include <optional>
#include <span>

#include "base/thread_pool.h"
#include "vector/code_layout.h"
#include "vector/matrix.h"

namespace winnow {

// Takes a vector to fewer axes, by a matrix with orthonormal rows.
class Projection {
 public:
  // Mixes the rows of `principal` by a random rotation, so that each new axis has the same
  // variance. Empty if the result is not orthonormal to within rounding: exact search rests on it.
  static std::optional<Projection> Mixing(const Matrix& principal, ThreadPool& pool);

  // `skew` is what skew() gave when the projection was made.
  Projection(Matrix matrix, float skew);

  [[nodiscard]] const Matrix& matrix() const { return matrix_; }
  // A limit on how far the matrix is from one whose rows are exactly orthonormal, in the 2-norm.
  [[nodiscard]] float skew() const { return skew_; }
  // A limit on the error of Apply() against that exact matrix, as a share of the vector's length.
  [[nodiscard]] float rounding() const;

  // Writes matrix().rows() values for each vector.
  void Apply(MatrixView vectors, float* projected) const;

  // For one thread, to keep between calls of ApplyRoughly().
  struct Scratch {
    Weights weights;
    bool goes_backwards = false;
  };

  // Within 7%, from a copy of the matrix in 4 or 7 bits: a query's projection is bound by reading
  // the matrix, so this is up to eight times as fast. `projected` needs room as kScoreGroup
  // describes.
  void ApplyRoughly(std::span<const float> vector, Scratch& scratch, float* projected) const;

 private:
  // Returns the typical error of ApplyRoughly(), as a share of the vector's length.
  double MakeRough(std::uint32_t bits);

  Matrix matrix_;
  float skew_;
  CodeLayout rough_layout_{};
  Buffer<std::byte> rough_;  // A record for each row.
};

}  // namespace winnow
