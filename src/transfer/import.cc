#include "transfer/import.h"

#include <sys/stat.h>

#include "base/diagnosis.h"
#include "expr/format.h"
#include "sql/postgres/tables/definition.h"
#include "sql/words.h"
#include "store/import.h"
#include "transfer/declared_import.h"
#include "transfer/file_chunks.h"

namespace winnow::transfer {
namespace {

bool IsRegularFile(const std::string& path) {
  struct stat status{};
  return path != "-" && ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

}  // namespace

Table FindUsersTable(const Store& store, std::string_view name) {
  Table found;
  for (Table& table : store.Tables()) {
    if (table->schema.keeper == Keeper::kSql) continue;
    if (table->name == name || (!found && sql::SameWord(table->name, name)))
      found = std::move(table);
  }
  return found;
}

Result<std::unique_ptr<VectorSource>> ImportRequest::OpenVectorsOf(InputStream input,
                                                                   std::optional<Format> known,
                                                                   IndexOptions& options) const {
  WINNOW_ASSIGN(OpenedVectors opened,
                OpenVectors(std::move(input), known, dataset.value_or("train")));
  if (dataset && !opened.has_datasets)
    return Fail(ErrorCode::kInvalidInput, "--dataset is for HDF5, which {} is not",
                opened.source->name());
  if (!options.metric) options.metric = opened.metric;
  if (options.metric || opened.distance.empty()) return std::move(opened.source);
  return Fail(ErrorCode::kInvalidInput,
              "{} is for the distance {}, which winnow lacks; choose a --metric",
              opened.source->name(), QuotedExcerpt(opened.distance));
}

Result<RowImport> RowImport::Open(const ImportRequest& request, InputStream input,
                                  std::optional<Format> format) {
  WINNOW_TRY(CheckName("table", request.table));
  if (request.dataset && !request.vectors_path)
    return Fail(ErrorCode::kInvalidInput, "--dataset is for HDF5, which {} is not", input.name());
  if (request.path == "-" && request.vectors_path == "-")
    return Fail(ErrorCode::kInvalidInput, "only one of the two files can be standard input");
  RowImport import(request, format);
  WINNOW_TRY(import.Start(std::move(input)));
  return import;
}

Result<void> RowImport::Start(InputStream input) {
  std::vector<std::string> named;
  named.reserve(wishes_.types.size());
  for (const auto& [name, type] : wishes_.types) named.push_back(name);
  WINNOW_ASSIGN(file_, RecordFile::Open(std::move(input), format_, request_.text, named));
  WINNOW_ASSIGN(fields_, FieldsOf(*file_, request_.text, request_.types));
  if (!request_.vectors_path) return {};
  WINNOW_ASSIGN(InputStream joined, InputStream::Open(*request_.vectors_path));
  WINNOW_ASSIGN(vectors_, request_.OpenVectorsOf(std::move(joined), std::nullopt, wishes_.index));
  wishes_.joined_dimension = vectors_->dimension();
  return {};
}

Result<void> RowImport::Plan(const Table& existing) {
  if (existing != nullptr && existing->schema.keeper != Keeper::kUsers)
    return Fail(ErrorCode::kInvalidInput, "table '{}' is an FT index, which follows its keys",
                existing->name);
  if (existing != nullptr && pg::IsDeclared(existing->schema)) return {};
  WINNOW_ASSIGN(plan_, ImportPlan::Make(*file_, fields_, wishes_, existing));
  return {};
}

Result<void> RowImport::Rehearse(const Table& existing) {
  if (existing != nullptr && pg::IsDeclared(existing->schema)) {
    return Fail(ErrorCode::kUnsupported,
                "--dry-run cannot try table '{}', which was made in PostgreSQL's dialect",
                existing->name);
  }
  WINNOW_TRY(Plan(existing));
  Batch values;
  for (const auto& [place, reader] : plan_.readers)
    WINNOW_TRY(reader.Read(file_->sample(), file_->name(), values));
  return {};
}

Result<std::uint64_t> RowImport::Load(Store& store, const Table& existing, ThreadPool& pool,
                                      const Progress& progress) {
  if (existing != nullptr && file_->format().names.empty() && !vectors_) return 0;
  WINNOW_TRY(Plan(existing));
  std::optional<JoinedVectors> joined;
  if (vectors_) joined.emplace(*vectors_, file_->name());
  if (existing != nullptr && pg::IsDeclared(existing->schema))
    return ImportDeclared(store, existing,
                          {*file_, fields_, request_, joined ? &*joined : nullptr});
  FileChunks chunks(*file_, plan_, joined ? &*joined : nullptr, progress);
  return ImportRows(store, existing != nullptr ? existing->name : request_.table, plan_.schema,
                    chunks, pool, progress);
}

bool RowImport::Widen(const Error& error) {
  const Diagnosis* const asked = error.diagnosis.get();
  if (asked == nullptr || !asked->state.empty() || asked->hint.empty() ||
      !IsRegularFile(request_.path) ||
      !IsRegularFile(request_.vectors_path.value_or(request_.path))) {
    return false;
  }
  // Types only widen, from timestamp to bigint, double and string, so this ends.
  return std::exchange(wishes_.widened[asked->column], asked->hint) != asked->hint;
}

Result<std::uint64_t> RowImport::Run(Store& store, ThreadPool& pool, const Progress& progress) {
  const Table existing = FindUsersTable(store, request_.table);
  for (;;) {
    Result<std::uint64_t> rows = Load(store, existing, pool, progress);
    if (rows || !Widen(rows.error())) return rows;
    WINNOW_ASSIGN(InputStream again, InputStream::Open(request_.path));
    WINNOW_TRY(Start(std::move(again)));
  }
}

std::vector<std::string> RowImport::Report() const {
  std::vector<std::string> lines = file_->format().findings;
  const auto has = [&](const auto& test) { return std::ranges::any_of(fields_, test); };
  if (has([](const Field& field) { return field.evidence.decimal() == DecimalMark::kComma; }))
    lines.emplace_back("numbers have a decimal comma");
  for (const auto& [order, first] :
       {std::pair(DateOrder::kDayFirst, "day"), std::pair(DateOrder::kMonthFirst, "month")}) {
    if (has([order = order](const Field& field) { return field.evidence.date_order() == order; }))
      lines.push_back(fmt::format("dates have the {} first", first));
  }
  lines.insert(lines.end(), plan_.report.begin(), plan_.report.end());
  return lines;
}

}  // namespace winnow::transfer
