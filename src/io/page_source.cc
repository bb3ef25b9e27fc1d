#include "io/page_source.h"

#include <bit>

#include "base/address_range.h"

namespace winnow {

PagedExtent::PagedExtent(std::shared_ptr<const CheckedFile> file, std::size_t section, Test test)
    : file_(std::move(file)),
      test_(std::move(test)),
      shift_(std::countr_zero(std::max(kPageBytes, SystemPageBytes()))),
      lead_(file_->extent(section).offset % page_bytes()),
      start_(file_->extent(section).offset - lead_),
      size_(file_->section_size(section)),
      pages_(size_ == 0 ? 0 : PagesOf({0, size_}).end) {}

Extent PagedExtent::BytesOf(Pages pages) const {
  const std::uint64_t begin = start_ + (std::uint64_t{pages.begin} << shift_);
  return {begin, std::min(std::uint64_t{pages.size()} << shift_, file_->checked_bytes() - begin)};
}

Result<void> PagedExtent::Verify(Pages pages, const std::byte* first) const {
  const Extent bytes = BytesOf(pages);
  const std::uint64_t begin = bytes.offset - start_;
  WINNOW_TRY(file_->Verify(bytes.offset, {first + begin, bytes.size}));
  const Bytes own(first + std::max<std::uint64_t>(begin, lead_),
                  first + std::min(begin + bytes.size, lead_ + size_));
  if (!test_ || test_(own)) return {};
  return file_->Damaged(fmt::format("the page at byte {} is malformed", bytes.offset));
}

void PageSource::AddToReads(std::uint32_t page, std::vector<Pages>& reads) const {
  if (!reads.empty() && reads.back().end == page &&
      reads.back().size() * extent_.page_bytes() < kReadBytesMax) {
    ++reads.back().end;
  } else {
    reads.push_back({page, page + 1});
  }
}

}  // namespace winnow
