// What the operators of one running statement share.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <tuple>
#include <vector>

#include "sql/postgres/bind/bind.h"
#include "sql/postgres/run/explanation.h"

namespace winnow::pg {

class Execution {
 public:
  using SubqueryValues = std::map<std::tuple<const Relation*, Term::Kind, Slot>, Value>;

  // `bound` is null for an expression that stands alone.
  Execution(std::shared_ptr<const Bound> bound, std::span<const Value> parameters, Context& context)
      : bound_(std::move(bound)),
        parameters_(parameters.begin(), parameters.end()),
        context_(context),
        queries_(context.for_queries()),
        memory_(queries_.memory, MemoryUse::kQueries) {}

  Result<void> ReadTables();

  [[nodiscard]] const Bound& bound() const { return *bound_; }
  [[nodiscard]] const Value& parameter(std::size_t number) const { return parameters_[number]; }
  [[nodiscard]] Context& context() const { return context_; }
  [[nodiscard]] const QueryContext& queries() const { return queries_; }
  [[nodiscard]] SqlType TypeOf(Slot slot) const { return bound_->slot_types[slot]; }
  [[nodiscard]] const TableView& ViewOf(const Definition& table) const;
  // Listed on first use.
  Result<const std::vector<Row>*> RowsOf(const VirtualTable& table);

  // Of the subqueries that read nothing of a query around them, which run once.
  SubqueryValues& subquery_values() { return subquery_values_; }
  // For what lasts as long as the statement.
  Result<void> Reserve(std::size_t bytes) {
    return memory_.Resize(memory_.bytes() + bytes, "the statement");
  }

  // Null unless the statement is being explained.
  [[nodiscard]] run::Explainer* explainer() const { return explainer_.get(); }
  void StartExplaining(bool analyzes) {
    explainer_ = std::make_unique<run::Explainer>(*bound_, context_, analyzes);
  }

 private:
  std::shared_ptr<const Bound> bound_;
  std::vector<Value> parameters_;
  Context& context_;
  QueryContext queries_;
  Reservation memory_;
  std::vector<TableView> views_;
  std::map<const VirtualTable*, std::vector<Row>> virtual_rows_;
  SubqueryValues subquery_values_;
  std::unique_ptr<run::Explainer> explainer_;
};

namespace run {

class RowStore;  // run/row_store.h
class Scope;
using SharedScope = std::shared_ptr<Scope>;

// One opening of a relation: the slots that are fixed for it, such as those of an outer row, and
// whatever its expressions point at.
class Scope {
 public:
  explicit Scope(std::shared_ptr<Execution> execution)
      : execution_(std::move(execution)),
        memory_(execution_->queries().memory, MemoryUse::kQueries) {}
  // It has all that `outer` has.
  static SharedScope Within(SharedScope outer);

  [[nodiscard]] Execution& execution() const { return *execution_; }
  [[nodiscard]] const std::shared_ptr<Execution>& shared_execution() const { return execution_; }

  void Fix(Slot slot, Value value) { values_[slot] = std::move(value); }
  // An operator whose input lacks the slot computes it by `term`, unless it is fixed.
  void Define(Slot slot, const Term& term) { definitions_.emplace_back(slot, &term); }
  // These give null if there is none.
  [[nodiscard]] const Value* ValueOf(Slot slot) const;
  [[nodiscard]] const Term* DefinitionOf(Slot slot) const;

  void SetWorkTable(std::uint32_t number, std::shared_ptr<const RowStore> rows);
  [[nodiscard]] std::shared_ptr<const RowStore> WorkTable(std::uint32_t number) const;

  // Both of these last as long as the scope.
  template <class T>
  const T& Keep(T object) {
    auto kept = std::make_shared<const T>(std::move(object));
    kept_.push_back(kept);
    return *kept;
  }
  Result<void> Reserve(std::size_t bytes) {
    return memory_.Resize(memory_.bytes() + bytes, "the statement's expressions");
  }

 private:
  std::shared_ptr<Execution> execution_;
  SharedScope outer_;
  std::map<Slot, Value> values_;
  std::vector<std::pair<Slot, const Term*>> definitions_;
  std::uint32_t work_number_ = 0;
  std::shared_ptr<const RowStore> work_rows_;
  std::vector<std::shared_ptr<const void>> kept_;
  Reservation memory_;
};

}  // namespace run
}  // namespace winnow::pg
