#include "store/log_reader.h"

#include <algorithm>
#include <optional>

namespace winnow {
namespace {

std::optional<RecordHeader> HeaderAt(Bytes file, std::uint64_t number, std::size_t offset) {
  if (file.size() < offset + sizeof(RecordHeader)) return std::nullopt;
  const auto header = LoadUnaligned<RecordHeader>(&file[offset]);
  const bool valid =
      header.magic == RecordHeader::kMagic && header.checksum == header.Checksum(number, offset);
  return valid ? std::optional(header) : std::nullopt;
}

std::optional<Bytes> BatchAt(Bytes file, const RecordHeader& header, std::size_t offset) {
  const Bytes rest = file.subspan(offset + sizeof header);
  if (header.batch_bytes > rest.size()) return std::nullopt;
  const Bytes batch = rest.first(header.batch_bytes);
  return Hash(batch) == header.batch_hash ? std::optional(batch) : std::nullopt;
}

// A disk writes sectors whole, and one that was never written reads as zeros.
bool HasHole(Bytes file, std::size_t begin, std::size_t end) {
  constexpr std::size_t kSectorBytes = 512;
  for (std::size_t at = begin; at < end; at = RoundUp(at + 1, kSectorBytes)) {
    const Bytes piece = file.subspan(at, std::min(RoundUp(at + 1, kSectorBytes), file.size()) - at);
    if (std::ranges::all_of(piece, [](std::byte one) { return one == std::byte{0}; })) return true;
  }
  return false;
}

class Reader {
 public:
  Reader(const Folder& folder, const Manifest& manifest,
         const std::function<Result<void>(const LoggedBatch&)>& apply)
      : folder_(folder), kept_(manifest.body_files), apply_(apply) {
    log_.end = manifest.log_position;
    log_.last = manifest.replay_from() - 1;
    log_.synced = manifest.sequence;
  }

  Result<RecoveredLog> Run() {
    WINNOW_ASSIGN(const std::vector<StoredFile> stored, folder_.List());
    for (const StoredFile& file : stored) {
      if (!kept_.empty() && kept_.front().number == file.number) {
        log_.body_files.push_back(kept_.front());
        kept_ = kept_.subspan(1);
      } else if (file.role == FileRole::kLog) {
        WINNOW_TRY(ReadFile(file));
      }
    }
    if (!kept_.empty()) {
      const StoredFile missing{.role = FileRole::kLog, .number = kept_.front().number};
      return Fail(ErrorCode::kDamaged, "{} is damaged: it lacks {}", folder_.path(),
                  missing.name());
    }
    if (log_.synced > log_.last) {
      if (fault_) return Fail(*fault_);
      return Fail(ErrorCode::kDamaged, "{} is damaged: its log lacks record {}", folder_.path(),
                  log_.last + 1);
    }
    for (const auto& [sequence, batch] : unvouched_) {
      LogRecord& record = log_.doubtful.emplace_back();
      record.writer().Append(batch.bytes);
      record.Seal();
      record.position = batch.header.position;
      record.body_bytes = batch.header.body_bytes;
    }
    return std::move(log_);
  }

 private:
  struct HeldBatch {
    std::shared_ptr<const Buffer<std::byte>> file;
    RecordHeader header;
    Bytes bytes;
  };

