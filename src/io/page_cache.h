#pragma once

#include <array>
#include <chrono>
#include <deque>
#include <mutex>
#include <optional>

#include "base/memory_budget.h"
#include "io/page_loader.h"
#include "io/read_options.h"

namespace winnow {

// Decides which pages of a store's sections stay in memory. Any thread may use it.
//
// Each tier has two queues. A page arrives in the first, and leaves from its front unless a second
// reader has used it, so a scan displaces only other pages that were used once. Survivors go round
// the second queue for as long as new readers come.
class PageCache {
 public:
  struct Options {
    Access access = Access::kMapped;  // For readers that name none.
    // How long a reader waits for others to unpin pages.
    std::chrono::milliseconds patience = std::chrono::seconds(2);
  };

  PageCache(const MemoryBudget& budget, ReadQueueMaker new_queue, Options options);

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] PageLoader& loader() { return loader_; }
  // It changes as others take memory and give it back.
  [[nodiscard]] std::size_t capacity_bytes() const { return share_.limit(); }
  ReaderTag NewReader() { return readers_++ % CachedPages::kTags; }
  // "The page cache has no room ...".
  [[nodiscard]] Failure Full() const;

  // The rest are for CachedPages. This narrows `pages` to their first run that is absent, makes
  // room for that and marks it as loading. False if there is no room.
  bool Claim(CachedPages& section, Pages& pages, ReaderTag reader, bool may_overdraw);
  void Land(CachedPages& section, Pages claimed, bool is_good);
  // Whether there is room for all of it. If it is all there, it becomes whole.
  bool Completes(CachedPages& section);
  void Drop(CachedPages& section);

 private:
  struct Run {
    CachedPages* section;
    Pages pages;
  };
  struct Queue {
    void Add(Run run);

    std::deque<Run> runs;
    std::size_t pages = 0;
  };
  struct Queues {
    [[nodiscard]] std::size_t pages() const { return fresh.pages + kept.pages; }

    Queue fresh;
    Queue kept;
  };
  enum class Mercy : std::uint8_t { kSharedAndEntries, kShared, kNone };

  bool TryClaim(CachedPages& section, Pages& pages, ReaderTag reader, bool may_overdraw);
  bool HasRegrown();
  // These need mutex_.
  [[nodiscard]] std::size_t capacity() const { return share_.limit() / page_bytes_; }
  Queues& QueuesOf(Tier tier) { return tiers_[static_cast<std::size_t>(tier)]; }
  void SetUsed(std::size_t pages);
  // False if pins are in the way.
  bool ShrinkTo(std::size_t target);
  // Evicts what it may of `run`, and adds the rest to `survivors`. False if the section is held.
  bool Sweep(Run run, Mercy mercy, Queue& survivors);

  const Options options_;
  const std::size_t page_bytes_;
  PageLoader loader_;
  std::atomic<unsigned> readers_ = 0;
  std::mutex mutex_;
  std::array<Queues, 2> tiers_;
  std::size_t used_ = 0;                    // Pages, those that are loading included.
  std::optional<std::size_t> squeezed_to_;  // The fewest that others have left it, of late.
  CacheShare share_;                        // Last, so that it calls on nothing that is gone.
};

}  // namespace winnow
