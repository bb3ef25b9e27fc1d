#include "transfer/spellings.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/ascii.h"
#include "expr/format.h"
#include "sql/words.h"

namespace winnow::transfer {
namespace {

std::size_t CountDigits(std::string_view text) {
  return std::ranges::find_if_not(text, IsDigit) - text.begin();
}

// Appends the digits at the start of `rest`, and those of any groups that follow: of three, or as
// in India of two and lastly three.
bool TakeWholePart(std::string_view& rest, char other_mark, std::string& out) {
  std::size_t digits = CountDigits(rest);
  out += rest.substr(0, digits);
  const bool may_group = digits >= 1 && digits <= 3 && rest[0] != '0';
  rest.remove_prefix(digits);
  if (rest.empty() || (rest[0] != other_mark && rest[0] != ' ' && rest[0] != '\'')) return true;
  for (const char mark = rest[0]; rest.starts_with(mark); rest.remove_prefix(1 + digits)) {
    digits = CountDigits(rest.substr(1));
    if (!may_group || (digits != 3 && (digits != 2 || mark != ','))) return false;
    out += rest.substr(1, digits);
  }
  return digits == 3;
}

std::optional<std::string> Unsigned(std::string_view rest, char mark, bool is_negative) {
  std::string out = is_negative ? "-" : "";
  if (!TakeWholePart(rest, mark == '.' ? ',' : '.', out)) return std::nullopt;
  if (rest.starts_with(mark)) {
    const std::size_t digits = CountDigits(rest.substr(1));
    if (digits == 0) return std::nullopt;
    out.append(".").append(rest.substr(1, digits));
    rest.remove_prefix(1 + digits);
  }
  if (std::ranges::none_of(out, IsDigit)) return std::nullopt;
  if (rest.empty()) return out;
  const std::size_t sign = rest.size() > 1 && (rest[1] == '+' || rest[1] == '-') ? 2 : 1;
  const bool is_exponent = (rest[0] == 'e' || rest[0] == 'E') && rest.size() > sign &&
                           rest.size() <= sign + 3 &&
                           CountDigits(rest.substr(sign)) == rest.size() - sign;
  return is_exponent ? std::optional(out.append(rest)) : std::nullopt;
}

bool IsWhole(std::string_view plain) {
  return plain.find_first_of(".eE") == std::string_view::npos;
}

}  // namespace

std::string WithPlainMarks(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, char>, 5> kMarks = {
      {{"\u00a0", ' '}, {"\u202f", ' '}, {"\u2009", ' '}, {"\u2212", '-'}, {"\u2019", '\''}}};
  std::string plain;
  while (!text.empty()) {
    std::pair<std::string_view, char> next = {text.substr(0, 1), text[0]};
    for (std::size_t i = 0; i < kMarks.size() && (text[0] & 0x80) != 0; ++i) {
      if (text.starts_with(kMarks[i].first)) next = kMarks[i];
    }
    if (text.size() >= 3 && text.starts_with("\xef\xbc"))  // From U+FF01, the full-width !.
      next = {text.substr(0, 3), static_cast<char>((text[2] & 0x3f) + ' ')};
    plain += next.second;
    text.remove_prefix(next.first.size());
  }
  return plain;
}

bool IsNullWord(std::string_view text) {
  return sql::IsOneOf(text, {"", "null", "n/a", "na", "nan", "#n/a", "none", "nat", "-"});
}

bool IsLabelOfTotals(std::string_view text) {
  if (text.ends_with(':')) text.remove_suffix(1);
  return sql::IsOneOf(text, {"total", "totals", "grand total", "sum"});
}

std::optional<bool> ReadTruth(std::string_view text, bool is_lenient) {
  if (sql::IsOneOf(text, {"true", "yes"}) || (is_lenient && sql::IsOneOf(text, {"1", "t", "y"})))
    return true;
  if (sql::IsOneOf(text, {"false", "no"}) || (is_lenient && sql::IsOneOf(text, {"0", "f", "n"})))
    return false;
  return std::nullopt;
}

NumberSpelling::NumberSpelling(std::string_view text) {
  constexpr std::size_t kBytesMax = 400;
  if (text.empty() || text.size() > kBytesMax || (text[0] >= 'A' && text[0] <= 'z')) return;
  const std::string plain = WithPlainMarks(text);
  std::string_view rest = plain;
  while (rest.starts_with(' ')) rest.remove_prefix(1);
  while (rest.ends_with(' ')) rest.remove_suffix(1);
  const bool has_plus = rest.starts_with('+');
  const bool is_bracketed = rest.starts_with('(') && rest.ends_with(')');
  const bool has_minus = rest.starts_with('-');
  const bool trails = !has_plus && !has_minus && rest.ends_with('-');
  rest.remove_prefix(has_plus || has_minus || is_bracketed ? 1 : 0);
  rest.remove_suffix(trails || is_bracketed ? 1 : 0);
  with_point_ = Unsigned(rest, '.', has_minus || is_bracketed || trails);
  with_comma_ = Unsigned(rest, ',', has_minus || is_bracketed || trails);
  if (!is_number()) return;

  const std::string& any = with_point_ ? *with_point_ : *with_comma_;
  std::int64_t whole = 0;
  is_code_ =
      (rest[0] == '0' && CountDigits(rest) > 1) ||
      (IsWhole(any) &&
       (has_plus || std::from_chars(any.data(), any.data() + any.size(), whole).ec != std::errc()));
  is_doubtful_ = IsWhole(any) &&
                 (text.find(' ') != std::string_view::npos || std::ranges::count(rest, '.') > 2);
}

std::optional<DecimalMark> NumberSpelling::needed_mark() const {
  if (with_point_.has_value() == with_comma_.has_value() || is_doubtful_) return std::nullopt;
  return with_point_ ? DecimalMark::kPoint : DecimalMark::kComma;
}

bool NumberSpelling::IsWholeUnder(DecimalMark mark) const {
  const std::optional<std::string>& plain = mark == DecimalMark::kPoint ? with_point_ : with_comma_;
  return !plain || IsWhole(*plain);
}

Result<std::string> NumberSpelling::Resolve(const Conventions& conventions,
                                            std::string_view text) const {
  if (!is_number())
    return Fail(ErrorCode::kInvalidInput, "{} is not a number", QuotedExcerpt(text));
  if (conventions.decimal) {
    const bool is_point = conventions.decimal == DecimalMark::kPoint;
    if (const auto& plain = is_point ? with_point_ : with_comma_) return *plain;
    return Fail(ErrorCode::kInvalidInput, "{} is not a number under --decimal {}",
                QuotedExcerpt(text), is_point ? "point" : "comma");
  }
  if (!with_point_ && (!conventions.suggests_point || is_doubtful_)) return *with_comma_;
  if (!with_point_) {
    return Fail(ErrorCode::kInvalidInput,
                "{} needs --decimal comma, which changes numbers such as 1.250",
                QuotedExcerpt(text));
  }
  if (!with_comma_ || with_point_ == with_comma_ ||
      (conventions.suggests_point && !IsWhole(*with_point_))) {
    return *with_point_;
  }
  return Fail(ErrorCode::kInvalidInput, "{} is {} or {}; pass --decimal point or --decimal comma",
              QuotedExcerpt(text), *with_point_, *with_comma_);
}

}  // namespace winnow::transfer
