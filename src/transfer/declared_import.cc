#include "transfer/declared_import.h"

#include <fmt/format.h>

#include "base/diagnosis.h"
#include "expr/json.h"
#include "sql/postgres/blocking_session.h"
#include "sql/postgres/syntax/parser.h"
#include "sql/postgres/tables/stored_definition.h"
#include "sql/postgres/types/codec.h"
#include "sql/words.h"

namespace winnow::transfer {
namespace {

struct CopiedField {
  const Field* field;
  const pg::ColumnDefinition* column;
};

std::string ArrayOfJson(std::string_view json) {
  std::string array = "{";
  std::string scratch;
  for (JsonItems items(json); items.Next();) {
    if (array.size() > 1) array += ',';
    const std::string_view item = items.value();
    if (item == "null") {
      array += item;
      continue;
    }
    array += '"';
    for (const char letter : item.starts_with('"') ? JsonString(item, scratch) : item)
      array.append(letter == '"' || letter == '\\' ? "\\" : "") += letter;
    array += '"';
  }
  return array + '}';
}

// What the type's own reader would refuse or misread, as it wants it.
Result<std::string> Respelled(const CopiedField& copied, std::string_view text, bool is_json) {
  const pg::SqlType type = copied.column->type;
  if (type.is_array)
    return is_json && text.starts_with('[') ? ArrayOfJson(text) : std::string(text);
  const char category = pg::InfoOf(type.id).category;
  if (const NumberSpelling number(category == 'N' && !is_json ? text : ""); number.is_number())
    return number.Resolve(copied.field->conventions, text);
  if (pg::HeldAs(type) == Type::kVector) return WithCommasInList(text);
  const bool is_iso = text.size() > 4 && text[4] == '-' && sql::IsDigit(text[2]);
  const std::optional<DateSpelling> date =
      category == 'D' && !is_iso ? ReadDate(text) : std::nullopt;
  if (!date) return std::string(text);
  WINNOW_ASSIGN(const Moment moment, date->Resolve(copied.field->conventions, text));
  // As in ISO 8601, only a type with a zone heeds the offset.
  const int offset = type.Is(pg::TypeId::kTimestampTz) ? 0 : moment.offset;
  return IsoTime(moment.seconds + offset, true) + fmt::format("{:.6f}", moment.fraction).substr(1);
}

Result<Value> DeclaredValue(const CopiedField& copied, const Cell& cell,
                            const pg::Environment& environment) {
  const pg::SqlType type = copied.column->type;
  const bool is_json = cell.form == Cell::Form::kJson;
  const bool has_default = !copied.column->default_text.empty() || copied.column->sequence;
  if (cell.form == Cell::Form::kAbsent && has_default)
    return Fail(ErrorCode::kInvalidInput, "it has a default, so give it on every line or on none");
  if (cell.is_null() || cell.form == Cell::Form::kAbsent) return Value();
  if (pg::HeldAs(type) == Type::kJson && cell.form != Cell::Form::kText)
    return pg::FromText(type, cell.text(), environment);
  if (is_json && cell.text() == "null") return Value();
  std::string scratch;
  WINNOW_ASSIGN(const std::string text, Respelled(copied, TextOf(cell, scratch), is_json));
  WINNOW_TRY(pg::CheckText(text));
  Result<Value> value = pg::FromText(type, text, environment);
  return !value && IsNullWord(text) && pg::InfoOf(type.id).category != 'S' ? Value()
                                                                           : std::move(value);
}

class Copier {
 public:
  Copier(const pg::Definition& table, const DeclaredImport& import)
      : table_(table), import_(import) {}

