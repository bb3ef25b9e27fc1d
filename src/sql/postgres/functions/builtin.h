// The families of built-in routines, and what they share.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sql/postgres/functions/routine.h"
#include "sql/postgres/types/errors.h"

namespace winnow::pg::builtin {

using Family = std::span<const Routine>;

Family AggregateRoutines();
Family ArrayRoutines();
Family BitRoutines();
Family ComparisonRoutines();
Family EncodingRoutines();
Family FloatRoutines();
Family IntegerRoutines();
Family JsonBuildingRoutines();
Family JsonEditingRoutines();
Family JsonPathRoutines();
Family JsonReadingRoutines();
Family LikeRoutines();
Family MissingRoutines();
Family NumericRoutines();
Family PatternRoutines();
Family SeriesRoutines();
Family StringRoutines();
Family TextMatchingRoutines();
Family TextParsingRoutines();
Family TimeFieldRoutines();
Family TimeRoutines();
Family VectorRoutines();

inline constexpr std::array kFamilies = {
    AggregateRoutines,   ArrayRoutines,        BitRoutines,         ComparisonRoutines,
    EncodingRoutines,    FloatRoutines,        IntegerRoutines,     JsonBuildingRoutines,
    JsonEditingRoutines, JsonPathRoutines,     JsonReadingRoutines, LikeRoutines,
    MissingRoutines,     NumericRoutines,      PatternRoutines,     SeriesRoutines,
    StringRoutines,      TextMatchingRoutines, TextParsingRoutines, TimeFieldRoutines,
    TimeRoutines,        VectorRoutines};

// Whether PostgreSQL has a function of this name that we lack, or one with other parameters.
bool IsMissingFunction(std::string_view name);
// Likewise, among those whose first parameter has this type.
bool IsMissingOverload(std::string_view name, SqlType first);

using In = const Invocation&;
using Out = Result<Value>;
using RowsOut = Result<std::unique_ptr<RowSource>>;

inline Value Text(std::string_view text) { return Value::String(std::string(text)); }
inline Datum BytesDatum(std::string_view bytes) { return {false, 0, 0, bytes}; }
inline Value Count(std::size_t count) { return Value::Int(static_cast<std::int64_t>(count)); }
template <class T, class Make>
Out ValueOf(Result<T> result, Make make) {
  if (!result) return Fail(std::move(result.error()));
  return std::invoke(make, std::move(*result));
}
inline Out IntOf(Result<std::int64_t> integer) { return ValueOf(std::move(integer), Value::Int); }
inline Out StringOf(Result<std::string> text) { return ValueOf(std::move(text), Value::String); }
inline Out FirstArgument(In in) { return in.arguments[0].Copy(HeldAs(in.result)); }

// As its type prints it.
std::string PrintedArgument(In in, std::size_t place);
// 54000 past kRoutineResultBytesMax.
Result<void> CheckResultBytes(std::size_t bytes);
Out CheckedText(std::string text);

// 22003 unless it fits `id`, which is kInt2, kInt4 or kInt8.
Out FitInteger(TypeId id, std::int64_t value, bool has_overflowed = false);
Failure FloatOverflow();
Failure FloatUnderflow();
Failure DivisionByZero();

// `next` appends one row's values and gives true, or gives false from the end onwards.
template <class Step>
std::unique_ptr<RowSource> Generate(Step next) {
  class Generated final : public RowSource {
   public:
    explicit Generated(Step step) : step_(std::move(step)) {}

    Result<std::size_t> Next(std::size_t rows_max, std::vector<Value>& values) override {
      std::size_t rows = 0;
      for (; rows < rows_max; ++rows) {
        const Result<bool> has_row = step_(values);
        if (!has_row) return Fail(has_row.error());
        if (!*has_row) break;
      }
      return rows;
    }

   private:
    Step step_;
  };
  return std::make_unique<Generated>(std::move(next));
}

// A row for each element.
std::unique_ptr<RowSource> RowsOfArray(SqlType type, std::string array);

// The set-returning twin of a routine that gives text[].
template <Routine::Scalar kBody>
RowsOut AsTable(In in) {
  WINNOW_ASSIGN(const Value array, kBody(in));
  if (array.is_null()) return RowSourceOf({});
  return RowsOfArray({TypeId::kText, true}, std::string(array.bytes()));
}

}  // namespace winnow::pg::builtin
