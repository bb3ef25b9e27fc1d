#include <algorithm>
#include <array>
#include <chrono>

#include "expr/format.h"
#include "sql/words.h"
#include "transfer/spellings.h"

namespace winnow::transfer {
namespace {

constexpr int kDaySeconds = 86'400;

// Takes the parts of a date off the front of a text.
class DateReader {
 public:
  explicit DateReader(std::string_view text) : rest_(text) {}

  std::optional<DateSpelling> Read() {
    if (TakeName(kWeekdays) != 0) Skip(", ");
    const bool has_date = ReadDay();
    if (!has_date || !ReadTime() || !rest_.empty()) return std::nullopt;
    const DateSpelling date{MomentOf(month_, day_),
                            may_swap_ ? MomentOf(day_, month_) : MomentOf(month_, day_)};
    return date.day_first || date.month_first ? std::optional(date) : std::nullopt;
  }

 private:
  static constexpr std::array<std::string_view, 7> kWeekdays = {
      "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};
  static constexpr std::array<std::string_view, 12> kMonths = {
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};

  bool Take(char mark) {
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(1);
    return true;
  }
  bool TakeWord(std::string_view word) {
    if (!sql::SameWord(rest_.substr(0, word.size()), word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }
  void Skip(std::string_view marks) {
    rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(marks)));
  }

  // Gives how many digits there were, up to `most`.
  int TakeNumber(int& number, int most = 4) {
    int digits = 0;
    for (number = 0; digits < most && !rest_.empty() && sql::IsDigit(rest_[0]); ++digits) {
      number = number * 10 + (rest_[0] - '0');
      rest_.remove_prefix(1);
    }
    return digits;
  }

  // Which it is, from 1, if three letters or more of one are next.
  int TakeName(std::span<const std::string_view> names) {
    std::size_t letters = 0;
    while (letters < rest_.size() && FoldCase(rest_[letters]) >= 'a') ++letters;
    for (std::size_t i = 0; i < names.size() && letters >= 3; ++i) {
      if (letters <= names[i].size() && TakeWord(names[i].substr(0, letters)))
        return static_cast<int>(i) + 1;
    }
    return 0;
  }

  bool TakeYear() {
    const int digits = TakeNumber(year_);
    if (digits == 2) year_ += year_ < 69 ? 2000 : 1900;
    return digits == 2 || digits == 4;
  }

  void SkipOrdinal() {
    std::ignore = TakeWord("st") || TakeWord("nd") || TakeWord("rd") || TakeWord("th");
    Skip(" ,.-/");
  }

  bool ReadDay() {
    int first = 0;
    const int digits = TakeNumber(first);
    const char mark = rest_.empty() ? ' ' : rest_[0];
    const bool has_mark = mark == '-' || mark == '/' || mark == '.';
    if (digits == 4) {
      year_ = first;
      return has_mark && Take(mark) && TakeNumber(month_, 2) > 0 && Take(mark) &&
             TakeNumber(day_, 2) > 0;
    }
    day_ = first;
    if (digits > 0 && has_mark && rest_.size() > 1 && sql::IsDigit(rest_[1])) {
      may_swap_ = mark != '.';
      Take(mark);
      const int month_digits = TakeNumber(month_, 2);
      if (!Take(mark)) return false;
      // 1.2.10 is a version, and 26-01-31 may start with its year.
      const bool has_century = rest_.size() >= 4 && sql::IsDigit(rest_[2]);
      return (has_century || mark == '/' || (mark == '.' && digits + month_digits == 4)) &&
             TakeYear();
    }
    if (digits > 0) SkipOrdinal();
    month_ = TakeName(kMonths);
    Skip(" ,.-/");
    if (digits == 0 && TakeNumber(day_, 2) > 0) SkipOrdinal();
    return month_ != 0 && TakeYear();
  }

  bool ReadTime() {
    if (rest_.empty()) return true;
    if (!Take('T')) Skip(" ,");
    int hour = 0, minute = 0, second = 0;
    if (TakeNumber(hour, 2) == 0 || !Take(':') || TakeNumber(minute, 2) != 2) return false;
    if (Take(':') && TakeNumber(second, 2) != 2) return false;
    if (Take('.') || Take(',')) {
      double unit = 1, digits = 0;
      for (int digit = 0; TakeNumber(digit, 1) == 1; unit *= 10) digits = digits * 10 + digit;
      fraction_ = digits / unit;
    }
    if (!rest_.empty()) Skip(" ");
    if (const bool is_late = TakeWord("pm"); is_late || TakeWord("am")) {
      if (hour < 1 || hour > 12) return false;
      hour = hour % 12 + (is_late ? 12 : 0);
    }
    seconds_ = hour * 3600 + minute * 60 + second;
    return hour < 24 && minute < 60 && second < 60 && (rest_.empty() || ReadZone());
  }

  bool ReadZone() {
    Skip(" ");
    std::ignore = TakeWord("z") || TakeWord("utc") || TakeWord("gmt");
    const bool is_behind = Take('-');
    if (!is_behind && !Take('+')) return true;
    int hours = 0, minutes = 0;
    const bool has_hours = TakeNumber(hours, 2) > 0;
    Take(':');
    TakeNumber(minutes, 2);
    offset_ = (is_behind ? -1 : 1) * (hours * 3600 + minutes * 60);
    return has_hours && hours < 24 && minutes < 60;
  }

  [[nodiscard]] std::optional<Moment> MomentOf(int month, int day) const {
    const std::chrono::year_month_day date = std::chrono::year(year_) / month / day;
    if (day > 31 || !date.ok()) return std::nullopt;
    const std::int64_t days = std::chrono::sys_days(date).time_since_epoch().count();
    return Moment{days * kDaySeconds + seconds_ - offset_, fraction_, offset_};
  }

  std::string_view rest_;
  int year_ = 0;
  int month_ = 0;
  int day_ = 0;
  bool may_swap_ = false;
  int seconds_ = 0;
  int offset_ = 0;
  double fraction_ = 0;
};

}  // namespace

std::optional<DateSpelling> ReadDate(std::string_view text) {
  constexpr std::size_t kBytesMin = 6, kBytesMax = 64;
  if (text.size() < kBytesMin || text.size() > kBytesMax) return std::nullopt;
  if (std::optional<DateSpelling> date = DateReader(text).Read()) return date;
  const std::string plain = WithPlainMarks(text);
  return plain == text ? std::nullopt : DateReader(plain).Read();
}

std::optional<DateOrder> DateSpelling::needed_order() const {
  if (day_first && month_first) return std::nullopt;
  return day_first ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
}

Result<Moment> DateSpelling::Resolve(const Conventions& conventions, std::string_view text) const {
  if (day_first == month_first) return *day_first;
  const std::optional<DateOrder> order = conventions.dates ? conventions.dates : needed_order();
  if (!order) {
    return Fail(ErrorCode::kInvalidInput,
                "{} may have its day or its month first; pass --dates dmy or --dates mdy",
                QuotedExcerpt(text));
  }
  if (const auto& moment = order == DateOrder::kDayFirst ? day_first : month_first) return *moment;
  return Fail(ErrorCode::kInvalidInput, "{} is not a date under --dates {}", QuotedExcerpt(text),
              order == DateOrder::kDayFirst ? "dmy" : "mdy");
}

std::string IsoTime(std::int64_t seconds, bool is_for_people) {
  const std::chrono::sys_seconds time{std::chrono::seconds(seconds)};
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const std::int64_t rest = (time - day).count();
  return fmt::format("{:04}-{:02}-{:02}{}{:02}:{:02}:{:02}{}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     is_for_people ? ' ' : 'T', rest / 3600, rest / 60 % 60, rest % 60,
                     is_for_people ? "" : "Z");
}

}  // namespace winnow::transfer
