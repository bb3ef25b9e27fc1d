#include "sql/writes.h"

#include <numeric>
#include <set>

#include "base/text.h"
#include "expr/format.h"
#include "query/mutation.h"
#include "sql/bind_select.h"
#include "sql/columns.h"
#include "sql/declared_writes.h"

namespace winnow::sql {
namespace {

// The places in the schema that a statement names.
class Targets {
 public:
  explicit Targets(const Schema& schema) : schema_(schema), taken_(schema.columns.size()) {}

  Result<std::size_t> Add(std::string_view name) {
    WINNOW_ASSIGN(const std::size_t place, ColumnNamed(schema_, name));
    if (taken_[place]) {
      return Fail(ErrorCode::kInvalidInput, "column '{}' is given twice",
                  schema_.columns[place].name);
    }
    taken_[place] = true;
    return place;
  }

 private:
  const Schema& schema_;
  std::vector<bool> taken_;
};

Result<std::vector<std::size_t>> PlacesOf(const Insert& insert, const Schema& schema) {
  std::vector<std::size_t> places(insert.width);
  if (insert.columns.empty()) {
    if (insert.width != schema.columns.size()) {
      return Fail(ErrorCode::kInvalidInput, "each row has {}, and the table has {}",
                  Counted(insert.width, "value"), Counted(schema.columns.size(), "column"));
    }
    std::iota(places.begin(), places.end(), 0);
  }
  Targets targets(schema);
  for (std::size_t i = 0; i < insert.columns.size(); ++i) {
    WINNOW_ASSIGN(places[i], targets.Add(insert.columns[i]));
  }
  return places;
}

Row DefaultRow(const Schema& schema) {
  Row row;
  row.reserve(schema.columns.size());
  for (const Column& column : schema.columns) row.push_back(DefaultOf(column));
  row[schema.key] = {};
  return row;
}

Result<Value> ValueFor(Binder& binder, const Column& column, const Node& node) {
  Result<Value> value = binder.ConstantFor(column.type, node);
  if (!value) return FailWithin(value.error(), "column '{}'", column.name);
  return ConvertFor(column, std::move(*value));
}

class Inserter {
 public:
  Inserter(const Context& context, Table table, IfKeyExists if_exists)
      : context_(context), binder_(context), table_(std::move(table)), if_exists_(if_exists) {}

  Result<void> Add(std::span<const std::size_t> places, std::span<const Node> values) {
    WINNOW_TRY(context_.handle.stop().Check());
    Row row = defaults_;
    for (std::size_t i = 0; i < places.size(); ++i) {
      if (values[i].kind == Node::Kind::kDefault) continue;
      WINNOW_ASSIGN(row[places[i]],
                    ValueFor(binder_, table_->schema.columns[places[i]], values[i]));
    }
    const bool replaces = if_exists_ == IfKeyExists::kReplace;
    WINNOW_ASSIGN(InsertedRow inserted, context_.transaction->Insert(
                                            table_, std::move(row),
                                            replaces ? IfKeyExists::kReplace : IfKeyExists::kSkip));
    if (inserted.existed && !replaces) {
      const std::string id = QuotedExcerpt(ToText(inserted.key));
      if (if_exists_ == IfKeyExists::kSkip) return {};
      if (!WasAdded(inserted.key)) return Fail(ErrorCode::kExists, "duplicate id {}", id);
      context_.Warn(fmt::format("the id {} is repeated, and its first row was kept", id));
    }
    keys_.push_back(std::move(inserted.key));
    return {};
  }

  [[nodiscard]] Written Finish() const {
    Written written{keys_.size(), 0, std::string()};
    for (const Value& key : keys_) {
      if (&key != keys_.data()) *written.ids += ',';
      AppendText(key, *written.ids);
      written.last_id = key.integer();
    }
    return written;
  }

 private:
  // The set is filled only once a key is found to exist, which is rare.
  bool WasAdded(const Value& key) {
    for (; keys_in_set_ < keys_.size(); ++keys_in_set_) key_set_.insert(keys_[keys_in_set_]);
    return key_set_.contains(key);
  }

