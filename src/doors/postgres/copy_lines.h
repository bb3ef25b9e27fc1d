// The lines and fields of COPY's text and CSV formats.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/postgres/session.h"

namespace winnow::postgres {

class LineSplitter {
 public:
  using Field = std::optional<std::string_view>;  // Unset for NULL.

  // `format` must outlive it.
  explicit LineSplitter(const pg::CopyFormat& format) : format_(format) {}

  struct Line {
    std::string_view text;  // Without its end.
    std::size_t bytes;      // With it.
  };

  // The first line of `text`, after which no more will come if it `is_last`. Until there is one,
  // each call must be given the same text or more of it, and scans only what is new. All lines must
  // end as the first does: in LF, CRLF or CR.
  Result<std::optional<Line>> FindLine(std::string_view text, bool is_last);

  // The first `count_max` fields of a line. They are valid until
  // the next call, and while `line` is.
  Result<std::span<const Field>> Split(std::string_view line, std::size_t count_max);

 private:
  // These two give the place of the next CR or LF that is not escaped or quoted, or else npos.
  std::size_t FindTextBreak(std::string_view text);
  std::size_t FindCsvBreak(std::string_view text);
  [[nodiscard]] Failure StrayBreak(char byte) const;
  // These two leave `rest` empty, or at a delimiter.
  Result<Field> TakeTextField(std::string_view& rest);
  Result<Field> TakeCsvField(std::string_view& rest);
  // From after the opening quote to after the closing one.
  Result<void> TakeQuoted(std::string_view& rest);

  const pg::CopyFormat& format_;
  std::string line_end_;  // Empty until the first line has ended.
  std::size_t scanned_ = 0;
  bool is_in_quotes_ = false;  // At that place.
  std::vector<Field> fields_;
  std::string decoded_;  // It has room for a whole line, so fields can point into it.
};

}  // namespace winnow::postgres
