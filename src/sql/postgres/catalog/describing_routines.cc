// Functions that name and describe objects. One that is given no object's number gives NULL.
#include <algorithm>
#include <array>

#include "sql/postgres/catalog/catalog.h"
#include "sql/postgres/catalog/ddl_text.h"
#include "sql/postgres/catalog/objects.h"
#include "sql/postgres/catalog/routines.h"
#include "sql/postgres/types/errors.h"

namespace winnow::pg::catalog {
namespace {

bool AsksForPretty(const Invocation& call) {
  return call.types.back().Is(TypeId::kBool) && call.integer(call.size() - 1) != 0;
}

Result<Value> FormatType(const Invocation& call) {
  if (call.is_null(0)) return Value();
  std::optional<SqlType> type = TypeOfOid(OidArgument(call, 0));
  if (!type) return Value::String(call.integer(0) == 0 ? "-" : "???");
  if (!call.is_null(1)) {
    type->modifier = std::max(static_cast<std::int32_t>(call.integer(1)), -1);
    // SQL's names for these two would mean a length of 1.
    if (type->modifier < 0 && (type->id == TypeId::kBpchar || type->id == TypeId::kBit)) {
      return Value::String(fmt::format("{}{}", type->id == TypeId::kBit ? "\"bit\"" : "bpchar",
                                       type->is_array ? "[]" : ""));
    }
  }
  return Value::String(NameOfType(ContextOf(call), *type));
}

template <TypeId kKind>
Result<Value> ToObjectNumber(const Invocation& call) {
  Result<Oid> oid = OidOfName(ContextOf(call), kKind, call.bytes(0));
  if (oid) return Value::Int(*oid);
  const std::string state = DiagnosisOf(oid.error()).state;
  if (state == "42P01" || state == "42704" || state == "3F000" || state == "42602") return Value();
  return Fail(std::move(oid.error()));
}

Result<Value> TableIsVisible(const Invocation& call) {
  WINNOW_ASSIGN(const KeptCatalog* kept, CatalogOf(call));
  const NamedRelation* relation = kept->directory->Find(OidArgument(call, 0));
  return relation == nullptr ? Value() : Value::Bool(kept->directory->IsVisible(*relation));
}

Result<Value> TypeIsVisible(const Invocation& call) {
  const std::optional<SqlType> type = TypeOfOid(OidArgument(call, 0));
  if (!type) return Value();
  const Context& context = ContextOf(call);
  return Value::Bool(!InfoOf(type->id).is_of_extension ||
                     IsOnPath(context, SchemaOfExtensionTypes(context).name));
}

Result<Value> GetExpression(const Invocation& call) {
  return Value::String(ExpressionText(call.bytes(0), AsksForPretty(call)));
}

Result<Value> GetIndexDefinition(const Invocation& call) {
  WINNOW_ASSIGN(const KeptCatalog* kept, CatalogOf(call));
  const NamedRelation* index = kept->directory->Find(OidArgument(call, 0));
  if (index == nullptr || index->kind != NamedRelation::Kind::kIndex) return Value();
  if (call.size() == 1 || call.integer(1) == 0) {
    return Value::String(IndexText(*kept->directory, *index, AsksForPretty(call)));
  }
  const auto position = static_cast<std::size_t>(call.integer(1) - 1);
  return Value::String(IndexElementText(*index, position, AsksForPretty(call)));
}

Result<Value> GetConstraintDefinition(const Invocation& call) {
  WINNOW_ASSIGN(const KeptCatalog* kept, CatalogOf(call));
  const Oid oid = OidArgument(call, 0);
  const Definition* table = kept->directory->OwnerOfConstraint(oid);
  if (table == nullptr) return Value();
  const auto constraint = std::ranges::find(table->constraints, oid, &ConstraintDefinition::oid);
  return Value::String(ConstraintText(*kept->directory, *table, *constraint, AsksForPretty(call)));
}

// A `catalog` of 0 stands for any.
Result<Value> FindDescription(const Invocation& call, Oid catalog, std::int64_t column) {
  WINNOW_ASSIGN(KeptCatalog* const kept, CatalogOf(call));
  if (!kept->descriptions) kept->descriptions = AllDescriptions(ContextOf(call), *kept->directory);
  for (const Description& description : *kept->descriptions) {
    if (description.object == OidArgument(call, 0) && description.column == column &&
        (catalog == 0 || description.catalog == catalog)) {
      return Value::String(description.text);
    }
  }
  return Value();
}

Result<Value> ObjectDescription(const Invocation& call) {
  if (call.size() == 1) return FindDescription(call, 0, 0);
  const VirtualTable* catalog = FindVirtualTable({}, call.bytes(1));
  return catalog == nullptr ? Value() : FindDescription(call, catalog->oid, 0);
}

Result<Value> ColumnDescription(const Invocation& call) {
  return FindDescription(call, kPgClassOid, call.integer(1));
}

Result<Value> UserOfNumber(const Invocation& call) {
  if (call.integer(0) == kOwnerOid) return Value::String(ContextOf(call).user());
  return Value::String(fmt::format("unknown (OID={})", call.integer(0)));
}

Result<Value> NameOfEncoding(const Invocation& call) {
  constexpr std::int64_t kUtf8 = 6;
  if (call.integer(0) != kUtf8) return Unsupported("an encoding other than UTF8");
  return Value::String("UTF8");
}

// For the kinds of object that we have none of.
Result<Value> NoSuchObject(const Invocation& /*call*/) { return Value(); }

Result<std::unique_ptr<RowSource>> NoPartitions(const Invocation& /*call*/) {
  return RowSourceOf({});
}

Result<Value> IsPublishable(const Invocation& call) {
  WINNOW_ASSIGN(const NamedRelation* relation, RelationArgument(call));
  return relation == nullptr ? Value() : Value::Bool(false);
}

constexpr std::array kAncestorColumns = {RoutineColumn{"relid", {TypeId::kRegclass}}};

constexpr std::array kDescribingRoutines = {
    Routine{"format_type", "oid int4 -> text", FormatType}.Stable().TakingNulls(),
    Routine{"to_regclass", "text -> regclass", ToObjectNumber<TypeId::kRegclass>}.Stable(),
    Routine{"to_regtype", "text -> regtype", ToObjectNumber<TypeId::kRegtype>}.Stable(),
    Routine{"to_regnamespace", "text -> regnamespace", ToObjectNumber<TypeId::kRegnamespace>}
        .Stable(),
    Routine{"pg_table_is_visible", "oid -> bool", TableIsVisible}.Stable(),
    Routine{"pg_type_is_visible", "oid -> bool", TypeIsVisible}.Stable(),
    Routine{"pg_collation_is_visible", "oid -> bool", Always<true>}.Stable(),
    Routine{"pg_get_expr", "text oid -> text", GetExpression}.Stable(),
    Routine{"pg_get_expr", "text oid bool -> text", GetExpression}.Stable(),
    Routine{"pg_get_indexdef", "oid -> text", GetIndexDefinition}.Stable(),
    Routine{"pg_get_indexdef", "oid int4 bool -> text", GetIndexDefinition}.Stable(),
    Routine{"pg_get_constraintdef", "oid -> text", GetConstraintDefinition}.Stable(),
    Routine{"pg_get_constraintdef", "oid bool -> text", GetConstraintDefinition}.Stable(),
    Routine{"obj_description", "oid -> text", ObjectDescription}.Stable(),
    Routine{"obj_description", "oid name -> text", ObjectDescription}.Stable(),
    Routine{"col_description", "oid int4 -> text", ColumnDescription}.Stable(),
    Routine{"pg_get_userbyid", "oid -> name", UserOfNumber}.Stable(),
    Routine{"pg_encoding_to_char", "int4 -> name", NameOfEncoding}.Stable(),
    Routine{"shobj_description", "oid name -> text", NoSuchObject}.Stable(),
    Routine{"pg_get_viewdef", "oid -> text", NoSuchObject}.Stable(),
    Routine{"pg_get_viewdef", "oid bool -> text", NoSuchObject}.Stable(),
    Routine{"pg_get_triggerdef", "oid bool -> text", NoSuchObject}.Stable(),
    Routine{"pg_get_partkeydef", "oid -> text", NoSuchObject}.Stable(),
    Routine{"pg_get_statisticsobjdef_columns", "oid -> text", NoSuchObject}.Stable(),
    Routine{"pg_partition_ancestors", "regclass -> regclass", NoPartitions, kAncestorColumns}
        .Stable(),
    Routine{"pg_relation_is_publishable", "regclass -> bool", IsPublishable}.Stable(),
};

}  // namespace

std::span<const Routine> DescribingRoutines() { return kDescribingRoutines; }

}  // namespace winnow::pg::catalog
