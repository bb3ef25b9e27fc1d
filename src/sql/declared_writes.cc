#include "sql/declared_writes.h"

#include <algorithm>

#include "base/text.h"
#include "expr/format.h"
#include "expr/parse.h"
#include "query/mutation.h"
#include "sql/binder.h"
#include "sql/columns.h"
#include "sql/postgres/types/codec.h"
#include "sql/postgres/write/row_writer.h"

namespace winnow::sql {
namespace {

// This dialect reads a literal with a point as a double, which holds 15 digits for sure.
bool MayHaveLostDigits(pg::SqlType type, double number) {
  if (!type.Is(pg::TypeId::kNumeric)) return pg::HeldAs(type) == Type::kString;
  const bool is_short = type.modifier >= 0 && (type.modifier >> 16) <= 15;
  return !is_short && ParseDouble(fmt::format("{:.15g}", number)) != number;
}

std::string UserOf(const SessionHandle& session) {
  return session.identity().user.empty() ? "winnow" : session.identity().user;
}

class DeclaredWriter {
 public:
  explicit DeclaredWriter(const Context& context)
      : context_(context),
        binder_(context),
        state_(context.engine.for_postgres(), {.handle = context.handle,
                                               .user = UserOf(context.handle),
                                               .database = context.session.database,
                                               .transaction = context.transaction}) {
    state_.BeginStatement();
  }

  template <class Kind>
  Result<Written> Run(const Table& table, const Kind& statement) {
    WINNOW_ASSIGN(table_, context_.engine.definitions.Of(table));
    WINNOW_ASSIGN(pg::RowWriter writer, pg::RowWriter::Open(table_, state_));
    WINNOW_TRY(Write(writer, statement));
    WINNOW_TRY(writer.Finish());
    return std::move(written_);
  }

 private:
  using Columns = std::vector<const pg::ColumnDefinition*>;

  [[nodiscard]] const Schema& schema() const { return table_->table->schema; }

  Result<void> AddTarget(std::string_view name, Columns& targets) const {
    const std::optional<std::size_t> place = FindColumn(schema(), name);
    const auto column = std::ranges::find(table_->columns, place, &pg::ColumnDefinition::place);
    if (column == table_->columns.end()) {
      return Fail(ErrorCode::kInvalidInput, "there is no column {}", QuotedExcerpt(name));
    }
    if (std::ranges::find(targets, &*column) != targets.end()) {
      return Fail(ErrorCode::kInvalidInput, "column '{}' is given twice", column->name);
    }
    targets.push_back(&*column);
    return {};
  }

  static Result<void> CheckAssignable(const pg::ColumnDefinition& column) {
    if (column.generated_text.empty() && column.identity != pg::Identity::kAlways) return {};
    return Fail(ErrorCode::kInvalidInput, "column '{}' is generated, so it takes only DEFAULT",
                column.name);
  }

  // Through its text, so that the column's own type decides what it takes.
  Result<Value> Parse(pg::SqlType type, Value value) const {
    if (pg::HeldAs(type) == Type::kVector) {
      WINNOW_ASSIGN(value, ToVector(std::move(value)));
    }
    std::string text = ToText(value);
    if (value.type() == Type::kJson) text = value.bytes();
    if (value.type() == Type::kVector || value.type() == Type::kIntSet) {
      text = type.is_array ? "{" + text + "}" : "[" + text + "]";
    } else if (value.type() == Type::kDouble) {
      text = fmt::format("{}", value.real());
      if (MayHaveLostDigits(type, value.real())) {
        return Fail(ErrorCode::kInvalidInput, "write the number in quotes, to keep its digits");
      }
    }
    WINNOW_TRY(pg::CheckText(text));
    return pg::FromText(type, text, state_);
  }

  Result<Value> Convert(const pg::ColumnDefinition& column, Value value) const {
    if (value.is_null()) return value;
    Result<Value> converted = Parse(column.type, std::move(value));
    if (!converted) return FailWithin(converted.error(), "column '{}'", column.name);
    return converted;
  }

  // A list of numbers is a vector's, unless they are for integers.
  Result<Value> Literal(const pg::ColumnDefinition& column, const Node& node) {
    const bool has_integers = pg::HeldAs(column.type.element()) == Type::kInt;
    if (has_integers && (node.kind == Node::Kind::kIntegers || node.kind == Node::Kind::kRow)) {
      return Fail(ErrorCode::kInvalidInput, "column '{}': write an array as '{{1,2}}'",
                  column.name);
    }
    return binder_.ConstantFor(Type::kVector, node);
  }

