#include "table/segment_writer.h"

#include <algorithm>

#include "column/column_writer.h"
#include "table/dimensions.h"

namespace winnow {
namespace {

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
  if (keys.type == Type::kInt &&
      AreConsecutive(keys.integers.front(), keys.integers.back(), keys.size()))
    return;
  if (filter.bytes().empty()) filter = BloomFilter::For(rows);
  for (std::size_t i = 0; i < keys.size(); ++i) filter.Add(Hash(keys.Get(i)));
}

}  // namespace

Result<Segment> WriteRows(const Workshop& workshop, const Schema& schema, std::uint32_t rows,
                          const SupplyColumn& supply) {
  WINNOW_ASSIGN(NewFile file, NewFile::Create(workshop.shelf, workshop.name_file(FileRole::kRows),
                                              kColumnFileFormat));
  ColumnWriter writer(file.writer);
  BloomFilter keys = BloomFilter::For(0);
  Reservation copies(workshop.memory, MemoryUse::kMerges);
  for (const std::vector<const Column*>& group : GroupColumns(schema)) {
    std::vector<Batch> batches(group.size());
    std::vector<ColumnId> ids(group.size());
    for (std::uint32_t first = 0; first < rows; first += kBlockRows) {
      WINNOW_TRY(workshop.pool.CheckStop());
      const std::uint32_t count = std::min(kBlockRows, rows - first);
      std::size_t copied_bytes = 0;
      for (std::size_t i = 0; i < group.size(); ++i) {
        ids[i] = group[i]->id;
        WINNOW_TRY(supply(*group[i], first, count, batches[i]));
        if (group[i]->type == Type::kVector) RemoveCoded(schema, ids[i], batches[i]);
        copied_bytes += batches[i].arena.bytes() + count * sizeof(std::string_view);
      }
      copies.Set(copied_bytes);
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

}  // namespace winnow
