// Functions of Unix seconds, in UTC.
#include <chrono>
#include <ctime>

#include "expr/binding.h"
#include "expr/format.h"
#include "expr/kernel.h"
#include "expr/parse.h"

namespace winnow::build {
namespace {

// Whether its year is from 0 to 9999. Any other time gives NULL.
bool IsInCalendar(std::int64_t seconds) {
  return seconds >= -62'167'219'200 && seconds < 253'402'300'800;
}

// Only tm_zone and tm_gmtoff are left unset. gmtime_r() would take a lock that all threads share.
inline std::tm Split(std::int64_t seconds) {
  namespace chrono = std::chrono;
  const chrono::sys_seconds time{chrono::seconds(seconds)};
  const chrono::sys_days day = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(day);
  const auto since_midnight = static_cast<int>((time - day).count());
  std::tm parts{};
  parts.tm_year = static_cast<int>(date.year()) - 1900;
  parts.tm_mon = static_cast<int>(static_cast<unsigned>(date.month())) - 1;
  parts.tm_mday = static_cast<int>(static_cast<unsigned>(date.day()));
  parts.tm_wday = static_cast<int>(chrono::weekday(day).c_encoding());
  parts.tm_yday = static_cast<int>((day - chrono::sys_days(date.year() / 1 / 1)).count());
  parts.tm_hour = since_midnight / 3600;
  parts.tm_min = since_midnight / 60 % 60;
  parts.tm_sec = since_midnight % 60;
  return parts;
}

int Year(const std::tm& time) { return time.tm_year + 1900; }
int Quarter(const std::tm& time) { return time.tm_mon / 3 + 1; }
int Month(const std::tm& time) { return time.tm_mon + 1; }
int Day(const std::tm& time) { return time.tm_mday; }
int DayOfWeek(const std::tm& time) { return time.tm_wday + 1; }
int DayOfYear(const std::tm& time) { return time.tm_yday + 1; }
int Hour(const std::tm& time) { return time.tm_hour; }
int Minute(const std::tm& time) { return time.tm_min; }
int Second(const std::tm& time) { return time.tm_sec; }
int YearMonth(const std::tm& time) { return Year(time) * 100 + Month(time); }
int YearMonthDay(const std::tm& time) { return YearMonth(time) * 100 + Day(time); }

template <int (*kPart)(const std::tm&)>
std::unique_ptr<Kernel> MakePart(const Expression& /*call*/) {
  return RowKernel([](Operands in, std::size_t row, Batch& out) {
    if (IsInCalendar(in[0].integer(row))) {
      out.integers[row] = kPart(Split(in[0].integer(row)));
    } else {
      out.nulls[row] = 1;
    }
  });
}

Result<Expression> BindFormat(Expression call) {
  constexpr std::string_view kSpecifiers = "aAbBcCdDeFgGhHIjklmMnpPrRsStTuUVwWxXyYzZ%";
  if (!IsConstant(call.arguments[1])) {
    return Fail(ErrorCode::kInvalidInput, "the format must be a constant");
  }
  const std::string_view format = call.arguments[1].constant.bytes();
  for (std::size_t i = format.find('%'); i < format.size(); i = format.find('%', i + 2)) {
    if (i + 1 == format.size() || kSpecifiers.find(format[i + 1]) == std::string_view::npos) {
      return Fail(ErrorCode::kInvalidInput, "unknown specifier {}: they are those of strftime",
                  QuotedExcerpt(format.substr(i, 2)));
    }
  }
  return call;
}

void AppendTime(std::int64_t seconds, std::string_view format, std::string& text) {
  const std::tm parts = Split(seconds);
  for (std::size_t i = 0; i < format.size(); ++i) {
    if (format[i] != '%') {
      text += format[i];
    } else if (format[++i] == 's') {  // For this and the next, strftime() would use the local zone.
      AppendInteger(seconds, text);
    } else if (format[i] == 'Z') {
      text += "UTC";
    } else {
      const std::array<char, 3> specifier = {'%', format[i], '\0'};
      std::array<char, 128> field;
      text.append(field.data(),
                  std::strftime(field.data(), field.size(), specifier.data(), &parts));
    }
  }
}

std::unique_ptr<Kernel> MakeFormat(const Expression& /*call*/) {
  return TextKernel([](Operands in, std::size_t row, Batch& out, std::string& text) {
    if (IsInCalendar(in[0].integer(row))) {
      AppendTime(in[0].integer(row), in[1].bytes(row), text);
    } else {
      out.nulls[row] = 1;
    }
  });
}

Result<std::int64_t> SecondsOf(std::string_view text) {
  const std::optional<Value> number = TryParseNumber(text);
  if (number && number->type() == Type::kInt) return number->integer();
  return ParseTimestamp(text);
}

Result<Expression> BindSeconds(Expression call) {
  const Expression& text = call.arguments[0];
  if (IsConstant(text) && !IsNull(text)) WINNOW_TRY(SecondsOf(text.constant.bytes()));
  return call;
}

std::unique_ptr<Kernel> MakeSeconds(const Expression& /*call*/) {
  return RowKernel([](Operands in, std::size_t row, Batch& out) -> Result<void> {
    WINNOW_ASSIGN(out.integers[row], SecondsOf(in[0].bytes(row)));
    return {};
  });
}

std::unique_ptr<Kernel> MakeParse(const Expression& /*call*/) {
  return RowKernel([](Operands in, std::size_t row, Batch& out) {
    namespace chrono = std::chrono;
    const std::string text(in[0].bytes(row));
    std::tm parts{};
    parts.tm_year = 70;
    parts.tm_mday = 1;
    const char* end = ::strptime(text.c_str(), std::string(in[1].bytes(row)).c_str(), &parts);
    const chrono::year_month_day date = chrono::year(Year(parts)) / Month(parts) / Day(parts);
    out.nulls[row] = end != text.c_str() + text.size() || !date.ok();
    const chrono::seconds midnight = chrono::sys_days(date).time_since_epoch();
    const int since_midnight = parts.tm_hour * 3600 + parts.tm_min * 60 + parts.tm_sec;
    out.integers[row] = midnight.count() + since_midnight - parts.tm_gmtoff;
  });
}

template <int (*kPart)(const std::tm&)>
constexpr Function Part(std::string_view name) {
  return {name, 1, 1, {Parameter::kTime}, Type::kInt, nullptr, MakePart<kPart>};
}

using enum Parameter;

constexpr std::array kTimeFunctions = std::to_array<Function>({
    Part<Year>("year"),
    Part<Quarter>("quarter"),
    Part<Month>("month"),
    Part<Day>("day"),
    Part<DayOfWeek>("dayofweek"),
    Part<DayOfYear>("dayofyear"),
    Part<Hour>("hour"),
    Part<Minute>("minute"),
    Part<Second>("second"),
    Part<YearMonth>("yearmonth"),
    Part<YearMonthDay>("yearmonthday"),
    {"date_format", 2, 2, {kTime, kText}, Type::kString, BindFormat, MakeFormat},
    {"parse_time", 2, 2, {kText}, Type::kInt, BindFormat, MakeParse},
    {"unix_timestamp", 1, 1, {kText}, Type::kInt, BindSeconds, MakeSeconds},
});

}  // namespace

std::span<const Function> TimeFunctions() { return kTimeFunctions; }

}  // namespace winnow::build
