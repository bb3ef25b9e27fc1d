#include "base/interner.h"

#include <utility>

namespace winnow {

std::uint32_t Interner::Add(std::string_view key, std::uint32_t hash, std::size_t place) {
  const auto number = static_cast<std::uint32_t>(keys_.size());
  keys_.push_back(arena_.Copy(key));
  slots_[place] = {hash, number};
  if (2 * keys_.size() <= slots_.size()) return number;
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
  const std::size_t mask = slots_.size() - 1;
  for (const Slot slot : old) {
    if (slot.number == kVacant) continue;
    place = slot.hash & mask;
    while (slots_[place].number != kVacant) place = (place + 1) & mask;
    slots_[place] = slot;
  }
  return number;
}

}  // namespace winnow
