#include "support/queries.h"

#include "expr/build.h"
#include "expr/format.h"
#include "support/check.h"

namespace winnow {

void PrintTo(const Value& value, std::ostream* out) {
  *out << (value.is_null() ? "NULL" : ToText(value).substr(0, 40));
}

Column NewColumn(std::string name, Type type) {
  Column column;
  column.name = std::move(name);
  column.type = type;
  return column;
}

Column NewVectorColumn(std::string name, std::uint32_t dimension, Metric metric,
                       Quantization quantization) {
  Column column = NewColumn(std::move(name), Type::kVector);
  column.index = {.dimension = dimension, .metric = metric, .quantization = quantization};
  return column;
}

Schema NewSchema(std::vector<Column> columns, Layout layout) {
  Schema schema;
  schema.columns = std::move(columns);
  schema.layout = layout;
  return schema;
}

Expression InputOf(const Schema& schema, std::string_view column) {
  const std::size_t place = schema.Find(column).value();
  return Expression::Input(place, schema.columns[place].type);
}

Expression Where(const Schema& schema, std::string_view column, Comparison comparison,
                 Value value) {
  return Must(
      build::Compare(comparison, InputOf(schema, column), Expression::Constant(std::move(value))));
}

Query SelectAll(const Schema& schema) {
  Query query;
  for (const Column& column : schema.columns) query.outputs.push_back(InputOf(schema, column.name));
  return query;
}

Result<Answer> RunQuery(TableView table, Query query, const MemoryBudget& memory) {
  KnnPool searchers;
  const StopSignal never;
  WINNOW_ASSIGN(const auto cursor,
                Cursor::Open(std::move(table), std::move(query), {memory, searchers, never}));
  Answer answer;
  RowBatch batch;
  for (bool more = true; more;) {
    WINNOW_ASSIGN(more, cursor->Next(batch));
    for (std::size_t i = 0; i < batch.rows; ++i) {
      Row& row = answer.rows.emplace_back();
      for (const Batch* column : batch.columns) row.push_back(column->Get(i));
    }
  }
  answer.profile = cursor->profile();
  return answer;
}

Result<std::vector<Row>> AllRows(const TableView& table) {
  WINNOW_ASSIGN(Answer answer, RunQuery(table, SelectAll(table.schema())));
  return std::move(answer.rows);
}

}  // namespace winnow
