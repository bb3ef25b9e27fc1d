#pragma once

#include <optional>
#include <vector>

#include "base/stop_signal.h"
#include "column/stripe_reader.h"
#include "expr/evaluator.h"

namespace winnow {

// A condition on one column, decided on that column as it is stored. Where a stripe has a
// dictionary, the condition is tested once for each entry, and the index says which blocks to
// skip. Where it lists its rows, an equality looks at only those that may match. It knows nothing
// of patches.
class StoredCondition {
 public:
  // What they are passed by reference must outlive them. The second is true where `condition`,
  // which `evaluator` computes, is `wanted`.
  StoredCondition(const Ranges& ranges, Type type);
  StoredCondition(const Expression& condition, Evaluator& evaluator, bool wanted,
                  const StopSignal& stop);

  // Clears bits in `mask` of a block's rows that fail, and says whether those were all that do.
  Result<bool> Narrow(const StripeReader& stripe, std::uint32_t block, Words mask);

 private:
  // What is known of the stripe that it was last used on.
  struct Verdict {
    const Stripe* stripe = nullptr;
    std::size_t rows_asked = 0;
    bool has_tried_entries = false;
    std::optional<Ranges> codes = {};  // Of the entries that pass.
    bool keeps_nulls = false;
    std::uint64_t blocks = ~std::uint64_t{0};             // A bit for each that may have one.
    std::optional<std::vector<std::uint32_t>> rows = {};  // That may pass, ascending.
  };

  void Seek(const Batch& values);
  Result<void> ListCandidates(const StripeReader& stripe);
  Result<void> TestEntries(const StripeReader& stripe);
  // Says whether any row is left.
  bool KeepCandidates(std::uint32_t block, Words mask) const;

  const Ranges* ranges_ = nullptr;
  Evaluator* evaluator_ = nullptr;
  bool wanted_ = true;
  const StopSignal* stop_ = nullptr;
  std::vector<std::uint16_t> sought_;  // The hashes of the only values that can pass, if known.
  Verdict verdict_;
};

}  // namespace winnow
