// Rows that come from no table: VALUES, virtual tables, and set-returning functions.
#include <numeric>

#include "sql/postgres/catalog/catalog.h"
#include "sql/postgres/run/lowering.h"
#include "sql/postgres/run/planner.h"

namespace winnow::pg::run {
namespace {

class ValuesScan final : public Operator {
 public:
  ValuesScan(const SharedScope& scope, const plan::Values& values, std::vector<Slot> slots)
      : Operator(scope, std::move(slots)), values_(values), made_(execution(), layout()) {
    for (const Slot slot : layout()) {
      places_.push_back(std::ranges::find(values.slots, slot) - values.slots.begin());
    }
  }

 private:
  Result<bool> Step(RowBatch& rows) override {
    made_.Clear();
    // What the cells' expressions point at goes with the batch.
    SharedScope inner;
    for (; next_ < values_.rows && !made_.is_full(); ++next_) {
      for (std::size_t i = 0; i < places_.size(); ++i) {
        const Term& cell = values_.cells[next_ * values_.slots.size() + places_[i]];
        if (const Value* plain = PlainValue(*scope(), cell)) {
          made_.Point(i, Datum::Of(*plain));
          continue;
        }
        if (inner == nullptr) inner = Scope::Within(scope());
        WINNOW_ASSIGN(const Value value, Lowerer(*inner).Evaluate(cell));
        made_.Copy(i, Datum::Of(value));
      }
      made_.EndRow();
    }
    made_.Give(rows);
    return next_ < values_.rows;
  }

  [[nodiscard]] Explanation Describe(const Explainer& /*explainer*/) const override {
    return {values_.slots.empty() ? "Result" : "Values Scan"};
  }

  const plan::Values& values_;
  std::vector<std::size_t> places_;
  BatchMaker made_;
  std::size_t next_ = 0;
};

class CatalogScan final : public Operator {
 public:
  CatalogScan(const SharedScope& scope, const plan::VirtualScan& scan, const std::vector<Row>& rows,
              std::vector<Slot> slots)
      : Operator(scope, std::move(slots)), scan_(scan), rows_(rows), made_(execution(), layout()) {}

 private:
  Result<bool> Step(RowBatch& rows) override {
    made_.Clear();
    for (; next_ < rows_.size() && !made_.is_full(); ++next_) {
      for (std::size_t i = 0; i < layout().size(); ++i) {
        made_.Point(i, Datum::Of(rows_[next_][layout()[i] - scan_.first]));
      }
      made_.EndRow();
    }
    made_.Give(rows);
    return next_ < rows_.size();
  }

  [[nodiscard]] Explanation Describe(const Explainer& /*explainer*/) const override {
    return {fmt::format("Catalog Scan on {}", scan_.table->name)};
  }

  const plan::VirtualScan& scan_;
  const std::vector<Row>& rows_;
  BatchMaker made_;
  std::size_t next_ = 0;
};

std::vector<Slot> OwnSlotsOf(const plan::Expand& expand) {
  std::vector<Slot> slots;
  for (const auto& call : expand.calls)
    slots.insert(slots.end(), call.slots.begin(), call.slots.end());
  if (expand.ordinality) slots.push_back(*expand.ordinality);
  return slots;
}

class Expansion final : public Operator {
 public:
  // `layout` is the first slots of the input, and then the step's own.
  Expansion(const SharedScope& scope, const plan::Expand& expand, OwnedOperator input,
            std::vector<Slot> slots, std::vector<Expression> arguments)
      : Operator(scope, std::move(slots)),
        expand_(expand),
        input_(std::move(input)),
        evaluators_(std::move(arguments)),
        calls_(expand.calls.size()),
        made_(execution(), OwnSlotsOf(expand)),
        passed_(layout().size() - OwnSlotsOf(expand).size()) {}

 private:
  struct Running {
    Scratch scratch;
    std::unique_ptr<RowSource> source;  // Null at its end.
    std::vector<Value> values;
    std::size_t next = 0;  // In `values`.
  };

  Result<bool> Step(RowBatch& rows) override {
    if (row_ == batch_.rows) {
      WINNOW_ASSIGN(has_more_, input_->Next(batch_));
      row_ = 0;
      if (batch_.rows != 0) WINNOW_TRY(evaluators_.Evaluate(batch_, stop(), arguments_));
    }
    made_.Clear();
    places_.clear();
    while (row_ < batch_.rows && !made_.is_full()) {
      if (ordinality_ == 0) WINNOW_TRY(StartCalls());
      WINNOW_ASSIGN(const bool has_row, Refill());
      if (has_row) {
        AddRow();
      } else {
        ++row_;
        ordinality_ = 0;
      }
    }
    if (!places_.empty()) {
      gatherer_.Gather(std::span(batch_.columns).first(passed_), places_, rows);
      made_.Give(rows);
    }
    return has_more_ || row_ < batch_.rows;
  }

