#pragma once

#include <vector>

#include "store/transaction.h"
#include "support/model.h"

namespace winnow {

// The tables that random statements use, create, rename and drop.
inline constexpr std::array<std::string_view, 3> kRandomTables = {"a", "b", "c"};

// Runs a statement that is drawn from `seed`: a few writes of rows, or a change of the catalog. It
// appends what they did to `effects`. Some fail by design, after they have written.
Result<void> WriteAtRandom(Transaction& transaction, std::uint64_t seed,
                           std::vector<Effect>& effects);

}  // namespace winnow
