#include "query/residency.h"

#include <algorithm>

namespace winnow {
namespace {

std::vector<const Section*> SectionsOf(const TableView& table) {
  std::vector<const Section*> sections;
  for (const PartView& part : table.parts) {
    if (part.segment() == nullptr) continue;
    for (const Section* section : part.segment()->Sections()) sections.push_back(section);
  }
  return sections;
}

}  // namespace

Result<Warmth> Prewarm(const TableView& table, Warmed warmed, const StopSignal& stop) {
  std::vector<const Section*> sections = SectionsOf(table);
  const auto data = std::ranges::stable_partition(
      sections, [](const Section* section) { return section->tier() == Tier::kIndex; });
  if (warmed == Warmed::kIndex) sections.erase(data.begin(), data.end());
  Warmth warmth;
  ReadStream reads(table.reading());
  for (const Section* section : sections) {
    WINNOW_ASSIGN(const bool fits, Lease::Prewarm(*section, reads, stop));
    (fits ? warmth.bytes : warmth.left_out_bytes) += section->size();
  }
  return warmth;
}

std::uint64_t Uncache(const TableView& table) {
  std::uint64_t bytes = 0;
  for (const Section* section : SectionsOf(table)) {
    section->Uncache();
    bytes += section->size();
  }
  return bytes;
}

}  // namespace winnow
