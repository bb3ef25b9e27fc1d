#include "io/section.h"

#include "io/page_cache.h"

namespace winnow {

Section::Section(PagedExtent extent, Tier tier, std::shared_ptr<PageCache> cache)
    : extent_(std::move(extent)),
      tier_(tier),
      cache_(std::move(cache)),
      access_(cache_->options().access) {}

Result<std::unique_ptr<const Section>> Section::Open(std::shared_ptr<const CheckedFile> file,
                                                     std::size_t section, Tier tier,
                                                     std::shared_ptr<PageCache> cache,
                                                     PagedExtent::Test test) {
  std::unique_ptr<Section> opened(
      new Section({std::move(file), section, std::move(test)}, tier, std::move(cache)));
  if (tier == Tier::kData) {
    WINNOW_ASSIGN(std::unique_ptr<Mapping> mapping, opened->file().unchecked().Map());
    opened->mapped_ = std::make_unique<MappedPages>(opened->extent_, std::move(mapping));
  }
  return opened;
}

CachedPages& Section::MakeCached() const {
  const std::scoped_lock lock(mutex_);
  if (cached_ == nullptr) cached_ = std::make_unique<CachedPages>(extent_, tier_, cache_);
  made_.store(cached_.get(), std::memory_order_release);
  return *cached_;
}

std::uint64_t Section::cached_bytes() const {
  const CachedPages* pages = made_.load(std::memory_order_acquire);
  return pages == nullptr ? 0 : pages->resident_pages() * extent_.page_bytes();
}

void Section::Uncache() const {
  if (CachedPages* pages = made_.load(std::memory_order_acquire)) pages->Forget();
  if (mapped_ != nullptr) mapped_->Forget();
  file().unchecked().Uncache();
}

}  // namespace winnow
