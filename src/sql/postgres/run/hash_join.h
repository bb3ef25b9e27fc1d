// A join keeps the rows of one side, the built one, by their keys, and streams the other past them.
// With no keys it is a nested loop.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "sql/postgres/run/row_store.h"
#include "sql/postgres/run/terms.h"

namespace winnow::pg::run {

// An equality between the sides.
struct JoinKey {
  const Term* condition;
  const Term* probed;
  const Term* built;
};

// Computes the keys of one side.
class JoinKeys {
 public:
  static Result<JoinKeys> Of(Scope& scope, std::span<const JoinKey> keys,
                             const Term* JoinKey::* side, std::span<const Slot> layout);

  // `rows` is not empty.
  Result<void> Evaluate(const RowBatch& rows, const StopSignal& stop) {
    return evaluators_.Evaluate(rows, stop, values_);
  }
  [[nodiscard]] const RowBatch& values() const { return values_; }
  // Nothing if a part of it is NULL. Valid until the next call.
  std::optional<std::string_view> KeyOf(std::size_t row);

 private:
  Evaluators evaluators_;
  KeyPacker packer_;
  RowBatch values_;
};

// The built side.
class JoinTable {
 public:
  static Result<std::unique_ptr<JoinTable>> Of(const SharedScope& scope, OwnedOperator source,
                                               std::span<const JoinKey> keys);
  JoinTable(const SharedScope& scope, OwnedOperator source, JoinKeys keys);

  // Takes a step of the source.
  Result<void> Fill();
  [[nodiscard]] bool is_complete() const { return is_complete_; }
  [[nodiscard]] const Operator& source() const { return *source_; }
  [[nodiscard]] const RowStore& rows() const { return rows_; }
  // A column for each key, with a value for each row. Valid until the next call.
  Result<RowBatch> KeyValues();

  // The rows with a key, in the order in which they came, and then kNoRow.
  [[nodiscard]] std::uint32_t FirstWith(std::string_view key) const;
  [[nodiscard]] std::uint32_t After(std::uint32_t row) const { return next_[row]; }

 private:
  struct Chain {
    std::uint32_t first;
    std::uint32_t last;
  };

  const StopSignal& stop_;
  OwnedOperator source_;
  JoinKeys keys_;
  RowStore rows_;
  KeyNumbers numbers_;
  std::vector<Chain> chains_;
  std::vector<std::uint32_t> next_;
  RowBatch batch_;
  bool is_complete_ = false;
};

struct HashJoinPlan {
  OwnedOperator probed;
  std::vector<Slot> built_slots;
  std::vector<JoinKey> keys;
  Conditions others;
  bool keeps_probed = false;  // Those that match nothing, with NULLs.
  bool keeps_built = false;
  // It need not be complete.
  std::unique_ptr<JoinTable> table = {};
  // Or this gives a new one for each batch of the probed side, from the batch's keys.
  std::function<Result<std::unique_ptr<JoinTable>>(const RowBatch&)> look_up = {};
};

// Its layout is that of the probed side, whose order it keeps, and then that of the built side.
Result<OwnedOperator> OpenHashJoin(const SharedScope& scope, HashJoinPlan plan);

}  // namespace winnow::pg::run