  Result<Row> RowOf(pg::RowWriter& writer, const Columns& targets, std::span<const Node> values) {
    Row row(schema().columns.size());
    std::vector<bool> is_given(row.size());
    for (std::size_t i = 0; i < targets.size(); ++i) {
      if (values[i].kind == Node::Kind::kDefault) continue;
      WINNOW_TRY(CheckAssignable(*targets[i]));
      WINNOW_ASSIGN(Value value, Literal(*targets[i], values[i]));
      WINNOW_ASSIGN(row[targets[i]->place], Convert(*targets[i], std::move(value)));
      is_given[targets[i]->place] = true;
    }
    for (std::size_t place = 0; place < row.size(); ++place) {
      if (is_given[place]) continue;
      WINNOW_ASSIGN(row[place], writer.DefaultAt(place));
    }
    return row;
  }

  Result<void> Write(pg::RowWriter& writer, const Insert& insert) {
    Columns targets;
    for (const std::string& name : insert.columns) WINNOW_TRY(AddTarget(name, targets));
    for (const pg::ColumnDefinition& column : table_->columns) {
      if (insert.columns.empty()) targets.push_back(&column);
    }
    if (insert.width != targets.size()) {
      return Fail(ErrorCode::kInvalidInput, "each row has {}, and the table has {}",
                  Counted(insert.width, "value"), Counted(targets.size(), "column"));
    }
    written_.ids.emplace();
    for (std::size_t at = 0; at < insert.values.size(); at += insert.width) {
      WINNOW_TRY(context_.handle.stop().Check());
      WINNOW_ASSIGN(Row row, RowOf(writer, targets, std::span(insert.values).subspan(at)));
      WINNOW_ASSIGN(const InsertedRow inserted, writer.Insert(std::move(row), insert.if_exists));
      if (inserted.existed && insert.if_exists == IfKeyExists::kSkip) continue;
      ++written_.rows;
      if (!table_->key) continue;
      if (!written_.ids->empty()) *written_.ids += ',';
      AppendText(inserted.key, *written_.ids);
      written_.last_id = inserted.key.integer();
    }
    return {};
  }

  Result<void> Write(pg::RowWriter& writer, const Update& update) {
    if (update.is_replace) {
      return Fail(ErrorCode::kUnsupported, "a PostgreSQL table takes no REPLACE ... SET");
    }
    WINNOW_ASSIGN(Query query, BindRows(binder_, update.rows, table_->table));
    Columns targets;
    std::vector<Expression> values;
    for (const Setting& assignment : update.assignments) {
      WINNOW_TRY(AddTarget(assignment.name, targets));
      WINNOW_TRY(CheckAssignable(*targets.back()));
      const Node::Kind kind = assignment.value.kind;
      if (kind == Node::Kind::kDefault) {
        values.emplace_back();
      } else if (kind == Node::Kind::kIntegers || kind == Node::Kind::kRow) {
        WINNOW_ASSIGN(Value list, Literal(*targets.back(), assignment.value));
        values.push_back(Expression::Constant(std::move(list)));
      } else {
        WINNOW_ASSIGN(values.emplace_back(), binder_.Bind(assignment.value));
      }
    }
    const auto change = [&](const RowBatch& rows, std::size_t i) -> Result<void> {
      std::vector<Assignment> assignments;
      for (const pg::ColumnDefinition* column : targets) {
        const std::size_t at = assignments.size();
        WINNOW_ASSIGN(Value value, update.assignments[at].value.kind == Node::Kind::kDefault
                                       ? writer.DefaultAt(column->place)
                                       : Convert(*column, rows.columns[1 + at]->Get(i)));
        assignments.push_back({column->place, std::move(value)});
      }
      WINNOW_ASSIGN(const bool found,
                    writer.Update(rows.columns[0]->Get(i), std::move(assignments)));
      written_.rows += found ? 1 : 0;
      return {};
    };
    return ForEachLockedRow(*context_.transaction, table_->table, std::move(query),
                            std::move(values), context_.for_queries(), change);
  }

  Result<void> Write(pg::RowWriter& writer, const Delete& statement) {
    WINNOW_ASSIGN(Query query, BindRows(binder_, statement.rows, table_->table));
    const auto remove = [&](const RowBatch& rows, std::size_t i) -> Result<void> {
      WINNOW_ASSIGN(const bool found, writer.Delete(rows.columns[0]->Get(i)));
      written_.rows += found ? 1 : 0;
      return {};
    };
    return ForEachLockedRow(*context_.transaction, table_->table, std::move(query), {},
                            context_.for_queries(), remove);
  }

  const Context& context_;
  Binder binder_;
  pg::SessionState state_;
  pg::SharedDefinition table_;
  Written written_;
};

}  // namespace

Result<Written> WriteDeclared(const Context& context, const Table& table, const Insert& insert) {
  return DeclaredWriter(context).Run(table, insert);
}

Result<Written> WriteDeclared(const Context& context, const Table& table, const Update& update) {
  return DeclaredWriter(context).Run(table, update);
}

Result<Written> WriteDeclared(const Context& context, const Table& table, const Delete& statement) {
  return DeclaredWriter(context).Run(table, statement);
}

}  // namespace winnow::sql
