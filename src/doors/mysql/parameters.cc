#include "doors/mysql/parameters.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "expr/parse.h"

namespace winnow::mysql {
namespace {

Result<Value> FromUnsigned(std::uint64_t value) {
  if (value > std::numeric_limits<std::int64_t>::max()) {
    return Fail(ErrorCode::kInvalidInput, "{} does not fit a signed 64-bit integer", value);
  }
  return Value::Int(static_cast<std::int64_t>(value));
}

Result<Value> ReadInteger(std::size_t bytes, bool is_unsigned, FieldReader& fields) {
  const std::uint64_t bits = fields.Number(bytes);
  if (is_unsigned) return FromUnsigned(bits);
  const std::size_t spare = 64 - 8 * bytes;
  return Value::Int(static_cast<std::int64_t>(bits << spare) >> spare);
}

Result<Value> Finite(Value real) {
  if (std::isfinite(real.real())) return real;
  return Fail(ErrorCode::kInvalidInput, "{} is not a finite number", real.real());
}

// Hours, minutes, seconds and microseconds, of which trailing zeros may be left out.
std::string ReadClock(std::uint64_t days, FieldReader& parts) {
  const std::uint64_t hours = days * 24 + parts.Byte();
  const int minutes = parts.Byte();
  const int seconds = parts.Byte();
  const std::uint64_t micros = parts.Number(4);
  const std::string text = fmt::format("{:02}:{:02}:{:02}", hours, minutes, seconds);
  return micros == 0 ? text : fmt::format("{}.{:06}", text, micros);
}

Result<Value> ReadDate(FieldType type, std::string_view bytes) {
  if (!bytes.empty() && bytes.size() != 4 && bytes.size() != 7 && bytes.size() != 11) {
    return Fail(ErrorCode::kInvalidInput, "a date cannot have {} bytes", bytes.size());
  }
  FieldReader parts(bytes);
  const std::uint64_t year = parts.Number(2);
  const int month = parts.Byte();
  const int day = parts.Byte();
  std::string text = fmt::format("{:04}-{:02}-{:02}", year, month, day);
  if (type != FieldType::kDate) text += " " + ReadClock(0, parts);
  return Value::String(std::move(text));
}

Result<Value> ReadTime(std::string_view bytes) {
  if (!bytes.empty() && bytes.size() != 8 && bytes.size() != 12) {
    return Fail(ErrorCode::kInvalidInput, "a time cannot have {} bytes", bytes.size());
  }
  FieldReader parts(bytes);
  const bool is_negative = parts.Byte() != 0;
  const std::uint64_t days = parts.Number(4);
  return Value::String((is_negative ? "-" : "") + ReadClock(days, parts));
}

Result<Value> ReadBits(std::string_view big_endian) {
  if (big_endian.size() > 8) return Fail(ErrorCode::kInvalidInput, "it has more than 64 bits");
  std::uint64_t value = 0;
  for (const char byte : big_endian) value = value << 8 | static_cast<std::uint8_t>(byte);
  return FromUnsigned(value);
}

Result<Value> ReadVector(std::string_view bytes) {
  if (bytes.size() % sizeof(float) != 0) {
    return Fail(ErrorCode::kInvalidInput, "a vector of floats cannot have {} bytes", bytes.size());
  }
  Value vector = Value::OfBytes(Type::kVector, std::string(bytes));
  const std::span<const float> values = vector.floats();
  const auto bad = std::ranges::find_if(values, [](float value) { return !std::isfinite(value); });
  if (bad == values.end()) return vector;
  return Fail(ErrorCode::kInvalidInput, "value {} of the vector is {}", bad - values.begin(), *bad);
}

}  // namespace

Result<Value> ReadParameter(ParameterType type, FieldReader& fields) {
  switch (type.type) {
    case FieldType::kNull:
      return Value();
    case FieldType::kTiny:
      return ReadInteger(1, type.is_unsigned, fields);
    case FieldType::kShort:
    case FieldType::kYear:
      return ReadInteger(2, type.is_unsigned, fields);
    case FieldType::kLong:
    case FieldType::kInt24:
      return ReadInteger(4, type.is_unsigned, fields);
    case FieldType::kLongLong:
      return ReadInteger(8, type.is_unsigned, fields);
    case FieldType::kFloat:
      return Finite(
          Value::Float(std::bit_cast<float>(static_cast<std::uint32_t>(fields.Number(4)))));
    case FieldType::kDouble:
      return Finite(Value::Double(std::bit_cast<double>(fields.Number(8))));
    case FieldType::kDate:
    case FieldType::kDateTime:
    case FieldType::kTimestamp:
      return ReadDate(type.type, fields.PackedText());
    case FieldType::kTime:
      return ReadTime(fields.PackedText());
    default:
      return ParameterFromBytes(type, fields.PackedText());
  }
}

Result<Value> ParameterFromBytes(ParameterType type, std::string_view bytes) {
  switch (type.type) {
    case FieldType::kDecimal:
    case FieldType::kNewDecimal:
      return ParseNumber(bytes);
    case FieldType::kBit:
      return ReadBits(bytes);
    case FieldType::kVector:
      return ReadVector(bytes);
    case FieldType::kVarChar:
    case FieldType::kJson:
    case FieldType::kEnum:
    case FieldType::kSet:
    case FieldType::kTinyBlob:
    case FieldType::kMediumBlob:
    case FieldType::kLongBlob:
    case FieldType::kBlob:
    case FieldType::kVarString:
    case FieldType::kString:
      return Value::String(std::string(bytes));
    default:
      return Fail(ErrorCode::kUnsupported, "bytes of type {} are not supported",
                  static_cast<int>(type.type));
  }
}

}  // namespace winnow::mysql
