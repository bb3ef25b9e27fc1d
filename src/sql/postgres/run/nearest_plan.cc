#include "sql/postgres/run/nearest_plan.h"

#include <charconv>
#include <cmath>

#include "query/knn.h"
#include "query/vector_gaps.h"
#include "vector/distance.h"

namespace winnow::pg::run {
namespace {

std::optional<Metric> MetricOf(const Term& call) {
  const SqlType type = call.arguments[0].type;
  if (!type.Is(TypeId::kVector) && !type.Is(TypeId::kHalfvec)) return std::nullopt;
  switch (call.routine->meaning) {
    case Meaning::kL2Distance:
      return Metric::kL2;
    case Meaning::kNegatedInnerProduct:
    case Meaning::kInnerProduct:
      return Metric::kInnerProduct;
    case Meaning::kCosineDistance:
      return Metric::kCosine;
    default:
      return std::nullopt;
  }
}

// Whether it is the same finite float8 for all rows.
Result<bool> IsFixedNumber(TableQuery& table, const Term& term) {
  if (!term.type.Is(TypeId::kFloat8) || table.Reads(term)) return false;
  WINNOW_ASSIGN(const Value* value, table.ConstantOf(term));
  return value != nullptr && !value->is_null() && std::isfinite(value->real());
}

bool HasGraph(const TableQuery& table, std::size_t place, Metric metric) {
  const std::optional<VectorIndex>& index = table.view().schema().columns[place].index;
  return index && index->has_graph && index->metric == metric;
}

// One with a graph for the metric, or else any that has codes.
Result<std::optional<std::size_t>> FindSearchedColumn(const TableQuery& table, const Term& stored,
                                                      Metric metric) {
  std::optional<std::size_t> found;
  if (const std::optional<std::size_t> column = table.ColumnOf(stored)) {
    const std::size_t place = table.table().columns[*column].place;
    if (HasGraph(table, place, metric)) return place;
    if (table.view().schema().columns[place].index) found = place;
  }
  for (const HiddenColumn& hidden : table.table().hidden) {
    if (hidden.kind != HiddenColumn::Kind::kVector) continue;
    const bool has_graph = HasGraph(table, hidden.place, metric);
    if (found && !has_graph) continue;
    WINNOW_ASSIGN(const bool holds, table.Holds(hidden, stored));
    if (holds && has_graph) return hidden.place;
    if (holds) found = hidden.place;
  }
  return found;
}

std::uint32_t ListsOf(const IndexDefinition& index) {
  std::uint32_t lists = 100;
  for (const auto& [name, value] : index.options) {
    if (name == "lists") std::from_chars(value.data(), value.data() + value.size(), lists);
  }
  return lists;
}

void SetEffort(const TableQuery& table, NearestPlan& plan) {
  constexpr std::uint32_t kLeastBeam = 32;
  constexpr std::uint32_t kBeamPerProbe = 8;
  const SearchSettings& settings = table.scope().execution().context().search();
  plan.options.exact = !settings.uses_indexes || !HasGraph(table, plan.place, plan.metric);
  if (plan.options.exact) return;
  plan.index = table.IndexAt(plan.place);
  if (plan.index == nullptr || plan.index->method != IndexMethod::kIvfflat) {
    if (settings.ef_search != 0) plan.options.ef = settings.ef_search;
  } else if (settings.probes != 0 && settings.probes >= ListsOf(*plan.index)) {
    plan.options.exact = true;
  } else if (settings.probes != 0) {
    plan.options.ef = kLeastBeam + kBeamPerProbe * settings.probes;
  }
}

}  // namespace

Result<std::optional<DistanceTerm>> AsDistance(TableQuery& table, const Term& term) {
  bool rises = true;
  for (const Term* part = &Resolved(table.scope(), term);;) {
    const Meaning meaning = MeaningOf(*part);
    if (IsDistanceCall(*part)) {
      return DistanceTerm{part, rises != (meaning == Meaning::kInnerProduct)};
    }
    if (meaning != Meaning::kNegate && meaning != Meaning::kSubtract) return std::nullopt;
    std::size_t moving = 0;
    if (meaning == Meaning::kSubtract) {
      moving = table.Reads(part->arguments[0]) ? 0 : 1;
      WINNOW_ASSIGN(const bool is_fixed, IsFixedNumber(table, part->arguments[1 - moving]));
      if (!is_fixed) return std::nullopt;
    }
    rises ^= meaning == Meaning::kNegate || moving == 1;
    part = &Resolved(table.scope(), part->arguments[moving]);
  }
}

Result<std::optional<NearestPlan>> PlanNearest(TableQuery& table) {
  const plan::SortKey& first = table.request().order[0];
  WINNOW_ASSIGN(const auto order, AsDistance(table, TermOfSlot(table.scope(), first.slot)));
  if (!order || order->rises == first.is_descending) return std::nullopt;
  const std::optional<Metric> metric = MetricOf(*order->call);
  if (!metric) return std::nullopt;

  const std::vector<Term>& sides = order->call->arguments;
  const std::size_t stored = table.ColumnOf(sides[0]) || table.Reads(sides[0]) ? 0 : 1;
  WINNOW_ASSIGN(auto place, FindSearchedColumn(table, sides[stored], *metric));
  const std::optional<std::size_t> column = table.ColumnOf(sides[stored]);
  if (!place && !column) return std::nullopt;
  const Term& target = Resolved(table.scope(), sides[1 - stored]);
  WINNOW_ASSIGN(const Value* vector, table.ConstantOf(target));
  // A scan gives what SQL does for any other vector: an error, NULL or NaN.
  if (vector == nullptr || vector->is_null() ||
      (metric == Metric::kCosine && HasNoDirection(SquaredNorm(vector->floats())))) {
    return std::nullopt;
  }
  if (!place) {
    WINNOW_ASSIGN(place, table.AddDimensionColumn(table.table().columns[*column].place,
                                                  vector->floats().size()));
  }
  if (!place || !CheckQueryVector(table.view().schema().columns[*place], vector->floats())) {
    return std::nullopt;
  }
  NearestPlan plan{*order, *metric, *place, &target, vector, nullptr, {}};
  SetEffort(table, plan);
  return plan;
}

Result<bool> BoundsDistance(TableQuery& table, const NearestPlan& plan, const Term& condition) {
  const Meaning meaning = MeaningOf(condition);
  if (meaning < Meaning::kLess || meaning > Meaning::kGreaterOrEqual) return false;
  const std::size_t moving = table.Reads(condition.arguments[0]) ? 0 : 1;
  WINNOW_ASSIGN(const auto distance, AsDistance(table, condition.arguments[moving]));
  if (!distance || !AreAlike(table.scope(), *distance->call, *plan.order.call)) return false;
  const bool wants_less = (meaning <= Meaning::kLessOrEqual) == (moving == 0);
  if (wants_less != distance->rises) return false;
  // NaN is greater than any number.
  if (!wants_less && plan.metric == Metric::kCosine &&
      FindVectorGaps(table.view(), table.view().schema().columns[plan.place]).has_zeros) {
    return false;
  }
  return IsFixedNumber(table, condition.arguments[1 - moving]);
}

}  // namespace winnow::pg::run
