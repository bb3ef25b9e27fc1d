#include "query/group_plan.h"

#include <algorithm>

#include "query/filter.h"

namespace winnow {
namespace {

// An evaluator keeps a batch for each.
std::size_t CountBatches(const Expression& expression) {
  std::size_t nodes = expression.kind == Expression::Kind::kConstant ? 0 : 1;
  for (const Expression& argument : expression.arguments) nodes += CountBatches(argument);
  return nodes;
}

Result<void> CheckGrouping(const Query& query) {
  using enum Aggregate::Kind;
  const Grouping& grouping = *query.grouping;
  const auto refuse = [](Type type, std::string_view what) {
    return Fail(ErrorCode::kInvalidInput, "a {} cannot be {}", NameOf(type), what);
  };
  if (grouping.rows_per_group == 0) {
    return Fail(ErrorCode::kInvalidInput, "a group must give at least one row");
  }
  for (const GroupKey& key : grouping.keys) {
    if (key.value.type == Type::kVector) return refuse(Type::kVector, "grouped by");
  }
  for (const auto& [kind, argument, collation] : grouping.aggregates) {
    const Type type = argument.type;
    if (kind >= kSum && kind <= kDeviation && HoldingOf(type) == Holding::kBytes) {
      return refuse(type, "summed");
    }
    if (kind == kConcat && type != Type::kString && type != Type::kJson && type != Type::kNull) {
      return refuse(type, "concatenated");
    }
  }
  for (const std::vector<SortKey>* order : {&query.order, &grouping.within}) {
    for (const SortKey& key : *order) {
      if (key.value.type <= Type::kString) continue;
      return Fail(ErrorCode::kInvalidInput, "rows cannot be ordered by a {}",
                  NameOf(key.value.type));
    }
  }
  return {};
}

bool ShowsRows(const Query& query) {
  std::vector<std::size_t> inputs;
  if (query.grouping->having) ListInputs(*query.grouping->having, inputs);
  for (const SortKey& key : query.order) ListInputs(key.value, inputs);
  for (const Expression& output : query.outputs) ListInputs(output, inputs);
  return std::ranges::any_of(inputs, [](std::size_t input) { return input < kFirstGroupInput; });
}

}  // namespace

Result<GroupPlan> GroupPlan::Of(const Schema& schema, const Query& query) {
  WINNOW_TRY(CheckGrouping(query));
  const Grouping& grouping = *query.grouping;
  const bool shows_rows = ShowsRows(query);
  if (shows_rows && grouping.keys.empty()) {
    return Fail(ErrorCode::kInvalidInput, "with no group keys, a result can use only aggregates");
  }
  GroupPlan plan{query, grouping, {Expression::Input(schema.key, schema.key_column().type)}};
  plan.keeps_rows = shows_rows || grouping.rows_per_group > 1;
  plan.weighs_rows = !plan.keeps_rows;
  for (const GroupKey& key : grouping.keys) {
    plan.has_set_keys |= key.value.type == Type::kIntSet;
    ListInputs(key.value, plan.key_inputs);
    plan.expression_nodes += CountBatches(key.value);
  }
  plan.inputs = plan.key_inputs;
  for (const Aggregate& aggregate : grouping.aggregates) {
    if (aggregate.kind == Aggregate::Kind::kCountRows) continue;
    plan.weighs_rows &= aggregate.kind != Aggregate::Kind::kConcat;
    ListInputs(aggregate.argument, plan.inputs);
    plan.expression_nodes += CountBatches(aggregate.argument);
  }
  for (const SortKey& key : grouping.within) plan.expression_nodes += CountBatches(key.value);

  std::vector<std::size_t> all = plan.inputs;
  if (query.filter) {
    ListInputs(*query.filter, all);
    plan.expression_nodes += CountBatches(*query.filter);
  }
  plan.filters_only_tallied = all.size() == 1;
  if (plan.weighs_rows && (all.size() == 1 || plan.inputs.size() == 1) && all[0] < kColumnsMax) {
    plan.tallied = all[0];
  }
  return plan;
}

std::vector<std::unique_ptr<Accumulator>> GroupPlan::NewAccumulators() const {
  using enum Aggregate::Kind;
  std::vector<std::unique_ptr<Accumulator>> all;
  for (const GroupKey& key : grouping.keys) {
    const bool folds = CollationFor(key.type(), key.collation) != Collation::kBinary;
    all.push_back(folds ? Accumulator::For(kMin, key.type(), Collation::kBinary) : nullptr);
  }
  for (const auto& [kind, argument, collation] : grouping.aggregates) {
    all.push_back(
        kind == kCountDistinct || kind == kConcat
            ? nullptr
            : Accumulator::For(kind, argument.type, CollationFor(argument.type, collation)));
  }
  return all;
}

}  // namespace winnow
