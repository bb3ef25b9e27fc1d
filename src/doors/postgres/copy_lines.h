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

  // The place of the newline that ends the first line. Until there is one, each call must be given
  // the same text or more of it, and scans only what is new.
  std::optional<std::size_t> FindEnd(std::string_view text);

  // The first `count_max` fields of a line, which has no newline at its end. They are valid until
  // the next call, and while `line` is.
  Result<std::span<const Field>> Split(std::string_view line, std::size_t count_max);

 private:
  std::optional<std::size_t> FindCsvEnd(std::string_view text);
  // These two leave `rest` empty, or at a delimiter.
  Result<Field> TakeTextField(std::string_view& rest);
  Result<Field> TakeCsvField(std::string_view& rest);
  // From after the opening quote to after the closing one.
  Result<void> TakeQuoted(std::string_view& rest);

  const pg::CopyFormat& format_;
  std::size_t scanned_ = 0;
  bool is_in_quotes_ = false;  // At that place.
  std::vector<Field> fields_;
  std::string decoded_;  // It has room for a whole line, so fields can point into it.
};

}  // namespace winnow::postgres
