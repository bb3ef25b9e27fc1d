#include "io/mapped_section.h"

#include <algorithm>

namespace winnow {

MappedSection::MappedSection(CheckedFile file, std::unique_ptr<Mapping> mapping, Extent extent)
    : file_(std::move(file)),
      mapping_(std::move(mapping)),
      start_(mapping_->bytes().data()),
      extent_(extent),
      verified_(DivideUp(file_.checksums_.size(), 64)) {}

Result<MappedSection> MappedSection::Map(CheckedFile file, std::size_t section) {
  WINNOW_ASSIGN(std::unique_ptr<Mapping> mapping, file.file_->Map());
  file.file_.reset();
  const Extent extent = file.sections_[section];
  return MappedSection(std::move(file), std::move(mapping), extent);
}

Result<void> MappedSection::Verify(std::span<const std::uint32_t> numbers,
                                   std::size_t record_bytes) const {
  std::vector<Pages> wanted;
  wanted.reserve(numbers.size());
  for (const std::uint32_t number : numbers) wanted.push_back(PagesOf(number, record_bytes));
  return Verify(wanted);
}

// A page that is new to this process may well be on disk. Asking for all such pages first lets the
// reads overlap, and keeps the kernel from reading megabytes around each.
Result<void> MappedSection::Verify(std::span<const Pages> wanted) const {
  std::vector<std::uint64_t> fresh;
  for (const Pages pages : wanted) {
    for (std::uint64_t page = pages.begin; page < pages.end; ++page) {
      if (!IsVerified(page)) fresh.push_back(page);
    }
  }
  std::sort(fresh.begin(), fresh.end());
  fresh.erase(std::unique(fresh.begin(), fresh.end()), fresh.end());
  for (std::size_t first = 0, end = 0; first < fresh.size(); first = end) {
    while (end < fresh.size() && fresh[end] - fresh[first] == end - first) ++end;
    mapping_->WillRead({start_ + fresh[first] * kPageBytes, (end - first) * kPageBytes});
  }
  for (const std::uint64_t page : fresh) {
    WINNOW_TRY(file_.VerifyPage(page, {start_ + page * kPageBytes, kPageBytes}));
    verified_[page / 64].fetch_or(std::uint64_t{1} << (page % 64), std::memory_order_relaxed);
  }
  return {};
}

}  // namespace winnow
