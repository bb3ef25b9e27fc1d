#include "query/profile.h"

#include <array>

namespace winnow {

std::string_view NameOf(Plan plan) {
  constexpr std::array<std::string_view, 8> kNames = {
      "skip",       "key lookup",   "scan rows", "walk", "walk, then scan codes",
      "scan codes", "scan vectors", "exact"};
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

}  // namespace winnow
