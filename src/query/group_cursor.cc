#include "query/group_cursor.h"

#include <algorithm>

#include "expr/collation.h"
#include "query/batch_pace.h"
#include "query/crew.h"
#include "query/group_merger.h"
#include "query/group_scanner.h"
#include "query/sort_keys.h"

namespace winnow {
namespace {

// A grouping takes half of what the budget has free, and spills beyond that.
constexpr std::size_t kGroupRoomBytesMin = std::size_t{256} << 10;
constexpr std::size_t kThreadRoomBytesMin = std::size_t{1} << 20;
constexpr std::size_t kEvaluatedValueBytes = 17;
// Batches of wide rows are short, so that a door holds little for a slow reader.
constexpr std::size_t kSkipStepRows = 32768;

class GroupCursor final : public Cursor {
 public:
  GroupCursor(TableView table, Query query, QueryContext context)
      : table_(std::move(table)),
        query_(std::move(query)),
        context_(std::move(context)),
        memory_(context_.memory, MemoryUse::kQueries),
        to_skip_(query_.offset),
        to_give_(query_.limit.value_or(std::numeric_limits<std::uint64_t>::max())) {
    StartProfile(table_, profile_);
    StartProfile(table_, scanned_);
  }
  ~GroupCursor() override { AddToTally(profile_, context_.tally); }

  Result<void> Open() {
    WINNOW_ASSIGN(GroupPlan plan, GroupPlan::Of(table_.schema(), query_));
    plan_.emplace(std::move(plan));
    WINNOW_ASSIGN(selections_.emplace_back(), Selection::Open(table_, query_, context_));
    rows_.emplace(*query_.grouping, selections_[0]->inputs());
    if (query_.grouping->having) having_.emplace(*query_.grouping->having);
    for (const SortKey& key : query_.order) order_.emplace_back(key.value);
    for (const Expression& output : query_.outputs) outputs_.emplace_back(output);
    return {};
  }

  Result<bool> Next(RowBatch& rows) override {
    rows.rows = 0;
    rows.columns.clear();
    WINNOW_TRY(context_.stop.Check());
    if (phase_ == Phase::kStart) WINNOW_TRY(StartScan());
    if (phase_ == Phase::kScan) {
      WINNOW_TRY(Scan());
      return true;
    }
    if (phase_ == Phase::kMerge) WINNOW_TRY(Merge());
    if (phase_ == Phase::kGive) WINNOW_TRY(Give(rows));
    MoveWork(selections_[0]->profile(), profile_);
    return phase_ != Phase::kEnded;
  }

  [[nodiscard]] const QueryProfile& profile() const override { return profile_; }
  [[nodiscard]] MatchCount matches() const override { return {matches_, phase_ >= Phase::kGive}; }
  [[nodiscard]] std::vector<KeywordCount> keywords() const override {
    return selections_[0]->keywords();
  }

 private:
  enum class Phase : std::uint8_t { kStart, kScan, kMerge, kGive, kEnded };

  Result<void> StartScan() {
    room_bytes_ = std::max(context_.memory.room() / 2, kGroupRoomBytesMin);
    const std::size_t scratch = plan_->expression_nodes * kEvaluatedValueBytes *
                                std::min<std::uint64_t>(table_.live_rows(), kBlockRows);
    Selection& selection = *selections_[0];
    std::size_t threads = 1;
    if (!selection.is_searched() && !selection.matcher().has_keys()) {
      morsels_.emplace(table_, *plan_);
      const bool only_counts = plan_->weighs_rows && plan_->inputs.empty() && selection.keeps_all();
      if (context_.helpers != nullptr && !only_counts) {
        threads = std::min({context_.threads, morsels_->threads_max(),
                            room_bytes_ / (kThreadRoomBytesMin + 2 * scratch)});
      }
      if (context_.threads_max != 0) threads = std::min(threads, context_.threads_max);
      threads = std::max<std::size_t>(threads, 1);
    }
    WINNOW_TRY(memory_.Resize(threads * scratch, "the query"));
    while (selections_.size() < threads) selections_.push_back(selection.Fork());
    for (const std::unique_ptr<Selection>& rows : selections_) {
      scanners_.push_back(std::make_unique<GroupScanner>(
          table_, *plan_, *rows, morsels_ ? &*morsels_ : nullptr, context_, room_bytes_ / threads));
    }
    crew_.emplace(threads, context_.helpers, [this](std::size_t job) {
      Result<bool> more = scanners_[job]->Step();
      const std::scoped_lock lock(scanned_mutex_);
      MoveWork(selections_[job]->profile(), scanned_);
      return more;
    });
    phase_ = Phase::kScan;
    return {};
  }

  Result<void> Scan() {
    WINNOW_ASSIGN(const bool more, crew_->Advance());
    {
      const std::scoped_lock lock(scanned_mutex_);
      MoveWork(scanned_, profile_);
    }
    if (more) return {};
    crew_.reset();
    RecordSorter& records = scanners_[0]->records();
    for (; scanners_.size() > 1; scanners_.pop_back()) records.Adopt(scanners_.back()->records());
    merger_.emplace(*plan_, records, context_.memory);
    results_.emplace(context_, room_bytes_ / 2, to_give_ + std::min(to_skip_, ~to_give_));
    phase_ = Phase::kMerge;
    return {};
  }

