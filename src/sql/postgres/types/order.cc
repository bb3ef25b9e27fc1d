#include "sql/postgres/types/order.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "sql/postgres/types/array.h"
#include "sql/postgres/types/formats.h"
#include "sql/postgres/types/jsonb.h"
#include "sql/postgres/types/numeric.h"
#include "sql/postgres/types/vectors.h"

namespace winnow::pg {
namespace {

using codec::Put;

constexpr std::uint64_t kKeySignBit = std::uint64_t{1} << 63;
// What starts a key. The end of an array comes before both.
constexpr char kKeyOfEnd = 0, kKeyOfValue = 1, kKeyOfNull = 2;

template <class T>
int ThreeWay(const T& left, const T& right) {
  const auto order = left <=> right;
  return order < 0 ? -1 : order > 0 ? 1 : 0;
}

std::string_view WithoutPadding(std::string_view text) {
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

// Never 0.
std::uint64_t RankOfReal(double value) {
  if (std::isnan(value)) return ~std::uint64_t{0};
  const auto bits = std::bit_cast<std::uint64_t>(value == 0 ? 0.0 : value);
  return value < 0 ? ~bits : bits | kKeySignBit;
}

void AppendIntegerKey(std::int64_t value, std::string& out) {
  Put(static_cast<std::uint64_t>(value) ^ kKeySignBit, out);
}

// The bytes 0 and 1 are escaped by a 1, and a 0 ends it.
void AppendBytesKey(std::string_view bytes, std::string& out) {
  for (const char byte : bytes) {
    if (byte == 0 || byte == 1) out += '\1';
    out += byte;
  }
  out += '\0';
}

void AppendNumericKey(std::string_view numeric, std::string& out) {
  const int sign = NumericSign(numeric);
  const int rank = IsNumericNan(numeric) ? 3 : IsNumericInfinite(numeric) ? 2 * sign : sign;
  out += static_cast<char>(rank + 2);
  if (rank != 1 && rank != -1) return;
  const std::size_t begin = out.size();
  const codec::Significand significand = codec::SignificandOf(numeric);
  Put(static_cast<std::uint32_t>(significand.exponent) ^ 1U << 31, out);
  AppendBytesKey(significand.digits, out);
  if (sign > 0) return;
  for (std::size_t at = begin; at < out.size(); ++at) out[at] = static_cast<char>(~out[at]);
}

void AppendIntervalKey(const Interval& interval, std::string& out) {
  const std::int64_t days = std::int64_t{interval.months} * 30 + interval.days;
  AppendIntegerKey(days + FloorDivide(interval.micros, kMicrosPerDay), out);
  AppendIntegerKey(FloorModulo(interval.micros, kMicrosPerDay), out);
}

void AppendJsonbPartKey(std::string_view jsonb, std::string& out) {
  const JsonbKind kind = KindOfJsonb(jsonb);
  out += static_cast<char>(static_cast<int>(kind) + 1);
  std::string scratch;
  if (kind == JsonbKind::kString) return AppendBytesKey(JsonString(jsonb, scratch), out);
  if (kind == JsonbKind::kNumber) return AppendNumericKey(jsonb, out);
  if (kind == JsonbKind::kBool) return out.push_back(jsonb[0]);
  if (kind == JsonbKind::kNull) return;
  Put(static_cast<std::uint32_t>(CountJsonItems(jsonb)), out);
  for (JsonItems items(jsonb); items.Next();) {
    if (kind == JsonbKind::kObject) AppendBytesKey(JsonString(items.key(), scratch), out);
    AppendJsonbPartKey(items.value(), out);
  }
}

void AppendJsonbKey(std::string_view jsonb, std::string& out) {
  if (jsonb == "[]") return out.push_back('\0');  // At the top, it comes even before null.
  AppendJsonbPartKey(jsonb, out);
}

void AppendDenseKey(std::string_view vector, std::string& out) {
  std::vector<float> scratch;
  for (const float value : FloatsOf(vector, scratch)) Put(RankOfReal(value), out);
  Put(std::uint64_t{0}, out);
}

// It sorts as the dense vector would: a negative entry is the less the earlier it comes, a positive
// one the greater, and the end is like the least of entries.
void AppendSparseKey(SparseView sparse, std::string& out) {
  for (std::size_t at = 0; at < sparse.size(); ++at) {
    const SparseEntry entry = sparse[at];
    Put(entry.value < 0 ? entry.index : ~entry.index, out);
    Put(RankOfReal(entry.value), out);
  }
  Put(sparse.dimensions(), out);
  Put(std::uint64_t{0}, out);
}

void AppendKeyOfBytes(SqlType type, std::string_view bytes, std::string& out) {
  using enum TypeId;
  if (type.is_array || type.id == kInt2Vector) {
    for (const Datum each : ArrayView(type, bytes)) AppendOrderKey(ElementOf(type), each, out);
    return out.push_back(kKeyOfEnd);
  }
  switch (type.id) {
    case kNumeric:
      return AppendNumericKey(bytes, out);
    case kBpchar:
      return AppendBytesKey(WithoutPadding(bytes), out);
    case kJsonb:
      return AppendJsonbKey(bytes, out);
    case kInterval:
      return AppendIntervalKey(Interval::Of(bytes), out);
    case kBit:
    case kVarbit:
      AppendBytesKey(BitView(bytes).bytes(), out);
      return Put(static_cast<std::uint32_t>(BitView(bytes).size()), out);
    case kVector:
    case kHalfvec:
      return AppendDenseKey(bytes, out);
    case kSparsevec:
      return AppendSparseKey(SparseView(bytes), out);
    default:
      return AppendBytesKey(bytes, out);
  }
}

}  // namespace

bool IsOrdered(SqlType type) {
  return type.id != TypeId::kJson && type.id != TypeId::kJsonpath && type.id != TypeId::kVoid;
}

bool OrdersAsHeld(SqlType type) {
  using enum TypeId;
  if (type.is_array) return false;
  if (HoldingOf(HeldAs(type)) == Holding::kInteger) return true;
  const TypeId id = type.id;
  return id == kUnknown || id == kText || id == kVarchar || id == kName || id == kChar ||
         id == kBytea || id == kUuid;
}

int Compare(SqlType type, const Datum& left, const Datum& right) {
  const Holding holding = HoldingOf(HeldAs(type));
  if (holding == Holding::kInteger) return ThreeWay(left.integer, right.integer);
  if (holding == Holding::kReal) return ThreeWay(RankOfReal(left.real), RankOfReal(right.real));
  if (OrdersAsHeld(type)) return ThreeWay(left.bytes, right.bytes);
  if (left.bytes == right.bytes) return 0;
  if (type.Is(TypeId::kNumeric)) return CompareNumerics(left.bytes, right.bytes);
  std::string left_key, right_key;
  AppendKeyOfBytes(type, left.bytes, left_key);
  AppendKeyOfBytes(type, right.bytes, right_key);
  return ThreeWay(left_key, right_key);
}

void AppendOrderKey(SqlType type, const Datum& value, std::string& out) {
  out += value.is_null ? kKeyOfNull : kKeyOfValue;
  if (value.is_null) return;
  const Holding holding = HoldingOf(HeldAs(type));
  if (holding == Holding::kInteger) return AppendIntegerKey(value.integer, out);
  if (holding == Holding::kReal) return Put(RankOfReal(value.real), out);
  AppendKeyOfBytes(type, value.bytes, out);
}

int CompareJsonb(std::string_view left, std::string_view right) {
  return Compare({TypeId::kJsonb}, {false, 0, 0, left}, {false, 0, 0, right});
}

int CompareIntervals(const Interval& left, const Interval& right) {
  std::string left_key, right_key;
  AppendIntervalKey(left, left_key);
  AppendIntervalKey(right, right_key);
  return ThreeWay(left_key, right_key);
}

}  // namespace winnow::pg
