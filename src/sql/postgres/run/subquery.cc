#include "sql/postgres/run/subquery.h"

#include "sql/postgres/run/planner.h"
#include "sql/postgres/types/array.h"
#include "sql/postgres/types/errors.h"

namespace winnow::pg::run {
namespace {

Result<OwnedOperator> OpenSubquery(const SharedScope& scope, const Term& term) {
  Request request;
  if (term.kind != Term::Kind::kExists) request.slots = {term.slot};
  if (term.kind != Term::Kind::kArrayOf) request.limit = term.kind == Term::Kind::kExists ? 1 : 2;
  return OpenRows(scope, *term.query, std::move(request));
}

Result<Value> CollectArray(Operator& source, const Term& term, const QueryContext& queries) {
  Reservation memory(queries.memory, MemoryUse::kQueries);
  ArrayBuilder array(term.type);
  RowBatch rows;
  for (bool more = true; more;) {
    WINNOW_ASSIGN(more, source.Next(rows));
    for (std::size_t i = 0; i < rows.rows; ++i) array.Add(Datum::Of(*rows.columns[0], i));
    WINNOW_TRY(memory.Resize(2 * array.bytes(), "a subquery's rows"));
  }
  return array.Finish();
}

Result<Value> ValueOfSubquery(Operator& source, const Term& term, const QueryContext& queries) {
  if (term.kind == Term::Kind::kArrayOf) return CollectArray(source, term, queries);
  Value value = term.kind == Term::Kind::kExists ? Value::Bool(false) : Value();
  std::size_t count = 0;
  RowBatch rows;
  for (bool more = true; more;) {
    WINNOW_ASSIGN(more, source.Next(rows));
    if (rows.rows == 0) continue;
    if (term.kind == Term::Kind::kExists) return Value::Bool(true);
    count += rows.rows;
    if (count > 1) {
      return Raise("21000", "more than one row returned by a subquery used as an expression");
    }
    value = rows.columns[0]->Get(0);
  }
  return value;
}

}  // namespace

Result<Value> RunSubqueryOnce(const std::shared_ptr<Execution>& execution, const Term& term) {
  auto& values = execution->subquery_values();
  const std::tuple name(term.query.get(), term.kind, term.slot);
  if (const auto known = values.find(name); known != values.end()) return known->second;
  WINNOW_ASSIGN(const OwnedOperator source, OpenSubquery(std::make_shared<Scope>(execution), term));
  WINNOW_ASSIGN(Value value, ValueOfSubquery(*source, term, execution->queries()));
  if (Explainer* explainer = execution->explainer()) explainer->AddSubquery(source->Explain());
  WINNOW_TRY(execution->Reserve(value.bytes().size()));
  return values.emplace(name, std::move(value)).first->second;
}

RowFunction SubqueryFunction(std::shared_ptr<Execution> execution, const Term& term,
                             std::vector<Slot> outer) {
  return [shared = std::move(execution), &term,
          slots = std::move(outer)](std::span<const Datum> arguments) -> Result<Value> {
    const auto scope = std::make_shared<Scope>(shared);
    for (std::size_t i = 0; i < slots.size(); ++i) {
      scope->Fix(slots[i], arguments[i].Copy(HeldAs(shared->TypeOf(slots[i]))));
    }
    WINNOW_ASSIGN(const OwnedOperator source, OpenSubquery(scope, term));
    return ValueOfSubquery(*source, term, shared->queries());
  };
}

}  // namespace winnow::pg::run
