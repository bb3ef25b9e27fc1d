#include "io/checked_writer.h"

#include <algorithm>
#include <cstring>

namespace winnow {
namespace {

// Writes are aligned multiples of a huge page, which lets the kernel cache and map them as such.
constexpr std::size_t kWriteBytes = std::size_t{2} << 20;

}  // namespace

Result<CheckedWriter> CheckedWriter::Create(FileSystem& files, const std::string& path,
                                            FileFormat format) {
  WINNOW_ASSIGN(std::unique_ptr<AppendFile> file, files.Create(path));
  CheckedWriter writer(std::move(file));
  const FileHeader header{kFileMagic, format};
  writer.pending_.resize(kPageBytes);
  std::memcpy(writer.pending_.data(), &header, sizeof header);
  return writer;
}

Result<void> CheckedWriter::Append(Bytes bytes) {
  while (!bytes.empty()) {
    if (pending_.empty() && bytes.size() >= kWriteBytes) {
      WINNOW_TRY(WritePages(bytes.first(kWriteBytes)));
      bytes = bytes.subspan(kWriteBytes);
      continue;
    }
    const Bytes part = bytes.first(std::min(bytes.size(), kWriteBytes - pending_.size()));
    pending_.insert(pending_.end(), part.begin(), part.end());
    bytes = bytes.subspan(part.size());
    if (pending_.size() == kWriteBytes) {
      WINNOW_TRY(WritePages(pending_));
      pending_.clear();
    }
  }
  return {};
}

void CheckedWriter::EndSection() {
  sections_.push_back({section_start_, position() - section_start_});
  pending_.resize(RoundUp(pending_.size(), kPageBytes));
  section_start_ = position();
}

Result<void> CheckedWriter::AddSection(Bytes bytes) {
  WINNOW_TRY(Append(bytes));
  EndSection();
  return {};
}

Result<std::uint64_t> CheckedWriter::Finish() {
  const std::uint64_t trailer_offset = position();
  WINNOW_TRY(WritePages(pending_));
  pending_ = std::vector<std::byte>();  // Braces would keep its memory.

  ByteWriter tail;
  tail.PutArray(sections_);
  tail.PutArray(checksums_);
  const std::uint64_t seal = Hash(tail.bytes());
  tail.Put(FileFooter{trailer_offset, seal});
  WINNOW_TRY(file_->Append(tail.bytes()));
  size_ = trailer_offset + tail.bytes().size();
  file_->BeginSync();
  return seal;
}

Result<void> CheckedWriter::WritePages(Bytes pages) {
  for (std::size_t at = 0; at < pages.size(); at += kPageBytes) {
    checksums_.push_back(PageChecksum(pages.subspan(at, kPageBytes)));
  }
  return file_->Append(pages);
}

std::uint64_t CheckedWriter::position() const {
  return checksums_.size() * kPageBytes + pending_.size();
}

}  // namespace winnow
