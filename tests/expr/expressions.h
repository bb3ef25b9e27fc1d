// Short ways to write expressions in tests, and to run them on rows.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "expr/build.h"
#include "expr/evaluator.h"
#include "support/check.h"

namespace winnow::expressions {

using Values = std::vector<Value>;

// Columns of values. Under their NULLs lie the worst numbers and bytes.
class Rows final : public Inputs {
 public:
  // Gives the input that reads the new column.
  Expression Add(Type type, const Values& values);

  [[nodiscard]] std::size_t rows() const override { return columns_.at(0).size(); }
  Result<const Batch*> Get(std::size_t input) override { return &columns_.at(input); }

  Result<Values> Run(const Expression& expression);
  // The text of each row's value with spaces between, or the error.
  std::string Show(const Result<Expression>& expression);

 private:
  std::vector<Batch> columns_;
};

Expression Int(std::int64_t value);
Expression Real(double value);
Expression Float(float value);
Expression Text(std::string value);
Expression Json(std::string_view text);
Expression Set(std::vector<std::int64_t> members);

// "type text", "NULL" or the error. It checks that constants and columns give the same.
std::string Apply(std::string_view function, const std::vector<Expression>& constants,
                  Collation collation = Collation::kBinary);
// The same, for the constants alone.
std::string Describe(const Result<Expression>& constant);

inline constexpr std::array kComparisons = {Comparison::kEqual,   Comparison::kNotEqual,
                                            Comparison::kLess,    Comparison::kLessEqual,
                                            Comparison::kGreater, Comparison::kGreaterEqual};

// `order` is negative, zero or positive.
bool Satisfies(Comparison comparison, int order);

}  // namespace winnow::expressions
