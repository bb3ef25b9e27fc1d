// What a caller hands to Database::Import.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "winnow/result.h"

namespace winnow {

// Vectors of one dimension, read once from first to last. Calls come one at a time, though not
// always from the same thread.
class VectorSource {
 public:
  virtual ~VectorSource() = default;

  // What error messages call this source, such as its file name.
  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual std::size_t dimension() const = 0;
  // Used only to report progress.
  [[nodiscard]] virtual std::optional<std::uint64_t> expected_rows() const { return std::nullopt; }

  // Puts whole vectors at the start of `values` and returns how many: 0 only at the end.
  virtual Result<std::size_t> Read(std::span<float> values) = 0;
};

// Told how far a stage has come. `total` is 0 when it is not known. Calls come one at a time.
using Progress =
    std::function<void(std::string_view stage, std::uint64_t done, std::uint64_t total)>;

// The rows that an import added have the ids first_id, first_id + 1, ...
struct ImportedRows {
  std::int64_t first_id = 0;
  std::uint64_t count = 0;
  std::uint64_t index_bytes = 0;  // Of their codes and graphs, which searches keep in memory.
  std::string codes;              // The last of their codes in words, for people to read.
};

}  // namespace winnow