  Result<void> ReadFile(StoredFile stored) {
    const std::string path = stored.PathIn(folder_.path());
    WINNOW_ASSIGN(const auto file, folder_.files().Open(path));
    const auto contents = std::make_shared<Buffer<std::byte>>(file->size());
    WINNOW_TRY(file->ReadAt(0, *contents));
    const Bytes bytes = *contents;
    stored.bytes = bytes.size();

    WINNOW_ASSIGN(std::size_t offset, FirstRecord(bytes, path));
    std::optional<LogFile> read;
    while (offset != 0) {
      const std::optional<RecordHeader> header = HeaderAt(bytes, stored.number, offset);
      const std::optional<Bytes> batch = header ? BatchAt(bytes, *header, offset) : std::nullopt;
      if (!batch) break;
      if (header->sequence > log_.last + (batch->empty() ? 0 : 1)) {
        NoteFault(path, fmt::format("the record before the one at byte {} is missing", offset));
        break;
      }
      if (header->sequence > log_.last) {
        const Result<void> applied =
            apply_({header->sequence, header->position + sizeof *header, *batch});
        if (!applied) return FailWithin(applied.error(), "{}, byte {}", path, offset);
        unvouched_.emplace_back(++log_.last, HeldBatch{contents, *header, *batch});
        fault_.reset();
      }
      Vouch(header->synced);
      if (!read) read = {stored, 0, header->position};
      Note(*header, *read);
      offset += sizeof *header + batch->size();
    }
    if (offset < bytes.size()) {
      NoteFault(path, fmt::format("the record at byte {} fails its checksum", offset));
    }
    // What lies beyond is never used, but may show that the fault is not a torn tail.
    for (; offset < bytes.size(); ++offset) {
      if (const auto header = HeaderAt(bytes, stored.number, offset)) Vouch(header->synced);
    }
    if (read) {
      log_.files.push_back(*read);
    } else {
      log_.stray.push_back(stored);
    }
    return {};
  }

  void Note(const RecordHeader& header, LogFile& file) {
    const std::uint64_t end = header.position + sizeof header + header.batch_bytes;
    file.last = header.sequence;
    log_.end = std::max(log_.end, end);
    if (header.body_bytes == 0) return;
    std::vector<BodyFile>& files = log_.body_files;
    if (!files.empty() && files.back().number == file.stored.number) files.pop_back();
    files.push_back({file.stored.number, file.begin, end});
  }

  // Its offset, or 0 if the file's own header is not whole.
  static Result<std::size_t> FirstRecord(Bytes file, const std::string& path) {
    if (file.size() < sizeof(LogFileHeader)) return 0;
    const auto start = LoadUnaligned<LogFileHeader>(file.data());
    if (start.checksum != start.Checksum()) return 0;
    if (start.header.format.version != kLogFormat.version) {
      return Fail(ErrorCode::kUnsupported,
                  "{} has format version {}, and this winnow reads only {}", path,
                  start.header.format.version, kLogFormat.version);
    }
    return sizeof start;
  }

  void Vouch(Sequence synced) {
    log_.synced = std::max(log_.synced, synced);
    while (!unvouched_.empty() && unvouched_.front().first <= log_.synced) unvouched_.pop_front();
  }

  void NoteFault(const std::string& path, std::string_view cause) {
    if (!fault_) fault_ = Fail(ErrorCode::kDamaged, "{} is damaged: {}", path, cause).value();
  }

  const Folder& folder_;
  std::span<const BodyFile> kept_;  // Those of the manifest that are still to be met.
  const std::function<Result<void>(const LoggedBatch&)>& apply_;
  RecoveredLog log_;
  std::deque<std::pair<Sequence, HeldBatch>> unvouched_;
  std::optional<Error> fault_;  // The first since the last record that was used.
};

}  // namespace

LogFileState ExamineLogFile(Bytes file, std::uint64_t number) {
  if (file.size() < sizeof(LogFileHeader)) return {0, true};
  const auto start = LoadUnaligned<LogFileHeader>(file.data());
  if (start.checksum != start.Checksum()) return {0, HasHole(file, 0, sizeof start)};
  std::optional<Sequence> last;
  std::size_t offset = sizeof start;
  std::optional<RecordHeader> header;
  while ((header = HeaderAt(file, number, offset)) && BatchAt(file, *header, offset)) {
    last = header->sequence;
    offset += sizeof *header + header->batch_bytes;
  }
  const std::size_t end = offset + sizeof(RecordHeader) + (header ? header->batch_bytes : 0);
  bool may_be_torn = end > file.size() || HasHole(file, offset, end);
  if (header) last = header->sequence - 1;
  for (std::size_t at = offset + 1; last && may_be_torn && at < file.size(); ++at) {
    if (const auto later = HeaderAt(file, number, at)) may_be_torn = later->synced <= *last;
  }
  return {offset, may_be_torn};
}

Result<RecoveredLog> ReadLog(const Folder& folder, const Manifest& manifest,
                             const std::function<Result<void>(const LoggedBatch&)>& apply) {
  return Reader(folder, manifest, apply).Run();
}

}  // namespace winnow
