// From syntax to plans, by PostgreSQL's rules for names and types.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/postgres/bind/plan.h"
#include "sql/postgres/syntax/tree.h"
#include "sql/postgres/tables/context.h"
#include "sql/postgres/tables/results.h"

namespace winnow::pg {

// What a column is set to. Values have the column's type, and fit its modifier.
struct ColumnValue {
  std::size_t column = 0;          // Among the Definition's visible columns.
  std::optional<Term> value = {};  // None for DEFAULT.
  // Where only some rows of VALUES say DEFAULT: a boolean slot of the source, true in those.
  std::optional<Slot> is_default = {};
};

// Its terms read the row that is there (Modification::row) and the one that was proposed.
struct ConflictAction {
  // The unique indexes whose conflicts it handles, by place in the Definition's indexes. With no
  // target, all of them.
  std::vector<std::size_t> arbiters = {};
  bool updates = false;  // Otherwise it does nothing.
  Slot excluded = 0;     // This + i is visible column i of the proposed row.
  std::vector<ColumnValue> assignments = {};
  std::optional<Term> condition = {};
};

// An INSERT, UPDATE or DELETE, for each row of Bound::relation, its source. The source of UPDATE
// FROM or DELETE USING may give one key many times, and then only the first counts.
struct Modification {
  enum class Kind : std::uint8_t { kInsert, kUpdate, kDelete };
  Kind kind = Kind::kInsert;
  std::shared_ptr<const Definition> table = {};
  // This + i is visible column i of the target. The source of an UPDATE or DELETE yields these, as
  // the old row. For `returning`, the writer sets them to the new row, or to the deleted one.
  Slot row = 0;
  Slot key = 0;  // Of UPDATE and DELETE: the source's slot for the engine's key.
  // Each value is a kSlot of the source. An INSERT gives the other columns their defaults. Writes
  // to generated and identity columns have been checked, and OVERRIDING has been applied.
  std::vector<ColumnValue> assignments = {};
  std::optional<ConflictAction> on_conflict = {};
  // One for each of Bound::columns. They read `row`, and the source's slots in `returning_reads`.
  std::vector<Term> returning = {};
  std::vector<Slot> returning_reads = {};  // Those of FROM or USING.
};

// It does not depend on the values of parameters, and holds no part of the Statement.
struct Bound {
  std::vector<SqlType> parameters = {};  // None is unknown.
  std::vector<SqlType> slot_types = {};  // By slot.
  Relation relation = {};
  // Of a query, or of RETURNING. A query may have none, as in `SELECT FROM t`.
  std::vector<OutputColumn> columns = {};
  // Of a query: the slot of `relation` for each column. One may come twice.
  std::vector<Slot> outputs = {};
  std::optional<Modification> modification = {};
  // Each table that it reads or writes, once. It is stale when a name means another Table.
  std::vector<std::shared_ptr<const Definition>> tables = {};
  // A constant came from the session's state, as 'now'::timestamptz and 't'::regclass do, so it
  // should be bound again for each run.
  bool is_transient = false;
  bool takes_advisory_locks = false;
  bool locks_rows = false;  // FOR UPDATE or FOR SHARE, which the caller must honor or refuse.
};

// Of SELECT, VALUES, INSERT, UPDATE or DELETE, or of the query in a COPY, DECLARE or CREATE TABLE
// AS, or of the statement in an EXPLAIN. Parameters that are unknown or not declared are inferred.
Result<Bound> Bind(const Statement& statement, std::span<const SqlType> declared_parameters,
                   Context& context);

// An expression that stands alone. It has no subquery, aggregate, window or set.
struct BoundTerm {
  Term term = {};
  std::vector<SqlType> slot_types = {};   // By slot: the columns', and then those of any kLet.
  std::vector<std::size_t> columns = {};  // Those that it reads, ascending.
  bool is_immutable = true;
  std::string name = {};  // That a query would give its column.
};

// Decides the wording of errors, and whether columns may be named: not in a default.
enum class RowClause : std::uint8_t { kDefault, kCheck, kGenerated, kIndex, kPredicate, kUsing };

// Slot i is visible column i of `table`, of which only the name and the columns' names and types
// are read. The result is cast to `wanted` as by assignment; if that is unknown it keeps its own
// type. `column` is for the message if there is no such cast.
Result<BoundTerm> BindOverRow(const Node& expression, const Definition& table, SqlType wanted,
                              Context& context, RowClause clause = RowClause::kGenerated,
                              std::string_view column = {});
Result<BoundTerm> BindOverRow(std::string_view expression, const Definition& table, SqlType wanted,
                              Context& context, RowClause clause = RowClause::kGenerated,
                              std::string_view column = {});
// Likewise with no columns, for an argument of EXECUTE.
Result<BoundTerm> BindConstant(const Node& expression, SqlType wanted,
                               std::span<const SqlType> parameters, Context& context);

// 42704 if there is none. serial and its like are not types.
Result<SqlType> ResolveType(const TypeName& name);

}  // namespace winnow::pg
