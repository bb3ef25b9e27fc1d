// How a large transaction moves the rows that it has put into segments. Until its commit attaches
// them, nothing durable names their files, so a crash leaves only garbage.
#include <algorithm>
#include <numeric>

#include "base/guarded.h"
#include "base/text.h"
#include "store/live_transaction.h"
#include "table/dimension_split.h"

namespace winnow {
namespace {

// The rows that a stretch of operations leaves, of those that it puts in one table.
struct PutRows {
  SharedTable tails;  // Null if it puts none.
  // The first put, and from there on whether each operation's effect is in `tails`.
  std::size_t first = 0;
  std::vector<bool> absorbed;
  std::int64_t largest_key = -1;
};

Result<PutRows> GatherPuts(std::span<const Operation> operations, std::size_t first, TableId id,
                           const TailLimits& limits, const StopSignal& stop) {
  const auto is_put = [&](const Operation& operation) {
    return operation.kind == Operation::Kind::kPut && operation.table->id == id;
  };
  PutRows rows;
  rows.first = std::ranges::find_if(operations.subspan(first), is_put) - operations.begin();
  for (const Operation& operation : operations.subspan(rows.first)) {
    WINNOW_TRY(stop.Check());
    bool absorbed = false;
    if (operation.table->id == id && operation.kind <= Operation::Kind::kDelete) {
      WINNOW_ASSIGN(absorbed, ApplyPrivately(operation, rows.tails, limits, 1));
      rows.largest_key = std::max(rows.largest_key, operation.row_key().integer());
    }
    rows.absorbed.push_back(absorbed);
  }
  return rows;
}

// `tails` as a flush would find them: after the table's other segments, whose codebooks it tries.
FrozenParts FreezeForSpill(Core& core, const Table& table, const LiveTable& tails,
                           std::span<const Operation> operations) {
  auto all = std::make_shared<LiveTable>(tails);
  all->definition = table;
  all->tail_open = false;
  const auto no_changes = std::make_shared<Changes>(core.runtime.memory);
  if (const SharedTable committed = core.sequencer.Newest().catalog->Find(table->id)) {
    for (const Part& part : committed->parts) {
      if (part.segment != nullptr) all->AddSegment(*part.segment, no_changes);
    }
  }
  for (const Operation& operation : operations) {
    if (operation.table->id != table->id) continue;
    for (const Segment& segment : operation.segments) all->AddSegment(segment, no_changes);
  }
  std::vector<std::size_t> places(tails.parts.size());
  std::iota(places.begin(), places.end(), all->parts.size() - places.size());
  return {all, places, 1, core.runtime.memory};
}

Result<void> SpillPuts(Core& core, Overlay& overlay, const Table& table, std::size_t first,
                       const StopSignal& stop) {
  WINNOW_TRY(core.sequencer.CheckWritable());
  WINNOW_ASSIGN(const PutRows rows,
                GatherPuts(overlay.operations(), first, table->id, core.limits, stop));
  if (rows.tails == nullptr) return {};
  WINNOW_TRY(
      core.folder->CheckRoom(core.options.disk_reserve_bytes + rows.tails->unflushed_bytes()));

  const auto claims = std::make_shared<FileClaims>(*core.folder);
  ThreadPool pool(core.runtime.helper_threads + 1, &stop);
  const Workshop workshop = core.tools().WorkshopFor(table->schema, *claims, pool);
  WINNOW_ASSIGN(
      Rewritten written,
      RewriteByDimension(workshop, FreezeForSpill(core, table, *rows.tails, overlay.operations())));
  std::optional<Operation> attach;
  if (written.segment) {
    const Result<void> named = core.folder->files().SyncFolder(core.folder->path());
    if (!named) return core.sequencer.StopWrites(named.error());
    attach.emplace();
    attach->kind = Operation::Kind::kAttach;
    attach->table = table;
    attach->key = Value::Int(rows.largest_key);
    attach->segments.push_back(std::move(*written.segment));
    attach->claims = claims;
  }
  overlay.Absorb(rows.first, rows.absorbed, std::move(attach));
  return {};
}

}  // namespace

std::size_t LiveTransaction::SpillBytes() const {
  constexpr std::size_t kSpillsInBudget = 8;
  return std::min(core_.options.spill_bytes, core_.runtime.memory.limit() / kSpillsInBudget);
}

// It never waits for the lock, since two large transactions would then deadlock.
bool LiveTransaction::MaySpill(const Table& table) {
  // Attached rows hide no others, so an old snapshot could show a key twice.
  const auto is_seen_whole = [&] {
    const SharedTable committed = core_.sequencer.Newest().catalog->Find(table->id);
    return !snapshot_ || committed == nullptr || committed->activity->last_write <= snapshot_->at;
  };
  const LockName name{LockName::kTableNames, Value::String(table->name)};
  if (!is_seen_whole() || !core_.locks.TryAcquire(locks_, name, LockMode::kExclusive)) return false;
  alone_.insert(table->id);
  return is_seen_whole();
}

std::vector<Table> LiveTransaction::CurrentDefinitions(std::map<TableId, Table> tables) const {
  if (tables.empty()) return {};
  for (const Operation& change : overlay_.operations()) {
    if (!change.changes_catalog() || !tables.contains(change.table->id)) continue;
    tables[change.table->id] = change.kind == Operation::Kind::kDrop ? nullptr : change.table;
  }
  std::vector<Table> current;
  for (auto& [id, table] : tables) {
    if (table != nullptr) current.push_back(std::move(table));
  }
  return current;
}

std::vector<Table> LiveTransaction::SpilledTables() const {
  std::map<TableId, Table> spilled;
  for (const Operation& operation : overlay_.operations()) {
    if (operation.claims != nullptr) spilled[operation.table->id] = operation.table;
  }
  return CurrentDefinitions(std::move(spilled));
}

void LiveTransaction::Spill(Done done) {
  // A table with fewer rows is not worth a lock or a segment.
  const std::size_t bytes_min = SpillBytes() / 8;
  std::map<TableId, std::size_t> bytes;
  std::map<TableId, Table> large;
  for (const Operation& put : overlay_.operations().subspan(last_mark_)) {
    if (put.kind != Operation::Kind::kPut) continue;
    bytes[put.table->id] += MemoryOf(put);
    if (bytes[put.table->id] >= bytes_min) large.try_emplace(put.table->id, put.table);
  }
  std::vector<Table> tables = CurrentDefinitions(std::move(large));
  const bool is_refused =
      std::erase_if(tables, [&](const Table& table) { return !MaySpill(table); }) > 0;
  stop_spilling_.Reset();
  SpillTables(std::move(tables), last_mark_,
              [this, is_refused, done = std::move(done)](Result<void> result) {
                // The other writer may soon be gone.
                const std::size_t head_start = is_refused ? SpillBytes() / 4 * 3 : 0;
                unspilled_ = overlay_.bytes() - std::min(overlay_.bytes(), head_start);
                done(std::move(result));
              });
}

// The caller keeps the transaction until `done`.
void LiveTransaction::SpillTables(std::vector<Table> tables, std::size_t first, Done done) {
  if (tables.empty()) return done({});
  const Table table = std::move(tables.back());
  tables.pop_back();
  const Task spill = core_.tasks.Guard([this, table, tables = std::move(tables), first, done] {
    Result<void> spilled =
        Guarded([&] { return SpillPuts(core_, overlay_, table, first, stop_spilling_); });
    spilled ? SpillTables(tables, first, done) : done(std::move(spilled));
  });
  const SharedTable live = Newest().catalog->Find(table->id);
  if (live == nullptr ||
      core_.checkpointer.manifest()->FlushedOf(*live) >= live->activity->last_write) {
    return core_.runtime.steady.Post(spill);
  }
  core_.maintenance.Request(
      table->id, {},
      [&steady = core_.runtime.steady, spill, done = std::move(done)](Result<void> flushed) {
        flushed ? steady.Post(spill) : done(std::move(flushed));
      });
}

}  // namespace winnow
