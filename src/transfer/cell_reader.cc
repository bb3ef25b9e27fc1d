#include "transfer/cell_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/diagnosis.h"
#include "expr/format.h"
#include "expr/json.h"
#include "expr/parse.h"
#include "sql/columns.h"
#include "sql/declarations.h"
#include "sql/words.h"

namespace winnow::transfer {
namespace {

constexpr double kLongNumberMin = 1e15;

// 007, and not 0.7.
bool HasLeadingZero(std::string_view text) {
  const std::size_t at = text[0] == '-' ? 1 : 0;
  return text.size() > at + 1 && text[at] == '0' && sql::IsDigit(text[at + 1]);
}

template <class T>
bool ReadPlainly(const Cell& cell, T& value) {
  const char* const end = cell.data + cell.size;
  const auto [stop, error] = std::from_chars(cell.data, end, value);
  return error == std::errc() && stop == end && !HasLeadingZero(cell.text());
}

// The usual spellings are read in place, and all others by ValueOf().
class ColumnFiller {
 public:
  ColumnFiller(const CellReader& reader, Batch& into)
      : reader_(reader), column_(reader.column), into_(into) {}

  // Each says whether it took the cell.
  bool TakeInteger(const Cell& cell, std::size_t row) {
    std::int64_t& value = into_.integers[row];
    return ReadPlainly(cell, value) && value >= column_.least && value <= column_.most;
  }

  bool TakeTime(const Cell& cell, std::size_t row) {
    const std::optional<DateSpelling> date = ReadDate(cell.text());
    if (!date || date->day_first != date->month_first || date->day_first->fraction != 0)
      return false;
    into_.integers[row] = date->day_first->seconds;
    return std::in_range<std::uint32_t>(into_.integers[row]);
  }

  template <class T>
  bool TakeReal(const Cell& cell, std::size_t row) {
    T value = 0;
    // A long integer may be a code.
    if (!ReadPlainly(cell, value) || !(std::abs(value) < kLongNumberMin)) return false;
    into_.reals[row] = value;
    return true;
  }

  bool TakeString(const Cell& cell, std::size_t row) {
    if (cell.form != Cell::Form::kText) return false;
    into_.bytes[row] = {next_byte_, cell.size};
    next_byte_ = std::copy_n(cell.data, cell.size, next_byte_);
    return true;
  }

  void ReserveStrings(const Records& records) {
    std::size_t bytes = 0;
    for (std::size_t row = 0; row < records.lines.size(); ++row) {
      const Cell& cell = records.at(row, reader_.field);
      bytes += cell.form == Cell::Form::kText ? cell.size : 0;
    }
    next_byte_ = into_.arena.Allocate(bytes);
  }

  template <class Take>
  Result<void> Fill(const Records& records, std::string_view file, const Take& take) {
    for (std::size_t row = 0; row < records.lines.size(); ++row) {
      const Cell& cell = records.at(row, reader_.field);
      if (take(cell, row)) continue;
      const Result<Value> value = ValueOf(cell);
      if (!value) return AtCell(value.error(), file, records.lines[row], column_.name);
      if (const Result<void> fits = CheckValue(column_, *value); !fits)
        return Fail(fits.error().code, "{}, line {}, {}", file, records.lines[row],
                    fits.error().message);
      into_.Set(row, *value);
    }
    return {};
  }

 private:
  // `wider` is a type that would hold the value too, or is empty.
  [[nodiscard]] Failure Misfit(Error error, std::string_view wider = {}) const {
    if (!reader_.is_guessed) return Fail(std::move(error));
    error.message += fmt::format("; if that is no slip, pass --type {}={}", column_.name,
                                 wider.empty() ? "string" : wider);
    error.diagnosis = std::make_shared<Diagnosis>(
        Diagnosis{.state = {}, .hint = std::string(wider), .column = column_.name});
    return Fail(std::move(error));
  }
  [[nodiscard]] Failure Misfit(std::string_view text, std::string_view fault,
                               std::string_view wider = {}) const {
    return Misfit({ErrorCode::kInvalidInput, fmt::format("{} {}", QuotedExcerpt(text), fault)},
                  wider);
  }

