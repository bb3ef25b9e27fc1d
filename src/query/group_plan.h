// How a grouping runs. Each thread scans rows into a GroupTable of its own (group_scanner.h). A
// table that is full, or has seen its last row, becomes records, which are sorted so that those of
// a group come together, on disk if need be. GroupMerger makes each group's rows of them, and
// those are filtered and sorted in their turn (group_cursor.cc).
//
// A record's key is: u64 hash of the group's fields | those fields, folded | u8 GroupRecord | more.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "query/accumulator.h"
#include "query/query.h"

namespace winnow {

// In the order that they sort, with the rest of their keys, and their payloads.
enum class GroupRecord : std::uint8_t {
  kStates,    // Nothing. Each accumulator's state.
  kDistinct,  // u32 aggregate | field. Nothing.
  kPiece,     // u32 aggregate | sort value of the row's key. The string.
  kRow,       // Sort values of `within`, and of the row's key. Its address.
};

// What follows from a query's grouping. Any thread may use it.
struct GroupPlan {
  // Both must outlive it.
  static Result<GroupPlan> Of(const Schema& schema, const Query& query);

  // One for each key and then each aggregate, or null. A key has one if its strings can be spelt in
  // several ways.
  [[nodiscard]] std::vector<std::unique_ptr<Accumulator>> NewAccumulators() const;

  const Query& query;
  const Grouping& grouping;
  SortKey by_row_key;
  bool has_set_keys = false;
  bool keeps_rows = false;  // Whether a group needs the addresses of its first rows.
  // Whether rows that agree in `inputs` can be added as one, with a weight.
  bool weighs_rows = false;
  std::vector<std::size_t> key_inputs = {};
  std::vector<std::size_t> inputs = {};  // Of keys and aggregates.
  // The column, if it is enough to know how many of the kept rows have each of its values.
  std::optional<std::size_t> tallied = {};
  bool filters_only_tallied = false;  // Whether a filter, if there is one, uses no other input.
  std::size_t expression_nodes = 0;   // That a thread evaluates.
};

// Only strings and JSON have a case.
inline Collation CollationFor(Type type, Collation asked) {
  return type == Type::kString || type == Type::kJson ? asked : Collation::kBinary;
}

}  // namespace winnow
