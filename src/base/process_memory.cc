#include "base/process_memory.h"

#include <malloc.h>

#include <algorithm>
#include <cstdio>
#include <tuple>

#include "base/address_range.h"

namespace winnow {

std::size_t AnonymousBytes() {
  std::size_t resident_pages = 0;
  std::size_t file_pages = 0;
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  if (std::FILE* file = std::fopen("/proc/self/statm", "re")) {
    if (std::fscanf(file, "%*u %zu %zu", &resident_pages, &file_pages) != 2) resident_pages = 0;
    std::ignore = std::fclose(file);
  }
#endif
  return (resident_pages - std::min(resident_pages, file_pages)) * SystemPageBytes();
}

void ReleaseFreeHeap() { static_cast<void>(::malloc_trim(0)); }

// Left to itself, it lets each thread keep up to 64 MB at the end of its heap.
void FitAllocatorTo(std::size_t budget_bytes) {
  const auto share = [&](std::size_t divisor, std::size_t least, std::size_t most) {
    return static_cast<int>(std::clamp(budget_bytes / divisor, least, most));
  };
  ::mallopt(M_MMAP_THRESHOLD, share(64, 256 << 10, 32 << 20));
  ::mallopt(M_TRIM_THRESHOLD, share(256, 256 << 10, 2 << 20));
  ::mallopt(M_MXFAST, 0);  // Its lists of small blocks are swept at every allocation of a vector.
}

}  // namespace winnow
