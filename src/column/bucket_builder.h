#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "column/ordinal.h"
#include "expr/batch.h"

namespace winnow {

// Of an integer or a string that is not NULL. Strings that differ only in the case of ASCII letters
// have the same, so one index serves both collations.
std::uint16_t BucketHash(const Batch& values, std::size_t i, std::string& scratch);

// Lists the rows of one stripe of a column by their hashes.
class BucketBuilder {
 public:
  struct Lists {
    std::vector<std::int64_t> starts;  // As in Stripe.
    std::vector<std::int64_t> rows;
  };

  void Add(const Batch& block);
  // Empty where they would not repay their size: for other types, for long strings, and if zone
  // maps or a short scan find a value as well.
  [[nodiscard]] Lists Finish() const;

 private:
  static constexpr Range kNoZone = {std::numeric_limits<std::int64_t>::max(),
                                    std::numeric_limits<std::int64_t>::min()};

  std::vector<std::uint16_t> hashes_;  // For each row.
  std::vector<bool> nulls_;
  bool is_hopeless_ = false;
  Range zone_ = kNoZone;
  double block_spans_ = 0;  // The sum of the lengths of the blocks' zones.
};

}  // namespace winnow
