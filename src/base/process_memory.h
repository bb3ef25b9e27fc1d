// What the system and the allocator hold for this process as a whole.
#pragma once

#include <cstddef>

namespace winnow {

// Its resident memory that is not of mapped files. 0 where that cannot be known, as under a
// sanitizer.
std::size_t AnonymousBytes();

// Gives the system the pages that the allocator keeps for reuse. It may take milliseconds.
void ReleaseFreeHeap();

// For a program's start: has the allocator keep little of such a budget out of reach of that.
void FitAllocatorTo(std::size_t budget_bytes);

}  // namespace winnow
