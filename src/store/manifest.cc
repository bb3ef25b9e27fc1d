#include "store/manifest.h"

namespace winnow {
namespace {

std::string PathIn(const std::string& folder, std::string_view name) {
  return fmt::format("{}/{}", folder, name);
}

void WriteTable(const TableEntry& table, ByteWriter& out) {
  table.definition->Write(out);
  out.Put(table.flushed);
  out.Put(table.next_serial);
  out.Put<std::uint64_t>(table.segments.size());
  for (const SegmentEntry& segment : table.segments) {
    segment.files.Write(out);
    if (out.PutFlag(segment.changes.has_value())) segment.changes->Write(out);
  }
}

// The members of a braced list are evaluated in order.
TableEntry ReadTable(ByteReader& in) {
  TableEntry table{.definition = TableDefinition::Read(in),
                   .flushed = in.Get<Sequence>(),
                   .next_serial = in.Get<std::int64_t>(),
                   .segments = {}};
  for (auto left = in.Get<std::uint64_t>(); left > 0 && in.ok(); --left) {
    table.segments.push_back({SegmentFiles::Read(in), std::nullopt});
    if (in.GetFlag()) table.segments.back().changes = StoredFile::Read(FileRole::kChanges, in);
  }
  return table;
}

}  // namespace

Sequence Manifest::replay_from() const {
  Sequence covered = sequence;
  for (const auto& [id, table] : tables) covered = std::min(covered, table.flushed);
  return covered + 1;
}

Sequence Manifest::FlushedOf(const LiveTable& table) const {
  const auto entry = tables.find(table.definition->id);
  return entry == tables.end() ? table.activity->created - 1 : entry->second.flushed;
}

std::vector<StoredFile> Manifest::AllFiles() const {
  std::vector<StoredFile> all;
  for (const auto& [id, table] : tables) {
    for (const SegmentEntry& segment : table.segments) {
      for (const StoredFile& file : segment.files.All()) all.push_back(file);
      if (segment.changes) all.push_back(*segment.changes);
    }
  }
  return all;
}

void Manifest::Write(ByteWriter& out) const {
  out.Put(sequence);
  out.Put(next_file_number);
  out.Put(last_table_id);
  out.Put(log_position);
  out.PutArray(body_files);
  out.Put<std::uint64_t>(tables.size());
  for (const auto& [id, table] : tables) WriteTable(table, out);
}

Manifest Manifest::Read(ByteReader& in) {
  Manifest manifest{.sequence = in.Get<Sequence>(),
                    .next_file_number = in.Get<std::uint64_t>(),
                    .last_table_id = in.Get<TableId>(),
                    .log_position = in.Get<std::uint64_t>(),
                    .body_files = in.GetArray<BodyFile>(),
                    .tables = {}};
  for (auto left = in.Get<std::uint64_t>(); left > 0 && in.ok(); --left) {
    const TableEntry table = ReadTable(in);
    manifest.tables[table.definition->id] = table;
  }
  return manifest;
}

Result<Manifest> ReadManifest(FileSystem& files, const std::string& folder) {
  WINNOW_ASSIGN(const CheckedFile file, CheckedFile::Open(files, PathIn(folder, kManifestName),
                                                          kManifestFormat, 1, std::nullopt));
  WINNOW_ASSIGN(const Buffer<std::byte> stored, file.Load<std::byte>(0));
  ByteReader in(stored);
  Manifest manifest = Manifest::Read(in);
  if (!in.finished()) return file.Damaged("its list of tables is malformed");
  return manifest;
}

Result<void> StageManifest(FileSystem& files, const std::string& folder, const Manifest& manifest) {
  ByteWriter out;
  manifest.Write(out);
  const std::string path = PathIn(folder, kNewManifestName);
  // An attempt that failed may have left one.
  if (const Result<void> gone = files.Remove(path);
      !gone && gone.error().code != ErrorCode::kNotFound) {
    return gone;
  }
  WINNOW_ASSIGN(CheckedWriter file, CheckedWriter::Create(files, path, kManifestFormat));
  WINNOW_TRY(file.AddSection(out.bytes()));
  WINNOW_TRY(file.Finish());
  return file.Sync();
}

Result<void> InstallManifest(FileSystem& files, const std::string& folder) {
  WINNOW_TRY(files.SyncFolder(folder));
  WINNOW_TRY(files.Rename(PathIn(folder, kNewManifestName), PathIn(folder, kManifestName)));
  return files.SyncFolder(folder);
}

}  // namespace winnow
