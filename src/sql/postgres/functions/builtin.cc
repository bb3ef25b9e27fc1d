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

bool IsMissingFunction(std::string_view name) {
  constexpr std::string_view kMissing =
      " age array_sample array_shuffle convert corr covar_pop covar_samp date_bin factorial"
      " json_object json_populate_record json_populate_recordset json_to_record json_to_recordset"
      " json_to_tsvector jsonb_object jsonb_populate_record jsonb_populate_recordset"
      " jsonb_set_lax jsonb_to_record jsonb_to_recordset jsonb_to_tsvector justify_days"
      " justify_hours justify_interval mode normalize overlaps parse_ident percentile_cont"
      " percentile_disc querytree regexp_instr regr_intercept regr_slope row_to_json setseed sha224"
      " sha256 sha384 sha512 to_ascii to_char to_date to_number to_timestamp ts_debug ts_filter"
      " ts_headline ts_lexize ts_parse ts_rewrite ts_stat unistr width_bucket xmlagg ";
  return kMissing.find(fmt::format(" {} ", name)) != std::string_view::npos;
}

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
