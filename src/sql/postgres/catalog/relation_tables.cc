// The catalogs of tables, columns and sequences.
#include <algorithm>

#include "sql/postgres/catalog/access_methods.h"
#include "sql/postgres/catalog/ddl_text.h"
#include "sql/postgres/catalog/listing.h"
#include "sql/postgres/catalog/objects.h"
#include "sql/postgres/tables/sequences.h"

namespace winnow::pg::catalog {
namespace {

using RelationKind = NamedRelation::Kind;

std::ptrdiff_t CountConstraints(const Definition& table, ConstraintDefinition::Kind kind) {
  return std::ranges::count(table.constraints, kind, &ConstraintDefinition::kind);
}

// PostgreSQL enforces foreign keys by triggers, and psql looks for none unless there are some.
bool HasTriggers(const Definition& table) {
  return !table.children.empty() ||
         CountConstraints(table, ConstraintDefinition::Kind::kForeign) > 0;
}

Value OptionsArray(const StorageOptions& options) {
  std::vector<std::string> texts;
  for (const auto& [name, value] : options) texts.push_back(fmt::format("{}={}", name, value));
  return texts.empty() ? Value() : ArrayOf(texts);
}

// What of a row of pg_class depends on the relation's kind.
struct ClassTraits {
  char kind = 'S';
  Oid method = 0;
  std::size_t columns = 0;
  Value options = {};
};

ClassTraits TraitsOf(const NamedRelation& relation) {
  const Definition& table = *relation.table;
  if (relation.kind == RelationKind::kSequence) return {};
  if (relation.kind == RelationKind::kIndex) {
    const IndexDefinition& index = relation.index();
    return {'i', OidOfMethod(index.method), index.keys.size() + index.included.size(),
            OptionsArray(index.options)};
  }
  if (IsView(table)) return {'v', 0, table.columns.size()};
  return {'r', kHeapMethodOid, std::max<std::size_t>(table.last_number, table.columns.size()),
          OptionsArray(table.options)};
}

Listed ListClasses(const VirtualTable& self, Context& context) {
  WINNOW_ASSIGN(const Directory directory, Directory::Of(context));
  std::vector<Row> rows;
  for (const auto& [oid, relation] : directory.relations()) {
    const Definition& table = *relation.table;
    const bool is_table = relation.kind == RelationKind::kTable;
    const ClassTraits traits = TraitsOf(relation);
    const RelationSize size = SizeOf(context, relation);
    rows.push_back(RowOf(
        self,
        {{"oid", oid},
         {"relname", relation.name()},
         {"relnamespace", directory.OidOfSchema(table.schema)},
         {"relam", traits.method},
         {"relpages", (size.bytes + kBlockBytes - 1) / kBlockBytes},
         {"reltuples", Value::Float(static_cast<float>(size.rows))},
         {"relhasindex", is_table && !table.indexes.empty()},
         {"relpersistence", table.is_unlogged ? 'u' : 'p'},
         {"relkind", traits.kind},
         {"relnatts", traits.columns},
         {"relchecks", is_table ? CountConstraints(table, ConstraintDefinition::Kind::kCheck) : 0},
         {"relhastriggers", is_table && HasTriggers(table)},
         {"relreplident", traits.kind == 'r' ? 'd' : 'n'},
         {"reloptions", traits.options}}));
  }
  return rows;
}

Row AttributeRow(const VirtualTable& self, Oid relation, const ColumnDefinition& column) {
  const SqlType type = column.type;
  const char* identity = column.identity == Identity::kAlways      ? "a"
                         : column.identity == Identity::kByDefault ? "d"
                                                                   : "";
  return RowOf(self, {{"attrelid", relation},
                      {"attname", column.name},
                      {"atttypid", OidOf(type)},
                      {"attlen", type.is_array ? -1 : InfoOf(type.id).length},
                      {"attnum", column.number},
                      {"atttypmod", type.modifier},
                      {"attndims", type.is_array ? 1 : 0},
                      {"attstorage", column.toast == 0 ? ToastingOf(type) : column.toast},
                      {"attnotnull", column.is_not_null},
                      {"atthasdef", !column.default_text.empty() || !column.generated_text.empty()},
                      {"attidentity", identity},
                      {"attgenerated", column.generated_text.empty() ? "" : "s"},
                      {"attcollation", CollationOf(type)}});
}

std::vector<ColumnDefinition> ColumnsOfIndex(const Definition& table,
                                             const IndexDefinition& index) {
  std::vector<ColumnDefinition> columns;
  const auto add = [&](const std::string& name, SqlType type) {
    columns.push_back({name, type, static_cast<std::int16_t>(columns.size() + 1)});
  };
  for (const IndexKey& key : index.keys) {
    add(key.column ? table.columns[*key.column].name : "expr", key.type);
  }
  for (const std::size_t column : index.included) {
    add(table.columns[column].name, table.columns[column].type);
  }
  return columns;
}

Listed ListAttributes(const VirtualTable& self, Context& context) {
  WINNOW_ASSIGN(const Directory directory, Directory::Of(context));
  std::vector<Row> rows;
  for (const SharedDefinition& table : directory.tables()) {
    for (const ColumnDefinition& column : table->columns) {
      rows.push_back(AttributeRow(self, table->oid, column));
    }
    for (const IndexDefinition& index : table->indexes) {
      for (const ColumnDefinition& column : ColumnsOfIndex(*table, index)) {
        rows.push_back(AttributeRow(self, index.oid, column));
      }
    }
  }
  return rows;
}

Listed ListDefaults(const VirtualTable& self, Context& context) {
  WINNOW_ASSIGN(const std::vector<SharedDefinition> tables, AllDefinitions(context));
  std::vector<Row> rows;
  for (const SharedDefinition& table : tables) {
    for (const ColumnDefinition& column : table->columns) {
      const std::string source = DefaultSource(column);
      if (source.empty()) continue;
      rows.push_back(
          RowOf(self, {{"adrelid", table->oid}, {"adnum", column.number}, {"adbin", source}}));
    }
  }
  return rows;
}

Listed ListTables(const VirtualTable& self, Context& context) {
  WINNOW_ASSIGN(const Directory directory, Directory::Of(context));
  std::vector<Row> rows;
  for (const auto& [oid, relation] : directory.relations()) {
    if (TraitsOf(relation).kind != 'r') continue;
    const Definition& table = *relation.table;
    rows.push_back(RowOf(self, {{"schemaname", table.schema},
                                {"tablename", table.name},
                                {"tableowner", context.user()},
                                {"hasindexes", !table.indexes.empty()},
                                {"hastriggers", HasTriggers(table)}}));
  }
  return rows;
}

using SequenceRowMaker = Result<Row> (*)(const VirtualTable&, Context&, const NamedRelation&);

template <SequenceRowMaker kMakeRow>
Listed ListEachSequence(const VirtualTable& self, Context& context) {
  WINNOW_ASSIGN(const Directory directory, Directory::Of(context));
  std::vector<Row> rows;
  for (const auto& [oid, relation] : directory.relations()) {
    if (relation.kind != RelationKind::kSequence) continue;
    WINNOW_ASSIGN(rows.emplace_back(), kMakeRow(self, context, relation));
  }
  return rows;
}

Result<Row> SequenceRow(const VirtualTable& self, Context& /*context*/,
                        const NamedRelation& relation) {
  const SequenceDefinition& sequence = relation.sequence();
  return RowOf(self, {{"seqrelid", sequence.oid},
                      {"seqtypid", OidOf({sequence.type})},
                      {"seqstart", sequence.start},
                      {"seqincrement", sequence.increment},
                      {"seqmax", sequence.most},
                      {"seqmin", sequence.least},
                      {"seqcycle", sequence.cycles}});
}

Result<Row> SequenceViewRow(const VirtualTable& self, Context& context,
                            const NamedRelation& relation) {
  const SequenceDefinition& sequence = relation.sequence();
  WINNOW_ASSIGN(const TableId id, SequenceTableId(context, sequence));
  WINNOW_ASSIGN(const Sequences::Position position, context.sequences().PositionOf(sequence, id));
  return RowOf(self, {{"schemaname", relation.table->schema},
                      {"sequencename", sequence.name},
                      {"sequenceowner", context.user()},
                      {"data_type", OidOf({sequence.type})},
                      {"start_value", sequence.start},
                      {"min_value", sequence.least},
                      {"max_value", sequence.most},
                      {"increment_by", sequence.increment},
                      {"cycle", sequence.cycles},
                      {"last_value", position.is_called ? Value::Int(position.value) : Value()}});
}

Result<Row> SequenceOwnerRow(const VirtualTable& self, Context& /*context*/,
                             const NamedRelation& relation) {
  const ColumnDefinition& column = relation.table->columns[relation.position];
  return RowOf(self, {{"classid", kPgClassOid},
                      {"objid", relation.oid()},
                      {"refclassid", kPgClassOid},
                      {"refobjid", relation.table->oid},
                      {"refobjsubid", column.number},
                      {"deptype", column.identity == Identity::kNone ? 'a' : 'i'}});
}

}  // namespace

std::vector<VirtualTable> RelationTables() {
  return {
      DeclareTable(
          kSystemSchema, "pg_class", kPgClassOid,
          "oid:oid relname relnamespace:oid reltype:oid=0 reloftype:oid=0 relowner:oid=10 "
          "relam:oid relfilenode:oid=0 reltablespace:oid=0 relpages:int4 reltuples:float4 "
          "relallvisible:int4=0 reltoastrelid:oid=0 relhasindex:bool relisshared:bool=f "
          "relpersistence:char relkind:char relnatts:int2 relchecks:int2 relhasrules:bool=f "
          "relhastriggers:bool relhassubclass:bool=f relrowsecurity:bool=f "
          "relforcerowsecurity:bool=f relispopulated:bool=t relreplident:char "
          "relispartition:bool=f relrewrite:oid=0 relacl:_text reloptions:_text relpartbound:text",
          ListClasses),
      DeclareTable(kSystemSchema, "pg_attribute", 1249,
                   "attrelid:oid attname atttypid:oid attlen:int2 attnum:int2 atttypmod:int4 "
                   "attndims:int2 attstorage:char attcompression:char= attnotnull:bool "
                   "atthasdef:bool atthasmissing:bool=f attidentity:char attgenerated:char "
                   "attisdropped:bool=f attislocal:bool=t attinhcount:int2=0 attcollation:oid "
                   "attstattarget:int2 attacl:_text attoptions:_text attfdwoptions:_text",
                   ListAttributes),
      DeclareTable(kSystemSchema, "pg_attrdef", 2604, "oid:oid=0 adrelid:oid adnum:int2 adbin:text",
                   ListDefaults),
      DeclareTable(kSystemSchema, "pg_sequence", 2224,
                   "seqrelid:oid seqtypid:oid seqstart:int8 seqincrement:int8 seqmax:int8 "
                   "seqmin:int8 seqcache:int8=1 seqcycle:bool",
                   ListEachSequence<SequenceRow>),
      DeclareTable(kSystemSchema, "pg_depend", 2608,
                   "classid:oid objid:oid objsubid:int4=0 refclassid:oid refobjid:oid "
                   "refobjsubid:int4 deptype:char",
                   ListEachSequence<SequenceOwnerRow>),
      DeclareTable(kSystemSchema, "pg_tables", 12033,
                   "schemaname tablename tableowner tablespace hasindexes:bool hasrules:bool=f "
                   "hastriggers:bool rowsecurity:bool=f",
                   ListTables),
      DeclareTable(kSystemSchema, "pg_sequences", 12048,
                   "schemaname sequencename sequenceowner data_type:regtype start_value:int8 "
                   "min_value:int8 max_value:int8 increment_by:int8 cycle:bool cache_size:int8=1 "
                   "last_value:int8",
                   ListEachSequence<SequenceViewRow>),
  };
}

}  // namespace winnow::pg::catalog
