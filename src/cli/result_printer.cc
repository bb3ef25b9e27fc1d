#include "cli/result_printer.h"

#include <algorithm>
#include <cwchar>

#include "cli/output.h"

namespace winnow {
namespace {

constexpr std::size_t kFlushBytes = std::size_t{64} << 10;
constexpr std::size_t kBoxBytes = std::size_t{1} << 20;
// A wider value is shown whole, and the other rows are not padded to match it.
constexpr std::size_t kColumnWidthMax = 200;

// The letter that follows a backslash for `byte`, or zero.
char EscapeOf(char byte) {
  return byte == '\n' ? 'n' : byte == '\t' ? 't' : byte == '\r' ? 'r' : byte == '\0' ? '0' : '\0';
}

// They reorder the text around them, and so could make a row read as another.
bool IsDirectionControl(wchar_t letter) {
  return (letter >= 0x202a && letter <= 0x202e) || (letter >= 0x2066 && letter <= 0x2069);
}

}  // namespace

ResultPrinter::Shown ResultPrinter::Show(const Cell& cell) {
  Shown shown{{}, 0};
  for (std::string_view rest = cell.value_or("NULL"); !rest.empty();) {
    wchar_t letter = 0;
    std::mbstate_t state{};
    const std::size_t length = std::mbrtowc(&letter, rest.data(), rest.size(), &state);
    const bool is_text = length > 0 && length <= rest.size() && !IsDirectionControl(letter);
    if (const int width = is_text ? ::wcwidth(letter) : -1; width >= 0) {
      shown.text += rest.substr(0, length);
      shown.width += static_cast<std::size_t>(width);
      rest.remove_prefix(length);
      continue;
    }
    const std::string escape = EscapeOf(rest[0]) != 0
                                   ? fmt::format("\\{}", EscapeOf(rest[0]))
                                   : fmt::format("\\x{:02x}", static_cast<unsigned char>(rest[0]));
    shown.text += escape;
    shown.width += escape.size();
    rest.remove_prefix(1);
  }
  return shown;
}

Result<void> ResultPrinter::Start(std::vector<Column> columns) {
  if (started()) {
    WINNOW_TRY(Finish());
    out_ += '\n';
    names_.clear();
    widths_.clear();
    earlier_rows_ += std::exchange(rows_, 0);
  }
  columns_ = std::move(columns);
  std::vector<Cell> names;
  for (const Column& column : columns_) {
    names.emplace_back(column.name);
    names_.push_back(Show(column.name));
  }
  if (style_ == ResultStyle::kTsv) AddTsv(names);
  return {};
}

Result<void> ResultPrinter::Add(std::span<const Cell> row) {
  ++rows_;
  if (style_ == ResultStyle::kTsv) {
    AddTsv(row);
  } else if (style_ == ResultStyle::kVertical) {
    AddVertical(row);
  } else {
    for (const Cell& cell : row) {
      page_bytes_ += sizeof(Shown) + page_.emplace_back(Show(cell)).text.size();
    }
    if (page_bytes_ >= kBoxBytes) DrawPage();
  }
  return out_.size() >= kFlushBytes ? Flush() : Result<void>();
}

Result<void> ResultPrinter::Finish() {
  if (style_ == ResultStyle::kBoxed && rows_ > 0) {
    DrawPage();
    DrawRule();
  }
  return Flush();
}

void ResultPrinter::AddTsv(std::span<const Cell> row) {
  for (const Cell& cell : row) {
    if (!cell) out_ += "\\N";
    for (const char byte : cell.value_or("")) {
      const char escape = byte == '\\' ? byte : EscapeOf(byte);
      if (escape != 0) out_ += '\\';
      out_ += escape != 0 ? escape : byte;
    }
    out_ += &cell == &row.back() ? '\n' : '\t';
  }
}

void ResultPrinter::AddVertical(std::span<const Cell> row) {
  const std::size_t width = std::ranges::max_element(names_, {}, &Shown::width)->width;
  out_ += fmt::format("{0} {1}. row {0}\n", std::string(27, '*'), rows_);
  for (std::size_t i = 0; i < row.size(); ++i) {
    out_.append(width - names_[i].width, ' ');
    out_ += fmt::format("{}: {}\n", names_[i].text, Show(row[i]).text);
  }
}

void ResultPrinter::DrawPage() {
  const std::size_t count = columns_.size();
  std::vector<std::size_t> widths = widths_;
  if (widths.empty()) {
    for (const Shown& name : names_) widths.push_back(name.width);
  }
  for (std::size_t i = 0; i < page_.size(); ++i) {
    widths[i % count] = std::max(widths[i % count], std::min(page_[i].width, kColumnWidthMax));
  }
  if (widths != widths_) {  // A new box, with its own heading.
    if (!widths_.empty()) DrawRule();
    widths_ = std::move(widths);
    DrawRule();
    DrawRow(names_, true);
    DrawRule();
  }
  for (std::size_t i = 0; i < page_.size(); i += count) {
    DrawRow(std::span(page_).subspan(i, count), false);
  }
  page_.clear();
  page_bytes_ = 0;
}

void ResultPrinter::DrawRule() {
  for (const std::size_t width : widths_) out_.append("+").append(width + 2, '-');
  out_ += "+\n";
}

void ResultPrinter::DrawRow(std::span<const Shown> row, bool is_heading) {
  for (std::size_t i = 0; i < row.size(); ++i) {
    const std::size_t spare = widths_[i] - std::min(widths_[i], row[i].width);
    const std::size_t before = columns_[i].is_number && !is_heading ? spare : 0;
    out_.append("|").append(1 + before, ' ').append(row[i].text).append(1 + spare - before, ' ');
  }
  out_ += "|\n";
}

Result<void> ResultPrinter::Flush() {
  Result<void> written = Output::Standard().Write(AsBytes(out_));
  out_.clear();
  return written;
}

}  // namespace winnow
