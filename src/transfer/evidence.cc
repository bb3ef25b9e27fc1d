#include "transfer/evidence.h"

#include <algorithm>
#include <cmath>

#include "expr/format.h"
#include "expr/json.h"
#include "expr/parse.h"
#include "sql/words.h"
#include "transfer/cell_reader.h"

namespace winnow::transfer {
namespace {

// $5, 5 %, 12 kg.
bool IsAmount(std::string_view text) {
  constexpr std::size_t kUnitBytesMax = 4;
  const std::size_t first = text.find_first_of("0123456789");
  const std::size_t end = text.find_last_of("0123456789") + 1;
  if (first == std::string_view::npos || first + text.size() - end > kUnitBytesMax) return false;
  const auto is_sign = [](char letter) {
    return letter == '$' || letter == '%' || (letter & 0x80) != 0;
  };
  return (std::ranges::any_of(text, is_sign) || text.substr(end).starts_with(' ')) &&
         NumberSpelling(text.substr(first, end - first)).is_number();
}

template <class T>
std::optional<T> OnlyOne(const std::set<T>& choices) {
  return choices.size() == 1 ? std::optional(*choices.begin()) : std::nullopt;
}

}  // namespace

Evidence::Evidence(const Records& sample, std::size_t field) {
  std::string scratch;
  for (std::size_t row = 0; row < sample.lines.size(); ++row) {
    const Cell& cell = sample.at(row, field);
    const std::string_view text = TextOf(cell, scratch);
    cells_ += text.empty() ? 0 : 1;
    if (IsNullWord(text)) continue;
    ++values_;
    distinct_.insert(Hash(AsBytes(text)));
    phrases_ += WithPlainMarks(text.substr(0, 64)).find(' ') != std::string::npos ? 1 : 0;
    const bool is_string = cell.form == Cell::Form::kJsonString;
    if (is_string || (text[0] != '[' && text[0] != '{')) {
      AddScalar(text, !is_string, sample.lines[row]);
      continue;
    }
    has_json_structure_ |= cell.form == Cell::Form::kJson;
    documents_ += ParseJson(text) ? 1 : 0;
    if (text[0] == '[') AddList(text);
  }
}

void Evidence::AddScalar(std::string_view text, bool may_be_number, std::uint64_t line) {
  if (const NumberSpelling number(may_be_number ? text : ""); number.is_number()) {
    AddNumber(number, text);
  } else if (const std::optional<DateSpelling> date = ReadDate(text)) {
    AddDate(*date);
  } else {
    truths_ += may_be_number && ReadTruth(text, false) ? 1 : 0;
    amounts_ += IsAmount(text) ? 1 : 0;
    if (first_other_.line == 0) first_other_ = {QuotedExcerpt(text), line};
  }
}

void Evidence::AddNumber(const NumberSpelling& number, std::string_view text) {
  ++numbers_;
  has_codes_ |= number.is_code();
  doubtful_numbers_ += number.is_doubtful() ? 1 : 0;
  if (const std::optional<DecimalMark> mark = number.needed_mark()) marks_.insert(*mark);
  for (const DecimalMark mark : {DecimalMark::kPoint, DecimalMark::kComma}) {
    if (!number.IsWholeUnder(mark)) fractional_under_.insert(mark);
  }
  const std::size_t digits = std::ranges::find_if_not(text, sql::IsDigit) - text.begin();
  day_numbers_ += digits == 5 && text[0] >= '2' && text[0] <= '5' ? 1 : 0;
  has_long_numbers_ |= digits > 15 && digits == text.size();
  // pandas writes 7.0 for 7 once a column has had a gap.
  if (text.ends_with(".0") || text.ends_with(",0")) text.remove_suffix(2);
  ids_ += std::ranges::all_of(text, sql::IsDigit) ? 1 : 0;
}

void Evidence::AddDate(const DateSpelling& date) {
  ++dates_;
  if (const std::optional<DateOrder> order = date.needed_order()) orders_.insert(*order);
  const Moment& moment = date.day_first ? *date.day_first : *date.month_first;
  has_far_dates_ |= !std::in_range<std::uint32_t>(moment.seconds);
  has_split_seconds_ |= moment.fraction != 0;
}

// Integers are a set only if that keeps their order, and a vector only if floats hold them.
void Evidence::AddList(std::string_view text) {
  const Result<Value> vector = ParseVector(WithCommasInList(text));
  if (!vector) return;
  const std::span<const float> values = vector->floats();
  const Result<Value> set = ParseIntSet(text);
  sets_ += IsAscendingList(text) ? 1 : 0;
  const auto is_held = [&](float value) { return !set || std::abs(value) <= 0x1p24F; };
  if (!values.empty() && std::ranges::all_of(values, is_held)) ++vectors_[values.size()];
}

std::optional<DecimalMark> Evidence::decimal() const {
  return 2 * numbers_ > values_ && !has_codes_ ? OnlyOne(marks_) : std::nullopt;
}

std::optional<DateOrder> Evidence::date_order() const { return OnlyOne(orders_); }

std::size_t Evidence::dimension() const {
  const auto most =
      std::ranges::max_element(vectors_, {}, [](auto& entry) { return entry.second; });
  return most != vectors_.end() && IsUsual(most->second) ? most->first : 0;
}

Guess Evidence::GuessType(const Conventions& conventions) const {
  if (sets_ > 0 && sets_ == values_) return {"multi64"};
  if (dimension() != 0) return {"float_vector"};
  if (has_json_structure_ || IsUsual(documents_)) return {"json"};
  if (IsUsual(numbers_) && !has_codes_ && numbers_ > doubtful_numbers_) {
    const bool is_whole = conventions.decimal ? !fractional_under_.contains(*conventions.decimal)
                                              : fractional_under_.empty();
    if (!is_whole && has_long_numbers_) return {"string", "since a double would round some"};
    return {is_whole ? "bigint" : "double"};
  }
  if (IsUsual(dates_) && has_split_seconds_)
    return {"double", "Unix seconds, with their fractions"};
  if (IsUsual(dates_) && has_far_dates_)
    return {"bigint", "Unix seconds, some outside 1970 to 2106"};
  if (IsUsual(dates_)) return {"timestamp"};
  return truths_ > 0 && truths_ == values_ ? Guess{"bool"} : GuessText();
}

Guess Evidence::GuessText() const {
  if (2 * amounts_ > values_) return {"string", "since its numbers have a unit or a currency"};
  if (2 * (numbers_ + dates_) > values_ && !has_codes_ && first_other_.line != 0)
    return {"string", fmt::format("since line {} has {}", first_other_.line, first_other_.text)};
  // Names of places and brands have spaces too, but they repeat.
  return {2 * phrases_ >= values_ && 2 * distinct_.size() > values_ ? "text" : "string"};
}

Guess Evidence::GuessKeyType() const {
  if (ids_ == cells_ && !has_codes_) return {"bigint serial"};
  if (numbers_ == cells_ && !has_codes_) return {"string", "since not all are whole and from 0"};
  const Guess text = GuessText();
  return {"string", text.remark};
}

}  // namespace winnow::transfer
