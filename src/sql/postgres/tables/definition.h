// What PostgreSQL's SQL knows of a table, and where the engine keeps each part of it.
//
// A "column" is a position in Definition::columns, and a "place" one in the engine's
// Schema::columns. Expressions are kept as their source, over the bare names of the columns.
//
// The engine's columns of a declared table have the type that HeldAs() gives, and all but the key
// take NULL: its writer enforces every constraint but the uniqueness of the engine's key. A place
// that nothing here names gets its Column::fill.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sql/postgres/types/datum.h"
#include "sql/postgres/types/type.h"
#include "table/schema.h"

namespace winnow::pg {

// That of a serial or identity column, which owns it. It lies in its table's schema.
//
// Its state is the hidden table stored_name(), which is created, emptied and dropped in the
// transaction that does so to the sequence. That has two integer columns, the key and a value, and
// starts with no rows; what they hold is up to Sequences. A restart gives it a new TableId.
struct SequenceDefinition {
  std::string name;  // "t_id_seq".
  Oid oid = 0;
  TypeId type = TypeId::kInt8;
  std::int64_t start = 1;
  std::int64_t first = 1;  // What comes first while its table is empty: `start`, or a RESTART's.
  std::int64_t increment = 1;
  std::int64_t least = 1;
  std::int64_t most = 1;
  bool cycles = false;

  [[nodiscard]] std::string stored_name() const;
};

enum class Identity : std::uint8_t { kNone, kByDefault, kAlways };

// How the engine's value differs from SQL's. Only derived definitions have any but the first.
enum class Storage : std::uint8_t {
  kPlain,
  kIntSet,  // Type::kIntSet, read as bigint[].
};

struct ColumnDefinition {
  std::string name;
  SqlType type;
  std::int16_t number = 0;  // attnum: from 1, with gaps where columns were dropped.
  std::size_t place = 0;
  Storage storage = Storage::kPlain;
  bool is_not_null = false;
  // Empty: none. A serial column's is nextval('t_id_seq'::regclass), and an identity has none.
  std::string default_text = {};
  std::string generated_text = {};  // GENERATED ALWAYS AS (this) STORED, cast by assignment.
  Identity identity = Identity::kNone;
  std::optional<SequenceDefinition> sequence = {};
  bool defaults_to_sequence = false;  // So a writer may ask `sequence`, and skip `default_text`.
  char toast = 0;                     // SET STORAGE, as attstorage. 0: the type's. It does nothing.
  std::string comment = {};
};

// An engine column that serves a search. Whoever writes a row computes it, after the generated
// columns: NULL unless `predicate` is empty or true, and else StoredForm() of `expression`.
struct HiddenColumn {
  enum class Kind : std::uint8_t {
    kVector,   // Of a second, partial or expression index. It has a VectorIndex.
    kLexemes,  // A text field with the lexemes of a tsvector.
  };

  Kind kind = Kind::kVector;
  std::size_t place = 0;
  std::string expression;
  SqlType type;                            // Of `expression`.
  std::optional<std::size_t> column = {};  // If `expression` is just that column.
  std::string predicate = {};
  Oid index = 0;  // Which it serves. 0: it goes with the tsvector `column`.
};

enum class IndexMethod : std::uint8_t { kBtree, kHash, kGin, kGist, kBrin, kHnsw, kIvfflat };

struct IndexKey {
  std::optional<std::size_t> column = {};  // If `expression` is just that column.
  std::string expression = {};             // Never empty.
  SqlType type = {};
  std::string operator_class = {};  // Empty if it is the default.
  bool is_descending = false;
  bool nulls_first = false;
};

using StorageOptions = std::vector<std::pair<std::string, std::string>>;  // WITH (name = value).

// A primary key and a UNIQUE constraint each have one, of the same name.
//
// A unique one, unless it `is_engine_key`, has the hidden table key_table(). That has a row for
// each row for which `predicate` is empty or true, and none of whose keys is NULL (or any, if
// `nulls_are_equal`). At place 0, its key, is a string: AppendOrderKey() of each key in turn. At
// place 1 is the engine's key of the row.
struct IndexDefinition {
  std::string name;
  Oid oid = 0;
  IndexMethod method = IndexMethod::kBtree;
  std::vector<IndexKey> keys = {};
  std::vector<std::size_t> included = {};  // Columns. Only recorded.
  std::string predicate = {};
  StorageOptions options = {};
  bool is_unique = false;
  bool nulls_are_equal = false;
  bool is_primary = false;
  bool is_engine_key = false;
  // The engine column that serves it: one with a graph, whose VectorIndex has the metric, or a text
  // field. It is the key's own column or a hidden one. Unset for an index that is only recorded.
  std::optional<std::size_t> place = {};
  std::string comment = {};

