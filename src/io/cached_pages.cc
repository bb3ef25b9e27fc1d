#include "io/cached_pages.h"

#include "base/guarded.h"
#include "io/page_cache.h"

namespace winnow {

// The range has a page more, for readers that load a little past their bytes.
CachedPages::CachedPages(const PagedExtent& extent, Tier tier, std::shared_ptr<PageCache> cache)
    : PageSource(extent),
      cache_(std::move(cache)),
      tier_(tier),
      range_((extent.pages() + std::size_t{1}) * extent.page_bytes()),
      states_(extent.pages()) {
  extent.file().unchecked().BypassCache();
}

CachedPages::~CachedPages() { Forget(); }

void CachedPages::Forget() {
  CachedPages::AwaitEnd({0, extent().pages()});
  cache_->Drop(*this);
}

std::span<std::byte> CachedPages::MemoryOf(Pages pages) const {
  return {range_.data() + pages.begin * extent().page_bytes(), extent().BytesOf(pages).size};
}

// A graph walk otherwise misses the TLB on most of its reads.
void CachedPages::MakeHuge(Pages pages) {
  const std::span<std::byte> memory = MemoryOf(pages);
  AddressRange::MakeHuge(memory.first(memory.size() / kHugePageBytes * kHugePageBytes));
}

Pages CachedPages::NextToFill(std::size_t bytes) {
  if (is_whole_ || extent().pages() == 0 || !cache_->Completes(*this) || is_whole_) return {};
  const std::size_t unit = kHugePageBytes / extent().page_bytes();
  const std::size_t units = DivideUp(extent().pages(), unit);
  for (std::size_t tried = 0; tried < units; ++tried) {
    const std::size_t begin = filled_++ % units * unit;
    std::size_t end = begin + unit;
    for (; (end - begin) * extent().page_bytes() < bytes && end < extent().pages(); end += unit) {
      ++filled_;
    }
    const Pages pages{static_cast<std::uint32_t>(begin),
                      static_cast<std::uint32_t>(std::min<std::size_t>(end, extent().pages()))};
    // On later laps only what has left since is wanted.
    if (filled_ > units && AreResident(pages)) continue;
    MakeHuge(pages);
    return pages;
  }
  return {};
}

void CachedPages::Adopt(Bytes contents) {
  const std::size_t page_bytes = extent().page_bytes();
  const std::size_t lead = extent().lead();
  for (Pages pages; !(pages = NextToFill(0)).empty();) {
    const std::uint32_t wanted = pages.size();
    if (!cache_->Claim(*this, pages, 0, false)) return;
    const std::size_t begin = std::max(pages.begin * page_bytes, lead) - lead;
    const std::size_t end = std::min(pages.end * page_bytes - lead, contents.size());
    if (!pages.empty())
      std::copy(&contents[begin], contents.data() + end, range_.data() + lead + begin);
    cache_->Land(*this, pages, true);
    cache_->loader().Announce(0);
    // Rather than chase what others evict.
    if (pages.size() != wanted || pages.end == extent().pages()) break;
  }
  std::ignore = cache_->Completes(*this);
}

bool CachedPages::ListAbsent(Pages pages, std::vector<Pages>& reads) {
  if (AreResident(pages)) return true;
  for (std::uint32_t page = pages.begin; page < pages.end; ++page) {
    if (IsAbsent(page)) AddToReads(page, reads);
  }
  return false;
}

void CachedPages::Start(std::span<Pages> reads, ReaderTag reader) {
  bool has_room = true;
  for (Pages& read : reads) {
    has_room = has_room && cache_->Claim(*this, read, reader, false);
    if (!has_room) read = {};
  }
  cache_->loader().Start(*this, reads, reader);
}

Result<void> CachedPages::Finish(Pages pages, Result<void> read) {
  if (read) read = Guarded([&] { return extent().Verify(pages, range_.data()); });
  cache_->Land(*this, pages, read.has_value());
  return read;
}

bool CachedPages::HasEnded(Pages read) {
  const std::uint32_t state = states_[read.begin];
  if ((state & kLoading) != 0) cache_->loader().Poll(TagOf(state));
  return (states_[read.begin] & kLoading) == 0;
}

void CachedPages::AwaitEnd(Pages read) {
  for (std::uint32_t page = read.begin; page < read.end; ++page) {
    for (std::uint32_t state = 0; ((state = states_[page]) & kLoading) != 0;) {
      cache_->loader().AwaitWhile(TagOf(state), [&] {
        return (states_[page] & (kLoading | kTag)) == (state & (kLoading | kTag));
      });
    }
  }
}

// A read that failed in the background has left its pages absent, and here tells its error.
Result<void> CachedPages::Bring(Pages pages, ReaderTag reader, bool may_overdraw,
                                Arrival& arrival) {
  // So few are never refused, so that a write's search for its key cannot fail for want of room.
  constexpr std::uint32_t kFewPages = 4;
  may_overdraw |= pages.size() <= kFewPages;
  const auto read_pages =
      static_cast<std::uint32_t>(DivideUp(kReadBytesMax, extent().page_bytes()));
  for (std::uint32_t page = pages.begin; page < pages.end;) {
    if (AreResident({page, page + 1})) {
      ++page;
    } else if (!HasEnded({page, page + 1})) {
      arrival.has_waited = true;
      AwaitEnd({page, page + 1});
    } else if (IsAbsent(page)) {
      Pages read{page, std::min(pages.end, page + read_pages)};
      if (!cache_->Claim(*this, read, reader, may_overdraw)) return cache_->Full();
      if (read.empty()) continue;
      ++arrival.reads;
      arrival.bytes += extent().BytesOf(read).size;
      const ReadFile& file = extent().file().unchecked();
      Result<void> done = Finish(
          read,
          Guarded([&] { return file.ReadAt(extent().BytesOf(read).offset, MemoryOf(read)); }));
      cache_->loader().Announce(reader);
      if (!done) return done;
      if (read.begin == page) page = read.end;
    }
  }
  return {};
}

}  // namespace winnow
