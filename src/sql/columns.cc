#include "sql/columns.h"

#include <cmath>

#include "expr/format.h"
#include "expr/parse.h"
#include "sql/number_list.h"
#include "sql/words.h"

namespace winnow::sql {
namespace {

bool IsNumber(const Value& value) {
  return !value.is_null() && HoldingOf(value.type()) != Holding::kBytes;
}

bool HasFlag(const Column& column, std::string_view flag) {
  return FlagsOf(column).find(flag) != std::string_view::npos;
}

Result<Value> ToSet(Value value) {
  // Its members have been rounded, so even those that look whole cannot be trusted.
  if (value.type() == Type::kVector) {
    return Fail(ErrorCode::kInvalidInput, "the members of a set must be integers that fit 64 bits");
  }
  if (!IsNumber(value)) return ConvertValue(std::move(value), Type::kIntSet);
  WINNOW_ASSIGN(const Value member, ConvertValue(std::move(value), Type::kInt));
  return Value::IntSet({member.integer()});
}

Result<Value> Convert(const Column& column, Value value) {
  if (column.type == Type::kVector) {
    WINNOW_ASSIGN(Value vector, ToVector(std::move(value)));
    return column.index && vector.bytes().empty() ? Value() : std::move(vector);
  }
  if (column.type == Type::kIntSet) return ToSet(std::move(value));
  if (value.type() == Type::kVector || value.type() == Type::kIntSet) {
    return Fail(ErrorCode::kInvalidInput, "it cannot hold a list of numbers");
  }
  if (value.type() == Type::kString && !IsValidUtf8(value.bytes())) {
    return Fail(ErrorCode::kInvalidInput, "the text is not valid UTF-8");
  }
  if (value.type() == column.type) return value;
  if (IsTimestamp(column)) return ToTimestamp(std::move(value));
  // This is how Manticore's clients write JSON that is absent.
  if (column.type == Type::kJson && value == Value::String("")) return Value();
  // Its digits are gone: 1.50 would be stored as 1.5, and a long integer rounded.
  if (column.type == Type::kString && HoldingOf(value.type()) == Holding::kReal) {
    return Fail(ErrorCode::kInvalidInput, "it holds text, so write the number in quotes");
  }
  // From 2^53 up, a double may be the rounding of some other integer.
  if (column.type == Type::kInt && value.type() == Type::kDouble &&
      std::abs(value.real()) >= 0x1p53) {
    return Fail(ErrorCode::kInvalidInput, "{} does not fit", value.real());
  }
  return ConvertValue(std::move(value), column.type);
}

}  // namespace

std::optional<std::size_t> FindColumn(const Schema& schema, std::string_view name) {
  for (std::size_t place = 0; place < schema.columns.size(); ++place) {
    if (SameWord(schema.columns[place].name, name)) return place;
  }
  return std::nullopt;
}

Result<std::size_t> ColumnNamed(const Schema& schema, std::string_view name) {
  if (const std::optional<std::size_t> place = FindColumn(schema, name)) return *place;
  return Fail(ErrorCode::kInvalidInput, "there is no column {}", QuotedExcerpt(name));
}

bool IsTimestamp(const Column& column) {
  const auto note = column.notes.find(kTypeNote);
  return note != column.notes.end() && note->second == "timestamp";
}

bool FitsUint32(const Column& column) {
  return column.least >= 0 && column.most <= std::numeric_limits<std::uint32_t>::max();
}

std::string_view FlagsOf(const Column& column) {
  if (column.type != Type::kString) return {};
  const auto note = column.notes.find(kFlagsNote);
  if (note != column.notes.end()) return note->second;
  return column.is_text ? "indexed stored" : "attribute";
}

bool IsIndexed(const Column& column) { return HasFlag(column, "indexed"); }

bool IsField(const Column& column) { return column.is_text || IsIndexed(column); }

bool IsInStar(const Column& column) {
  return !column.is_inner && (!column.is_text || HasFlag(column, "stored"));
}

Value DefaultOf(const Column& column) {
  if (column.type == Type::kJson || column.index) return {};
  switch (HoldingOf(column.type)) {
    case Holding::kInteger:
      return Value::OfInteger(column.type, 0);
    case Holding::kReal:
      return Value::OfReal(column.type, 0);
    case Holding::kBytes:
      break;
  }
  return Value::OfBytes(column.type, {});
}

Result<Value> ConvertFor(const Column& column, Value value) {
  if (value.is_null()) return value;
  Result<Value> converted = Convert(column, std::move(value));
  if (!converted) return FailWithin(converted.error(), "column '{}'", column.name);
  return converted;
}

Result<Value> ToVector(Value value) {
  if (value.type() == Type::kVector) return value;
  if (IsNumber(value)) {
    WINNOW_ASSIGN(const Value only, ConvertValue(std::move(value), Type::kFloat));
    return Value::Vector(std::vector{static_cast<float>(only.real())});
  }
  if (value.type() != Type::kString && value.type() != Type::kJson) {
    return Fail(ErrorCode::kInvalidInput, "expected a vector, and not {}", NameOf(value.type()));
  }
  std::string_view inside = value.bytes();
  if ((inside.starts_with('(') && inside.ends_with(')')) ||
      (inside.starts_with('[') && inside.ends_with(']'))) {
    inside = inside.substr(1, inside.size() - 2);
  }
  // The quick reader takes the usual case, and the plain one the rest, errors included.
  NumberList numbers;
  if (numbers.Read(inside) == inside.size() && !numbers.integral()) {
    return Value::Vector(numbers.floats());
  }
  return ParseVector(value.bytes());
}

Result<Value> ToTimestamp(Value value) {
  if (value.type() != Type::kString || TryParseNumber(value.bytes())) {
    return ConvertValue(std::move(value), Type::kInt);
  }
  WINNOW_ASSIGN(const std::int64_t seconds, ParseTimestamp(value.bytes()));
  return Value::Int(seconds);
}

}  // namespace winnow::sql
