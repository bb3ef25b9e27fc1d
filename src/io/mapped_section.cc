#include "io/mapped_section.h"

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

Result<void> MappedSection::Verify(std::uint64_t page) const {
  WINNOW_TRY(file_.VerifyPage(page, {start_ + page * kPageBytes, kPageBytes}));
  verified_[page / 64].fetch_or(std::uint64_t{1} << (page % 64), std::memory_order_relaxed);
  return {};
}

}  // namespace winnow
