#include "text/impacts.h"

namespace winnow {

Impacts ImpactFinder::Find() const {
  // Those that no other bounds. Both counts and lengths fall along it.
  std::array<Impact, 256> front;
  front[0] = {count_max_, least_[count_max_]};
  std::size_t size = 1;
  for (std::uint8_t count = count_max_; count > 0; --count) {
    if (least_[count] < front[size - 1].length_code) front[size++] = {count, least_[count]};
  }
  // Joins the two neighbours that then score least, if the middle one is of the usual length.
  Impacts impacts{};
  const double usual = front[size / 2].length_min();
  for (; size > impacts.size(); --size) {
    const auto score = [&](std::size_t i) {
      return front[i].count_max() / (usual / 3 + front[i + 1].length_min());
    };
    std::size_t best = 0;
    for (std::size_t i = 1; i + 1 < size; ++i) best = score(i) < score(best) ? i : best;
    front[best + 1].count = front[best].count;
    std::copy(front.begin() + best + 1, front.begin() + size, front.begin() + best);
  }
  for (std::size_t i = 0; i < impacts.size(); ++i) impacts[i] = front[std::min(i, size - 1)];
  return impacts;
}

Impact LoosestImpact(const Impacts& impacts) {
  return {impacts.front().count, impacts.back().length_code};
}

}  // namespace winnow
