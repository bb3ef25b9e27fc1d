#include "store/needed_files.h"

#include <algorithm>

#include "store/write_batch.h"

namespace winnow {
namespace {

// The segments that a batch attaches, unless the manifest is past it.
Result<void> AddAttached(const LoggedBatch& batch, const Manifest& manifest,
                         std::vector<StoredFile>& files) {
  for (ByteReader in(batch.bytes); !in.finished();) {
    const StoredOperation stored = StoredOperation::Read(in, batch);
    if (!in.ok()) return Fail(ErrorCode::kDamaged, "the record is malformed");
    const auto entry = manifest.tables.find(stored.table);
    const bool is_known = entry != manifest.tables.end();
    if (batch.sequence <= (is_known ? entry->second.flushed : manifest.sequence)) continue;
    for (const SegmentFiles& segment : stored.segments) {
      for (const StoredFile& file : segment.All()) files.push_back(file);
    }
  }
  return {};
}

}  // namespace

Result<NeededFiles> NeededFiles::Find(const Folder& folder, const Manifest& manifest) {
  NeededFiles needed;
  needed.sealed = manifest.AllFiles();
  WINNOW_ASSIGN(const RecoveredLog log, ReadLog(folder, manifest, [&](const LoggedBatch& batch) {
                  return AddAttached(batch, manifest, needed.sealed);
                }));
  std::ranges::sort(needed.sealed, {}, &StoredFile::number);
  const auto repeats = std::ranges::unique(needed.sealed, {}, &StoredFile::number);
  needed.sealed.erase(repeats.begin(), repeats.end());
  needed.last = log.last;
  for (const LogFile& file : log.files) {
    if (file.last >= manifest.replay_from()) needed.replayed.push_back(file.stored);
  }
  // Where records were written again after a crash, the later file's count.
  for (const BodyFile& file : manifest.body_files) {
    std::uint64_t end = file.end;
    for (const BodyFile& later : log.body_files) {
      if (later.number > file.number) end = std::clamp(later.begin, file.begin, end);
    }
    needed.bodies.push_back(
        {FileRole::kLog, file.number, 0, sizeof(LogFileHeader) + end - file.begin});
  }
  return needed;
}

std::vector<StoredFile> NeededFiles::All() const {
  std::vector<StoredFile> all = sealed;
  all.insert(all.end(), replayed.begin(), replayed.end());
  all.insert(all.end(), bodies.begin(), bodies.end());
  return all;
}

}  // namespace winnow
