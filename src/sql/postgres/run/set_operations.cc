// UNION, INTERSECT, EXCEPT and recursion.
#include "sql/postgres/run/planner.h"
#include "sql/postgres/run/row_store.h"
#include "sql/postgres/types/errors.h"

namespace winnow::pg::run {
namespace {

using SetKind = plan::SetOperation::Kind;

class Appender final : public Operator {
 public:
  Appender(const SharedScope& scope, std::vector<Slot> slots, std::vector<OwnedOperator> inputs)
      : Operator(scope, std::move(slots)), inputs_(std::move(inputs)) {}

 private:
  Result<bool> Step(RowBatch& rows) override {
    WINNOW_ASSIGN(const bool more, inputs_[current_]->Next(rows));
    return more || ++current_ < inputs_.size();
  }

  [[nodiscard]] Explanation Describe(const Explainer& /*explainer*/) const override {
    Explanation own{"Append"};
    for (const OwnedOperator& input : inputs_) own.inputs.push_back(input->Explain());
    return own;
  }

  std::vector<OwnedOperator> inputs_;
  std::size_t current_ = 0;
};

// Counts the rows of the right side, and uses one up for each equal row of the left.
class SetMatcher final : public Operator {
 public:
  SetMatcher(const SharedScope& scope, const plan::SetOperation& operation,
             std::vector<OwnedOperator> inputs)
      : Operator(scope, operation.slots),
        intersects_(operation.kind == SetKind::kIntersect),
        inputs_(std::move(inputs)),
        packer_(execution(), layout(), layout()),
        numbers_(execution(), "the set operation") {}

 private:
  Result<bool> Step(RowBatch& rows) override {
    if (is_counting_) {
      WINNOW_ASSIGN(is_counting_, inputs_[1]->Next(batch_));
      for (std::size_t row = 0; row < batch_.rows; ++row) {
        const auto [number, is_new] = numbers_.Add(packer_.Pack(batch_.columns, row));
        if (is_new) counts_.push_back(0);
        ++counts_[number];
      }
      WINNOW_TRY(numbers_.Account());
      return true;
    }
    WINNOW_ASSIGN(const bool more, inputs_[0]->Next(batch_));
    places_.clear();
    for (std::uint32_t row = 0; row < batch_.rows; ++row) {
      const std::optional<std::uint32_t> number = numbers_.Find(packer_.Pack(batch_.columns, row));
      const bool is_matched = number && counts_[*number] != 0;
      if (is_matched) --counts_[*number];
      if (is_matched == intersects_) places_.push_back(row);
    }
    gatherer_.Keep(batch_, places_, rows);
    return more;
  }

  [[nodiscard]] Explanation Describe(const Explainer& /*explainer*/) const override {
    return {
        intersects_ ? "Intersect" : "Except", {}, {inputs_[0]->Explain(), inputs_[1]->Explain()}};
  }

  bool intersects_;
  std::vector<OwnedOperator> inputs_;
  KeyPacker packer_;
  KeyNumbers numbers_;
  std::vector<std::uint64_t> counts_;
  bool is_counting_ = true;
  RowBatch batch_;
  std::vector<std::uint32_t> places_;
  Gatherer gatherer_;
};

class Recursion final : public Operator {
 public:
  Recursion(const SharedScope& scope, const Relation& relation, OwnedOperator first)
      : Operator(scope, std::get<plan::SetOperation>(relation.step).slots),
        operation_(std::get<plan::SetOperation>(relation.step)),
        repeated_(relation.inputs[1]),
        first_(std::move(first)),
        packer_(execution(), layout(), layout()),
        seen_(execution(), "the recursion"),
        made_(NewTable()) {}

 private:
  [[nodiscard]] std::shared_ptr<RowStore> NewTable() const {
    return std::make_shared<RowStore>(execution(), layout(), "the recursion");
  }

