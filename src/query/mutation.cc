#include "query/mutation.h"

#include <algorithm>

namespace winnow {
namespace {

Result<void> ForEachRow(Transaction& transaction, const Table& table, Query query,
                        const QueryContext& context, const VisitRow& visit) {
  WINNOW_ASSIGN(TableView view, transaction.ReadNewest(table));
  WINNOW_ASSIGN(const auto cursor, Cursor::Open(std::move(view), std::move(query), context));
  RowBatch rows;
  for (bool more = true; more;) {
    WINNOW_ASSIGN(more, cursor->Next(rows));
    for (std::size_t i = 0; i < rows.rows; ++i) WINNOW_TRY(visit(rows, i));
  }
  return {};
}

// Locks the rows of `selection`, and gives a query for those of them that still match.
Result<Query> LockOnce(Transaction& transaction, const Table& table, Query selection,
                       const QueryContext& context) {
  std::vector<Value> keys;
  WINNOW_TRY(
      ForEachRow(transaction, table, selection, context, [&](const RowBatch& rows, std::size_t i) {
        return transaction.LockKey(table, keys.emplace_back(rows.columns[0]->Get(i)));
      }));
  selection.keys = std::move(keys);
  selection.offset = 0;
  return selection;
}

// Makes `selection` that query, with the key as its first output. Where only the first so many rows
// are wanted, and another transaction took one before it was locked, the next takes its place.
Result<void> LockRows(Transaction& transaction, const Table& table, Query& selection,
                      const QueryContext& context) {
  const Schema& schema = table->schema;
  selection.outputs = {Expression::Input(schema.key, schema.key_column().type)};
  for (std::vector<Value> last_keys;;) {
    WINNOW_ASSIGN(Query locked, LockOnce(transaction, table, selection, context));
    std::size_t lost = 0;
    if (selection.limit || !selection.knn.empty()) {
      lost = locked.keys->size();
      WINNOW_TRY(ForEachRow(transaction, table, locked, context, [&](const RowBatch&, std::size_t) {
        --lost;
        return Result<void>();
      }));
    }
    if (lost != 0 && std::exchange(last_keys, *locked.keys) != *locked.keys) continue;
    selection = std::move(locked);
    return {};
  }
}

// All the old keys go before any new one comes, so that rows may take each other's.
Result<void> MoveRows(Transaction& transaction, const Table& table, std::span<const Value> keys,
                      std::vector<Row>& rows) {
  for (const Value& key : keys) WINNOW_TRY(transaction.Delete(table, key));
  for (Row& row : rows) {
    const Value key = row[table->schema.key];
    WINNOW_ASSIGN(const InsertedRow inserted,
                  transaction.Insert(table, std::move(row), IfKeyExists::kFail));
    if (inserted.key == key) continue;
    return Fail(ErrorCode::kInvalidInput, "column '{}': a key cannot be set to NULL or 0",
                table->schema.key_column().name);
  }
  return {};
}

}  // namespace

Result<void> ForEachLockedRow(Transaction& transaction, const Table& table, Query selection,
                              std::vector<Expression> outputs, const QueryContext& context,
                              const VisitRow& visit) {
  WINNOW_TRY(LockRows(transaction, table, selection, context));
  for (Expression& output : outputs) selection.outputs.push_back(std::move(output));
  return ForEachRow(transaction, table, std::move(selection), context, visit);
}

Result<std::uint64_t> UpdateWhere(Transaction& transaction, const Table& table, Query selection,
                                  const std::vector<ComputedAssignment>& assignments,
                                  const Conversion& convert, const QueryContext& context) {
  const std::vector<Column>& columns = table->schema.columns;
  const bool moves = std::any_of(assignments.begin(), assignments.end(),
                                 [&](const auto& set) { return set.column == table->schema.key; });
  std::vector<Expression> outputs;
  outputs.reserve(assignments.size());
  for (const ComputedAssignment& set : assignments) outputs.push_back(set.value);
  for (std::size_t place = 0; moves && place < columns.size(); ++place) {
    outputs.push_back(Expression::Input(place, columns[place].type));
  }

  std::uint64_t count = 0;
  std::vector<Value> moved_keys;
  std::vector<Row> moved_rows;
  Reservation memory(context.memory, MemoryUse::kQueries);
  const auto update = [&](const RowBatch& rows, std::size_t i) -> Result<void> {
    ++count;
    std::vector<Assignment> values;
    for (const ComputedAssignment& set : assignments) {
      WINNOW_ASSIGN(Value value,
                    convert(columns[set.column], rows.columns[1 + values.size()]->Get(i)));
      values.push_back({set.column, std::move(value)});
    }
    if (!moves) {
      WINNOW_TRY(transaction.Update(table, rows.columns[0]->Get(i), std::move(values)));
      return {};
    }
    moved_keys.push_back(rows.columns[0]->Get(i));
    Row& row = moved_rows.emplace_back();
    std::size_t bytes = memory.bytes();
    for (const Batch* column : std::span(rows.columns).last(columns.size())) {
      bytes += sizeof(Value) + row.emplace_back(column->Get(i)).bytes().size();
    }
    for (Assignment& set : values) row[set.column] = std::move(set.value);
    return memory.Resize(bytes, "the update");
  };
  WINNOW_TRY(ForEachLockedRow(transaction, table, std::move(selection), std::move(outputs), context,
                              update));
  WINNOW_TRY(MoveRows(transaction, table, moved_keys, moved_rows));
  return count;
}

Result<std::uint64_t> DeleteWhere(Transaction& transaction, const Table& table, Query selection,
                                  const QueryContext& context) {
  std::uint64_t count = 0;
  const auto remove = [&](const RowBatch& rows, std::size_t i) -> Result<void> {
    WINNOW_TRY(transaction.Delete(table, rows.columns[0]->Get(i)));
    ++count;
    return {};
  };
  WINNOW_TRY(ForEachLockedRow(transaction, table, std::move(selection), {}, context, remove));
  return count;
}

}  // namespace winnow
