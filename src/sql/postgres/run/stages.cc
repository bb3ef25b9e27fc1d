#include "sql/postgres/run/stages.h"

#include "expr/build.h"
#include "sql/postgres/run/lowering.h"
#include "sql/postgres/run/row_store.h"

namespace winnow::pg::run {
namespace {

class FilterStage final : public Operator {
 public:
  FilterStage(const SharedScope& scope, OwnedOperator input, Conditions conditions, Expression test)
      : Operator(scope, input->layout()),
        input_(std::move(input)),
        conditions_(std::move(conditions)),
        test_(build::List(std::move(test))) {}

 private:
  Result<bool> Step(RowBatch& rows) override {
    WINNOW_ASSIGN(const bool more, input_->Next(batch_));
    if (batch_.rows == 0) return more;
    WINNOW_TRY(test_.Evaluate(batch_, stop(), truth_));
    ListTrueRows(*truth_.columns[0], places_);
    gatherer_.Keep(batch_, places_, rows);
    return more;
  }

  [[nodiscard]] Explanation Describe(const Explainer& explainer) const override {
    return {"Filter", {"Condition: " + explainer.Print(conditions_)}, {input_->Explain()}};
  }

  OwnedOperator input_;
  Conditions conditions_;
  Evaluators test_;
  RowBatch batch_;
  RowBatch truth_;
  std::vector<std::uint32_t> places_;
  Gatherer gatherer_;
};

// It takes fewer rows at a time if their values are large.
class ComputeStage final : public Operator {
 public:
  // Under `goes_by_row`, all the values of a row are computed before any of the next.
  ComputeStage(const SharedScope& scope, OwnedOperator input, std::vector<Slot> slots,
               std::vector<Expression> values, bool goes_by_row)
      : Operator(scope, std::move(slots)),
        input_(std::move(input)),
        values_(std::move(values)),
        goes_by_row_(goes_by_row) {}

 private:
  Result<bool> Step(RowBatch& rows) override {
    if (next_ == batch_.rows) {
      WINNOW_ASSIGN(has_more_, input_->Next(batch_));
      next_ = 0;
    }
    if (next_ < batch_.rows) WINNOW_TRY(goes_by_row_ ? ComputeByRow(rows) : ComputeSome(rows));
    return has_more_ || next_ < batch_.rows;
  }

  Result<void> Compute(std::size_t count, RowBatch& values) {
    next_ += count;
    if (count == batch_.rows) return values_.Evaluate(batch_, stop(), values);
    some_.columns.clear();
    gatherer_.GatherRange(batch_.columns, next_ - count, next_, some_);
    return values_.Evaluate(some_, stop(), values);
  }

  Result<void> ComputeSome(RowBatch& rows) {
    WINNOW_TRY(Compute(std::min(step_rows_, batch_.rows - next_), rows));
    std::size_t bytes = 1;
    for (const Batch* column : rows.columns) {
      if (HoldingOf(column->type) != Holding::kBytes) continue;
      for (const std::string_view value : column->bytes) bytes += value.size();
    }
    step_rows_ = std::clamp<std::size_t>(rows.rows * 4 * kStepBytes / bytes, 1,
                                         std::min(8 * step_rows_, 4 * kStepRows));
    return {};
  }

  Result<void> ComputeByRow(RowBatch& rows) {
    if (!made_) made_.emplace(execution(), layout());
    made_->Clear();
    RowBatch one;
    while (next_ < batch_.rows && !made_->is_full()) {
      WINNOW_TRY(Compute(1, one));
      for (std::size_t i = 0; i < one.columns.size(); ++i)
        made_->Copy(i, Datum::Of(*one.columns[i], 0));
      made_->EndRow();
    }
    made_->Give(rows);
    return {};
  }

  [[nodiscard]] Explanation Describe(const Explainer& /*explainer*/) const override {
    return input_->Explain();
  }

