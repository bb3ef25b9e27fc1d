#include "text/term_table.h"

#include <algorithm>

namespace winnow {

std::uint32_t TermTable::Add(const TermKey& key) {
  if (const std::uint32_t known = Find(key); known != kAbsent) return known;
  if (2 * terms_.size() >= slots_.size()) {
    std::vector<Slot> old(std::max<std::size_t>(16, 2 * slots_.size()));
    old.swap(slots_);
    for (const Slot& slot : old) {
      if (slot.number != kAbsent) Place(slot);
    }
  }
  const std::uint32_t number = size();
  terms_.push_back(texts_.Copy(key.text));
  Place({key.head, key.hash, number});
  return number;
}

std::size_t TermTable::bytes() const {
  return slots_.size() * sizeof(Slot) + terms_.capacity() * sizeof(std::string_view) +
         texts_.bytes();
}

void TermTable::Place(const Slot& slot) {
  std::size_t at = slot.hash;
  while (slots_[at & (slots_.size() - 1)].number != kAbsent) ++at;
  slots_[at & (slots_.size() - 1)] = slot;
}

}  // namespace winnow
