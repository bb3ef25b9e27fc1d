// Operators over one input. Those that would do nothing give the input itself.
#pragma once

#include <optional>
#include <vector>

#include "sql/postgres/run/operator.h"
#include "sql/postgres/run/terms.h"

namespace winnow::pg::run {

Result<OwnedOperator> Filtered(const SharedScope& scope, OwnedOperator input,
                               Conditions conditions);
// Its layout is `slots`, which it computes if the input lacks them.
Result<OwnedOperator> Computed(const SharedScope& scope, OwnedOperator input,
                               std::vector<Slot> slots);
// `layout` is the first slots of the input, and then one for each of `terms`.
Result<OwnedOperator> Extended(const SharedScope& scope, OwnedOperator input,
                               std::vector<Slot> layout, std::span<const Term* const> terms);
// `is_shown` is for EXPLAIN.
OwnedOperator Limited(const SharedScope& scope, OwnedOperator input, std::uint64_t offset,
                      std::optional<std::uint64_t> count, bool is_shown);
// The first row for each value of `keys`.
OwnedOperator WithoutRepeats(const SharedScope& scope, OwnedOperator input, std::vector<Slot> keys);
// Ties keep their order.
OwnedOperator Sorted(const SharedScope& scope, OwnedOperator input,
                     std::vector<plan::SortKey> order, std::optional<std::uint64_t> limit);

}  // namespace winnow::pg::run
