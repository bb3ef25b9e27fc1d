#include "transfer/row_sink.h"

#include <algorithm>

#include "base/text.h"
#include "expr/json.h"
#include "expr/parse.h"
#include "transfer/spellings.h"

namespace winnow::transfer {

Result<void> RowSink::Start(std::vector<std::string> names) {
  names_ = std::move(names);
  if (format_ == Format::kJsonLines) return {};
  std::vector<ExportedCell> header;
  header.reserve(names_.size());
  for (const std::string& name : names_) header.push_back({ExportedCell::Kind::kText, name});
  if (is_for_spreadsheet_) WINNOW_TRY(file_.Write(kByteOrderMark));
  return Add(header);
}

Result<void> RowSink::Add(std::span<const ExportedCell> row) {
  line_.clear();
  format_ == Format::kJsonLines ? AppendObject(row) : AppendDelimited(row);
  // The keys and tags of an FT index may be any bytes.
  if (!IsValidUtf8(line_))
    return Fail(ErrorCode::kInvalidInput, "a row has bytes that are not UTF-8: {}",
                Printable(Shortened(line_, 80)));
  return file_.Write(line_ += is_for_spreadsheet_ ? "\r\n" : "\n");
}

void RowSink::AppendObject(std::span<const ExportedCell> row) {
  line_ += '{';
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (row[i].kind == ExportedCell::Kind::kOmitted) continue;
    if (line_.size() > 1) line_ += ',';
    AppendJsonString(names_[i], line_);
    line_ += ':';
    if (row[i].kind == ExportedCell::Kind::kText) {
      AppendJsonString(row[i].text, line_);
    } else {
      line_ += row[i].kind == ExportedCell::Kind::kNull ? "null" : row[i].text;
    }
  }
  line_ += '}';
}

void RowSink::AppendDelimited(std::span<const ExportedCell> row) {
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (i > 0) line_ += format_ == Format::kTsv ? '\t' : ',';
    if (row[i].kind == ExportedCell::Kind::kLiteral) line_ += row[i].text;
    if (row[i].kind == ExportedCell::Kind::kText || row[i].kind == ExportedCell::Kind::kJson)
      AppendText(row[i].text);
  }
  // A row of bare delimiters would be skipped as an empty one.
  if (line_.size() < row.size() && !is_for_spreadsheet_) line_.insert(0, "\\N");
}

// Any program's delimiter is quoted, so that none splits a cell and finds a formula in it.
void RowSink::AppendText(std::string_view text) {
  const std::string_view trimmed = text.substr(std::min(text.find_first_not_of(' '), text.size()));
  const bool is_formula = is_for_spreadsheet_ && trimmed.find_first_of("=+-@\t\r\n") == 0;
  const bool is_quoted = text.empty() || IsLabelOfTotals(text) || text.front() == ' ' ||
                         text.back() == ' ' ||
                         text.find_first_of(",;|\t\"\\\r\n") != std::string_view::npos;
  if (is_quoted) line_ += '"';
  if (is_formula) line_ += '\'';
  for (const char letter : text) line_.append(letter == '"' ? 2 : 1, letter);
  if (is_quoted) line_ += '"';
}

}  // namespace winnow::transfer
