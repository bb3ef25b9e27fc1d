#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <memory>
#include <optional>

#include "expr/format.h"
#include "expr/quick_float.h"
#include "sql/postgres/types/formats.h"
#include "sql/postgres/types/scalars.h"
#include "sql/postgres/types/scanning.h"
#include "sql/postgres/types/vectors.h"

namespace winnow::pg::codec {
namespace {

using quick_float::kQuickBytesMax;
using quick_float::ReadFloatQuickly;

constexpr float kHalfToFloatScale = 0x1p112F;  // Between the biases of their exponents.

float FloatOfHalf(std::uint16_t half) {
  const std::uint32_t moved = (half & 0x8000U) << 16 | (half & 0x7fffU) << 13;
  if ((half & 0x7c00) == 0x7c00) return std::bit_cast<float>(moved | 0x7f800000);
  return std::bit_cast<float>(moved) * kHalfToFloatScale;
}

// Of a float that a half holds.
std::uint16_t HalfOfFloat(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value / kHalfToFloatScale);
  return static_cast<std::uint16_t>((bits >> 16 & 0x8000) | (bits >> 13 & 0x7fff));
}

// Reverses each four bytes, in steps that need no byte shuffle, which the oldest x86-64 lacks.
void SwapWords(std::string_view from, char* to) {
  using Pairs [[gnu::vector_size(16)]] = std::uint16_t;
  for (Pairs pairs; from.size() >= sizeof pairs; from.remove_prefix(sizeof pairs)) {
    std::memcpy(&pairs, from.data(), sizeof pairs);
    pairs = pairs << 8 | pairs >> 8;
    pairs = __builtin_shufflevector(pairs, pairs, 1, 0, 3, 2, 5, 4, 7, 6);
    std::memcpy(to, &pairs, sizeof pairs);
    to += sizeof pairs;
  }
  for (; from.size() >= 4; from.remove_prefix(4)) {
    to = std::ranges::reverse_copy(from.substr(0, 4), to).out;
  }
}

// Takes one value of a vector, with the spaces around it. `rest` is part of `text`.
Result<float> TakeComponent(TypeId id, std::string_view& rest, std::string_view text) {
  SkipSpaces(rest);
  float value = 0;
  const RealPrefix read = ReadReal(rest, value);
  if (read.size == 0) return InvalidSyntax(InfoOf(id).name, text);
  const bool is_lost = read.is_out_of_range && (value != 0 || id == TypeId::kSparsevec);
  if (is_lost ||
      (id == TypeId::kHalfvec && std::isfinite(value) && std::isinf(RoundToHalf(value)))) {
    return Raise("22003", "\"{}\" is out of range for type {}", rest.substr(0, read.size),
                 InfoOf(id).name);
  }
  WINNOW_TRY(CheckFinite(id, {&value, 1}));
  rest.remove_prefix(read.size);
  SkipSpaces(rest);
  return value;
}

// Takes plain numbers, each with the comma after it, for as long as it can and there is room.
std::size_t TakeComponentsQuickly(std::string_view& rest, std::span<float> room) {
  const char* at = rest.data();
  const char* const end = at + rest.size();
  std::size_t count = 0;
  for (; count < room.size() && end - at >= kQuickBytesMax; ++count) {
    const char* next =
        *at == ' ' ? ReadFloatQuickly(at + 1, room[count]) : ReadFloatQuickly(at, room[count]);
    if (next == nullptr || *next != ',') break;
    at = next + 1;
  }
  rest.remove_prefix(at - rest.data());
  return count;
}

// Takes a whole number, with the spaces around it.
std::optional<std::int64_t> TakeSparseNumber(std::string_view& rest) {
  SkipSpaces(rest);
  const int sign = TakeSign(rest) ? -1 : 1;
  const std::string_view digits = TakeWhile(rest, IsDigit);
  SkipSpaces(rest);
  if (digits.empty()) return std::nullopt;
  return sign * std::min<std::int64_t>(SaturatedNumber(digits), std::numeric_limits<int>::max());
}

Result<void> CheckUnused(std::int32_t unused) {
  if (unused != 0) return Raise("22000", "expected unused to be 0, not {}", unused);
  return {};
}

}  // namespace

Result<Value> DenseOfText(TypeId id, std::string_view text) {
  const std::string_view name = InfoOf(id).name;
  std::string_view rest = Trim(text);
  if (!Take(rest, '[')) return InvalidSyntax(name, text, "Vector contents must start with \"[\".");
  SkipSpaces(rest);
  if (rest.starts_with(']')) WINNOW_TRY(CheckDimensions(id, 0));
  // A value takes two bytes or more.
  const std::size_t room = std::min<std::size_t>(rest.size() / 2 + 1, kVectorDimensionsMax);
  const auto values = std::make_unique_for_overwrite<float[]>(room);  // NOLINT(*-c-arrays)
  std::size_t count = 0;
  do {
    count += TakeComponentsQuickly(rest, {values.get() + count, room - count});
    if (count == kVectorDimensionsMax) WINNOW_TRY(CheckDimensions(id, kVectorDimensionsMax + 1));
    WINNOW_ASSIGN(const float value, TakeComponent(id, rest, text));
    values[count++] = value;
  } while (Take(rest, ','));
  if (!Take(rest, ']')) return InvalidSyntax(name, text);
  if (!rest.empty()) return InvalidSyntax(name, text, "Junk after closing right brace.");
  return MakeVector(id, {values.get(), count});
}

