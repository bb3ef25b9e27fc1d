#include "table/dimension_split.h"

#include <algorithm>
#include <map>

#include "table/dimensions.h"

namespace winnow {
namespace {

// How many vectors there are of each dimension.
using Census = std::map<std::size_t, std::size_t>;

std::vector<const VectorColumn*> CodedVectorsOf(const Part& part, const Column& column) {
  std::vector<const VectorColumn*> coded;
  if (part.segment == nullptr) return coded;
  for (const SegmentVectors& vectors : part.segment->vectors) {
    if (IsDimensionOf(vectors.files.column, column.id)) coded.push_back(vectors.raw.get());
  }
  return coded;
}

Result<void> CountLiveVectors(const Workshop& workshop, const PartView& part, const Column& column,
                              Census& census) {
  const std::vector<const VectorColumn*> coded = CodedVectorsOf(part.part(), column);
  const Column uncoded = UncodedColumn(column);
  ReadStream reads(workshop.reading);
  std::vector<std::uint32_t> rows;
  Batch values;
  for (std::uint32_t block = 0; block < part.blocks(); ++block) {
    WINNOW_TRY(workshop.pool.CheckStop());
    std::array<std::uint64_t, kBlockWords> room{};
    rows.clear();
    AppendBits(part.LiveMask(block, room), block * kBlockRows, rows);
    WINNOW_TRY(part.Read(uncoded, rows, values, reads));
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (values.nulls[i] == 0) ++census[values.bytes[i].size() / sizeof(float)];
      for (const VectorColumn* raw : coded) {
        if (raw->Has(rows[i])) ++census[raw->dimension()];
      }
    }
  }
  return {};
}

void AddDimensionColumns(const Census& census, std::size_t place, Schema& schema) {
  const Column whole = schema.columns[place];
  std::vector<std::size_t> dimensions;
  for (const auto& [dimension, count] : census) {
    if (MayHaveCodes(whole, dimension)) dimensions.push_back(dimension);
  }
  std::ranges::stable_sort(dimensions, std::greater(),
                           [&](std::size_t dimension) { return census.at(dimension); });
  dimensions.resize(std::min(dimensions.size(), kCodedDimensionsMax));
  // A column that the segment lacks reads as its fill, so one of NULLs need not be written.
  bool takes_its_place = dimensions.size() == census.size() && whole.fill.is_null();
  for (const std::size_t dimension : dimensions) {
    (std::exchange(takes_its_place, false) ? schema.columns[place]
                                           : schema.columns.emplace_back()) =
        DimensionColumn(whole, dimension);
  }
}

}  // namespace

Result<Rewritten> RewriteByDimension(const Workshop& workshop, const FrozenParts& inputs) {
  const Schema& schema = inputs.table->definition->schema;
  auto definition = std::make_shared<TableDefinition>(*inputs.table->definition);
  for (std::size_t place = 0; place < schema.columns.size(); ++place) {
    const Column& column = schema.columns[place];
    if (!MayHaveCodes(column, 1)) continue;
    Census census;
    for (const Part& part : inputs.parts) {
      WINNOW_TRY(CountLiveVectors(workshop, PartView(part, inputs.at), column, census));
    }
    AddDimensionColumns(census, place, definition->schema);
  }
  auto table = std::make_shared<LiveTable>(*inputs.table);
  table->definition = std::move(definition);
  FrozenParts split = inputs;
  split.table = std::move(table);
  Workshop charging = workshop;
  charging.charge = [&](ColumnId id) { workshop.charge(WholeIdOf(id)); };
  return Rewrite(charging, split);
}

std::size_t RewriteByDimensionBytesPerRow(const LiveTable& table) {
  const Schema& schema = table.definition->schema;
  auto definition = std::make_shared<TableDefinition>(*table.definition);
  for (std::size_t place = 0; place < schema.columns.size(); ++place) {
    Census census;
    for (const Part& part : table.parts) {
      for (const VectorColumn* raw : CodedVectorsOf(part, schema.columns[place])) {
        census[raw->dimension()] += raw->count();
      }
    }
    AddDimensionColumns(census, place, definition->schema);
  }
  LiveTable split = table;
  split.definition = std::move(definition);
  return RewriteBytesPerRow(split);
}

}  // namespace winnow
