#include "table/segment_writer.h"

#include "vector/code_set_builder.h"
#include "vector/graph_builder.h"

namespace winnow {
namespace {

// A walk would score about as many codes as a scan of fewer nodes does.
constexpr std::size_t kGraphNodesMin = 2000;

}  // namespace

Result<SegmentWriter::NewFile> SegmentWriter::CreateFile(const Workshop& workshop, FileRole role,
                                                         FileFormat format) {
  const StoredFile stored{.role = role, .number = workshop.next_file_number(), .seal = 0};
  WINNOW_ASSIGN(CheckedWriter writer,
                CheckedWriter::Create(workshop.files, stored.PathIn(workshop.folder), format));
  return NewFile{stored, std::move(writer)};
}

Result<SegmentWriter> SegmentWriter::Create(const Workshop& workshop, const Schema& schema,
                                            std::int64_t first_id) {
  WINNOW_ASSIGN(NewFile vectors, CreateFile(workshop, FileRole::kVectors, kVectorColumnFormat));
  return SegmentWriter(workshop, schema, first_id, std::move(vectors));
}

Result<void> SegmentWriter::Append(std::span<const float> values) {
  rows_ += values.size() / schema_.dimension;
  return vectors_.writer.Append(AsBytes(values));
}

// Each file is synced last, so that the disk works on it while the next is computed.
Result<WrittenSegment> SegmentWriter::Finish(std::shared_ptr<const Codebook>& codebook) {
  const Workshop& shop = *workshop_;
  vectors_.writer.EndSection();
  WINNOW_ASSIGN(vectors_.stored.seal, vectors_.writer.Finish());
  WINNOW_ASSIGN(const VectorColumn column,
                VectorColumn::Open(shop.files, vectors_.stored.PathIn(shop.folder),
                                   vectors_.stored.seal, rows_, schema_.dimension));

  WINNOW_ASSIGN(const CodeSet codes, BuildCodeSet(column, schema_.metric, schema_.quantization,
                                                  codebook, shop.pool, shop.progress));
  if (!codes.codebook->holds_floats()) codebook = codes.codebook;
  WINNOW_ASSIGN(NewFile codes_file, CreateFile(shop, FileRole::kCodes, kCodeSetFormat));
  WINNOW_TRY(WriteCodeSet(codes, codes_file.writer));
  WINNOW_ASSIGN(codes_file.stored.seal, codes_file.writer.Finish());

  SegmentFiles segment{.first_id = first_id_,
                       .rows = static_cast<std::uint32_t>(rows_),
                       .vectors = vectors_.stored,
                       .codes = codes_file.stored,
                       .graph = std::nullopt};
  std::uint64_t index_bytes = codes_file.writer.size();
  if (codes.nodes() >= kGraphNodesMin) {
    // A new node picks its edges from its beam, and should be able to have at least m.
    const std::size_t degree = std::size_t{2} * schema_.m;
    const GraphShape shape{degree, std::max<std::size_t>(schema_.ef_construction, schema_.m)};
    const Graph graph = BuildGraph(codes, shape, shop.pool, shop.progress);
    WINNOW_ASSIGN(NewFile graph_file, CreateFile(shop, FileRole::kGraph, Graph::kFormat));
    WINNOW_TRY(graph.Write(graph_file.writer));
    WINNOW_ASSIGN(graph_file.stored.seal, graph_file.writer.Finish());
    WINNOW_TRY(graph_file.writer.Sync());
    segment.graph = graph_file.stored;
    index_bytes += graph_file.writer.size();
  }
  WINNOW_TRY(codes_file.writer.Sync());
  WINNOW_TRY(vectors_.writer.Sync());
  return WrittenSegment{segment, index_bytes, codes.codebook->Describe()};
}

}  // namespace winnow
