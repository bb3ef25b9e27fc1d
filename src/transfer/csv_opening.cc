#include "transfer/csv_opening.h"

#include <algorithm>
#include <map>

#include "sql/words.h"
#include "transfer/spellings.h"

namespace winnow::transfer {
namespace {

bool IsLikeName(const Cell& cell) { return cell.size == 0 || !sql::IsDigit(*cell.data); }

// "Exported by:", and then a value.
bool IsRemark(const CsvOpening::Line& line) {
  const auto is_label = [](const Cell& cell) { return cell.text().ends_with(':'); };
  const auto labels = std::ranges::count_if(line.cells, is_label);
  return labels > 0 && 2 * labels <= std::ranges::count_if(line.cells, &Cell::has_text);
}

}  // namespace

CsvOpening::CsvOpening(TextBlock start, const CsvDialect& dialect, bool may_have_title)
    : block_(std::move(start)) {
  constexpr std::size_t kLinesMax = 200;
  CsvScanner scanner(block_, dialect);
  const auto offset = [&]() -> std::size_t { return scanner.position() - block_.text.data(); };
  for (bool follows_gap = false; !scanner.has_ended() && lines_.size() < kLinesMax;) {
    Line line{{}, offset(), 0, scanner.line(), follows_gap};
    if (const Result<void> read = scanner.ReadRow(line.cells); !read) {
      fault_ = FailWithin(read.error(), "line {}", line.number).value();
      break;
    }
    line.end = offset();
    follows_gap = std::ranges::none_of(line.cells, &Cell::has_text);
    if (!follows_gap) lines_.push_back(std::move(line));
  }
  std::map<std::size_t, std::size_t> widths;
  for (const Line& line : lines_) {
    const std::size_t width = line.cells.size();
    usual_ = std::max(usual_, {++widths[width], width});
  }
  if (may_have_title) header_ = FindHeader();
}

// Whether it has only names, of which one has a number or a date below it.
bool CsvOpening::StandsOverValues(std::size_t line) const {
  const std::vector<Cell>& names = lines_[line].cells;
  if (line + 1 == lines_.size() || !std::ranges::all_of(names, IsLikeName)) return false;
  const std::vector<Cell>& below = lines_[line + 1].cells;
  for (std::size_t i = 0; i < std::min(names.size(), below.size()); ++i) {
    const auto is_value = [](std::string_view text) {
      return NumberSpelling(text).is_number() || ReadDate(text);
    };
    if (!IsNullWord(names[i].text()) && !is_value(names[i].text()) && is_value(below[i].text()))
      return true;
  }
  return false;
}

// The first line that has text above most of the data. pandas leaves the first name out.
std::size_t CsvOpening::FindHeader() const {
  std::vector<bool> is_used(usual_.second);
  for (const Line& line : lines_) {
    for (std::size_t i = 0; i < is_used.size() && line.cells.size() == is_used.size(); ++i)
      is_used[i] = is_used[i] || line.cells[i].has_text();
  }
  const auto used = std::ranges::count(is_used, true);
  const auto heads = [&](std::size_t at) {
    const Line& line = lines_[at];
    const auto named = std::ranges::count_if(line.cells, &Cell::has_text);
    const bool lacks_first = is_used[0] && !line.cells[0].has_text();
    return !IsRemark(line) &&
           (named + (lacks_first ? 1 : 0) >= used || (named > 2 && 3 * named > 2 * used));
  };
  for (std::size_t at = 0; at < lines_.size(); ++at) {
    const bool is_title = at + 1 < lines_.size() && lines_[at + 1].follows_gap &&
                          !StandsOverValues(at) && heads(at + 1) && StandsOverValues(at + 1);
    if (heads(at) && !is_title) return at;
  }
  return 0;
}

bool CsvOpening::is_in_doubt() const {
  const auto is_title = [&](const Line& line) {
    return IsRemark(line) || (std::ranges::count_if(line.cells, &Cell::has_text) == 1 &&
                              (line.cells.size() > 1 || header().cells.size() > 2));
  };
  return !header().follows_gap && !StandsOverValues(header_) &&
         !std::ranges::all_of(std::span(lines_).first(header_), is_title);
}

// Under the wrong delimiter, the real header is one cell, and a row of data passes for it.
std::tuple<bool, std::size_t, std::size_t> CsvOpening::rank() const {
  const auto is_split = [](const Line& line) { return line.cells.size() > 1; };
  return {!empty() && is_split(header()) &&
              (header_ == 0 || std::ranges::all_of(header().cells, IsLikeName)),
          std::ranges::count_if(lines_, is_split), usual_.first};
}

}  // namespace winnow::transfer
