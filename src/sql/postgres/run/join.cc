// Plans a join. The side that an order with a limit is about is probed, in that order, so that it
// can be a search. The other is read at once if it is small: one row becomes constants, and a few
// become a condition on the keys. A large table is looked up for each batch instead.
#include "sql/postgres/run/guards.h"
#include "sql/postgres/run/hash_join.h"
#include "sql/postgres/run/planner.h"
#include "sql/postgres/run/stages.h"
#include "sql/postgres/tables/definition.h"
#include "sql/postgres/types/array.h"

namespace winnow::pg::run {
namespace {

constexpr double kSmallTableRows = 1024;
// How much of the built side is read while the join is being opened.
constexpr std::size_t kSampledRowsMax = 16384;
constexpr std::size_t kSampledStepsMax = 64;

double ShareKept(std::span<const Term* const> conditions) {
  double share = 1;
  for (const Term* condition : conditions)
    share *= MeaningOf(*condition) == Meaning::kEqual ? 0.01 : 0.5;
  return share;
}

double EstimateRows(const Execution& execution, const Relation& relation) {
  constexpr double kUnknownRows = 100;
  const plan::Step& step = relation.step;
  if (const auto* scan = std::get_if<plan::Scan>(&step)) {
    return static_cast<double>(execution.ViewOf(*scan->table).live_rows());
  }
  if (const auto* values = std::get_if<plan::Values>(&step))
    return static_cast<double>(values->rows);
  if (relation.inputs.empty()) return kUnknownRows;
  double rows = 0;
  for (const Relation& input : relation.inputs) rows += EstimateRows(execution, input);
  if (const auto* filter = std::get_if<plan::Filter>(&step)) {
    Conditions conjuncts;
    AddConjuncts(filter->condition, conjuncts);
    return rows * ShareKept(conjuncts);
  }
  if (const auto* group = std::get_if<plan::Group>(&step))
    return group->keys.empty() ? 1 : rows / 2;
  if (const auto* limit = std::get_if<plan::Limit>(&step); limit != nullptr && limit->count) {
    const bool is_known =
        limit->count->kind == Term::Kind::kConstant && !limit->count->value.is_null();
    return std::min(rows,
                    is_known ? static_cast<double>(limit->count->value.integer()) : kUnknownRows);
  }
  return std::holds_alternative<plan::Expand>(step) ? rows * kUnknownRows : rows;
}

// Adds the conditions that each key of `side` is among those of the other side, which are `values`.
// Says whether it could for all of them.
Result<bool> AddKeyConditions(Scope& scope, std::span<const JoinKey> keys,
                              const Term* JoinKey::* side, const RowBatch& values,
                              Conditions& conditions) {
  bool has_all = true;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const Term& subject = *(keys[i].*side);
    const SqlType type = (&subject == keys[i].probed ? keys[i].built : keys[i].probed)->type;
    if (type.is_array || type.Is(TypeId::kInt2Vector)) {
      has_all = false;
      continue;
    }
    ArrayBuilder members(type);
    for (std::size_t row = 0; row < values.rows; ++row) {
      if (values.columns[i]->nulls[row] == 0) members.Add(Datum::Of(*values.columns[i], row));
    }
    Result<Value> array = members.Finish();
    has_all &= array.has_value();
    if (!array) continue;
    WINNOW_TRY(scope.Reserve(array->bytes().size()));
    Term condition{
        .kind = Term::Kind::kAny, .type = {TypeId::kBool}, .routine = keys[i].condition->routine};
    condition.arguments.push_back(subject);
    condition.arguments.push_back({.type = type.array(), .value = std::move(*array)});
    conditions.push_back(&scope.Keep(std::move(condition)));
  }
  return has_all;
}

// The rows of a join whose built side has turned out to be one row, which the scope has fixed.
class SingleRowJoin final : public Operator {
 public:
  SingleRowJoin(const SharedScope& scope, OwnedOperator probed, std::unique_ptr<JoinTable> table)
      : Operator(scope, probed->layout()), probed_(std::move(probed)), table_(std::move(table)) {}

