// The present, arithmetic on dates and times, making them, and moving them between zones.
#include <algorithm>
#include <cmath>

#include "sql/postgres/functions/builtin.h"
#include "sql/postgres/types/codec.h"
#include "sql/postgres/types/datetime.h"

namespace winnow::pg::builtin {
namespace {

Interval IntervalAt(In in, std::size_t place) { return Interval::Of(in.bytes(place)); }
Out IntervalOut(Result<Interval> interval) {
  return ValueOf(std::move(interval), &Interval::ToValue);
}

// The transaction's start, as the result's type, and to the precision that is asked for.
Out TransactionTime(In in) {
  std::int64_t time = in.environment.now();
  if (in.result.id != TypeId::kTimestampTz) time = in.environment.zone().ToLocal(time);
  if (in.result.id == TypeId::kDate) return Value::Int(DateOfTimestamp(time));
  if (in.result.id == TypeId::kTime) time = FloorModulo(time, kMicrosPerDay);
  if (in.size() == 0) return Value::Int(time);
  const auto precision = static_cast<std::int32_t>(std::clamp<std::int64_t>(in.integer(0), 0, 6));
  return ApplyModifier({in.result.id, false, precision}, Value::Int(time), true);
}

Out StatementTime(In in) { return Value::Int(in.environment.statement_time()); }
Out ClockTime(In in) { return Value::Int(in.environment.clock_time()); }
Out IsFiniteInterval(In /*in*/) { return Value::Bool(true); }
Out IsFiniteTime(In in) { return Value::Bool(!IsInfiniteTime(in.integer(0))); }

template <int kSign>
Out ShiftDate(In in) {
  const std::size_t date = in.types[0].id == TypeId::kDate ? 0 : 1;
  if (IsInfiniteTime(in.integer(date))) return Value::Int(in.integer(date));
  return IntOf(CheckDate(in.integer(date) + kSign * in.integer(1 - date)));
}

Out DaysBetween(In in) {
  if (IsInfiniteTime(in.integer(0)) || IsInfiniteTime(in.integer(1))) {
    return Raise("22008", "cannot subtract infinite dates");
  }
  return Value::Int(in.integer(0) - in.integer(1));
}

Out DateWithTime(In in) {
  const std::size_t date = in.types[0].id == TypeId::kDate ? 0 : 1;
  WINNOW_ASSIGN(const std::int64_t midnight, TimestampOfDate(in.integer(date)));
  return IntOf(AddInterval(midnight, {.micros = in.integer(1 - date)}, TimeZone()));
}

// A date, a time or a timestamp, and an interval, either way round.
template <bool kSubtracts>
Out ShiftByInterval(In in) {
  const std::size_t place = in.types[0].id == TypeId::kInterval ? 1 : 0;
  const Interval given = IntervalAt(in, 1 - place);
  WINNOW_ASSIGN(const Interval step, kSubtracts ? NegateInterval(given) : given);
  const std::int64_t time = in.integer(place);
  const TypeId id = in.types[place].id;
  if (id == TypeId::kTime) {
    return Value::Int(FloorModulo(time + step.micros % kMicrosPerDay, kMicrosPerDay));
  }
  if (id == TypeId::kTimestampTz) return IntOf(AddInterval(time, step, in.environment.zone()));
  WINNOW_ASSIGN(const std::int64_t start, id == TypeId::kDate ? TimestampOfDate(time) : time);
  return IntOf(AddInterval(start, step, TimeZone()));
}

Out TimestampsApart(In in) { return IntervalOut(SubtractTimestamps(in.integer(0), in.integer(1))); }
Out TimesApart(In in) { return Interval{.micros = in.integer(0) - in.integer(1)}.ToValue(); }
Out NegatedInterval(In in) { return IntervalOut(NegateInterval(IntervalAt(in, 0))); }
Out SumOfIntervals(In in) {
  return IntervalOut(AddIntervals(IntervalAt(in, 0), IntervalAt(in, 1)));
}
Out DividedInterval(In in) { return IntervalOut(DivideInterval(IntervalAt(in, 0), in.real(1))); }

Out DifferenceOfIntervals(In in) {
  WINNOW_ASSIGN(const Interval negated, NegateInterval(IntervalAt(in, 1)));
  return IntervalOut(AddIntervals(IntervalAt(in, 0), negated));
}

template <std::size_t kInterval>
Out ScaledInterval(In in) {
  return IntervalOut(MultiplyInterval(IntervalAt(in, kInterval), in.real(1 - kInterval)));
}

Out TimestampOfEpoch(In in) {
  const double seconds = in.real(0);
  if (std::isnan(seconds)) return Raise("22008", "timestamp cannot be NaN");
  if (std::isinf(seconds)) return Value::Int(seconds > 0 ? kTimeInfinity : kTimeMinusInfinity);
  if (std::fabs(seconds) > 9e12) return Raise("22008", "timestamp out of range: \"{:g}\"", seconds);
  const double whole = std::floor(seconds);
  return IntOf(CheckTimestamp(static_cast<std::int64_t>(whole) * kMicrosPerSecond +
                              std::llrint((seconds - whole) * kMicrosPerSecond)));
}

Result<std::int64_t> DateOfArguments(In in) {
  const std::int64_t year = in.integer(0) + (in.integer(0) < 0 ? 1 : 0);
  const auto month = static_cast<int>(in.integer(1));
  const auto day = static_cast<int>(in.integer(2));
  if (in.integer(0) == 0 || month < 1 || month > 12 || day < 1 || day > DaysInMonth(year, month)) {
    return Raise("22008", "date field value out of range: {}-{:02}-{:02}", in.integer(0), month,
                 day);
  }
  return CheckDate(DateOfCivil(year, month, day));
}

Result<std::int64_t> TimeOfArguments(In in, std::size_t first) {
  const std::int64_t hour = in.integer(first);
  const std::int64_t minute = in.integer(first + 1);
  const double second = in.real(first + 2);
  if (hour >= 0 && hour <= 24 && minute >= 0 && minute < 60 && second >= 0 && second <= 60) {
    const std::int64_t time =
        hour * kMicrosPerHour + minute * kMicrosPerMinute + std::llrint(second * kMicrosPerSecond);
    if (time <= kMicrosPerDay) return time;
  }
  return Raise("22008", "time field value out of range: {}:{:02}:{:02g}", hour, minute, second);
}

Out MakeDate(In in) { return IntOf(DateOfArguments(in)); }
Out MakeTime(In in) { return IntOf(TimeOfArguments(in, 0)); }

Out MakeTimestamp(In in) {
  WINNOW_ASSIGN(const std::int64_t date, DateOfArguments(in));
  WINNOW_ASSIGN(const std::int64_t midnight, TimestampOfDate(date));
  WINNOW_ASSIGN(const std::int64_t time, TimeOfArguments(in, 3));
  WINNOW_ASSIGN(const std::int64_t local, CheckTimestamp(midnight + time));
  if (in.result.id == TypeId::kTimestamp) return Value::Int(local);
  return IntOf(CheckTimestamp(in.environment.zone().ToUtc(local)));
}

Out AtTimeZone(In in) {
  // Finding a zone is slow, and most calls name the same one.
  auto& [name, zone] = in.scratch.Get<std::pair<std::optional<std::string>, TimeZone>>();
  if (name != in.bytes(0)) {
    WINNOW_ASSIGN(zone, TimeZone::FindInValue(in.bytes(0)));
    name = in.bytes(0);
  }
  const std::int64_t time = in.integer(1);
  if (IsInfiniteTime(time)) return Value::Int(time);
  return IntOf(
      CheckTimestamp(in.result.id == TypeId::kTimestamp ? zone.ToLocal(time) : zone.ToUtc(time)));
}

Out AtOffset(In in) {
  const Interval offset = IntervalAt(in, 0);
  if (offset.months != 0 || offset.days != 0) {
    return Raise("22023", "interval time zone \"{}\" must not include months or days",
                 PrintedArgument(in, 0));
  }
  WINNOW_ASSIGN(const Interval step,
                in.result.id == TypeId::kTimestamp ? offset : NegateInterval(offset));
  return IntOf(AddInterval(in.integer(1), step, TimeZone()));
}

constexpr auto kTimeRoutines = std::to_array<Routine>({
    Routine{"now", "-> timestamptz", TransactionTime}.Stable(),
    Routine{"transaction_timestamp", "-> timestamptz", TransactionTime}.Stable(),
    Routine{"current_timestamp", "-> timestamptz", TransactionTime}.Stable(),
    Routine{"current_timestamp", "int4 -> timestamptz", TransactionTime}.Stable(),
    Routine{"localtimestamp", "-> timestamp", TransactionTime}.Stable(),
    Routine{"localtimestamp", "int4 -> timestamp", TransactionTime}.Stable(),
    Routine{"localtime", "-> time", TransactionTime}.Stable(),
    Routine{"localtime", "int4 -> time", TransactionTime}.Stable(),
    Routine{"current_date", "-> date", TransactionTime}.Stable(),
    Routine{"statement_timestamp", "-> timestamptz", StatementTime}.Stable(),
    Routine{"clock_timestamp", "-> timestamptz", ClockTime}.Volatile(),
    {"isfinite", "interval -> bool", IsFiniteInterval},
    {"isfinite", "date -> bool", IsFiniteTime},
    {"isfinite", "timestamp -> bool", IsFiniteTime},
    {"isfinite", "timestamptz -> bool", IsFiniteTime},
    {"+", "date int4 -> date", ShiftDate<1>},
    {"+", "int4 date -> date", ShiftDate<1>},
    {"-", "date int4 -> date", ShiftDate<-1>},
    {"-", "date date -> int4", DaysBetween},
    {"+", "date time -> timestamp", DateWithTime},
    {"+", "time date -> timestamp", DateWithTime},
    {"+", "date interval -> timestamp", ShiftByInterval<false>},
    {"+", "interval date -> timestamp", ShiftByInterval<false>},
    {"-", "date interval -> timestamp", ShiftByInterval<true>},
    {"+", "time interval -> time", ShiftByInterval<false>},
    {"+", "interval time -> time", ShiftByInterval<false>},
    {"-", "time interval -> time", ShiftByInterval<true>},
    {"+", "timestamp interval -> timestamp", ShiftByInterval<false>},
    {"+", "interval timestamp -> timestamp", ShiftByInterval<false>},
    {"-", "timestamp interval -> timestamp", ShiftByInterval<true>},
    Routine{"+", "timestamptz interval -> timestamptz", ShiftByInterval<false>}.Stable(),
    Routine{"+", "interval timestamptz -> timestamptz", ShiftByInterval<false>}.Stable(),
    Routine{"-", "timestamptz interval -> timestamptz", ShiftByInterval<true>}.Stable(),
    {"-", "timestamp timestamp -> interval", TimestampsApart},
    {"-", "timestamptz timestamptz -> interval", TimestampsApart},
    {"-", "time time -> interval", TimesApart},
    {"-", "interval -> interval", NegatedInterval},
    {"+", "interval interval -> interval", SumOfIntervals},
    {"-", "interval interval -> interval", DifferenceOfIntervals},
    {"*", "interval float8 -> interval", ScaledInterval<0>},
    {"*", "float8 interval -> interval", ScaledInterval<1>},
    {"/", "interval float8 -> interval", DividedInterval},
    {"to_timestamp", "float8 -> timestamptz", TimestampOfEpoch},
    {"make_date", "int4 int4 int4 -> date", MakeDate},
    {"make_time", "int4 int4 float8 -> time", MakeTime},
    {"make_timestamp", "int4 int4 int4 int4 int4 float8 -> timestamp", MakeTimestamp},
    Routine{"make_timestamptz", "int4 int4 int4 int4 int4 float8 -> timestamptz", MakeTimestamp}
        .Stable(),
    {"timezone", "text timestamptz -> timestamp", AtTimeZone},
    {"timezone", "text timestamp -> timestamptz", AtTimeZone},
    {"timezone", "interval timestamptz -> timestamp", AtOffset},
    {"timezone", "interval timestamp -> timestamptz", AtOffset},
});

}  // namespace

Family TimeRoutines() { return kTimeRoutines; }

}  // namespace winnow::pg::builtin
