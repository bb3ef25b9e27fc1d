#include "sql/postgres/types/type.h"

#include <algorithm>
#include <array>

#include "sql/postgres/types/errors.h"
#include "sql/postgres/types/formats.h"
#include "sql/postgres/types/vectors.h"

namespace winnow::pg {
namespace {

constexpr auto kTypeInfos = [] {
  using enum TypeId;
  constexpr Type kInteger = Type::kInt, kString = Type::kString;
  return std::to_array<TypeInfo>({
      {kUnknown, "unknown", "unknown", 705, 0, -2, 'X', false, kString},
      {kBool, "bool", "boolean", 16, 1000, 1, 'B', true, Type::kBool},
      {kInt2, "int2", "smallint", 21, 1005, 2, 'N', false, kInteger},
      {kInt4, "int4", "integer", 23, 1007, 4, 'N', false, kInteger},
      {kInt8, "int8", "bigint", 20, 1016, 8, 'N', false, kInteger},
      {kFloat4, "float4", "real", 700, 1021, 4, 'N', false, Type::kFloat},
      {kFloat8, "float8", "double precision", 701, 1022, 8, 'N', true, Type::kDouble},
      {kNumeric, "numeric", "numeric", 1700, 1231, -1, 'N', false, kString},
      {kText, "text", "text", 25, 1009, -1, 'S', true, kString},
      {kVarchar, "varchar", "character varying", 1043, 1015, -1, 'S', false, kString},
      {kBpchar, "bpchar", "character", 1042, 1014, -1, 'S', false, kString},
      {kName, "name", "name", 19, 1003, 64, 'S', false, kString},
      {kChar, "char", "\"char\"", 18, 1002, 1, 'Z', false, kString},
      {kBytea, "bytea", "bytea", 17, 1001, -1, 'U', false, kString},
      {kUuid, "uuid", "uuid", 2950, 2951, 16, 'U', false, kString},
      {kJson, "json", "json", 114, 199, -1, 'U', false, Type::kJson},
      {kJsonb, "jsonb", "jsonb", 3802, 3807, -1, 'U', false, Type::kJson},
      {kJsonpath, "jsonpath", "jsonpath", 4072, 4073, -1, 'U', false, kString},
      {kDate, "date", "date", 1082, 1182, 4, 'D', false, kInteger},
      {kTime, "time", "time without time zone", 1083, 1183, 8, 'D', false, kInteger},
      {kTimestamp, "timestamp", "timestamp without time zone", 1114, 1115, 8, 'D', false, kInteger},
      {kTimestampTz, "timestamptz", "timestamp with time zone", 1184, 1185, 8, 'D', true, kInteger},
      {kInterval, "interval", "interval", 1186, 1187, 16, 'T', true, kString},
      {kBit, "bit", "bit", 1560, 1561, -1, 'V', false, kString},
      {kVarbit, "varbit", "bit varying", 1562, 1563, -1, 'V', true, kString},
      {kVector, "vector", "vector", 16300, 16301, -1, 'U', false, Type::kVector, true},
      {kHalfvec, "halfvec", "halfvec", 16302, 16303, -1, 'U', false, Type::kVector, true},
      {kSparsevec, "sparsevec", "sparsevec", 16304, 16305, -1, 'U', false, kString, true},
      {kTsvector, "tsvector", "tsvector", 3614, 3643, -1, 'U', false, kString},
      {kTsquery, "tsquery", "tsquery", 3615, 3645, -1, 'U', false, kString},
      {kOid, "oid", "oid", 26, 1028, 4, 'N', true, kInteger},
      {kRegclass, "regclass", "regclass", 2205, 2210, 4, 'N', false, kInteger},
      {kRegtype, "regtype", "regtype", 2206, 2211, 4, 'N', false, kInteger},
      {kRegproc, "regproc", "regproc", 24, 1008, 4, 'N', false, kInteger},
      {kRegnamespace, "regnamespace", "regnamespace", 4089, 4090, 4, 'N', false, kInteger},
      {kRegconfig, "regconfig", "regconfig", 3734, 3735, 4, 'N', false, kInteger},
      {kInt2Vector, "int2vector", "int2vector", 22, 1006, -1, 'A', false, kString},
      {kVoid, "void", "void", 2278, 0, 4, 'P', false, kString},
  });
}();

static_assert(std::ranges::all_of(kTypeInfos, [](const TypeInfo& info) {
  return &info == &kTypeInfos[static_cast<std::size_t>(info.id)];
}));

Result<std::int64_t> LengthModifier(std::string_view what, std::string_view name,
                                    std::int64_t length, std::int64_t most) {
  if (length < 1) return Raise("22023", "{} for type {} must be at least 1", what, name);
  if (length > most) return Raise("22023", "{} for type {} cannot exceed {}", what, name, most);
  return length;
}

Result<std::int64_t> NumericModifier(std::span<const std::int64_t> numbers) {
  if (numbers.size() > 2) return Raise("22023", "invalid NUMERIC type modifier");
  const std::int64_t precision = numbers[0], scale = numbers.size() == 2 ? numbers[1] : 0;
  if (precision < 1 || precision > 1000) {
    return Raise("22023", "NUMERIC precision {} must be between 1 and 1000", precision);
  }
  if (scale < -1000 || scale > 1000) {
    return Raise("22023", "NUMERIC scale {} must be between -1000 and 1000", scale);
  }
  return (precision << 16 | (scale & 0x7ff)) + codec::kModifierBase;
}

Result<std::int64_t> PrecisionModifier(TypeId id, std::int64_t precision) {
  constexpr std::int64_t kAllIntervalFields = 0x7fff0000;
  if (precision < 0) return Raise("22023", "precision {} must not be negative", precision);
  return std::min<std::int64_t>(precision, 6) | (id == TypeId::kInterval ? kAllIntervalFields : 0);
}

Result<std::int64_t> ModifierOfNumbers(TypeId id, std::span<const std::int64_t> numbers) {
  using enum TypeId;
  constexpr std::int64_t kCharactersMax = 10'485'760;
  const std::string_view name = id == kBpchar ? "char" : InfoOf(id).name;
  const auto single = [&](Result<std::int64_t> modifier) -> Result<std::int64_t> {
    if (numbers.size() != 1) return Raise("22023", "invalid type modifier");
    return modifier;
  };
  switch (id) {
    case kNumeric:
      return NumericModifier(numbers);
    case kVarchar:
    case kBpchar:
      WINNOW_TRY(single(LengthModifier("length", name, numbers[0], kCharactersMax)));
      return numbers[0] + codec::kModifierBase;
    case kBit:
    case kVarbit:
      return single(LengthModifier("length", name, numbers[0], kBitLengthMax));
    case kVector:
    case kHalfvec:
      return single(LengthModifier("dimensions", name, numbers[0], kVectorDimensionsMax));
    case kSparsevec:
      return single(LengthModifier("dimensions", name, numbers[0], kSparseDimensionsMax));
    case kTime:
    case kTimestamp:
    case kTimestampTz:
    case kInterval:
      return single(PrecisionModifier(id, numbers[0]));
    default:
      return Raise("42601", "type modifier is not allowed for type \"{}\"", name);
  }
}

std::string ModifiedTypeName(TypeId id, std::int32_t modifier) {
  using enum TypeId;
  const std::string_view name = InfoOf(id).sql_name;
  switch (id) {
    case kNumeric:
      return fmt::format("numeric({},{})", codec::PrecisionOfModifier(modifier),
                         codec::ScaleOfModifier(modifier));
    case kVarchar:
    case kBpchar:
      return fmt::format("{}({})", name, modifier - codec::kModifierBase);
    case kTime:
    case kTimestamp:
    case kTimestampTz: {
      const std::size_t space = name.find(' ');
      return fmt::format("{}({}){}", name.substr(0, space), modifier, name.substr(space));
    }
    case kInterval:
      return fmt::format("interval({})", modifier & 0xffff);
    case kBit:
    case kVarbit:
    case kVector:
    case kHalfvec:
    case kSparsevec:
      return fmt::format("{}({})", name, modifier);
    default:
      return std::string(name);
  }
}

}  // namespace

std::span<const TypeInfo> AllTypes() { return kTypeInfos; }

const TypeInfo& InfoOf(TypeId id) { return kTypeInfos[static_cast<std::size_t>(id)]; }

Oid OidOf(SqlType type) { return type.is_array ? InfoOf(type.id).array_oid : InfoOf(type.id).oid; }

std::optional<SqlType> TypeOfOid(Oid oid) {
  if (oid == 0) return std::nullopt;
  for (const TypeInfo& info : kTypeInfos) {
    if (info.oid == oid || info.array_oid == oid) return SqlType{info.id, info.oid != oid};
  }
  return std::nullopt;
}

std::optional<SqlType> FindType(std::string_view name) {
  for (const TypeInfo& info : kTypeInfos) {
    if (name == info.name || name == info.sql_name) return SqlType{info.id};
    if (info.array_oid != 0 && name.starts_with('_') && name.substr(1) == info.name) {
      return SqlType{info.id, true};
    }
  }
  if (name == "int") return SqlType{TypeId::kInt4};
  if (name == "float") return SqlType{TypeId::kFloat8};
  if (name == "decimal" || name == "dec") return SqlType{TypeId::kNumeric};
  return std::nullopt;
}

Result<SqlType> WithModifiers(SqlType type, std::span<const std::int64_t> numbers) {
  if (numbers.empty()) return type;
  WINNOW_ASSIGN(const std::int64_t modifier, ModifierOfNumbers(type.id, numbers));
  type.modifier = static_cast<std::int32_t>(modifier);
  return type;
}

std::string NameOf(SqlType type) {
  std::string name = type.modifier < 0 ? std::string(InfoOf(type.id).sql_name)
                                       : ModifiedTypeName(type.id, type.modifier);
  if (type.is_array) name += "[]";
  return name;
}

}  // namespace winnow::pg
