// pgvector's types, and strings of bits. A vector or a halfvec is held as floats.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "expr/value.h"
#include "sql/postgres/types/type.h"

namespace winnow::pg {

inline constexpr std::int64_t kVectorDimensionsMax = 16'000;  // And a sparsevec's entries.
inline constexpr std::int64_t kSparseDimensionsMax = 1'000'000'000;
inline constexpr std::int64_t kBitLengthMax = 83'886'080;

constexpr std::size_t DimensionsOf(std::string_view vector) {
  return vector.size() / sizeof(float);
}
// They lie in `vector` if that is aligned, and else in `scratch`.
std::span<const float> FloatsOf(std::string_view vector, std::vector<float>& scratch);

// In all of these, `id` is kVector, kHalfvec or kSparsevec.

// "must have at least 1 dimension", "cannot have more than 16000 dimensions".
Result<void> CheckDimensions(TypeId id, std::int64_t dimensions);
// "expected 3 dimensions, not 2", unless the modifier is -1.
Result<void> CheckExpectedDimensions(std::int32_t modifier, std::int64_t dimensions);
// "different vector dimensions 2 and 3", or for kBit "different bit lengths 2 and 3".
Result<void> CheckSameDimensions(TypeId id, std::size_t left, std::size_t right);

// The nearest float that a half holds, which may be infinite.
float RoundToHalf(float value);

// A vector or a halfvec. It checks the dimensions and that each value is finite, and rounds halves.
Result<Value> MakeVector(TypeId id, std::span<const float> values);

struct SparseEntry {
  std::int32_t index;  // From 0.
  float value;
};

// A sparsevec is held as: i32 dimensions | entries, by ascending index, of which none is zero.
class SparseView {
 public:
  explicit SparseView(std::string_view bytes) : bytes_(bytes) {}

  [[nodiscard]] std::int32_t dimensions() const { return Load<std::int32_t>(0); }
  [[nodiscard]] std::size_t size() const { return bytes_.size() / sizeof(SparseEntry); }
  SparseEntry operator[](std::size_t place) const {
    return Load<SparseEntry>(sizeof(std::int32_t) + place * sizeof(SparseEntry));
  }

 private:
  template <class T>
  [[nodiscard]] T Load(std::size_t at) const {
    T value{};
    if (at + sizeof value <= bytes_.size()) std::memcpy(&value, bytes_.data() + at, sizeof value);
    return value;
  }

  std::string_view bytes_;
};

// It sorts the entries, drops zeros, and checks all.
Result<Value> MakeSparsevec(std::int64_t dimensions, std::vector<SparseEntry> entries);
Result<Value> SparseOfDense(std::span<const float> values);
Result<Value> DenseOfSparse(TypeId id, SparseView sparse);

// A bit or a varbit is held as: bytes, each from its highest bit, padded with zeros | u8 padding.
class BitView {
 public:
  explicit BitView(std::string_view held) : held_(held) {}

  [[nodiscard]] std::size_t size() const {
    return held_.size() < 2 ? 0 : bytes().size() * 8 - (held_.back() & 7);
  }
  [[nodiscard]] std::string_view bytes() const { return held_.substr(0, held_.size() - 1); }
  bool operator[](std::size_t index) const { return (held_[index / 8] & (0x80 >> index % 8)) != 0; }

 private:
  std::string_view held_;
};

// The first `length` bits of `bytes`, with zeros after them if there are too few.
Value MakeBits(std::string_view bytes, std::size_t length);

class BitBuilder {
 public:
  void Add(bool bit) {
    if (size_ % 8 == 0) bytes_ += '\0';
    if (bit) bytes_.back() = static_cast<char>(bytes_.back() | 0x80 >> size_ % 8);
    ++size_;
  }
  [[nodiscard]] Value Finish() const { return MakeBits(bytes_, size_); }

 private:
  std::string bytes_;
  std::size_t size_ = 0;
};

}  // namespace winnow::pg
