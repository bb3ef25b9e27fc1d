#include "vector/walker.h"

namespace winnow {

void Walker::Start(const Ground& ground, std::size_t width, std::size_t capacity) {
  slots_ = ground.slots;
  degree_ = ground.degree;
  records_ = ground.records;
  record_bytes_ = ground.record_bytes;
  // Longer records are read for long enough that the hardware's prefetcher takes over.
  constexpr std::size_t kPrefetchBytesMax = 512;
  prefetch_bytes_ = std::min(record_bytes_, kPrefetchBytesMax);
  beam_.Reset(width, capacity);
  fresh_.resize(2 * (degree_ + 1));
  scores_.resize(RoundUp(degree_, kScoreGroup));
  kept_.resize(degree_);
  visits_.Reserve(ground.nodes);
  if (++epoch_ == 0) {
    std::fill(visits_.begin(), visits_.end(), 0);
    epoch_ = 1;
  }
}

}  // namespace winnow
