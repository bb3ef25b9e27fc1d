#include "store/manifest.h"

#include "io/checked_file.h"
#include "io/checked_writer.h"

namespace winnow {
namespace {

constexpr FileFormat kManifestFormat{{'m', 'a', 'n', 'i'}, 1};

std::string PathIn(const std::string& folder, std::string_view name) {
  return fmt::format("{}/{}", folder, name);
}

void Put(const StoredFile& file, ByteWriter& out) {
  out.Put(file.number);
  out.Put(file.seal);
}

void Put(const TableEntry& table, ByteWriter& out) {
  out.Put(table.schema.dimension);
  out.Put(table.schema.metric);
  out.Put(table.schema.quantization);
  out.Put(table.schema.m);
  out.Put(table.schema.ef_construction);
  out.Put(table.next_id);
  out.Put<std::uint64_t>(table.segments.size());
  for (const SegmentFiles& segment : table.segments) {
    out.Put(segment.first_id);
    out.Put(segment.rows);
    Put(segment.vectors, out);
    Put(segment.codes, out);
    out.Put<std::uint8_t>(segment.graph ? 1 : 0);
    if (segment.graph) Put(*segment.graph, out);
  }
}

// The members of a braced list are evaluated in order.
StoredFile GetFile(FileRole role, ByteReader& in) {
  return {.role = role, .number = in.Get<std::uint64_t>(), .seal = in.Get<std::uint64_t>()};
}

TableEntry GetTable(ByteReader& in) {
  TableEntry table{.schema = {.dimension = in.Get<std::uint32_t>(),
                              .metric = in.Get<Metric>(),
                              .quantization = in.Get<Quantization>(),
                              .m = in.Get<std::uint32_t>(),
                              .ef_construction = in.Get<std::uint32_t>()},
                   .next_id = in.Get<std::int64_t>(),
                   .segments = {}};
  for (auto left = in.Get<std::uint64_t>(); left > 0 && in.ok(); --left) {
    SegmentFiles segment{.first_id = in.Get<std::int64_t>(),
                         .rows = in.Get<std::uint32_t>(),
                         .vectors = GetFile(FileRole::kVectors, in),
                         .codes = GetFile(FileRole::kCodes, in),
                         .graph = std::nullopt};
    if (in.Get<std::uint8_t>() != 0) segment.graph = GetFile(FileRole::kGraph, in);
    table.segments.push_back(segment);
  }
  return table;
}

}  // namespace

Result<Manifest> ReadManifest(FileSystem& files, const std::string& folder) {
  WINNOW_ASSIGN(const CheckedFile file, CheckedFile::Open(files, PathIn(folder, kManifestName),
                                                          kManifestFormat, 1, std::nullopt));
  WINNOW_ASSIGN(const Buffer<std::byte> stored, file.Load<std::byte>(0));
  ByteReader in(stored);
  Manifest manifest;
  manifest.next_file_number = in.Get<std::uint64_t>();
  for (auto left = in.Get<std::uint64_t>(); left > 0 && in.ok(); --left) {
    const std::string name = in.GetString();
    const TableEntry& table = manifest.tables[name] = GetTable(in);
    if (!CheckSchema(table.schema)) return file.Damaged("a table's schema is malformed");
  }
  if (!in.finished()) return file.Damaged("its list of tables is malformed");
  return manifest;
}

Result<void> StageManifest(FileSystem& files, const std::string& folder, const Manifest& manifest) {
  ByteWriter out;
  out.Put(manifest.next_file_number);
  out.Put<std::uint64_t>(manifest.tables.size());
  for (const auto& [name, table] : manifest.tables) {
    out.PutArray(name);
    Put(table, out);
  }
  WINNOW_ASSIGN(CheckedWriter file,
                CheckedWriter::Create(files, PathIn(folder, kNewManifestName), kManifestFormat));
  WINNOW_TRY(file.AddSection(out.bytes()));
  WINNOW_TRY(file.Finish());
  WINNOW_TRY(file.Sync());
  return files.SyncFolder(folder);
}

Result<void> InstallManifest(FileSystem& files, const std::string& folder) {
  WINNOW_TRY(files.Rename(PathIn(folder, kNewManifestName), PathIn(folder, kManifestName)));
  return files.SyncFolder(folder);
}

}  // namespace winnow
