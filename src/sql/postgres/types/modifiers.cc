// Makes values fit such types as varchar(10), numeric(5, 2) and vector(3).
#include <algorithm>
#include <cstdlib>

#include "sql/postgres/types/array.h"
#include "sql/postgres/types/codec.h"
#include "sql/postgres/types/formats.h"
#include "sql/postgres/types/numeric.h"
#include "sql/postgres/types/scanning.h"
#include "sql/postgres/types/vectors.h"

namespace winnow::pg {
namespace {

Result<Value> FitCharacters(SqlType type, Value value, bool is_explicit) {
  const std::size_t length = std::max(type.modifier - codec::kModifierBase, 0);
  const std::string_view text = value.bytes();
  if (type.id == TypeId::kVarchar && text.size() <= length) return value;
  std::string kept(codec::FirstCharacters(text, length));
  if (!is_explicit && text.find_first_not_of(' ', kept.size()) != std::string_view::npos) {
    return Raise("22001", "value too long for type {}", NameOf(type));
  }
  if (type.id == TypeId::kBpchar) {
    kept.resize(length + std::ranges::count_if(kept, ContinuesCharacter), ' ');
  }
  return Value::String(std::move(kept));
}

Result<Value> FitNumeric(std::int32_t modifier, std::string_view numeric) {
  const int precision = codec::PrecisionOfModifier(modifier);
  const int scale = codec::ScaleOfModifier(modifier);
  const auto overflow = [&](std::string_view rule) {
    return Raise(Diagnosis{"22003", fmt::format("A field with precision {}, scale {} {}.",
                                                precision, scale, rule)},
                 "numeric field overflow");
  };
  if (IsNumericInfinite(numeric)) return overflow("cannot hold an infinite value");
  std::string rounded = RoundNumeric(numeric, scale);
  const int whole = precision - scale;
  if (!IsNumericNan(rounded) && NumericSign(rounded) != 0 &&
      codec::SignificandOf(rounded).exponent > whole) {
    return overflow(fmt::format("must round to an absolute value less than {}",
                                whole == 0 ? "1" : fmt::format("10^{}", whole)));
  }
  return Value::String(std::move(rounded));
}

Result<Value> FitBits(SqlType type, Value value, bool is_explicit) {
  const BitView bits(value.bytes());
  const auto length = static_cast<std::size_t>(type.modifier);
  if (bits.size() == length || (type.id == TypeId::kVarbit && bits.size() < length)) return value;
  if (is_explicit) return MakeBits(bits.bytes(), length);
  if (type.id == TypeId::kVarbit) {
    return Raise("22001", "bit string too long for type {}", NameOf(type));
  }
  return Raise("22026", "bit string length {} does not match type {}", bits.size(), NameOf(type));
}

// Halves go away from `origin`.
std::int64_t RoundMicros(std::int64_t micros, std::int32_t modifier, std::int64_t origin) {
  std::int64_t unit = 1;
  for (int digits = modifier & 0xffff; digits < 6; ++digits) unit *= 10;
  const std::int64_t rest = FloorModulo(micros, unit);
  const bool goes_up = 2 * rest > unit || (2 * rest == unit && micros >= origin);
  std::int64_t rounded = 0;
  if (IsInfiniteTime(micros) ||
      __builtin_add_overflow(micros, goes_up ? unit - rest : -rest, &rounded)) {
    return micros;
  }
  return rounded;
}

Result<Value> FitElements(SqlType type, const Value& array, bool is_explicit) {
  const SqlType element = type.element();
  ArrayBuilder fitted(type);
  for (const Datum each : ArrayView(type, array.bytes())) {
    WINNOW_ASSIGN(const Value fit, ApplyModifier(element, each.Copy(HeldAs(element)), is_explicit));
    fitted.Add(fit);
    if (fitted.is_too_large()) break;
  }
  return fitted.Finish();
}

}  // namespace

Result<Value> ApplyModifier(SqlType type, Value value, bool is_explicit) {
  using enum TypeId;
  if (type.modifier < 0 || value.is_null()) return value;
  if (type.is_array) return FitElements(type, value, is_explicit);
  switch (type.id) {
    case kVarchar:
    case kBpchar:
      return FitCharacters(type, std::move(value), is_explicit);
    case kNumeric:
      return FitNumeric(type.modifier, value.bytes());
    case kBit:
    case kVarbit:
      return FitBits(type, std::move(value), is_explicit);
    case kVector:
    case kHalfvec:
      WINNOW_TRY(CheckExpectedDimensions(type.modifier, std::ssize(value.floats())));
      return value;
    case kSparsevec:
      WINNOW_TRY(CheckExpectedDimensions(type.modifier, SparseView(value.bytes()).dimensions()));
      return value;
    case kTime:
      return Value::Int(RoundMicros(value.integer(), type.modifier, 0));
    case kTimestamp:
    case kTimestampTz:
      return Value::Int(RoundMicros(value.integer(), type.modifier, kDateOf2000 * kMicrosPerDay));
    case kInterval: {
      Interval interval = Interval::Of(value.bytes());
      interval.micros = RoundMicros(interval.micros, type.modifier, 0);
      return interval.ToValue();
    }
    default:
      return value;
  }
}

}  // namespace winnow::pg
