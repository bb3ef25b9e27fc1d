#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/result.h"
#include "winnow/options.h"

namespace winnow {

inline constexpr std::uint32_t kMMin = 2;
inline constexpr std::uint32_t kMMax = 128;
inline constexpr std::uint32_t kEfConstructionMax = 4096;

// How a column of vectors is searched.
struct VectorIndex {
  std::uint32_t dimension = 0;
  Metric metric = Metric::kL2;
  Quantization quantization = Quantization::kAuto;
  std::uint32_t m = 16;
  std::uint32_t ef_construction = 80;
  bool has_graph = true;  // Without one, every search scans the codes.
  // A change of the schema that raises it may change all but the dimension and the quantization.
  // Background work then builds the graphs anew, and the codes too if the metric is another. While
  // any codes are of another metric, searches are exact.
  std::uint32_t generation = 0;

  friend bool operator==(const VectorIndex&, const VectorIndex&) = default;
};

// Fails, naming the limit, if a value is out of range.
Result<void> CheckVectorIndex(const VectorIndex& index);

// The index under which vectors of `dimension` are imported: the defaults, changed by `options`,
// for a new table; or `existing`, if nothing contradicts it.
Result<VectorIndex> ResolveVectorIndex(const std::optional<VectorIndex>& existing,
                                       std::size_t dimension, const IndexOptions& options);

// As users spell them.
std::string_view NameOf(Metric metric);
std::string_view NameOf(Quantization quantization);

}  // namespace winnow
