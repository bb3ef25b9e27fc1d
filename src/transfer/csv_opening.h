#pragma once

#include <tuple>

#include "transfer/csv_scanner.h"

namespace winnow::transfer {

// The rows at a file's start that are not empty, under one dialect, and which of them is the
// header.
class CsvOpening {
 public:
  struct Line {
    std::vector<Cell> cells;
    std::size_t begin;  // In the text.
    std::size_t end;
    std::uint64_t number;
    bool follows_gap;
  };

  // Unless it `may_have_title`, the header is the first.
  CsvOpening(TextBlock start, const CsvDialect& dialect, bool may_have_title);
  CsvOpening(const CsvOpening&) = delete;
  CsvOpening& operator=(const CsvOpening&) = delete;

  [[nodiscard]] bool empty() const { return lines_.empty(); }
  [[nodiscard]] const std::optional<Error>& fault() const { return fault_; }  // That ended them.
  [[nodiscard]] const Line& first() const { return lines_[0]; }
  [[nodiscard]] const Line& header() const { return lines_[header_]; }
  // If so, the lines above the header might as well be the header and rows.
  [[nodiscard]] bool is_in_doubt() const;

  // The higher, the likelier is its delimiter. The first part says whether it is likely at all.
  [[nodiscard]] std::tuple<bool, std::size_t, std::size_t> rank() const;

 private:
  [[nodiscard]] std::size_t FindHeader() const;
  [[nodiscard]] bool StandsOverValues(std::size_t line) const;

  TextBlock block_;
  std::vector<Line> lines_;
  std::optional<Error> fault_;
  std::pair<std::size_t, std::size_t> usual_;  // How many lines have the commonest width, and that.
  std::size_t header_ = 0;
};

}  // namespace winnow::transfer
