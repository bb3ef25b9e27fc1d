#include "check/parts.h"
#include "store/backup_folder.h"
#include "store/log_window.h"
#include "store/needed_files.h"

namespace winnow::check {
namespace {

auto CountingInto(Findings& findings) {
  ++findings.files;
  return [&findings](Bytes bytes) {
    findings.bytes += bytes.size();
    return Result<void>();
  };
}

// `needed_bytes` must be whole. Of a file that is replayed, the log's reader has seen to that.
Result<void> CheckLogFile(const Folder& folder, const StoredFile& file, std::uint64_t needed_bytes,
                          Findings& findings) {
  const std::string path = file.PathIn(folder.path());
  WINNOW_ASSIGN(LogWindow log, LogWindow::Open(folder.files(), path, file.number));
  ++findings.files;
  findings.bytes += log.size();
  WINNOW_ASSIGN(const LogFileState state, ExamineLogFile(log));
  const std::uint64_t whole = state.whole_bytes;
  if (whole < needed_bytes || (whole < log.size() && !state.may_be_torn)) {
    return Fail(ErrorCode::kDamaged, "{} is damaged: the record at byte {} fails its checksum",
                path, whole);
  }
  if (whole < log.size()) {
    findings.notes.push_back(fmt::format(
        "{} ends at byte {} in a write that was cut off, as by a crash; that write is not used",
        path, whole));
  }
  return {};
}

}  // namespace

// Whatever cannot be known of a folder whose manifest or log is damaged, its files' own checksums
// still can.
Result<void> CheckFiles(Folder& folder, Findings& findings) {
  const Result<Manifest> manifest = folder.Open(true);
  if (!manifest && manifest.error().code != ErrorCode::kDamaged) return Fail(manifest.error());
  WINNOW_ASSIGN(const std::vector<StoredFile> present, folder.List());
  NeededFiles needed;
  if (manifest) {
    WINNOW_TRY(findings.Take(
        CheckedFile::ReadWhole(folder.files(), fmt::format("{}/{}", folder.path(), kManifestName),
                               std::nullopt, CountingInto(findings))));
    Result<NeededFiles> found = NeededFiles::Find(folder, *manifest);
    if (!found) WINNOW_TRY(findings.Take(Fail(found.error())));
    needed = found ? std::move(*found) : NeededFiles{0, manifest->AllFiles(), {}, {}};
  } else {
    WINNOW_TRY(findings.Take(Fail(manifest.error())));
    std::ranges::copy_if(present, std::back_inserter(needed.sealed),
                         [](const StoredFile& file) { return file.role != FileRole::kLog; });
  }
  for (const StoredFile& file : needed.sealed) {
    const std::optional<std::uint64_t> seal = manifest ? std::optional(file.seal) : std::nullopt;
    WINNOW_TRY(findings.Take(CheckedFile::ReadWhole(folder.files(), file.PathIn(folder.path()),
                                                    seal, CountingInto(findings))));
  }
  for (const StoredFile& file : present) {
    if (file.role != FileRole::kLog) continue;
    const auto kept = std::ranges::find(needed.bodies, file.number, &StoredFile::number);
    WINNOW_TRY(findings.Take(
        CheckLogFile(folder, file, kept != needed.bodies.end() ? kept->bytes : 0, findings)));
  }
  return {};
}

Result<void> CheckBackupFiles(FileSystem& files, const std::string& folder, Findings& findings) {
  WINNOW_ASSIGN(const auto lock, LockBackupToRead(files, folder));
  const Result<BackupList> list = BackupList::Read(files, folder);
  if (!list) return findings.Take(Fail(list.error()));
  for (const StoredFile& file : list->files) {
    WINNOW_TRY(findings.Take(ReadSealed(files, fmt::format("{}/{}", folder, NameOfCopy(file)), file,
                                        CountingInto(findings))));
  }
  return {};
}

}  // namespace winnow::check
