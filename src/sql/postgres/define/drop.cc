// DROP and TRUNCATE.
#include <algorithm>

#include "sql/postgres/define/columns.h"
#include "sql/postgres/define/constraints.h"
#include "sql/postgres/define/indexes.h"
#include "sql/postgres/define/names.h"
#include "sql/postgres/define/statements.h"
#include "sql/postgres/tables/stored_definition.h"

namespace winnow::pg::define {
namespace {

class Dropper {
 public:
  Dropper(Edit& edit, const DropObjects& statement) : edit_(edit), statement_(statement) {}

  Result<void> Run() {
    for (const QualifiedName& name : statement_.names) {
      WINNOW_TRY(statement_.kind == ObjectKind::kSchema      ? DropSchema(name.name)
                 : statement_.kind == ObjectKind::kExtension ? DropExtension(name.name)
                                                             : DropRelation(name));
    }
    // Only now is it known which foreign keys go with their own tables.
    const auto all = [](const ConstraintDefinition&) { return true; };
    for (Draft* table : tables_) {
      WINNOW_TRY(
          RemoveReferences(edit_, *table, all, DescribeTable(edit_, table->table), dependents_));
      WINNOW_TRY(RemoveConstraints(edit_, *table, all));
    }
    return dependents_.Settle(edit_, statement_.cascades, named_.size() == 1 ? named_[0] : "");
  }

 private:
  Result<void> Missing(const char* state, std::string_view kind, std::string_view name) {
    if (!statement_.if_exists) return Raise(state, "{} \"{}\" does not exist", kind, name);
    edit_.Notice(Raise("00000", "{} \"{}\" does not exist, skipping", kind, name));
    return {};
  }

  Result<void> DropRelation(const QualifiedName& name) {
    const bool is_table = statement_.kind == ObjectKind::kTable;
    const Context& context = edit_.context();
    WINNOW_ASSIGN(const std::optional<NamedRelation> found,
                  FindRelation(context, name.schema, name.name));
    if (!found) {
      if (!CheckSchemaOf(context, name)) return Missing("3F000", "schema", name.schema);
      return is_table ? Missing("42P01", "table", name.name) : Missing("42704", "index", name.name);
    }
    WINNOW_TRY(GetRelation(context, name,
                           is_table ? NamedRelation::Kind::kTable : NamedRelation::Kind::kIndex));
    if (!is_table) return DropIndex(*found);
    named_.push_back(DescribeTable(edit_, *found->table));
    Result<void> dropped = DropTable(*found->table);
    // Another transaction may have dropped it while this one waited.
    if (!dropped && DiagnosisOf(dropped.error()).state == "42P01") {
      return Missing("42P01", "table", name.name);
    }
    return dropped;
  }

  Result<void> DropTable(const Definition& table) {
    WINNOW_ASSIGN(Draft* const draft, edit_.OpenToDrop(table.stored_name()));
    if (!std::exchange(draft->is_dropped, true)) tables_.push_back(draft);
    return {};
  }

  Result<void> DropIndex(const NamedRelation& found) {
    WINNOW_ASSIGN(Draft* const draft, edit_.Open(found.table->stored_name()));
    const Oid index = found.oid();
    const std::string described = DescribeIndex(edit_, draft->table, found.index());
    for (const ConstraintDefinition& constraint : draft->table.constraints) {
      if (constraint.index != index || !constraint.parent.empty()) continue;
      const std::string owner = DescribeConstraint(edit_, draft->table, constraint.name);
      return Raise({.state = "2BP01", .hint = fmt::format("You can drop {} instead.", owner)},
                   fmt::format("cannot drop {} because {} requires it", described, owner));
    }
    named_.push_back(described);
    if (found.index().is_unique) {
      const auto needs_it = [&](const ConstraintDefinition& key) { return key.index == index; };
      WINNOW_TRY(RemoveReferences(edit_, *draft, needs_it, described, dependents_));
    }
    RemoveIndex(*draft, index);
    return {};
  }

  Result<void> DropSchema(const std::string& name) {
    if (!FindSchema(edit_.context(), name)) return Missing("3F000", "schema", name);
    const std::string described = named_.emplace_back("schema " + name);
    WINNOW_TRY(name == kPublicSchema ? WriteSchemaRecord(edit_, {name, 0})
                                     : edit_.transaction().DropTable(SchemaTableName(name)));
    WINNOW_ASSIGN(const std::vector<SharedDefinition> tables, TablesByAge());
    const std::size_t first = tables_.size();
    for (const SharedDefinition& table : tables) {
      if (table->schema == name && !table->is_read_only) WINNOW_TRY(DropTable(*table));
    }
    for (const ExtensionDefinition& extension : AllExtensions(edit_.context())) {
      if (extension.schema != name) continue;
      dependents_.Add(fmt::format("extension {}", extension.name), described);
      WINNOW_TRY(RemoveExtension(extension.name));
    }
    for (const Draft* table : std::span(tables_).subspan(first)) {
      dependents_.Add(DescribeTable(edit_, table->table), described);
    }
    return {};
  }

