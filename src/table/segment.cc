#include "table/segment.h"

#include "text/index_file.h"

namespace winnow {
namespace {

Result<std::shared_ptr<const CheckedFile>> OpenFile(const Shelf& shelf, const StoredFile& stored,
                                                    FileFormat format, std::size_t sections) {
  WINNOW_ASSIGN(CheckedFile file, CheckedFile::Open(shelf.files, stored.PathIn(shelf.folder),
                                                    format, sections, stored.seal));
  return std::make_shared<const CheckedFile>(std::move(file));
}

Result<SegmentVectors> OpenVectors(const Shelf& shelf, const VectorFiles& stored,
                                   std::uint32_t rows) {
  SegmentVectors vectors;
  vectors.files = stored;
  WINNOW_ASSIGN(const auto codes, OpenFile(shelf, stored.codes, kCodeSetFormat, kCodeSetSections));
  WINNOW_ASSIGN(vectors.codebook, ReadCodebook(*codes, shelf.codebooks));
  if (codes->section_size(1) != stored.nodes * vectors.codebook->record_bytes()) {
    return codes->Damaged("it has the wrong number of nodes");
  }
  WINNOW_ASSIGN(VectorColumn raw,
                VectorColumn::Open(shelf.files, stored.vectors.PathIn(shelf.folder),
                                   stored.vectors.seal, rows, vectors.codebook->dimension()));
  vectors.raw = std::make_shared<const VectorColumn>(std::move(raw));
  vectors.codes = std::make_shared<const Lazy<CodeSet>>(
      [codes, codebook = vectors.codebook, column = vectors.raw] {
        return ReadCodeSet(*codes, codebook, *column);
      });
  if (!stored.graph) return vectors;
  WINNOW_ASSIGN(const auto graph, OpenFile(shelf, *stored.graph, Graph::kFormat, Graph::kSections));
  vectors.graph = std::make_shared<const Lazy<Graph>>(
      [graph, nodes = stored.nodes] { return Graph::Read(*graph, nodes); });
  return vectors;
}

Result<void> ReadVectors(const VectorColumn& column, std::span<const std::uint32_t> rows,
                         Batch& into, std::uint64_t& bytes_read) {
  std::vector<std::uint32_t> present;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    into.nulls[i] = column.Has(rows[i]) ? 0 : 1;
    if (into.nulls[i] == 0) present.push_back(rows[i]);
  }
  std::vector<const float*> vectors(present.size());
  WINNOW_TRY(column.Gather(present, vectors.data()));
  for (std::size_t i = 0, next = 0; i < rows.size(); ++i) {
    if (into.nulls[i] != 0) continue;
    into.bytes[i] = AsText(AsBytes(std::span(vectors[next++], column.dimension())));
  }
  bytes_read += present.size() * column.dimension() * sizeof(float);
  return {};
}

}  // namespace

Result<Segment> Segment::Open(const Shelf& shelf, const SegmentFiles& stored) {
  WINNOW_ASSIGN(ColumnFile columns, ColumnFile::Open(shelf.files, stored.rows.PathIn(shelf.folder),
                                                     stored.rows.seal, stored.row_count));
  Segment segment{.rows = stored.row_count,
                  .rows_file = stored.rows,
                  .columns = std::make_shared<const ColumnFile>(std::move(columns)),
                  .vectors = {}};
  for (const VectorFiles& files : stored.vectors) {
    WINNOW_ASSIGN(segment.vectors.emplace_back(), OpenVectors(shelf, files, stored.row_count));
  }
  if (stored.words) WINNOW_TRY(segment.OpenWords(shelf, *stored.words));
  return segment;
}

Result<void> Segment::OpenWords(const Shelf& shelf, const StoredFile& stored) {
  WINNOW_ASSIGN(IndexFile file,
                IndexFile::Open(shelf.files, stored.PathIn(shelf.folder), stored.seal, rows));
  words = std::make_shared<const IndexFile>(std::move(file));
  words_file = stored;
  return {};
}

SegmentFiles Segment::files() const {
  SegmentFiles stored{.row_count = rows, .rows = rows_file, .vectors = {}, .words = words_file};
  for (const SegmentVectors& column : vectors) stored.vectors.push_back(column.files);
  return stored;
}

const SegmentVectors* Segment::FindVectors(ColumnId column) const {
  for (const SegmentVectors& candidate : vectors) {
    if (candidate.files.column == column) return &candidate;
  }
  return nullptr;
}

Result<void> Segment::Read(const Column& column, std::span<const std::uint32_t> wanted, Batch& into,
                           std::uint64_t& bytes_read) const {
  if (const SegmentVectors* indexed = FindVectors(column.id)) {
    return ReadVectors(*indexed->raw, wanted, into, bytes_read);
  }
  if (const StoredColumn* stored = columns->Find(column.id)) {
    return columns->Read(*stored, wanted, into, bytes_read);
  }
  for (std::size_t i = 0; i < wanted.size(); ++i) into.Point(i, column.fill);
  return {};
}

}  // namespace winnow
