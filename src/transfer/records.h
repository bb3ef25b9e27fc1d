// The rows of a file of text, as cells that have no type yet.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "transfer/options.h"
#include "transfer/text_input.h"

namespace winnow::transfer {

// Types and names are worked out from the blocks that hold this much of a file's start.
inline constexpr std::size_t kSampleBytes = std::size_t{1} << 20;

struct Cell {
  enum class Form : std::uint8_t {
    kNull,
    kMarkedNull,  // \N, which makes a row no empty one.
    kText,
    kAbsent,      // A key that a JSON object lacks.
    kJsonString,  // With its quotes and escapes.
    kJson,        // Any other value.
  };

  const char* data = "";
  std::uint32_t size = 0;
  Form form = Form::kNull;
  bool is_quoted = false;

  static Cell Of(std::string_view text, Form form) {
    return {text.data(), static_cast<std::uint32_t>(text.size()), form};
  }
  [[nodiscard]] bool has_text() const { return size != 0; }
  [[nodiscard]] bool is_null() const { return form <= Form::kMarkedNull; }
  [[nodiscard]] std::string_view text() const { return {data, size}; }
};

struct Records {
  std::size_t width = 0;
  std::vector<Cell> cells;  // Row by row. They point into the block.
  std::vector<std::uint64_t> lines;

  [[nodiscard]] const Cell& at(std::size_t row, std::size_t field) const {
    return cells[row * width + field];
  }
};

// A file's way of laying out its rows.
class RecordFormat {
 public:
  virtual ~RecordFormat() = default;

  // As TextInput::FindEnd.
  [[nodiscard]] virtual std::size_t FindEnd(std::string_view text) const = 0;
  // Appends the block's rows, and may rewrite its text. An error starts with the line. Any thread
  // may call it.
  virtual Result<void> Split(TextBlock& block, Records& into) const = 0;

  // As ColumnNameOf() gives them. One that the file leaves empty is RecordFile's to fill.
  std::vector<std::string> names;
  bool may_gain_names = false;  // Rows may have fields that those at the start lack.
  bool suggests_point = true;   // Whether 1.234 is about one, unless the file shows otherwise.
  std::vector<std::string> findings;  // For the user: what was worked out.
};

// "Unit Price (€)" as unit_price_€: in lower case, with _ for each run of spaces and ASCII marks.
std::string ColumnNameOf(std::string_view heading);

// These leave `input` at the first row.
Result<std::unique_ptr<RecordFormat>> OpenCsv(TextInput& input, const TextOptions& options);
Result<std::unique_ptr<RecordFormat>> OpenJsonLines(TextInput& input);

}  // namespace winnow::transfer
