#include "base/arena.h"

#include <algorithm>

#include "base/bytes.h"

namespace winnow {

char* Arena::Allocate(std::size_t bytes) {
  constexpr std::size_t kBlockBytesMin = 512;
  constexpr std::size_t kBlockBytesMax = std::size_t{1} << 20;
  bytes = RoundUp(bytes, 8);
  if (bytes > left_ || next_ == nullptr) {
    left_ = std::max(bytes, std::clamp(bytes_ / 4, kBlockBytesMin, kBlockBytesMax));
    // NOLINTNEXTLINE(modernize-avoid-c-arrays)
    next_ = blocks_.emplace_back(std::make_unique_for_overwrite<char[]>(left_)).get();
    bytes_ += left_;
  }
  left_ -= bytes;
  next_ += bytes;
  return next_ - bytes;
}

void Arena::Adopt(Arena& other) {
  for (auto& block : other.blocks_) blocks_.push_back(std::move(block));
  bytes_ += other.bytes_;
  other.Clear();
}

std::string_view Arena::Copy(std::string_view bytes) {
  char* copy = Allocate(bytes.size());
  std::copy(bytes.begin(), bytes.end(), copy);
  return {copy, bytes.size()};
}

}  // namespace winnow
