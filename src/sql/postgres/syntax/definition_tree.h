// The syntax trees of statements that make, change and drop things.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sql/postgres/syntax/node.h"
#include "sql/postgres/syntax/query_tree.h"

namespace winnow::pg {

struct Statement;

// One of WITH (m = 16), of COPY's, EXPLAIN's or VACUUM's options, or of an identity's: start,
// increment, minvalue, maxvalue, cache, cycle, restart (NO CYCLE has the value "false", and NO
// MINVALUE has none).
struct OptionSyntax {
  std::string name = {};
  std::optional<std::string> value = {};  // A word, a number, a string's contents, or "*".
  std::vector<std::string> list = {};     // Of `force_null (a, b)`.
  std::uint32_t begin = 0;
};

struct ConstraintSyntax {
  enum class Kind : std::uint8_t { kPrimaryKey, kUnique, kCheck, kForeignKey };
  enum class Action : std::uint8_t { kNoAction, kRestrict, kCascade, kSetNull, kSetDefault };

  Kind kind = Kind::kCheck;
  std::string name = {};
  std::uint32_t begin = 0;
  std::vector<std::string> columns = {};  // For one written on a column, that column.
  bool nulls_are_distinct = true;
  std::optional<Node> check = {};
  QualifiedName references = {};
  std::vector<std::string> referenced_columns = {};  // Empty for the primary key.
  Action on_delete = Action::kNoAction;
  Action on_update = Action::kNoAction;
};

struct ColumnSyntax {
  enum class Identity : std::uint8_t { kNone, kAlways, kByDefault };

  Identifier name = {};
  TypeName type = {};  // May be serial, bigserial and so on.
  std::string collation = {};
  std::string storage = {};  // After STORAGE.
  bool is_not_null = false;
  std::optional<Node> default_value = {};
  std::optional<Node> generated = {};  // GENERATED ALWAYS AS (...) STORED.
  Identity identity = Identity::kNone;
  std::vector<OptionSyntax> identity_options = {};
};

struct CreateTable {
  QualifiedName table = {};
  bool if_not_exists = false;
  bool is_unlogged = false;
  std::vector<ColumnSyntax> columns = {};
  std::vector<ConstraintSyntax> constraints = {};  // The columns' too, in the order written.
  std::vector<OptionSyntax> options = {};
};

struct CreateTableAs {
  QualifiedName table = {};
  bool if_not_exists = false;
  std::vector<std::string> columns = {};
  std::vector<OptionSyntax> options = {};
  std::shared_ptr<const Statement> query = {};  // Of a Select.
  bool has_data = true;
};

struct IndexElement {
  Node value = {};  // A kColumn, or an expression.
  std::string collation = {};
  QualifiedName operator_class = {};  // Its name is empty if none was written.
  bool is_descending = false;
  bool nulls_first = false;
};

struct CreateIndex {
  std::string name = {};  // Empty if none was written.
  QualifiedName table = {};
  bool is_unique = false;
  bool is_concurrent = false;
  bool if_not_exists = false;
  bool nulls_are_distinct = true;
  std::string method = "btree";
  std::vector<IndexElement> elements = {};
  std::vector<std::string> included = {};
  std::vector<OptionSyntax> options = {};
  std::optional<Node> where = {};
};

struct CreateSchema {
  std::string name = {};
  bool if_not_exists = false;
};

struct CreateExtension {
  std::string name = {};
  bool if_not_exists = false;
  std::string schema = {};
  std::string version = {};
};

// ALTER EXTENSION name UPDATE [TO version].
struct AlterExtension {
  std::string name = {};
  std::string version = {};
};

// A schema's or an extension's name is a QualifiedName's `name`.
enum class ObjectKind : std::uint8_t { kTable, kIndex, kSchema, kExtension, kColumn, kDatabase };

struct DropObjects {
  ObjectKind kind = ObjectKind::kTable;  // Neither kColumn nor kDatabase.
  std::vector<QualifiedName> names = {};
  bool if_exists = false;
  bool is_concurrent = false;
  bool cascades = false;
};

struct AlterAction {
  // Each comment gives the members that the kind uses.
  enum class Kind : std::uint8_t {
    kAddColumn,         // column, constraints, is_conditional.
    kDropColumn,        // name, is_conditional, cascades.
    kSetType,           // name, column.type, value: after USING.
    kSetDefault,        // name, value.
    kDropDefault,       // name.
    kSetNotNull,        // name.
    kDropNotNull,       // name.
    kSetStorage,        // name, column.storage.
    kSetStatistics,     // name.
    kAddConstraint,     // constraints: one.
    kDropConstraint,    // name, is_conditional, cascades.
    kRename,            // new_name.
    kRenameColumn,      // name, new_name.
    kRenameConstraint,  // name, new_name.
    kSetSchema,         // new_name.
    kSetOptions,        // options.
    kResetOptions,      // options.
    kSetLogged,
    kSetUnlogged,
  };

  Kind kind = Kind::kAddColumn;
  std::string name = {};
  std::string new_name = {};
  bool is_conditional = false;  // IF EXISTS, or IF NOT EXISTS.
  bool cascades = false;
  ColumnSyntax column = {};
  std::vector<ConstraintSyntax> constraints = {};
  std::optional<Node> value = {};
  std::vector<OptionSyntax> options = {};
};

struct AlterTable {
  bool is_index = false;  // ALTER INDEX, with kRename, kSetOptions or kResetOptions.
  QualifiedName table = {};
  bool if_exists = false;
  std::vector<AlterAction> actions = {};
};

struct TruncateTables {
  std::vector<QualifiedName> tables = {};
  bool restarts_identity = false;
  bool cascades = false;
};

struct CommentOn {
  ObjectKind kind = ObjectKind::kTable;
  QualifiedName name = {};  // For a column, its table's.
  std::string column = {};
  std::optional<std::string> text = {};
};

struct Reindex {
  ObjectKind kind = ObjectKind::kIndex;
  QualifiedName name = {};
  bool is_concurrent = false;
};

struct Vacuum {
  bool is_analyze_only = false;            // The statement is ANALYZE.
  std::vector<OptionSyntax> options = {};  // VACUUM FULL ANALYZE has "full" and "analyze".
  std::vector<QualifiedName> tables = {};
};

}  // namespace winnow::pg
