#include "keyspace/chores.h"

namespace winnow::keyspace {
namespace {

class Backfill final : public Chore {
 public:
  explicit Backfill(const Tools& tools) : Chore(tools, "filling an index") {}

 private:
  Result<Duration> Step(KeyTransaction& reader) override {
    constexpr Duration kLookPeriod = std::chrono::milliseconds(50);
    // The last step's keys are in by now.
    if (index_ != nullptr) index_->counters->backfill_cursor = reached_;
    // The one that has come least far goes next, so that they take turns.
    index_ = nullptr;
    for (const Database& database : reader.layout().databases) {
      for (const SharedIndex& index : database.indexes) {
        if (!index->is_filling) continue;
        if (!index_ || index->counters->backfill_cursor < index_->counters->backfill_cursor)
          index_ = index;
      }
    }
    if (index_ == nullptr) return kLookPeriod;
    reached_ = index_->counters->backfill_cursor;
    if (reached_ == kSlots) {
      Write([index = index_](KeyTransaction& transaction) {
        return transaction.EndBackfill(*index);
      });
      return Duration::zero();
    }

    WINNOW_ASSIGN(std::optional<TableView> keys, reader.ViewKeys(*DatabaseIn(reader, *index_)));
    const ScanRequest request{reached_, StepShare(keys->live_rows())};
    WINNOW_ASSIGN(ScanStep step, ScanKeys(std::move(*keys), request, scans()));
    std::erase_if(step.names, [&](const std::string& name) { return !index_->Covers(name); });
    WriteEach(std::move(step.names), [index = index_](KeyTransaction& transaction, auto names) {
      return Fill(transaction, *index, names);
    });
    reached_ = step.cursor == 0 ? kSlots : step.cursor;
    return Duration::zero();
  }

  void StartOver() override { index_ = nullptr; }

  // It may have been swapped with another, or emptied.
  static std::optional<Db> DatabaseIn(const KeyTransaction& transaction, const Index& index) {
    for (Db db = 0; db < kDatabases; ++db) {
      const Table& keys = transaction.layout().databases[db].keys;
      if (keys != nullptr && keys->id == index.keys) return db;
    }
    return std::nullopt;
  }

  static Result<void> Fill(KeyTransaction& transaction, const Index& index,
                           std::span<const std::string_view> names) {
    const std::optional<Db> db = DatabaseIn(transaction, index);
    if (!db) return {};
    WINNOW_TRY(transaction.ReadAhead(*db, names));
    for (const std::string_view name : names) WINNOW_TRY(transaction.Backfill(*db, name, index));
    return {};
  }

  SharedIndex index_;
  std::uint64_t reached_ = 0;
};

}  // namespace

std::unique_ptr<Chore> NewBackfill(const Chore::Tools& tools) {
  return std::make_unique<Backfill>(tools);
}

}  // namespace winnow::keyspace
