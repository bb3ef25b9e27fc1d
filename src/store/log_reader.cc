#include "store/log_reader.h"

#include <algorithm>
#include <optional>

#include "store/log_window.h"

namespace winnow {
namespace {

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
    return std::move(log_);
  }

 private:
  Result<void> ReadFile(StoredFile stored) {
    const std::string path = stored.PathIn(folder_.path());
    WINNOW_ASSIGN(LogWindow file, LogWindow::Open(folder_.files(), path, stored.number));
    stored.bytes = file.size();

    WINNOW_ASSIGN(std::uint64_t offset, FirstRecord(file, path));
    std::optional<LogFile> read;
    while (offset != 0) {
      WINNOW_ASSIGN(const std::optional<RecordHeader> header, file.HeaderAt(offset));
      if (!header) break;
      WINNOW_ASSIGN(const std::optional<Bytes> batch, file.BatchAt(offset, *header));
      if (!batch) break;
      if (header->sequence > log_.last + (batch->empty() ? 0 : 1)) {
        NoteFault(path, fmt::format("the record before the one at byte {} is missing", offset));
        break;
      }
      if (header->sequence > log_.last) {
        const Result<void> applied =
            apply_({header->sequence, header->position + sizeof *header, *batch});
        if (!applied) return FailWithin(applied.error(), "{}, byte {}", path, offset);
        log_.unvouched.push_back({++log_.last, stored.number, offset, *header});
        fault_.reset();
      }
      log_.cut.reset();
      Vouch(header->synced);
      if (!read) read = {stored, 0, header->position};
      Note(*header, *read);
      offset += sizeof *header + batch->size();
    }
    if (offset < file.size()) {
      NoteFault(path, fmt::format("the record at byte {} fails its checksum", offset));
    }
    // What lies beyond is never used, but may show that the fault is not a torn tail.
    WINNOW_TRY(file.ScanHeaders(offset, [&](const RecordHeader& later) { Vouch(later.synced); }));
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
  static Result<std::uint64_t> FirstRecord(LogWindow& file, const std::string& path) {
    WINNOW_ASSIGN(const std::optional<LogFileHeader> start, file.FileHeader());
    if (!start) return 0;
    if (start->header.format.version != kLogFormat.version) {
      return Fail(ErrorCode::kUnsupported,
                  "{} has format version {}, and this winnow reads only {}", path,
                  start->header.format.version, kLogFormat.version);
    }
    return sizeof *start;
  }

  void Vouch(Sequence synced) {
    log_.synced = std::max(log_.synced, synced);
    std::deque<LoggedRecord>& records = log_.unvouched;
    while (!records.empty() && records.front().sequence <= log_.synced) records.pop_front();
  }

  void NoteFault(const std::string& path, std::string_view cause) {
    if (!log_.cut) log_.cut = fmt::format("{}: {}", path, cause);
    if (!fault_) fault_ = Fail(ErrorCode::kDamaged, "{} is damaged: {}", path, cause).value();
  }

  const Folder& folder_;
  std::span<const BodyFile> kept_;  // Those of the manifest that are still to be met.
  const std::function<Result<void>(const LoggedBatch&)>& apply_;
  RecoveredLog log_;
  std::optional<Error> fault_;  // The first since the last record that was used.
};

}  // namespace

Result<RecoveredLog> ReadLog(const Folder& folder, const Manifest& manifest,
                             const std::function<Result<void>(const LoggedBatch&)>& apply) {
  return Reader(folder, manifest, apply).Run();
}

Result<void> LoadDoubtful(const Folder& folder, RecoveredLog& log) {
  std::optional<LogWindow> file;
  std::uint64_t number = 0;
  for (const LoggedRecord& logged : log.unvouched) {
    const auto path = [&] { return StoredFile{FileRole::kLog, logged.file}.PathIn(folder.path()); };
    if (std::exchange(number, logged.file) != logged.file || !file) {
      WINNOW_ASSIGN(file, LogWindow::Open(folder.files(), path(), number));
    }
    WINNOW_ASSIGN(const std::optional<Bytes> batch, file->BatchAt(logged.offset, logged.header));
    if (!batch) {
      return Fail(ErrorCode::kDamaged, "the record at byte {} of {} changed while it was read",
                  logged.offset, path());
    }
    LogRecord& record = log.doubtful.emplace_back();
    record.writer().Append(*batch);
    record.Seal();
    record.position = logged.header.position;
    record.body_bytes = logged.header.body_bytes;
  }
  return {};
}

}  // namespace winnow
