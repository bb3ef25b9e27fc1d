// Dates and times from text: ISO 8601, month/day/year, and dates with the month's name.
#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "sql/postgres/types/formats.h"
#include "sql/postgres/types/scalars.h"
#include "sql/postgres/types/scanning.h"

namespace winnow::pg::codec {
namespace {

constexpr auto kMonthNames =
    std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july",
                                     "august", "september", "october", "november", "december"});
constexpr auto kDayNames = std::to_array<std::string_view>(
    {"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"});

// From 1, or 0 if the word starts none of the names with three letters or more.
int PlaceAmong(std::span<const std::string_view> names, std::string_view word) {
  for (std::size_t at = 0; at < names.size() && word.size() >= 3; ++at) {
    if (SameWord(names[at].substr(0, word.size()), word)) return static_cast<int>(at) + 1;
  }
  return 0;
}

class TimeParser {
 public:
  TimeParser(TypeId id, std::string_view text, const Environment& environment)
      : id_(id), text_(text), rest_(Trim(text)), environment_(environment) {}

  Result<std::int64_t> Parse() {
    if (const std::optional<std::int64_t> special = Special()) return *special;
    while (!rest_.empty()) {
      WINNOW_TRY(TakeField());
      TakeWhile(rest_, [](char letter) { return IsSpace(letter) || letter == ','; });
    }
    if (id_ == TypeId::kTime) {
      if (!clock_) return BadSyntax();
      if (number_count_ > 0) WINNOW_TRY(Date());
      return *clock_;
    }
    WINNOW_ASSIGN(const std::int64_t date, Date());
    if (id_ == TypeId::kDate) {
      if (!CheckDate(date)) return Raise("22008", "date out of range: \"{}\"", text_);
      return date;
    }
    Result<std::int64_t> time = TimestampOfDate(date);
    if (time) {
      const std::int64_t local = *time + clock_.value_or(0);
      const TimeZone& zone = zone_ ? *zone_ : environment_.zone();
      if (id_ == TypeId::kTimestamp) {
        time = CheckTimestamp(local);
      } else {
        time = CheckTimestamp(offset_ ? local - *offset_ * kMicrosPerSecond : zone.ToUtc(local));
      }
    }
    if (!time) return Raise("22008", "timestamp out of range: \"{}\"", text_);
    return time;
  }

 private:
  [[nodiscard]] Failure BadSyntax() const {
    const std::string_view type =
        id_ == TypeId::kTimestampTz ? InfoOf(id_).sql_name : InfoOf(id_).name;
    return Raise("22007", "invalid input syntax for type {}: \"{}\"", type, text_);
  }

  [[nodiscard]] Failure BadField() const {
    return Raise("22008", "date/time field value out of range: \"{}\"", text_);
  }

  [[nodiscard]] std::int64_t LocalNow() const {
    return environment_.zone().ToLocal(environment_.now());
  }

  // Words that are a whole value.
  [[nodiscard]] std::optional<std::int64_t> Special() const {
    if (SameWord(rest_, "now")) {
      if (id_ == TypeId::kTime) return FloorModulo(LocalNow(), kMicrosPerDay);
      if (id_ == TypeId::kDate) return DateOfTimestamp(LocalNow());
      return id_ == TypeId::kTimestamp ? LocalNow() : environment_.now();
    }
    if (SameWord(rest_, id_ == TypeId::kTime ? "allballs" : "epoch")) return 0;
    std::string_view word = rest_;
    const bool is_negative = TakeSign(word);
    if (id_ == TypeId::kTime || !SameWord(word, "infinity")) return std::nullopt;
    return is_negative ? kTimeMinusInfinity : kTimeInfinity;
  }

  [[nodiscard]] bool has_date() const {
    return relative_date_ || number_count_ + (month_ != 0 ? 1 : 0) >= 3;
  }

