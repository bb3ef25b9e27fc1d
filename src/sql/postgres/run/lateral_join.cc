// A join whose right side is opened again for each row of the left.
#include "sql/postgres/run/planner.h"

namespace winnow::pg::run {
namespace {

class LateralJoin final : public Operator {
 public:
  LateralJoin(const SharedScope& scope, std::vector<Slot> slots, const Relation& relation,
              OwnedOperator left, std::vector<Slot> fixed, Request right)
      : Operator(scope, std::move(slots)),
        right_relation_(relation.inputs[1]),
        keeps_left_(std::get<plan::Join>(relation.step).kind == plan::Join::Kind::kLeft),
        left_(std::move(left)),
        fixed_(std::move(fixed)),
        right_request_(std::move(right)),
        made_(execution(), right_request_.slots) {}

  // So that EXPLAIN can show the right side, whose plan depends on the row.
  Result<void> OpenFirst() {
    while (batch_.rows == 0 && has_more_) {
      WINNOW_ASSIGN(has_more_, left_->Next(batch_));
    }
    return batch_.rows == 0 ? Result<void>() : OpenRight();
  }

 private:
  Result<bool> Step(RowBatch& rows) override {
    constexpr std::size_t kRightStepsMax = 16;
    if (row_ == batch_.rows) {
      WINNOW_ASSIGN(has_more_, left_->Next(batch_));
      row_ = 0;
    }
    made_.Clear();
    places_.clear();
    for (std::size_t step = 0; step < kRightStepsMax && row_ < batch_.rows && !made_.is_full();
         ++step) {
      WINNOW_TRY(StepRight());
    }
    if (!places_.empty()) {
      gatherer_.Gather(batch_.columns, places_, rows);
      made_.Give(rows);
    }
    return has_more_ || row_ < batch_.rows;
  }

  Result<void> OpenRight() {
    const SharedScope inner = Scope::Within(scope());
    for (std::size_t i = 0; i < batch_.columns.size(); ++i) {
      const Slot slot = left_->layout()[i];
      if (HasSlot(fixed_, slot)) inner->Fix(slot, batch_.columns[i]->Get(row_));
    }
    right_ = nullptr;
    WINNOW_ASSIGN(right_, OpenRows(inner, right_relation_, right_request_));
    is_right_open_ = true;
    has_matched_ = false;
    return {};
  }

  Result<void> StepRight() {
    if (!is_right_open_) WINNOW_TRY(OpenRight());
    WINNOW_ASSIGN(is_right_open_, right_->Next(right_rows_));
    has_matched_ |= right_rows_.rows != 0;
    const bool is_padded = keeps_left_ && !is_right_open_ && !has_matched_;
    for (std::size_t row = 0; row < (is_padded ? 1 : right_rows_.rows); ++row) {
      for (std::size_t i = 0; i < right_request_.slots.size(); ++i) {
        made_.Copy(i, is_padded ? Datum() : Datum::Of(*right_rows_.columns[i], row));
      }
      made_.EndRow();
      places_.push_back(row_);
    }
    if (!is_right_open_) ++row_;
    return {};
  }

  [[nodiscard]] Explanation Describe(const Explainer& /*explainer*/) const override {
    Explanation own{keeps_left_ ? "Lateral Left Join" : "Lateral Join", {}, {left_->Explain()}};
    if (right_ != nullptr) own.inputs.push_back(right_->Explain());
    return own;
  }

  const Relation& right_relation_;
  bool keeps_left_;
  OwnedOperator left_;
  std::vector<Slot> fixed_;
  Request right_request_;
  BatchMaker made_;
  RowBatch batch_;
  bool has_more_ = true;
  std::uint32_t row_ = 0;
  OwnedOperator right_;
  bool is_right_open_ = false;
  bool has_matched_ = false;
  RowBatch right_rows_;
  std::vector<std::uint32_t> places_;
  Gatherer gatherer_;
};

}  // namespace

Result<OwnedOperator> OpenLateralJoin(const SharedScope& scope, const Relation& relation,
                                      Request& request) {
  const auto& join = std::get<plan::Join>(relation.step);
  const Relation& left_side = relation.inputs[0];
  const Relation& right_side = relation.inputs[1];
  Request left;
  Request right;
  if (join.condition) AddConjuncts(*join.condition, right.conditions);
  for (const Term* condition : std::exchange(request.conditions, {})) {
    const bool is_of_left = LiesWithin(*scope, FreeSlots(*condition), relation, left_side);
    (is_of_left                              ? left
     : join.kind == plan::Join::Kind::kInner ? right
                                             : request)
        .conditions.push_back(condition);
  }
  std::vector<Slot> read = SlotsRead(right);
  for (const Slot slot : FreeSlots(right_side)) AddSlot(read, slot);
  OfferReads(*scope, read, [&](Slot slot) {
    if (Yields(left_side, slot)) AddSlot(left.slots, slot);
    return Yields(relation, slot);
  });
  std::vector<Slot> fixed = left.slots;
  OfferReads(*scope, SlotsRead(request), [&](Slot slot) {
    if (!Yields(relation, slot)) {
      if (!IsRankSlot(*scope, slot)) return false;
      const bool is_of_left = LiesWithin(*scope, std::span(&slot, 1), relation, left_side);
      if (is_of_left) AddSlot(left.slots, slot);
      return is_of_left;
    }
    AddSlot(Yields(left_side, slot) ? left.slots : right.slots, slot);
    return true;
  });
  std::vector<Slot> layout = left.slots;
  layout.insert(layout.end(), right.slots.begin(), right.slots.end());
  WINNOW_ASSIGN(OwnedOperator rows, OpenRows(scope, left_side, std::move(left)));
  auto joined = std::make_unique<LateralJoin>(scope, std::move(layout), relation, std::move(rows),
                                              std::move(fixed), std::move(right));
  if (scope->execution().explainer() != nullptr) WINNOW_TRY(joined->OpenFirst());
  return joined;
}

}  // namespace winnow::pg::run
