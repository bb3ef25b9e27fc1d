#include "io/checked_file.h"

#include <algorithm>

namespace winnow {

CheckedFile::CheckedFile(std::unique_ptr<ReadFile> file, std::string path)
    : file_(std::move(file)), path_(std::move(path)), size_(file_->size()) {}

Result<CheckedFile> CheckedFile::Open(FileSystem& files, const std::string& path, FileFormat format,
                                      std::size_t sections, std::optional<std::uint64_t> seal) {
  WINNOW_ASSIGN(std::unique_ptr<ReadFile> opened, files.Open(path));
  CheckedFile file(std::move(opened), path);
  WINNOW_TRY(file.ReadTrailer(seal));
  WINNOW_TRY(file.CheckHeader(format));
  if (file.sections_.size() != sections) return file.Damaged("it has the wrong number of sections");
  return file;
}

Result<void> CheckedFile::ReadWhole(FileSystem& files, const std::string& path,
                                    std::optional<std::uint64_t> seal,
                                    const std::function<Result<void>(Bytes)>& visit) {
  constexpr std::uint64_t kStepBytes = 256 * kPageBytes;
  WINNOW_ASSIGN(std::unique_ptr<ReadFile> opened, files.Open(path));
  CheckedFile file(std::move(opened), path);
  WINNOW_ASSIGN(const std::vector<std::byte> trailer, file.ReadTrailer(seal));
  std::vector<std::byte> pages;
  for (std::uint64_t offset = 0; offset < file.checked_bytes(); offset += kStepBytes) {
    pages.resize(std::min(kStepBytes, file.checked_bytes() - offset));
    WINNOW_TRY(file.file_->ReadAt(offset, pages));
    WINNOW_TRY(file.Verify(offset, pages));
    WINNOW_TRY(visit(pages));
  }
  return visit(trailer);
}

Failure CheckedFile::Damaged(std::string_view cause) const {
  return Fail(ErrorCode::kDamaged, "{} is damaged: {}", path_, cause);
}

Result<std::vector<std::byte>> CheckedFile::ReadTrailer(std::optional<std::uint64_t> seal) {
  if (size_ < kPageBytes + sizeof(FileFooter)) return Damaged("it is cut short");
  const std::uint64_t footer_offset = size_ - sizeof(FileFooter);
  FileFooter footer{};
  WINNOW_TRY(file_->ReadAt(footer_offset, std::as_writable_bytes(std::span(&footer, 1))));

  // Bounds the allocation below: a trailer holds a checksum for each page, and a few extents.
  const std::uint64_t data_bytes = footer.trailer_offset;
  if (data_bytes == 0 || data_bytes % kPageBytes != 0 || data_bytes > footer_offset ||
      footer_offset - data_bytes > data_bytes / kPageBytes * sizeof(std::uint32_t) + kPageBytes) {
    return Damaged("it is cut short, or its last bytes have changed");
  }
  std::vector<std::byte> trailer(footer_offset - data_bytes);
  WINNOW_TRY(file_->ReadAt(data_bytes, trailer));
  if (Hash(trailer) != footer.seal) return Damaged("its table of checksums has changed");
  if (seal && *seal != footer.seal) return Damaged("it is not the file that the manifest names");

  ByteReader reader(trailer);
  sections_ = reader.GetArray<Extent>();
  checksums_ = reader.GetArray<std::uint32_t>();
  const auto inside = [&](const Extent& section) {
    return section.offset % kPageBytes == 0 && section.offset <= data_bytes &&
           section.size <= data_bytes - section.offset;
  };
  if (!reader.finished() || checksums_.size() != data_bytes / kPageBytes ||
      !std::all_of(sections_.begin(), sections_.end(), inside)) {
    return Damaged("its table of sections is malformed");
  }
  const Bytes last = std::as_bytes(std::span(&footer, 1));
  trailer.insert(trailer.end(), last.begin(), last.end());
  return trailer;
}

Result<void> CheckedFile::CheckHeader(FileFormat format) const {
  std::array<std::byte, kPageBytes> page{};
  WINNOW_TRY(file_->ReadAt(0, page));
  WINNOW_TRY(Verify(0, page));
  const auto header = LoadUnaligned<FileHeader>(page.data());
  if (header.magic != kFileMagic || header.format.kind != format.kind) {
    return Damaged("it is another kind of file");
  }
  if (header.format.version != format.version) {
    return Fail(ErrorCode::kUnsupported, "{} has format version {}, and this winnow reads only {}",
                path_, header.format.version, format.version);
  }
  return {};
}

// Through pages of its own, since the file may bypass the system's cache.
Result<void> CheckedFile::ReadSection(std::size_t section, std::span<std::byte> into) const {
  constexpr std::size_t kStepBytes = 128 * kPageBytes;  // Verified while still in the CPU's cache.
  const std::size_t step_bytes = std::min(kStepBytes, RoundUp(into.size(), kPageBytes));
  Buffer<std::byte> room(step_bytes + kPageBytes);
  const auto address = reinterpret_cast<std::uintptr_t>(room.data());
  std::byte* pages = room.data() + (RoundUp(address, kPageBytes) - address);
  for (std::uint64_t offset = sections_[section].offset; !into.empty(); offset += step_bytes) {
    const std::size_t bytes = std::min(step_bytes, into.size());
    const std::span<std::byte> step(pages, RoundUp(bytes, kPageBytes));
    WINNOW_TRY(file_->ReadAt(offset, step));
    WINNOW_TRY(Verify(offset, step));
    std::copy_n(pages, bytes, into.begin());
    into = into.subspan(bytes);
  }
  return {};
}

Result<void> CheckedFile::Verify(std::uint64_t offset, Bytes pages) const {
  for (; !pages.empty(); pages = pages.subspan(kPageBytes), offset += kPageBytes) {
    if (PageChecksum(pages.first(kPageBytes)) == checksums_[offset / kPageBytes]) continue;
    return Damaged(fmt::format("the page at byte {} fails its checksum", offset));
  }
  return {};
}

}  // namespace winnow