// The format is: i16 dimensions | i16 0 | floats, or halves.
Result<Value> DenseOfBinary(TypeId id, BinaryReader& in) {
  const auto dimensions = in.Get<std::int16_t>(), unused = in.Get<std::int16_t>();
  WINNOW_TRY(CheckDimensions(id, dimensions));
  WINNOW_TRY(CheckUnused(unused));
  std::string held(dimensions * sizeof(float), '\0');
  if (id == TypeId::kVector) {
    SwapWords(in.Take(held.size()), held.data());
  } else {
    for (std::size_t at = 0; at < held.size(); at += sizeof(float)) {
      const float value = FloatOfHalf(in.Get<std::uint16_t>());
      std::memcpy(held.data() + at, &value, sizeof value);
    }
  }
  Value vector = Value::OfBytes(Type::kVector, std::move(held));
  WINNOW_TRY(CheckFinite(id, vector.floats()));
  return vector;
}

void AppendDenseText(std::string_view vector, std::string& out) {
  constexpr std::size_t kComponentBytesMax = 16;  // "-1.23456789e-38,"
  std::vector<float> scratch;
  const std::span<const float> values = FloatsOf(vector, scratch);
  out += '[';
  const std::size_t begin = out.size();
  out.resize(begin + values.size() * kComponentBytesMax + kRealBytesMax);
  char* at = out.data() + begin;
  for (const float value : values) {
    at = WriteFloat4(value, at);
    *at++ = ',';
  }
  out.resize(at - out.data() - (values.empty() ? 0 : 1));
  out += ']';
}

void AppendDenseBinary(TypeId id, std::string_view vector, std::string& out) {
  Put(static_cast<std::int16_t>(DimensionsOf(vector)), out);
  Put(std::int16_t{0}, out);
  std::size_t at = out.size();
  if (id == TypeId::kVector) {
    out.resize(at + vector.size());
    return SwapWords(vector, out.data() + at);
  }
  out.resize(at + vector.size() / 2);
  std::vector<float> scratch;
  for (const float value : FloatsOf(vector, scratch)) {
    PutAt(at, HalfOfFloat(value), out);
    at += sizeof(std::uint16_t);
  }
}

Result<Value> SparseOfText(std::string_view text) {
  constexpr std::string_view kType = "sparsevec";
  WINNOW_TRY(CheckSparseCount(std::ranges::count(text, ',') + 1));
  std::string_view rest = Trim(text);
  if (!Take(rest, '{')) return InvalidSyntax(kType, text, "Vector contents must start with \"{\".");
  SkipSpaces(rest);
  std::vector<SparseEntry> entries;
  while (!Take(rest, '}')) {
    if (!entries.empty() && !Take(rest, ',')) return InvalidSyntax(kType, text);
    const std::optional<std::int64_t> place = TakeSparseNumber(rest);
    if (!place || !Take(rest, ':')) return InvalidSyntax(kType, text);
    WINNOW_ASSIGN(const float value, TakeComponent(TypeId::kSparsevec, rest, text));
    entries.push_back({static_cast<std::int32_t>(*place - 1), value});
  }
  SkipSpaces(rest);
  if (!Take(rest, '/')) return InvalidSyntax(kType, text, "Unexpected end of input.");
  const std::optional<std::int64_t> dimensions = TakeSparseNumber(rest);
  if (!dimensions) return InvalidSyntax(kType, text);
  if (!rest.empty()) return InvalidSyntax(kType, text, "Junk after closing.");
  return MakeSparsevec(*dimensions, std::move(entries));
}

// The format is: i32 dimensions | i32 count | i32 0 | indices, from 0 | floats.
Result<Value> SparseOfBinary(BinaryReader& in) {
  const auto dimensions = in.Get<std::int32_t>(), count = in.Get<std::int32_t>();
  WINNOW_TRY(CheckDimensions(TypeId::kSparsevec, dimensions));
  if (count < 0) return Raise("22000", "sparsevec cannot have negative number of elements");
  WINNOW_TRY(CheckSparseCount(count));
  if (count > dimensions) {
    return Raise("54000", "sparsevec cannot have more elements than dimensions");
  }
  WINNOW_TRY(CheckUnused(in.Get<std::int32_t>()));
  std::vector<SparseEntry> entries(count);
  for (SparseEntry& entry : entries) entry.index = in.Get<std::int32_t>();
  if (!std::ranges::is_sorted(entries, {}, &SparseEntry::index)) {
    return Raise("22000", "sparsevec indices must be in ascending order");
  }
  for (SparseEntry& entry : entries) {
    entry.value = in.Get<float>();
    if (entry.value == 0) {
      return Raise("22000", "binary representation of sparsevec cannot contain zero values");
    }
  }
  return MakeSparsevec(dimensions, std::move(entries));
}

void AppendSparseText(std::string_view sparse, std::string& out) {
  const SparseView entries(sparse);
  out += '{';
  for (std::size_t at = 0; at < entries.size(); ++at) {
    if (at > 0) out += ',';
    AppendInteger(std::int64_t{entries[at].index} + 1, out);
    out += ':';
    AppendFloat4(entries[at].value, out);
  }
  out += "}/";
  AppendInteger(entries.dimensions(), out);
}

void AppendSparseBinary(std::string_view sparse, std::string& out) {
  const SparseView entries(sparse);
  Put(entries.dimensions(), out);
  Put(static_cast<std::int32_t>(entries.size()), out);
  Put(std::int32_t{0}, out);
  for (std::size_t at = 0; at < entries.size(); ++at) Put(entries[at].index, out);
  for (std::size_t at = 0; at < entries.size(); ++at) Put(entries[at].value, out);
}

}  // namespace winnow::pg::codec