  Result<void> StartCalls() {
    WINNOW_TRY(stop().Check());
    std::size_t column = 0;
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      const Term& call = expand_.calls[i].call;
      std::vector<Datum> values;
      std::vector<SqlType> types;
      for (const Term& argument : call.arguments) {
        values.push_back(Datum::Of(*arguments_.columns[column++], row_));
        types.push_back(argument.type);
      }
      if (call.routine->is_strict && std::ranges::any_of(values, &Datum::is_null)) continue;
      WINNOW_ASSIGN(calls_[i].source,
                    call.routine->rows({values, types, call.type, execution().context(),
                                        calls_[i].scratch, &stop()}));
    }
    return {};
  }

  // Whether any call has another row.
  Result<bool> Refill() {
    constexpr std::size_t kCalledRows = 64;
    bool has_row = false;
    for (Running& call : calls_) {
      if (call.next == call.values.size() && call.source != nullptr) {
        call.values.clear();
        call.next = 0;
        WINNOW_ASSIGN(const std::size_t count, call.source->Next(kCalledRows, call.values));
        if (count == 0) call.source = nullptr;
      }
      has_row |= call.next < call.values.size();
    }
    return has_row;
  }

  void AddRow() {
    std::size_t column = 0;
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      Running& call = calls_[i];
      for (std::size_t left = expand_.calls[i].slots.size(); left != 0; --left) {
        made_.Copy(column++,
                   call.next < call.values.size() ? Datum::Of(call.values[call.next++]) : Datum());
      }
    }
    ++ordinality_;
    if (expand_.ordinality) made_.Point(column, {false, ordinality_});
    made_.EndRow();
    places_.push_back(row_);
  }

  [[nodiscard]] Explanation Describe(const Explainer& /*explainer*/) const override {
    Explanation input = input_->Explain();
    Explanation own{fmt::format("Function Scan on {}", expand_.calls[0].call.routine->name)};
    if (input.title != "Result") own.inputs.push_back(std::move(input));
    return own;
  }

  const plan::Expand& expand_;
  OwnedOperator input_;
  Evaluators evaluators_;
  std::vector<Running> calls_;
  BatchMaker made_;
  std::size_t passed_;
  RowBatch batch_;
  RowBatch arguments_;
  bool has_more_ = true;
  std::uint32_t row_ = 0;
  std::int64_t ordinality_ = 0;  // The rows that `row_` has given.
  std::vector<std::uint32_t> places_;
  Gatherer gatherer_;
};

}  // namespace

Result<OwnedOperator> OpenValues(const SharedScope& scope, const Relation& relation,
                                 Request& request) {
  const auto& values = std::get<plan::Values>(relation.step);
  return std::make_unique<ValuesScan>(scope, values, WantedSlots(*scope, values.slots, request));
}

Result<OwnedOperator> OpenVirtualScan(const SharedScope& scope, const Relation& relation,
                                      Request& request) {
  const auto& scan = std::get<plan::VirtualScan>(relation.step);
  std::vector<Slot> slots(scan.table->columns.size());
  std::iota(slots.begin(), slots.end(), scan.first);
  WINNOW_ASSIGN(const std::vector<Row>* rows, scope->execution().RowsOf(*scan.table));
  return std::make_unique<CatalogScan>(scope, scan, *rows, WantedSlots(*scope, slots, request));
}

Result<OwnedOperator> OpenExpand(const SharedScope& scope, const Relation& relation,
                                 Request& request) {
  const auto& expand = std::get<plan::Expand>(relation.step);
  std::vector<Slot> layout = PassedSlots(*scope, relation, request);
  Request inner{layout};
  for (const auto& call : expand.calls) {
    for (const Slot slot : FreeSlots(call.call)) {
      if (scope->ValueOf(slot) == nullptr) AddSlot(inner.slots, slot);
    }
  }
  WINNOW_ASSIGN(OwnedOperator input, OpenRows(scope, relation.inputs[0], std::move(inner)));
  Lowerer lowerer(*scope, input->layout());
  std::vector<Expression> arguments;
  for (const auto& call : expand.calls) {
    for (const Term& argument : call.call.arguments) {
      WINNOW_ASSIGN(arguments.emplace_back(), lowerer.Lower(argument));
    }
  }
  for (const Slot slot : OwnSlotsOf(expand)) layout.push_back(slot);
  return std::make_unique<Expansion>(scope, expand, std::move(input), std::move(layout),
                                     std::move(arguments));
}

}  // namespace winnow::pg::run
