#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace winnow {

class ReadFile;

// Reads that go on while their caller does something else. One thread at a time may call Start(),
// and meanwhile one may call Reap(). Every read must be reaped before the queue is destroyed.
class ReadQueue {
 public:
  static constexpr std::size_t kReadsMax = 1024;  // That are started and not reaped.

  // The file and the memory must last until it is reaped.
  struct Read {
    const ReadFile* file;
    std::uint64_t offset;
    std::span<std::byte> into;
    std::uint64_t ticket;
  };
  struct Outcome {
    std::uint64_t ticket;
    bool is_whole;  // If not, ReadFile::ReadAt() will tell why.
  };

  virtual ~ReadQueue() = default;

  // Gives how many it started, from the first.
  virtual std::size_t Start(std::span<const Read> reads) = 0;
  // Appends those that have ended. If it `waits`, it may block until there is one.
  virtual void Reap(bool waits, std::vector<Outcome>& outcomes) = 0;
};

using ReadQueueMaker = std::unique_ptr<ReadQueue> (*)();

// On io_uring. Null where the kernel lacks or forbids that.
std::unique_ptr<ReadQueue> NewRingQueue();
// On threads that it starts as it needs them.
std::unique_ptr<ReadQueue> NewThreadQueue();

}  // namespace winnow
