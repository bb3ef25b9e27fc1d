#include "table/segment.h"

namespace winnow {
namespace {

Result<CheckedFile> OpenCodes(FileSystem& files, const std::string& folder,
                              const SegmentFiles& stored) {
  return CheckedFile::Open(files, stored.codes.PathIn(folder), kCodeSetFormat, kCodeSetSections,
                           stored.codes.seal);
}

}  // namespace

Result<Segment> Segment::Open(FileSystem& files, const std::string& folder,
                              const SegmentFiles& stored, const Schema& schema,
                              CodebookCache& codebooks) {
  WINNOW_ASSIGN(VectorColumn vectors,
                VectorColumn::Open(files, stored.vectors.PathIn(folder), stored.vectors.seal,
                                   stored.rows, schema.dimension));
  WINNOW_ASSIGN(const CheckedFile codes_file, OpenCodes(files, folder, stored));
  WINNOW_ASSIGN(CodeSet codes, ReadCodeSet(codes_file, stored.rows, schema.dimension, codebooks));
  Segment segment{.first_id = stored.first_id,
                  .vectors = std::move(vectors),
                  .codes = std::move(codes),
                  .graph = std::nullopt,
                  .index_bytes = codes_file.size()};
  if (stored.graph) {
    WINNOW_ASSIGN(const CheckedFile graph_file,
                  CheckedFile::Open(files, stored.graph->PathIn(folder), Graph::kFormat,
                                    Graph::kSections, stored.graph->seal));
    WINNOW_ASSIGN(segment.graph, Graph::Read(graph_file, segment.codes.nodes()));
    segment.index_bytes += graph_file.size();
  }
  return segment;
}

Result<std::shared_ptr<const Codebook>> Segment::OpenCodebook(FileSystem& files,
                                                              const std::string& folder,
                                                              const SegmentFiles& stored,
                                                              CodebookCache& codebooks) {
  WINNOW_ASSIGN(const CheckedFile file, OpenCodes(files, folder, stored));
  return ReadCodebook(file, codebooks);
}

}  // namespace winnow
