// Takes delimited text apart, once its delimiter and its quoting are known.
#pragma once

#include <array>

#include "transfer/records.h"

namespace winnow::transfer {

struct CsvDialect {
  char delimiter = ',';
  Quoting quoting = Quoting::kCsv;
  // These two follow the header. If that is quoted, so is everything, and "" is NULL. If it ends in
  // CRLF, so may the lines within a cell, which then get LF.
  bool quotes_all = false;
  bool has_crlf = false;
};

// As TextInput::FindEnd.
std::size_t FindCsvEnd(std::string_view text, const CsvDialect& dialect);

class CsvScanner {
 public:
  // It rewrites the block's text, which must outlive the cells.
  CsvScanner(TextBlock& block, const CsvDialect& dialect);

  [[nodiscard]] bool has_ended() const { return at_ == end_; }
  [[nodiscard]] std::uint64_t line() const { return line_; }  // Of the next row.
  [[nodiscard]] const char* position() const { return at_; }

  // Appends the next row's cells, without the spaces around them. After a failure, the last of them
  // is the one at fault.
  Result<void> ReadRow(std::vector<Cell>& cells);

 private:
  Result<void> ReadQuoted(Cell& cell);
  Cell ReadBare();
  Cell ReadEscaped();

  const CsvDialect dialect_;
  std::array<bool, 256> ends_cell_{};
  char* at_;
  char* const end_;
  std::uint64_t line_;
};

}  // namespace winnow::transfer
