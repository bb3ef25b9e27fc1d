// CREATE TABLE and CREATE INDEX.
#include "sql/postgres/bind/bind.h"
#include "sql/postgres/define/columns.h"
#include "sql/postgres/define/constraints.h"
#include "sql/postgres/define/expression_text.h"
#include "sql/postgres/define/index_methods.h"
#include "sql/postgres/define/indexes.h"
#include "sql/postgres/define/names.h"
#include "sql/postgres/define/row_passes.h"
#include "sql/postgres/define/statements.h"
#include "sql/postgres/define/storage_options.h"
#include "sql/postgres/run/run.h"

namespace winnow::pg::define {
namespace {

// Null if it exists and may.
Result<Draft*> StartTable(Edit& edit, const QualifiedName& name, bool may_exist,
                          std::span<const OptionSyntax> options) {
  WINNOW_ASSIGN(std::string schema, LockSchemaForNew(edit, name.schema));
  WINNOW_ASSIGN(bool is_free, ReserveName(edit, schema, name.name));
  if (is_free) {
    // This sees a table that has just been committed, which readers may not see yet.
    const Result<Table> newest = edit.transaction().OpenForWriting(StoredName(schema, name.name));
    if (!newest && newest.error().code != ErrorCode::kNotFound) return Fail(newest.error());
    is_free = !newest;
  }
  if (!is_free) {
    if (!may_exist) return NameIsTaken(name.name);
    edit.Notice(NameIsTaken(name.name, ", skipping"));
    return nullptr;
  }
  WINNOW_ASSIGN(Draft* const draft, edit.Create(std::move(schema), name.name));
  WINNOW_TRY(SetOptions(options, std::nullopt, draft->table.options));
  return draft;
}

Result<IndexDefinition> IndexAsWritten(const Edit& edit, const Definition& table,
                                       const CreateIndex& statement) {
  IndexDefinition index{.name = statement.name,
                        .is_unique = statement.is_unique,
                        .nulls_are_equal = statement.is_unique && !statement.nulls_are_distinct};
  WINNOW_ASSIGN(index.method, MethodNamed(statement.method));
  WINNOW_TRY(SetOptions(statement.options, index.method, index.options));
  if (statement.where) index.predicate = KeptText(*statement.where, edit.source());
  for (const IndexElement& element : statement.elements) {
    WINNOW_TRY(CheckCollation(element.collation));
    index.keys.push_back({.expression = KeptText(element.value, edit.source()),
                          .operator_class = element.operator_class.name,
                          .is_descending = element.is_descending,
                          .nulls_first = element.nulls_first});
  }
  for (const std::string& name : statement.included) {
    const std::optional<std::size_t> column = table.FindColumn(name);
    if (!column) return Raise("42703", "column \"{}\" does not exist", name);
    index.included.push_back(*column);
  }
  return index;
}

}  // namespace

Result<void> Apply(Edit& edit, const CreateTable& statement) {
  WINNOW_ASSIGN(Draft* const draft,
                StartTable(edit, statement.table, statement.if_not_exists, statement.options));
  if (draft == nullptr) return {};
  draft->table.is_unlogged = statement.is_unlogged;
  WINNOW_TRY(AddColumns(edit, *draft, statement.columns));
  return AddConstraints(edit, *draft, statement.constraints);
}

Result<void> Apply(Edit& edit, const CreateTableAs& statement) {
  if (statement.query->parameters != 0) return Unsupported("a parameter in CREATE TABLE AS");
  WINNOW_ASSIGN(Bound bound, Bind(*statement.query, {}, edit.context()));
  if (statement.columns.size() > bound.columns.size()) {
    return Raise("42601", "too many column names were specified");
  }
  WINNOW_ASSIGN(Draft* const draft,
                StartTable(edit, statement.table, statement.if_not_exists, statement.options));
  if (draft == nullptr) return {};
  for (std::size_t i = 0; i < bound.columns.size(); ++i) {
    const OutputColumn& column = bound.columns[i];
    const bool is_renamed = i < statement.columns.size();
    WINNOW_TRY(AddBareColumn(*draft, is_renamed ? statement.columns[i] : column.name, column.type));
  }
  if (!statement.has_data) return {};
  WINNOW_ASSIGN(std::unique_ptr<Job> query,
                OpenQuery(std::make_shared<const Bound>(std::move(bound)), {}, edit.context()));
  edit.Then(OpenQueryCopy(std::move(query), draft->stored_name(), edit.context()));
  return {};
}

Result<void> Apply(Edit& edit, const CreateIndex& statement) {
  WINNOW_ASSIGN(const NamedRelation found,
                GetRelation(edit.context(), statement.table, NamedRelation::Kind::kTable));
  const auto skip = [&] {
    edit.Notice(NameIsTaken(statement.name, ", skipping"));
    return Result<void>();
  };
  // The first test keeps no writer waiting, and the second is of the table as it is once locked.
  if (statement.if_not_exists) {
    WINNOW_ASSIGN(const bool is_free, ReserveName(edit, found.table->schema, statement.name));
    if (!is_free) return skip();
  }
  WINNOW_ASSIGN(Draft* const draft, edit.Open(found.table->stored_name()));
  if (statement.if_not_exists && draft->table.FindIndex(statement.name) != nullptr) return skip();
  WINNOW_ASSIGN(IndexDefinition index, IndexAsWritten(edit, draft->table, statement));
  return AddIndex(edit, *draft, std::move(index), "idx");
}

}  // namespace winnow::pg::define
