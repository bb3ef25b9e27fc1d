#include "transfer/csv_scanner.h"

#include <cstring>

namespace winnow::transfer {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

bool OpensCell(std::string_view text, std::size_t quote, char delimiter) {
  while (quote > 0 && text[quote - 1] == ' ' && delimiter != ' ') --quote;
  return quote == 0 || text[quote - 1] == delimiter || text[quote - 1] == '\n' ||
         text[quote - 1] == '\r';
}

// Whether a backslash takes the end of a line at `at` into a cell.
bool IsEscaped(std::string_view text, std::size_t at) {
  if (at > 0 && text.substr(at - 1, 2) == "\r\n") --at;
  const std::size_t run = text.substr(0, at).find_last_not_of('\\') + 1;
  return (at - run) % 2 == 1;
}

}  // namespace

// A quote within a cell, as in 5" nails, is an ordinary character, so counting quotes will not do.
std::size_t FindCsvEnd(std::string_view text, const CsvDialect& dialect) {
  std::size_t end = 0;
  for (std::size_t at = 0;;) {
    std::size_t quote = dialect.quoting == Quoting::kCsv ? text.find('"', at) : kNowhere;
    for (std::size_t i = std::min(quote, text.size()); i > at && end < at + 1; --i) {
      if (text[i - 1] != '\n' && text[i - 1] != '\r') continue;
      if (dialect.quoting != Quoting::kBackslash || !IsEscaped(text, i - 1)) end = i;
    }
    if (quote == kNowhere) return end;
    for (bool is_open = OpensCell(text, quote, dialect.delimiter); is_open;) {
      quote = text.find('"', quote + 1);
      if (quote == kNowhere || quote + 1 == text.size()) return end;
      is_open = text[quote + 1] == '"';
      quote += is_open ? 1 : 0;
    }
    at = quote + 1;
  }
}

CsvScanner::CsvScanner(TextBlock& block, const CsvDialect& dialect)
    : dialect_(dialect),
      at_(block.text.data()),
      end_(at_ + block.text.size()),
      line_(block.first_line) {
  for (const char letter : {dialect.delimiter, '\n', '\r'})
    ends_cell_[static_cast<std::uint8_t>(letter)] = true;
}

Result<void> CsvScanner::ReadRow(std::vector<Cell>& cells) {
  const bool trims = dialect_.quoting != Quoting::kBackslash && dialect_.delimiter != ' ';
  for (;; ++at_) {
    while (*at_ == ' ' && trims) ++at_;
    if (*at_ == '"' && dialect_.quoting == Quoting::kCsv) {
      WINNOW_TRY(ReadQuoted(cells.emplace_back()));
    } else {
      cells.push_back(dialect_.quoting == Quoting::kBackslash ? ReadEscaped() : ReadBare());
    }
    if (*at_ != dialect_.delimiter) break;
  }
  at_ += at_[0] == '\r' && at_[1] == '\n' ? 2 : 1;
  ++line_;
  return {};
}

Cell CsvScanner::ReadBare() {
  char* const begin = at_;
  const char* end = begin;
  while (!ends_cell_[static_cast<std::uint8_t>(*end)]) ++end;
  at_ += end - begin;
  if (end - begin == 2 && begin[0] == '\\' && begin[1] == 'N')
    return {.form = Cell::Form::kMarkedNull};
  while (end != begin && end[-1] == ' ') --end;
  return Cell::Of({begin, end}, end == begin ? Cell::Form::kNull : Cell::Form::kText);
}

// MySQL's INTO OUTFILE puts a backslash before a real tab or newline, where others write \t or \n.
Cell CsvScanner::ReadEscaped() {
  constexpr std::string_view kLetters = "tnrbfv0";
  constexpr std::string_view kBytes = {"\t\n\r\b\f\v\0", kLetters.size()};
  const auto ends_cell = [&](char letter) { return ends_cell_[static_cast<std::uint8_t>(letter)]; };
  if (at_[0] == '\\' && at_[1] == 'N' && ends_cell(at_[2])) {
    at_ += 2;
    return {.form = Cell::Form::kMarkedNull};
  }
  char* const begin = at_;
  char* to = begin;
  for (; !ends_cell(*at_); ++at_, ++to) {
    *to = *at_;
    if (*at_ != '\\') continue;
    char* const escaped = at_ + (at_[1] == '\r' && at_[2] == '\n' ? 2 : 1);
    if (escaped + 1 == end_) continue;  // The last line's end is never a cell's.
    at_ = escaped;
    if (*at_ == '\n' || *at_ == '\r') ++line_;
    const std::size_t which = kLetters.find(*at_);
    *to = which == kNowhere ? *at_ : kBytes[which];
  }
  return Cell::Of({begin, to}, Cell::Form::kText);
}

Result<void> CsvScanner::ReadQuoted(Cell& cell) {
  char* const begin = ++at_;
  char* to = begin;
  for (;; ++at_) {
    if (at_ == end_) return Fail(ErrorCode::kInvalidInput, "its opening quote is never closed");
    if (*at_ == '"') {
      ++at_;
      if (*at_ != '"') break;
    }
    const bool is_crlf = at_[0] == '\r' && at_[1] == '\n';
    if (*at_ == '\n' || (*at_ == '\r' && !is_crlf)) ++line_;
    if (!is_crlf || !dialect_.has_crlf) *to++ = *at_;
  }
  while (*at_ == ' ' && dialect_.delimiter != ' ') ++at_;
  const bool is_null = to == begin && dialect_.quotes_all;
  cell = Cell::Of({begin, to}, is_null ? Cell::Form::kNull : Cell::Form::kText);
  cell.is_quoted = true;
  if (ends_cell_[static_cast<std::uint8_t>(*at_)]) return {};
  return Fail(ErrorCode::kInvalidInput,
              "text follows its closing quote; double the quotes within a cell, or if no cell is "
              "quoted, pass --quoting none");
}

}  // namespace winnow::transfer