  // The statement.
  Result<std::string> Plan() {
    const IndexOptions& index = import_.request.index;
    const auto is_set = [](const auto& wish) { return !sql::SameWord(wish.second, "skip"); };
    if (index.metric || index.quantization || index.m || index.ef_construction ||
        std::ranges::any_of(import_.request.types, is_set)) {
      return Fail(ErrorCode::kInvalidInput, "table '{}' has its types and indexes already",
                  table_.name);
    }
    std::vector<std::string> names;
    for (const Field& field : import_.fields) {
      auto column = std::ranges::find(table_.columns, field.name, &pg::ColumnDefinition::name);
      if (column == table_.columns.end())
        column = std::ranges::find(table_.columns, field.name,
                                   [](const auto& one) { return ColumnNameOf(one.name); });
      if (column == table_.columns.end()) return NoColumnFor(field, import_.file, table_.name);
      if (!column->generated_text.empty()) continue;
      copied_.push_back({&field, &*column});
      names.push_back(pg::QuoteIdentifier(column->name));
    }
    if (import_.vectors != nullptr) {
      WINNOW_TRY(FindJoined());
      names.push_back(pg::QuoteIdentifier(joined_->name));
    }
    return fmt::format("COPY {}.{} ({}) FROM STDIN", pg::QuoteIdentifier(table_.schema),
                       pg::QuoteIdentifier(table_.name), fmt::join(names, ", "));
  }

  Result<void> Supply(pg::Session& session) {
    constexpr std::size_t kBlockBytes = std::size_t{16} << 10;
    WINNOW_ASSIGN(std::optional<TextBlock> block, import_.file.NextBlock(kBlockBytes));
    if (!block) {
      if (import_.vectors != nullptr) WINNOW_TRY(import_.vectors->Finish());
      session.Supply({}, {}, true);
      return {};
    }
    WINNOW_TRY(import_.file.Split(*block, records_));
    std::vector<Row> rows(records_.lines.size());
    Batch vectors;
    if (joined_ != nullptr) WINNOW_TRY(import_.vectors->Read(rows.size(), vectors));
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const auto add = [&](Result<Value> value, std::string_view column) -> Result<void> {
        if (!value) return AtCell(value.error(), import_.file.name(), records_.lines[row], column);
        rows[row].push_back(std::move(*value));
        return {};
      };
      for (const CopiedField& copied : copied_) {
        const Cell& cell = records_.at(row, copied.field->number);
        WINNOW_TRY(add(DeclaredValue(copied, cell, session.environment()), copied.column->name));
      }
      if (joined_ != nullptr)
        WINNOW_TRY(add(pg::ApplyModifier(joined_->type, vectors.Get(row), false), joined_->name));
    }
    session.Supply(std::move(rows), records_.lines, false);
    return {};
  }

 private:
  Result<void> FindJoined() {
    const auto is_left = [&](const pg::ColumnDefinition& column) {
      return column.type.Is(pg::TypeId::kVector) &&
             std::ranges::count(copied_, &column, &CopiedField::column) == 0;
    };
    if (std::ranges::count_if(table_.columns, is_left) != 1)
      return Fail(ErrorCode::kInvalidInput,
                  "--vectors needs one column of type vector that the rows leave out");
    joined_ = &*std::ranges::find_if(table_.columns, is_left);
    return {};
  }

  const pg::Definition& table_;
  const DeclaredImport& import_;
  std::vector<CopiedField> copied_;
  const pg::ColumnDefinition* joined_ = nullptr;
  Records records_;
};

// COPY gives the line and the key beside its message.
Failure WithItsPlace(const Error& error, std::string_view file) {
  const std::size_t line =
      error.diagnosis ? error.diagnosis->context.rfind(", line ") : std::string::npos;
  if (line == std::string::npos) return Fail(error);
  const Diagnosis& more = *error.diagnosis;
  return Fail(error.code, "{}{}: {}{}{}", file, more.context.substr(line), error.message,
              more.detail.empty() ? "" : ". ", more.detail);
}

}  // namespace

Result<std::uint64_t> ImportDeclared(Store& store, const Table& table,
                                     const DeclaredImport& import) {
  WINNOW_ASSIGN(const pg::Definition definition, pg::LoadDefinition(table));
  Copier copier(definition, import);
  WINNOW_ASSIGN(const std::string statement, copier.Plan());
  SqlEngine engine(store, {});
  WINNOW_ASSIGN(std::unique_ptr<pg::BlockingSession> session, pg::BlockingSession::Open(engine));
  const Result<std::uint64_t> rows =
      session->Run(statement, {}, [&](pg::Session& into) { return copier.Supply(into); });
  session.reset();
  std::ignore = engine.Settle();  // Without it, a sequence only skips some numbers.
  return rows ? rows : WithItsPlace(rows.error(), import.file.name());
}

}  // namespace winnow::transfer
