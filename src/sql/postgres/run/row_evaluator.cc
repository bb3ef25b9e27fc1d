#include "sql/postgres/run/row_evaluator.h"

#include <algorithm>

#include "expr/evaluator.h"
#include "sql/postgres/run/lowering.h"

namespace winnow::pg {

class RowEvaluator::Program final : public run::Lowerer, public Inputs {
 public:
  explicit Program(run::SharedScope scope) : Lowerer(*scope), owner_(std::move(scope)) {}

  Result<void> Compile(const Term& term) {
    WINNOW_ASSIGN(expression_, Lower(term));
    evaluator_ = std::make_unique<Evaluator>(expression_);
    return {};
  }

  Result<const Batch*> Run(std::span<const Value> row) {
    for (Read& read : reads_) {
      read.values.Reset(read.values.type, 1);
      read.values.Point(0, row[read.slot]);
    }
    return evaluator_->Evaluate(*this);
  }

  [[nodiscard]] std::size_t rows() const override { return 1; }
  Result<const Batch*> Get(std::size_t input) override { return &reads_[input].values; }

 private:
  struct Read {
    Slot slot;
    Batch values = {};
  };

  std::optional<Expression> InputOf(Slot slot, SqlType type) override {
    const std::size_t place = std::ranges::find(reads_, slot, &Read::slot) - reads_.begin();
    if (place == reads_.size()) reads_.emplace_back(Read{slot}).values.type = HeldAs(type);
    return Expression::Input(place, HeldAs(type));
  }

  run::SharedScope owner_;
  std::vector<Read> reads_;
  Expression expression_;
  std::unique_ptr<Evaluator> evaluator_;
};

RowEvaluator::RowEvaluator(std::unique_ptr<Program> program) : program_(std::move(program)) {}
RowEvaluator::RowEvaluator(RowEvaluator&&) noexcept = default;
RowEvaluator& RowEvaluator::operator=(RowEvaluator&&) noexcept = default;
RowEvaluator::~RowEvaluator() = default;

Result<RowEvaluator> RowEvaluator::Open(const Term& term, Context& context) {
  return Open(term, std::make_shared<Execution>(nullptr, std::span<const Value>(), context));
}

Result<RowEvaluator> RowEvaluator::Open(const Term& term, std::shared_ptr<Execution> execution) {
  auto program = std::make_unique<Program>(std::make_shared<run::Scope>(std::move(execution)));
  WINNOW_TRY(program->Compile(term));
  return RowEvaluator(std::move(program));
}

Result<Value> RowEvaluator::Evaluate(std::span<const Value> row) {
  WINNOW_ASSIGN(const Batch* values, program_->Run(row));
  return values->Get(0);
}

Result<Value> EvaluateConstant(const Term& term, Context& context,
                               std::span<const Value> parameters) {
  run::Scope scope(std::make_shared<Execution>(nullptr, parameters, context));
  return run::Lowerer(scope).Evaluate(term);
}

}  // namespace winnow::pg
