#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "vector/code_layout.h"
#include "vector/projection.h"
#include "vector/rotation.h"
#include "winnow/options.h"

namespace winnow {

// What exact search knows of a row beside its record. Lengths allow for rounding.
struct CodeBounds {
  float decoded_squared_norm;
  float error;  // At least the distance from the row's projection to what its code decodes to.
  float dropped_min;  // The length of what the projection dropped lies between these.
  float dropped_max;

  // The squared length of all that the record misses of its row.
  [[nodiscard]] float loss() const { return error * error + dropped_max * dropped_max; }
};

// What a codebook was learned from, by which it is later found outgrown or drifted from.
struct Origin {
  static constexpr float kDriftMax = 2.25F;  // Of a squared length: 1.5 times the length.

  std::uint32_t rows = 0;  // Distinct ones.
  float loss = 0;          // The mean, over some of them.

  // Whether new rows with that mean loss are served about as well.
  [[nodiscard]] bool Covers(float new_loss) const { return new_loss <= kDriftMax * loss; }
};

// Absolute allowance in every such length, for squares that underflow.
inline constexpr float kLengthUnderflow = 1e-17F;

// How vectors become records. Immutable.
//
// A vector x is scaled to unit length if the metric is cosine, moved by the centre c to y = x - c,
// projected or rotated, and quantized. The record's offset is |y|^2, or -<y, c> for inner product.
// A codebook of floats does none of that: its record is the vector itself.
//
// Stored as: u8 metric | u32 dimension | u32 bits | u32 record bytes | f32 dropped share |
// f32 skew | Origin | array of f32 centre | array of f32 projection, row by row (empty: the
// rotation).
class Codebook {
 public:
  static Codebook OfFloats(Metric metric, std::size_t dimension);
  // Keeps every dimension.
  static Codebook Rotating(Metric metric, std::vector<float> centre, std::uint32_t bits);
  // `projection` has layout.axes() rows, and drops `dropped_share` of a typical row's |y|^2.
  static Codebook Projecting(Metric metric, std::vector<float> centre, CodeLayout layout,
                             Projection projection, float dropped_share);

  // Empty if `stored` is malformed.
  static std::optional<Codebook> Parse(Bytes stored);
  [[nodiscard]] ByteWriter Serialize() const;

  [[nodiscard]] Metric metric() const { return metric_; }
  [[nodiscard]] std::size_t dimension() const { return dimension_; }
  [[nodiscard]] bool holds_floats() const { return layout_.bits == kFloatBits; }
  [[nodiscard]] std::size_t record_bytes() const { return layout_.record_bytes; }
  [[nodiscard]] std::string Describe() const;
  [[nodiscard]] Origin origin() const { return origin_; }
  Codebook WithOrigin(Origin origin) && {
    origin_ = origin;
    return std::move(*this);
  }

  // The rest is not for a codebook of floats.
  [[nodiscard]] CodeLayout layout() const { return layout_; }
  [[nodiscard]] std::span<const float> centre() const { return centre_; }
  [[nodiscard]] const std::optional<Projection>& projection() const { return projection_; }
  [[nodiscard]] float dropped_share() const { return dropped_share_; }

  // Writes layout().axes() values for each centred vector.
  void Transform(MatrixView centred, float* transformed) const;
  // A limit on the error of centring and Transform(), as a share of |y|.
  [[nodiscard]] float rounding() const;
  // The bounds of a vector that is not quantized, from its squared norm before and after.
  [[nodiscard]] CodeBounds TransformBounds(float squared_norm,
                                           float transformed_squared_norm) const;

 private:
  static constexpr std::uint32_t kFloatBits = 32;

  Codebook(Metric metric, std::size_t dimension, CodeLayout layout, std::vector<float> centre,
           std::optional<Projection> projection, float dropped_share);

  Metric metric_;
  std::size_t dimension_;
  CodeLayout layout_;
  std::vector<float> centre_;
  std::optional<Projection> projection_;
  Rotation rotation_;  // Used where there is no projection.
  float dropped_share_;
  Origin origin_;
};

using SharedCodebook = std::shared_ptr<const Codebook>;

// Writes x - centre, with x first scaled to unit length if the metric is cosine. False if cosine
// finds no direction in x, which then counts as zero.
bool Centre(Metric metric, std::span<const float> x, std::span<const float> centre,
            std::span<float> centred);

// Makes records. One for each thread.
class Encoder {
 public:
  explicit Encoder(const Codebook& codebook);

  // Writes a record for each row and, unless the codebook holds floats, its bounds.
  void Encode(std::span<const float* const> rows, std::byte* records, CodeBounds* bounds);

 private:
  void EncodeBatch(std::span<const float* const> rows, std::byte* records, CodeBounds* bounds);

  const Codebook& codebook_;
  Matrix centred_;
  Matrix transformed_;
};

}  // namespace winnow
