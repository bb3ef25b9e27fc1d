#include "transfer/import_plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "expr/format.h"
#include "sql/columns.h"
#include "sql/declarations.h"
#include "sql/definitions.h"
#include "sql/session.h"
#include "sql/words.h"

namespace winnow::transfer {
namespace {

constexpr std::string_view kJoinedName = "embedding";

// A column's own values decide, and then those of the others, if they agree.
template <class T>
void Settle(std::span<Field> fields, std::optional<T> given,
            std::optional<T> (Evidence::*own)() const, std::optional<T> Conventions::* setting) {
  std::set<T> seen;
  for (const Field& field : fields) {
    if (const std::optional<T> needed = (field.evidence.*own)()) seen.insert(*needed);
  }
  for (Field& field : fields) {
    std::optional<T>& settled = field.conventions.*setting;
    settled = given ? given : (field.evidence.*own)();
    if (!settled && seen.size() == 1) settled = *seen.begin();
  }
}

Result<Schema> Declare(std::string_view columns) {
  WINNOW_ASSIGN(const ParsedStatement parsed,
                ParseStatement(fmt::format("CREATE TABLE t ({}) engine='columnar'", columns)));
  return sql::DeclareTable(
      std::get<sql::CreateTable>(std::get<sql::Definition>(parsed.statement->body)));
}

Result<Column> DeclareOne(const std::string& name, const std::string& type) {
  const Result<Schema> schema = Declare(sql::QuoteName(name) + " " + type);
  if (schema) return schema->columns[*sql::FindColumn(*schema, name)];
  return FailWithin(schema.error(), "--type {}={}", name, type);
}

std::string VectorType(std::size_t dimension) {
  return fmt::format("float_vector knn_type='hnsw' knn_dims='{}'", dimension);
}

Guess TypeOf(const Field& field, const ImportPlan::Wishes& wishes) {
  Guess guess = field.name == sql::kKeyName ? field.evidence.GuessKeyType()
                                            : field.evidence.GuessType(field.conventions);
  const bool is_named_as_date = field.name.find("date") != std::string::npos ||
                                field.name.ends_with("_on") || field.name.ends_with("_at");
  if (is_named_as_date && field.evidence.may_be_day_numbers())
    guess.remark = "if these are a spreadsheet's day numbers, save them as dates";
  for (const Types* types : {&wishes.widened, &wishes.types}) {
    if (const auto found = types->find(field.name); found != types->end()) guess = {found->second};
  }
  if (sql::SameWord(guess.type, "float_vector") && field.evidence.dimension() != 0)
    guess.type = VectorType(field.evidence.dimension());
  if (field.name == sql::kKeyName && sql::SameWord(guess.type, "bigint")) guess.type += " serial";
  return guess;
}

Result<void> DeclareNew(std::span<const Field> fields, const ImportPlan::Wishes& wishes,
                        ImportPlan& plan) {
  std::vector<std::pair<std::string, Guess>> columns;
  if (std::ranges::count(fields, sql::kKeyName, &Field::name) == 0)
    columns.emplace_back(sql::kKeyName, Guess{"bigint serial", "0, 1, 2, ..."});
  for (const Field& field : fields) {
    columns.emplace_back(field.name, TypeOf(field, wishes));
    if (wishes.types.contains(field.name))
      WINNOW_TRY(DeclareOne(field.name, columns.back().second.type));
  }
  if (wishes.joined_dimension != 0) {
    if (std::ranges::count(fields, kJoinedName, &Field::name) != 0) {
      return Fail(ErrorCode::kInvalidInput,
                  "--vectors makes the column '{0}', which the rows have too; pass --type {0}=skip",
                  kJoinedName);
    }
    columns.emplace_back(kJoinedName, Guess{VectorType(wishes.joined_dimension)});
  }
  std::size_t width = 0;
  for (const auto& [name, guess] : columns) width = std::max(width, name.size());
  std::string all;
  for (const auto& [name, guess] : columns) {
    all += fmt::format("{}{} {}", all.empty() ? "" : ", ", sql::QuoteName(name), guess.type);
    plan.report.push_back(fmt::format("  {:<{}}  {}", name, width, guess.type));
    if (!guess.remark.empty()) plan.report.back() += fmt::format(" ({})", guess.remark);
  }
  WINNOW_ASSIGN(plan.schema, Declare(all));
  return {};
}

Result<void> ApplyIndexOptions(const IndexOptions& options, bool is_new, Schema& schema) {
  const bool has_any =
      options.metric || options.quantization || options.m || options.ef_construction;
  if (has_any && !HasIndexedVectors(schema)) {
    return Fail(ErrorCode::kInvalidInput,
                "no column has vectors, so --metric, --quantization, -m and --ef-construction have "
                "nothing to set");
  }
  for (Column& column : schema.columns) {
    if (!column.index || !has_any) continue;
    WINNOW_ASSIGN(column.index, ResolveVectorIndex(is_new ? std::nullopt : column.index,
                                                   column.index->dimension, options));
  }
  return {};
}

std::optional<std::size_t> PlaceOf(const Field& field, const Schema& schema) {
  const auto found = std::ranges::find(
      schema.columns, field.name, [](const Column& column) { return ColumnNameOf(column.name); });
  if (found == schema.columns.end() || found->is_inner) return std::nullopt;
  return found - schema.columns.begin();
}

// So that one command line serves for the first file and for later ones.
Result<void> CheckWishedType(const Field& field, const std::string& type, const Column& column) {
  WINNOW_ASSIGN(const Column wished, DeclareOne(field.name, type));
  if (sql::DescribeType(wished) == sql::DescribeType(column)) return {};
  return Fail(ErrorCode::kInvalidInput, "--type {}={}: the table has it as {} already", field.name,
              type, sql::DescribeType(column));
}

Result<std::size_t> PlaceOfJoined(const ImportPlan& plan, std::size_t dimension) {
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < plan.schema.columns.size(); ++place) {
    if (plan.schema.columns[place].index && !plan.readers.contains(place)) places.push_back(place);
  }
  if (places.size() != 1) {
    return Fail(
        ErrorCode::kInvalidInput,
        "--vectors needs one column with a KNN index that the rows leave out, and there are {}",
        places.size());
  }
  WINNOW_TRY(ResolveVectorIndex(plan.schema.columns[places[0]].index, dimension, {}));
  return places[0];
}

Result<void> CheckOmitted(const ImportPlan& plan, const RecordFile& file) {
  const Schema& schema = plan.schema;
  for (std::size_t place = 0; place < schema.columns.size(); ++place) {
    const Column& column = schema.columns[place];
    const bool may_omit = place == schema.key ? schema.key_source != KeySource::kNone
                                              : CheckValue(column, column.fill).has_value();
    if (!may_omit && !plan.readers.contains(place) && plan.joined_place != place)
      return Fail(ErrorCode::kInvalidInput, "{} lacks the column '{}'", file.name(), column.name);
  }
  return {};
}

}  // namespace

