// Dates, times and intervals, in the proleptic Gregorian calendar. Year 0 is 1 BC. A date counts
// days since 1970, and a timestamp microseconds. What goes out of range is 22008.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"
#include "expr/value.h"

namespace winnow::pg {

inline constexpr std::int64_t kMicrosPerSecond = 1'000'000;
inline constexpr std::int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;
inline constexpr std::int64_t kMicrosPerHour = 60 * kMicrosPerMinute;
inline constexpr std::int64_t kMicrosPerDay = 24 * kMicrosPerHour;
inline constexpr std::int64_t kDateOf2000 = 10'957;  // The binary formats count from it.

// 'infinity' and '-infinity', of dates and of timestamps alike.
inline constexpr std::int64_t kTimeInfinity = std::numeric_limits<std::int64_t>::max();
inline constexpr std::int64_t kTimeMinusInfinity = std::numeric_limits<std::int64_t>::min();
constexpr bool IsInfiniteTime(std::int64_t value) {
  return value == kTimeInfinity || value == kTimeMinusInfinity;
}

// For a positive `unit`.
constexpr std::int64_t FloorDivide(std::int64_t value, std::int64_t unit) {
  return value / unit - (value % unit < 0 ? 1 : 0);
}
constexpr std::int64_t FloorModulo(std::int64_t value, std::int64_t unit) {
  return value % unit + (value % unit < 0 ? unit : 0);
}

// Any number of threads may use one.
class TimeZone {
 public:
  TimeZone() = default;  // UTC.

  // As SET takes it: a name such as Europe/Paris in any case, a number of hours east, or a POSIX
  // offset such as UTC+3 or +03:00, where plus is west. 22023 if there is none.
  static Result<TimeZone> Find(std::string_view name);
  // As a timestamp and AT TIME ZONE take it: CET and its like are fixed, and a number is POSIX's.
  static Result<TimeZone> FindInValue(std::string_view name);
  static TimeZone OfOffset(int seconds_east);

  [[nodiscard]] const std::string& name() const { return name_; }
  // In seconds east of UTC.
  [[nodiscard]] int OffsetAt(std::int64_t utc) const;
  // These keep infinities. A local time that is skipped or repeated is taken as standard time.
  [[nodiscard]] std::int64_t ToLocal(std::int64_t utc) const;
  [[nodiscard]] std::int64_t ToUtc(std::int64_t local) const;

 private:
  struct Rules;

  static Result<TimeZone> FindNamed(std::string_view name);

  std::string name_ = "UTC";
  int offset_ = 0;  // Unless there are rules.
  std::shared_ptr<const Rules> rules_;
};

struct CivilTime {
  std::int64_t year = 1970;
  int month = 1;
  int day = 1;
};

// Of finite values.
CivilTime CivilOfDate(std::int64_t date);
int DaysInMonth(std::int64_t year, int month);
int DayOfWeek(std::int64_t date);  // Sunday is 0.
// Nothing is checked, and the year must fit 32 bits.
std::int64_t DateOfCivil(std::int64_t year, int month, int day);

// These give back a finite value that is in range.
Result<std::int64_t> CheckDate(std::int64_t date);
Result<std::int64_t> CheckTimestamp(std::int64_t timestamp);
// These keep infinities.
Result<std::int64_t> TimestampOfDate(std::int64_t date);
std::int64_t DateOfTimestamp(std::int64_t timestamp);

// Always finite. It is held as the bytes of this.
struct Interval {
  std::int64_t micros = 0;
  std::int32_t days = 0;
  std::int32_t months = 0;

  static Interval Of(std::string_view bytes);
  [[nodiscard]] Value ToValue() const;
};

// With months of 30 days, and days of 24 hours.
int CompareIntervals(const Interval& left, const Interval& right);
Result<Interval> AddIntervals(const Interval& left, const Interval& right);
Result<Interval> NegateInterval(const Interval& interval);
// Fractions of months become days, and those of days microseconds.
Result<Interval> MultiplyInterval(const Interval& interval, double factor);
Result<Interval> DivideInterval(const Interval& interval, double divisor);

// Months and days are added to the local time in `zone`. For a timestamp without one, pass UTC.
Result<std::int64_t> AddInterval(std::int64_t timestamp, const Interval& interval,
                                 const TimeZone& zone);
// In days of 24 hours, and the rest.
Result<Interval> SubtractTimestamps(std::int64_t left, std::int64_t right);

}  // namespace winnow::pg
