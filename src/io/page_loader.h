#pragma once

#include <array>
#include <condition_variable>
#include <functional>
#include <mutex>

#include "io/cached_pages.h"

namespace winnow {

// The page cache's reads in flight. They belong to no query, so one may end or be cancelled without
// waiting for them. No thread is set aside for them either: of those who wait on a queue, one reaps
// for all. A reader's tag chooses its queue. Any thread may use it.
class PageLoader {
 public:
  explicit PageLoader(ReadQueueMaker new_queue) : new_queue_(new_queue) {}

  // Of pages that `reader` has claimed. A read that cannot start is given up, and made empty.
  void Start(CachedPages& section, std::span<Pages> reads, ReaderTag reader);
  // These finish the reads that have ended, and do not block.
  void Poll(ReaderTag reader);
  void PollAll();
  // Until a read of `reader`'s has made it false.
  void AwaitWhile(ReaderTag reader, const std::function<bool()>& is_loading);
  // After pages that `reader` claimed have been finished by other means.
  void Announce(ReaderTag reader);

 private:
  static constexpr std::size_t kLanes = 4;

  struct Load {
    CachedPages* section;
    Pages pages;
  };
  struct Lane {
    std::mutex mutex;
    std::condition_variable changed;
    std::unique_ptr<ReadQueue> queue;  // Made on first use, as are these three.
    std::vector<Load> loads;           // By ticket.
    std::vector<std::uint32_t> free_tickets;
    std::vector<ReadQueue::Outcome> outcomes;  // The reaper's.
    bool is_reaping = false;

    [[nodiscard]] bool may_reap() const {
      return !is_reaping && free_tickets.size() < loads.size();
    }
  };

  std::size_t Submit(Lane& lane, CachedPages& section, std::span<const Pages> reads);
  static void Reap(Lane& lane, std::unique_lock<std::mutex>& lock, bool waits);

  const ReadQueueMaker new_queue_;
  std::array<Lane, kLanes> lanes_;
};

}  // namespace winnow
