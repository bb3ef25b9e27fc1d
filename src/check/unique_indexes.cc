#include "check/parts.h"
#include "expr/format.h"
#include "sql/engine_state.h"
#include "sql/postgres/write/row_rules.h"

namespace winnow::check {
namespace {

Result<void> CheckUniqueIndexesOf(const pg::Definition& table, pg::SessionState& session) {
  if (std::ranges::none_of(table.indexes, &pg::IndexDefinition::has_key_table)) return {};
  pg::RowRules rules(table, session);
  WINNOW_TRY(rules.Compile());
  WINNOW_ASSIGN(const TableView rows, session.store().Read(table.stored_name()));
  std::map<std::size_t, std::pair<TableView, std::uint64_t>> indexes;  // With the entries met.
  for (std::size_t i = 0; i < table.indexes.size(); ++i) {
    if (!table.indexes[i].has_key_table()) continue;
    WINNOW_ASSIGN(indexes[i].first, session.store().Read(table.indexes[i].key_table()));
  }
  std::vector<std::size_t> places;
  places.reserve(table.columns.size() + 1);
  for (const pg::ColumnDefinition& column : table.columns) places.push_back(column.place);
  places.push_back(table.key_place());

  WINNOW_TRY(ForEachLiveRow(rows, places, [&](RowAddress, Row row) -> Result<void> {
    const Value key = row.back();
    row.pop_back();
    for (std::size_t i = 0; i < row.size(); ++i) {
      const pg::Storage storage = table.columns[i].storage;
      if (storage == pg::Storage::kPlain || row[i].is_null()) continue;
      row[i] = pg::FromStored(storage, pg::Datum::Of(row[i]), row[i].type());
    }
    WINNOW_ASSIGN(const pg::UniqueEntries entries, rules.EntriesOf(row));
    for (auto& [i, index] : indexes) {
      if (!entries[i]) continue;
      ++index.second;
      WINNOW_ASSIGN(const std::optional<RowAddress> found,
                    index.first.FindKey(Value::String(entries[i]->bytes)));
      WINNOW_ASSIGN(const Row entry, found ? index.first.ReadRow(*found) : Row(2));
      if (entry[1] == key) continue;
      return Disagrees(rows, key,
                       fmt::format("is not in the index {}", QuotedExcerpt(table.indexes[i].name)));
    }
    return {};
  }));
  for (const auto& [i, index] : indexes) {
    if (index.second == index.first.live_rows()) continue;
    return Fail(ErrorCode::kDamaged, "index {} is damaged: {} of its entries have no row",
                QuotedExcerpt(table.indexes[i].name), index.first.live_rows() - index.second);
  }
  return {};
}

}  // namespace

Result<void> CheckUniqueIndexes(Store& store, Findings& findings) {
  SqlEngine::State engine(store, {});
  const std::shared_ptr<SessionHandle> handle = engine.sessions.Add({"localhost"});
  pg::SessionState session(engine.for_postgres(), {*handle, "winnow", "winnow"});
  session.BeginStatement();
  WINNOW_ASSIGN(const std::vector<pg::SharedDefinition> tables, pg::AllDefinitions(session));
  for (const pg::SharedDefinition& table : tables)
    WINNOW_TRY(findings.Take(CheckUniqueIndexesOf(*table, session)));
  return {};
}

}  // namespace winnow::check