  OwnedOperator input_;
  Evaluators values_;
  bool goes_by_row_;
  RowBatch batch_;
  bool has_more_ = true;
  std::size_t next_ = 0;
  std::size_t step_rows_ = 128;
  RowBatch some_;
  Gatherer gatherer_;
  std::optional<BatchMaker> made_;
};

class LimitStage final : public Operator {
 public:
  LimitStage(const SharedScope& scope, OwnedOperator input, std::uint64_t offset,
             std::uint64_t count, bool is_shown)
      : Operator(scope, input->layout()),
        input_(std::move(input)),
        to_skip_(offset),
        to_give_(count),
        is_shown_(is_shown) {}

 private:
  Result<bool> Step(RowBatch& rows) override {
    if (to_give_ == 0) return false;
    WINNOW_ASSIGN(const bool more, input_->Next(rows));
    const std::size_t begin = std::min<std::uint64_t>(to_skip_, rows.rows);
    const std::size_t count = std::min<std::uint64_t>(to_give_, rows.rows - begin);
    to_skip_ -= begin;
    to_give_ -= count;
    if (count != rows.rows) {
      gatherer_.GatherRange(std::exchange(rows.columns, {}), begin, begin + count, rows);
    }
    return more && to_give_ != 0;
  }

  [[nodiscard]] Explanation Describe(const Explainer& /*explainer*/) const override {
    return is_shown_ ? Explanation{"Limit", {}, {input_->Explain()}} : input_->Explain();
  }

  OwnedOperator input_;
  std::uint64_t to_skip_;
  std::uint64_t to_give_;
  bool is_shown_;
  Gatherer gatherer_;
};

class DistinctStage final : public Operator {
 public:
  DistinctStage(const SharedScope& scope, OwnedOperator input, std::vector<Slot> keys)
      : Operator(scope, input->layout()),
        input_(std::move(input)),
        keys_(std::move(keys)),
        packer_(execution(), layout(), keys_),
        seen_(execution(), "DISTINCT") {}

 private:
  Result<bool> Step(RowBatch& rows) override {
    WINNOW_ASSIGN(const bool more, input_->Next(batch_));
    places_.clear();
    for (std::uint32_t row = 0; row < batch_.rows; ++row) {
      if (seen_.Add(packer_.Pack(batch_.columns, row)).second) places_.push_back(row);
    }
    WINNOW_TRY(seen_.Account());
    gatherer_.Keep(batch_, places_, rows);
    return more;
  }

  [[nodiscard]] Explanation Describe(const Explainer& explainer) const override {
    return {"Unique", {"Key: " + explainer.Print(keys_)}, {input_->Explain()}};
  }

  OwnedOperator input_;
  std::vector<Slot> keys_;
  KeyPacker packer_;
  KeyNumbers seen_;
  RowBatch batch_;
  std::vector<std::uint32_t> places_;
  Gatherer gatherer_;
};

class SortStage final : public Operator {
 public:
  SortStage(const SharedScope& scope, OwnedOperator input, std::vector<plan::SortKey> order,
            std::uint64_t limit)
      : Operator(scope, input->layout()),
        input_(std::move(input)),
        order_(std::move(order)),
        to_give_(limit),
        rows_(NewStore()) {
    for (const plan::SortKey& key : order_) {
      packer_.AddColumn(std::ranges::find(layout(), key.slot) - layout().begin(),
                        execution().TypeOf(key.slot), key.is_descending, key.nulls_first);
    }
  }

 private:
  [[nodiscard]] std::unique_ptr<RowStore> NewStore() const {
    return std::make_unique<RowStore>(execution(), layout(), "the sort");
  }

  Result<bool> Step(RowBatch& rows) override {
    if (is_taking_) WINNOW_TRY(Take());
    if (is_taking_) return true;
    places_.clear();
    const std::size_t count = std::min<std::uint64_t>(to_give_, rows_->step_rows());
    while (places_.size() < count) {
      const KeySorter::Entry* entry = sorter_.Next();
      if (entry == nullptr) break;
      places_.push_back(entry->row);
    }
    to_give_ -= places_.size();
    gatherer_.Gather(rows_->columns(), places_, rows);
    return to_give_ != 0 && places_.size() == count;
  }

