#include "vector/codebook.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "vector/distance.h"

namespace winnow {
namespace {

constexpr std::uint64_t kRotationSeed = 1;
constexpr std::size_t kEncodeBatchRows = 48;

}  // namespace

Codebook::Codebook(Metric metric, std::size_t dimension, CodeLayout layout,
                   std::vector<float> centre, std::optional<Projection> projection,
                   float dropped_share)
    : metric_(metric),
      dimension_(dimension),
      layout_(layout),
      centre_(std::move(centre)),
      projection_(std::move(projection)),
      dropped_share_(dropped_share) {
  if (!holds_floats() && !projection_) rotation_ = Rotation(layout_.axes(), kRotationSeed);
}

Codebook Codebook::OfFloats(Metric metric, std::size_t dimension) {
  const CodeLayout layout{kFloatBits, static_cast<std::uint32_t>(dimension * sizeof(float))};
  return {metric, dimension, layout, {}, std::nullopt, 0};
}

Codebook Codebook::Rotating(Metric metric, std::vector<float> centre, std::uint32_t bits) {
  const std::size_t dimension = centre.size();
  return {metric, dimension, CodeLayout::Holding(bits, dimension), std::move(centre), {}, 0};
}

Codebook Codebook::Projecting(Metric metric, std::vector<float> centre, CodeLayout layout,
                              Projection projection, float dropped_share) {
  const std::size_t dimension = centre.size();
  return {metric, dimension, layout, std::move(centre), std::move(projection), dropped_share};
}

ByteWriter Codebook::Serialize() const {
  ByteWriter writer;
  writer.Put(metric_);
  writer.Put(static_cast<std::uint32_t>(dimension_));
  writer.Put(layout_);
  writer.Put(dropped_share_);
  writer.Put(projection_ ? projection_->skew() : 0.0F);
  writer.Put(origin_);
  writer.PutArray(centre_);
  const Matrix none;
  writer.PutArray(projection_ ? projection_->matrix() : none);
  return writer;
}

std::optional<Codebook> Codebook::Parse(Bytes stored) {
  ByteReader reader(stored);
  const auto metric = reader.Get<Metric>();
  const std::size_t dimension = reader.Get<std::uint32_t>();
  const auto layout = reader.Get<CodeLayout>();
  const auto dropped_share = reader.Get<float>();
  const auto skew = reader.Get<float>();
  const auto origin = reader.Get<Origin>();
  std::vector<float> centre = reader.GetArray<float>();
  const std::vector<float> values = reader.GetArray<float>();
  if (!reader.finished() || metric > Metric::kCosine || dimension == 0 ||
      dimension > kDimensionMax) {
    return std::nullopt;
  }
  const auto is_finite = [](float value) { return std::isfinite(value); };
  if (!is_finite(dropped_share) || !is_finite(skew) || !std::ranges::all_of(centre, is_finite) ||
      !std::ranges::all_of(values, is_finite)) {
    return std::nullopt;
  }
  if (layout.bits == kFloatBits) return OfFloats(metric, dimension).WithOrigin(origin);
  if ((layout.bits != 1 && layout.bits != 4 && layout.bits != 8) || centre.size() != dimension) {
    return std::nullopt;
  }
  if (values.empty()) return Rotating(metric, std::move(centre), layout.bits).WithOrigin(origin);
  if (layout.record_bytes == 0 || layout.record_bytes % kRecordUnitBytes != 0 ||
      values.size() != layout.axes() * dimension) {
    return std::nullopt;
  }
  Matrix matrix(layout.axes(), dimension);
  std::copy(values.begin(), values.end(), matrix.data());
  return Projecting(metric, std::move(centre), layout, {std::move(matrix), skew}, dropped_share)
      .WithOrigin(origin);
}

std::string Codebook::Describe() const {
  if (holds_floats()) return "floats";
  if (!projection_) return fmt::format("{}-bit codes of every dimension", layout_.bits);
  return fmt::format("{}-bit codes of {} principal axes", layout_.bits, layout_.axes());
}

void Codebook::Transform(MatrixView centred, float* transformed) const {
  if (projection_) {
    projection_->Apply(centred, transformed);
    return;
  }
  // A record's spare axes are filled with zeros first, so they add to its accuracy.
  for (std::size_t row = 0; row < centred.rows; ++row) {
    const std::span out(transformed + row * layout_.axes(), layout_.axes());
    std::copy_n(centred.values + row * dimension_, dimension_, out.begin());
    std::fill(out.data() + dimension_, out.data() + out.size(), 0.0F);
    rotation_.Apply(out);
  }
}

float Codebook::rounding() const {
  constexpr float kCentringAndQuantizing = 2e-6F;
  return kCentringAndQuantizing + (projection_ ? projection_->rounding() : Rotation::kRounding);
}

CodeBounds Codebook::TransformBounds(float squared_norm, float transformed_squared_norm) const {
  CodeBounds bounds{.decoded_squared_norm = transformed_squared_norm,
                    .error = rounding() * std::sqrt(squared_norm) + kLengthUnderflow,
                    .dropped_min = 0,
                    .dropped_max = 0};
  if (projection_) {
    const float dropped = squared_norm - transformed_squared_norm;
    const float doubt = (3 * rounding() + 2 * SumRounding(dimension_)) * squared_norm;
    bounds.dropped_min =
        std::max(std::sqrt(std::max(dropped - doubt, 0.0F)) - kLengthUnderflow, 0.0F);
    bounds.dropped_max = std::sqrt(std::max(dropped + doubt, 0.0F)) + kLengthUnderflow;
  }
  return bounds;
}

bool Centre(Metric metric, std::span<const float> x, std::span<const float> centre,
            std::span<float> centred) {
  float scale = 1;
  if (metric == Metric::kCosine) {
    const float squared_norm = SquaredNorm(x);
    scale = HasNoDirection(squared_norm) ? 0 : 1 / std::sqrt(squared_norm);
  }
  for (std::size_t i = 0; i < x.size(); ++i) centred[i] = x[i] * scale - centre[i];
  return scale != 0;
}

Encoder::Encoder(const Codebook& codebook) : codebook_(codebook) {
  if (codebook.holds_floats()) return;
  centred_ = Matrix(kEncodeBatchRows, codebook.dimension());
  transformed_ = Matrix(kEncodeBatchRows, codebook.layout().axes());
}

void Encoder::Encode(std::span<const float* const> rows, std::byte* records, CodeBounds* bounds) {
  const std::size_t bytes = codebook_.record_bytes();
  if (codebook_.holds_floats()) {
    for (std::size_t i = 0; i < rows.size(); ++i) std::memcpy(records + i * bytes, rows[i], bytes);
    return;
  }
  for (std::size_t first = 0; first < rows.size(); first += kEncodeBatchRows) {
    EncodeBatch(rows.subspan(first, std::min(kEncodeBatchRows, rows.size() - first)),
                records + first * bytes, bounds + first);
  }
}

void Encoder::EncodeBatch(std::span<const float* const> rows, std::byte* records,
                          CodeBounds* bounds) {
  const Metric metric = codebook_.metric();
  std::array<bool, kEncodeBatchRows> has_direction{};
  for (std::size_t i = 0; i < rows.size(); ++i) {
    has_direction[i] =
        Centre(metric, {rows[i], codebook_.dimension()}, codebook_.centre(), centred_[i]);
  }
  codebook_.Transform(centred_.View(0, rows.size()), transformed_.data());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const float squared_norm = SquaredNorm(centred_[i]);
    // The origin is half as far from a unit vector, squared, as cosine distance 1 would be.
    const float offset = metric == Metric::kInnerProduct
                             ? -Dot(centred_[i], codebook_.centre())
                             : squared_norm + (has_direction[i] ? 0 : 1);
    const CodeFit fit = Quantize(codebook_.layout(), transformed_[i], offset,
                                 records + i * codebook_.record_bytes());
    bounds[i] = codebook_.TransformBounds(squared_norm, SquaredNorm(transformed_[i]));
    bounds[i].decoded_squared_norm = fit.decoded_squared_norm;
    bounds[i].error += fit.error;
  }
}

}  // namespace winnow
