// WITH. Each use of a CTE binds its query anew, so the plan has no trace of it.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "sql/postgres/bind/select.h"

namespace winnow::pg::binding {

struct CommonTableState {
  // Of the use that is being bound, if any.
  enum class Phase : std::uint8_t { kIdle, kWhole, kFirstTerm, kRecursiveTerm };

  const CommonTable* syntax = nullptr;
  Scope* outer = nullptr;                // Of the query that declares it.
  CommonTableState* previous = nullptr;  // The next to search for a name.
  CommonTableState* sees = nullptr;      // The first that its own query searches.
  bool may_recurse = false;
  std::size_t number = 0;  // Among all of the statement's.
  std::size_t uses = 0;
  Phase phase = Phase::kIdle;
  std::size_t subqueries = 0;  // The binder's count, where that use is.

  // Of the recursive term.
  const std::vector<Output>* first_outputs = nullptr;
  std::uint32_t work_table = 0;
  bool is_read = false;
};

// Those of one WITH, which `scope` sees while this lives.
class CommonTables {
 public:
  explicit CommonTables(Scope& scope) : scope_(scope) {}

  Result<void> Declare(const With& with);
  // Binds those that nothing has used, for their errors and their parameters' types.
  Result<void> CheckUnused();

 private:
  Scope& scope_;
  std::vector<CommonTableState> states_;
};

// A CTE is computed where it is used, so one that calls a volatile function would give other rows
// each time that a part of the statement runs again. Make this before binding such a part.
class RepeatedPart {
 public:
  explicit RepeatedPart(const Binder& binder)
      : binder_(binder), tables_(binder.common_tables), uses_(binder.volatile_uses.size()) {}

  // Once it is bound: 0A000 if it has used one that was declared outside it.
  [[nodiscard]] Result<void> Check() const;

 private:
  const Binder& binder_;
  std::size_t tables_;
  std::size_t uses_;
};

// Null if there is none.
CommonTableState* FindCommonTable(const Scope& scope, std::string_view name);
// The outputs are slots, with the names that the CTE gives them.
Result<Selection> UseCommonTable(Binder& binder, CommonTableState& table, std::uint32_t position);

// 42P19 if these rows, which are about to be aggregated, come from a work table.
Result<void> CheckAggregatesOfRecursion(const Relation& rows);

}  // namespace winnow::pg::binding
