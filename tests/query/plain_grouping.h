#pragma once

#include "support/queries.h"

namespace winnow {

// What a query with a grouping gives, by maps and sorts of values. It shares with the engine only
// the reading of rows and the evaluating of expressions. Its sums are exact only if their terms
// have few bits.
std::vector<Row> GroupPlainly(const TableView& table, const Query& query);

// With every key and then every aggregate as its outputs.
Query Grouped(std::vector<GroupKey> keys, std::vector<Aggregate> aggregates);

struct GroupedAnswer {
  std::vector<Row> rows;
  PartProfile work;  // Of all parts.
  std::uint64_t matches = 0;
};
// Calls after_step() after each call of the cursor.
Result<GroupedAnswer> RunGrouped(
    const TableView& table, const Query& query, const QueryContext& context,
    const std::function<void()>& after_step = [] {});

}  // namespace winnow
