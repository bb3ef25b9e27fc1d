#include "sql/postgres/types/codec.h"

#include <algorithm>

#include "base/text.h"
#include "expr/format.h"
#include "expr/parse.h"
#include "sql/postgres/types/formats.h"
#include "sql/postgres/types/jsonb.h"
#include "sql/postgres/types/numeric.h"
#include "sql/postgres/types/scalars.h"
#include "sql/postgres/types/scanning.h"
#include "sql/postgres/types/text_search.h"
#include "sql/postgres/types/vectors.h"

namespace winnow::pg {
namespace codec {
namespace {

using enum TypeId;

constexpr char kJsonbVersion = 1;  // And jsonpath's.

// Types whose formats are alike.
enum class Family : std::uint8_t { kOther, kInteger, kReference, kString, kTime, kDense, kBits };

constexpr Family FamilyOf(TypeId id) {
  if (id == kInt2 || id == kInt4 || id == kInt8 || id == kOid) return Family::kInteger;
  if (id >= kRegclass && id <= kRegconfig) return Family::kReference;
  if (id == kUnknown || (id >= kText && id <= kName)) return Family::kString;
  if (id >= kDate && id <= kTimestampTz) return Family::kTime;
  if (id == kVector || id == kHalfvec) return Family::kDense;
  return id == kBit || id == kVarbit ? Family::kBits : Family::kOther;
}

template <class T, class Make>
Result<Value> Held(Result<T> result, Make make) {
  if (!result) return Fail(std::move(result.error()));
  return make(std::move(*result));
}

Value StringOfText(TypeId id, std::string_view text) {
  if (id == kName) text = Shortened(text, kNameBytesMax);
  return Value::String(std::string(text));
}

Result<Value> ReferenceOfText(TypeId id, std::string_view text, const Environment& environment) {
  if (text == "-") return Value::Int(0);
  if (!text.empty() && std::ranges::all_of(text, IsDigit)) {
    return Held(IntegerOfText(kOid, text), Value::Int);
  }
  return Held(environment.OidOfName(id, text), Value::Int);
}

Result<Value> OtherOfText(TypeId id, std::string_view text) {
  switch (id) {
    case kBool:
      if (const std::optional<bool> truth = BoolOfText(text)) return Value::Bool(*truth);
      return InvalidSyntax("boolean", text);
    case kFloat4:
      return Held(Float4OfText(text), Value::Float);
    case kFloat8:
      return Held(Float8OfText(text), Value::Double);
    case kNumeric:
      return Held(ParseNumeric(text), Value::String);
    case kChar:
      return Value::String(CharOfText(text));
    case kBytea:
      return Held(ByteaOfText(text), Value::String);
    case kUuid:
      return Held(UuidOfText(text), Value::String);
    case kJson:
      return ToJson(text);
    case kJsonb:
      return ToJsonb(text);
    case kJsonpath:
      return Value::String(std::string(text));
    case kInterval:
      return Held(IntervalOfText(text), [](const Interval& span) { return span.ToValue(); });
    case kSparsevec:
      return SparseOfText(text);
    case kTsvector:
      return TsVectorOfText(text);
    case kTsquery: {
      WINNOW_ASSIGN(const TsQuery query, ParseTsQuery(text));
      return PackTsQuery(query);
    }
    default:
      return Value::String({});
  }
}

Result<Value> UnmodifiedOfText(SqlType type, std::string_view text,
                               const Environment& environment) {
  if (type.is_array || type.id == kInt2Vector) return ArrayOfText(type, text, environment);
  switch (FamilyOf(type.id)) {
    case Family::kInteger:
      return Held(IntegerOfText(type.id, text), Value::Int);
    case Family::kReference:
      return ReferenceOfText(type.id, text, environment);
    case Family::kString:
      return StringOfText(type.id, text);
    case Family::kTime:
      return Held(TimeOfText(type.id, text, environment), Value::Int);
    case Family::kDense:
      return DenseOfText(type.id, text);
    case Family::kBits:
      return BitsOfText(text);
    default:
      return OtherOfText(type.id, text);
  }
}

Result<Value> JsonOfBinary(TypeId id, BinaryReader& in) {
  if (id != kJson) {
    const auto version = in.Get<std::uint8_t>();
    WINNOW_TRY(in.Check());
    if (version != kJsonbVersion) {
      return Raise("XX000", "unsupported {} version number {}", InfoOf(id).name, version);
    }
  }
  const std::string_view text = in.TakeRest();
  WINNOW_TRY(CheckText(text));
  return OtherOfText(id, text);
}

Result<Value> OtherOfBinary(TypeId id, BinaryReader& in) {
  switch (id) {
    case kBool:
      return Value::Bool(in.Get<char>() != 0);
    case kFloat4:
      return Value::Float(in.Get<float>());
    case kFloat8:
      return Value::Double(in.Get<double>());
    case kNumeric:
      return Held(NumericOfBinary(in), Value::String);
    case kChar: {
      const char byte = in.Get<char>();
      return Value::String(std::string(byte == '\0' ? 0 : 1, byte));
    }
    case kBytea:
      return Value::String(std::string(in.TakeRest()));
    case kUuid:
      return Value::String(UuidOfBytes(in.Take(16)));
    case kJson:
    case kJsonb:
    case kJsonpath:
      return JsonOfBinary(id, in);
    case kInterval:
      return Interval{in.Get<std::int64_t>(), in.Get<std::int32_t>(), in.Get<std::int32_t>()}
          .ToValue();
    case kSparsevec:
      return SparseOfBinary(in);
    case kTsvector:
      return TsVectorOfBinary(in);
    case kTsquery:
      return TsQueryOfBinary(in);
    default:
      return Value::String({});
  }
}

Result<Value> UnmodifiedOfBinary(SqlType type, BinaryReader& in, const Environment& environment) {
  if (type.is_array || type.id == kInt2Vector) return ArrayOfBinary(type, in, environment);
  switch (FamilyOf(type.id)) {
    case Family::kInteger:
    case Family::kReference:
      if (type.id == kInt2) return Value::Int(in.Get<std::int16_t>());
      if (type.id == kInt4) return Value::Int(in.Get<std::int32_t>());
      return Value::Int(type.id == kInt8 ? in.Get<std::int64_t>() : in.Get<Oid>());
    case Family::kString:
      WINNOW_TRY(CheckText(in.rest()));
      return StringOfText(type.id, in.TakeRest());
    case Family::kTime:
      return Held(TimeOfBinary(type.id, in), Value::Int);
    case Family::kDense:
      return DenseOfBinary(type.id, in);
    case Family::kBits:
      return BitsOfBinary(in);
    default:
      return OtherOfBinary(type.id, in);
  }
}

void AppendOtherText(TypeId id, const Datum& value, std::string& out) {
  switch (id) {
    case kBool:
      return out.push_back(value.integer != 0 ? 't' : 'f');
    case kFloat4:
      return AppendFloat4(static_cast<float>(value.real), out);
    case kFloat8:
      return AppendFloat8(value.real, out);
    case kChar:
      return AppendCharText(value.bytes, out);
    case kBytea:
      out += "\\x";
      return AppendHex(value.bytes, out);
    case kJsonb:
      return AppendJsonb(value.bytes, out);
    case kInterval:
      return AppendIntervalText(Interval::Of(value.bytes), out);
    case kSparsevec:
      return AppendSparseText(value.bytes, out);
    case kTsvector:
      return AppendTsVectorText(value.bytes, out);
    case kTsquery:
      return AppendTsQueryText(value.bytes, out);
    default:
      out += value.bytes;
  }
}

void AppendOtherBinary(TypeId id, const Datum& value, std::string& out) {
  switch (id) {
    case kBool:
      return out.push_back(value.integer != 0 ? '\1' : '\0');
    case kFloat4:
      return Put(static_cast<float>(value.real), out);
    case kFloat8:
      return Put(value.real, out);
    case kNumeric:
      return AppendNumericBinary(value.bytes, out);
    case kChar:
      return out.push_back(value.bytes.empty() ? '\0' : value.bytes[0]);
    case kUuid:
      return AppendUuidBinary(value.bytes, out);
    case kJsonb:
      out += kJsonbVersion;
      return AppendJsonb(value.bytes, out);
    case kInterval: {
      const Interval interval = Interval::Of(value.bytes);
      Put(interval.micros, out);
      Put(interval.days, out);
      return Put(interval.months, out);
    }
    case kSparsevec:
      return AppendSparseBinary(value.bytes, out);
    default:
      if (id == kJsonpath) out += kJsonbVersion;
      out += value.bytes;
  }
}

void AppendScalarBinary(TypeId id, const Datum& value, std::string& out) {
  switch (FamilyOf(id)) {
    case Family::kInteger:
    case Family::kReference:
      if (id == kInt2) return Put(static_cast<std::int16_t>(value.integer), out);
      if (id == kInt8) return Put(value.integer, out);
      return Put(static_cast<std::uint32_t>(value.integer), out);
    case Family::kTime:
      return AppendTimeBinary(id, value.integer, out);
    case Family::kDense:
      return AppendDenseBinary(id, value.bytes, out);
    case Family::kBits:
      Put(static_cast<std::uint32_t>(BitView(value.bytes).size()), out);
      out += BitView(value.bytes).bytes();
      return;
    default:
      return AppendOtherBinary(id, value, out);
  }
}

}  // namespace
}  // namespace codec

Result<Value> FromText(SqlType type, std::string_view text, const Environment& environment) {
  Result<Value> value = codec::UnmodifiedOfText(type.unmodified(), text, environment);
  if (!value || type.modifier < 0) return value;
  return ApplyModifier(type, std::move(*value), false);
}

Result<Value> FromBinary(SqlType type, std::string_view bytes, const Environment& environment) {
  codec::BinaryReader in(bytes);
  Result<Value> value = codec::UnmodifiedOfBinary(type.unmodified(), in, environment);
  WINNOW_TRY(value ? in.Finish() : in.Check());
  if (!value || type.modifier < 0) return value;
  return ApplyModifier(type, std::move(*value), false);
}

void AppendText(SqlType type, const Datum& value, const Environment& environment,
                std::string& out) {
  using codec::Family;
  if (type.is_array || type.id == TypeId::kInt2Vector) {
    return codec::AppendArrayText(type, value.bytes, environment, out);
  }
  switch (codec::FamilyOf(type.id)) {
    case Family::kInteger:
      return AppendInteger(value.integer, out);
    case Family::kReference:
      if (value.integer == 0) return out.push_back('-');
      out += environment.NameOfOid(type.id, static_cast<Oid>(value.integer))
                 .value_or(std::to_string(value.integer));
      return;
    case Family::kTime:
      return codec::AppendTimeText(type.id, value.integer, environment.zone(), out);
    case Family::kDense:
      return codec::AppendDenseText(value.bytes, out);
    case Family::kBits:
      return codec::AppendBitsText(value.bytes, out);
    default:
      return codec::AppendOtherText(type.id, value, out);
  }
}

Result<void> AppendBinary(SqlType type, const Datum& value, std::string& out) {
  if (type.is_array || type.id == TypeId::kInt2Vector) {
    return codec::AppendArrayBinary(type, value.bytes, out);
  }
  codec::AppendScalarBinary(type.id, value, out);
  return {};
}

Result<void> CheckText(std::string_view text) {
  if (IsValidUtf8(text) && text.find('\0') == std::string_view::npos) return {};
  for (;;) {
    const int ones = std::countl_one(static_cast<unsigned char>(text[0]));
    const std::string_view character = text.substr(0, ones >= 2 && ones <= 4 ? ones : 1);
    text.remove_prefix(character.size());
    if (character[0] != '\0' && (ones == 0 || IsValidUtf8(character))) continue;
    std::string shown;
    for (const char byte : character) shown += fmt::format(" 0x{:02x}", byte & 0xff);
    return Raise("22021", "invalid byte sequence for encoding \"UTF8\":{}", shown);
  }
}

}  // namespace winnow::pg
