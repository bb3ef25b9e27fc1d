#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/sql_link.h"

namespace winnow {

enum class ResultStyle : std::uint8_t {
  kTsv,       // For programs: \t, \n, \r, \0 and \\ are escaped, and NULL is \N.
  kBoxed,     // These two are for people, and show control characters as escapes.
  kVertical,  // A line for each value.
};

// Writes a statement's results to standard output as they come, in bounded memory. LC_CTYPE must be
// UTF-8.
class ResultPrinter final : public TextRows {
 public:
  explicit ResultPrinter(ResultStyle style) : style_(style) {}

  Result<void> Start(std::vector<Column> columns) override;
  Result<void> Add(std::span<const Cell> row) override;
  // Writes what it has held back.
  Result<void> Finish();

  [[nodiscard]] bool started() const { return !columns_.empty(); }
  [[nodiscard]] std::uint64_t rows() const { return earlier_rows_ + rows_; }

 private:
  struct Shown {
    std::string text;
    std::size_t width;  // On a terminal.
  };

  static Shown Show(const Cell& cell);
  void AddTsv(std::span<const Cell> row);
  void AddVertical(std::span<const Cell> row);
  void DrawPage();
  void DrawRule();
  void DrawRow(std::span<const Shown> row, bool is_heading);
  Result<void> Flush();

  const ResultStyle style_;
  std::vector<Column> columns_;
  std::vector<Shown> names_;
  std::uint64_t earlier_rows_ = 0;  // Of the results before this one.
  std::uint64_t rows_ = 0;
  std::string out_;

  // A box needs its widths first, so it is drawn a page at a time.
  std::vector<Shown> page_;
  std::size_t page_bytes_ = 0;
  std::vector<std::size_t> widths_;
};

}  // namespace winnow
