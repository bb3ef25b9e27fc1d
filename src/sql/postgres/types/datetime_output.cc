// Times as DateStyle ISO and IntervalStyle postgres write them, and their binary formats.
#include <cstdlib>
#include <iterator>
#include <limits>

#include "sql/postgres/types/formats.h"

namespace winnow::pg::codec {
namespace {

constexpr std::int64_t kTimestampOf2000 = kDateOf2000 * kMicrosPerDay;
using BinaryDate = std::numeric_limits<std::int32_t>;

// The hours may be any number.
void AppendClock(std::uint64_t micros, std::string& out) {
  fmt::format_to(std::back_inserter(out), "{:02}:{:02}:{:02}", micros / kMicrosPerHour,
                 micros / kMicrosPerMinute % 60, micros / kMicrosPerSecond % 60);
  if (micros % kMicrosPerSecond == 0) return;
  fmt::format_to(std::back_inserter(out), ".{:06}", micros % kMicrosPerSecond);
  while (out.back() == '0') out.pop_back();
}

void AppendZoneOffset(int seconds_east, std::string& out) {
  const int seconds = std::abs(seconds_east);
  out += fmt::format("{}{:02}", seconds_east < 0 ? '-' : '+', seconds / 3600);
  if (seconds % 3600 != 0) out += fmt::format(":{:02}", seconds / 60 % 60);
  if (seconds % 60 != 0) out += fmt::format(":{:02}", seconds % 60);
}

}  // namespace

void AppendTimeText(TypeId id, std::int64_t time, const TimeZone& zone, std::string& out) {
  if (id == TypeId::kTime) return AppendClock(time, out);
  if (IsInfiniteTime(time)) {
    out += time < 0 ? "-infinity" : "infinity";
    return;
  }
  const std::int64_t local = id == TypeId::kTimestampTz ? zone.ToLocal(time) : time;
  const CivilTime civil = CivilOfDate(id == TypeId::kDate ? time : DateOfTimestamp(local));
  fmt::format_to(std::back_inserter(out), "{:04}-{:02}-{:02}",
                 civil.year > 0 ? civil.year : 1 - civil.year, civil.month, civil.day);
  if (id != TypeId::kDate) {
    out += ' ';
    AppendClock(FloorModulo(local, kMicrosPerDay), out);
  }
  if (id == TypeId::kTimestampTz) {
    AppendZoneOffset(static_cast<int>((local - time) / kMicrosPerSecond), out);
  }
  if (civil.year <= 0) out += " BC";
}

void AppendIntervalText(const Interval& interval, std::string& out) {
  const std::size_t begin = out.size();
  bool follows_negative = false;
  const auto start_part = [&](std::int64_t count) {
    if (out.size() > begin) out += ' ';
    if (follows_negative && count > 0) out += '+';
    follows_negative = count < 0;
  };
  const auto append_part = [&](std::int32_t count, std::string_view unit) {
    if (count == 0) return;
    start_part(count);
    out += fmt::format("{} {}{}", count, unit, count == 1 ? "" : "s");
  };
  append_part(interval.months / 12, "year");
  append_part(interval.months % 12, "mon");
  append_part(interval.days, "day");
  if (interval.micros == 0 && out.size() > begin) return;
  start_part(interval.micros);
  if (interval.micros < 0) out += '-';
  const auto micros = static_cast<std::uint64_t>(interval.micros);
  AppendClock(interval.micros < 0 ? -micros : micros, out);
}

Result<std::int64_t> TimeOfBinary(TypeId id, BinaryReader& in) {
  if (id == TypeId::kDate) {
    const auto date = in.Get<std::int32_t>();
    if (date == BinaryDate::min()) return kTimeMinusInfinity;
    if (date == BinaryDate::max()) return kTimeInfinity;
    return CheckDate(date + kDateOf2000);
  }
  const auto time = in.Get<std::int64_t>();
  if (id == TypeId::kTime) {
    if (time < 0 || time > kMicrosPerDay) return Raise("22008", "time out of range");
    return time;
  }
  if (IsInfiniteTime(time)) return time;
  return CheckTimestamp(std::min(time, kTimeInfinity - kTimestampOf2000) + kTimestampOf2000);
}

void AppendTimeBinary(TypeId id, std::int64_t time, std::string& out) {
  if (id != TypeId::kDate) {
    return Put(id == TypeId::kTime || IsInfiniteTime(time) ? time : time - kTimestampOf2000, out);
  }
  if (IsInfiniteTime(time)) return Put(time < 0 ? BinaryDate::min() : BinaryDate::max(), out);
  Put(static_cast<std::int32_t>(time - kDateOf2000), out);
}

}  // namespace winnow::pg::codec
