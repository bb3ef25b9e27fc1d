#include "transfer/export.h"

#include <list>

#include "expr/format.h"
#include "query/cursor.h"
#include "sql/columns.h"
#include "sql/declarations.h"
#include "sql/postgres/blocking_session.h"
#include "sql/postgres/tables/stored_definition.h"
#include "sql/postgres/types/codec.h"
#include "sql/words.h"
#include "transfer/formats.h"
#include "transfer/import.h"
#include "transfer/row_sink.h"
#include "transfer/spellings.h"
#include "transfer/vector_sink.h"

namespace winnow::transfer {
namespace {

using enum ExportedCell::Kind;

// The shortest that reads back equal, and never like an integer.
template <class T>
void AppendReal(T value, std::string& out) {
  const std::size_t start = out.size();
  fmt::format_to(std::back_inserter(out), "{}", value);
  if (out.find_first_of(".e", start) == std::string::npos) out += ".0";
  // Between tabs, 1.234 could be read as thousands.
  if (out.size() - start > 4 && out[out.size() - 4] == '.' &&
      out.find('e', start) == std::string::npos)
    out += '0';
}

template <class T>
void AppendList(std::string_view bytes, std::string& out) {
  out += '[';
  for (const T member : Unpack<T>(bytes)) {
    if (out.size() > 1) out += ',';
    if constexpr (std::is_integral_v<T>) {
      AppendInteger(member, out);
    } else {
      AppendReal(member, out);
    }
  }
  out += ']';
}

struct ExportedColumn {
  std::string name;
  std::size_t place;
  std::optional<pg::SqlType> declared = {};
  bool is_timestamp = false;
};

// Refuses a name that promises other contents than the file would have.
Result<void> CheckEnding(std::string_view path, std::string_view instead) {
  for (const std::string_view ending : {".xlsx", ".xls", ".ods", ".parquet", ".npz", ".zip", ".zst",
                                        ".bz2", ".xz", ".lz4", ".7z"}) {
    if (!sql::Lower(path).ends_with(ending)) continue;
    return Fail(ErrorCode::kUnsupported,
                "winnow does not write {}; export to {}, with or without .gz", ending, instead);
  }
  return {};
}

class Exporter {
 public:
  Exporter(Store& store, const ExportRequest& request, TableView table)
      : store_(store), request_(request), table_(std::move(table)), engine_(store, {}) {}

  Result<std::uint64_t> Run() {
    const Format format =
        request_.format.value_or(FormatOfName(request_.path).value_or(Format::kCsv));
    if (!request_.format) WINNOW_TRY(CheckEnding(request_.path, ".csv or .jsonl"));
    WINNOW_TRY(CheckEnding(request_.vectors_path.value_or(""), ".npy"));
    if (request_.is_for_spreadsheet && format != Format::kCsv && format != Format::kTsv)
      return Fail(ErrorCode::kInvalidInput, "--spreadsheet is for CSV and TSV");
    if (!HoldsRows(format) && request_.vectors_path)
      return Fail(ErrorCode::kInvalidInput, "with --vectors, {} must be CSV, TSV or JSON Lines",
                  request_.path);
    WINNOW_TRY(ListColumns());
    if (!HoldsRows(format)) {
      WINNOW_TRY(OpenVectorSink(request_.path, format));
    } else if (request_.vectors_path) {
      WINNOW_TRY(OpenVectorSink(*request_.vectors_path,
                                FormatOfName(*request_.vectors_path).value_or(Format::kNpy)));
    } else if (request_.column) {
      return Fail(ErrorCode::kInvalidInput, "--column is for a file of vectors");
    }
    if (!HoldsRows(format)) columns_.clear();
    if (HoldsRows(format)) WINNOW_TRY(OpenRowSink(format));
    if (request_.schema_path) WINNOW_TRY(WriteSchema());
    WINNOW_TRY(WriteRows());
    if (vectors_) WINNOW_TRY(vectors_->Finish());
    for (OutputFile& file : files_) WINNOW_TRY(file.Finish());
    return rows_written_;
  }

 private:
  [[nodiscard]] const Schema& schema() const { return table_.schema(); }

  Result<OutputFile*> Create(const std::string& path) {
    WINNOW_ASSIGN(OutputFile file, OutputFile::Create(path));
    return &files_.emplace_back(std::move(file));
  }

  Result<void> ListColumns() {
    if (pg::IsDeclared(schema())) {
      WINNOW_ASSIGN(const pg::Definition table, pg::LoadDefinition(table_.definition));
      for (const pg::ColumnDefinition& column : table.columns)
        columns_.push_back({column.name, column.place, column.type});
      WINNOW_ASSIGN(session_, pg::BlockingSession::Open(engine_));
      return {};
    }
    for (std::size_t place = 0; place < schema().columns.size(); ++place) {
      const Column& column = schema().columns[place];
      if (!column.is_inner) columns_.push_back({column.name, place, {}, sql::IsTimestamp(column)});
    }
    return {};
  }

