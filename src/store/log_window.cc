#include "store/log_window.h"

#include <algorithm>

#include "base/hasher.h"

namespace winnow {
namespace {

constexpr std::uint64_t kWindowBytes = std::uint64_t{256} << 10;

template <Plain T>
Bytes BytesOfHeader(const T& header) {
  return std::as_bytes(std::span(&header, 1));
}

}  // namespace

Result<LogWindow> LogWindow::Open(FileSystem& files, const std::string& path, std::uint64_t number,
                                  std::optional<std::uint64_t> bytes) {
  WINNOW_ASSIGN(std::unique_ptr<ReadFile> file, files.Open(path));
  const std::uint64_t size = file->size();
  if (bytes > size) return Fail(ErrorCode::kDamaged, "{} is damaged: it is cut short", path);
  return LogWindow(std::move(file), number, bytes.value_or(size));
}

Result<Bytes> LogWindow::Read(std::uint64_t offset, std::uint64_t bytes) {
  if (offset >= size_) return Bytes();
  bytes = std::min(bytes, size_ - offset);
  if (offset < begin_ || offset + bytes > end_) {
    const std::uint64_t held = std::min(std::max(bytes, kWindowBytes), size_ - offset);
    if (held > buffer_.size()) buffer_ = {};  // So that the two never exist at once.
    buffer_.Reserve(held);
    begin_ = end_ = offset;
    WINNOW_TRY(file_->ReadAt(offset, std::span(buffer_).first(held)));
    end_ += held;
  }
  return Bytes(buffer_).subspan(offset - begin_, bytes);
}

Result<std::optional<LogFileHeader>> LogWindow::FileHeader() {
  WINNOW_ASSIGN(const Bytes bytes, Read(0, sizeof(LogFileHeader)));
  if (bytes.size() < sizeof(LogFileHeader)) return std::nullopt;
  const auto header = LoadUnaligned<LogFileHeader>(bytes.data());
  return header.checksum == header.Checksum() ? std::optional(header) : std::nullopt;
}

Result<std::optional<RecordHeader>> LogWindow::HeaderAt(std::uint64_t offset) {
  WINNOW_ASSIGN(const Bytes bytes, Read(offset, sizeof(RecordHeader)));
  if (bytes.size() < sizeof(RecordHeader)) return std::nullopt;
  const auto header = LoadUnaligned<RecordHeader>(bytes.data());
  const bool is_sound =
      header.magic == RecordHeader::kMagic && header.checksum == header.Checksum(number_, offset);
  return is_sound ? std::optional(header) : std::nullopt;
}

Result<std::optional<Bytes>> LogWindow::BatchAt(std::uint64_t offset, const RecordHeader& header) {
  offset += sizeof header;
  if (header.batch_bytes > size_ - offset) return std::nullopt;
  WINNOW_ASSIGN(const Bytes batch, Read(offset, header.batch_bytes));
  return Hash(batch) == header.batch_hash ? std::optional(batch) : std::nullopt;
}

Result<void> LogWindow::ScanHeaders(std::uint64_t offset,
                                    const std::function<void(const RecordHeader&)>& visit) {
  for (; offset + sizeof(RecordHeader) <= size_; ++offset) {
    WINNOW_ASSIGN(const std::optional<RecordHeader> header, HeaderAt(offset));
    if (header) visit(*header);
  }
  return {};
}

// A disk writes sectors whole, and one that was never written reads as zeros.
Result<bool> LogWindow::HasHole(std::uint64_t begin, std::uint64_t end) {
  constexpr std::size_t kSectorBytes = 512;
  for (std::uint64_t at = begin; at < end; at = RoundUp(at + 1, kSectorBytes)) {
    WINNOW_ASSIGN(const Bytes piece, Read(at, RoundUp(at + 1, kSectorBytes) - at));
    if (std::ranges::all_of(piece, [](std::byte one) { return one == std::byte{0}; })) return true;
  }
  return false;
}

Result<void> LogWindow::Visit(const std::function<Result<void>(Bytes)>& visit) {
  for (std::uint64_t at = 0; at < size_; at += kWindowBytes) {
    WINNOW_ASSIGN(const Bytes piece, Read(at, kWindowBytes));
    WINNOW_TRY(visit(piece));
  }
  return {};
}

Result<LogFileState> ExamineLogFile(LogWindow& file) {
  Hasher whole;
  WINNOW_ASSIGN(const std::optional<LogFileHeader> start, file.FileHeader());
  if (!start) {
    WINNOW_ASSIGN(const bool has_hole, file.HasHole(0, sizeof(LogFileHeader)));
    return LogFileState{0, whole.hash(), has_hole || file.size() < sizeof(LogFileHeader)};
  }
  whole.Add(BytesOfHeader(*start));
  std::optional<Sequence> last;
  std::uint64_t offset = sizeof(LogFileHeader);
  std::optional<RecordHeader> header;
  while (true) {
    WINNOW_ASSIGN(header, file.HeaderAt(offset));
    if (!header) break;
    WINNOW_ASSIGN(const std::optional<Bytes> batch, file.BatchAt(offset, *header));
    if (!batch) break;
    whole.Add(BytesOfHeader(*header));
    whole.Add(*batch);
    last = header->sequence;
    offset += sizeof *header + batch->size();
  }

  LogFileState state{offset, whole.hash(), true};
  const std::uint64_t end = offset + sizeof(RecordHeader) + (header ? header->batch_bytes : 0);
  if (end <= file.size()) {
    WINNOW_ASSIGN(state.may_be_torn, file.HasHole(offset, end));
  }
  if (header) last = header->sequence - 1;
  if (!last || !state.may_be_torn) return state;
  WINNOW_TRY(file.ScanHeaders(
      offset + 1, [&](const RecordHeader& later) { state.may_be_torn &= later.synced <= *last; }));
  return state;
}

}  // namespace winnow