  Result<void> TakeField() {
    if (IsDigit(rest_[0])) return TakeNumber();
    if (IsLetter(rest_[0])) return TakeWord();
    if (rest_[0] == '+' || rest_[0] == '-') return TakeOffset();
    return BadSyntax();
  }

  // What parts a date's fields, unless it is the sign of an offset.
  void SkipDateSeparator() {
    if (has_date() || rest_.size() < 2) return;
    if (rest_[0] == '-' || rest_[0] == '/' || rest_[0] == '.') rest_.remove_prefix(1);
  }

  Result<void> TakeNumber() {
    const std::string_view digits = TakeWhile(rest_, IsDigit);
    if (Take(rest_, ':')) {
      const std::string_view minute = TakeWhile(rest_, IsDigit);
      if (rest_.starts_with('.')) return TakeClock("0", digits, minute);
      return TakeClock(digits, minute, Take(rest_, ':') ? TakeWhile(rest_, IsDigit) : "0");
    }
    const bool stands_alone = !rest_.starts_with('-') && !rest_.starts_with('/');
    if ((has_date() || (id_ == TypeId::kTime && stands_alone)) &&
        (digits.size() == 4 || digits.size() == 6)) {
      return TakeClock(digits.substr(0, 2), digits.substr(2, 2), digits.substr(4));
    }
    if (has_date()) return BadSyntax();
    if (number_count_ == 0 && month_ == 0 && stands_alone && digits.size() >= 6) {
      const std::size_t year = digits.size() - 4;
      numbers_ = {digits.substr(0, year), digits.substr(year, 2), digits.substr(year + 2)};
      number_count_ = 3;
      is_year_first_ = true;
      return {};
    }
    if (number_count_ == 0) is_year_first_ = digits.size() > 2;
    if (number_count_ == 1 && month_ == 0 && digits.size() > 2) return BadSyntax();
    numbers_[number_count_++] = digits;
    SkipDateSeparator();
    return {};
  }

  // It takes the fraction that may follow them.
  Result<void> TakeClock(std::string_view hours, std::string_view minutes,
                         std::string_view seconds) {
    if (clock_) return BadSyntax();
    const std::int64_t hour = SaturatedNumber(hours), minute = SaturatedNumber(minutes),
                       second = SaturatedNumber(seconds);
    if (hour > 24 || minute > 59 || second > 60) return BadField();
    clock_ = hour * kMicrosPerHour + minute * kMicrosPerMinute + second * kMicrosPerSecond;
    if (Take(rest_, '.')) *clock_ += MicrosOfFraction(TakeWhile(rest_, IsDigit));
    if (*clock_ > kMicrosPerDay) return BadField();
    return {};
  }

  Result<void> TakeOffset() {
    const bool is_west = TakeSign(rest_);
    const std::string_view digits = TakeWhile(rest_, IsDigit);
    if (digits.empty() || offset_ || zone_) return BadSyntax();
    // Straight after a date, a hyphen and a number are more likely a slip than an offset.
    const std::size_t sign = digits.data() - text_.data() - 1;
    if (is_west && !clock_ && sign > 0 && !IsSpace(text_[sign - 1])) return BadSyntax();
    std::int64_t hours = SaturatedNumber(digits), minutes = 0, seconds = 0;
    if (Take(rest_, ':')) {
      minutes = SaturatedNumber(TakeWhile(rest_, IsDigit));
      if (Take(rest_, ':')) seconds = SaturatedNumber(TakeWhile(rest_, IsDigit));
    } else if (digits.size() > 2) {
      minutes = hours % 100;
      hours /= 100;
    }
    if (hours > 15 || minutes > 59 || seconds > 59) {
      return Raise("22009", "time zone displacement out of range: \"{}\"", text_);
    }
    offset_ = (is_west ? -1 : 1) * (hours * 3600 + minutes * 60 + seconds);
    return {};
  }

