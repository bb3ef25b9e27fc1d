#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "expr/batch.h"
#include "expr/value.h"

namespace winnow::pg {

// A value that lies elsewhere, of a type that its user knows. The member that counts is the one
// that the type's Holding names.
struct Datum {
  bool is_null = true;
  std::int64_t integer = 0;
  double real = 0;
  std::string_view bytes = {};  // Not aligned.

  static Datum Of(const Value& value) {
    return {value.is_null(), value.integer(), value.real(), value.bytes()};
  }

  static Datum Of(const Batch& batch, std::size_t row) {
    if (batch.nulls[row] != 0) return {};
    const Holding holding = HoldingOf(batch.type);
    if (holding == Holding::kInteger) return {false, batch.integers[row]};
    if (holding == Holding::kReal) return {false, 0, batch.reals[row]};
    return {false, 0, 0, batch.bytes[row]};
  }

  [[nodiscard]] Value Copy(Type held) const {
    if (is_null) return {};
    const Holding holding = HoldingOf(held);
    if (holding == Holding::kInteger) return Value::OfInteger(held, integer);
    if (holding == Holding::kReal) return Value::OfReal(held, real);
    return Value::OfBytes(held, std::string(bytes));
  }
};

}  // namespace winnow::pg
