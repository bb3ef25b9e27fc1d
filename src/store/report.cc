#include "store/report.h"

#include "store/core.h"
#include "table/dimensions.h"
#include "text/index_file.h"

namespace winnow {
namespace {

SegmentReport ReportOnSegment(const Core& core, const Schema& schema, const PartView& part) {
  const Segment& segment = *part.segment();
  SegmentReport report{
      .number = segment.number(),
      .rows = part.live_rows(),
      .deleted_rows = part.rows() - part.live_rows(),
      .awaits_graph = HasIndexToUpdate(schema, segment, core.options.graph_nodes_min)};
  for (const StoredFile& file : segment.files().All()) report.disk_bytes += file.bytes;
  if (part.part().changes_file) report.disk_bytes += part.part().changes_file->bytes;
  for (const Section* section : segment.Sections()) report.cached_bytes += section->cached_bytes();
  return report;
}

void AddSegmentCost(const Schema& schema, const Segment& segment, IndexReport& index) {
  if (index.kind == IndexReport::Kind::kAttributes) {
    index.disk_bytes += segment.rows_file.bytes;
    index.cached_bytes += segment.columns->data().cached_bytes();
    if (const Section* keys = segment.columns->key_filter())
      index.cached_bytes += keys->cached_bytes();
  } else if (index.kind == IndexReport::Kind::kText && segment.words != nullptr) {
    index.disk_bytes += segment.words_file->bytes;
    index.cached_bytes += segment.words->data().cached_bytes();
  }
  for (const SegmentVectors& vectors : segment.vectors) {
    if (index.kind != IndexReport::Kind::kVectors ||
        WholeIdOf(vectors.files.column) != schema.columns[index.columns[0]].id) {
      continue;
    }
    const StoredCodes& codes = *vectors.codes;
    index.disk_bytes += vectors.files.codes.bytes;
    index.cached_bytes += codes.records().cached_bytes() + codes.bounds().cached_bytes() +
                          codes.squared_norms().cached_bytes();
    if (vectors.graph == nullptr) continue;
    index.disk_bytes += vectors.files.graph->bytes;
    index.cached_bytes += vectors.graph->slots().cached_bytes();
  }
}

std::vector<IndexReport> ReportOnIndexes(const LiveTable& table) {
  const Schema& schema = table.definition->schema;
  const CpuAccount& cpu = table.activity->cpu;
  std::vector<IndexReport> indexes;
  IndexReport text{IndexReport::Kind::kText};
  IndexReport rest{IndexReport::Kind::kAttributes};
  for (std::size_t place = 0; place < schema.columns.size(); ++place) {
    const Column& column = schema.columns[place];
    IndexReport& index = column.type == Type::kVector
                             ? indexes.emplace_back(IndexReport{IndexReport::Kind::kVectors})
                             : (column.analyzer ? text : rest);
    index.columns.push_back(place);
    index.cpu += cpu.of(column.id);
  }
  rest.cpu += cpu.of(0);
  if (!text.columns.empty()) indexes.push_back(std::move(text));
  indexes.push_back(std::move(rest));
  for (IndexReport& index : indexes) {
    for (const Part& part : table.parts) {
      if (part.segment != nullptr) AddSegmentCost(schema, *part.segment, index);
    }
  }
  return indexes;
}

}  // namespace

TableStatus StatusOf(Core& core, const LiveTable& table, Sequence at) {
  TableStatus status;
  status.tail_bytes = table.unflushed_bytes();
  for (const Part& part : table.parts) {
    const PartView view(part, at);
    status.rows += view.live_rows();
    status.deleted_rows += view.rows() - view.live_rows();
    if (part.segment == nullptr) {
      status.tail_rows += view.live_rows();
      continue;
    }
    const SegmentReport segment = ReportOnSegment(core, table.definition->schema, view);
    ++status.segments;
    status.disk_bytes += segment.disk_bytes;
    status.cached_bytes += segment.cached_bytes;
    status.index_bytes += part.segment->files().index_bytes();
    if (segment.awaits_graph) status.unlinked_rows += segment.rows;
  }
  core.maintenance.Describe(table, at, status);
  return status;
}

TableReport ReportOn(Core& core, const LiveTable& table, Sequence at) {
  TableReport report{table.definition, StatusOf(core, table, at), {}, ReportOnIndexes(table)};
  for (const Part& part : table.parts) {
    if (part.segment == nullptr) continue;
    report.segments.push_back(ReportOnSegment(core, table.definition->schema, PartView(part, at)));
  }
  return report;
}

}  // namespace winnow
