// Finds the delimiter and the header of a CSV or TSV file, among whatever people put around them.
#include <algorithm>
#include <map>

#include "base/text.h"
#include "expr/format.h"
#include "sql/words.h"
#include "transfer/csv_scanner.h"
#include "transfer/spellings.h"

namespace winnow::transfer {
namespace {

bool HasText(const Cell& cell) { return cell.size != 0; }

// The rows at a file's start that are not empty, under one dialect.
class Opening {
 public:
  struct Line {
    std::vector<Cell> cells;
    std::size_t begin;  // In the text.
    std::size_t end;
    std::uint64_t number;
  };

  Opening(const TextBlock& start, const CsvDialect& dialect, bool has_title) : block_(start) {
    constexpr std::size_t kLinesMax = 200;
    CsvScanner scanner(block_, dialect);
    const auto offset = [&]() -> std::size_t { return scanner.position() - block_.text.data(); };
    while (!scanner.has_ended() && lines_.size() < kLinesMax) {
      Line line{{}, offset(), 0, scanner.line()};
      if (const Result<void> read = scanner.ReadRow(line.cells); !read) {
        fault_ = FailWithin(read.error(), "line {}", line.number).value();
        break;
      }
      line.end = offset();
      if (std::ranges::any_of(line.cells, HasText)) lines_.push_back(std::move(line));
    }
    std::map<std::size_t, std::size_t> widths;
    for (const Line& line : lines_) {
      const std::size_t width = line.cells.size();
      usual_ = std::max(usual_, {++widths[width], width});
    }
    if (has_title) header_ = FindHeader();
  }

  [[nodiscard]] bool empty() const { return lines_.empty(); }
  [[nodiscard]] const std::optional<Error>& fault() const { return fault_; }
  [[nodiscard]] const Line& header() const { return lines_[header_]; }
  [[nodiscard]] std::size_t lines_above_header() const { return header_; }

  // Under the wrong delimiter, the real header is one cell, and a row of data passes for it.
  [[nodiscard]] auto rank() const {
    const auto is_name = [](const Cell& cell) {
      return cell.size == 0 || !sql::IsDigit(*cell.data);
    };
    const auto is_split = [](const Line& line) { return line.cells.size() > 1; };
    return std::tuple(!empty() && is_split(header()) &&
                          (header_ == 0 || std::ranges::all_of(header().cells, is_name)),
                      std::ranges::count_if(lines_, is_split), usual_);
  }

 private:
  // The first line that has text above most of the data. pandas leaves the first name out.
  [[nodiscard]] std::size_t FindHeader() const {
    std::vector<bool> is_used(usual_.second);
    for (const Line& line : lines_) {
      for (std::size_t i = 0; i < is_used.size() && line.cells.size() == is_used.size(); ++i)
        is_used[i] = is_used[i] || HasText(line.cells[i]);
    }
    const auto used = std::ranges::count(is_used, true);
    const auto heads = [&](const Line& line) {
      const auto named = std::ranges::count_if(line.cells, HasText);
      return named + (HasText(line.cells[0]) ? 0 : 1) >= used ||
             (named > 2 && 3 * named > 2 * used);
    };
    const auto found = std::ranges::find_if(lines_, heads);
    return found == lines_.end() ? 0 : found - lines_.begin();
  }

  TextBlock block_;
  std::vector<Line> lines_;
  std::optional<Error> fault_;
  std::pair<std::size_t, std::size_t> usual_;  // How many lines have the commonest width, and that.
  std::size_t header_ = 0;
};

class CsvFormat final : public RecordFormat {
 public:
  CsvFormat(const CsvDialect& dialect, const TextOptions& options)
      : dialect_(dialect), keeps_totals_(options.keeps_totals) {}

  [[nodiscard]] std::size_t FindEnd(std::string_view text) const override {
    return FindCsvEnd(text, dialect_);
  }

