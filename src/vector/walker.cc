#include "vector/walker.h"

namespace winnow {

void Walker::Start(const Ground& ground, const Reach& reach, std::size_t kept) {
  slots_ = ground.slots;
  wanted_after_ = ground.wanted_after;
  degree_ = ground.degree;
  records_ = ground.records;
  record_bytes_ = ground.record_bytes;
  beam_.Reset(reach, kept);
  if (seen_count_ > visited_.size() / 8) {
    std::fill(visited_.begin(), visited_.end(), 0);
  } else {
    for (const std::uint32_t node : std::span(seen_).first(seen_count_)) visited_[node / 64] = 0;
  }
  visited_.Reserve(DivideUp(ground.nodes, 64));
  seen_count_ = 0;
  scored_ = 0;
}

void Walker::Enter(std::uint32_t first, const float* scores, std::size_t count) {
  MakeRoom(count);
  for (std::uint32_t i = 0; i < count; ++i) {
    if (!HasVisited(first + i)) {
      SetBit(visited_, first + i);
      scores_[seen_count_ - scored_] = scores[i];
      seen_[seen_count_++] = first + i;
    }
    if (i + 1 == count || waiting().size() == kStepNodes) OfferScored(waiting().size());
  }
}

}  // namespace winnow
