#include "table/segment_writer.h"

#include <algorithm>

#include "column/column_writer.h"
#include "table/dimensions.h"
#include "vector/distance.h"

namespace winnow {
namespace {

Result<Graph> LinkNodes(const Workshop& workshop, const VectorIndex& index, const CodeSet& codes,
                        const GraphSeed& seed) {
  const GraphShape shape{std::size_t{2} * index.m, index.ef_construction};
  return BuildGraph(codes, shape, seed, workshop.pool, workshop.progress);
}

// Its file is still to be synced.
Result<NewFile> WriteGraph(const Workshop& workshop, const Graph& graph, SegmentVectors& vectors) {
  WINNOW_ASSIGN(NewFile file, NewFile::Create(workshop.shelf, workshop.name_file(FileRole::kGraph),
                                              Graph::kFormat));
  WINNOW_TRY(file.writer.AddSection(graph.bytes()));
  WINNOW_TRY(file.Finish());
  vectors.files.graph = file.stored;
  WINNOW_TRY(vectors.OpenGraph(workshop.shelf));
  return file;
}

// Null if the column has been dropped, or its codes and graph are as it wants them.
const Column* FindOutdated(const Schema& schema, const SegmentVectors& vectors,
                           std::size_t nodes_min) {
  const std::optional<std::size_t> place = schema.Find(vectors.files.column);
  if (!place || IsDimensionId(vectors.files.column)) return nullptr;
  const VectorIndex& index = *schema.columns[*place].index;
  const bool wants_graph = index.has_graph && vectors.files.nodes >= nodes_min;
  const bool is_current = vectors.codebook->metric() == index.metric &&
                          (vectors.graph != nullptr ? vectors.HasGraphOf(index) : !wants_graph);
  return is_current ? nullptr : &schema.columns[*place];
}

Result<void> Relink(const Workshop& workshop, const VectorIndex& index, SegmentVectors& vectors) {
  vectors.graph = nullptr;
  vectors.files.graph.reset();
  vectors.files.wear = 0;
  vectors.files.generation = index.generation;
  if (!index.has_graph || vectors.files.nodes < workshop.graph_nodes_min) return {};
  WINNOW_ASSIGN(const CodeSet codes, vectors.codes->Load());
  WINNOW_ASSIGN(const Graph graph, LinkNodes(workshop, index, codes, {}));
  WINNOW_ASSIGN(NewFile file, WriteGraph(workshop, graph, vectors));
  WINNOW_TRY(file.writer.Sync());
  vectors.graph->slots().Adopt(graph.bytes());
  return {};
}

Result<void> Recode(const Workshop& workshop, const Column& column,
                    std::vector<SharedCodebook> known, SegmentVectors& vectors) {
  VectorWriter writer(workshop, column);
  writer.Reuse(vectors);
  WINNOW_TRY(writer.Encode(std::move(known), false, {}));
  WINNOW_TRY(writer.Link({}, 0));
  WINNOW_ASSIGN(vectors, writer.Finish(true));
  return {};
}

// The key comes first.
std::vector<std::vector<const Column*>> GroupColumns(const Schema& schema) {
  std::vector<std::vector<const Column*>> groups = {{&schema.key_column()}};
  std::vector<const Column*> rowwise;
  for (const Column& column : schema.columns) {
    if (&column == &schema.key_column() || column.index) continue;
    if (column.layout.value_or(schema.layout) == Layout::kRowwise && !column.is_text) {
      rowwise.push_back(&column);
    } else {
      groups.push_back({&column});
    }
  }
  if (!rowwise.empty()) groups.push_back(std::move(rowwise));
  return groups;
}

// Makes NULL the vectors that the dimension columns in `schema` hold.
void RemoveCoded(const Schema& schema, ColumnId whole, Batch& vectors) {
  for (const Column& coded : schema.columns) {
    if (!IsDimensionOf(coded.id, whole)) continue;
    const std::size_t bytes = coded.index->dimension * sizeof(float);
    for (std::size_t i = 0; i < vectors.size(); ++i) {
      if (vectors.nulls[i] == 0 && vectors.bytes[i].size() == bytes) vectors.Point(i, Value());
    }
  }
}

// Adds a block of a segment's keys. The zone map alone finds consecutive integers, so the filter
// has no lines until others come.
void AddKeys(const Batch& keys, std::uint32_t rows, BloomFilter& filter) {
  const auto others = static_cast<std::int64_t>(keys.size() - 1);
  if (keys.type == Type::kInt && keys.integers.front() + others == keys.integers.back()) return;
  if (filter.bytes().empty()) filter = BloomFilter::For(rows);
  for (std::size_t i = 0; i < keys.size(); ++i) filter.Add(Hash(keys.Get(i)));
}

}  // namespace

Result<NewFile> NewFile::Create(const Shelf& shelf, StoredFile stored, FileFormat format) {
  WINNOW_ASSIGN(CheckedWriter writer,
                CheckedWriter::Create(shelf.files, stored.PathIn(shelf.folder), format));
  return NewFile{stored, std::move(writer)};
}

Result<void> NewFile::Finish() {
  WINNOW_ASSIGN(stored.seal, writer.Finish());
  stored.bytes = writer.size();
  return {};
}

Result<void> VectorWriter::Append(std::span<const float> values) {
  if (files_.empty()) {
    WINNOW_ASSIGN(NewFile file,
                  NewFile::Create(workshop_.shelf, workshop_.name_file(FileRole::kVectors),
                                  kVectorColumnFormat));
    files_.push_back(std::move(file));
  }
  const std::size_t dimension = column_.index->dimension;
  for (std::size_t i = 0; i < values.size(); i += dimension) {
    present_.Add(rows_++);
    written_.files.has_zeros |= MayHaveNoDirection(values.subspan(i, dimension));
  }
  return files_[0].writer.Append(AsBytes(values));
}

void VectorWriter::Reuse(const SegmentVectors& old) {
  written_.files.vectors = old.files.vectors;
  written_.files.has_zeros = old.files.has_zeros;
  written_.raw = old.raw;
}

Result<void> VectorWriter::FinishRaw() {
  std::vector<std::uint64_t> present(present_.words().begin(), present_.words().end());
  present.resize(CountBits(present) == rows_ ? 0 : DivideUp(rows_, 64));
  files_[0].writer.EndSection();
  WINNOW_TRY(files_[0].writer.AddSection(AsBytes(present)));
  WINNOW_TRY(files_[0].Finish());
  written_.files.vectors = files_[0].stored;
  return written_.OpenRaw(workshop_.shelf, rows_, column_.index->dimension);
}

Result<const CodeSet*> VectorWriter::Encode(std::vector<SharedCodebook> known, bool quick,
                                            const FindCode& find_code) {
  const VectorIndex& index = *column_.index;
  const Shelf& shelf = workshop_.shelf;
  if (written_.raw == nullptr) WINNOW_TRY(FinishRaw());

  const CodebookRequest request{index.metric, index.quantization, std::move(known), quick};
  WINNOW_ASSIGN(codes_, BuildCodeSet(VectorScan(*written_.raw, workshop_.reading), request,
                                     find_code, workshop_.pool, workshop_.progress));
  codes_.codebook = shelf.codebooks.Share(codes_.codebook);
  WINNOW_ASSIGN(
      NewFile file,
      NewFile::Create(workshop_.shelf, workshop_.name_file(FileRole::kCodes), kCodeSetFormat));
  WINNOW_TRY(WriteCodeSet(codes_, file.writer));
  WINNOW_TRY(file.Finish());

  written_.files.column = column_.id;
  written_.files.nodes = static_cast<std::uint32_t>(codes_.nodes());
  written_.files.generation = index.generation;
  written_.files.codes = file.stored;
  written_.codebook = codes_.codebook;
  files_.push_back(std::move(file));
  return &codes_;
}

Result<void> VectorWriter::Link(const GraphSeed& seed, float wear) {
  if (written_.files.nodes < workshop_.graph_nodes_min || !column_.index->has_graph) return {};
  WINNOW_ASSIGN(graph_, LinkNodes(workshop_, *column_.index, codes_, seed));
  WINNOW_ASSIGN(NewFile file, WriteGraph(workshop_, *graph_, written_));
  files_.push_back(std::move(file));
  written_.files.wear = wear;
  return {};
}

Result<SegmentVectors> VectorWriter::Finish(bool is_live) {
  for (NewFile& file : files_) WINNOW_TRY(file.writer.Sync());
  const Shelf& shelf = workshop_.shelf;
  WINNOW_ASSIGN(const auto file,
                shelf.Open(written_.files.codes, kCodeSetFormat, kCodeSetSections));
  std::optional<NodeMap> map;
  if (is_live) map = std::move(static_cast<NodeMap&>(codes_));
  WINNOW_ASSIGN(written_.codes,
                StoredCodes::Open(file, shelf.cache, written_.codebook, written_.files.nodes,
                                  written_.raw, std::move(map)));
  if (is_live) written_.codes->records().Adopt(codes_.records);
  if (is_live && graph_) written_.graph->slots().Adopt(graph_->bytes());
  return std::move(written_);
}

Result<Segment> WriteRows(const Workshop& workshop, const Schema& schema, std::uint32_t rows,
                          const SupplyColumn& supply) {
  WINNOW_ASSIGN(NewFile file, NewFile::Create(workshop.shelf, workshop.name_file(FileRole::kRows),
                                              kColumnFileFormat));
  ColumnWriter writer(file.writer);
  BloomFilter keys = BloomFilter::For(0);
  for (const std::vector<const Column*>& group : GroupColumns(schema)) {
    std::vector<Batch> batches(group.size());
    std::vector<ColumnId> ids(group.size());
    for (std::uint32_t first = 0; first < rows; first += kBlockRows) {
      WINNOW_TRY(workshop.pool.CheckStop());
      const std::uint32_t count = std::min(kBlockRows, rows - first);
      for (std::size_t i = 0; i < group.size(); ++i) {
        ids[i] = group[i]->id;
        WINNOW_TRY(supply(*group[i], first, count, batches[i]));
        if (group[i]->type == Type::kVector) RemoveCoded(schema, ids[i], batches[i]);
      }
      WINNOW_TRY(writer.AddBlock(ids, batches));
      if (group[0] == &schema.key_column()) AddKeys(batches[0], rows, keys);
    }
    workshop.charge(group.size() == 1 ? group[0]->id : 0);
  }
  WINNOW_TRY(writer.Finish(keys));
  WINNOW_TRY(file.Finish());
  WINNOW_TRY(file.writer.Sync());
  return Segment::Open(workshop.shelf, {.row_count = rows, .rows = file.stored, .vectors = {}});
}

Result<Segment> UpdateIndexes(const Workshop& workshop, const LiveTable& table, Segment segment) {
  for (SegmentVectors& vectors : segment.vectors) {
    const Column* column =
        FindOutdated(table.definition->schema, vectors, workshop.graph_nodes_min);
    if (column == nullptr) continue;
    WINNOW_TRY(vectors.codebook->metric() == column->index->metric
                   ? Relink(workshop, *column->index, vectors)
                   : Recode(workshop, *column, table.Codebooks(column->id), vectors));
    workshop.charge(column->id);
  }
  return segment;
}

bool HasIndexToUpdate(const Schema& schema, const Segment& segment, std::size_t graph_nodes_min) {
  return std::any_of(segment.vectors.begin(), segment.vectors.end(), [&](const auto& vectors) {
    return FindOutdated(schema, vectors, graph_nodes_min) != nullptr;
  });
}

}  // namespace winnow
