#include "sql/postgres/functions/conversions.h"

#include <cmath>

#include "sql/postgres/types/array.h"
#include "sql/postgres/types/codec.h"
#include "sql/postgres/types/datetime.h"
#include "sql/postgres/types/jsonb.h"
#include "sql/postgres/types/numeric.h"
#include "sql/postgres/types/vectors.h"

namespace winnow::pg::builtin {
namespace {

Out ConvertInteger(std::int64_t value, TypeId to) {
  if (to == TypeId::kFloat4) return Value::Float(static_cast<float>(value));
  if (to == TypeId::kFloat8) return Value::Double(static_cast<double>(value));
  return to == TypeId::kNumeric ? Value::String(NumericOfInteger(value)) : FitInteger(to, value);
}

Out ConvertFloat(double value, TypeId from, TypeId to) {
  if (to == TypeId::kFloat8) return Value::Double(value);
  const auto single = static_cast<float>(value);
  if (to == TypeId::kFloat4) {
    if (std::isinf(single) && !std::isinf(value)) return FloatOverflow();
    if (single == 0 && value != 0) return FloatUnderflow();
    return Value::Float(single);
  }
  if (to == TypeId::kNumeric) {
    return Value::String(from == TypeId::kFloat4 ? NumericOfFloat(single) : NumericOfDouble(value));
  }
  const double whole = std::rint(value);
  const bool fits = whole >= -0x1p63 && whole < 0x1p63;
  return FitInteger(to, fits ? static_cast<std::int64_t>(whole) : 0, !fits);
}

Out ConvertNumeric(std::string_view value, TypeId to) {
  if (to == TypeId::kNumeric) return Text(value);
  if (to == TypeId::kFloat4) return ValueOf(NumericToFloat(value), Value::Float);
  if (to == TypeId::kFloat8) return ValueOf(NumericToDouble(value), Value::Double);
  if (!IsNumericFinite(value)) {
    return Raise("0A000", "cannot convert {} to {}", IsNumericNan(value) ? "NaN" : "infinity",
                 InfoOf(to).sql_name);
  }
  const std::optional<std::int64_t> whole = NumericToInteger(value);
  return FitInteger(to, whole.value_or(0), !whole);
}

Result<std::vector<float>> FloatsOfArray(SqlType type, std::string_view bytes) {
  const ArrayView array(type, bytes);
  std::vector<float> floats;
  floats.reserve(array.size());
  for (const Datum element : array) {
    if (element.is_null) return Raise("22004", "array must not contain nulls");
    if (type.id == TypeId::kNumeric) {
      WINNOW_ASSIGN(floats.emplace_back(), NumericToFloat(element.bytes));
    } else if (type.id == TypeId::kFloat4 || type.id == TypeId::kFloat8) {
      floats.push_back(static_cast<float>(element.real));
    } else {
      floats.push_back(static_cast<float>(element.integer));
    }
  }
  return floats;
}

}  // namespace

Out ConvertNumber(const Conversion& cast) {
  switch (HoldingOf(HeldAs(cast.from))) {
    case Holding::kInteger:
      return ConvertInteger(cast.value.integer, cast.to.id);
    case Holding::kReal:
      return ConvertFloat(cast.value.real, cast.from.id, cast.to.id);
    default:
      return ConvertNumeric(cast.value.bytes, cast.to.id);
  }
}

Out ConvertToBool(const Conversion& cast) { return Value::Bool(cast.value.integer != 0); }

Out ConvertOid(const Conversion& cast) {
  const std::int64_t value = cast.value.integer;
  if (cast.to.id == TypeId::kInt4) return Value::Int(static_cast<std::int32_t>(value));
  if (cast.from.id == TypeId::kInt8 && !std::in_range<Oid>(value)) {
    return Raise("22003", "OID out of range");
  }
  return Value::Int(static_cast<Oid>(value));
}

Out ConvertCharCode(const Conversion& cast) {
  const Datum& value = cast.value;
  if (cast.to.id == TypeId::kInt4) {
    return Value::Int(value.bytes.empty() ? 0 : static_cast<std::int8_t>(value.bytes[0]));
  }
  if (!std::in_range<std::int8_t>(value.integer)) return Raise("22003", "\"char\" out of range");
  return Value::String(std::string(value.integer == 0 ? 0 : 1, static_cast<char>(value.integer)));
}

Out ConvertThroughText(const Conversion& cast) {
  if (cast.from.Is(TypeId::kUnknown)) {
    return FromText(cast.to.unmodified(), cast.value.bytes, cast.environment);
  }
  std::string text;
  if (cast.from.Is(TypeId::kBool) && !cast.to.Is(TypeId::kName)) {
    text = cast.value.integer != 0 ? "true" : "false";
  } else {
    AppendText(cast.from, cast.value, cast.environment, text);
  }
  const bool is_to_string = !cast.to.is_array && InfoOf(cast.to.id).category == 'S';
  if (cast.from.Is(TypeId::kBpchar) && is_to_string) text.erase(text.find_last_not_of(' ') + 1);
  return FromText(cast.to.unmodified(), text, cast.environment);
}

Out ConvertTime(const Conversion& cast) {
  std::int64_t local = cast.value.integer;
  if (cast.from.id == TypeId::kTime) return Interval{.micros = local}.ToValue();
  if (cast.from.id == TypeId::kInterval) local = Interval::Of(cast.value.bytes).micros;
  if (cast.from.id == TypeId::kTimestampTz) local = cast.environment.zone().ToLocal(local);
  if (cast.from.id == TypeId::kDate) {
    WINNOW_ASSIGN(local, TimestampOfDate(local));
  }
  if (cast.to.id == TypeId::kDate) return Value::Int(DateOfTimestamp(local));
  if (cast.to.id == TypeId::kTime) {
    return IsInfiniteTime(local) ? Value() : Value::Int(FloorModulo(local, kMicrosPerDay));
  }
  if (IsInfiniteTime(local)) return Value::Int(local);
  if (cast.to.id == TypeId::kTimestampTz) local = cast.environment.zone().ToUtc(local);
  return IntOf(CheckTimestamp(local));
}

Out ConvertJsonbScalar(const Conversion& cast) {
  const JsonbKind kind = KindOfJsonb(cast.value.bytes);
  const bool is_to_bool = cast.to.id == TypeId::kBool;
  if (kind != (is_to_bool ? JsonbKind::kBool : JsonbKind::kNumber)) {
    return Raise("22023", "cannot cast jsonb {} to type {}",
                 kind == JsonbKind::kNumber ? "numeric" : JsonbKindName(kind),
                 InfoOf(cast.to.id).sql_name);
  }
  if (is_to_bool) return Value::Bool(cast.value.bytes == "true");
  return ConvertNumeric(cast.value.bytes, cast.to.id);
}

Out ConvertBits(const Conversion& cast) {
  if (cast.to.id == TypeId::kBit) {
    BitBuilder bits;
    for (std::int32_t left = std::max(cast.to.modifier, 1); left > 0; --left) {
      bits.Add(((cast.value.integer >> std::min(left - 1, 63)) & 1) != 0);
    }
    return bits.Finish();
  }
  const BitView bits(cast.value.bytes);
  const bool is_int4 = cast.to.id == TypeId::kInt4;
  if (bits.size() > (is_int4 ? 32 : 64)) return FitInteger(cast.to.id, 0, true);
  std::int64_t value = 0;
  for (std::size_t i = 0; i < bits.size(); ++i) value = value << 1 | (bits[i] ? 1 : 0);
  return Value::Int(is_int4 ? static_cast<std::int32_t>(value) : value);
}

Out ConvertVector(const Conversion& cast) {
  const std::string_view bytes = cast.value.bytes;
  if (cast.from.id == TypeId::kSparsevec) return DenseOfSparse(cast.to.id, SparseView(bytes));
  WINNOW_ASSIGN(const std::vector<float> floats,
                cast.from.is_array ? FloatsOfArray(cast.from, bytes) : Unpack<float>(bytes));
  if (cast.to.id == TypeId::kSparsevec) return SparseOfDense(floats);
  if (!cast.to.is_array) return MakeVector(cast.to.id, floats);
  ArrayBuilder array(cast.to);
  for (const float value : floats) array.Add(Datum{false, 0, value});
  return array.Finish();
}

}  // namespace winnow::pg::builtin