 private:
  Result<bool> Step(RowBatch& rows) override { return probed_->Next(rows); }
  [[nodiscard]] Explanation Describe(const Explainer& /*explainer*/) const override {
    return {"Single Row Join", {}, {probed_->Explain(), table_->source().Explain()}};
  }

  OwnedOperator probed_;
  std::unique_ptr<JoinTable> table_;
};

class JoinPlanner {
 public:
  JoinPlanner(const SharedScope& scope, const Relation& relation, Request& request)
      : scope_(scope),
        relation_(relation),
        join_(std::get<plan::Join>(relation.step)),
        request_(request),
        is_inner_(join_.kind == plan::Join::Kind::kInner),
        is_full_(join_.kind == plan::Join::Kind::kFull),
        probed_{&relation.inputs[join_.kind == plan::Join::Kind::kRight ? 1 : 0]},
        built_{&relation.inputs[join_.kind == plan::Join::Kind::kRight ? 0 : 1]} {}

  Result<OwnedOperator> Open() {
    DeferDistances(*scope_, relation_, deferred_);
    PlaceConditions();
    ChooseSides();
    FindKeys();
    ListSlots();
    const bool can_look_up = CanLookUp();
    if (!can_look_up || (is_inner_ && !built_.request.conditions.empty())) {
      WINNOW_ASSIGN(OwnedOperator source, OpenRows(scope_, *built_.relation, built_.request));
      WINNOW_ASSIGN(table_, JoinTable::Of(scope_, std::move(source), keys_));
      if (is_inner_) WINNOW_TRY(Sample());
    }
    const bool is_known = table_ != nullptr && table_->is_complete();
    if (is_known && table_->rows().size() == 1 && !HasVaryingCondition()) return OpenWithOneRow();
    // Whether each row of the probed side gives at least one.
    bool is_lossless = !is_inner_ && !is_full_ && request_.conditions.empty();
    if (is_known && table_->rows().size() <= kSampledRowsMax) {
      WINNOW_ASSIGN(const RowBatch values, table_->KeyValues());
      WINNOW_ASSIGN(const bool has_all, AddKeyConditions(*scope_, keys_, &JoinKey::probed, values,
                                                         probed_.request.conditions));
      is_lossless =
          has_all && keys_.size() <= 1 && std::ranges::all_of(others_, [&](const Term* of) {
            return !Varies(*of) && IsOf(probed_, *of);
          });
      // The condition on the keys now guards those that were held back.
      if (is_lossless) {
        for (const Term* held : std::exchange(others_, {}))
          probed_.request.conditions.push_back(held);
      }
    }
    if (is_ordered_ && !is_lossless && OrderMayFail()) {
      is_ordered_ = false;
      probed_.request.slots.clear();
      ListSlots();
    }
    return OpenStreamed(can_look_up && !is_known, is_lossless);
  }

 private:
  struct Side {
    const Relation* relation;
    Request request = {};
  };

  [[nodiscard]] bool IsOf(const Side& side, std::span<const Slot> slots) const {
    return LiesWithin(*scope_, slots, relation_, *side.relation);
  }
  [[nodiscard]] bool IsOf(const Side& side, const Term& term) const {
    return IsOf(side, FreeSlots(term));
  }
  [[nodiscard]] bool HasVaryingCondition() const {
    return std::ranges::any_of(others_, [](const Term* of) { return Varies(*of); });
  }
  [[nodiscard]] std::vector<Slot> OrderSlots() const {
    return SlotsRead({.order = request_.order});
  }
  [[nodiscard]] bool OrderMayFail() const {
    return std::ranges::any_of(OrderSlots(), [&](Slot slot) {
      return MayFailForSomeRows(*scope_, TermOfSlot(*scope_, slot));
    });
  }
  [[nodiscard]] double Estimate(const Side& side) const {
    // Only a side that surely has one row is put at so few.
    const double rows = EstimateRows(scope_->execution(), *side.relation);
    return rows == 1 ? 1 : 2 + rows * ShareKept(side.request.conditions);
  }

