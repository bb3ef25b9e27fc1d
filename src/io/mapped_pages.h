#pragma once

#include <atomic>
#include <bit>

#include "io/page_source.h"

namespace winnow {

// A section in a mapping, whose pages the kernel reads and drops. Each is verified when it is first
// used.
//
// Asking the kernel whether a page is still there takes a system call. So verified pages are
// trusted until a timed touch of one is slow. The section is then in doubt, and stays so for as
// long as asking finds pages gone.
class MappedPages final : public PageSource {
 public:
  MappedPages(const PagedExtent& extent, std::unique_ptr<Mapping> mapping);

  // Of the section.
  [[nodiscard]] const std::byte* start() const { return first_ + extent().lead(); }

  // Relaxed order is enough: the pages never change, and verifying one twice is harmless.
  [[nodiscard]] bool AreVerified(Pages pages) const {
    for (std::uint32_t page = pages.begin; page < pages.end;) {
      const std::uint64_t word = verified_[page / 64].load(std::memory_order_relaxed);
      page += static_cast<std::uint32_t>(std::countr_one(word >> (page % 64)));
      if (page < pages.end && !Test(verified_, page)) return false;
    }
    return true;
  }
  [[nodiscard]] bool is_in_doubt() const { return doubt_.load(std::memory_order_relaxed) > 0; }
  // Of a page that is about to be used.
  void Probe(std::uint32_t page);
  // Those from `page` on that the kernel has, up to one read's worth.
  Pages ResidentFrom(std::uint32_t page);
  // Verifies pages that are in memory, and are about to be used.
  Result<void> Accept(Pages pages);
  // Lets go of every page.
  void Forget();

  bool ListAbsent(Pages pages, std::vector<Pages>& reads) override;
  void Start(std::span<Pages> reads, ReaderTag reader) override;
  bool HasEnded(Pages read) override;
  void AwaitEnd(Pages read) override;
  Result<void> Bring(Pages pages, ReaderTag reader, bool may_overdraw, Arrival& arrival) override;

 private:
  using Bits = std::vector<std::atomic<std::uint64_t>>;

  static bool Test(const Bits& bits, std::uint32_t page) {
    return ((bits[page / 64].load(std::memory_order_relaxed) >> (page % 64)) & 1) != 0;
  }
  static void Assign(Bits& bits, Pages pages, bool value);
  [[nodiscard]] Bytes MemoryOf(Pages pages) const;
  Result<void> VerifyRest(Pages pages);
  void EaseDoubt();

  std::unique_ptr<Mapping> mapping_;
  const std::byte* first_;  // Page 0.
  Bits verified_;
  Bits asked_;  // Of the kernel, and not yet used.
  std::atomic<std::int32_t> doubt_ = 0;
};

}  // namespace winnow
