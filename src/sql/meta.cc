#include "sql/meta.h"

#include "sql/context.h"

namespace winnow::sql {

Query OverRowsOf(const Query& source, Query query) {
  query.filter = source.filter;
  query.text = source.text;
  query.knn = source.knn;
  query.fusion = source.fusion;
  query.highlights = source.highlights;
  return query;
}

Query CountOf(const Query& source) {
  Query count;
  count.grouping.emplace().aggregates.push_back({Aggregate::Kind::kCountRows, {}});
  count.outputs.push_back(GroupInput(0, Type::kInt));
  return OverRowsOf(source, std::move(count));
}

DeferredCounts::DeferredCounts(const TableView& table, const Query& query, bool wants_total)
    : table_{.definition = table.definition,
             .parts = table.parts,
             .pins = {},
             .look_ahead = table.look_ahead},
      pins_(table.pins.begin(), table.pins.end()),
      wants_total_(wants_total) {
  if (wants_total) {
    rows_ = OverRowsOf(query, {});
  } else {
    rows_.text = query.text;
  }
}

std::optional<TableView> DeferredCounts::View(const Context& context) const {
  TableView view = table_;
  for (const std::weak_ptr<const void>& pin : pins_) view.pins.push_back(pin.lock());
  if (std::ranges::count(view.pins, nullptr) == 0) return view;
  Result<TableView> latest = context.Read(table_.definition->name);
  if (!latest || latest->definition != table_.definition) return std::nullopt;
  return std::move(*latest);
}

Result<std::optional<std::uint64_t>> DeferredCounts::CountMatches(const Context& context) const {
  std::optional<TableView> view = wants_total_ ? View(context) : std::nullopt;
  if (!view) return std::nullopt;
  WINNOW_ASSIGN(const auto cursor,
                Cursor::Open(std::move(*view), CountOf(rows_), context.for_queries()));
  RowBatch rows;
  while (rows.rows == 0) WINNOW_TRY(cursor->Next(rows));
  return static_cast<std::uint64_t>(rows.columns[0]->integers[0]);
}

Result<std::vector<KeywordCount>> DeferredCounts::CountKeywords(const Context& context) const {
  std::optional<TableView> view = rows_.text ? View(context) : std::nullopt;
  if (!view) return std::vector<KeywordCount>();
  Query words;
  words.text = rows_.text;
  WINNOW_ASSIGN(const auto cursor,
                Cursor::Open(std::move(*view), std::move(words), context.for_queries()));
  return cursor->keywords();
}

}  // namespace winnow::sql
