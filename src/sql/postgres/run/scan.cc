#include "sql/postgres/run/scan.h"

#include "query/knn.h"
#include "sql/postgres/run/nearest.h"

namespace winnow::pg::run {
namespace {

// One query of the engine.
class TableScan final : public Operator {
 public:
  // `note` is for EXPLAIN.
  static Result<OwnedOperator> Open(const SharedScope& scope, std::unique_ptr<TableQuery> table,
                                    Query query, std::string note) {
    WINNOW_ASSIGN(std::unique_ptr<Cursor> cursor, table->Open(std::move(query)));
    return std::make_unique<TableScan>(scope, std::move(table), std::move(cursor), std::move(note));
  }

  TableScan(const SharedScope& scope, std::unique_ptr<TableQuery> table,
            std::unique_ptr<Cursor> cursor, std::string note)
      : Operator(scope, table->request().slots),
        table_(std::move(table)),
        cursor_(std::move(cursor)),
        note_(std::move(note)) {}

 private:
  Result<bool> Step(RowBatch& rows) override { return cursor_->Next(rows); }

  [[nodiscard]] Explanation Describe(const Explainer& explainer) const override {
    std::vector<std::string> details;
    if (!note_.empty()) details.push_back(note_);
    return table_->Describe(explainer, table_->ScanTitle(), std::move(details), cursor_.get());
  }

  std::unique_ptr<TableQuery> table_;
  std::unique_ptr<Cursor> cursor_;
  std::string note_;
};

// Whether few enough of the nearest rows may be read for a search to be better than a sort.
bool SuitsSearch(const Request& request, const SearchSettings& settings) {
  if (request.order.empty()) return false;
  if (request.limit) return *request.limit != 0 && *request.limit <= kKMax;
  return request.expected ||
         (request.is_cursor && settings.iteration != SearchSettings::Iteration::kOff);
}

std::optional<winnow::Aggregate::Kind> EngineKindOf(const Execution& execution,
                                                    const plan::AggregateCall& call) {
  using Kind = winnow::Aggregate::Kind;
  const std::string_view name = call.aggregate->name;
  if (call.filter || call.arguments.size() > 1) return std::nullopt;
  if (call.arguments.empty())
    return name == "count" ? std::optional(Kind::kCountRows) : std::nullopt;
  const SqlType type = execution.TypeOf(call.arguments[0]);
  if (name == "count" && !call.is_distinct && HeldAs(type) <= Type::kJson) return Kind::kCount;
  if (!ComparesAsHeld(type)) return std::nullopt;
  if (name == "count") return Kind::kCountDistinct;
  if (name == "min") return Kind::kMin;
  if (name == "max") return Kind::kMax;
  if (name == "sum" && !call.is_distinct && (type.Is(TypeId::kInt2) || type.Is(TypeId::kInt4))) {
    return Kind::kSum;
  }
  return std::nullopt;
}

}  // namespace

Result<OwnedOperator> OpenScan(const SharedScope& scope, const Relation& relation,
                               Request& request) {
  Request left{request.slots};
  WINNOW_ASSIGN(auto table, TableQuery::Of(scope, std::get<plan::Scan>(relation.step),
                                           std::exchange(request, std::move(left))));
  const Request& asked = table->request();
  if (SuitsSearch(asked, scope->execution().context().search())) {
    WINNOW_ASSIGN(const std::optional<NearestPlan> plan, PlanNearest(*table));
    if (plan) return OpenNearest(scope, std::move(table), *plan);
  }
  std::string note;
  if (scope->execution().explainer() != nullptr && !asked.order.empty()) {
    WINNOW_ASSIGN(const auto distance, AsDistance(*table, TermOfSlot(*scope, asked.order[0].slot)));
    if (distance) note = "Search: exact scan of every vector";
    if (table->has_stray_vectors()) note += ", as some have no codes of this dimension";
  }
  WINNOW_ASSIGN(Query query, table->Selected());
  query.limit = asked.limit;
  return TableScan::Open(scope, std::move(table), std::move(query), std::move(note));
}

Result<OwnedOperator> OpenEngineGroups(const SharedScope& scope, const Relation& input,
                                       const std::vector<Slot>& keys,
                                       std::span<const plan::AggregateCall* const> calls) {
  const Execution& execution = scope->execution();
  Request request{keys};
  const auto* scan = std::get_if<plan::Scan>(&Absorb(*scope, input, request).step);
  if (scan == nullptr || (keys.empty() && calls.empty()) ||
      std::ranges::any_of(request.conditions, [](const Term* of) { return Varies(*of); }) ||
      !std::ranges::all_of(keys, [&](Slot key) { return ComparesAsHeld(execution.TypeOf(key)); }) ||
      !std::ranges::all_of(
          calls, [&](const auto* of) { return EngineKindOf(execution, *of).has_value(); })) {
    return nullptr;
  }
  request.order.clear();
  for (const plan::AggregateCall* call : calls) request.slots.push_back(call->slot);
  WINNOW_ASSIGN(auto table, TableQuery::Of(scope, *scan, std::move(request)));
  WINNOW_ASSIGN(Query query, table->Filtered());
  Grouping& grouping = query.grouping.emplace();
  for (const Slot key : keys) {
    WINNOW_ASSIGN(Expression value, table->LowerSlot(key));
    query.outputs.push_back(GroupInput(query.outputs.size(), value.type));
    grouping.keys.push_back({std::move(value)});
  }
  for (const plan::AggregateCall* call : calls) {
    winnow::Aggregate aggregate{EngineKindOf(execution, *call).value(), {}};
    if (!call->arguments.empty()) {
      WINNOW_ASSIGN(aggregate.argument, table->LowerSlot(call->arguments[0]));
    }
    query.outputs.push_back(GroupInput(query.outputs.size(), aggregate.type()));
    grouping.aggregates.push_back(std::move(aggregate));
  }
  if (!table->is_shareable()) return nullptr;
  std::string note;
  if (const Explainer* explainer = execution.explainer()) {
    note = keys.empty() ? "Aggregate: all rows" : "Group Key: " + explainer->Print(keys);
  }
  return TableScan::Open(scope, std::move(table), std::move(query), std::move(note));
}

}  // namespace winnow::pg::run
