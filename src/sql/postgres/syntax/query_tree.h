// The syntax trees of SELECT, VALUES, INSERT, UPDATE and DELETE.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sql/postgres/syntax/node.h"

namespace winnow::pg {

// A name with its place, for errors.
struct Identifier {
  std::string name = {};
  std::uint32_t begin = 0;
};

struct SelectItem {
  Node value = {};
  std::string alias = {};  // Empty if it has none.
};

struct FromItem {
  enum class Kind : std::uint8_t { kTable, kQuery, kFunction, kJoin };
  enum class Join : std::uint8_t { kInner, kLeft, kRight, kFull, kCross };

  Kind kind = Kind::kTable;
  std::uint32_t begin = 0;
  std::string alias = {};
  std::vector<std::string> column_aliases = {};
  bool is_lateral = false;  // As written. A function is lateral anyway.

  QualifiedName table = {};
  std::shared_ptr<const Select> query = {};

  Node function = {};  // A kCall, or what looks like one: kCoalesce, kCast.
  bool has_ordinality = false;
  std::vector<TypeName> column_types = {};  // Of column_aliases, in `AS t(a int, b text)`.

  Join join = Join::kInner;
  std::vector<FromItem> sides = {};  // Left and right.
  bool is_natural = false;
  std::optional<Node> on = {};
  std::vector<std::string> using_columns = {};
};

struct CommonTable {
  Identifier name = {};
  std::vector<std::string> columns = {};
  std::optional<bool> is_materialized = {};
  std::shared_ptr<const Select> query = {};
};

struct With {
  bool is_recursive = false;
  std::vector<CommonTable> tables = {};  // Empty if there is no WITH.
};

struct RowLocking {
  enum class Strength : std::uint8_t { kKeyShare, kShare, kNoKeyUpdate, kUpdate };
  enum class Wait : std::uint8_t { kWait, kNoWait, kSkipLocked };
  Strength strength = Strength::kUpdate;
  Wait wait = Wait::kWait;
  std::vector<QualifiedName> tables = {};  // After OF.
};

// `TABLE t` arrives as SELECT * FROM t.
struct Select {
  enum class Kind : std::uint8_t { kSelect, kValues, kUnion, kIntersect, kExcept };

  Kind kind = Kind::kSelect;
  std::uint16_t height = 1;  // At least that of the tree below it.
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  With with = {};

  bool is_distinct = false;  // Also with DISTINCT ON.
  std::vector<Node> distinct_on = {};
  std::vector<SelectItem> items = {};  // May be empty.
  std::vector<FromItem> from = {};
  std::optional<Node> where = {};
  bool has_group_by = false;  // Also for GROUP BY (), where group_by is empty.
  std::vector<Node> group_by = {};
  std::optional<Node> having = {};
  std::vector<WindowSyntax> windows = {};

  std::vector<std::vector<Node>> rows = {};  // Of kValues. They are of one length.

  bool is_all = false;  // Of a set operation, as are the next two.
  std::shared_ptr<const Select> left = {};
  std::shared_ptr<const Select> right = {};

  std::vector<SortItem> order_by = {};
  std::optional<Node> limit = {};  // Also FETCH FIRST. LIMIT ALL is kNull.
  std::optional<Node> offset = {};
  std::vector<RowLocking> locking = {};
};

// SET (a, b) = (1, 2) arrives as two.
struct SetClause {
  Identifier column = {};
  Node value = {};  // May be kDefault.
};

struct OnConflict {
  std::uint32_t begin = 0;
  std::vector<Node> targets = {};  // Each a kColumn or an index's expression.
  std::optional<Node> target_where = {};
  std::string constraint = {};              // After ON CONSTRAINT.
  std::vector<SetClause> assignments = {};  // Empty for DO NOTHING.
  std::optional<Node> where = {};
};

struct Insert {
  enum class Overriding : std::uint8_t { kNothing, kSystemValue, kUserValue };

  With with = {};
  QualifiedName table = {};
  std::string alias = {};
  std::vector<Identifier> columns = {};
  Overriding overriding = Overriding::kNothing;
  std::shared_ptr<const Select> source = {};  // Null for DEFAULT VALUES.
  std::optional<OnConflict> on_conflict = {};
  std::vector<SelectItem> returning = {};
};

struct Update {
  With with = {};
  QualifiedName table = {};
  std::string alias = {};
  std::vector<SetClause> assignments = {};
  std::vector<FromItem> from = {};
  std::optional<Node> where = {};
  std::vector<SelectItem> returning = {};
};

struct Delete {
  With with = {};
  QualifiedName table = {};
  std::string alias = {};
  std::vector<FromItem> from = {};  // After USING.
  std::optional<Node> where = {};
  std::vector<SelectItem> returning = {};
};

}  // namespace winnow::pg
