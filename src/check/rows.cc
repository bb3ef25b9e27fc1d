#include <numeric>

#include "check/parts.h"
#include "expr/format.h"

namespace winnow::check {

Result<void> ForEachLiveRow(const TableView& table, const std::vector<std::size_t>& columns,
                            const std::function<Result<void>(RowAddress, const Row&)>& visit) {
  constexpr std::uint32_t kStepRows = 256;
  std::vector<Batch> batches(columns.size());
  std::vector<std::uint32_t> rows;
  Row values(columns.size());
  for (std::uint32_t place = 0; place < table.parts.size(); ++place) {
    const PartView& part = table.parts[place];
    ReadStream reads(table.schema().background_reading());
    for (std::uint32_t first = 0; first < part.rows(); first += kStepRows) {
      rows.resize(std::min(kStepRows, part.rows() - first));
      std::iota(rows.begin(), rows.end(), first);
      part.KeepLive(rows);
      for (std::size_t i = 0; i < columns.size() && !rows.empty(); ++i) {
        WINNOW_TRY(part.Read(table.schema().columns[columns[i]], rows, batches[i], reads));
      }
      for (std::size_t row = 0; row < rows.size(); ++row) {
        for (std::size_t i = 0; i < columns.size(); ++i) values[i] = batches[i].Get(row);
        WINNOW_TRY(visit({place, rows[row]}, values));
      }
    }
  }
  return {};
}

Failure Disagrees(const TableView& table, const Value& key, std::string_view fault) {
  return Fail(ErrorCode::kDamaged, "table {} is damaged: the row with key {} {}",
              QuotedExcerpt(table.definition->name), QuotedExcerpt(ToText(key)), fault);
}

}  // namespace winnow::check
