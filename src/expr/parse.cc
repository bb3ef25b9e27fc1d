#include "expr/parse.h"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>

#include "base/ascii.h"
#include "expr/format.h"
#include "expr/json.h"

namespace winnow {
namespace {

// Of a well-formed number that is out of range: whether it is too small, rather than too large.
bool IsTiny(std::string_view number) {
  const std::size_t e = std::min(number.find_first_of("eE"), number.size());
  const auto point = static_cast<double>(std::min(number.find('.'), e));
  double exponent = 0;
  for (const char letter : number.substr(e)) {
    if (IsDigit(letter)) exponent = exponent * 10 + (letter - '0');
  }
  if (number.find('-', e) != std::string_view::npos) exponent = -exponent;
  return point - static_cast<double>(number.find_first_of("123456789")) + exponent < 0;
}

template <class T>
std::errc Read(std::string_view text, T& value) {
  text = Trim(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (end != text.data() + text.size()) return std::errc::invalid_argument;
  if constexpr (std::is_floating_point_v<T>) {
    if (error == std::errc::result_out_of_range && IsTiny(text)) {
      value = 0;
      return {};
    }
    if (error == std::errc() && !std::isfinite(value)) return std::errc::invalid_argument;
  }
  return error;
}

template <class T>
Result<T> Parse(std::string_view text, Type type) {
  T value = 0;
  const std::errc error = Read(text, value);
  if (error == std::errc()) return value;
  if (error == std::errc::result_out_of_range) {
    return Fail(ErrorCode::kInvalidInput, "{} is out of range for type {}", QuotedExcerpt(text),
                NameOf(type));
  }
  return Fail(ErrorCode::kInvalidInput, "{} is not {}", QuotedExcerpt(text),
              type == Type::kInt ? "an integer" : "a number");
}

template <class T>
Result<std::vector<T>> ParseList(std::string_view text, Type type) {
  text = Trim(text);
  if ((text.starts_with('(') && text.ends_with(')')) ||
      (text.starts_with('[') && text.ends_with(']'))) {
    text = Trim(text.substr(1, text.size() - 2));
  }
  std::vector<T> values;
  for (std::size_t start = 0; !text.empty() && start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    const Result<T> value = Parse<T>(text.substr(start, end - start), type);
    if (!value) return FailWithin(value.error(), "value {} of the list", values.size() + 1);
    values.push_back(*value);
    start = end + 1;
  }
  return values;
}

// Takes the parts of a timestamp off the front, and remembers if one was wrong.
struct TimeReader {
  std::string_view rest;
  bool ok = true;

  bool Take(std::string_view any_of) {
    if (rest.empty() || any_of.find(rest[0]) == std::string_view::npos) return false;
    rest.remove_prefix(1);
    return true;
  }
  void Expect(std::string_view any_of) { ok = Take(any_of) && ok; }

  int Number(int digits, int most) {
    int value = 0;
    for (; digits > 0 && !rest.empty() && IsDigit(rest[0]); --digits, rest.remove_prefix(1)) {
      value = value * 10 + (rest[0] - '0');
    }
    ok = ok && digits == 0 && value <= most;
    return value;
  }

  // Seconds after the date's midnight in UTC.
  int TimeOfDay() {
    int seconds = Number(2, 23) * 3600;
    Expect(":");
    seconds += Number(2, 59) * 60;
    if (Take(":")) {
      seconds += Number(2, 59);
      if (Take(".,")) {
        Number(1, 9);
        while (!rest.empty() && IsDigit(rest[0])) rest.remove_prefix(1);
      }
    }
    if (rest.empty() || Take("Zz")) return seconds;
    const bool is_behind = rest[0] == '-';
    Expect("+-");
    int offset = Number(2, 23) * 3600;
    if (Take(":") || !rest.empty()) offset += Number(2, 59) * 60;
    return is_behind ? seconds + offset : seconds - offset;
  }
};

Result<Value> ConvertNumber(const Value& number, Type type) {
  const bool is_real = HoldingOf(number.type()) == Holding::kReal;
  const long double exact = is_real ? number.real() : static_cast<long double>(number.integer());
  if (type == Type::kDouble) return Value::Double(static_cast<double>(exact));
  if (type == Type::kFloat && std::isfinite(static_cast<float>(exact))) {
    return Value::Float(static_cast<float>(exact));
  }
  if (type == Type::kBool && (exact == 0 || exact == 1)) return Value::Bool(exact == 1);
  // A real of -2^63 may be what a smaller integer was rounded to.
  if (type == Type::kInt && (!is_real || std::abs(exact) < 0x1p63L)) {
    const auto whole = static_cast<std::int64_t>(exact);
    if (whole == exact) return Value::Int(whole);
  }
  return Fail(ErrorCode::kInvalidInput, "{} does not fit type {}", ToText(number), NameOf(type));
}

}  // namespace

Result<std::int64_t> ParseInteger(std::string_view text) {
  return Parse<std::int64_t>(text, Type::kInt);
}
Result<float> ParseFloat(std::string_view text) { return Parse<float>(text, Type::kFloat); }
Result<double> ParseDouble(std::string_view text) { return Parse<double>(text, Type::kDouble); }

std::optional<Value> TryParseNumber(std::string_view text) {
  if (std::int64_t integer = 0; Read(text, integer) == std::errc()) return Value::Int(integer);
  if (double real = 0; Read(text, real) == std::errc()) return Value::Double(real);
  return std::nullopt;
}

Result<Value> ParseNumber(std::string_view text) {
  if (std::optional<Value> number = TryParseNumber(text)) return std::move(*number);
  return Fail(ParseDouble(text).error());
}

Result<std::int64_t> ParseTimestamp(std::string_view text) {
  TimeReader in{Trim(text)};
  const int year = in.Number(4, 9999);
  in.Expect("-");
  const int month = in.Number(2, 12);
  in.Expect("-");
  const std::chrono::year_month_day date = std::chrono::year(year) / month / in.Number(2, 31);
  const int seconds = in.Take("Tt ") ? in.TimeOfDay() : 0;
  if (!in.ok || !in.rest.empty() || !date.ok()) {
    return Fail(ErrorCode::kInvalidInput, "{} is not a valid time like 2024-01-31T23:59:59Z",
                QuotedExcerpt(text));
  }
  return std::chrono::sys_seconds(std::chrono::sys_days(date)).time_since_epoch().count() + seconds;
}

Result<Value> ParseVector(std::string_view text) {
  WINNOW_ASSIGN(const std::vector<float> values, ParseList<float>(text, Type::kFloat));
  return Value::Vector(values);
}

Result<Value> ParseIntSet(std::string_view text) {
  WINNOW_ASSIGN(std::vector<std::int64_t> members, ParseList<std::int64_t>(text, Type::kInt));
  return Value::IntSet(std::move(members));
}

Result<Value> ConvertValue(Value value, Type type) {
  const Type from = value.type();
  if (from == type || value.is_null()) return value;
  const bool to_number = type != Type::kNull && HoldingOf(type) != Holding::kBytes;
  if (type == Type::kString) return Value::String(ToText(value));
  if (HoldingOf(from) != Holding::kBytes) {
    if (to_number) return ConvertNumber(value, type);
    if (type == Type::kJson) return Value::OfBytes(type, ToText(value));
  } else if (from == Type::kString || from == Type::kJson) {
    if (type == Type::kJson) return ParseJson(value.bytes());
    if (from == Type::kJson) value = Value::String(ToText(value));
    if (type == Type::kIntSet) return ParseIntSet(value.bytes());
    if (type == Type::kVector) return ParseVector(value.bytes());
    if (to_number) {
      WINNOW_ASSIGN(const Value number, ParseNumber(value.bytes()));
      return ConvertNumber(number, type);
    }
  }
  return Fail(ErrorCode::kInvalidInput, "cannot convert {} to {}", NameOf(from), NameOf(type));
}

}  // namespace winnow
