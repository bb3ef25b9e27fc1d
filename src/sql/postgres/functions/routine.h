// One overload of a function, an operator, an aggregate or a cast.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/stop_signal.h"
#include "sql/postgres/functions/signature.h"
#include "sql/postgres/types/datum.h"
#include "sql/postgres/types/environment.h"
#include "sql/postgres/types/type.h"

namespace winnow::pg {

class Accumulator;  // functions/aggregates.h

// No routine gives a longer value.
inline constexpr std::size_t kRoutineResultBytesMax = std::size_t{64} << 20;

// What one call site keeps from row to row, such as a compiled pattern. Each thread has its own.
class Scratch {
 public:
  // A call site always asks for the same type.
  template <class T>
  T& Get() {
    if (state_ == nullptr) state_ = std::make_shared<T>();
    return *static_cast<T*>(state_.get());
  }

 private:
  std::shared_ptr<void> state_;
};

// What a routine is called with.
struct Invocation {
  std::span<const Datum> arguments;
  std::span<const SqlType> types;  // Of the arguments, once they have been cast.
  SqlType result;
  Environment& environment;
  Scratch& scratch;
  const StopSignal* stop = nullptr;

  [[nodiscard]] std::size_t size() const { return arguments.size(); }
  [[nodiscard]] bool is_null(std::size_t i) const { return arguments[i].is_null; }
  [[nodiscard]] std::int64_t integer(std::size_t i) const { return arguments[i].integer; }
  [[nodiscard]] double real(std::size_t i) const { return arguments[i].real; }
  [[nodiscard]] std::string_view bytes(std::size_t i) const { return arguments[i].bytes; }
  [[nodiscard]] Result<void> CheckStop() const {
    return stop == nullptr ? Result<void>() : stop->Check();
  }
};

// The rows of one call of a set-returning function. It keeps nothing of the Invocation.
class RowSource {
 public:
  virtual ~RowSource() = default;

  // Appends at most `rows_max` rows to `values`, column after column for each, and says how many.
  // 0 is the end.
  virtual Result<std::size_t> Next(std::size_t rows_max, std::vector<Value>& values) = 0;
};

// Gives `values`, which hold `columns` for each row.
std::unique_ptr<RowSource> RowSourceOf(std::vector<Value> values, std::size_t columns = 1);

enum class Volatility : std::uint8_t {
  kImmutable,  // May be folded when a statement is bound, and may run on any thread.
  kStable,     // The same throughout a statement.
  kVolatile,
};

// What a planner may know of a routine.
enum class Meaning : std::uint8_t {
  kNone,
  // The two sides have one type, or are both integers, or both floats. So Compare() and
  // AppendOrderKey() of the wider type suit both.
  kEqual,
  kNotEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  // Operators and functions alike, of vector, halfvec, sparsevec or bit.
  kL2Distance,
  kNegatedInnerProduct,
  kInnerProduct,
  kCosineDistance,
  kL1Distance,
  kHammingDistance,
  kJaccardDistance,
  kSubtract,    // Of numbers.
  kNegate,      // Likewise.
  kTextMatch,   // tsvector @@ tsquery, either way round.
  kRank,        // ts_rank and ts_rank_cd of ([weights,] tsvector, tsquery [, normalization]).
  kToTsvector,  // Of ([regconfig,] text).
  kJsonField,   // json or jsonb -> text.
  kJsonText,    // json or jsonb ->> text.
  kRelabel,     // A cast that changes no held value, and cannot fail.
  kCast,        // Any other.
};

struct RoutineColumn {
  std::string_view name;
  SqlType type;
};

struct Routine {
  // The value is NULL, or has the type that HeldAs(result) gives.
  using Scalar = Result<Value> (*)(const Invocation&);
  using Rows = Result<std::unique_ptr<RowSource>> (*)(const Invocation&);
  // It is given the types and the environment, which must outlive it, and no arguments.
  using Aggregate = std::unique_ptr<Accumulator> (*)(const Invocation&);

  constexpr Routine() = default;
  constexpr Routine(std::string_view called, const Signature& types, Scalar body,
                    Meaning means = Meaning::kNone)
      : name(called), signature(types), scalar(body), meaning(means) {}
  constexpr Routine(std::string_view called, const Signature& types, Rows body,
                    std::span<const RoutineColumn> named = {})
      : name(called), signature(types), rows(body), columns(named) {}
  constexpr Routine(std::string_view called, const Signature& types, Aggregate body)
      : name(called), signature(types), aggregate(body), is_strict(false) {}

  // For tables: Routine{"now", "-> timestamptz", Now}.Stable().
  [[nodiscard]] constexpr Routine Stable() const { return With(Volatility::kStable, is_strict); }
  [[nodiscard]] constexpr Routine Volatile() const {
    return With(Volatility::kVolatile, is_strict);
  }
  [[nodiscard]] constexpr Routine TakingNulls() const { return With(volatility, false); }
  [[nodiscard]] constexpr Routine Comparing() const {
    Routine changed = *this;
    changed.needs_order = true;
    return changed;
  }
  // The same for another type.
  [[nodiscard]] constexpr Routine Replacing(TypeId from, TypeId to) const {
    Routine changed = *this;
    for (TypePattern& parameter : changed.signature.parameters) {
      if (parameter.id == from) parameter.id = to;
    }
    if (signature.result.id == from) changed.signature.result.id = to;
    return changed;
  }

  std::string_view name;
  Signature signature;
  // One of these three is set.
  Scalar scalar = nullptr;
  Rows rows = nullptr;
  Aggregate aggregate = nullptr;
  // Of `rows`, if they have names of their own. Otherwise there is one, of the result's type.
  std::span<const RoutineColumn> columns;
  Meaning meaning = Meaning::kNone;
  Volatility volatility = Volatility::kImmutable;
  // If an argument is NULL the caller does not call it, and takes NULL, or no rows.
  bool is_strict = true;
  bool needs_order = false;  // Of the type that T stands for.

 private:
  [[nodiscard]] constexpr Routine With(Volatility varies, bool strict) const {
    Routine changed = *this;
    changed.volatility = varies;
    changed.is_strict = strict;
    return changed;
  }
};

}  // namespace winnow::pg