  Result<void> TakeWord() {
    const std::string_view start = rest_;
    const std::string_view word = TakeWhile(rest_, IsLetter);
    const auto is = [&](std::string_view other) { return SameWord(word, other); };
    if (is("t") && !has_date() && id_ != TypeId::kTime) return BadSyntax();
    if (is("t") || is("at") || is("on") || is("ad") || PlaceAmong(kDayNames, word) != 0) return {};
    if (is("am") || is("pm")) {
      if (!clock_) return BadSyntax();
      if (*clock_ >= 13 * kMicrosPerHour) return BadField();
      clock_ = *clock_ % (12 * kMicrosPerHour) + (is("pm") ? 12 * kMicrosPerHour : 0);
    } else if (is("bc")) {
      is_bc_ = true;
    } else if (is("today") || is("tomorrow") || is("yesterday")) {
      if (has_date() || number_count_ > 0) return BadSyntax();
      relative_date_ = DateOfTimestamp(LocalNow()) + (is("today") ? 0 : is("tomorrow") ? 1 : -1);
    } else if (const int month = PlaceAmong(kMonthNames, word); month != 0) {
      if (month_ != 0 || has_date()) return BadSyntax();
      month_ = month;
      SkipDateSeparator();
    } else {
      rest_ = start;
      return TakeZone();
    }
    return {};
  }

  Result<void> TakeZone() {
    const std::string_view name = TakeWhile(rest_, [](char letter) { return !IsSpace(letter); });
    if (offset_ || zone_) return BadSyntax();
    Result<TimeZone> zone = TimeZone::FindInValue(name);
    if (zone) {
      zone_ = std::move(*zone);
      return {};
    }
    if (!has_date() || name.find('/') == std::string_view::npos) return BadSyntax();
    std::string folded(name);
    std::ranges::transform(folded, folded.begin(), FoldCase);
    return Raise("22023", "time zone \"{}\" not recognized", folded);
  }

  [[nodiscard]] Result<std::int64_t> Date() const {
    if (!has_date()) return BadSyntax();
    if (relative_date_) return *relative_date_;
    const int last = number_count_ - 1;
    const std::string_view year_digits = numbers_[is_year_first_ ? 0 : last];
    std::int64_t year = SaturatedNumber(year_digits);
    const std::int64_t day = SaturatedNumber(numbers_[is_year_first_ ? last : last - 1]);
    const std::int64_t month =
        month_ != 0 ? month_ : SaturatedNumber(numbers_[is_year_first_ ? 1 : 0]);
    if (year_digits.size() <= 2 && !is_bc_) year += year < 70 ? 2000 : 1900;
    if (year == 0 || year != static_cast<std::int32_t>(year)) return BadField();
    if (is_bc_) year = 1 - year;
    if (month < 1 || month > 12 || day < 1 || day > DaysInMonth(year, static_cast<int>(month))) {
      return BadField();
    }
    return DateOfCivil(year, static_cast<int>(month), static_cast<int>(day));
  }

  TypeId id_;
  std::string_view text_;
  std::string_view rest_;
  const Environment& environment_;

  std::array<std::string_view, 3> numbers_;  // Of the date, as they came.
  int number_count_ = 0;
  int month_ = 0;  // If it was named.
  bool is_year_first_ = false;
  bool is_bc_ = false;
  std::optional<std::int64_t> relative_date_;
  std::optional<std::int64_t> clock_;
  std::optional<std::int64_t> offset_;  // In seconds east.
  std::optional<TimeZone> zone_;
};

}  // namespace

std::int64_t MicrosOfFraction(std::string_view digits) {
  digits = digits.substr(0, 15);
  const double fraction = static_cast<double>(SaturatedNumber(digits)) /
                          std::pow(10.0, static_cast<double>(digits.size()));
  return std::llrint(fraction * 1e6);
}

Result<std::int64_t> TimeOfText(TypeId id, std::string_view text, const Environment& environment) {
  return TimeParser(id, text, environment).Parse();
}

}  // namespace winnow::pg::codec
