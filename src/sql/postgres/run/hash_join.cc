#include "sql/postgres/run/hash_join.h"

#include "sql/postgres/run/lowering.h"

namespace winnow::pg::run {
namespace {

class HashJoin final : public Operator {
 public:
  HashJoin(const SharedScope& scope, std::vector<Slot> slots, HashJoinPlan plan, JoinKeys keys,
           std::vector<Expression> test)
      : Operator(scope, std::move(slots)),
        plan_(std::move(plan)),
        keys_(std::move(keys)),
        test_(std::move(test)) {}

  // So that EXPLAIN can show a look-up, whose plan depends on the keys.
  Result<void> LookUpFirst() {
    while (plan_.look_up && batch_.rows == 0 && has_more_) WINNOW_TRY(TakeBatch());
    return {};
  }

 private:
  Result<bool> Step(RowBatch& rows) override {
    JoinTable* const table = plan_.table.get();
    if (table != nullptr && !table->is_complete()) {
      WINNOW_TRY(table->Fill());
      return true;
    }
    if (!plan_.look_up && table->rows().size() == 0 && !plan_.keeps_probed) return false;
    if (row_ == batch_.rows) {
      if (!has_more_) return plan_.keeps_built && GiveUnmatched(rows);
      WINNOW_TRY(TakeBatch());
      if (batch_.rows == 0 || plan_.look_up) return true;
    }
    ListPairs();
    WINNOW_TRY(KeepMatches());
    if (!probed_rows_.empty()) GatherPairs(probed_rows_, built_rows_, rows);
    return has_more_ || row_ < batch_.rows || plan_.keeps_built;
  }

  Result<void> TakeBatch() {
    WINNOW_ASSIGN(has_more_, plan_.probed->Next(batch_));
    row_ = 0;
    if (batch_.rows == 0) return {};
    WINNOW_TRY(keys_.Evaluate(batch_, stop()));
    if (!plan_.look_up) return {};
    plan_.table = nullptr;
    WINNOW_ASSIGN(plan_.table, plan_.look_up(keys_.values()));
    return {};
  }

  // Those with equal keys. A pair with kNoRow ends the pairs of a probed row that is kept.
  void ListPairs() {
    const JoinTable& table = *plan_.table;
    const std::size_t pairs_max = table.rows().size() == 0 ? kStepRows : table.rows().step_rows();
    probed_rows_.clear();
    built_rows_.clear();
    while (row_ < batch_.rows && probed_rows_.size() < pairs_max) {
      if (!candidate_) {
        const std::optional<std::string_view> key = keys_.KeyOf(row_);
        candidate_ = key ? table.FirstWith(*key) : kNoRow;
      }
      if (*candidate_ != kNoRow || plan_.keeps_probed) {
        probed_rows_.push_back(row_);
        built_rows_.push_back(*candidate_);
      }
      if (*candidate_ == kNoRow) {
        candidate_.reset();
        ++row_;
      } else {
        candidate_ = table.After(*candidate_);
      }
    }
  }

  Result<void> KeepMatches() {
    RowBatch truth;
    if (!test_.empty()) {
      std::vector<std::uint32_t> probed;
      std::vector<std::uint32_t> built;
      for (std::size_t i = 0; i < built_rows_.size(); ++i) {
        if (built_rows_[i] == kNoRow) continue;
        probed.push_back(probed_rows_[i]);
        built.push_back(built_rows_[i]);
      }
      RowBatch pairs;
      GatherPairs(probed, built, pairs);
      if (pairs.rows != 0) WINNOW_TRY(test_.Evaluate(pairs, stop(), truth));
    }
    if (plan_.keeps_built) is_matched_.resize(plan_.table->rows().size());
    std::size_t kept = 0;
    for (std::size_t i = 0, tested = 0; i < built_rows_.size(); ++i) {
      if (built_rows_[i] == kNoRow) {
        if (std::exchange(has_matched_, false)) continue;
      } else {
        if (!test_.empty() && !IsTrueAt(*truth.columns[0], tested++)) continue;
        has_matched_ = true;
        if (plan_.keeps_built) is_matched_[built_rows_[i]] = true;
      }
      probed_rows_[kept] = probed_rows_[i];
      built_rows_[kept++] = built_rows_[i];
    }
    probed_rows_.resize(kept);
    built_rows_.resize(kept);
    return {};
  }

  void GatherPairs(std::span<const std::uint32_t> probed, std::span<const std::uint32_t> built,
                   RowBatch& rows) {
    probed_gatherer_.Gather(batch_.columns, probed, rows);
    built_gatherer_.Gather(plan_.table->rows().columns(), built, rows);
  }

  // Says whether there are more.
  bool GiveUnmatched(RowBatch& rows) {
    const RowStore& built = plan_.table->rows();
    is_matched_.resize(built.size());
    built_rows_.clear();
    for (; unmatched_ < built.size() && built_rows_.size() < built.step_rows(); ++unmatched_) {
      if (!is_matched_[unmatched_]) built_rows_.push_back(unmatched_);
    }
    const BatchMaker types(execution(), plan_.probed->layout());
    RowBatch none;
    types.Give(none);
    probed_rows_.assign(built_rows_.size(), kNoRow);
    probed_gatherer_.Gather(none.columns, probed_rows_, rows);
    built_gatherer_.Gather(built.columns(), built_rows_, rows);
    return unmatched_ < built.size();
  }

