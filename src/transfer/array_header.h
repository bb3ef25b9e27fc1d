// The headers of the formats that hold one dense array: NumPy's npy, and MNIST's IDX.
#pragma once

#include <cstdint>
#include <vector>

#include "transfer/input_stream.h"
#include "transfer/number_type.h"

namespace winnow::transfer {

struct ArrayHeader {
  NumberType type;
  std::vector<std::uint64_t> shape;
  bool by_column = false;   // Fortran's order.
  std::uint64_t bytes = 0;  // Of the header itself.
};

// Whether a file that starts with these bytes is of that format.
inline constexpr std::size_t kMagicBytesMax = 6;
bool IsNpy(Bytes start);
bool IsIdx(Bytes start);

// Each leaves `input` at the first value.
Result<ArrayHeader> ReadNpyHeader(InputStream& input);
Result<ArrayHeader> ReadIdxHeader(InputStream& input);

}  // namespace winnow::transfer
