// CSV and TSV, among whatever people put around them.
#include <algorithm>

#include "base/text.h"
#include "expr/format.h"
#include "sql/words.h"
#include "transfer/csv_opening.h"
#include "transfer/spellings.h"

namespace winnow::transfer {
namespace {

class CsvFormat final : public RecordFormat {
 public:
  CsvFormat(const CsvDialect& dialect, const TextOptions& options)
      : dialect_(dialect),
        keeps_totals_(options.keeps_totals),
        doubts_escapes_(dialect.delimiter == '\t' && !options.quoting) {}

  [[nodiscard]] std::size_t FindEnd(std::string_view text) const override {
    return FindCsvEnd(text, dialect_);
  }

  Result<void> Split(TextBlock& block, Records& into) const override {
    const std::size_t width = into.width = names.size();
    const std::size_t rows_before = into.lines.size();
    const bool may_escape = doubts_escapes_ && block.text.find('\\') != std::string::npos;
    for (CsvScanner scanner(block, dialect_); !scanner.has_ended();) {
      const std::size_t first = into.cells.size();
      const std::uint64_t line = scanner.line();
      const Result<void> read = scanner.ReadRow(into.cells);
      const auto row = std::span(into.cells).subspan(first);
      if (!read) return FailWithin(read.error(), "line {}, {}", line, Describe(row.size() - 1));
      if (std::ranges::none_of(row,
                               [](const Cell& cell) { return cell.form != Cell::Form::kNull; })) {
        into.cells.resize(first);
        continue;
      }
      if (row.size() != width && (row.size() < cells_min || HasStrays(row))) {
        return Fail(ErrorCode::kInvalidInput, "line {}, {}: the row has {}, and the header has {}",
                    line, Describe(std::min(row.size(), width)), Counted(row.size(), "cell"),
                    width);
      }
      if (may_escape) WINNOW_TRY(RefuseEscapes(row, line));
      into.cells.resize(first + width);
      into.lines.push_back(line);
    }
    return block.is_last && into.lines.size() > rows_before ? SettleTotals(into) : Result<void>();
  }

  std::size_t cells_min = 0;  // Through the last name: a header may end in a bare delimiter.

 private:
  [[nodiscard]] bool HasStrays(std::span<const Cell> row) const {
    return std::ranges::any_of(row.subspan(std::min(row.size(), names.size())), &Cell::has_text);
  }

  [[nodiscard]] std::string Describe(std::size_t field) const {
    if (field < names.size() && !names[field].empty()) return "column '" + names[field] + "'";
    return fmt::format("column {}", field + 1);
  }

  // It is a tab in what a database wrote, and the start of a folder's name in what a spreadsheet
  // did.
  Result<void> RefuseEscapes(std::span<const Cell> row, std::uint64_t line) const {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::size_t at = row[i].text().find('\\');
      if (at == std::string_view::npos || row[i].is_quoted) continue;
      return Fail(ErrorCode::kInvalidInput,
                  "line {}, {}: {} may be an escape or plain text; pass --quoting backslash or "
                  "--quoting csv",
                  line, Describe(i), QuotedExcerpt(row[i].text().substr(at)));
    }
    return {};
  }

  Result<void> SettleTotals(Records& records) const {
    const auto last = std::span(records.cells).last(records.width);
    const auto label = std::ranges::find_if(last, &Cell::has_text);
    if (keeps_totals_ == true || last.size() == 1 || label == last.end() ||
        (label->is_quoted && !dialect_.quotes_all) || !IsLabelOfTotals(label->text())) {
      return {};
    }
    if (!keeps_totals_) {
      return Fail(ErrorCode::kInvalidInput,
                  "line {}: the last row looks like totals; pass --totals skip or --totals keep",
                  records.lines.back());
    }
    records.cells.resize(records.cells.size() - records.width);
    records.lines.pop_back();
    return {};
  }