  // In an outer join, WHERE may go to the side that is kept, and ON to the other. One that needs a
  // guard stays here and comes last, if anything here can reject rows.
  void PlaceConditions() {
    Conditions on;
    if (join_.condition) AddConjuncts(*join_.condition, on);
    Conditions where = std::exchange(request_.conditions, {});
    if (is_inner_) {
      for (const Term* condition : std::exchange(where, {})) on.push_back(condition);
    }
    const auto is_safe = [&](const Term* condition) { return !NeedsGuard(*scope_, *condition); };
    std::ranges::stable_partition(where, is_safe);
    std::ranges::stable_partition(on, is_safe);
    for (const Term* condition : where) {
      const bool may_move = !is_full_ && (request_.conditions.empty() || is_safe(condition));
      (may_move && IsOf(probed_, *condition) ? probed_.request : request_)
          .conditions.push_back(condition);
    }
    for (const Term* condition : on) {
      const bool may_move =
          !is_full_ && !Varies(*condition) && (others_.empty() || is_safe(condition));
      if (may_move && is_inner_ && IsOf(probed_, *condition)) {
        probed_.request.conditions.push_back(condition);
      } else if (may_move && IsOf(built_, *condition)) {
        built_.request.conditions.push_back(condition);
      } else {
        others_.push_back(condition);
      }
    }
  }

  void ChooseSides() {
    const std::vector<Slot> order = OrderSlots();
    const bool wants_order = !is_full_ && !order.empty() && request_.is_limited();
    is_ordered_ = wants_order && IsOf(probed_, order);
    if (!is_inner_ || is_ordered_) return;
    is_ordered_ = wants_order && IsOf(built_, order);
    // Small sides stay as they were written, which is then the order of the rows.
    const double probed = Estimate(probed_);
    const double built = Estimate(built_);
    const bool is_worth_it = built > kSmallTableRows || wants_order || probed == 1;
    if (is_ordered_ || (is_worth_it && probed < built)) std::swap(probed_, built_);
  }

  void FindKeys() {
    std::erase_if(others_, [&](const Term* condition) {
      if (MeaningOf(*condition) != Meaning::kEqual || Varies(*condition)) return false;
      const Term* left = condition->arguments.data();
      const Term* right = left + 1;
      if (!IsOf(probed_, *left) || !IsOf(built_, *right)) std::swap(left, right);
      if (!IsOf(probed_, *left) || !IsOf(built_, *right)) return false;
      keys_.push_back({condition, left, right});
      return true;
    });
  }

  [[nodiscard]] Conditions JoinConditions() const {
    Conditions conditions;
    for (const JoinKey& key : keys_) conditions.push_back(key.condition);
    conditions.insert(conditions.end(), others_.begin(), others_.end());
    return conditions;
  }

  void ListSlots() {
    if (is_ordered_) probed_.request.slots = OrderSlots();
    Request all = request_;
    for (const Term* condition : JoinConditions()) all.conditions.push_back(condition);
    OfferReads(*scope_, SlotsRead(all), [&](Slot slot) {
      if (HasSlot(probed_.request.slots, slot)) return true;
      if (HasSlot(deferred_, slot)) return false;
      const bool is_rank = !is_full_ && !Yields(relation_, slot) && IsRankSlot(*scope_, slot);
      for (Side* side : {&probed_, &built_}) {
        if (Yields(*side->relation, slot) ||
            (is_rank && (is_inner_ || side == &probed_) && IsOf(*side, std::span(&slot, 1)))) {
          AddSlot(side->request.slots, slot);
          return true;
        }
      }
      return false;
    });
  }

  [[nodiscard]] bool CanLookUp() const {
    if (is_full_ || keys_.empty()) return false;
    const bool is_few = (is_ordered_ || request_.order.empty()) && request_.is_limited();
    if (!is_few && Estimate(probed_) > kSmallTableRows) return false;
    Request peeked;
    const Relation& base = Absorb(*scope_, *built_.relation, peeked);
    const auto* scan = std::get_if<plan::Scan>(&base.step);
    if (scan == nullptr || EstimateRows(scope_->execution(), base) <= kSmallTableRows ||
        std::ranges::any_of(peeked.conditions, [](const Term* of) { return Varies(*of); })) {
      return false;
    }
    // Any column will do for a few batches, but each then costs a scan.
    return std::ranges::any_of(keys_, [&](const JoinKey& key) {
      const Term& read = Resolved(*scope_, *key.built);
      return read.kind == Term::Kind::kSlot &&
             (scan->table->key == read.slot - scan->first || Estimate(probed_) <= kSmallTableRows);
    });
  }

