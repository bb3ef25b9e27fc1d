// Vectors to records and to weights, in the layouts that kernels.h describes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "vector/dispatch.h"

namespace winnow {

// The shape of a record. A field f stands for the value scale * (f - middle()).
struct CodeLayout {
  std::uint32_t bits;  // 1, 4, 7 or 8.
  std::uint32_t record_bytes;

  // The smallest record with at least `axes` axes.
  static CodeLayout Holding(std::uint32_t bits, std::size_t axes);

  [[nodiscard]] std::size_t field_bytes() const { return record_bytes - sizeof(RecordFactors); }
  [[nodiscard]] std::size_t fields_per_byte() const { return 8 / bits; }
  [[nodiscard]] std::size_t axes() const { return field_bytes() * fields_per_byte(); }
  [[nodiscard]] float middle() const { return static_cast<float>((1U << bits) - 1) / 2; }
  [[nodiscard]] const CodeKernels& kernels(const Kernels& table = BestKernels()) const;

  [[nodiscard]] RecordFactors Factors(const std::byte* record) const {
    return LoadUnaligned<RecordFactors>(record + field_bytes());
  }
};

// How well a record stands for the vector y that it was made from.
struct CodeFit {
  float decoded_squared_norm;
  float error;  // The length of y minus the decoded vector.
};

// Fills `record` from `values`, which may be fewer than its axes. The scale makes the error
// perpendicular to the vector, which leaves estimates unbiased, and most accurate for near queries.
CodeFit Quantize(CodeLayout layout, std::span<const float> values, float offset, std::byte* record);

// A vector w, held so that a kernel can compute
//   offset_weight * record's offset + multiplier * dot(w, decoded record).
class Weights {
 public:
  // Rounds `values` to integers.
  void Set(CodeLayout layout, std::span<const float> values, float multiplier, float offset_weight);
  // Takes the vector that `record` decodes to, exactly.
  void SetDecoded(CodeLayout layout, const std::byte* record, float multiplier,
                  float offset_weight);

  // After Set(values): the length of `values` minus the vector that is held.
  [[nodiscard]] float RoundingError(std::span<const float> values) const;

  [[nodiscard]] const CodeWeights& get() const { return weights_; }

 private:
  void Prepare(CodeLayout layout);

  CodeLayout layout_{};
  Buffer<std::int8_t> bytes_;   // For fields of up to 7 bits,
  Buffer<std::int16_t> words_;  // and for those of 8.
  float per_unit_ = 0;          // What Set() multiplied by before rounding.
  CodeWeights weights_{};
};

}  // namespace winnow