  Result<Value> ValueOf(const Cell& cell) {
    if (cell.is_null()) return Value();
    if (cell.form == Cell::Form::kAbsent) return reader_.is_guessed ? Value() : column_.fill;
    const bool is_json = cell.form != Cell::Form::kText;
    const bool is_null = cell.form == Cell::Form::kJson && cell.text() == "null";
    if (column_.type == Type::kJson && is_json && !(is_null && reader_.is_guessed))
      return Value::OfBytes(Type::kJson, std::string(cell.text()));
    if (is_null) return Value();
    const std::string_view text = TextOf(cell, scratch_);
    if (column_.type == Type::kString) return Value::String(std::string(text));
    if (IsNullWord(text) && !(column_.type == Type::kJson && text == "null" && !reader_.is_guessed))
      return Value();
    if (column_.type == Type::kBool) {
      const std::optional<bool> truth = ReadTruth(text, true);
      return truth ? Result<Value>(Value::Bool(*truth)) : Misfit(text, "is neither true nor false");
    }
    if (HoldingOf(column_.type) != Holding::kBytes)
      return NumberOf(text, cell.form == Cell::Form::kJson);
    Result<Value> value = column_.type == Type::kJson ? ParseJson(text) : ListOf(text);
    if (column_.type == Type::kIntSet && reader_.is_guessed && !IsAscendingList(text))
      return Misfit(text, "is not a list of ascending integers", ParseJson(text) ? "json" : "");
    return value ? std::move(value) : Misfit(value.error());
  }

  [[nodiscard]] Result<Value> ListOf(std::string_view text) const {
    if (column_.type == Type::kIntSet) return ParseIntSet(WithCommasInList(text));
    WINNOW_ASSIGN(Value vector, sql::ToVector(Value::String(WithCommasInList(text))));
    return column_.index && vector.bytes().empty() ? Value() : std::move(vector);
  }

  [[nodiscard]] Result<Value> NumberOf(std::string_view text, bool is_json) const {
    const NumberSpelling number(text);
    if (!number.is_number()) return TimeOf(text);
    if (reader_.is_guessed && number.is_code()) return Misfit(text, "is no plain number", "string");
    if (!reader_.takes_codes && number.is_code()) {
      return Fail(ErrorCode::kInvalidInput,
                  "{} would lose something as a number; pass --type {}={} to allow that",
                  QuotedExcerpt(text), column_.name, sql::DescribeType(column_));
    }
    WINNOW_ASSIGN(std::string plain,
                  is_json ? std::string(text) : number.Resolve(reader_.conventions, text));
    WINNOW_ASSIGN(const double real, ParseDouble(plain));
    // It would be in 1970 to 1973, and is more likely 20260131 or a spreadsheet's number of the
    // day.
    if ((reader_.has_dates && reader_.is_guessed) ||
        (sql::IsTimestamp(column_) && real > 0 && real < 1e8))
      return Misfit(text, "is not a date");
    if (column_.type == Type::kFloat) {
      WINNOW_ASSIGN(const float rounded, ParseFloat(plain));
      return Value::Float(rounded);
    }
    if (column_.type == Type::kDouble) {
      if (reader_.is_guessed && std::abs(real) >= kLongNumberMin && ParseInteger(plain))
        return Misfit(text, "has more digits than a double is sure to hold", "string");
      return Value::Double(real);
    }
    if (const std::size_t last = plain.find_last_not_of('0');
        last < plain.size() && plain[last] == '.')
      plain.resize(last);
    if (const Result<std::int64_t> whole = ParseInteger(plain)) {
      if (*whole < column_.least) return Misfit(text, "is out of range", "string");
      return Value::Int(*whole);
    }
    if (std::abs(real) >= 0x1p53) return Misfit(text, "is out of range");
    if (real != std::trunc(real))
      return Misfit(text, "is not a whole number", column_.nullable ? "double" : "string");
    return Value::Int(static_cast<std::int64_t>(real));
  }