  const CsvDialect dialect_;
  const std::optional<bool> keeps_totals_;
  const bool doubts_escapes_;
};

// Excel's "sep=;" on a line of its own.
Result<std::optional<char>> TakeDelimiterLine(TextInput& input) {
  WINNOW_ASSIGN(const std::string_view text, input.Peek(7));
  if (text.size() < 6 || !sql::SameWord(text.substr(0, 4), "sep=") ||
      (text[5] != '\r' && text[5] != '\n') || text[4] == '\r' || text[4] == '\n') {
    return std::nullopt;
  }
  const char delimiter = text[4];
  WINNOW_TRY(input.Skip(text.substr(5).starts_with("\r\n") ? 7 : 6));
  return delimiter;
}

Result<void> SkipToLine(TextInput& input, std::uint64_t line) {
  while (input.line() < line) {
    WINNOW_ASSIGN(const std::string_view text, input.Peek(kSampleBytes));
    const std::size_t end = text.find_first_of("\r\n");
    if (end == std::string_view::npos)
      return Fail(ErrorCode::kInvalidInput, "{} has no line {}", input.name(), line);
    WINNOW_TRY(input.Skip(end + (text.substr(end).starts_with("\r\n") ? 2 : 1)));
  }
  return {};
}

char ChooseDelimiter(const TextBlock& start, CsvDialect dialect, bool has_title) {
  const auto rank = [&](char delimiter) {
    dialect.delimiter = delimiter;
    return CsvOpening(start, dialect, has_title).rank();
  };
  // Of equals, the rarer in prose.
  const char best = std::ranges::max({'\t', ';', '|', ','}, {}, rank);
  return std::get<0>(rank(best)) ? best : ',';
}

Result<void> ReadNames(const CsvOpening::Line& header, const TextOptions& options, TextInput& input,
                       RecordFormat& format) {
  for (const Cell& cell : header.cells) {
    if (cell.text().find('\0') != std::string_view::npos) return input.BadEncoding(header.number);
    if (!options.header_line &&
        (NumberSpelling(cell.text()).is_number() || ReadDate(cell.text()))) {
      return Fail(ErrorCode::kInvalidInput,
                  "{}, line {}: {} does not look like a column's name; pass --header {} if it is "
                  "one, or --header 0 if the file has no header",
                  input.name(), header.number, QuotedExcerpt(cell.text()), header.number);
    }
    format.names.push_back(ColumnNameOf(cell.text()));
  }
  return input.Skip(header.end);
}

}  // namespace

Result<std::unique_ptr<RecordFormat>> OpenCsv(TextInput& input, const TextOptions& options) {
  WINNOW_ASSIGN(std::optional<char> delimiter, TakeDelimiterLine(input));
  WINNOW_TRY(SkipToLine(input, options.header_line.value_or(0)));
  WINNOW_ASSIGN(const std::string_view text, input.Peek(kSampleBytes));
  const bool has_title = !options.header_line;
  const std::size_t whole =
      text.size() < kSampleBytes ? text.size() : text.find_last_of("\r\n") + 1;
  const TextBlock start{std::string(text.substr(0, whole > 0 ? whole : text.size())) + '\n',
                        input.line()};
  if (whole > 0) WINNOW_TRY(input.Check(start.text, start.first_line));

  CsvDialect dialect{.quoting = options.quoting.value_or(Quoting::kCsv)};
  if (options.delimiter) delimiter = options.delimiter;
  dialect.delimiter = delimiter ? *delimiter : ChooseDelimiter(start, dialect, has_title);
  const CsvOpening opening(start, dialect, has_title);
  if (opening.empty() && opening.fault()) return FailWithin(*opening.fault(), "{}", input.name());
  if (opening.empty()) return Fail(ErrorCode::kInvalidInput, "{} is empty", input.name());

  const CsvOpening::Line& header = opening.header();
  if (opening.is_in_doubt()) {
    return Fail(
        ErrorCode::kInvalidInput,
        "{0}: line {1} may be a title, or a header that does not fit the rows; pass --header "
        "{2} or --header {1}",
        input.name(), opening.first().number, header.number);
  }
  const std::string_view written(&start.text[header.begin], header.end - header.begin);
  dialect.has_crlf = written.ends_with("\r\n");
  dialect.quotes_all =
      written.starts_with('"') &&
      std::cmp_greater_equal(std::ranges::count(written, '"'), 2 * header.cells.size());
  auto format = std::make_unique<CsvFormat>(dialect, options);
  format->suggests_point = dialect.delimiter == ',';
  if (&header != &opening.first())
    format->findings.push_back(fmt::format("the header is on line {}", header.number));
  if (options.header_line == 0) {
    for (std::size_t i = 1; i <= header.cells.size(); ++i)
      format->names.push_back(fmt::format("column{}", i));
  } else {
    WINNOW_TRY(ReadNames(header, options, input, *format));
  }
  format->cells_min = format->names.size();
  while (format->cells_min > 1 && format->names[format->cells_min - 1].empty()) --format->cells_min;
  return format;
}

}  // namespace winnow::transfer
