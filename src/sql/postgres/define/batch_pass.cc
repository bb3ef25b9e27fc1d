#include "sql/postgres/define/batch_pass.h"

#include <utility>

#include "sql/postgres/types/codec.h"
#include "sql/postgres/types/order.h"

namespace winnow::pg::define {

Result<Job::Need> BatchPass::Advance(RowBatch& /*rows*/) {
  if (std::exchange(has_written_, false) && context_.transaction().should_spill()) {
    return Need::kWait;
  }
  if (has_ended_) return Need::kNothing;
  WINNOW_TRY(context_.for_queries().stop.Check());
  WINNOW_ASSIGN(const bool more, ReadBatch());
  has_ended_ = !more;
  has_written_ = true;
  return Need::kWrite;
}

Result<ColumnScan> ColumnScan::Open(const Definition& table, TableView rows,
                                    const std::vector<bool>& wanted, const Context& context) {
  ColumnScan scan;
  Query query;
  for (std::size_t slot = 0; slot <= table.columns.size(); ++slot) {
    const bool is_key = slot == table.columns.size();
    if (!is_key && !wanted[slot]) continue;
    const std::size_t place = is_key ? table.key_place() : table.columns[slot].place;
    query.outputs.push_back(Expression::Input(place, rows.schema().columns[place].type));
    scan.slots_.push_back(slot);
  }
  WINNOW_ASSIGN(scan.cursor_,
                Cursor::Open(std::move(rows), std::move(query), context.for_queries()));
  return scan;
}

Result<bool> ColumnScan::Next(std::vector<Row>& rows) {
  WINNOW_ASSIGN(const bool more, cursor_->Next(batch_));
  rows.assign(batch_.rows, Row(slots_.back() + 1));
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t output = 0; output < slots_.size(); ++output) {
      rows[i][slots_[output]] = batch_.columns[output]->Get(i);
    }
  }
  return more;
}

Result<Formula> Formula::Open(std::string_view text, const Definition& table, SqlType type,
                              RowClause clause, Context& context, std::vector<bool>& reads) {
  WINNOW_ASSIGN(BoundTerm bound, BindOverRow(text, table, type, context, clause));
  for (const std::size_t column : bound.columns) reads[column] = true;
  auto term = std::make_unique<const Term>(std::move(bound.term));
  WINNOW_ASSIGN(RowEvaluator evaluator, RowEvaluator::Open(*term, context));
  return Formula(std::move(term), std::move(evaluator));
}

std::string DescribeKey(std::span<const IndexKey> keys, std::span<const Value> values,
                        const Context& context) {
  std::string names;
  std::string shown;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const char* separator = i == 0 ? "" : ", ";
    names.append(separator).append(keys[i].expression);
    shown.append(separator).append(values[i].is_null() ? "null" : "");
    if (!values[i].is_null()) AppendText(keys[i].type, Datum::Of(values[i]), context, shown);
  }
  return fmt::format("Key ({})=({})", names, shown);
}

Value OrderKeyOf(std::span<const IndexKey> keys, std::span<const Value> values) {
  std::string bytes;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    AppendOrderKey(keys[i].type, Datum::Of(values[i]), bytes);
  }
  return Value::String(std::move(bytes));
}

}  // namespace winnow::pg::define
