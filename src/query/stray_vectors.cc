#include "query/stray_vectors.h"

#include <algorithm>

#include "query/matcher.h"
#include "table/dimensions.h"

namespace winnow {
namespace {

bool MayHoldOthers(const Segment& segment, const Column& column, ColumnId searched) {
  return segment.columns->Find(column.id) != nullptr || !column.fill.is_null() ||
         std::ranges::any_of(segment.vectors, [&](const SegmentVectors& vectors) {
           return IsDimensionOf(vectors.files.column, column.id) &&
                  vectors.files.column != searched;
         });
}

}  // namespace

Result<StrayVectors> StrayVectors::Find(const TableView& table, const Column& column,
                                        std::size_t dimension) {
  StrayVectors strays(table, column);
  const Column searched = DimensionColumn(column, dimension);
  for (std::uint32_t part = 0; part < table.parts.size(); ++part) {
    WINNOW_TRY(strays.AddPart(part, searched));
  }
  return strays;
}

Result<void> StrayVectors::AddPart(std::uint32_t part, const Column& searched) {
  const PartView& view = table_->parts[part];
  std::vector<std::uint32_t> rows;
  view.ListPatched(column_->id, 0, view.rows(), rows);
  has_patches_ |= !rows.empty();
  const Segment* segment = view.segment();
  if (segment != nullptr && !MayHoldOthers(*segment, *column_, searched.id)) return {};

  const SegmentVectors* coded = segment != nullptr ? segment->FindVectors(searched.id) : nullptr;
  const bool is_in_tail = segment == nullptr && view.part().tail->schema().Find(column_->id);
  const std::size_t vector_bytes = searched.index->dimension * sizeof(float);
  ReadStream reads(table_->reading());
  Batch values;
  for (std::uint32_t block = 0; block < view.blocks(); ++block) {
    Suspects suspects{part, block};
    const Words mask = view.LiveMask(block, suspects.mask);
    suspects.words = mask.size();
    rows.clear();
    if (is_in_tail || coded != nullptr) AppendBits(mask, block * kBlockRows, rows);
    if (is_in_tail) WINNOW_TRY(view.Read(*column_, rows, values, reads));
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const bool is_clear = coded != nullptr
                                ? coded->raw->Has(rows[i])
                                : values.nulls[i] != 0 || values.bytes[i].size() == vector_bytes;
      if (is_clear) mask[rows[i] % kBlockRows / 64] &= ~(std::uint64_t{1} << rows[i] % 64);
    }
    if (AnyBit(mask)) suspects_.push_back(suspects);
  }
  return {};
}

Result<bool> StrayVectors::MayMatch(const Expression* filter, const StopSignal& stop) const {
  if (has_patches_) return true;
  QueryProfile profile;
  StartProfile(*table_, profile);
  std::optional<Filter> passing;
  if (filter != nullptr)
    passing.emplace(*table_, Conjuncts(*filter), profile, stop, std::span<TableText* const>());
  std::vector<std::uint32_t> rows;
  Batch values;
  for (Suspects suspects : suspects_) {
    WINNOW_TRY(stop.Check());
    const Words mask = std::span(suspects.mask).first(suspects.words);
    if (passing) WINNOW_TRY(passing->Narrow(suspects.part, suspects.block, mask));
    if (!AnyBit(mask)) continue;
    rows.clear();
    AppendBits(mask, suspects.block * kBlockRows, rows);
    WINNOW_TRY(
        table_->parts[suspects.part].Read(*column_, rows, values, profile[suspects.part].reads));
    if (std::ranges::count(values.nulls, 0) != 0) return true;
  }
  return false;
}

}  // namespace winnow