  [[nodiscard]] Explanation Describe(const Explainer& explainer) const override {
    const std::string_view way = plan_.look_up        ? "Lookup"
                                 : plan_.keys.empty() ? "Nested Loop"
                                                      : "Hash";
    const std::string_view kind = plan_.keeps_built ? " Full" : plan_.keeps_probed ? " Left" : "";
    Explanation own{fmt::format("{}{} Join", way, kind), {}, {plan_.probed->Explain()}};
    Conditions equalities;
    for (const JoinKey& key : plan_.keys) equalities.push_back(key.condition);
    if (!equalities.empty()) own.details.push_back("Join Cond: " + explainer.Print(equalities));
    if (!plan_.others.empty())
      own.details.push_back("Join Filter: " + explainer.Print(plan_.others));
    if (plan_.table != nullptr) own.inputs.push_back(plan_.table->source().Explain());
    return own;
  }

  HashJoinPlan plan_;
  JoinKeys keys_;
  Evaluators test_;
  RowBatch batch_;
  bool has_more_ = true;
  std::uint32_t row_ = 0;
  std::optional<std::uint32_t> candidate_;  // The next for `row_`, once that has been looked up.
  bool has_matched_ = false;
  std::vector<bool> is_matched_;
  std::uint32_t unmatched_ = 0;
  std::vector<std::uint32_t> probed_rows_;
  std::vector<std::uint32_t> built_rows_;
  Gatherer probed_gatherer_;
  Gatherer built_gatherer_;
};

}  // namespace

Result<JoinKeys> JoinKeys::Of(Scope& scope, std::span<const JoinKey> keys,
                              const Term* JoinKey::* side, std::span<const Slot> layout) {
  JoinKeys made;
  Lowerer lowerer(scope, layout);
  std::vector<Expression> values;
  for (const JoinKey& key : keys) {
    made.packer_.AddColumn(values.size(), ComparedType(key.probed->type, key.built->type));
    WINNOW_ASSIGN(values.emplace_back(), lowerer.Lower(*(key.*side)));
  }
  made.evaluators_ = Evaluators(std::move(values));
  return made;
}

std::optional<std::string_view> JoinKeys::KeyOf(std::size_t row) {
  for (const Batch* part : values_.columns) {
    if (part->nulls[row] != 0) return std::nullopt;
  }
  return packer_.Pack(values_.columns, row);
}

Result<std::unique_ptr<JoinTable>> JoinTable::Of(const SharedScope& scope, OwnedOperator source,
                                                 std::span<const JoinKey> keys) {
  WINNOW_ASSIGN(JoinKeys built, JoinKeys::Of(*scope, keys, &JoinKey::built, source->layout()));
  return std::make_unique<JoinTable>(scope, std::move(source), std::move(built));
}

JoinTable::JoinTable(const SharedScope& scope, OwnedOperator source, JoinKeys keys)
    : stop_(scope->execution().queries().stop),
      source_(std::move(source)),
      keys_(std::move(keys)),
      rows_(scope->execution(), source_->layout(), "the join"),
      numbers_(scope->execution(), "the join") {}

Result<void> JoinTable::Fill() {
  WINNOW_ASSIGN(const bool more, source_->Next(batch_));
  is_complete_ = !more;
  if (batch_.rows == 0) return {};
  WINNOW_TRY(keys_.Evaluate(batch_, stop_));
  for (std::size_t i = 0; i < batch_.rows; ++i) {
    const auto row = static_cast<std::uint32_t>(rows_.size());
    rows_.Add(batch_.columns, i);
    next_.push_back(kNoRow);
    const std::optional<std::string_view> key = keys_.KeyOf(i);
    if (!key) continue;
    const auto [number, is_new] = numbers_.Add(*key);
    if (is_new) {
      chains_.push_back({row, row});
    } else {
      next_[std::exchange(chains_[number].last, row)] = row;
    }
  }
  WINNOW_TRY(numbers_.Account());
  return rows_.Account(next_.capacity() * sizeof(kNoRow) + chains_.capacity() * sizeof(Chain));
}

Result<RowBatch> JoinTable::KeyValues() {
  if (rows_.size() == 0) return RowBatch();
  WINNOW_TRY(keys_.Evaluate({rows_.size(), rows_.columns()}, stop_));
  return keys_.values();
}

std::uint32_t JoinTable::FirstWith(std::string_view key) const {
  const std::optional<std::uint32_t> number = numbers_.Find(key);
  return number ? chains_[*number].first : kNoRow;
}

Result<OwnedOperator> OpenHashJoin(const SharedScope& scope, HashJoinPlan plan) {
  WINNOW_ASSIGN(JoinKeys keys,
                JoinKeys::Of(*scope, plan.keys, &JoinKey::probed, plan.probed->layout()));
  std::vector<Slot> layout = plan.probed->layout();
  layout.insert(layout.end(), plan.built_slots.begin(), plan.built_slots.end());
  std::vector<Expression> test;
  if (!plan.others.empty()) {
    WINNOW_ASSIGN(test.emplace_back(), Lowerer(*scope, layout).LowerAll(plan.others));
  }
  auto join = std::make_unique<HashJoin>(scope, std::move(layout), std::move(plan), std::move(keys),
                                         std::move(test));
  if (scope->execution().explainer() != nullptr) WINNOW_TRY(join->LookUpFirst());
  return join;
}

}  // namespace winnow::pg::run
