// Writes rows as CSV, TSV or JSON Lines.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "transfer/options.h"
#include "transfer/output_file.h"

namespace winnow::transfer {

struct ExportedCell {
  enum class Kind : std::uint8_t {
    kNull,
    kLiteral,  // A number or a truth value, which is the same in JSON.
    kText,
    kJson,
    kOmitted,  // A NULL where JSON's null would be a value.
  };

  Kind kind = Kind::kNull;
  std::string text;
};

class RowSink {
 public:
  // `file` must outlive it. For a spreadsheet it writes a byte order mark and CRLF, and puts a '
  // before text that would be taken for a formula.
  RowSink(OutputFile& file, Format format, bool is_for_spreadsheet)
      : file_(file), format_(format), is_for_spreadsheet_(is_for_spreadsheet) {}

  Result<void> Start(std::vector<std::string> names);
  Result<void> Add(std::span<const ExportedCell> row);

 private:
  void AppendObject(std::span<const ExportedCell> row);
  void AppendDelimited(std::span<const ExportedCell> row);
  void AppendText(std::string_view text);

  OutputFile& file_;
  const Format format_;
  const bool is_for_spreadsheet_;
  std::vector<std::string> names_;
  std::string line_;
};

}  // namespace winnow::transfer
