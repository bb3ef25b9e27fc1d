#include "table/segment.h"

#include <algorithm>

#include "table/dimensions.h"
#include "text/index_file.h"

namespace winnow {
namespace {

Result<SegmentVectors> OpenVectors(const Shelf& shelf, const VectorFiles& stored,
                                   std::uint32_t rows) {
  SegmentVectors vectors;
  vectors.files = stored;
  WINNOW_ASSIGN(const auto codes, shelf.Open(stored.codes, kCodeSetFormat, kCodeSetSections));
  WINNOW_ASSIGN(vectors.codebook, ReadCodebook(*codes, shelf.codebooks));
  WINNOW_TRY(vectors.OpenRaw(shelf, rows, vectors.codebook->dimension()));
  WINNOW_ASSIGN(vectors.codes,
                StoredCodes::Open(codes, shelf.cache, vectors.codebook, stored.nodes, vectors.raw));
  if (stored.graph) WINNOW_TRY(vectors.OpenGraph(shelf));
  return vectors;
}

// It leaves the rows that have none as they are.
Result<void> ReadVectors(const VectorColumn& column, std::span<const std::uint32_t> rows,
                         Batch& into, ReadStream& reads) {
  std::vector<std::uint32_t> present;
  for (const std::uint32_t row : rows) {
    if (column.Has(row)) present.push_back(row);
  }
  std::vector<const float*> vectors(present.size());
  WINNOW_TRY(column.Keep(reads, present, vectors.data(), into.arena));
  for (std::size_t i = 0, next = 0; i < rows.size(); ++i) {
    if (!column.Has(rows[i])) continue;
    into.nulls[i] = 0;
    into.bytes[i] = AsText(AsBytes(std::span(vectors[next++], column.dimension())));
  }
  reads.counts.bytes += present.size() * column.vector_bytes();
  return {};
}

}  // namespace

Result<std::shared_ptr<const CheckedFile>> Shelf::Open(const StoredFile& stored, FileFormat format,
                                                       std::size_t sections) const {
  WINNOW_ASSIGN(CheckedFile file,
                CheckedFile::Open(files, stored.PathIn(folder), format, sections, stored.seal));
  return std::make_shared<const CheckedFile>(std::move(file));
}

Result<void> SegmentVectors::OpenRaw(const Shelf& shelf, std::size_t rows, std::size_t dimension) {
  WINNOW_ASSIGN(auto file, shelf.Open(files.vectors, kVectorColumnFormat, kVectorColumnSections));
  WINNOW_ASSIGN(VectorColumn column,
                VectorColumn::Open(std::move(file), shelf.cache, rows, dimension));
  raw = std::make_shared<const VectorColumn>(std::move(column));
  return {};
}

Result<void> SegmentVectors::OpenGraph(const Shelf& shelf) {
  WINNOW_ASSIGN(auto file, shelf.Open(*files.graph, Graph::kFormat, Graph::kSections));
  WINNOW_ASSIGN(graph, StoredGraph::Open(std::move(file), shelf.cache, files.nodes));
  return {};
}

Result<Segment> Segment::Open(const Shelf& shelf, const SegmentFiles& stored) {
  WINNOW_ASSIGN(auto file, shelf.Open(stored.rows, kColumnFileFormat, kColumnFileSections));
  WINNOW_ASSIGN(ColumnFile columns,
                ColumnFile::Open(std::move(file), shelf.cache, stored.row_count));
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

Result<void> Segment::CheckFits(const Schema& schema) const {
  const auto find = [&](ColumnId id) {
    const std::optional<std::size_t> place = schema.Find(id);
    return place ? &schema.columns[*place] : nullptr;
  };
  const auto attribute_fits = [&](const StoredColumn& stored) {
    const Column* column = find(stored.id);
    return column == nullptr || (column->type == stored.type && !column->index);
  };
  const auto vectors_fit = [&](const SegmentVectors& stored) {
    const Column* column = find(stored.files.column);
    const std::size_t dimension = stored.codebook->dimension();
    if (column == nullptr) return true;
    if (column->index)
      return column->id == stored.files.column && column->index->dimension == dimension;
    return MayHaveCodes(*column, dimension) &&
           DimensionColumn(*column, dimension).id == stored.files.column;
  };
  const std::span<const StoredColumn> attributes = columns->columns();
  if (attributes[0].id == schema.key_column().id &&
      std::ranges::all_of(attributes, attribute_fits) &&
      std::ranges::all_of(vectors, vectors_fit) &&
      (!schema.expiry || columns->Find(schema.columns[*schema.expiry].id) != nullptr)) {
    return {};
  }
  return columns->data().Damaged("its segment does not have the columns of its table");
}

Result<void> Segment::OpenWords(const Shelf& shelf, const StoredFile& stored) {
  WINNOW_ASSIGN(auto file, shelf.Open(stored, kIndexFileFormat, kIndexFileSections));
  WINNOW_ASSIGN(IndexFile index, IndexFile::Open(std::move(file), shelf.cache, rows));
  words = std::make_shared<const IndexFile>(std::move(index));
  words_file = stored;
  return {};
}

SegmentFiles Segment::files() const {
  SegmentFiles stored{.row_count = rows, .rows = rows_file, .vectors = {}, .words = words_file};
  for (const SegmentVectors& column : vectors) stored.vectors.push_back(column.files);
  return stored;
}

std::vector<const Section*> Segment::Sections() const {
  std::vector<const Section*> sections;
  for (const SegmentVectors& column : vectors) {
    sections.push_back(&column.codes->records());
    if (column.graph != nullptr) sections.push_back(&column.graph->slots());
    sections.push_back(&column.codes->bounds());
    sections.push_back(&column.codes->squared_norms());
  }
  if (words != nullptr) sections.push_back(&words->data());
  if (columns->key_filter() != nullptr) sections.push_back(columns->key_filter());
  sections.push_back(&columns->data());
  for (const SegmentVectors& column : vectors) sections.push_back(&column.raw->values());
  return sections;
}

const SegmentVectors* Segment::FindVectors(ColumnId column) const {
  for (const SegmentVectors& candidate : vectors) {
    if (candidate.files.column == column) return &candidate;
  }
  return nullptr;
}

Result<void> Segment::Read(const Column& column, std::span<const std::uint32_t> wanted, Batch& into,
                           ReadStream& reads) const {
  if (const SegmentVectors* indexed = FindVectors(column.id)) {
    std::ranges::fill(into.nulls, 1);
    return ReadVectors(*indexed->raw, wanted, into, reads);
  }
  if (const StoredColumn* stored = columns->Find(WholeIdOf(column.id))) {
    WINNOW_TRY(columns->Read(*stored, wanted, into, reads));
  } else {
    for (std::size_t i = 0; i < wanted.size(); ++i) into.Point(i, column.fill);
  }
  for (const SegmentVectors& coded : vectors) {
    if (!IsDimensionOf(coded.files.column, column.id)) continue;
    WINNOW_TRY(ReadVectors(*coded.raw, wanted, into, reads));
  }
  return {};
}

}  // namespace winnow
