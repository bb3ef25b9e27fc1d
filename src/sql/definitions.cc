#include "sql/definitions.h"

#include "expr/parse.h"
#include "sql/binder.h"
#include "sql/columns.h"
#include "sql/declarations.h"
#include "sql/declared_columns.h"
#include "sql/stop_word_files.h"
#include "sql/text_options.h"
#include "sql/words.h"

namespace winnow::sql {
namespace {

// Manticore's order: the key, the full-text fields, the attributes.
void Arrange(Schema& schema) {
  const auto group = [](const Column& column) {
    return column.name == kKeyName ? 0 : (IsField(column) ? 1 : 2);
  };
  std::ranges::stable_sort(schema.columns, {}, group);
  schema.key = 0;
}

Result<void> CheckFree(const Schema& schema, std::string_view name) {
  WINNOW_TRY(CheckName("column", name));
  if (!FindColumn(schema, name)) return {};
  return Fail(ErrorCode::kInvalidInput, "there is already a column '{}'", Excerpt(name));
}

Result<void> CheckFree(const Context& context, std::string_view name) {
  WINNOW_TRY(CheckName("table", name));
  const Table table = context.FindTable(name);
  if (!table) return {};
  return Fail(ErrorCode::kExists, "table '{}' already exists", table->name);
}

// The table's own name, unless it has constraints and sequences that this dialect does not know.
Result<std::string> NameToChange(const Context& context, std::string_view given) {
  WINNOW_ASSIGN(std::string name, context.TableName(given));
  if (const Table table = context.FindTable(name)) WINNOW_TRY(RefuseDeclared(*table));
  return name;
}

Result<void> AddColumn(const ColumnDeclaration& declaration, Schema& schema) {
  WINNOW_TRY(CheckFree(schema, declaration.name));
  WINNOW_ASSIGN(Column column, DeclareColumn(declaration, schema));
  schema.columns.push_back(std::move(column));
  return {};
}

Result<Schema> SchemaOf(const Context& context, const CreateTable& create) {
  if (!create.like.empty()) {
    WINNOW_ASSIGN(const TableView model, context.Read(create.like));
    WINNOW_TRY(RefuseDeclared(*model.definition));
    Schema schema = model.schema();
    if (schema.keeper != Keeper::kUsers) {
      return Fail(ErrorCode::kUnsupported, "'{}' was made by FT.CREATE, so no table can be LIKE it",
                  create.like);
    }
    schema.last_column_id = 0;
    for (Column& column : schema.columns) column.id = 0;
    return schema;
  }
  return DeclareTable(create);
}

Result<void> Define(const Context& context, const CreateTable& create) {
  WINNOW_ASSIGN(Schema schema, SchemaOf(context, create));
  Result<void> made = CheckFree(context, create.table);
  if (made) {
    const Result<Table> table =
        context.transaction->CreateTable(Lower(create.table), std::move(schema));
    if (!table) made = Fail(table.error());
  }
  if (!made && made.error().code == ErrorCode::kExists && create.if_not_exists) return {};
  return made;
}

Result<void> ChangeColumn(const Alteration& change, Schema& schema) {
  WINNOW_ASSIGN(const std::size_t place, ColumnNamed(schema, change.column.name));
  Column& column = schema.columns[place];
  if (place == schema.key) {
    return Fail(ErrorCode::kInvalidInput, "column '{}' is the key, and cannot be changed",
                column.name);
  }
  if (change.kind == Alteration::Kind::kDrop) {
    schema.columns.erase(schema.columns.begin() + static_cast<std::ptrdiff_t>(place));
  } else if (change.kind == Alteration::Kind::kRenameColumn) {
    WINNOW_TRY(CheckFree(schema, change.new_name));
    column.name = change.new_name;
  } else {
    WINNOW_ASSIGN(Column declared, DeclareColumn(change.column, schema));
    declared.id = column.id;
    if (declared.type == column.type) declared.fill = std::move(column.fill);
    column = std::move(declared);
  }
  return {};
}

Result<void> Alter(const Alteration& change, TableDefinition& table) {
  switch (change.kind) {
    case Alteration::Kind::kAdd:
      return AddColumn(change.column, table.schema);
    case Alteration::Kind::kProperties:
      WINNOW_TRY(ApplyProperties(change.properties, table.schema));
      return ResolveAnalyzers(
          table.schema, std::ranges::any_of(change.properties, IsTextOption, &Property::name));
    case Alteration::Kind::kRenameTable:
      table.name = change.new_name;
      return {};
    default:
      return ChangeColumn(change, table.schema);
  }
}

Result<void> Define(const Context& context, const AlterTable& alter) {
  WINNOW_ASSIGN(const std::string name, NameToChange(context, alter.table));
  for (const Alteration& change : alter.alterations) {
    if (change.kind == Alteration::Kind::kRenameTable && !SameWord(change.new_name, name)) {
      WINNOW_TRY(CheckFree(context, change.new_name));
    }
  }
  return context.transaction->AlterTable(name, [&](TableDefinition& table) -> Result<void> {
    for (const Alteration& change : alter.alterations) WINNOW_TRY(Alter(change, table));
    Arrange(table.schema);
    return ResolveAnalyzers(table.schema, false);
  });
}

Result<void> Define(const Context& context, const DropTable& drop) {
  for (const std::string& given : drop.tables) {
    const Result<std::string> name = NameToChange(context, given);
    Result<void> dropped = name ? context.transaction->DropTable(*name) : Fail(name.error());
    if (!dropped && !(drop.if_exists && dropped.error().code == ErrorCode::kNotFound))
      return dropped;
  }
  return {};
}

Result<void> Define(const Context& context, const TruncateTable& truncate) {
  WINNOW_ASSIGN(const std::string name, NameToChange(context, truncate.table));
  return context.transaction->TruncateTable(name);
}

}  // namespace

Result<Schema> DeclareTable(const CreateTable& create) {
  Schema schema;
  schema.layout = Layout::kRowwise;
  for (const ColumnDeclaration& column : create.columns) WINNOW_TRY(AddColumn(column, schema));
  if (!FindColumn(schema, kKeyName)) {
    WINNOW_TRY(AddColumn({std::string(kKeyName), "bigint", {}, {}, {}}, schema));
  }
  Arrange(schema);
  WINNOW_TRY(ApplyProperties(create.properties, schema));
  WINNOW_TRY(ResolveAnalyzers(schema, false));
  return schema;
}

Result<Written> Write(const Context& context, const Definition& definition) {
  WINNOW_ASSIGN(const Definition whole, WithStopWordFilesRead(context, definition));
  WINNOW_TRY(std::visit([&](const auto& kind) { return Define(context, kind); }, whole));
  return Written{};
}

Result<Optimization> BindOptimize(const Context& context, const Optimize& optimize) {
  WINNOW_ASSIGN(const TableView table, context.Read(optimize.table));
  Optimization work{table.definition->name};
  const Notes& notes = table.schema().notes;
  if (const auto cutoff = notes.find("optimize_cutoff"); cutoff != notes.end()) {
    WINNOW_ASSIGN(work.segments, ParseInteger(cutoff->second));
  }
  Binder binder(context);
  for (const Setting& option : optimize.options) {
    if (option.name != "sync" && option.name != "cutoff") {
      return Fail(ErrorCode::kUnsupported, "OPTION {} is not supported", Excerpt(option.name));
    }
    WINNOW_ASSIGN(const std::uint64_t number, binder.Count(option.value, option.name));
    if (option.name == "sync") work.waits = number != 0;
    if (option.name == "cutoff" && number != 0) work.segments = number;
  }
  return work;
}

}  // namespace winnow::sql
