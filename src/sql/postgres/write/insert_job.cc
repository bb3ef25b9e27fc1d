#include <optional>

#include "sql/postgres/types/errors.h"
#include "sql/postgres/write/modification_job.h"

namespace winnow::pg {
namespace {

class InsertJob final : public ModificationJob {
 public:
  using ModificationJob::ModificationJob;

 private:
  // A row that ON CONFLICT is to update.
  struct Upsert {
    TargetRow old;
    TargetRow revised;
  };

  Result<void> Plan() override {
    const std::optional<ConflictAction>& action = modification().on_conflict;
    if (!action) return {};
    action_ = &*action;
    notes_keys_ = action->updates || context().isolation() == Isolation::kRepeatableRead;
    if (action->condition) {
      WINNOW_ASSIGN(condition_, Compile(*action->condition));
    }
    for (const ColumnValue& assignment : action->assignments) {
      target().Want(assignment.column);
      std::optional<RowEvaluator>& evaluator = assignments_.emplace_back();
      if (!assignment.value) continue;
      WINNOW_ASSIGN(evaluator, Compile(*assignment.value));
    }
    return {};
  }

  Result<void> WriteRow(Row& source, std::size_t /*i*/) override {
    if (!proposed_) {
      WINNOW_ASSIGN(proposed_, Propose(source));
    }
    WINNOW_TRY(Place(*proposed_, source));
    proposed_.reset();
    upsert_.reset();
    return {};
  }

  Result<TargetRow> Propose(Row& source) {
    Row values(definition().columns.size());
    given_.assign(values.size(), false);
    for (const Feed& feed : feeds()) {
      std::optional<Value> value = TakeValue(feed, source);
      given_[feed.column] = value.has_value();
      if (value) values[feed.column] = std::move(*value);
    }
    WINNOW_TRY(FillDefaults(values, given_));
    return target().Prepare(std::move(values));
  }

  Result<void> Place(TargetRow& row, const Row& source) {
    for (std::size_t i = 0; action_ != nullptr && i < action_->arbiters.size(); ++i) {
      WINNOW_ASSIGN(const std::optional<Value> holder,
                    target().FindHolder(action_->arbiters[i], row, action_->updates));
      if (!holder) continue;
      WINNOW_TRY(CheckUnchanged(*holder));
      return action_->updates ? UpdateHolder(*holder, row, source) : Result<void>();
    }
    WINNOW_TRY(target().Claim(row, nullptr));
    if (notes_keys_) WINNOW_TRY(NoteWritten(row.key));
    WINNOW_TRY(Report(row.values, source));
    return target().Insert(std::move(row));
  }

  Result<void> UpdateHolder(const Value& key, TargetRow& proposed, const Row& source) {
    if (WasWritten(key)) {
      return Raise({.state = "21000",
                    .hint = "Ensure that no rows proposed for insertion within the same command "
                            "have duplicate constrained values."},
                   "ON CONFLICT DO UPDATE command cannot affect row a second time");
    }
    if (!upsert_ || upsert_->old.key != key) {
      WINNOW_ASSIGN(upsert_, Resolve(key, proposed));
    }
    if (!upsert_) return {};
    auto& [old, revised] = *upsert_;
    WINNOW_TRY(target().Claim(revised, &old));
    WINNOW_TRY(NoteWritten(revised.key));
    WINNOW_TRY(Report(revised.values, source));
    return target().Update(old, std::move(revised));
  }

  // Unset if the row is to stay as it is.
  Result<std::optional<Upsert>> Resolve(const Value& key, TargetRow& proposed) {
    WINNOW_ASSIGN(std::optional<TargetRow> old, target().LockRow(key));
    if (!old) return std::nullopt;
    const auto exchange = [&](Row& existing) {
      Lend(modification().row, existing);
      Lend(action_->excluded, proposed.values);
    };
    exchange(old->values);
    WINNOW_ASSIGN(std::optional<std::vector<Assignment>> changes, ComputeChanges());
    exchange(old->values);
    if (!changes) return std::nullopt;
    WINNOW_ASSIGN(TargetRow revised, target().Revise(*old, std::move(*changes)));
    return Upsert{std::move(*old), std::move(revised)};
  }

  Result<std::optional<std::vector<Assignment>>> ComputeChanges() {
    if (condition_) {
      WINNOW_ASSIGN(const Value verdict, condition_->Evaluate(slots()));
      if (verdict != Value::Bool(true)) return std::nullopt;
    }
    std::vector<Assignment> changes;
    for (std::optional<RowEvaluator>& evaluator : assignments_) {
      const std::size_t column = action_->assignments[changes.size()].column;
      WINNOW_ASSIGN(Value value,
                    evaluator ? evaluator->Evaluate(slots()) : target().DefaultOf(column));
      changes.push_back({column, std::move(value)});
    }
    return changes;
  }

  const ConflictAction* action_ = nullptr;
  bool notes_keys_ = false;
  std::optional<RowEvaluator> condition_;
  std::vector<std::optional<RowEvaluator>> assignments_;  // Unset for DEFAULT.
  ColumnSet given_;
  // These two are kept while a row waits for a lock, so that nothing volatile is computed twice.
  std::optional<TargetRow> proposed_;
  std::optional<Upsert> upsert_;
};

}  // namespace

std::unique_ptr<Job> NewInsertJob(std::shared_ptr<const Bound> bound, std::vector<Value> parameters,
                                  Context& context) {
  return std::make_unique<InsertJob>(std::move(bound), std::move(parameters), context);
}

}  // namespace winnow::pg