Result<std::vector<Field>> FieldsOf(const RecordFile& file, const TextOptions& options,
                                    const Types& types) {
  std::vector<Field> fields;
  std::set<std::string> names;
  for (std::size_t i = 0; i < file.format().names.size(); ++i) {
    if (file.IsSpacer(i)) continue;
    Field field{i, file.format().names[i], Evidence(file.sample(), i)};
    if (!names.insert(field.name).second) {
      return Fail(ErrorCode::kInvalidInput, "{} has two columns named {}; rename one", file.name(),
                  QuotedExcerpt(field.name));
    }
    field.conventions.suggests_point = file.format().suggests_point;
    const auto type = types.find(field.name);
    if (type == types.end() || !sql::SameWord(type->second, "skip"))
      fields.push_back(std::move(field));
  }
  for (const auto& [name, type] : types) {
    if (names.contains(name)) continue;
    return Fail(ErrorCode::kInvalidInput, "--type names {}, and the columns of {} are {}",
                QuotedExcerpt(name), file.name(), fmt::join(names, ", "));
  }
  Settle(fields, options.decimal, &Evidence::decimal, &Conventions::decimal);
  // Between commas, a neighbour's "1,2" may be a list, and is too little to make 1.250 thousands.
  for (Field& field : fields) {
    Conventions& its = field.conventions;
    if (its.suggests_point && its.decimal == DecimalMark::kComma && !options.decimal &&
        !field.evidence.decimal())
      its = {.decimal = {}, .suggests_point = false, .dates = {}};
  }
  Settle(fields, options.dates, &Evidence::date_order, &Conventions::dates);
  return fields;
}

Failure NoColumnFor(const Field& field, const RecordFile& file, std::string_view table) {
  return Fail(ErrorCode::kInvalidInput,
              "{0} has the column '{1}', which table '{2}' lacks; add it, or pass --type {1}=skip",
              file.name(), field.name, table);
}

Result<ImportPlan> ImportPlan::Make(const RecordFile& file, std::span<const Field> fields,
                                    const Wishes& wishes, const Table& existing) {
  ImportPlan plan;
  if (existing != nullptr) {
    plan.schema = existing->schema;
  } else if (file.sample().lines.empty() &&
             (fields.empty() || wishes.types.size() < fields.size())) {
    return Fail(ErrorCode::kInvalidInput, "{} has no rows to tell the types by", file.name());
  } else {
    WINNOW_TRY(DeclareNew(fields, wishes, plan));
  }
  WINNOW_TRY(ApplyIndexOptions(wishes.index, existing == nullptr, plan.schema));
  for (const Field& field : fields) {
    const std::optional<std::size_t> place = PlaceOf(field, plan.schema);
    if (!place) return NoColumnFor(field, file, wishes.table);
    CellReader reader{field.number, plan.schema.columns[*place], field.conventions,
                      field.evidence.has_dates()};
    const auto type = wishes.types.find(field.name);
    reader.is_guessed = existing == nullptr && type == wishes.types.end();
    reader.takes_codes = type != wishes.types.end();
    if (existing != nullptr && type != wishes.types.end())
      WINNOW_TRY(CheckWishedType(field, type->second, reader.column));
    // To SQL, 0 asks for a new id there.
    if (*place == plan.schema.key && plan.schema.key_source == KeySource::kClock)
      reader.column.least = 1;
    plan.readers.emplace(*place, std::move(reader));
  }
  if (wishes.joined_dimension != 0) {
    WINNOW_ASSIGN(plan.joined_place, PlaceOfJoined(plan, wishes.joined_dimension));
  }
  WINNOW_TRY(CheckOmitted(plan, file));
  return plan;
}

}  // namespace winnow::transfer
