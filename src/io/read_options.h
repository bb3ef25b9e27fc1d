#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

namespace winnow {

// How a table's rows, words and raw vectors come into memory. It changes no file and no answer.
enum class Access : std::uint8_t {
  kMapped,  // By the kernel, which keeps them in whatever memory is spare.
  kCached,  // Through the page cache, within the memory budget.
};

inline constexpr std::uint32_t kConcurrencyMax = 1000;

struct LookAhead {
  std::uint32_t concurrency = 32;  // Reads in flight. 0: each is made only when it is needed.
  bool is_remembered = true;       // False only to measure what remembering gains.
};

struct ReadOptions {
  std::optional<Access> access;  // Unset: the page cache's default.
  LookAhead look_ahead;
  // For background work, which pins little and must not fail because queries have pinned the rest.
  bool may_overdraw = false;
};

struct ReadCounts {
  std::uint64_t bytes = 0;  // That were used, from memory or disk. Consumers count them.
  std::uint64_t reads = 0;  // From the disk.
  std::uint64_t disk_bytes = 0;
  std::uint64_t waits = 0;  // One after another: reads that are in flight together make one.
  std::uint64_t depth = 0;  // The most reads in flight.

  ReadCounts& operator+=(const ReadCounts& other) {
    bytes += other.bytes;
    reads += other.reads;
    disk_bytes += other.disk_bytes;
    waits += other.waits;
    depth = depth > other.depth ? depth : other.depth;
    return *this;
  }
};

// Of many queries. Any thread may use it.
struct ReadTally {
  void Add(const ReadCounts& query) {
    ++(query.reads == 0 ? hits : misses);
    bytes += query.bytes;
    if (query.reads != 0) disk_bytes += query.disk_bytes;
  }

  std::atomic<std::uint64_t> hits = 0;  // Queries that found all that they used in memory.
  std::atomic<std::uint64_t> misses = 0;
  std::atomic<std::uint64_t> bytes = 0;
  std::atomic<std::uint64_t> disk_bytes = 0;
};

}  // namespace winnow
