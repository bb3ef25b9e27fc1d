// What a query did, for EXPLAIN ANALYZE and for tests.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "table/table_view.h"
#include "winnow/answers.h"

namespace winnow {

// How one segment or tail was searched.
enum class Plan : std::uint8_t {
  kSkip,  // Nothing in it could match, or it was not needed.
  kKeyLookup,
  kScanRows,
  kWalk,          // Over the graph.
  kWalkThenScan,  // The walk came up short, so the matches' codes were scanned.
  kScanCodes,
  kScanVectors,  // There are no codes, or too few matches to need them.
  kExact,        // The codes gave bounds, and every vector that those left in doubt was read.
  kTextBest,
  kTextScan,
  kIndexCounts,  // Secondary indexes said how many rows have each value.
};

// "walk", "scan codes", ...
std::string_view NameOf(Plan plan);

struct PartProfile {
  std::uint64_t segment = 0;  // The number of its file of rows, or 0 for a tail.
  Plan plan = Plan::kSkip;
  std::uint64_t rows = 0;           // That are not deleted.
  std::uint64_t rows_examined = 0;  // By the filter.
  std::uint64_t rows_matched = 0;   // Of those.
  SearchWork search;
  std::uint64_t postings = 0;
  ReadStream reads;  // With its counts.
};

using QueryProfile = std::vector<PartProfile>;

inline PartStreams StreamsOf(QueryProfile& profile) {
  return [&profile](std::uint32_t part) -> ReadStream& { return profile[part].reads; };
}

// Counts a query that has ended. `tally` may be null.
void AddToTally(const QueryProfile& profile, ReadTally* tally);
// An entry for each part, with no work yet.
void StartProfile(const TableView& table, QueryProfile& profile);
// Adds the work in `from` to `to`, and leaves `from` with none.
void MoveWork(QueryProfile& from, QueryProfile& to);

}  // namespace winnow