  [[nodiscard]] bool has_key_table() const { return is_unique && !is_engine_key; }
  [[nodiscard]] std::string key_table() const;
};

enum class KeyAction : std::uint8_t { kNoAction, kRestrict, kCascade, kSetNull, kSetDefault };

struct ConstraintDefinition {
  enum class Kind : std::uint8_t { kPrimary, kUnique, kCheck, kForeign };

  Kind kind = Kind::kCheck;
  std::string name;
  Oid oid = 0;
  std::vector<std::size_t> columns = {};  // Of a check, those that it mentions.
  std::string check_text = {};
  // The unique index: this table's, or for a foreign key the parent's. That one has no predicate,
  // and its keys are the columns `parent_numbers`, though perhaps in another order.
  Oid index = 0;

  // Of a foreign key. Each of `columns` is held as its parent's column is, and has the same order
  // keys under the parent's type. A row with a NULL in any of them refers to nothing.
  std::string parent = {};  // The engine's name, which may be this table's.
  std::vector<std::int16_t> parent_numbers = {};
  KeyAction on_delete = KeyAction::kNoAction;
  KeyAction on_update = KeyAction::kNoAction;
  std::string comment = {};
};

// Immutable once shared.
struct Definition {
  Table table;
  std::string schema;
  std::string name;
  Oid oid = 0;
  // It was made through another door, so it has no constraint but its key and NOT NULL, and the
  // engine checks its values. If its KeySource is not kNone, a NULL key is generated.
  bool is_derived = false;
  bool is_read_only = false;  // An FT index.
  bool is_unlogged = false;   // Only recorded.

  std::vector<ColumnDefinition> columns;
  // The column that is the engine's key. Unset: the key is hidden, and generated from NULL.
  std::optional<std::size_t> key;
  std::vector<HiddenColumn> hidden;
  std::vector<IndexDefinition> indexes;           // In the order of their creation.
  std::vector<ConstraintDefinition> constraints;  // Likewise.
  // The engine's names of the tables with a foreign key whose `parent` is this one, each once.
  std::vector<std::string> children;
  StorageOptions options;
  std::string comment;
  std::int16_t last_number = 0;  // Of any column, dropped ones included.

  [[nodiscard]] const std::string& stored_name() const { return table->name; }
  [[nodiscard]] std::size_t key_place() const { return table->schema.key; }

  [[nodiscard]] std::optional<std::size_t> FindColumn(std::string_view column_name) const;
  [[nodiscard]] std::optional<std::size_t> ColumnNumbered(std::int16_t number) const;
  // These give null if there is none.
  [[nodiscard]] const IndexDefinition* FindIndex(Oid index_oid) const;
  [[nodiscard]] const IndexDefinition* FindIndex(std::string_view index_name) const;
  [[nodiscard]] const ConstraintDefinition* FindConstraint(std::string_view constraint_name) const;
  [[nodiscard]] const IndexDefinition* primary_key() const;
};

using SharedDefinition = std::shared_ptr<const Definition>;

std::string_view NameOf(IndexMethod method);  // "hnsw".

// Between SQL's value of a column and the engine's.
Value FromStored(Storage storage, const Datum& stored, Type held);
Result<Value> ToStored(Storage storage, Value value);
// What the engine holds for a value of the hidden column's expression.
Value StoredForm(const HiddenColumn& hidden, Value value);

// Whether the table was made through this door. Another door may not alter it, and writes its rows
// through a RowWriter.
bool IsDeclared(const Schema& schema);

}  // namespace winnow::pg
