#include "sql/bind_groups.h"

namespace winnow::sql {
namespace {

// Returns whether an input of a row is left.
bool ReplaceKeys(std::span<const GroupKey> keys, Expression& value) {
  for (std::size_t i = 0; i < keys.size(); ++i) {
    // A row's set is not the member that it is grouped by.
    if (keys[i].value.type == Type::kIntSet || !SameExpression(keys[i].value, value)) continue;
    value = GroupInput(i, keys[i].type());
    return false;
  }
  bool needs_row = value.kind == Expression::Kind::kInput && value.input < kFirstGroupInput;
  for (Expression& argument : value.arguments) needs_row |= ReplaceKeys(keys, argument);
  return needs_row;
}

}  // namespace

bool SameExpression(const Expression& a, const Expression& b) {
  return a.kind == b.kind && a.type == b.type && a.comparison == b.comparison &&
         a.collation == b.collation && a.input == b.input && a.function == b.function &&
         a.constant == b.constant && std::ranges::equal(a.arguments, b.arguments, SameExpression);
}

Result<GroupKey> AsGroupKey(const Binder& binder, const Node& node, Expression value) {
  if (value.type == Type::kVector) return binder.FailAt(node, "rows cannot be grouped by a vector");
  if (value.type == Type::kNull) value.type = Type::kInt;
  const Collation collation = binder.CollationFor(value);
  return GroupKey{std::move(value), collation};
}

bool UseGroupKeys(Query& query) {
  Grouping& grouping = *query.grouping;
  // Where the user chose the rows, each shows its own spelling of a string.
  const bool shows_rows = grouping.rows_per_group > 1 || !grouping.within.empty();
  const std::span<const GroupKey> keys =
      std::span(grouping.keys).first(shows_rows ? 0 : grouping.keys.size());
  bool needs_row = false;
  for (Expression& output : query.outputs) needs_row |= ReplaceKeys(keys, output);
  for (SortKey& key : query.order) needs_row |= ReplaceKeys(keys, key.value);
  if (grouping.having) needs_row |= ReplaceKeys(keys, *grouping.having);
  return needs_row;
}

}  // namespace winnow::sql