  Result<void> Sample() {
    for (std::size_t step = 0; step < kSampledStepsMax; ++step) {
      if (table_->is_complete() || table_->rows().size() > kSampledRowsMax) break;
      WINNOW_TRY(table_->Fill());
    }
    return {};
  }

  Result<OwnedOperator> OpenWithOneRow() {
    const SharedScope inner = Scope::Within(scope_);
    for (std::size_t i = 0; i < built_.request.slots.size(); ++i) {
      inner->Fix(built_.request.slots[i], table_->rows().columns()[i]->Get(0));
    }
    Request all = request_;
    all.conditions = probed_.request.conditions;
    for (const Term* condition : JoinConditions()) all.conditions.push_back(condition);
    request_.order.clear();
    WINNOW_ASSIGN(OwnedOperator rows, OpenRows(inner, *probed_.relation, std::move(all)));
    return std::make_unique<SingleRowJoin>(scope_, std::move(rows), std::move(table_));
  }

  Result<OwnedOperator> OpenStreamed(bool looks_up, bool is_lossless) {
    Request& probing = probed_.request;
    if (is_ordered_) probing.order = request_.order;
    if (is_lossless && (is_ordered_ || request_.order.empty())) probing.limit = request_.limit;
    if (!probing.limit && (is_ordered_ || (request_.order.empty() && !is_full_))) {
      probing.expected = request_.limit ? request_.limit : request_.expected;
      probing.is_relaxed = is_ordered_ && (request_.limit || request_.is_relaxed);
    }
    const bool must_sort_again = probing.is_relaxed && request_.limit;
    HashJoinPlan plan{nullptr, built_.request.slots, keys_, others_, !is_inner_, is_full_};
    WINNOW_ASSIGN(plan.probed, OpenRows(scope_, *probed_.relation, std::move(probing)));
    if (!looks_up) {
      plan.table = std::move(table_);
    } else {
      plan.look_up = [outer = scope_, built = built_, keys = keys_](const RowBatch& values) {
        return LookUp(Scope::Within(outer), built, keys, values);
      };
    }
    WINNOW_ASSIGN(OwnedOperator rows, OpenHashJoin(scope_, std::move(plan)));
    if (!must_sort_again) {
      if (is_ordered_) request_.order.clear();
      return rows;
    }
    WINNOW_ASSIGN(rows, Filtered(scope_, std::move(rows), std::exchange(request_.conditions, {})));
    return Limited(scope_, std::move(rows), 0, request_.limit, true);
  }

  static Result<std::unique_ptr<JoinTable>> LookUp(const SharedScope& scope, Side built,
                                                   std::span<const JoinKey> keys,
                                                   const RowBatch& values) {
    WINNOW_TRY(AddKeyConditions(*scope, keys, &JoinKey::built, values, built.request.conditions));
    WINNOW_ASSIGN(OwnedOperator source, OpenRows(scope, *built.relation, std::move(built.request)));
    return JoinTable::Of(scope, std::move(source), keys);
  }

  const SharedScope& scope_;
  const Relation& relation_;
  const plan::Join& join_;
  Request& request_;
  const bool is_inner_;
  const bool is_full_;
  Side probed_;  // Of a left or right join, the one that is kept.
  Side built_;
  bool is_ordered_ = false;  // The probed side gives the request's order.
  std::vector<JoinKey> keys_;
  Conditions others_;
  std::vector<Slot> deferred_;  // The sides yield these, but are not asked for them.
  std::unique_ptr<JoinTable> table_;
};

}  // namespace

Result<OwnedOperator> OpenJoin(const SharedScope& scope, const Relation& relation,
                               Request& request) {
  return JoinPlanner(scope, relation, request).Open();
}

}  // namespace winnow::pg::run
