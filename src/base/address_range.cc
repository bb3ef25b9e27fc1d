#include "base/address_range.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <new>

#include "base/bytes.h"

namespace winnow {

std::size_t SystemPageBytes() { return static_cast<std::size_t>(::getpagesize()); }

AddressRange::AddressRange(std::size_t bytes)
    : mapped_bytes_(bytes < kHugePageBytes ? bytes : bytes + kHugePageBytes),
      mapped_(::mmap(nullptr, mapped_bytes_, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)),
      start_(static_cast<std::byte*>(mapped_)) {
  if (mapped_ == MAP_FAILED) throw std::bad_alloc();
  // Or the system might spend a huge page on each small one that is written.
  ::madvise(mapped_, mapped_bytes_, MADV_NOHUGEPAGE);
  const auto address = reinterpret_cast<std::uintptr_t>(mapped_);
  if (bytes >= kHugePageBytes) start_ += RoundUp(address, kHugePageBytes) - address;
}

AddressRange::~AddressRange() { ::munmap(mapped_, mapped_bytes_); }

void AddressRange::Release(std::span<std::byte> pages) {
  ::madvise(pages.data(), pages.size(), MADV_DONTNEED);
}

// All of it is advice, so failure is harmless.
void AddressRange::MakeHuge(std::span<std::byte> pages) {
  constexpr int kCollapse = 25;  // MADV_COLLAPSE, which Debian 12's kernel has and its libc lacks.
  if (pages.empty()) return;
  for (const int advice : {MADV_HUGEPAGE, MADV_POPULATE_WRITE, kCollapse, MADV_NOHUGEPAGE}) {
    ::madvise(pages.data(), pages.size(), advice);
  }
}

}  // namespace winnow