  Result<bool> Step(RowBatch& rows) override {
    if (!has_more_) {
      const SharedScope inner = Scope::Within(scope());
      inner->SetWorkTable(operation_.work_table, std::exchange(made_, NewTable()));
      later_ = nullptr;
      WINNOW_ASSIGN(later_, OpenRows(inner, repeated_, {operation_.sources[1]}));
    }
    WINNOW_ASSIGN(has_more_, (later_ != nullptr ? later_ : first_)->Next(batch_));
    places_.clear();
    for (std::uint32_t row = 0; row < batch_.rows; ++row) {
      if (operation_.kind == SetKind::kRecursiveDistinct &&
          !seen_.Add(packer_.Pack(batch_.columns, row)).second) {
        continue;
      }
      made_->Add(batch_.columns, row);
      places_.push_back(row);
    }
    WINNOW_TRY(seen_.Account());
    WINNOW_TRY(made_->Account());
    gatherer_.Keep(batch_, places_, rows);
    return has_more_ || made_->size() != 0;
  }

  [[nodiscard]] Explanation Describe(const Explainer& /*explainer*/) const override {
    Explanation own{"Recursive Union", {}, {first_->Explain()}};
    if (later_ != nullptr) own.inputs.push_back(later_->Explain());
    return own;
  }

  const plan::SetOperation& operation_;
  const Relation& repeated_;
  OwnedOperator first_;
  OwnedOperator later_;
  KeyPacker packer_;
  KeyNumbers seen_;
  std::shared_ptr<RowStore> made_;
  bool has_more_ = true;
  RowBatch batch_;
  std::vector<std::uint32_t> places_;
  Gatherer gatherer_;
};

class WorkTableScan final : public Operator {
 public:
  WorkTableScan(const SharedScope& scope, std::vector<Slot> slots,
                std::shared_ptr<const RowStore> rows)
      : Operator(scope, std::move(slots)), rows_(std::move(rows)) {}

 private:
  Result<bool> Step(RowBatch& rows) override {
    const std::size_t end = std::min(rows_->size(), next_ + rows_->step_rows());
    gatherer_.GatherRange(rows_->columns(), std::exchange(next_, end), end, rows);
    return next_ < rows_->size();
  }

  [[nodiscard]] Explanation Describe(const Explainer& /*explainer*/) const override {
    return {"WorkTable Scan"};
  }

  std::shared_ptr<const RowStore> rows_;
  std::size_t next_ = 0;
  Gatherer gatherer_;
};

}  // namespace

Result<OwnedOperator> OpenSetOperation(const SharedScope& scope, const Relation& relation,
                                       Request& request) {
  const auto& operation = std::get<plan::SetOperation>(relation.step);
  if (operation.kind == SetKind::kRecursive || operation.kind == SetKind::kRecursiveDistinct) {
    WINNOW_ASSIGN(OwnedOperator first, OpenRows(scope, relation.inputs[0], {operation.sources[0]}));
    return std::make_unique<Recursion>(scope, relation, std::move(first));
  }
  const bool appends = operation.kind == SetKind::kAppend;
  std::vector<Slot> layout =
      appends ? WantedSlots(*scope, operation.slots, request) : operation.slots;
  std::vector<OwnedOperator> inputs(relation.inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Request inner;
    for (const Slot slot : layout) {
      const auto place = std::ranges::find(operation.slots, slot) - operation.slots.begin();
      inner.slots.push_back(operation.sources[i][place]);
    }
    if (appends && request.is_plain()) inner.limit = request.limit;
    WINNOW_ASSIGN(inputs[i], OpenRows(scope, relation.inputs[i], std::move(inner)));
  }
  if (appends) return std::make_unique<Appender>(scope, std::move(layout), std::move(inputs));
  return std::make_unique<SetMatcher>(scope, operation, std::move(inputs));
}

Result<OwnedOperator> OpenWorkTable(const SharedScope& scope, const Relation& relation,
                                    Request& /*request*/) {
  const auto& table = std::get<plan::WorkTable>(relation.step);
  std::shared_ptr<const RowStore> rows = scope->WorkTable(table.work_table);
  if (rows == nullptr) return Unsupported("a recursive reference within a subquery");
  return std::make_unique<WorkTableScan>(scope, table.slots, std::move(rows));
}

}  // namespace winnow::pg::run