  const Context& context_;
  Binder binder_;
  Table table_;
  IfKeyExists if_exists_;
  Row defaults_ = DefaultRow(table_->schema);
  std::vector<Value> keys_;
  std::set<Value> key_set_;
  std::size_t keys_in_set_ = 0;
};

// A constant is converted here, so that a bad one is refused whether or not any row matches.
Result<Expression> BindAssigned(Binder& binder, const Column& column, const Node& node) {
  if (node.kind == Node::Kind::kDefault) return Expression::Constant(DefaultOf(column));
  Value value;
  if (node.kind == Node::Kind::kIntegers || node.kind == Node::Kind::kRow ||
      node.kind == Node::Kind::kLiteral || node.kind == Node::Kind::kParameter) {
    WINNOW_ASSIGN(value, ValueFor(binder, column, node));
  } else {
    WINNOW_ASSIGN(Expression computed, binder.Bind(node));
    if (computed.kind != Expression::Kind::kConstant) return computed;
    WINNOW_ASSIGN(value, ConvertFor(column, std::move(computed.constant)));
  }
  WINNOW_TRY(CheckValue(column, value));
  return Expression::Constant(std::move(value));
}

Result<std::vector<ComputedAssignment>> BindAssignments(Binder& binder, const Update& update,
                                                        const Schema& schema) {
  std::vector<ComputedAssignment> assignments;
  Targets targets(schema);
  for (const Setting& assignment : update.assignments) {
    WINNOW_ASSIGN(const std::size_t place, targets.Add(assignment.name));
    if (update.is_replace && place == schema.key) {
      return Fail(ErrorCode::kInvalidInput, "REPLACE ... SET cannot change column '{}'; use UPDATE",
                  schema.key_column().name);
    }
    WINNOW_ASSIGN(Expression value, BindAssigned(binder, schema.columns[place], assignment.value));
    assignments.push_back({place, std::move(value)});
  }
  return assignments;
}

// The key in REPLACE INTO t SET ... WHERE id = key.
Result<Value> KeyToReplace(Binder& binder, const Node& where, const Schema& schema) {
  if (where.kind != Node::Kind::kOperator || where.name() != "=" ||
      where.arguments[0].kind != Node::Kind::kName ||
      FindColumn(schema, where.arguments[0].name()) != schema.key) {
    return binder.FailAt(where, "REPLACE ... SET needs WHERE id = a value");
  }
  WINNOW_ASSIGN(Value key, ValueFor(binder, schema.key_column(), where.arguments[1]));
  if (key.is_null() || (schema.key_source == KeySource::kClock && key == Value::Int(0))) {
    return binder.FailAt(where, "no row can have that id");
  }
  WINNOW_TRY(CheckValue(schema.key_column(), key));
  return key;
}

Result<Row> NewRow(const Schema& schema, Value key, std::vector<ComputedAssignment> assignments) {
  Row row = DefaultRow(schema);
  row[schema.key] = std::move(key);
  for (ComputedAssignment& assignment : assignments) {
    if (assignment.value.kind != Expression::Kind::kConstant) {
      return Fail(ErrorCode::kInvalidInput, "column '{}': there is no row to compute it from",
                  schema.columns[assignment.column].name);
    }
    row[assignment.column] = std::move(assignment.value.constant);
  }
  return row;
}

}  // namespace

Result<Query> BindRows(Binder& binder, const Selection& rows, const Table& table) {
  const Context& context = binder.context();
  WINNOW_ASSIGN(const TableView view, context.transaction->ReadNewest(table));
  WINNOW_ASSIGN(BoundSelect bound, BindSelection(binder, rows, view));
  binder.scope().schema = &table->schema;  // The same one, but it outlives the view.
  if (bound.time_ms_max != 0) {
    context.handle.stop().LimitTime(context.clock(), std::chrono::milliseconds(bound.time_ms_max));
  }
  return std::move(bound.query);
}

Result<Written> Write(const Context& context, const Insert& insert) {
  WINNOW_ASSIGN(const Table table, context.OpenForWriting(insert.table));
  if (pg::IsDeclared(table->schema)) return WriteDeclared(context, table, insert);
  WINNOW_ASSIGN(const std::vector<std::size_t> places, PlacesOf(insert, table->schema));
  Inserter inserter(context, table, insert.if_exists);
  const std::size_t rows = insert.values.size() / insert.width;
  for (std::size_t row = 0; row < rows; ++row) {
    const Result<void> added =
        inserter.Add(places, std::span(insert.values).subspan(row * insert.width, insert.width));
    if (added) continue;
    const ErrorCode code = added.error().code;
    const bool is_of_row = code == ErrorCode::kInvalidInput || code == ErrorCode::kExists;
    if (rows == 1 || !is_of_row) return Fail(added.error());
    return FailWithin(added.error(), "row {}", row + 1);
  }
  return inserter.Finish();
}

Result<Written> Write(const Context& context, const Update& update) {
  Transaction& transaction = *context.transaction;
  WINNOW_ASSIGN(const Table table, context.OpenForWriting(update.rows.table));
  if (pg::IsDeclared(table->schema)) return WriteDeclared(context, table, update);
  const Schema& schema = table->schema;
  Binder binder(context);
  Value key;
  if (update.is_replace) {
    WINNOW_ASSIGN(key, KeyToReplace(binder, *update.rows.where, schema));
    WINNOW_TRY(transaction.LockKey(table, key));
  }
  WINNOW_ASSIGN(Query query, BindRows(binder, update.rows, table));
  WINNOW_ASSIGN(std::vector<ComputedAssignment> assignments,
                BindAssignments(binder, update, schema));
  Written written;
  WINNOW_ASSIGN(written.rows, UpdateWhere(transaction, table, std::move(query), assignments,
                                          ConvertFor, context.for_queries()));
  if (update.is_replace && written.rows == 0) {
    WINNOW_ASSIGN(Row row, NewRow(schema, std::move(key), std::move(assignments)));
    WINNOW_TRY(transaction.Insert(table, std::move(row), IfKeyExists::kFail));
    written.rows = 1;
  }
  return written;
}

Result<Written> Write(const Context& context, const Delete& statement) {
  WINNOW_ASSIGN(const Table table, context.OpenForWriting(statement.rows.table));
  if (pg::IsDeclared(table->schema)) return WriteDeclared(context, table, statement);
  Binder binder(context);
  WINNOW_ASSIGN(Query query, BindRows(binder, statement.rows, table));
  Written written;
  WINNOW_ASSIGN(written.rows,
                DeleteWhere(*context.transaction, table, std::move(query), context.for_queries()));
  return written;
}

}  // namespace winnow::sql
