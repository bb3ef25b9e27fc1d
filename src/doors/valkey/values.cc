#include "doors/valkey/values.h"

#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdio>

namespace winnow::valkey {

Result<std::int64_t> ExpiryOf(const Call& call, std::string_view text, TimeUnit unit,
                              bool must_be_positive) {
  WINNOW_ASSIGN(std::int64_t time, IntegerOf(text));
  if ((must_be_positive && time <= 0) ||
      __builtin_mul_overflow(time, unit.is_milliseconds ? 1 : 1000, &time) ||
      __builtin_add_overflow(time, unit.is_absolute ? 0 : call.keys.now(), &time)) {
    return Refuse("invalid expire time in '{}' command", Lower(call.args[0]));
  }
  return std::min(time, kNever - 1);
}

Result<std::int64_t> AddIntegers(std::int64_t left, std::int64_t right) {
  if (__builtin_add_overflow(left, right, &left))
    return Refuse("increment or decrement would overflow");
  return left;
}

std::optional<long double> ToFloat(std::string_view text) {
  constexpr std::size_t kBytesMax = 5120;
  if (text.empty() || text.size() >= kBytesMax || text[0] <= ' ') return std::nullopt;
  const std::string ended(text);
  char* end = nullptr;
  errno = 0;
  const long double value = std::strtold(ended.c_str(), &end);
  const bool is_lost = errno == ERANGE && (value == 0 || std::isinf(value));
  if (end != ended.c_str() + ended.size() || is_lost || std::isnan(value)) return std::nullopt;
  return value;
}

Result<std::string> AddFloats(long double left, long double right) {
  const long double sum = left + right;
  if (!std::isfinite(sum)) return Refuse("increment would produce NaN or Infinity");
  std::string text(std::numeric_limits<long double>::max_exponent10 + 32, '\0');
  text.resize(std::snprintf(text.data(), text.size(), "%.17Lf", sum));
  text.resize(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text == "-0" ? "0" : text;
}

Result<ScanOptions> ScanOptions::Parse(Arguments rest, bool is_of_keys) {
  ScanOptions options;
  const std::string_view cursor = *rest.Word();
  const auto [end, error] =
      std::from_chars(cursor.data(), cursor.data() + cursor.size(), options.cursor);
  if (error != std::errc() || end != cursor.data() + cursor.size()) return Refuse("invalid cursor");
  while (!rest.empty()) {
    const bool has_value = rest.size() >= 2;
    if (has_value && rest.Take("MATCH")) {
      options.pattern = *rest.Word();
    } else if (has_value && rest.Take("COUNT")) {
      WINNOW_ASSIGN(options.count, IntegerOf(*rest.Word()));
      if (options.count < 1) return SyntaxError();
    } else if (has_value && is_of_keys && rest.Take("TYPE")) {
      options.type = *rest.Word();
    } else if (!is_of_keys && rest.Take("NOVALUES")) {
      options.has_values = false;
    } else {
      return SyntaxError();
    }
  }
  return options;
}

Result<void> CheckKeyNames(Strings args, std::size_t step) {
  for (std::size_t i = 0; i < args.size(); i += step) WINNOW_TRY(keyspace::CheckKeyName(args[i]));
  return {};
}

}  // namespace winnow::valkey