  [[nodiscard]] Result<Value> TimeOf(std::string_view text) const {
    const std::optional<DateSpelling> date = ReadDate(text);
    const bool is_time = sql::IsTimestamp(column_);
    if (!date || !(is_time || reader_.has_dates) || column_.type == Type::kFloat)
      return Misfit(text, is_time || reader_.has_dates ? "is not a date" : "is not a number");
    WINNOW_ASSIGN(const Moment moment, date->Resolve(reader_.conventions, text));
    if (column_.type == Type::kDouble)
      return Value::Double(static_cast<double>(moment.seconds) + moment.fraction);
    if (moment.fraction != 0 && reader_.is_guessed)
      return Misfit(text, "has a fraction of a second", "double");
    if (is_time && !std::in_range<std::uint32_t>(moment.seconds))
      return Misfit(text, "is outside a timestamp's 1970 to 2106", "bigint");
    return Value::Int(moment.seconds);
  }

  const CellReader& reader_;
  const Column& column_;
  Batch& into_;
  char* next_byte_ = nullptr;
  std::string scratch_;
};

}  // namespace

std::string_view TextOf(const Cell& cell, std::string& scratch) {
  if (cell.form == Cell::Form::kJsonString) return JsonString(cell.text(), scratch);
  return cell.form == Cell::Form::kJson && cell.text() == "null" ? "" : cell.text();
}

std::string WithCommasInList(std::string_view text) {
  std::string list(text);
  if (list.starts_with('{') && list.ends_with('}')) {
    list.front() = '[';
    list.back() = ']';
  }
  if (list.find(',') != std::string::npos) return list;
  const auto is_in_number = [](char letter) { return sql::IsDigit(letter) || letter == '.'; };
  const std::size_t last = list.find_last_of("0123456789");
  for (std::size_t i = 1; i < last && last < list.size(); ++i) {
    if (sql::IsSpace(list[i]) && is_in_number(list[i - 1])) list[i] = ',';
  }
  return list;
}

bool IsAscendingList(std::string_view text) {
  const Result<Value> set = ParseIntSet(text);
  if (!set) return false;
  const std::vector<std::int64_t> members = Unpack<std::int64_t>(set->bytes());
  std::string written(text);
  std::erase(written, ' ');
  return written == fmt::format("[{}]", fmt::join(members, ","));
}

Failure AtCell(const Error& error, std::string_view file, std::uint64_t line,
               std::string_view column) {
  return Fail(Error{error.code,
                    fmt::format("{}, line {}, column '{}': {}", file, line, column, error.message),
                    error.diagnosis});
}

Result<void> CellReader::Read(const Records& records, std::string_view file, Batch& into) const {
  into.Reset(column.type, records.lines.size());
  ColumnFiller filler(*this, into);
  const auto fill = [&](auto take) {
    return filler.Fill(records, file, [&](const Cell& cell, std::size_t row) {
      return (filler.*take)(cell, row);
    });
  };
  const auto none = [](const Cell&, std::size_t) { return false; };
  const bool has_point =
      conventions.decimal ? conventions.decimal == DecimalMark::kPoint : conventions.suggests_point;
  if (sql::IsTimestamp(column)) return fill(&ColumnFiller::TakeTime);
  if (has_dates && column.type != Type::kString) return filler.Fill(records, file, none);
  if (column.type == Type::kInt) return fill(&ColumnFiller::TakeInteger);
  if (column.type == Type::kDouble && has_point) return fill(&ColumnFiller::TakeReal<double>);
  if (column.type == Type::kFloat && has_point) return fill(&ColumnFiller::TakeReal<float>);
  if (column.type != Type::kString) return filler.Fill(records, file, none);
  filler.ReserveStrings(records);
  return fill(&ColumnFiller::TakeString);
}

}  // namespace winnow::transfer
