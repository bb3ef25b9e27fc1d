#include <algorithm>

#include "expr/build.h"
#include "keyspace/chores.h"

namespace winnow::keyspace {
namespace {

// The dead bytes that kept files may hold, to all live ones. The more there may be, the emptier are
// the files that go, and so the less is written twice.
constexpr double kBusyWasteMax = 0.7;
constexpr double kIdleWasteMax = 0.25;
// Rewriting a fuller file gains too little over the log's own bytes.
constexpr double kLiveShareMax = 0.75;
constexpr std::size_t kVictimsMax = 64;

struct Tally {
  std::map<std::uint64_t, std::uint64_t> bytes;  // That are live, by file.
  std::map<std::uint64_t, std::uint64_t> keys;
  std::uint64_t rows = 0;
};

Result<void> AddPart(const TableView& keys, const PartView& part,
                     std::span<const BodyFiles::Stretch> stretches, const StopSignal& stop,
                     Tally& tally) {
  const std::vector<Column>& columns = keys.schema().columns;
  ReadStream reads(keys.schema().background_reading());
  std::vector<std::pair<std::uint64_t, std::uint64_t>> sums(stretches.size());
  std::vector<std::uint32_t> rows;
  Batch positions;
  Batch sizes;
  for (std::uint32_t block = 0; block < part.blocks(); ++block) {
    WINNOW_TRY(stop.Check());
    std::array<std::uint64_t, kBlockWords> room{};
    rows.clear();
    AppendBits(part.LiveMask(block, room), block * kBlockRows, rows);
    WINNOW_TRY(part.Read(columns[key_column::kPosition], rows, positions, reads));
    WINNOW_TRY(part.Read(columns[key_column::kBytes], rows, sizes, reads));
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (positions.nulls[i] != 0) continue;
      const auto position = static_cast<std::uint64_t>(positions.integers[i]);
      const auto stretch =
          std::ranges::upper_bound(stretches, position, {}, &BodyFiles::Stretch::end);
      if (stretch == stretches.end()) continue;
      sums[stretch - stretches.begin()].first += sizes.integers[i];
      ++sums[stretch - stretches.begin()].second;
    }
  }
  for (std::size_t i = 0; i < sums.size(); ++i) {
    tally.bytes[stretches[i].file] += sums[i].first;
    tally.keys[stretches[i].file] += sums[i].second;
  }
  tally.rows += part.rows();
  return {};
}

std::vector<std::uint64_t> ChooseVictims(const BodyFiles::Listing& files, Tally& tally,
                                         double waste_max) {
  double excess = 0;
  for (const auto& [file, live] : tally.bytes) excess -= waste_max * static_cast<double>(live);
  std::vector<std::pair<double, std::uint64_t>> by_share;
  for (const auto& [file, bytes] : files.releasable) {
    if (tally.bytes[file] == 0) continue;
    excess += static_cast<double>(bytes - tally.bytes[file]);
    by_share.emplace_back(static_cast<double>(tally.bytes[file]) / static_cast<double>(bytes),
                          file);
  }
  std::ranges::sort(by_share);
  std::vector<std::uint64_t> victims;
  for (const auto& [share, file] : by_share) {
    if (excess <= 0 || share > kLiveShareMax) break;
    if (victims.size() >= std::max(kVictimsMax, by_share.size() / 16)) break;
    excess -= static_cast<double>(files.releasable.at(file) - tally.bytes[file]);
    victims.push_back(file);
  }
  return victims;
}

class Reclaimer final : public Chore {
 public:
  explicit Reclaimer(const Tools& tools)
      : Chore(tools, "reclaiming the log's files"), committer_(tools.committer) {}

 private:
  Result<Duration> Step(KeyTransaction& reader) override {
    store().bodies().Sweep();
    return in_victims_ ? Relocate(reader) : Survey();
  }

  void StartOver() override { surveyed_ = {}; }

  // The files are listed before the snapshot is taken, so none that may be released can gain a row.
  Result<Duration> Survey() {
    const BodyFiles::Listing files = store().bodies().List();
    const Snapshot newest = store().Newest();
    const std::uint64_t writes = committer_.counters().writes;
    const bool is_idle = std::exchange(writes_, writes) == writes;
    const std::tuple state(newest.at, files.releasable, is_idle);
    if (files.releasable.empty() || std::exchange(surveyed_, state) == state) return PauseAfter(0);

    Tally tally;
    for (const auto& [id, table] : newest.catalog->tables()) {
      if (table->definition->schema.keeper != Keeper::kInner) continue;
      const TableView keys = ViewOf(table, newest.at);
      for (const PartView& part : keys.parts)
        WINNOW_TRY(AddPart(keys, part, files.stretches, scans().stop, tally));
    }
    bool has_released = false;
    for (const auto& [file, bytes] : files.releasable) {
      if (tally.bytes[file] != 0) continue;
      store().bodies().Release(file, newest.at);
      has_released = true;
    }
    if (has_released) WINNOW_TRY(store().Checkpoint());

    const std::vector<std::uint64_t> victims =
        ChooseVictims(files, tally, is_idle ? kIdleWasteMax : kBusyWasteMax);
    if (victims.empty()) return PauseAfter(tally.rows);
    std::vector<Expression> ranges;
    for (const BodyFiles::Stretch& stretch : files.stretches) {
      if (std::ranges::count(victims, stretch.file) == 0) continue;
      WINNOW_ASSIGN(ranges.emplace_back(),
                    InRange(key_column::kPosition, stretch.begin, stretch.end));
    }
    moving_ = 0;
    for (const std::uint64_t file : victims) moving_ += tally.keys[file];
    WINNOW_ASSIGN(in_victims_, build::Or(std::move(ranges)));
    return Duration::zero();
  }

  Result<Duration> Relocate(KeyTransaction& reader) {
    for (; db_ < kDatabases; ++db_, cursor_ = 0) {
      WINNOW_ASSIGN(std::optional<TableView> keys, reader.ViewKeys(db_));
      if (!keys) continue;
      keys->expired_by.reset();
      WINNOW_ASSIGN(ScanStep step, ScanKeys(std::move(*keys),
                                            {cursor_, StepShare(moving_), in_victims_}, scans()));
      WriteEach(std::move(step.names),
                [db = db_](KeyTransaction& transaction, auto names) -> Result<void> {
                  WINNOW_TRY(transaction.ReadAhead(db, names));
                  for (const std::string_view name : names)
                    WINNOW_TRY(transaction.Relocate(db, name));
                  return {};
                });
      cursor_ = step.cursor;
      if (cursor_ == 0) ++db_;
      return Duration::zero();
    }
    db_ = 0;
    in_victims_.reset();
    return Duration::zero();
  }

  const Committer& committer_;
  std::uint64_t writes_ = 0;
  std::tuple<Sequence, std::map<std::uint64_t, std::uint64_t>, bool> surveyed_;
  std::optional<Expression> in_victims_;
  std::uint64_t moving_ = 0;  // Keys.
  Db db_ = 0;
  std::uint64_t cursor_ = 0;
};

}  // namespace

std::unique_ptr<Chore> NewReclaimer(const Chore::Tools& tools) {
  return std::make_unique<Reclaimer>(tools);
}

}  // namespace winnow::keyspace