  Result<void> Take() {
    WINNOW_ASSIGN(is_taking_, input_->Next(batch_));
    for (std::size_t row = 0; row < batch_.rows; ++row) {
      const std::string_view key = packer_.Pack(batch_.columns, row);
      if (sorter_.Rejects(key)) continue;
      sorter_.Add(key);
      rows_->Add(batch_.columns, row);
    }
    if (is_taking_ && sorter_.size() / 2 > to_give_) {
      std::unique_ptr<RowStore> kept = NewStore();
      for (const std::uint32_t row : sorter_.KeepFirst(to_give_)) kept->Add(rows_->columns(), row);
      rows_ = std::move(kept);
    }
    return rows_->Account(sorter_.bytes());
  }

  [[nodiscard]] Explanation Describe(const Explainer& explainer) const override {
    return {"Sort", {"Sort Key: " + explainer.Print(order_)}, {input_->Explain()}};
  }

  OwnedOperator input_;
  std::vector<plan::SortKey> order_;
  std::uint64_t to_give_;
  std::unique_ptr<RowStore> rows_;
  KeyPacker packer_;
  KeySorter sorter_;
  bool is_taking_ = true;
  RowBatch batch_;
  std::vector<std::uint32_t> places_;
  Gatherer gatherer_;
};

}  // namespace

Result<OwnedOperator> Filtered(const SharedScope& scope, OwnedOperator input,
                               Conditions conditions) {
  if (conditions.empty()) return input;
  WINNOW_ASSIGN(Expression test, Lowerer(*scope, input->layout()).LowerAll(conditions));
  return std::make_unique<FilterStage>(scope, std::move(input), std::move(conditions),
                                       std::move(test));
}

Result<OwnedOperator> Computed(const SharedScope& scope, OwnedOperator input,
                               std::vector<Slot> slots) {
  if (input->layout() == slots) return input;
  WINNOW_ASSIGN(std::vector<Expression> values, Lowerer(*scope, input->layout()).LowerSlots(slots));
  return std::make_unique<ComputeStage>(scope, std::move(input), std::move(slots),
                                        std::move(values), false);
}

Result<OwnedOperator> Extended(const SharedScope& scope, OwnedOperator input,
                               std::vector<Slot> layout, std::span<const Term* const> terms) {
  Lowerer lowerer(*scope, input->layout());
  WINNOW_ASSIGN(std::vector<Expression> values,
                lowerer.LowerSlots(std::span(layout).first(layout.size() - terms.size())));
  std::size_t varying = 0;
  for (const Term* term : terms) {
    WINNOW_ASSIGN(values.emplace_back(), lowerer.Lower(*term));
    if (Varies(*term)) ++varying;
  }
  // One call may depend on another, as currval() does on nextval().
  return std::make_unique<ComputeStage>(scope, std::move(input), std::move(layout),
                                        std::move(values), varying > 1);
}

OwnedOperator Limited(const SharedScope& scope, OwnedOperator input, std::uint64_t offset,
                      std::optional<std::uint64_t> count, bool is_shown) {
  return std::make_unique<LimitStage>(scope, std::move(input), offset, count.value_or(kAllRows),
                                      is_shown);
}

OwnedOperator WithoutRepeats(const SharedScope& scope, OwnedOperator input,
                             std::vector<Slot> keys) {
  return std::make_unique<DistinctStage>(scope, std::move(input), std::move(keys));
}

OwnedOperator Sorted(const SharedScope& scope, OwnedOperator input,
                     std::vector<plan::SortKey> order, std::optional<std::uint64_t> limit) {
  return std::make_unique<SortStage>(scope, std::move(input), std::move(order),
                                     limit.value_or(kAllRows));
}

}  // namespace winnow::pg::run
