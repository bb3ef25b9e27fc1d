#include <algorithm>
#include <optional>

#include "sql/postgres/write/modification_job.h"

namespace winnow::pg {
namespace {

// Whether one row of the target may come more than once.
bool MultipliesRows(const Relation& relation) {
  return std::holds_alternative<plan::Join>(relation.step) ||
         std::holds_alternative<plan::Expand>(relation.step) ||
         std::ranges::any_of(relation.inputs, MultipliesRows);
}

// Makes the scan of the target give just that row.
void ReplaceTargetScan(Relation& relation, const Bound& bound, const TargetRow& row) {
  for (Relation& input : relation.inputs) ReplaceTargetScan(input, bound, row);
  const auto* scan = std::get_if<plan::Scan>(&relation.step);
  if (scan == nullptr || !scan->key) return;
  plan::Values values;
  const auto add = [&](Slot slot, const Value& value) {
    if (std::ranges::find(values.slots, slot) != values.slots.end()) return;
    values.slots.push_back(slot);
    values.cells.push_back({.type = bound.slot_types[slot], .value = value});
  };
  for (Slot i = 0; i < row.values.size(); ++i) add(scan->first + i, row.values[i]);
  add(*scan->key, row.key);
  relation.step = std::move(values);
}

// UPDATE and DELETE. The source finds rows in the snapshot. Each is then locked, and if a value
// that the source reads has changed, the source is run again on the newest row alone.
class ChangeJob final : public ModificationJob {
 public:
  using ModificationJob::ModificationJob;

 private:
  Result<void> Plan() override {
    key_ = Ask(modification().key);
    for (const std::size_t column : ColumnsOfSource()) {
      target().Want(column);
      seen_.emplace_back(column, Ask(modification().row + static_cast<Slot>(column)));
    }
    notes_keys_ = MultipliesRows(bound().relation);
    for (const Feed& feed : feeds()) {
      target().Want(feed.column);
      notes_keys_ |= feed.column == definition().key;
    }
    if (const std::optional<std::size_t> key = definition().key) {
      notes_keys_ |= !definition().columns[*key].generated_text.empty();
    }
    return {};
  }

  Result<void> WriteRow(Row& source, std::size_t /*i*/) override {
    if (!old_) {
      WINNOW_ASSIGN(old_, LockAndJudge(source));
    }
    if (!old_) return {};
    if (notes_keys_) WINNOW_TRY(NoteWritten(old_->key));
    if (modification().kind == Modification::Kind::kDelete) {
      WINNOW_TRY(target().Delete(*old_));
      WINNOW_TRY(Report(old_->values, source));
    } else {
      WINNOW_TRY(Update(*old_, source));
    }
    old_.reset();
    return {};
  }

  // Unset if the row is to be left alone.
  Result<std::optional<TargetRow>> LockAndJudge(Row& source) {
    const Value key = source[key_];
    if (WasWritten(key)) return std::nullopt;
    WINNOW_ASSIGN(std::optional<TargetRow> row, target().LockRow(key));
    WINNOW_TRY(CheckUnchanged(key));
    if (!row) return std::nullopt;
    const Row& newest = row->values;
    const auto is_same = [&](const auto& seen) {
      return newest[seen.first] == source[seen.second];
    };
    if (std::ranges::all_of(seen_, is_same)) return row;

    Relation again = bound().relation;
    ReplaceTargetScan(again, bound(), *row);
    WINNOW_ASSIGN(std::optional<Row> judged, FirstRowOf(again));
    if (!judged) return std::nullopt;
    source = std::move(*judged);
    return row;
  }

  Result<void> Update(const TargetRow& old, Row& source) {
    if (!revised_) {
      std::vector<Assignment> changes;
      for (const Feed& feed : feeds()) {
        std::optional<Value> given = TakeValue(feed, source);
        WINNOW_ASSIGN(Value value,
                      given ? Result<Value>(std::move(*given)) : target().DefaultOf(feed.column));
        changes.push_back({feed.column, std::move(value)});
      }
      WINNOW_ASSIGN(revised_, target().Revise(old, std::move(changes)));
    }
    WINNOW_TRY(target().Claim(*revised_, &old));
    if (notes_keys_) WINNOW_TRY(NoteWritten(revised_->key));
    WINNOW_TRY(Report(revised_->values, source));
    WINNOW_TRY(target().Update(old, std::move(*revised_)));
    revised_.reset();
    return {};
  }

  std::size_t key_ = 0;
  // Each column that the source reads, and where its rows have the value that it read.
  std::vector<std::pair<std::size_t, std::size_t>> seen_;
  bool notes_keys_ = false;
  // These two are kept while a row waits for a lock.
  std::optional<TargetRow> old_;
  std::optional<TargetRow> revised_;
};

}  // namespace

std::unique_ptr<Job> NewChangeJob(std::shared_ptr<const Bound> bound, std::vector<Value> parameters,
                                  Context& context) {
  return std::make_unique<ChangeJob>(std::move(bound), std::move(parameters), context);
}

}  // namespace winnow::pg
