#include "vector/stored_index.h"

#include <algorithm>

namespace winnow {
namespace {

constexpr std::string_view kStrayEdges = "its edges do not fit its nodes";

bool AreNodes(Bytes slots, std::size_t nodes) {
  std::uint32_t largest = 0;
  for (std::size_t at = 0; at < slots.size(); at += sizeof largest) {
    largest = std::max(largest, LoadUnaligned<std::uint32_t>(slots.data() + at));
  }
  return largest < nodes;
}

}  // namespace

Result<std::shared_ptr<const StoredCodes>> StoredCodes::Open(
    const std::shared_ptr<const CheckedFile>& file, const std::shared_ptr<PageCache>& cache,
    SharedCodebook codebook, std::size_t nodes, std::shared_ptr<const VectorColumn> column,
    std::optional<NodeMap> map) {
  const std::size_t bounds = codebook->holds_floats() ? 0 : nodes;
  if (file->section_size(CodeSet::kRecordsSection) != nodes * codebook->record_bytes() ||
      file->section_size(CodeSet::kBoundsSection) != bounds * sizeof(CodeBounds) ||
      file->section_size(CodeSet::kNormsSection) != bounds * sizeof(float)) {
    return file->Damaged("it has the wrong number of nodes");
  }
  auto codes = std::make_shared<StoredCodes>();
  codes->codebook_ = std::move(codebook);
  codes->nodes_ = nodes;
  codes->column_ = std::move(column);
  WINNOW_ASSIGN(codes->records_,
                Section::Open(file, CodeSet::kRecordsSection, Tier::kIndex, cache));
  WINNOW_ASSIGN(codes->bounds_, Section::Open(file, CodeSet::kBoundsSection, Tier::kIndex, cache));
  WINNOW_ASSIGN(codes->squared_norms_,
                Section::Open(file, CodeSet::kNormsSection, Tier::kIndex, cache));
  if (map) {
    codes->map_.emplace(std::move(*map));
  } else {
    codes->map_.emplace(
        [file, nodes, raw = codes->column_] { return ReadNodeMap(*file, nodes, *raw); });
  }
  return codes;
}

Result<CodeSet> StoredCodes::Load() const {
  const CheckedFile& file = records_->file();
  CodeSet codes;
  codes.codebook = codebook_;
  WINNOW_ASSIGN(codes.records, file.Load<std::byte>(CodeSet::kRecordsSection));
  WINNOW_ASSIGN(codes.bounds, file.Load<CodeBounds>(CodeSet::kBoundsSection));
  WINNOW_ASSIGN(codes.squared_norms, file.Load<float>(CodeSet::kNormsSection));
  WINNOW_ASSIGN(static_cast<NodeMap&>(codes), ReadNodeMap(file, nodes_, *column_));
  return codes;
}

Result<std::shared_ptr<const StoredGraph>> StoredGraph::Open(
    std::shared_ptr<const CheckedFile> file, std::shared_ptr<PageCache> cache, std::size_t nodes) {
  auto graph = std::make_shared<StoredGraph>();
  graph->nodes_ = nodes;
  graph->degree_ = nodes == 0 ? 0 : file->section_size(0) / sizeof(std::uint32_t) / nodes;
  if (graph->degree_ == 0 || file->section_size(0) != nodes * graph->slot_bytes()) {
    return file->Damaged(kStrayEdges);
  }
  WINNOW_ASSIGN(graph->slots_,
                Section::Open(std::move(file), 0, Tier::kIndex, std::move(cache),
                              [nodes](Bytes slots) { return AreNodes(slots, nodes); }));
  return graph;
}

Result<Graph> StoredGraph::Load() const {
  WINNOW_ASSIGN(Buffer<std::uint32_t> slots, slots_->file().Load<std::uint32_t>(0));
  if (!AreNodes(AsBytes(slots), nodes_)) return slots_->Damaged(kStrayEdges);
  return Graph(std::move(slots), degree_);
}

}  // namespace winnow
