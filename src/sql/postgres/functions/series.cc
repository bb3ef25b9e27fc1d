// generate_series().
#include "sql/postgres/functions/builtin.h"
#include "sql/postgres/types/datetime.h"
#include "sql/postgres/types/numeric.h"

namespace winnow::pg::builtin {
namespace {

Failure ZeroStep() { return Raise("22023", "step size cannot equal zero"); }

RowsOut IntegerSeries(In in) {
  const std::int64_t step = in.size() > 2 ? in.integer(2) : 1;
  if (step == 0) return ZeroStep();
  return Generate(
      [next = __int128_t{in.integer(0)}, last = in.integer(1), step](auto& row) mutable {
        if (step > 0 ? next > last : next < last) return false;
        row.push_back(Value::Int(static_cast<std::int64_t>(next)));
        next += step;
        return true;
      });
}

RowsOut NumericSeries(In in) {
  constexpr std::array kRoles = {"start value", "stop value", "step size"};
  for (std::size_t i = 0; i < in.size(); ++i) {
    if (IsNumericFinite(in.bytes(i))) continue;
    return Raise("22023", "{} cannot be {}", kRoles[i],
                 IsNumericNan(in.bytes(i)) ? "NaN" : "infinity");
  }
  const std::string step(in.size() > 2 ? in.bytes(2) : "1");
  if (NumericSign(step) == 0) return ZeroStep();
  return Generate([next = std::string(in.bytes(0)), last = std::string(in.bytes(1)),
                   step](auto& row) mutable -> Result<bool> {
    if (CompareNumerics(next, last) * NumericSign(step) > 0) return false;
    row.push_back(Text(next));
    WINNOW_ASSIGN(next, AddNumerics(next, step));
    return true;
  });
}

RowsOut TimeSeries(In in) {
  const Interval step = Interval::Of(in.bytes(2));
  const int direction = CompareIntervals(step, {});
  if (direction == 0) return ZeroStep();
  const TimeZone zone = in.result.id == TypeId::kTimestampTz ? in.environment.zone() : TimeZone();
  return Generate([next = in.integer(0), last = in.integer(1), step, direction,
                   zone](auto& row) mutable -> Result<bool> {
    if (direction > 0 ? next > last : next < last) return false;
    row.push_back(Value::Int(next));
    WINNOW_ASSIGN(next, AddInterval(next, step, zone));
    return true;
  });
}

constexpr auto kSeriesRoutines = std::to_array<Routine>({
    {"generate_series", "int4 int4 -> int4", IntegerSeries},
    {"generate_series", "int4 int4 int4 -> int4", IntegerSeries},
    {"generate_series", "int8 int8 -> int8", IntegerSeries},
    {"generate_series", "int8 int8 int8 -> int8", IntegerSeries},
    {"generate_series", "numeric numeric -> numeric", NumericSeries},
    {"generate_series", "numeric numeric numeric -> numeric", NumericSeries},
    {"generate_series", "timestamp timestamp interval -> timestamp", TimeSeries},
    Routine{"generate_series", "timestamptz timestamptz interval -> timestamptz", TimeSeries}
        .Stable(),
});

}  // namespace

Family SeriesRoutines() { return kSeriesRoutines; }

}  // namespace winnow::pg::builtin
