#pragma once

#include <atomic>

#include "base/address_range.h"
#include "io/page_source.h"

namespace winnow {

class PageCache;

// When memory is short, all but a little data leaves before any index does.
enum class Tier : std::uint8_t { kData, kIndex };

// A section in the page cache. Each page has a fixed place in a reserved range of addresses, so any
// span is contiguous, and finding a page takes no table and no lock.
//
// A page is pinned before it is looked for, and so cannot leave between its arrival and its use. A
// section that is wholly in memory can be held instead, which pins all of it at once.
class CachedPages final : public PageSource {
 public:
  CachedPages(const PagedExtent& extent, Tier tier, std::shared_ptr<PageCache> cache);
  // Waits for the reads that are in flight. No page may be pinned.
  ~CachedPages() override;

  // Of the section.
  [[nodiscard]] const std::byte* start() const { return range_.data() + extent().lead(); }
  [[nodiscard]] PageCache& cache() const { return *cache_; }

  // Pins them in any case, and says whether all are in memory. Entry pages leave last.
  bool Pin(Pages pages, ReaderTag reader, bool is_entry) {
    const std::uint32_t tag = std::uint32_t{reader} << kTagShift;
    std::uint32_t all = kResident;
    for (std::uint32_t page = pages.begin; page < pages.end; ++page) {
      std::uint32_t seen = states_[page].load(std::memory_order_relaxed);
      std::uint32_t next = 0;
      do {
        next = (seen + 1) | (is_entry ? kEntry : 0);
        if ((seen & kResident) != 0 && (seen & kTag) != tag) next = (next & ~kTag) | tag | kShared;
      } while (!states_[page].compare_exchange_weak(seen, next, std::memory_order_acquire));
      all &= seen;
    }
    return all != 0;
  }
  void Unpin(Pages pages) {
    for (std::uint32_t page = pages.begin; page < pages.end; ++page) {
      states_[page].fetch_sub(1, std::memory_order_release);
    }
  }
  // Unless they are pinned, it may be untrue at once.
  [[nodiscard]] bool AreResident(Pages pages) const {
    std::uint32_t all = kResident;
    for (std::uint32_t page = pages.begin; page < pages.end; ++page) all &= states_[page];
    return all != 0;
  }
  void PrefetchState(std::uint32_t page) const { __builtin_prefetch(&states_[page], 1); }

  [[nodiscard]] std::size_t resident_pages() const { return resident_; }
  [[nodiscard]] bool is_whole() const { return is_whole_; }
  // Says whether it could. A holder must not wait for anything but the disk.
  bool Hold() {
    if (!is_whole_) return false;
    ++holds_;
    if (is_whole_) return true;
    Unhold();
    return false;
  }
  void Unhold() { --holds_; }

  // For making it whole, a step at a time: the pages to bring next, or none if it is whole now or
  // would not fit. An index may take room from data, and data only what is free.
  Pages NextToFill(std::size_t bytes);
  // Whether so much is in memory that the rest is likely to be wanted.
  [[nodiscard]] bool is_popular() const { return 8 * resident_ >= extent().pages(); }
  // Takes the section's bytes from memory rather than from its file, if they fit.
  void Adopt(Bytes contents);
  // Drops the pages that are not in use.
  void Forget();

  bool ListAbsent(Pages pages, std::vector<Pages>& reads) override;
  void Start(std::span<Pages> reads, ReaderTag reader) override;
  bool HasEnded(Pages read) override;
  void AwaitEnd(Pages read) override;
  // ErrorCode::kNoRoom if too much of the cache is pinned, unless it may overdraw.
  Result<void> Bring(Pages pages, ReaderTag reader, bool may_overdraw, Arrival& arrival) override;

  // These two are for PageLoader, and of pages that have been claimed.
  [[nodiscard]] std::span<std::byte> MemoryOf(Pages pages) const;
  Result<void> Finish(Pages pages, Result<void> read);

  static constexpr ReaderTag kTags = 64;

 private:
  friend class PageCache;

  // A page's state. The low bits count its pins.
  static constexpr int kTagShift = 20;
  static constexpr std::uint32_t kPins = (1U << kTagShift) - 1;
  static constexpr std::uint32_t kTag = (kTags - 1U) << kTagShift;  // Its latest reader's.
  static constexpr std::uint32_t kLoading = 1U << 26;
  static constexpr std::uint32_t kResident = 1U << 27;
  static constexpr std::uint32_t kShared = 1U << 28;  // Another reader has come since the sweep.
  static constexpr std::uint32_t kEntry = 1U << 29;

  static ReaderTag TagOf(std::uint32_t state) {
    return static_cast<ReaderTag>((state & kTag) >> kTagShift);
  }
  [[nodiscard]] bool IsAbsent(std::uint32_t page) const {
    return (states_[page] & (kLoading | kResident)) == 0;
  }
  void MakeHuge(Pages pages);

  const std::shared_ptr<PageCache> cache_;
  const Tier tier_;
  AddressRange range_;
  std::vector<std::atomic<std::uint32_t>> states_;
  std::atomic<std::size_t> resident_ = 0;  // Pages. These two change under the cache's lock.
  std::atomic<bool> is_whole_ = false;
  std::atomic<std::uint64_t> filled_ = 0;  // Huge pages that NextToFill() has dealt out.
  alignas(kCacheLineBytes) std::atomic<std::uint32_t> holds_ = 0;
};

}  // namespace winnow
