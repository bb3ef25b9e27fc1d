#include "sql/postgres/write/violations.h"

#include <string>

#include "base/text.h"
#include "sql/postgres/syntax/parser.h"
#include "sql/postgres/types/codec.h"
#include "sql/postgres/types/errors.h"
#include "sql/postgres/write/modify.h"

namespace winnow::pg {
namespace {

constexpr std::string_view kStaleRoutine = "OpenTarget";

// Names and values, as a detail lists them.
class ShownValues {
 public:
  ShownValues(const Environment& environment, std::size_t value_bytes_max)
      : environment_(environment), value_bytes_max_(value_bytes_max) {}

  void Add(std::string_view name, SqlType type, const Value& value) {
    if (!names_.empty()) {
      names_ += ", ";
      values_ += ", ";
    }
    names_ += name;
    if (value.is_null()) {
      values_ += "null";
      return;
    }
    const std::size_t end = values_.size() + value_bytes_max_;
    AppendText(type, Datum::Of(value), environment_, values_);
    if (values_.size() <= end) return;
    values_.resize(Shortened(values_, end).size());
    values_ += "...";
  }

  [[nodiscard]] const std::string& values() const { return values_; }
  [[nodiscard]] std::string AsKey() const { return fmt::format("Key ({})=({})", names_, values_); }

 private:
  const Environment& environment_;
  std::size_t value_bytes_max_;
  std::string names_;
  std::string values_;
};

std::string FailingRow(const Definition& table, const Row& row, const Environment& environment) {
  constexpr std::size_t kFieldBytesMax = 64;
  ShownValues shown(environment, kFieldBytesMax);
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    shown.Add(table.columns[i].name, table.columns[i].type, row[i]);
  }
  return fmt::format("Failing row contains ({}).", shown.values());
}

Diagnosis AboutConstraint(const char* state, const Definition& table, const std::string& name,
                          std::string detail) {
  return {.state = state,
          .detail = std::move(detail),
          .schema = table.schema,
          .table = table.name,
          .constraint = name};
}

}  // namespace

Failure NullViolation(const Definition& table, std::size_t column, const Row& row,
                      const Environment& environment) {
  Diagnosis diagnosis = AboutConstraint("23502", table, {}, FailingRow(table, row, environment));
  diagnosis.column = table.columns[column].name;
  return Raise(
      std::move(diagnosis),
      fmt::format(R"(null value in column "{}" of relation "{}" violates not-null constraint)",
                  table.columns[column].name, table.name));
}

Failure CheckViolation(const Definition& table, const ConstraintDefinition& check, const Row& row,
                       const Environment& environment) {
  return Raise(AboutConstraint("23514", table, check.name, FailingRow(table, row, environment)),
               fmt::format(R"(new row for relation "{}" violates check constraint "{}")",
                           table.name, check.name));
}

Failure UniqueViolation(const Definition& table, const IndexDefinition& index, const Row& key,
                        const Environment& environment) {
  ShownValues shown(environment, kKeyBytesMax);
  for (std::size_t i = 0; i < key.size(); ++i) {
    const IndexKey& part = index.keys[i];
    shown.Add(part.column ? QuoteIdentifier(table.columns[*part.column].name) : part.expression,
              part.type, key[i]);
  }
  return Raise(AboutConstraint("23505", table, index.name, shown.AsKey() + " already exists."),
               fmt::format(R"(duplicate key value violates unique constraint "{}")", index.name));
}

Failure ParentMissing(const Definition& child, const ConstraintDefinition& foreign_key,
                      const Definition& parent, const Row& row, const Environment& environment) {
  ShownValues shown(environment, kKeyBytesMax);
  for (const std::size_t column : foreign_key.columns) {
    shown.Add(child.columns[column].name, child.columns[column].type, row[column]);
  }
  return Raise(AboutConstraint(
                   "23503", child, foreign_key.name,
                   fmt::format(R"({} is not present in table "{}".)", shown.AsKey(), parent.name)),
               fmt::format(R"(insert or update on table "{}" violates foreign key constraint "{}")",
                           child.name, foreign_key.name));
}

Failure StillReferenced(const Definition& child, const ConstraintDefinition& foreign_key,
                        const Definition& parent, const Row& row, bool is_restricted,
                        const Environment& environment) {
  ShownValues shown(environment, kKeyBytesMax);
  for (std::size_t i = 0; i < foreign_key.columns.size(); ++i) {
    const ColumnDefinition& column =
        parent.columns[parent.ColumnNumbered(foreign_key.parent_numbers[i]).value_or(0)];
    shown.Add(column.name, column.type, row[foreign_key.columns[i]]);
  }
  const std::string detail = fmt::format(R"({} is {}referenced from table "{}".)", shown.AsKey(),
                                         is_restricted ? "" : "still ", child.name);
  return Raise(
      AboutConstraint(is_restricted ? "23001" : "23503", child, foreign_key.name, detail),
      fmt::format(
          R"(update or delete on table "{}" violates {}foreign key constraint "{}" on table "{}")",
          parent.name, is_restricted ? "RESTRICT setting of " : "", foreign_key.name, child.name));
}

Failure StaleDefinition(const Definition& table) {
  return Raise({.state = "40001", .routine = std::string(kStaleRoutine)},
               fmt::format(R"(could not serialize access due to a concurrent change of table "{}")",
                           table.name));
}

bool IsStaleDefinition(const Error& error) {
  return error.diagnosis != nullptr && error.diagnosis->routine == kStaleRoutine;
}

}  // namespace winnow::pg
