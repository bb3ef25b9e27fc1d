#pragma once

#include <cstddef>
#include <memory>

#include "base/result.h"
#include "expr/batch.h"
#include "expr/expression.h"

namespace winnow {

// The rows that an expression is evaluated for.
class Inputs {
 public:
  virtual ~Inputs() = default;
  [[nodiscard]] virtual std::size_t rows() const = 0;
  // Read on first use, and valid until the rows change.
  virtual Result<const Batch*> Get(std::size_t input) = 0;
  // Asked before each operator, since one batch of a large expression can take long.
  [[nodiscard]] virtual Result<void> CheckStop() const { return {}; }
};

// Computes one expression for batch after batch, keeping its working memory. One for each thread.
class Evaluator {
 public:
  // `expression` must outlive this object.
  explicit Evaluator(const Expression& expression);
  Evaluator(Evaluator&&) noexcept;
  Evaluator& operator=(Evaluator&&) noexcept;
  ~Evaluator();

  // A value of the expression's type for each row. Valid until the next call, and while the
  // inputs' batches are.
  Result<const Batch*> Evaluate(Inputs& inputs);

 private:
  class Program;
  std::unique_ptr<Program> program_;
};

}  // namespace winnow
