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

void AddToTally(const QueryProfile& profile, ReadTally* tally) {
  if (tally == nullptr) return;
  ReadCounts all;
  for (const PartProfile& part : profile) all += part.reads.counts;
  tally->Add(all);
}

void StartProfile(const TableView& table, QueryProfile& profile) {
  profile.clear();
  profile.resize(table.parts.size());
  for (std::size_t i = 0; i < profile.size(); ++i) {
    const Segment* segment = table.parts[i].segment();
    profile[i].segment = segment == nullptr ? 0 : segment->number();
    profile[i].rows = table.parts[i].live_rows();
    profile[i].reads = ReadStream(table.reading());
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
    work.plan = Plan::kSkip;
    to[i].rows_examined += std::exchange(work.rows_examined, 0);
    to[i].rows_matched += std::exchange(work.rows_matched, 0);
    to[i].search += std::exchange(work.search, {});
    to[i].postings += std::exchange(work.postings, 0);
    to[i].reads.counts += std::exchange(work.reads.counts, {});
  }
}

}  // namespace winnow
