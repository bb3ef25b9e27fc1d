#include "support/model.h"

#include <algorithm>
#include <stdexcept>

#include "support/queries.h"
#include "vector/distance.h"

namespace winnow {
namespace {

Result<void> CompareText(const TableView& table, std::vector<Row> rows, Random& random) {
  const std::vector<std::size_t> fields = TextFields(table.schema());
  if (fields.empty()) return {};
  Query query = SelectAll(table.schema());
  TextQuery& word = query.text.emplace().query;
  word.kind = TextQuery::Kind::kWords;
  word.text = RandomWord(random);
  std::erase_if(rows, [&](const Row& row) {
    return row[fields[0]].bytes().find(word.text) == std::string_view::npos;
  });
  WINNOW_ASSIGN(const Answer found, RunQuery(table, query));
  Require(found.rows == rows, "a text search differs");
  return {};
}

Result<void> CompareSearch(const TableView& table, Query query, std::vector<Row> matches,
                           Random& random) {
  const Schema& schema = table.schema();
  const std::size_t v = *schema.Find("v");
  KnnClause knn{v, std::vector<float>(schema.columns[v].index->dimension), {}};
  for (float& value : knn.vector) value = static_cast<float>(random.Below(5));
  knn.options.k = 1 + static_cast<std::uint32_t>(random.Below(12));
  knn.options.exact = random.Below(2) == 0;

  std::erase_if(matches, [&](const Row& row) { return row[v].is_null(); });
  for (Row& row : matches) {
    const float* vector = row[v].floats().data();
    float distance = 0;
    DistanceFrom(schema.columns[v].index->metric, knn.vector).To({&vector, 1}, &distance);
    row.push_back(Value::Float(distance + 0.0F));
  }
  std::stable_sort(matches.begin(), matches.end(),
                   [](const Row& a, const Row& b) { return a.back().real() < b.back().real(); });
  query.knn = {knn};
  query.outputs.push_back(DistanceInput());
  WINNOW_ASSIGN(const Answer found, RunQuery(table, query));
  Require(found.rows.size() == std::min<std::size_t>(knn.options.k, matches.size()),
          "a search gave the wrong number of rows");
  for (std::size_t i = 0; i < found.rows.size(); ++i) {
    const auto match = std::find(matches.begin(), matches.end(), found.rows[i]);
    Require(knn.options.exact ? match == matches.begin() : match != matches.end(),
            "a search gave a wrong row");
    matches.erase(match);
  }
  return {};
}

}  // namespace

void Require(bool holds, std::string_view what) {
  if (!holds) throw std::logic_error(std::string(what));
}

std::string RandomWord(Random& random) {
  return std::string(6, static_cast<char>('a' + random.Below(26)));
}

Result<void> CompareWithModel(const TableView& table, const ModelTable& model, Random& random) {
  const Schema& schema = table.schema();
  std::vector<std::string> columns;
  columns.reserve(schema.columns.size());
  for (const Column& column : schema.columns) columns.push_back(column.name);
  Require(columns == model.columns, "the columns differ");
  std::vector<Row> rows;
  rows.reserve(model.rows.size());
  for (const auto& [key, row] : model.rows) rows.push_back(row);
  WINNOW_ASSIGN(const std::vector<Row> scanned, AllRows(table));
  Require(scanned == rows, "the rows differ");
  Require(table.live_rows() == rows.size(), "the count differs");
  WINNOW_TRY(CompareText(table, rows, random));
  const std::optional<std::size_t> n = schema.Find("n");
  if (!n || !schema.Find("v")) return {};

  const auto least = static_cast<std::int64_t>(random.Below(100));
  Query query = SelectAll(schema);
  query.filter = Where(schema, "n", Comparison::kGreaterEqual, Value::Int(least));
  std::erase_if(rows,
                [&](const Row& row) { return row[*n].is_null() || row[*n].integer() < least; });
  WINNOW_TRY(CompareSearch(table, query, rows, random));

  query.order = {{InputOf(schema, "n"), true}};
  query.limit = 1 + random.Below(30);
  std::stable_sort(rows.begin(), rows.end(),
                   [&](const Row& a, const Row& b) { return a[*n] > b[*n]; });
  rows.resize(std::min<std::size_t>(rows.size(), *query.limit));
  WINNOW_ASSIGN(const Answer sorted, RunQuery(table, query));
  Require(sorted.rows == rows, "a filtered sort differs");
  return {};
}

}  // namespace winnow
