#include "sql/postgres/functions/builtin.h"

#include <algorithm>

#include "base/text.h"
#include "sql/postgres/types/array.h"
#include "sql/postgres/types/codec.h"

namespace winnow::pg {

std::unique_ptr<RowSource> RowSourceOf(std::vector<Value> values, std::size_t columns) {
  return builtin::Generate(
      [all = std::move(values), columns, next = std::size_t{0}](std::vector<Value>& row) mutable {
        if (next == all.size()) return false;
        for (std::size_t i = 0; i < columns; ++i) row.push_back(std::move(all[next++]));
        return true;
      });
}

namespace builtin {

std::string PrintedArgument(In in, std::size_t place) {
  std::string text;
  AppendText(in.types[place], in.arguments[place], in.environment, text);
  return text;
}

Result<void> CheckResultBytes(std::size_t bytes) {
  if (bytes <= kRoutineResultBytesMax) return {};
  return Raise(
      {.state = "54000",
       .detail = fmt::format("The limit is {} bytes.", WithCommas(kRoutineResultBytesMax))},
      "requested length too large");
}

Out CheckedText(std::string text) {
  WINNOW_TRY(CheckResultBytes(text.size()));
  return Value::String(std::move(text));
}

Out FitInteger(TypeId id, std::int64_t value, bool has_overflowed) {
  const bool fits = id == TypeId::kInt2   ? std::in_range<std::int16_t>(value)
                    : id == TypeId::kInt4 ? std::in_range<std::int32_t>(value)
                                          : true;
  if (fits && !has_overflowed) return Value::Int(value);
  return Raise("22003", "{} out of range", InfoOf(id).sql_name);
}

Failure FloatOverflow() { return Raise("22003", "value out of range: overflow"); }
Failure FloatUnderflow() { return Raise("22003", "value out of range: underflow"); }
Failure DivisionByZero() { return Raise("22012", "division by zero"); }

std::unique_ptr<RowSource> RowsOfArray(SqlType type, std::string array) {
  return Generate(
      [type, bytes = std::move(array), next = std::size_t{0}](std::vector<Value>& row) mutable {
        const ArrayView elements(type, bytes);
        if (next == elements.size()) return false;
        row.push_back(elements[next++].Copy(HeldAs(ElementOf(type))));
        return true;
      });
}

}  // namespace builtin
}  // namespace winnow::pg
