#include "query/profile.h"

#include <array>

namespace winnow {

std::string_view NameOf(Plan plan) {
  constexpr std::array<std::string_view, 11> kNames = {
      "skip",        "key lookup",   "scan rows", "walk",         "walk, then scan codes",
      "scan codes",  "scan vectors", "exact",     "best of text", "scan text",
      "index counts"};
  return kNames[static_cast<std::size_t>(plan)];
}

void StartProfile(const TableView& table, QueryProfile& profile) {
  profile.assign(table.parts.size(), {});
  for (std::size_t i = 0; i < profile.size(); ++i) {
    const Segment* segment = table.parts[i].segment();
    profile[i].segment = segment == nullptr ? 0 : segment->number();
    profile[i].rows = table.parts[i].live_rows();
  }
}

void MoveWork(QueryProfile& from, QueryProfile& to) {
  for (std::size_t i = 0; i < from.size(); ++i) {
    PartProfile& work = from[i];
    // A part is said to be scanned if any of it was.
    if (work.plan != Plan::kSkip &&
        (to[i].plan == Plan::kSkip || work.plan != Plan::kIndexCounts)) {
      to[i].plan = work.plan;
    }
    to[i].rows_examined += work.rows_examined;
    to[i].rows_matched += work.rows_matched;
    to[i].search += work.search;
    to[i].postings += work.postings;
    to[i].bytes_read += work.bytes_read;
    work = {.segment = work.segment, .rows = work.rows, .search = {}};
  }
}

}  // namespace winnow
