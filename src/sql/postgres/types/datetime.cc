#include "sql/postgres/types/datetime.h"

#include <algorithm>
#include <cmath>

#include "sql/postgres/types/errors.h"

namespace winnow::pg {
namespace {

// Years are counted from March, so that a leap day comes last, and in eras of 400.
constexpr std::int64_t kDaysPerEra = 146'097;
constexpr std::int64_t kDateOfFirstEra = -719'468;

constexpr std::int64_t kFirstDate = -2'440'588;           // 4714-11-24 BC.
constexpr std::int64_t kDatesEnd = 2'145'042'906;         // 5874898-01-01.
constexpr std::int64_t kTimestampDatesEnd = 106'751'982;  // 294247-01-01.

constexpr std::int64_t DaysBeforeYearOfEra(std::int64_t year) {
  return year * 365 + year / 4 - year / 100;
}
constexpr int DaysBeforeMonthFromMarch(int month) { return (153 * month + 2) / 5; }

Failure TimestampOutOfRange() { return Raise("22008", "timestamp out of range"); }
Failure IntervalOutOfRange() { return Raise("22008", "interval out of range"); }

Result<std::int64_t> TimestampOn(std::int64_t date, std::int64_t micros) {
  if (date < kFirstDate - 1 || date > kTimestampDatesEnd) return TimestampOutOfRange();
  return date * kMicrosPerDay + micros;
}

// To the nearest millionth.
double RoundToMillionths(double value) { return std::rint(value * 1e6) / 1e6; }

Result<Interval> IntervalOfReals(double months, double days, double micros) {
  constexpr double kWholeEnd = 0x1p31, kSecondsPerDay = 86'400;
  if (!(std::abs(months) < kWholeEnd && std::abs(days) < kWholeEnd)) return IntervalOutOfRange();
  const double spare_days = RoundToMillionths((months - std::trunc(months)) * 30);
  double seconds = RoundToMillionths(
      (days - std::trunc(days) + spare_days - std::trunc(spare_days)) * kSecondsPerDay);
  const double carried = std::trunc(seconds / kSecondsPerDay);
  seconds -= carried * kSecondsPerDay;
  days = std::trunc(days) + std::trunc(spare_days) + carried;
  micros = std::rint(micros + seconds * 1e6);
  if (!(std::abs(days) < kWholeEnd && std::abs(micros) < 0x1p63)) return IntervalOutOfRange();
  return Interval{static_cast<std::int64_t>(micros), static_cast<std::int32_t>(days),
                  static_cast<std::int32_t>(months)};
}

std::int64_t DateAfterMonths(std::int64_t date, std::int64_t months) {
  const CivilTime civil = CivilOfDate(date);
  months += civil.year * 12 + civil.month - 1;
  const std::int64_t year = FloorDivide(months, 12);
  const auto month = static_cast<int>(FloorModulo(months, 12)) + 1;
  return DateOfCivil(year, month, std::min(civil.day, DaysInMonth(year, month)));
}

}  // namespace

CivilTime CivilOfDate(std::int64_t date) {
  const std::int64_t era = FloorDivide(date - kDateOfFirstEra, kDaysPerEra);
  const std::int64_t of_era = FloorModulo(date - kDateOfFirstEra, kDaysPerEra);
  const std::int64_t year = (of_era - of_era / 1460 + of_era / 36'524 - of_era / 146'096) / 365;
  const auto of_year = static_cast<int>(of_era - DaysBeforeYearOfEra(year));
  const int month = (5 * of_year + 2) / 153;
  return {era * 400 + year + month / 10, (month + 2) % 12 + 1,
          of_year - DaysBeforeMonthFromMarch(month) + 1};
}

int DaysInMonth(std::int64_t year, int month) {
  if (month == 2) return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
  return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31;
}

int DayOfWeek(std::int64_t date) { return static_cast<int>(FloorModulo(date + 4, 7)); }

std::int64_t DateOfCivil(std::int64_t year, int month, int day) {
  if (month <= 2) --year;
  return kDateOfFirstEra + FloorDivide(year, 400) * kDaysPerEra +
         DaysBeforeYearOfEra(FloorModulo(year, 400)) + DaysBeforeMonthFromMarch((month + 9) % 12) +
         day - 1;
}

Result<std::int64_t> CheckDate(std::int64_t date) {
  if (date < kFirstDate || date >= kDatesEnd) return Raise("22008", "date out of range");
  return date;
}

Result<std::int64_t> CheckTimestamp(std::int64_t timestamp) {
  const std::int64_t date = FloorDivide(timestamp, kMicrosPerDay);
  if (date < kFirstDate || date >= kTimestampDatesEnd) return TimestampOutOfRange();
  return timestamp;
}

Result<std::int64_t> TimestampOfDate(std::int64_t date) {
  if (IsInfiniteTime(date)) return date;
  if (date < kFirstDate || date >= kTimestampDatesEnd) {
    return Raise("22008", "date out of range for timestamp");
  }
  return date * kMicrosPerDay;
}

std::int64_t DateOfTimestamp(std::int64_t timestamp) {
  return IsInfiniteTime(timestamp) ? timestamp : FloorDivide(timestamp, kMicrosPerDay);
}

Interval Interval::Of(std::string_view bytes) {
  return bytes.size() == sizeof(Interval) ? LoadUnaligned<Interval>(AsBytes(bytes).data())
                                          : Interval{};
}

Value Interval::ToValue() const {
  return Value::String(std::string(AsText(std::as_bytes(std::span(this, 1)))));
}

Result<Interval> AddIntervals(const Interval& left, const Interval& right) {
  Interval sum;
  if (__builtin_add_overflow(left.micros, right.micros, &sum.micros) ||
      __builtin_add_overflow(left.days, right.days, &sum.days) ||
      __builtin_add_overflow(left.months, right.months, &sum.months)) {
    return IntervalOutOfRange();
  }
  return sum;
}

Result<Interval> NegateInterval(const Interval& interval) {
  Interval negated;
  if (__builtin_sub_overflow(0, interval.micros, &negated.micros) ||
      __builtin_sub_overflow(0, interval.days, &negated.days) ||
      __builtin_sub_overflow(0, interval.months, &negated.months)) {
    return IntervalOutOfRange();
  }
  return negated;
}

Result<Interval> MultiplyInterval(const Interval& interval, double factor) {
  return IntervalOfReals(interval.months * factor, interval.days * factor,
                         static_cast<double>(interval.micros) * factor);
}

Result<Interval> DivideInterval(const Interval& interval, double divisor) {
  if (divisor == 0) return Raise("22012", "division by zero");
  return IntervalOfReals(interval.months / divisor, interval.days / divisor,
                         static_cast<double>(interval.micros) / divisor);
}

Result<std::int64_t> AddInterval(std::int64_t timestamp, const Interval& interval,
                                 const TimeZone& zone) {
  if (IsInfiniteTime(timestamp)) return timestamp;
  for (const bool is_months : {true, false}) {
    if ((is_months ? interval.months : interval.days) == 0) continue;
    std::int64_t local = zone.ToLocal(timestamp);
    std::int64_t date = FloorDivide(local, kMicrosPerDay);
    date = is_months ? DateAfterMonths(date, interval.months) : date + interval.days;
    WINNOW_ASSIGN(local, TimestampOn(date, FloorModulo(local, kMicrosPerDay)));
    timestamp = zone.ToUtc(local);
  }
  if (__builtin_add_overflow(timestamp, interval.micros, &timestamp)) return TimestampOutOfRange();
  return CheckTimestamp(timestamp);
}

Result<Interval> SubtractTimestamps(std::int64_t left, std::int64_t right) {
  if (IsInfiniteTime(left) || IsInfiniteTime(right)) return Unsupported("an infinite interval");
  std::int64_t micros = 0;
  if (__builtin_sub_overflow(left, right, &micros)) return IntervalOutOfRange();
  return Interval{micros % kMicrosPerDay, static_cast<std::int32_t>(micros / kMicrosPerDay)};
}

}  // namespace winnow::pg
