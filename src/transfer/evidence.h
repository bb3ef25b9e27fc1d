// What the values at a file's start say about their column.
#pragma once

#include <map>
#include <set>

#include "transfer/records.h"
#include "transfer/spellings.h"

namespace winnow::transfer {

struct Guess {
  std::string type;         // As CREATE TABLE spells it, but for a vector's options.
  std::string remark = {};  // For the user.
};

class Evidence {
 public:
  Evidence(const Records& sample, std::size_t field);

  [[nodiscard]] bool has_dates() const { return 2 * dates_ > values_; }
  [[nodiscard]] bool may_be_day_numbers() const { return IsUsual(day_numbers_); }
  // These are unset unless some values need one, and none needs the other.
  [[nodiscard]] std::optional<DecimalMark> decimal() const;
  [[nodiscard]] std::optional<DateOrder> date_order() const;
  // Of most of its lists of numbers, or 0.
  [[nodiscard]] std::size_t dimension() const;

  // A type is chosen if nine values in ten have it, so that a slip in the others is reported, and
  // does not turn the column into text.
  [[nodiscard]] Guess GuessType(const Conventions& conventions) const;
  [[nodiscard]] Guess GuessKeyType() const;

 private:
  struct Example {
    std::string text;
    std::uint64_t line = 0;
  };

  void AddScalar(std::string_view text, bool may_be_number, std::uint64_t line);
  void AddNumber(const NumberSpelling& number, std::string_view text);
  void AddDate(const DateSpelling& date);
  void AddList(std::string_view text);
  [[nodiscard]] bool IsUsual(std::size_t count) const {
    return count > 0 && 10 * count >= 9 * values_;
  }
  [[nodiscard]] Guess GuessText() const;

  std::size_t cells_ = 0;   // That are not empty.
  std::size_t values_ = 0;  // Nor a word for NULL.
  std::size_t truths_ = 0;
  std::size_t numbers_ = 0;
  std::size_t doubtful_numbers_ = 0;
  std::size_t ids_ = 0;      // Whole, and not negative.
  std::size_t amounts_ = 0;  // Numbers with a unit.
  std::size_t dates_ = 0;
  std::size_t day_numbers_ = 0;
  std::size_t documents_ = 0;  // JSON objects and arrays.
  std::size_t sets_ = 0;
  std::size_t phrases_ = 0;
  std::map<std::size_t, std::size_t> vectors_;  // By dimension.
  std::set<std::uint64_t> distinct_;            // Hashes.
  std::set<DecimalMark> marks_;
  std::set<DecimalMark> fractional_under_;
  std::set<DateOrder> orders_;
  bool has_codes_ = false;
  bool has_long_numbers_ = false;  // Whole ones, which a double might round.
  bool has_far_dates_ = false;
  bool has_split_seconds_ = false;
  bool has_json_structure_ = false;
  Example first_other_;  // That is neither a number nor a date.
};

}  // namespace winnow::transfer