  Result<void> Split(TextBlock& block, Records& into) const override {
    const std::size_t width = into.width = names.size();
    const std::size_t rows_before = into.lines.size();
    for (CsvScanner scanner(block, dialect_); !scanner.has_ended();) {
      const std::size_t first = into.cells.size();
      const std::uint64_t line = scanner.line();
      const Result<void> read = scanner.ReadRow(into.cells);
      const auto row = std::span(into.cells).subspan(first);
      if (!read) return FailWithin(read.error(), "line {}, {}", line, Describe(row.size() - 1));
      if (std::ranges::none_of(row, [](const Cell& cell) {
            return cell.size != 0 || cell.form == Cell::Form::kText;
          })) {
        into.cells.resize(first);
        continue;
      }
      if (row.size() != width && (row.size() < cells_min || HasStrays(row))) {
        return Fail(ErrorCode::kInvalidInput, "line {}, {}: the row has {}, and the header has {}",
                    line, Describe(std::min(row.size(), width)), Counted(row.size(), "cell"),
                    width);
      }
      into.cells.resize(first + width);
      into.lines.push_back(line);
    }
    return block.is_last && into.lines.size() > rows_before ? SettleTotals(into) : Result<void>();
  }

  std::size_t cells_min = 0;  // Through the last name: a header may end in a bare delimiter.

 private:
  [[nodiscard]] bool HasStrays(std::span<const Cell> row) const {
    return std::ranges::any_of(row.subspan(std::min(row.size(), names.size())), HasText);
  }

  [[nodiscard]] std::string Describe(std::size_t field) const {
    if (field < names.size() && !names[field].empty()) return "column '" + names[field] + "'";
    return fmt::format("column {}", field + 1);
  }

  Result<void> SettleTotals(Records& records) const {
    const auto last = std::span(records.cells).last(records.width);
    const auto label = std::ranges::find_if(last, HasText);
    if (keeps_totals_ == true || last.size() == 1 || label == last.end() ||
        !sql::IsOneOf(ColumnNameOf(label->text()), {"total", "totals", "grand_total", "sum"})) {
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
    return Opening(start, dialect, has_title).rank();
  };
  // Of equals, the rarer in prose.
  const char best = std::ranges::max({'\t', ';', '|', ','}, {}, rank);
  return std::get<0>(rank(best)) ? best : ',';
}

// It is a tab in what a database wrote, and the start of a folder's name in what a spreadsheet did.
Result<void> CheckForEscapes(const TextBlock& start, const std::string& name) {
  TextBlock block = start;
  std::vector<Cell> cells;
  for (CsvScanner scanner(block, {'\t'}); !scanner.has_ended(); cells.clear()) {
    const std::uint64_t line = scanner.line();
    if (!scanner.ReadRow(cells)) break;
    for (const Cell& cell : cells) {
      const std::size_t at = cell.text().find('\\');
      const bool is_quoted =
          cell.size != 0 && cell.data != block.text.data() && cell.data[-1] == '"';
      if (at == std::string_view::npos || is_quoted) continue;
      return Fail(ErrorCode::kInvalidInput,
                  "{}, line {}: {} may be an escape or plain text; pass --quoting backslash or "
                  "--quoting csv",
                  name, line, QuotedExcerpt(cell.text().substr(at)));
    }
  }
  return {};
}

Result<void> ReadNames(const Opening::Line& header, const TextOptions& options, TextInput& input,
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
  if (dialect.delimiter == '\t' && !options.quoting)
    WINNOW_TRY(CheckForEscapes(start, input.name()));
  const Opening opening(start, dialect, has_title);
  if (opening.empty() && opening.fault()) return FailWithin(*opening.fault(), "{}", input.name());
  if (opening.empty()) return Fail(ErrorCode::kInvalidInput, "{} is empty", input.name());

  const Opening::Line& header = opening.header();
  const std::string_view written(&start.text[header.begin], header.end - header.begin);
  dialect.has_crlf = written.ends_with("\r\n");
  dialect.quotes_all =
      written.starts_with('"') &&
      std::cmp_greater_equal(std::ranges::count(written, '"'), 2 * header.cells.size());
  auto format = std::make_unique<CsvFormat>(dialect, options);
  format->suggests_point = dialect.delimiter != ';';
  if (opening.lines_above_header() > 0)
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