  Result<void> DropExtension(const std::string& name) {
    if (!FindCreatedExtension(edit_.context(), name)) return Missing("42704", "extension", name);
    named_.push_back("extension " + name);
    return RemoveExtension(name);
  }

  Result<void> RemoveExtension(std::string_view name) {
    WINNOW_TRY(edit_.transaction().DropTable(ExtensionTableName(name)));
    if (name != "vector") return {};
    const auto needs_it = [](const ColumnDefinition& column) {
      return InfoOf(column.type.id).is_of_extension;
    };
    WINNOW_ASSIGN(const std::vector<SharedDefinition> tables, TablesByAge());
    for (const SharedDefinition& table : tables) {
      if (table->is_derived || std::ranges::none_of(table->columns, needs_it)) continue;
      WINNOW_ASSIGN(Draft* const draft, edit_.Open(table->stored_name()));
      if (draft->is_dropped) continue;
      for (const ColumnDefinition& column : draft->before->columns) {
        const std::optional<std::size_t> left = draft->table.ColumnNumbered(column.number);
        if (!left || !needs_it(column)) continue;
        dependents_.Add(DescribeColumn(edit_, draft->table, *left),
                        "type " + NameOf(column.type.unmodified()));
        WINNOW_TRY(RemoveColumn(edit_, *draft, *left, dependents_));
      }
    }
    return {};
  }

  [[nodiscard]] Result<std::vector<SharedDefinition>> TablesByAge() const {
    WINNOW_ASSIGN(std::vector<SharedDefinition> tables, AllDefinitions(edit_.context()));
    std::ranges::sort(tables, {}, &Definition::oid);
    return tables;
  }

  Edit& edit_;
  const DropObjects& statement_;
  std::vector<std::string> named_;  // Described.
  std::vector<Draft*> tables_;
  Dependents dependents_;
};

Result<void> EmptyTable(Transaction& transaction, const Definition& table, bool restarts) {
  WINNOW_TRY(transaction.TruncateTable(table.stored_name()));
  for (const IndexDefinition& index : table.indexes) {
    if (index.has_key_table()) WINNOW_TRY(transaction.TruncateTable(index.key_table()));
  }
  for (const ColumnDefinition& column : table.columns) {
    if (!restarts || !column.sequence) continue;
    WINNOW_TRY(transaction.TruncateTable(column.sequence->stored_name()));
  }
  return {};
}

}  // namespace

Result<void> Apply(Edit& edit, const DropObjects& statement) {
  return Dropper(edit, statement).Run();
}

Result<void> Apply(Edit& edit, const TruncateTables& statement) {
  std::vector<SharedDefinition> tables;
  const auto has = [&](const std::string& stored_name) {
    return std::ranges::count(tables, stored_name, &Definition::stored_name) != 0;
  };
  for (const QualifiedName& name : statement.tables) {
    WINNOW_ASSIGN(const NamedRelation found,
                  GetRelation(edit.context(), name, NamedRelation::Kind::kTable));
    if (has(found.table->stored_name())) continue;
    WINNOW_ASSIGN(SharedDefinition table, edit.Lock(found.table->stored_name()));
    tables.push_back(std::move(table));
  }
  for (std::size_t next = 0; next < tables.size();) {
    const SharedDefinition parent = tables[next++];
    for (const std::string& name : parent->children) {
      if (has(name)) continue;
      WINNOW_ASSIGN(SharedDefinition child, edit.Lock(name));
      if (!statement.cascades) {
        return Raise(
            {.state = "0A000",
             .detail = fmt::format(R"(Table "{}" references "{}".)", child->name, parent->name),
             .hint = "Truncate that table too, or use TRUNCATE ... CASCADE."},
            "cannot truncate a table referenced in a foreign key constraint");
      }
      edit.Notice(Raise("00000", "truncate cascades to table \"{}\"", child->name));
      tables.push_back(std::move(child));
    }
  }
  for (const SharedDefinition& table : tables) {
    WINNOW_TRY(EmptyTable(edit.transaction(), *table, statement.restarts_identity));
  }
  return {};
}

}  // namespace winnow::pg::define
