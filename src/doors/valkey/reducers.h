#pragma once

#include "doors/valkey/arguments.h"
#include "doors/valkey/step_expression.h"
#include "query/query.h"

namespace winnow::valkey {

// A REDUCE, as an aggregate of the engine and what is made of that.
struct Reducer {
  // `row_order` orders the rows that have no other. The aggregate is to be the group's input
  // `place`.
  static Result<Reducer> Of(std::string_view name, Strings arguments,
                            const std::function<Result<Expression>(std::string_view)>& parse,
                            const Expression& row_order, std::size_t place);

  Aggregate aggregate;
  Expression value;
  bool is_list = false;  // A string for MembersOf().
};

// Each once, in the order of their rows.
std::vector<std::string> MembersOf(std::string_view list);

}  // namespace winnow::valkey
