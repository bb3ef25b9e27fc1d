#include "base/buffer.h"

#include <sys/mman.h>

#include <cstdint>
#include <cstring>
#include <new>

#include "base/address_range.h"

namespace winnow {
namespace {

bool IsMapped([[maybe_unused]] std::size_t bytes) {
#ifdef __SANITIZE_ADDRESS__
  return false;  // The sanitizer guards only the heap.
#else
  return bytes >= kHugePageBytes / 2;
#endif
}

}  // namespace

void* AllocateBlock(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  if (!IsMapped(bytes)) {
    return std::memset(::operator new(bytes, std::align_val_t{kCacheLineBytes}), 0, bytes);
  }
  // Huge pages need an aligned range: map one page too many, and trim both ends.
  const std::size_t length = RoundUp(bytes, kHugePageBytes);
  void* range = ::mmap(nullptr, length + kHugePageBytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (range == MAP_FAILED) throw std::bad_alloc();
  const auto address = reinterpret_cast<std::uintptr_t>(range);
  const std::size_t head = RoundUp(address, kHugePageBytes) - address;
  std::byte* block = static_cast<std::byte*>(range) + head;
  if (head != 0) ::munmap(range, head);
  ::munmap(block + length, kHugePageBytes - head);
  // A last page that it would use less than three quarters of stays small.
  const std::size_t huge_bytes = (bytes + kHugePageBytes / 4) / kHugePageBytes * kHugePageBytes;
  ::madvise(block, huge_bytes, MADV_HUGEPAGE);  // Only advice, so failure is harmless.
  return block;
}

void FreeBlock(void* block, std::size_t bytes) {
  if (IsMapped(bytes)) {
    ::munmap(block, RoundUp(bytes, kHugePageBytes));
  } else {
    ::operator delete(block, std::align_val_t{kCacheLineBytes});
  }
}

}  // namespace winnow
