#include "table/segment_files.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace winnow {
namespace {

constexpr std::array<std::string_view, 7> kSuffixes = {".vectors", ".codes",   ".graph", ".rows",
                                                       ".words",   ".changes", ".wal"};

}  // namespace

std::optional<StoredFile> StoredFile::FromName(std::string_view name) {
  StoredFile file;
  const char* suffix = std::from_chars(name.begin(), name.end(), file.number).ptr;
  const auto* role =
      std::find(kSuffixes.begin(), kSuffixes.end(), std::string_view(suffix, name.end()));
  if (role == kSuffixes.end()) return std::nullopt;
  file.role = static_cast<FileRole>(role - kSuffixes.begin());
  return file.name() == name ? std::optional(file) : std::nullopt;
}

std::string StoredFile::name() const {
  return fmt::format("{:06}{}", number, kSuffixes[static_cast<std::size_t>(role)]);
}

void StoredFile::Write(ByteWriter& out) const { out.Put(std::array{number, seal, bytes}); }

StoredFile StoredFile::Read(FileRole role, ByteReader& in) {
  const auto [number, seal, bytes] = in.Get<std::array<std::uint64_t, 3>>();
  return {role, number, seal, bytes};
}

std::vector<StoredFile> SegmentFiles::All() const {
  std::vector<StoredFile> all = {rows};
  if (words) all.push_back(*words);
  for (const VectorFiles& column : vectors) {
    all.insert(all.end(), {column.vectors, column.codes});
    if (column.graph) all.push_back(*column.graph);
  }
  return all;
}

std::uint64_t SegmentFiles::index_bytes() const {
  std::uint64_t bytes = 0;
  for (const VectorFiles& column : vectors) {
    bytes += column.codes.bytes + (column.graph ? column.graph->bytes : 0);
  }
  return bytes;
}

void SegmentFiles::Write(ByteWriter& out) const {
  out.Put(row_count);
  rows.Write(out);
  if (out.PutFlag(words.has_value())) words->Write(out);
  out.Put<std::uint64_t>(vectors.size());
  for (const VectorFiles& column : vectors) {
    out.Put(column.column);
    out.Put(column.nodes);
    out.Put(column.wear);
    out.Put(column.generation);
    out.PutFlag(column.has_zeros);
    column.vectors.Write(out);
    column.codes.Write(out);
    if (out.PutFlag(column.graph.has_value())) column.graph->Write(out);
  }
}

// The members of a braced list are evaluated in order.
SegmentFiles SegmentFiles::Read(ByteReader& in) {
  SegmentFiles segment{.row_count = in.Get<std::uint32_t>(),
                       .rows = StoredFile::Read(FileRole::kRows, in),
                       .vectors = {}};
  if (in.GetFlag()) segment.words = StoredFile::Read(FileRole::kWords, in);
  for (auto left = in.Get<std::uint64_t>(); left > 0 && in.ok(); --left) {
    segment.vectors.push_back({.column = in.Get<ColumnId>(),
                               .nodes = in.Get<std::uint32_t>(),
                               .wear = in.Get<float>(),
                               .generation = in.Get<std::uint32_t>(),
                               .has_zeros = in.GetFlag(),
                               .vectors = StoredFile::Read(FileRole::kVectors, in),
                               .codes = StoredFile::Read(FileRole::kCodes, in),
                               .graph = std::nullopt});
    if (in.GetFlag()) segment.vectors.back().graph = StoredFile::Read(FileRole::kGraph, in);
  }
  return segment;
}

}  // namespace winnow
