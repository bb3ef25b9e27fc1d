#pragma once

#include <memory>
#include <span>

#include "expr/batch.h"
#include "sql/postgres/tables/context.h"
#include "table/schema.h"

namespace winnow::pg {

struct Term;      // bind/plan.h
class Execution;  // run/execution.h

// Computes one term for rows that are given as values by slot: slot i is row[i], which is NULL or
// of the type that HeldAs() gives. Only the slots that the term uses need be in the row. Open it
// once for a statement: stable calls on constants, such as now(), are made only then, and volatile
// ones for each row. Only the session's thread may use it.
class RowEvaluator {
 public:
  // For a term that has no subquery. `term` and `context` must outlive the evaluator.
  static Result<RowEvaluator> Open(const Term& term, Context& context);
  // For a term of a running statement (run.h), with its parameters and its view of the tables.
  static Result<RowEvaluator> Open(const Term& term, std::shared_ptr<Execution> execution);

  RowEvaluator(RowEvaluator&&) noexcept;
  RowEvaluator& operator=(RowEvaluator&&) noexcept;
  ~RowEvaluator();

  Result<Value> Evaluate(std::span<const Value> row);

 private:
  class Program;
  explicit RowEvaluator(std::unique_ptr<Program> program);

  std::unique_ptr<Program> program_;
};

// Of a term that uses no slot and has no subquery.
Result<Value> EvaluateConstant(const Term& term, Context& context,
                               std::span<const Value> parameters = {});

}  // namespace winnow::pg
