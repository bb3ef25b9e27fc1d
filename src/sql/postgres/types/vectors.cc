#include "sql/postgres/types/vectors.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "sql/postgres/types/errors.h"
#include "sql/postgres/types/formats.h"
#include "sql/postgres/types/scalars.h"

namespace winnow::pg {

Result<void> codec::CheckFinite(TypeId id, std::span<const float> values) {
  std::uint32_t overflows = 0;  // An exponent of all ones carries into the top bit.
  const float* const first = values.data();
  const std::size_t count = values.size();
#pragma omp simd reduction(| : overflows)
  for (std::size_t at = 0; at < count; ++at) {
    overflows |= (std::bit_cast<std::uint32_t>(first[at]) & 0x7f800000) + 0x00800000;
  }
  if (overflows >> 31 == 0) return {};
  const float bad = *std::ranges::find_if(values, [](float each) { return !std::isfinite(each); });
  return Raise("22000", "{} not allowed in {}", std::isnan(bad) ? "NaN" : "infinite value",
               InfoOf(id).name);
}

std::span<const float> FloatsOf(std::string_view vector, std::vector<float>& scratch) {
  if (reinterpret_cast<std::uintptr_t>(vector.data()) % alignof(float) == 0) {
    return {reinterpret_cast<const float*>(vector.data()), DimensionsOf(vector)};
  }
  scratch.resize(DimensionsOf(vector));
  if (!scratch.empty()) std::memcpy(scratch.data(), vector.data(), scratch.size() * sizeof(float));
  return scratch;
}

Result<void> CheckDimensions(TypeId id, std::int64_t dimensions) {
  const std::int64_t most = id == TypeId::kSparsevec ? kSparseDimensionsMax : kVectorDimensionsMax;
  if (dimensions < 1) return Raise("22000", "{} must have at least 1 dimension", InfoOf(id).name);
  if (dimensions > most) {
    return Raise("54000", "{} cannot have more than {} dimensions", InfoOf(id).name, most);
  }
  return {};
}

Result<void> CheckExpectedDimensions(std::int32_t modifier, std::int64_t dimensions) {
  if (modifier == -1 || modifier == dimensions) return {};
  return Raise("22000", "expected {} dimensions, not {}", modifier, dimensions);
}

Result<void> CheckSameDimensions(TypeId id, std::size_t left, std::size_t right) {
  if (left == right) return {};
  if (id == TypeId::kBit || id == TypeId::kVarbit) {
    return Raise("22000", "different bit lengths {} and {}", left, right);
  }
  return Raise("22000", "different {} dimensions {} and {}", InfoOf(id).name, left, right);
}

float RoundToHalf(float value) {
  const float size = std::abs(value);
  if (size >= 65520) return std::copysign(HUGE_VALF, value);
  // Adding a power of two whose step, as a float, is the half's leaves the rounding to the adder.
  const float power =
      std::bit_cast<float>(std::bit_cast<std::uint32_t>(std::max(size, 0x1p-14F)) & 0x7f800000);
  const float shift = power * 0x1p13F;
  return std::copysign(size + shift - shift, value);
}

Result<Value> MakeVector(TypeId id, std::span<const float> values) {
  WINNOW_TRY(CheckDimensions(id, std::ssize(values)));
  WINNOW_TRY(codec::CheckFinite(id, values));
  if (id == TypeId::kVector) return Value::Vector(values);
  std::vector<float> halves(values.size());
  std::ranges::transform(values, halves.begin(), RoundToHalf);
  if (!codec::CheckFinite(id, halves)) {
    const auto bad = std::ranges::find_if(halves, [](float each) { return std::isinf(each); });
    std::string shown;
    AppendFloat4(values[bad - halves.begin()], shown);
    return Raise("22003", "\"{}\" is out of range for type halfvec", shown);
  }
  return Value::Vector(halves);
}

Result<void> codec::CheckSparseCount(std::int64_t count) {
  if (count <= kVectorDimensionsMax) return {};
  return Raise("54000", "sparsevec cannot have more than {} non-zero elements",
               kVectorDimensionsMax);
}

Result<Value> MakeSparsevec(std::int64_t dimensions, std::vector<SparseEntry> entries) {
  WINNOW_TRY(CheckDimensions(TypeId::kSparsevec, dimensions));
  std::erase_if(entries, [](const SparseEntry& entry) { return entry.value == 0; });
  WINNOW_TRY(codec::CheckSparseCount(std::ssize(entries)));
  std::ranges::sort(entries, {}, &SparseEntry::index);
  std::int32_t previous = -1;
  for (const SparseEntry& entry : entries) {
    WINNOW_TRY(codec::CheckFinite(TypeId::kSparsevec, {&entry.value, 1}));
    if (entry.index < 0 || entry.index >= dimensions) {
      return Raise("22000", "sparsevec index out of bounds");
    }
    if (entry.index == previous) {
      return Raise("22000", "sparsevec indices must not contain duplicates");
    }
    previous = entry.index;
  }
  std::string held(AsText(AsBytes(std::array{static_cast<std::int32_t>(dimensions)})));
  held += AsText(AsBytes(entries));
  return Value::String(std::move(held));
}

Result<Value> SparseOfDense(std::span<const float> values) {
  std::vector<SparseEntry> entries;
  for (std::size_t at = 0; at < values.size(); ++at) {
    if (values[at] != 0) entries.push_back({static_cast<std::int32_t>(at), values[at]});
  }
  return MakeSparsevec(std::ssize(values), std::move(entries));
}

Result<Value> DenseOfSparse(TypeId id, SparseView sparse) {
  WINNOW_TRY(CheckDimensions(id, sparse.dimensions()));
  std::vector<float> values(sparse.dimensions());
  for (std::size_t at = 0; at < sparse.size(); ++at) {
    const SparseEntry entry = sparse[at];
    if (static_cast<std::size_t>(entry.index) < values.size()) values[entry.index] = entry.value;
  }
  return MakeVector(id, values);
}

Value MakeBits(std::string_view bytes, std::size_t length) {
  const std::size_t size = DivideUp(length, 8), padding = size * 8 - length;
  std::string held(bytes.substr(0, size));
  held.resize(size, '\0');
  if (padding != 0) held.back() = static_cast<char>(held.back() & 0xff << padding);
  held += static_cast<char>(padding);
  return Value::String(std::move(held));
}

}  // namespace winnow::pg
