// The stages that decide which rows a query gives, and in what order.
#pragma once

#include <memory>

#include "query/cursor.h"
#include "query/derived_inputs.h"
#include "query/matcher.h"

namespace winnow {

class RowSource {
 public:
  virtual ~RowSource() = default;
  // Does a bounded piece of work, and appends the rows that it completes, which may be none. If the
  // source has an order, those are at most `wanted`. Returns whether to call again.
  virtual Result<bool> Next(std::size_t wanted, Rows& rows) = 0;
  // How many rows it would give with no limit, if it knows better than a count of those that it
  // gave.
  [[nodiscard]] virtual std::optional<MatchCount> total() const { return std::nullopt; }
};

// Whatever these are passed by reference must outlive them.

// In no order: a block at a time.
std::unique_ptr<RowSource> ScanRows(Matcher& matcher);
std::unique_ptr<RowSource> ScanRowsByKey(Matcher& matcher);

// Nearest first. `conditions` are those that need the distance, which `matcher` leaves out.
// It leaves the distances of its rows in `distances`, where `inputs` must find them.
std::unique_ptr<RowSource> SearchRows(Matcher& matcher, const KnnClause& knn,
                                      std::vector<const Expression*> conditions, RowInputs& inputs,
                                      RowScores& distances, const QueryContext& context);

struct BestRows {
  std::size_t count;
  bool keeps_ties;  // All that tie with the last are needed, and not only those of the least keys.
};

// By address: rows among which are the best of `text` that pass the rest of `matcher`. It leaves
// their scores in `weights`.
std::unique_ptr<RowSource> BestTextRows(Matcher& matcher, TableText& text, BestRows wanted,
                                        RowScores& weights, const MemoryBudget& memory);

struct FusionLeg {
  std::unique_ptr<RowSource> rows;  // Best first.
  double weight;
};

// By address. It leaves the scores in `derived`, and the least of the distances that the legs
// leave.
std::unique_ptr<RowSource> FuseRows(std::vector<FusionLeg> legs, double rank_constant,
                                    DerivedInputs& derived, const MemoryBudget& memory);

// Those of `source` that pass, in its order.
std::unique_ptr<RowSource> FilterRows(std::unique_ptr<RowSource> source,
                                      std::span<const Expression* const> conditions,
                                      RowInputs& inputs);
// Removes the rows for which `condition` is not true.
Result<void> KeepWhere(Evaluator& condition, RowInputs& inputs, Rows& rows);

// The first `limit` rows of `source` under `order`, with ties by key.
std::unique_ptr<RowSource> SortRows(std::unique_ptr<RowSource> source, const Schema& schema,
                                    std::span<const SortKey> order, std::uint64_t limit,
                                    RowInputs& inputs, const MemoryBudget& memory);
// The same under `scores`, highest first. `source` gives some of their rows, in their order.
std::unique_ptr<RowSource> RankRows(std::unique_ptr<RowSource> source, const TableView& table,
                                    const RowScores& scores, std::uint64_t limit, RowInputs& inputs,
                                    const MemoryBudget& memory);

}  // namespace winnow