  Result<void> Merge() {
    if (RecordSorter& records = scanners_[0]->records(); records.is_busy()) return records.Work();
    if (results_->is_busy()) return results_->Work();
    rows_->Clear();
    WINNOW_ASSIGN(const bool more, merger_->Next(*rows_));
    if (having_ && rows_->rows() != 0) {
      WINNOW_ASSIGN(const Batch* truth, having_->Evaluate(*rows_));
      rows_->Keep(*truth);
    }
    matches_ += rows_->rows();
    if (rows_->rows() != 0) WINNOW_TRY(AddResults());
    if (more) return {};
    merger_.reset();
    scanners_.clear();
    results_->Close();
    phase_ = Phase::kGive;
    return {};
  }

  // Under the query's order, then that of the groups' keys, and then that within a group.
  Result<void> AddResults() {
    const std::vector<GroupKey>& keys = query_.grouping->keys;
    std::vector<const Batch*> values;
    for (Evaluator& key : order_) {
      WINNOW_ASSIGN(values.emplace_back(), key.Evaluate(*rows_));
    }
    std::vector<Batch> folded(keys.size());
    for (std::size_t k = 0; k < keys.size(); ++k) {
      WINNOW_ASSIGN(values.emplace_back(), rows_->Get(kFirstGroupInput + k));
      if (CollationFor(keys[k].type(), keys[k].collation) == Collation::kBinary) continue;
      Fold(*values.back(), folded[k]);
      values.back() = &folded[k];
    }
    const SortKey ascending;
    std::string packed;
    for (std::size_t row = 0; row < rows_->rows(); ++row) {
      packed.clear();
      for (std::size_t k = 0; k < values.size() && !results_->Rejects(packed); ++k) {
        PackSortValue(*values[k], row, k < order_.size() ? query_.order[k] : ascending, packed);
      }
      AppendPlain(__builtin_bswap32(rows_->rank(row)), packed);
      results_->Add(packed, rows_->stored(row));
    }
    return {};
  }

  static void Fold(const Batch& strings, Batch& into) {
    into.Reset(strings.type, strings.size());
    into.nulls = strings.nulls;
    for (std::size_t i = 0; i < strings.size(); ++i) {
      char* copy = into.arena.Allocate(strings.bytes[i].size());
      std::ranges::transform(strings.bytes[i], copy, FoldCase);
      into.bytes[i] = {copy, strings.bytes[i].size()};
    }
  }

  Result<void> Give(RowBatch& rows) {
    if (results_->is_busy()) return results_->Work();
    rows_->Clear();
    for (std::size_t step = 0;
         step < kSkipStepRows && rows_->rows() < pace_.rows() && rows_->bytes() < BatchPace::kBytes;
         ++step) {
      const Record* record = nullptr;
      if (to_give_ != 0) {
        WINNOW_ASSIGN(record, results_->Next());
      }
      if (record == nullptr) {
        results_.reset();
        phase_ = Phase::kEnded;
        break;
      }
      if (to_skip_ == 0) rows_->Add(record->payload);
      --(to_skip_ == 0 ? to_give_ : to_skip_);
    }
    return rows_->rows() == 0 ? Result<void>() : Project(rows);
  }

  Result<void> Project(RowBatch& rows) {
    for (Evaluator& output : outputs_) {
      WINNOW_ASSIGN(const Batch* values, output.Evaluate(*rows_));
      rows.columns.push_back(values);
    }
    rows.rows = rows_->rows();
    return pace_.Note(rows);
  }

  const TableView table_;
  const Query query_;
  const QueryContext context_;
  Reservation memory_;
  std::optional<GroupPlan> plan_;
  Phase phase_ = Phase::kStart;
  std::size_t room_bytes_ = 0;
  QueryProfile profile_;

  std::vector<std::unique_ptr<Selection>> selections_;  // One for each scanner.
  std::optional<Morsels> morsels_;
  std::vector<std::unique_ptr<GroupScanner>> scanners_;
  std::mutex scanned_mutex_;
  QueryProfile scanned_;      // Work that profile_ does not have yet.
  std::optional<Crew> crew_;  // After all that its tasks use, so that it ends first.

  std::optional<GroupMerger> merger_;
  std::optional<GroupRows> rows_;
  std::optional<Evaluator> having_;
  std::vector<Evaluator> order_;
  std::optional<RecordSorter> results_;
  std::uint64_t matches_ = 0;

  std::vector<Evaluator> outputs_;
  BatchPace pace_{context_.memory};
  std::uint64_t to_skip_;
  std::uint64_t to_give_;
};

}  // namespace

Result<std::unique_ptr<Cursor>> OpenGroupCursor(TableView table, Query query,
                                                const QueryContext& context) {
  auto cursor = std::make_unique<GroupCursor>(std::move(table), std::move(query), context);
  WINNOW_TRY(cursor->Open());
  return cursor;
}

}  // namespace winnow
