// What ICU's time zones do for us.
#include <unicode/strenum.h>
#include <unicode/timezone.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <optional>

#include "sql/postgres/types/datetime.h"
#include "sql/postgres/types/scalars.h"
#include "sql/postgres/types/scanning.h"

namespace winnow::pg {

struct TimeZone::Rules {
  std::unique_ptr<const icu::TimeZone> zone;
};

namespace {

struct ZoneAbbreviation {
  std::string_view name;
  int minutes_east;
};

constexpr auto kZoneAbbreviations = std::to_array<ZoneAbbreviation>({
    {"UTC", 0},    {"GMT", 0},     {"UT", 0},      {"Z", 0},      {"ZULU", 0},   {"WET", 0},
    {"BST", 60},   {"CET", 60},    {"MET", 60},    {"CEST", 120}, {"EET", 120},  {"IST", 120},
    {"SAST", 120}, {"EEST", 180},  {"MSK", 180},   {"HKT", 480},  {"SGT", 480},  {"AWST", 480},
    {"JST", 540},  {"KST", 540},   {"ACST", 570},  {"AEST", 600}, {"AEDT", 660}, {"NZST", 720},
    {"NZDT", 780}, {"BRT", -180},  {"ADT", -180},  {"NST", -210}, {"AST", -240}, {"EDT", -240},
    {"EST", -300}, {"CDT", -300},  {"CST", -360},  {"MDT", -360}, {"MST", -420}, {"PDT", -420},
    {"PST", -480}, {"AKDT", -480}, {"AKST", -540}, {"HST", -600},
});

const ZoneAbbreviation* FindAbbreviation(std::string_view name) {
  const auto* found = std::ranges::find_if(
      kZoneAbbreviations, [&](const ZoneAbbreviation& each) { return SameWord(each.name, name); });
  return found == kZoneAbbreviations.end() ? nullptr : found;
}

// In seconds east, from such as UTC+3, <+03>-03 and -03:30.
std::optional<int> PosixOffset(std::string_view rest) {
  using namespace codec;
  if (Take(rest, '<')) {
    TakeWhile(rest, [](char letter) { return letter != '>'; });
    Take(rest, '>');
  } else {
    TakeWhile(rest, IsLetter);
  }
  const bool is_east = TakeSign(rest);
  std::int64_t seconds = 0;
  for (const int unit : {3600, 60, 1}) {
    if (unit != 3600 && !Take(rest, ':')) break;
    const std::string_view digits = TakeWhile(rest, IsDigit);
    if (digits.empty() || SaturatedNumber(digits) > (unit == 3600 ? 24 : 59)) return std::nullopt;
    seconds += SaturatedNumber(digits) * unit;
  }
  if (!rest.empty()) return std::nullopt;
  return static_cast<int>(is_east ? seconds : -seconds);
}

// ICU's other names of three letters are Java's, and mean other zones than PostgreSQL's do.
bool MayNameRules(std::string_view name) {
  constexpr auto kShortNames =
      std::to_array<std::string_view>({"CET", "EET", "MET", "WET", "PRC", "ROC", "ROK", "UCT"});
  return name.size() != 3 || std::ranges::any_of(kShortNames, [&](std::string_view each) {
           return SameWord(each, name);
         });
}

// As ICU spells it.
std::optional<std::string> FindZoneName(std::string_view name) {
  if (!MayNameRules(name)) return std::nullopt;
  UErrorCode status = U_ZERO_ERROR;
  const std::unique_ptr<icu::StringEnumeration> names(icu::TimeZone::createEnumeration(status));
  if (names == nullptr) return std::nullopt;
  while (const char* each = names->next(nullptr, status)) {
    if (SameWord(each, name)) return each;
  }
  return std::nullopt;
}

std::int64_t ShiftedTime(std::int64_t time, int seconds) {
  std::int64_t shifted = 0;
  const bool stays =
      IsInfiniteTime(time) || __builtin_add_overflow(time, seconds * kMicrosPerSecond, &shifted);
  return stays ? time : shifted;
}

}  // namespace

Result<TimeZone> TimeZone::Find(std::string_view name) {
  const Result<double> hours = Float8OfText(name);
  if (hours && std::abs(*hours) <= 24) return OfOffset(static_cast<int>(*hours * 60) * 60);
  return FindNamed(name);
}

Result<TimeZone> TimeZone::FindNamed(std::string_view name) {
  TimeZone zone;
  if (const std::optional<int> offset = PosixOffset(name)) {
    zone.name_ = name;
    zone.offset_ = *offset;
  } else if (std::optional<std::string> spelled = FindZoneName(name)) {
    zone.name_ = std::move(*spelled);
    auto rules = std::make_shared<Rules>();
    rules->zone.reset(icu::TimeZone::createTimeZone(icu::UnicodeString::fromUTF8(zone.name_)));
    zone.rules_ = std::move(rules);
  } else if (FindAbbreviation(name) != nullptr) {
    return FindInValue(name);
  } else {
    return Raise("22023", "time zone \"{}\" not recognized", name);
  }
  return zone;
}

Result<TimeZone> TimeZone::FindInValue(std::string_view name) {
  const ZoneAbbreviation* abbreviation = FindAbbreviation(name);
  if (abbreviation == nullptr) return FindNamed(name);
  TimeZone zone;
  zone.name_ = abbreviation->name;
  zone.offset_ = abbreviation->minutes_east * 60;
  return zone;
}

TimeZone TimeZone::OfOffset(int seconds_east) {
  const int minutes = std::abs(seconds_east) / 60;
  std::string size = fmt::format("{:02}", minutes / 60);
  if (minutes % 60 != 0) size += fmt::format(":{:02}", minutes % 60);
  TimeZone zone;
  zone.name_ = seconds_east < 0 ? fmt::format("<-{0}>+{0}", size) : fmt::format("<+{0}>-{0}", size);
  zone.offset_ = seconds_east;
  return zone;
}

int TimeZone::OffsetAt(std::int64_t utc) const {
  if (!rules_) return offset_;
  std::int32_t standard = 0, daylight = 0;
  UErrorCode status = U_ZERO_ERROR;
  rules_->zone->getOffset(static_cast<UDate>(FloorDivide(utc, 1000)), false, standard, daylight,
                          status);
  return (standard + daylight) / 1000;
}

std::int64_t TimeZone::ToLocal(std::int64_t utc) const { return ShiftedTime(utc, OffsetAt(utc)); }

std::int64_t TimeZone::ToUtc(std::int64_t local) const {
  constexpr int kDaySeconds = 86'400;  // No zone changes its offset twice in two days.
  const int after = OffsetAt(ShiftedTime(local, kDaySeconds));
  const std::int64_t utc = ShiftedTime(local, -after);
  if (OffsetAt(utc) == after) return utc;
  return ShiftedTime(local, -OffsetAt(ShiftedTime(local, -kDaySeconds)));
}

}  // namespace winnow::pg
