// Stands in for the one file that needs liburing. The emulator has no io_uring in any case, so
// reads go through threads, as they do wherever it is forbidden.
#include "io/read_queue.h"

namespace winnow {

std::unique_ptr<ReadQueue> NewRingQueue() { return nullptr; }

}  // namespace winnow
