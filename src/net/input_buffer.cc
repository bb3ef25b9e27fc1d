#include "net/input_buffer.h"

#include <algorithm>
#include <cstring>
#include <new>
#include <tuple>

namespace winnow {
namespace {

// Enough for a query with a long vector to come in one read. Pages that no read reaches cost
// nothing.
constexpr std::size_t kRoomMin = std::size_t{48} << 10;
constexpr std::size_t kCapacityMin = std::size_t{64} << 10;
constexpr std::size_t kCapacityKept = std::size_t{512} << 10;

}  // namespace

std::span<char> InputBuffer::Room() {
  const std::size_t size = end_ - begin_;
  if (begin_ > 0) {
    std::memmove(data_.get(), data_.get() + begin_, size);
    begin_ = 0;
    end_ = size;
  }
  const std::size_t wanted = std::max(kCapacityMin, 2 * size + kRoomMin);
  if (capacity_ - size < kRoomMin || capacity_ > std::max(kCapacityKept, 2 * wanted)) {
    // realloc moves a large block by remapping it.
    void* moved = std::realloc(data_.get(), wanted);
    if (moved == nullptr) throw std::bad_alloc();
    std::ignore = data_.release();
    data_.reset(static_cast<char*>(moved));
    capacity_ = wanted;
  }
  return {data_.get() + end_, capacity_ - end_};
}

void InputBuffer::Shrink() {
  if (capacity_ > kCapacityKept) Room();
}

void InputBuffer::Release() {
  if (begin_ == end_) *this = {};
}

}  // namespace winnow
