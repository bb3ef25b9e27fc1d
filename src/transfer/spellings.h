// Numbers, dates and truth values, as people and their spreadsheets write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "transfer/options.h"

namespace winnow::transfer {

// With ASCII for no-break spaces, typographic minus signs and apostrophes, and full-width forms.
std::string WithPlainMarks(std::string_view text);

// NULL, N/A, NaN and the like, which are text only in a column of text.
bool IsNullWord(std::string_view text);
bool IsLabelOfTotals(std::string_view text);
// `is_lenient` takes 1, 0, t, f, y and n too.
std::optional<bool> ReadTruth(std::string_view text, bool is_lenient);

// What a column's values, its neighbours' or the user have settled.
struct Conventions {
  std::optional<DecimalMark> decimal;
  bool suggests_point = true;  // See RecordFormat.
  std::optional<DateOrder> dates;
};

// 1,234.5, 1.234,5, 1 234, 1e3, (5) and 5-.
class NumberSpelling {
 public:
  explicit NumberSpelling(std::string_view text);

  [[nodiscard]] bool is_number() const { return with_point_ || with_comma_; }
  // Written so, it would lose something as a number: 007, +4930123, or too many digits.
  [[nodiscard]] bool is_code() const { return is_code_; }
  // It might as well be an address or a telephone number.
  [[nodiscard]] bool is_doubtful() const { return is_doubtful_; }
  // Unset if it makes sense under either mark.
  [[nodiscard]] std::optional<DecimalMark> needed_mark() const;
  [[nodiscard]] bool IsWholeUnder(DecimalMark mark) const;

  // As from_chars() reads it. An error quotes `text`.
  [[nodiscard]] Result<std::string> Resolve(const Conventions& conventions,
                                            std::string_view text) const;

 private:
  std::optional<std::string> with_point_;  // If that is the decimal mark.
  std::optional<std::string> with_comma_;
  bool is_code_ = false;
  bool is_doubtful_ = false;
};

struct Moment {
  std::int64_t seconds = 0;  // Since 1970, in UTC.
  double fraction = 0;
  int offset = 0;  // The seconds by which it was written ahead of UTC.

  friend bool operator==(const Moment&, const Moment&) = default;
};

// A date, with or without a time. At least one of the two is set.
struct DateSpelling {
  std::optional<Moment> day_first;
  std::optional<Moment> month_first;

  [[nodiscard]] std::optional<DateOrder> needed_order() const;
  [[nodiscard]] Result<Moment> Resolve(const Conventions& conventions, std::string_view text) const;
};

// 2026-01-31, 2026/1/31, 31.01.2026, 31/01/26, 1/31/2026, 31-Jan-26 or Sat, January 31st, 2026; and
// then perhaps 23:59, 11:59:59.5 PM and Z, UTC or +01:00.
std::optional<DateSpelling> ReadDate(std::string_view text);

// 2026-01-31T23:59:59Z, or with a space and no Z.
std::string IsoTime(std::int64_t seconds, bool is_for_people);

}  // namespace winnow::transfer