  Result<void> OpenVectorSink(const std::string& path, Format format) {
    if (format != Format::kNpy && format != Format::kFvecs && format != Format::kHdf5)
      return Fail(ErrorCode::kInvalidInput, "{}: vectors are written as npy, fvecs or HDF5", path);
    const auto is_wanted = [&](const ExportedColumn& column) {
      return schema().columns[column.place].index &&
             request_.column.value_or(column.name) == column.name;
    };
    if (std::ranges::count_if(columns_, is_wanted) != 1) {
      return Fail(
          ErrorCode::kInvalidInput,
          "{} takes one column of vectors of a fixed dimension; name one that table '{}' has "
          "with --column",
          path, request_.table);
    }
    const auto found = std::ranges::find_if(columns_, is_wanted);
    vector_place_ = found->place;
    columns_.erase(found);
    const VectorIndex& index = *schema().columns[vector_place_].index;
    WINNOW_ASSIGN(const std::uint64_t rows, CountRows(table_, {}, context()));
    WINNOW_ASSIGN(OutputFile* const file, Create(path));
    WINNOW_ASSIGN(vectors_, VectorSink::Open(*file, format, {rows, index.dimension, index.metric}));
    return {};
  }

  Result<void> OpenRowSink(Format format) {
    std::vector<std::string> names;
    names.reserve(columns_.size());
    for (const ExportedColumn& column : columns_) names.push_back(column.name);
    WINNOW_ASSIGN(OutputFile* const file, Create(request_.path));
    return rows_.emplace(*file, format, request_.is_for_spreadsheet).Start(std::move(names));
  }

  Result<void> WriteSchema() {
    if (session_ != nullptr) {
      return Fail(ErrorCode::kUnsupported,
                  "--schema cannot spell table '{}', which was made in PostgreSQL's dialect",
                  request_.table);
    }
    WINNOW_ASSIGN(OutputFile* const file, Create(*request_.schema_path));
    return file->Write(sql::CreateStatementOf(*table_.definition) + ";\n");
  }

  QueryContext context() {
    return QueryContext::Of(store_, searchers_, stop_, store_.runtime().memory);
  }

  Result<void> WriteRows() {
    Query query;
    const auto output = [&](std::size_t place) {
      query.outputs.push_back(Expression::Input(place, schema().columns[place].type));
    };
    for (const ExportedColumn& column : columns_) output(column.place);
    output(schema().key);
    if (vectors_) output(vector_place_);
    WINNOW_ASSIGN(const auto cursor, Cursor::Open(table_, std::move(query), context()));
    std::vector<ExportedCell> cells(columns_.size());
    return cursor->ForEachRow([&](const auto& values, std::size_t row) -> Result<void> {
      ++rows_written_;
      for (std::size_t i = 0; i < cells.size(); ++i) Spell(columns_[i], *values[i], row, cells[i]);
      if (rows_) WINNOW_TRY(rows_->Add(cells));
      if (!vectors_) return {};
      if (values.back()->nulls[row] == 0) return vectors_->Add(values.back()->bytes[row]);
      return Fail(ErrorCode::kInvalidInput,
                  "the row with key {} has no vector, which only CSV, TSV and JSON Lines can say",
                  QuotedExcerpt(ToText(values[cells.size()]->Get(row))));
    });
  }

  void Spell(const ExportedColumn& column, const Batch& values, std::size_t row,
             ExportedCell& cell) const {
    cell.text.clear();
    if (values.nulls[row] != 0) {
      cell.kind = values.type == Type::kJson ? kOmitted : kNull;
    } else if (column.declared && values.type != Type::kBool && values.type != Type::kJson) {
      pg::AppendText(*column.declared, pg::Datum::Of(values, row), session_->environment(),
                     cell.text);
      const bool is_number =
          !column.declared->is_array && pg::InfoOf(column.declared->id).category == 'N';
      cell.kind = is_number && sql::IsDigit(cell.text.back()) ? kLiteral
                  : values.type == Type::kVector              ? kJson
                                                              : kText;
    } else if (column.is_timestamp) {
      cell = {kText, IsoTime(values.integers[row], request_.is_for_spreadsheet)};
    } else {
      SpellPlainly(values, row, cell);
    }
  }

  static void SpellPlainly(const Batch& values, std::size_t row, ExportedCell& cell) {
    cell.kind = values.type < Type::kString    ? kLiteral
                : values.type == Type::kString ? kText
                                               : kJson;
    switch (values.type) {
      case Type::kBool:
        cell.text = values.integers[row] != 0 ? "true" : "false";
        return;
      case Type::kInt:
        return AppendInteger(values.integers[row], cell.text);
      case Type::kFloat:
        return AppendReal(static_cast<float>(values.reals[row]), cell.text);
      case Type::kDouble:
        return AppendReal(values.reals[row], cell.text);
      case Type::kIntSet:
        return AppendList<std::int64_t>(values.bytes[row], cell.text);
      case Type::kVector:
        return AppendList<float>(values.bytes[row], cell.text);
      default:
        cell.text = values.bytes[row];
    }
  }

  Store& store_;
  const ExportRequest& request_;
  const TableView table_;
  SqlEngine engine_;
  std::unique_ptr<pg::BlockingSession> session_;  // For a table of PostgreSQL's dialect.
  KnnPool searchers_;
  StopSignal stop_;
  std::vector<ExportedColumn> columns_;  // Of `rows_`.
  std::list<OutputFile> files_;
  std::optional<RowSink> rows_;
  std::unique_ptr<VectorSink> vectors_;
  std::size_t vector_place_ = 0;
  std::uint64_t rows_written_ = 0;
};

}  // namespace

Result<std::uint64_t> Export(Store& store, const ExportRequest& request) {
  const Table table = FindUsersTable(store, request.table);
  if (table == nullptr)
    return Fail(ErrorCode::kNotFound, "there is no table {}", QuotedExcerpt(request.table));
  WINNOW_ASSIGN(TableView rows, store.Read(table->name));
  return Exporter(store, request, std::move(rows)).Run();
}

}  // namespace winnow::transfer
