#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "io/cached_pages.h"
#include "io/mapped_pages.h"
#include "io/read_options.h"

namespace winnow {

// One section of a checked file, which may be larger than memory. A Lease gives its bytes: those of
// an index through the page cache, and others as the reader's options say. Any thread may use it.
class Section {
 public:
  static Result<std::unique_ptr<const Section>> Open(std::shared_ptr<const CheckedFile> file,
                                                     std::size_t section, Tier tier,
                                                     std::shared_ptr<PageCache> cache,
                                                     PagedExtent::Test test = {});

  [[nodiscard]] std::uint64_t size() const { return extent_.size(); }
  [[nodiscard]] Tier tier() const { return tier_; }
  [[nodiscard]] bool Contains(Extent bytes) const {
    return bytes.offset <= size() && bytes.size <= size() - bytes.offset;
  }
  [[nodiscard]] const CheckedFile& file() const { return extent_.file(); }
  [[nodiscard]] Failure Damaged(std::string_view cause) const { return file().Damaged(cause); }

  // What the page cache holds of it.
  [[nodiscard]] std::uint64_t cached_bytes() const;
  // Drops what the page cache and the kernel's hold of it, but for pages that are in use.
  void Uncache() const;
  // For one that was just written from `contents`, and is not yet shared.
  void Adopt(Bytes contents) const { cached().Adopt(contents); }

  // Null if such a reader goes through the cache.
  [[nodiscard]] MappedPages* MappedFor(const ReadOptions& options) const {
    return options.access.value_or(access_) == Access::kMapped ? mapped_.get() : nullptr;
  }
  [[nodiscard]] CachedPages& cached() const {
    CachedPages* pages = made_.load(std::memory_order_acquire);
    return pages != nullptr ? *pages : MakeCached();
  }

 private:
  Section(PagedExtent extent, Tier tier, std::shared_ptr<PageCache> cache);

  CachedPages& MakeCached() const;

  const PagedExtent extent_;
  const Tier tier_;
  const std::shared_ptr<PageCache> cache_;
  const Access access_;
  std::unique_ptr<MappedPages> mapped_;
  mutable std::mutex mutex_;
  mutable std::unique_ptr<CachedPages> cached_;  // Made on first use.
  mutable std::atomic<CachedPages*> made_ = nullptr;
};

}  // namespace winnow
