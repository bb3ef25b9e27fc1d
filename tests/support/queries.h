// Short ways to make schemas and queries, and to run those.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "query/cursor.h"

namespace winnow {

void PrintTo(const Value& value, std::ostream* out);

Column NewColumn(std::string name, Type type);
Column NewVectorColumn(std::string name, std::uint32_t dimension, Metric metric = Metric::kL2,
                       Quantization quantization = Quantization::kAuto);
// The first is the key.
Schema NewSchema(std::vector<Column> columns, Layout layout = Layout::kColumnar);

Expression InputOf(const Schema& schema, std::string_view column);
Expression Where(const Schema& schema, std::string_view column, Comparison comparison, Value value);
// Of every column, by key.
Query SelectAll(const Schema& schema);

struct Answer {
  std::vector<Row> rows;
  QueryProfile profile;
};
Result<Answer> RunQuery(TableView table, Query query,
                        const MemoryBudget& memory = MemoryBudget(std::size_t{1} << 30));
Result<std::vector<Row>> AllRows(const TableView& table);

}  // namespace winnow
