#include "keyspace/chores.h"

namespace winnow::keyspace {
namespace {

class Reaper final : public Chore {
 public:
  explicit Reaper(const Tools& tools) : Chore(tools, "deleting expired keys") {}

 private:
  Result<Duration> Step(KeyTransaction& reader) override {
    for (; db_ < kDatabases; ++db_, cursor_ = 0) {
      WINNOW_ASSIGN(std::optional<TableView> keys, reader.ViewKeys(db_));
      if (!keys || !std::exchange(keys->expired_by, std::nullopt)) continue;
      Query expired;
      WINNOW_ASSIGN(expired.filter, InRange(key_column::kExpires, 0, reader.now() + 1));
      if (cursor_ == 0) {
        rows_ += keys->live_rows();
        WINNOW_ASSIGN(due_, CountRows(*keys, expired, scans()));
        if (due_ == 0) continue;
      }
      WINNOW_ASSIGN(ScanStep step, ScanKeys(std::move(*keys),
                                            {cursor_, StepShare(due_), expired.filter}, scans()));
      WriteEach(std::move(step.names),
                [db = db_](KeyTransaction& transaction, auto names) -> Result<void> {
                  for (const std::string_view name : names) WINNOW_TRY(transaction.Reap(db, name));
                  return {};
                });
      cursor_ = step.cursor;
      if (cursor_ == 0) ++db_;
      return Duration::zero();
    }
    db_ = 0;
    return PauseAfter(std::exchange(rows_, 0));
  }

  // The next pass meets them again.
  void StartOver() override {}

  Db db_ = 0;
  std::uint64_t cursor_ = 0;
  std::uint64_t due_ = 0;   // In that database, when its pass began.
  std::uint64_t rows_ = 0;  // That this pass has looked at.
};

}  // namespace

std::unique_ptr<Chore> NewReaper(const Chore::Tools& tools) {
  return std::make_unique<Reaper>(tools);
}

}  // namespace winnow::keyspace
