#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace winnow::transfer {

// How a file stores each value.
struct NumberType {
  enum class Kind : std::uint8_t { kFloat, kSigned, kUnsigned };

  Kind kind = Kind::kFloat;
  std::size_t bytes = 4;
  bool big_endian = false;

  // Floats of 2, 4 or 8 bytes, and integers of 1 to 8.
  [[nodiscard]] bool supported() const;

  // Fills `values` with the nearest floats. `stored` may be left in the other byte order.
  void ToFloats(std::byte* stored, std::span<float> values) const;
};

}  // namespace winnow::transfer
