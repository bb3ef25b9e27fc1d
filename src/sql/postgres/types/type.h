// PostgreSQL's types, and how the engine holds their values.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "expr/value.h"

namespace winnow::pg {

using Oid = std::uint32_t;

inline constexpr std::size_t kValueBytesMax = std::size_t{1} << 28;  // Of an array or a jsonb.
inline constexpr std::size_t kNameBytesMax = 63;

// The numbers are stored. Each comment gives the engine's type, and what a value of it holds.
enum class TypeId : std::uint8_t {
  kUnknown,      // kString: a literal or parameter whose type is still open.
  kBool,         // kBool.
  kInt2,         // kInt.
  kInt4,         // kInt.
  kInt8,         // kInt.
  kFloat4,       // kFloat.
  kFloat8,       // kDouble.
  kNumeric,      // kString: as it prints, with its scale.
  kText,         // kString: UTF-8 with no zero byte, as are the next three.
  kVarchar,      // kString.
  kBpchar,       // kString: padded.
  kName,         // kString.
  kChar,         // kString: "char", of one byte or none.
  kBytea,        // kString: the bytes.
  kUuid,         // kString: as it prints.
  kJson,         // kJson.
  kJsonb,        // kJson: keys distinct and in jsonb's order, and scalars in one spelling.
  kJsonpath,     // kString: as it was written.
  kDate,         // kInt: days since 1970.
  kTime,         // kInt: microseconds since midnight.
  kTimestamp,    // kInt: microseconds since 1970.
  kTimestampTz,  // kInt: likewise, in UTC.
  kInterval,     // kString: see types/datetime.h.
  kBit,          // kString: see types/vectors.h, as for kVarbit and kSparsevec.
  kVarbit,       // kString.
  kVector,       // kVector.
  kHalfvec,      // kVector: floats that a half holds exactly.
  kSparsevec,    // kString.
  kTsvector,     // kString: see types/text_search.h, as for kTsquery.
  kTsquery,      // kString.
  kOid,          // kInt, as are the next five.
  kRegclass,     // Their names come from Environment.
  kRegtype,
  kRegproc,
  kRegnamespace,
  kRegconfig,
  kInt2Vector,  // kString: as an array of int2, which starts at 0.
  kVoid,        // kString: empty.
};

struct SqlType {
  TypeId id = TypeId::kUnknown;
  bool is_array = false;       // Of one dimension, held as kString: see types/array.h.
  std::int32_t modifier = -1;  // As pg_attribute.atttypmod has it.

  [[nodiscard]] constexpr SqlType element() const { return {id, false, modifier}; }
  [[nodiscard]] constexpr SqlType array() const { return {id, true, modifier}; }
  [[nodiscard]] constexpr SqlType unmodified() const { return {id, is_array, -1}; }
  [[nodiscard]] constexpr bool Is(TypeId scalar) const { return id == scalar && !is_array; }
  friend constexpr bool operator==(const SqlType&, const SqlType&) = default;
};

// A row of pg_type, with that of its array.
struct TypeInfo {
  TypeId id;
  std::string_view name;      // "int4".
  std::string_view sql_name;  // "integer".
  Oid oid;
  Oid array_oid;        // 0 if there is none.
  std::int16_t length;  // -1 if it varies.
  char category;
  bool is_preferred;  // In its category.
  Type held;
  bool is_of_extension = false;  // pgvector's, in schema public.
};

std::span<const TypeInfo> AllTypes();
const TypeInfo& InfoOf(TypeId id);
Oid OidOf(SqlType type);
std::optional<SqlType> TypeOfOid(Oid oid);
inline Type HeldAs(SqlType type) { return type.is_array ? Type::kString : InfoOf(type.id).held; }

// By the name in pg_type ("_int4" is an array), or by SQL's ("double precision").
std::optional<SqlType> FindType(std::string_view name);
// With the numbers in its brackets, as in vector(3) and numeric(10, 2).
Result<SqlType> WithModifiers(SqlType type, std::span<const std::int64_t> numbers);
// As format_type() gives it: "character varying(10)[]".
std::string NameOf(SqlType type);

}  // namespace winnow::pg
