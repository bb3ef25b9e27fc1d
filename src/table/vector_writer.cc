#include "table/vector_writer.h"

#include <algorithm>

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

}  // namespace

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

Result<void> VectorWriter::Append(const Batch& vectors) {
  for (std::size_t i = 0; i < vectors.size(); ++i) {
    if (vectors.nulls[i] != 0) {
      ++rows_;
      continue;
    }
    const auto* values = reinterpret_cast<const float*>(vectors.bytes[i].data());
    WINNOW_TRY(Append({values, column_.index->dimension}));
  }
  return {};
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

  const CodebookRequest request{index.metric, index.quantization, std::move(known), quick,
                                workshop_.memory};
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

// The edges are the old ones, those that each node chooses, and the new; or before them, the groups
// that it looks in.
std::size_t VectorBytesPerRow(const VectorIndex& index, std::size_t record_bytes) {
  constexpr std::size_t kBoundsAndScratch = 104;
  return record_bytes + std::size_t{26} * index.m + kBoundsAndScratch;
}

std::size_t GuessRecordBytes(const VectorIndex& index, std::span<const SharedCodebook> known) {
  if (!known.empty()) return known[0]->record_bytes();
  const std::size_t floats = index.dimension * sizeof(float);
  if (index.quantization == Quantization::kNone) return floats;
  return std::min(floats, index.dimension + 2 * kCacheLineBytes);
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
