// The choices that shape an index and a search. docs/vector-search.md explains each.
#pragma once

#include <cstdint>
#include <optional>

namespace winnow {

// Smaller distances are nearer under every metric.
enum class Metric : std::uint8_t {
  kL2,            // The squared Euclidean distance.
  kInnerProduct,  // The negated inner product.
  kCosine,        // 1 - cosine. A zero vector is at 1 from everything.
};

// The codes that a search walks on. A named width keeps every dimension.
enum class Quantization : std::uint8_t {
  kAuto,  // Chosen from the data, and checked by recall on a sample.
  k1Bit,
  k4Bit,
  k8Bit,
  kNone,  // The floats themselves.
};

// Fixed when a table is made. What is left unset is the table's value, or the default for a new
// table; a value that contradicts an existing table is an error.
struct IndexOptions {
  std::optional<Metric> metric;
  std::optional<Quantization> quantization;
  std::optional<std::uint32_t> m;                // A node has up to 2 m edges.
  std::optional<std::uint32_t> ef_construction;  // More is slower, and builds a better graph.
};

struct SearchOptions {
  std::uint32_t k = 10;
  // The effort, as the width of a beam: more is slower and finds more. An easy query stops sooner,
  // and a hard one goes further. It may be less than k. Unset, it is 80 + 2 k.
  std::optional<std::uint32_t> ef = std::nullopt;
  // Up to oversampling x k candidates are rescored against their raw vectors. Unset, it is 3, and
  // more for a query that needs it.
  std::optional<double> oversampling = std::nullopt;
  // If false, raw vectors are not read and distances are estimates.
  bool rescore = true;
  // The true nearest rows, as a scan of every raw vector would give. Needs `rescore`.
  bool exact = false;
};

}  // namespace winnow
