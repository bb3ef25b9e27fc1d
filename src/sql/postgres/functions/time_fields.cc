// extract(), date_part() and date_trunc().
#include <fmt/format.h>

#include <optional>

#include "sql/postgres/functions/builtin.h"
#include "sql/postgres/functions/letter_case.h"
#include "sql/postgres/types/datetime.h"
#include "sql/postgres/types/numeric.h"

namespace winnow::pg::builtin {
namespace {

// Those up to kMillennium are units, from the shortest.
enum class TimeField : std::uint8_t {
  kMicrosecond,
  kMillisecond,
  kSecond,
  kMinute,
  kHour,
  kDay,
  kWeek,
  kMonth,
  kQuarter,
  kYear,
  kDecade,
  kCentury,
  kMillennium,
  kEpoch,
  kIsoYear,
  kDayOfWeek,
  kIsoDayOfWeek,
  kDayOfYear,
  kZone,
  kZoneHour,
  kZoneMinute,
};

// In the same order.
constexpr auto kTimeFieldNames = std::to_array<std::string_view>({
    " microsecond microseconds us usec usecs ",
    " millisecond milliseconds ms msec msecs ",
    " second seconds s sec secs ",
    " minute minutes m min mins ",
    " hour hours h hr hrs ",
    " day days d ",
    " week weeks w ",
    " month months mon mons ",
    " quarter qtr ",
    " year years y yr yrs ",
    " decade decades ",
    " century centuries ",
    " millennium millennia ",
    " epoch ",
    " isoyear ",
    " dow ",
    " isodow ",
    " doy ",
    " timezone ",
    " timezone_hour ",
    " timezone_minute ",
});

// Of the units up to kDay.
constexpr std::array<std::int64_t, 6> kMicrosPerUnit = {
    1, 1000, kMicrosPerSecond, kMicrosPerMinute, kMicrosPerHour, kMicrosPerDay};
// Of those from kMonth.
constexpr std::array<std::int64_t, 6> kMonthsPerUnit = {1, 3, 12, 120, 1200, 12000};

std::int64_t MicrosIn(TimeField unit) { return kMicrosPerUnit[static_cast<std::size_t>(unit)]; }
std::int64_t MonthsIn(TimeField unit) {
  return kMonthsPerUnit[static_cast<std::size_t>(unit) -
                        static_cast<std::size_t>(TimeField::kMonth)];
}

Failure BadTimeField(In in, bool is_known) {
  return Raise(is_known ? "0A000" : "22023", "unit \"{}\" not {} for type {}",
               InCase(LetterCase::kLower, in.bytes(0)), is_known ? "supported" : "recognized",
               NameOf(in.types[1].unmodified()));
}

Result<TimeField> TimeFieldOf(In in) {
  if (in.bytes(0).find(' ') != std::string_view::npos) return BadTimeField(in, false);
  const std::string name = " " + InCase(LetterCase::kLower, in.bytes(0)) + " ";
  for (std::size_t i = 0; i < kTimeFieldNames.size(); ++i) {
    if (kTimeFieldNames[i].find(name) != std::string_view::npos) return static_cast<TimeField>(i);
  }
  return BadTimeField(in, false);
}

// As a numeric. Each of the FieldOf functions gives none for a field that its type lacks.
using FieldText = std::optional<std::string>;

std::string FixedPoint(__int128_t scaled, std::size_t scale) {
  std::string digits = fmt::format("{:0{}}", scaled < 0 ? -scaled : scaled, scale + 1);
  return (scaled < 0 ? "-" : "") + digits.insert(digits.size() - scale, ".");
}

FieldText FieldOfClock(TimeField field, std::int64_t micros) {
  using enum TimeField;
  if (field == kMicrosecond) return std::to_string(micros % kMicrosPerMinute);
  if (field == kMillisecond) return FixedPoint(micros % kMicrosPerMinute, 3);
  if (field == kSecond) return FixedPoint(micros % kMicrosPerMinute, 6);
  if (field == kMinute) return std::to_string(micros / kMicrosPerMinute % 60);
  if (field == kHour) return std::to_string(micros / kMicrosPerHour);
  return field == kEpoch ? FieldText(FixedPoint(micros, 6)) : std::nullopt;
}

std::int64_t MondayOf(std::int64_t date) { return date - (DayOfWeek(date) + 6) % 7; }

FieldText FieldOfDate(TimeField field, std::int64_t date) {
  using enum TimeField;
  const CivilTime civil = CivilOfDate(date);
  const std::int64_t thursday = MondayOf(date) + 3;
  const std::int64_t iso_year = CivilOfDate(thursday).year;
  // There is no year, century or millennium 0.
  const auto ordinal = [](std::int64_t year, std::int64_t years) {
    return std::to_string(FloorDivide(year - 1, years) + (year > 0 ? 1 : 0));
  };
  if (field == kDay) return std::to_string(civil.day);
  if (field == kWeek) return std::to_string((thursday - DateOfCivil(iso_year, 1, 1)) / 7 + 1);
  if (field == kMonth) return std::to_string(civil.month);
  if (field == kQuarter) return std::to_string((civil.month + 2) / 3);
  if (field == kDecade) return std::to_string(FloorDivide(civil.year, 10));
  if (field >= kYear && field <= kMillennium) return ordinal(civil.year, MonthsIn(field) / 12);
  if (field == kIsoYear) return ordinal(iso_year, 1);
  if (field == kDayOfWeek) return std::to_string(DayOfWeek(date));
  if (field == kIsoDayOfWeek) return std::to_string(date - MondayOf(date) + 1);
  if (field == kDayOfYear) return std::to_string(date - DateOfCivil(civil.year, 1, 1) + 1);
  return field == kEpoch ? FieldText(std::to_string(date * 86400)) : std::nullopt;
}

FieldText FieldOfTimestamp(TimeField field, std::int64_t time, const TimeZone* zone) {
  using enum TimeField;
  if (field == kEpoch) return FixedPoint(time, 6);
  if (field >= kZone) {
    if (zone == nullptr) return std::nullopt;
    const int east = zone->OffsetAt(time);
    return std::to_string(field == kZone       ? east
                          : field == kZoneHour ? east / 3600
                                               : east / 60 % 60);
  }
  if (zone != nullptr) time = zone->ToLocal(time);
  if (field < kDay) return FieldOfClock(field, FloorModulo(time, kMicrosPerDay));
  return FieldOfDate(field, DateOfTimestamp(time));
}

FieldText FieldOfInterval(TimeField field, const Interval& interval) {
  using enum TimeField;
  if (field < kDay) return FieldOfClock(field, interval.micros);
  if (field == kDay) return std::to_string(interval.days);
  if (field == kMonth) return std::to_string(interval.months % 12);
  if (field == kQuarter) return std::to_string(interval.months % 12 / 3 + 1);
  if (field >= kYear && field <= kMillennium)
    return std::to_string(interval.months / MonthsIn(field));
  if (field != kEpoch) return std::nullopt;
  // A year has 365.25 days, and a month 30.
  const __int128_t quarter_days = __int128_t{1461} * (interval.months / 12) +
                                  __int128_t{120} * (interval.months % 12) +
                                  __int128_t{4} * interval.days;
  return FixedPoint(quarter_days * (kMicrosPerDay / 4) + interval.micros, 6);
}

Out ExtractField(In in) {
  WINNOW_ASSIGN(const TimeField field, TimeFieldOf(in));
  const std::int64_t time = in.integer(1);
  const TypeId id = in.types[1].id;
  FieldText text;
  if (id == TypeId::kInterval) {
    text = FieldOfInterval(field, Interval::Of(in.bytes(1)));
  } else if (id == TypeId::kTime) {
    text = FieldOfClock(field, time);
  } else if (IsInfiniteTime(time)) {
    if (field < TimeField::kYear || field > TimeField::kIsoYear) return Value();
    text = time > 0 ? "Infinity" : "-Infinity";
  } else if (id == TypeId::kDate) {
    text = FieldOfDate(field, time);
  } else {
    text =
        FieldOfTimestamp(field, time, id == TypeId::kTimestamp ? nullptr : &in.environment.zone());
  }
  if (!text) return BadTimeField(in, true);
  if (in.result.id == TypeId::kFloat8) return ValueOf(NumericToDouble(*text), Value::Double);
  return Value::String(std::move(*text));
}

std::int64_t StartOfPeriod(TimeField unit, std::int64_t date) {
  if (unit == TimeField::kDay) return date;
  if (unit == TimeField::kWeek) return MondayOf(date);
  const CivilTime civil = CivilOfDate(date);
  // Centuries and millennia start in year 1.
  const std::int64_t origin = unit >= TimeField::kCentury ? 12 : 0;
  std::int64_t months = civil.year * 12 + civil.month - 1;
  months -= FloorModulo(months - origin, MonthsIn(unit));
  return DateOfCivil(FloorDivide(months, 12), static_cast<int>(FloorModulo(months, 12)) + 1, 1);
}

Out TruncateTimestamp(In in) {
  WINNOW_ASSIGN(const TimeField unit, TimeFieldOf(in));
  if (unit > TimeField::kMillennium) return BadTimeField(in, unit >= TimeField::kZone);
  const std::int64_t time = in.integer(1);
  if (IsInfiniteTime(time)) return Value::Int(time);
  TimeZone zone = in.result.id == TypeId::kTimestamp ? TimeZone() : in.environment.zone();
  if (in.size() > 2) {
    WINNOW_ASSIGN(zone, TimeZone::FindInValue(in.bytes(2)));
  }
  const std::int64_t local = zone.ToLocal(time);
  if (unit < TimeField::kDay) return Value::Int(time - FloorModulo(local, MicrosIn(unit)));
  WINNOW_ASSIGN(const std::int64_t start,
                TimestampOfDate(StartOfPeriod(unit, DateOfTimestamp(local))));
  return IntOf(CheckTimestamp(zone.ToUtc(start)));
}

Out TruncateInterval(In in) {
  WINNOW_ASSIGN(const TimeField unit, TimeFieldOf(in));
  if (unit > TimeField::kMillennium || unit == TimeField::kWeek) {
    return BadTimeField(in, unit == TimeField::kWeek);
  }
  Interval interval = Interval::Of(in.bytes(1));
  interval.micros -= unit < TimeField::kDay ? interval.micros % MicrosIn(unit) : interval.micros;
  if (unit > TimeField::kDay) {
    interval.days = 0;
    interval.months -= static_cast<std::int32_t>(interval.months % MonthsIn(unit));
  }
  return interval.ToValue();
}

Out DatePartOfDate(In in) {
  WINNOW_ASSIGN(const std::int64_t midnight, TimestampOfDate(in.integer(1)));
  const std::array arguments = {in.arguments[0], Datum{false, midnight}};
  const std::array types = {in.types[0], SqlType{TypeId::kTimestamp}};
  return ExtractField({arguments, types, in.result, in.environment, in.scratch});
}

constexpr auto kTimeFieldRoutines = std::to_array<Routine>({
    {"extract", "text date -> numeric", ExtractField},
    {"extract", "text time -> numeric", ExtractField},
    {"extract", "text timestamp -> numeric", ExtractField},
    Routine{"extract", "text timestamptz -> numeric", ExtractField}.Stable(),
    {"extract", "text interval -> numeric", ExtractField},
    {"date_part", "text date -> float8", DatePartOfDate},
    {"date_part", "text time -> float8", ExtractField},
    {"date_part", "text timestamp -> float8", ExtractField},
    Routine{"date_part", "text timestamptz -> float8", ExtractField}.Stable(),
    {"date_part", "text interval -> float8", ExtractField},
    {"date_trunc", "text timestamp -> timestamp", TruncateTimestamp},
    Routine{"date_trunc", "text timestamptz -> timestamptz", TruncateTimestamp}.Stable(),
    {"date_trunc", "text timestamptz text -> timestamptz", TruncateTimestamp},
    {"date_trunc", "text interval -> interval", TruncateInterval},
});

}  // namespace

Family TimeFieldRoutines() { return kTimeFieldRoutines; }

}  // namespace winnow::pg::builtin
