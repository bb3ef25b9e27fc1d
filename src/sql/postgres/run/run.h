// Running bound statements.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "sql/postgres/tables/context.h"
#include "sql/postgres/tables/results.h"

namespace winnow::pg {

struct Bound;     // bind/bind.h
struct Relation;  // bind/plan.h
class Execution;  // run/execution.h

// One run of a statement: its parameters, and all its tables as they are now, which it reads once.
// `context` must outlive it.
Result<std::shared_ptr<Execution>> StartExecution(std::shared_ptr<const Bound> bound,
                                                  std::span<const Value> parameters,
                                                  Context& context);

// The values of `slots` for each row of one of the statement's relations. A slot may be repeated.
// The job needs only turns, and its last one, which gives Need::kNothing, may give rows too.
Result<std::unique_ptr<Job>> OpenRelation(std::shared_ptr<Execution> execution,
                                          const Relation& relation,
                                          std::span<const std::uint32_t> slots);

struct RunOptions {
  bool is_cursor = false;  // Its reader may well stop early.
};

// Of a statement that is a query. The job is like that of OpenRelation().
Result<std::unique_ptr<Job>> OpenQuery(std::shared_ptr<const Bound> bound,
                                       std::span<const Value> parameters, Context& context,
                                       RunOptions options = {});

// Gives one column of text, with a row for each line. With `analyze`, which a statement that writes
// does not allow, it first runs the query to its end.
Result<std::unique_ptr<Job>> Explain(std::shared_ptr<const Bound> bound,
                                     std::span<const Value> parameters, Context& context,
                                     bool analyze);

}  // namespace winnow::pg
