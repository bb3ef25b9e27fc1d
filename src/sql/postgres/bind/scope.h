// The names that one level of a query sees, and what its expressions leave for it to compute.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/postgres/bind/binder.h"
#include "sql/postgres/functions/routine.h"

namespace winnow::pg::binding {

struct CommonTableState;  // common_tables.h

// Names are views of the statement, of its tables' definitions, or of what the binder keeps.
struct NamedSlot {
  std::string_view name;
  Slot slot = 0;
  // Of a record, which is no value and can only be taken apart. Field i is in `slot` + i.
  std::span<const RoutineColumn> fields = {};
};

Failure RecordAsValue(std::uint32_t position);

// An item of FROM.
struct Range {
  std::string_view name = {};
  std::vector<NamedSlot> columns = {};
  std::string_view schema = {};       // Of a table with no alias.
  const Definition* table = nullptr;  // If it is one. Its columns' slots are consecutive.
  bool shows_columns = true;          // Otherwise a join has taken them over.
  bool is_scalar = false;             // Its name alone stands for its first column.
};

// Where an expression stands, and what it may hold there.
struct Clause {
  enum Allows : std::uint8_t { kAggregates = 1, kWindows = 2, kSets = 4, kSubqueries = 8 };
  std::string_view name;  // As in "aggregate functions are not allowed in WHERE".
  int allows = kSubqueries;
};

inline constexpr Clause kOutputClause = {
    "SELECT", Clause::kAggregates | Clause::kWindows | Clause::kSets | Clause::kSubqueries};

struct SortTerm {
  Term term;
  bool is_descending = false;
  bool nulls_first = false;
};

// A call of an aggregate or a window function, in whose place the expression reads `slot`.
struct PendingCall {
  Slot slot = 0;
  const Routine* aggregate = nullptr;
  std::vector<Term> arguments = {};
  std::optional<Term> filter = {};
  bool is_distinct = false;
  std::vector<SortTerm> order = {};
  plan::Window::Function function = plan::Window::Function::kAggregate;
  plan::Window::FrameEnd frame_end = plan::Window::FrameEnd::kLastPeer;
};

struct PendingWindow {
  std::vector<Term> partition = {};
  std::vector<SortTerm> order = {};
  std::vector<PendingCall> calls = {};
};

// A call of a set-returning function in a select list.
struct PendingSet {
  plan::Expand::Call call;
  std::size_t nesting = 0;  // Of such calls in its arguments.
};

struct Scope {
  explicit Scope(Binder& shared) : binder(shared), first_slot(shared.next_slot()) {}
  // Of a query within `around`.
  static Scope Within(Scope& around);

  // 42712 if the name is taken. `aliases` rename its first columns.
  Result<void> AddRange(Range range, std::span<const std::string> aliases = {});
  // Of a kColumn.
  [[nodiscard]] Result<NamedSlot> FindColumn(const Node& column) const;
  // Whether this level has a column of the name.
  [[nodiscard]] bool HasColumn(std::string_view name) const;
  // Of a kStar.
  [[nodiscard]] Result<std::vector<NamedSlot>> ExpandStar(const Node& star) const;
  // Those that ranges [begin, end) show.
  [[nodiscard]] std::vector<NamedSlot> ShownColumns(std::size_t begin, std::size_t end) const;

  Binder& binder;
  Scope* outer = nullptr;
  CommonTableState* common_tables = nullptr;  // The innermost that it sees.
  Slot first_slot;
  Slot end_of_from = 0;  // The slots of its ranges lie in [first_slot, this).
  std::vector<Range> ranges;
  // What is being bound may not refer to the ranges before this one.
  std::size_t first_visible = 0;
  Clause clause = kOutputClause;
  bool forbids_columns = false;
  bool gives_records = false;  // Its outputs may be such, for the query around it.

  std::span<const WindowSyntax> named_windows;
  std::vector<PendingCall> aggregates;
  std::vector<PendingWindow> windows;
  std::vector<PendingSet> sets;
};

// `first` is the slot of its first column. `alias` may be empty.
Range RangeOfTable(const Definition& table, std::string_view alias, Slot first);

}  // namespace winnow::pg::binding
