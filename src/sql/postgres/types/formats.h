// The formats of each family of types, which codec.cc chooses among. A binary reader that runs
// short may give any value, since its caller asks the reader.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "sql/postgres/types/big_endian.h"
#include "sql/postgres/types/datetime.h"
#include "sql/postgres/types/datum.h"
#include "sql/postgres/types/environment.h"

namespace winnow::pg::codec {

// The modifiers of numeric and of characters start from it.
inline constexpr std::int32_t kModifierBase = 4;
constexpr int PrecisionOfModifier(std::int32_t modifier) {
  return (modifier - kModifierBase) >> 16;
}
constexpr int ScaleOfModifier(std::int32_t modifier) {
  return (((modifier - kModifierBase) & 0x7ff) ^ 0x400) - 0x400;
}

// scalars.cc

struct RealPrefix {
  std::size_t size = 0;          // 0 if there is no number.
  bool is_out_of_range = false;  // The value is then zero or infinite.
};
// Reads the number at the start of `text`.
RealPrefix ReadReal(std::string_view text, float& value);
inline constexpr std::size_t kRealBytesMax = 32;
// Returns the end of what it wrote.
char* WriteFloat4(float value, char* out);

// byte_formats.cc

Result<std::string> ByteaOfText(std::string_view text);
void AppendHex(std::string_view bytes, std::string& out);
Result<std::string> UuidOfText(std::string_view text);
void AppendUuidBinary(std::string_view uuid, std::string& out);
std::string CharOfText(std::string_view text);
void AppendCharText(std::string_view held, std::string& out);
Result<Value> BitsOfText(std::string_view text);
Result<Value> BitsOfBinary(BinaryReader& in);
void AppendBitsText(std::string_view held, std::string& out);

// numeric.cc

// Its value is `digits`, which neither start nor end with 0, after a point, times 10^`exponent`.
struct Significand {
  std::string digits;
  int exponent = 0;
};
Significand SignificandOf(std::string_view finite_numeric);
// The numeric of `digits` over 10^`scale`.
std::string NumericOfDigits(bool is_negative, std::string digits, int scale);
Result<std::string> CheckNumeric(std::string numeric);
Result<std::string> NumericOfBinary(BinaryReader& in);
void AppendNumericBinary(std::string_view numeric, std::string& out);

// datetime_input.cc, datetime_output.cc and interval_input.cc. `id` is any of the four kinds of
// time.

Result<std::int64_t> TimeOfText(TypeId id, std::string_view text, const Environment& environment);
Result<std::int64_t> TimeOfBinary(TypeId id, BinaryReader& in);
void AppendTimeText(TypeId id, std::int64_t time, const TimeZone& zone, std::string& out);
void AppendTimeBinary(TypeId id, std::int64_t time, std::string& out);
Result<Interval> IntervalOfText(std::string_view text);
void AppendIntervalText(const Interval& interval, std::string& out);
// Of the digits after a point, rounded.
std::int64_t MicrosOfFraction(std::string_view digits);

// vectors.cc

Result<void> CheckFinite(TypeId id, std::span<const float> values);
Result<void> CheckSparseCount(std::int64_t count);

// vector_formats.cc. `id` is kVector or kHalfvec.

Result<Value> DenseOfText(TypeId id, std::string_view text);
Result<Value> DenseOfBinary(TypeId id, BinaryReader& in);
void AppendDenseText(std::string_view vector, std::string& out);
void AppendDenseBinary(TypeId id, std::string_view vector, std::string& out);
Result<Value> SparseOfText(std::string_view text);
Result<Value> SparseOfBinary(BinaryReader& in);
void AppendSparseText(std::string_view sparse, std::string& out);
void AppendSparseBinary(std::string_view sparse, std::string& out);

// tsvector.cc and tsquery.cc

// Takes a lexeme, bare or in quotes, off `rest`, which is part of `text`.
Result<std::string> TakeLexeme(TypeId id, std::string_view& rest, std::string_view text);
void AppendQuotedLexeme(std::string_view lexeme, std::string& out);
Result<Value> TsVectorOfText(std::string_view text);
Result<Value> TsVectorOfBinary(BinaryReader& in);
void AppendTsVectorText(std::string_view tsvector, std::string& out);
Result<Value> TsQueryOfBinary(BinaryReader& in);
void AppendTsQueryText(std::string_view tsquery, std::string& out);

// array_formats.cc. `type` is an array's, or int2vector.

Result<Value> ArrayOfText(SqlType type, std::string_view text, const Environment& environment);
Result<Value> ArrayOfBinary(SqlType type, BinaryReader& in, const Environment& environment);
void AppendArrayText(SqlType type, std::string_view array, const Environment& environment,
                     std::string& out);
Result<void> AppendArrayBinary(SqlType type, std::string_view array, std::string& out);

}  // namespace winnow::pg::codec
