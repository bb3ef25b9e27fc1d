// Arrays for SIMD and for random access.
#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "base/bytes.h"

namespace winnow {

inline constexpr std::size_t kCacheLineBytes = 64;

// Zeroed memory that starts on a cache line. Large blocks ask for huge pages, since a graph walk
// otherwise misses the TLB on most of its reads. Throws std::bad_alloc, as `new` does.
void* AllocateBlock(std::size_t bytes);
void FreeBlock(void* block, std::size_t bytes);

// A fixed-size, zero-filled array in such a block.
template <Plain T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t size)
      : data_(static_cast<T*>(AllocateBlock(size * sizeof(T)))), size_(size) {}
  Buffer(Buffer&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Buffer() { FreeBlock(data_, size_ * sizeof(T)); }

  // Makes room for `size` elements. If that takes a new block, the old contents are lost.
  void Reserve(std::size_t size) {
    if (size > size_) *this = Buffer(size);
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] T* data() { return data_; }
  [[nodiscard]] const T* data() const { return data_; }
  [[nodiscard]] T* begin() { return data_; }
  [[nodiscard]] const T* begin() const { return data_; }
  [[nodiscard]] T* end() { return data_ + size_; }
  [[nodiscard]] const T* end() const { return data_ + size_; }
  T& operator[](std::size_t i) { return data_[i]; }
  const T& operator[](std::size_t i) const { return data_[i]; }

 private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
};

// Into the second-level cache, which can have three times as many misses in flight as the first.
inline void Prefetch(const void* start, std::size_t bytes) {
  for (std::size_t at = 0; at < bytes; at += kCacheLineBytes) {
    __builtin_prefetch(static_cast<const char*>(start) + at, 0, 2);
  }
}

}  // namespace winnow
