#include "store/keeper_access.h"

#include <algorithm>

#include "base/guarded.h"
#include "store/core.h"

namespace winnow {
namespace {

// Past this, a sync would take so long that a power cut could lose well over a second's writes.
constexpr std::uint64_t kUnsyncedBytesMax = std::uint64_t{1} << 30;

std::size_t BytesOf(const Operation& operation) {
  constexpr std::size_t kValueBytes = 13;
  std::size_t bytes = kValueBytes + operation.key.bytes().size();
  for (const Value& value : operation.row) bytes += kValueBytes + value.bytes().size();
  for (const Assignment& set : operation.assignments) {
    bytes += kValueBytes + set.value.bytes().size();
  }
  return bytes;
}

}  // namespace

Snapshot KeeperAccess::Published() const { return core_.sequencer.Published(); }
Snapshot KeeperAccess::Newest() const { return core_.sequencer.Newest(); }
TableId KeeperAccess::NewTableId() const { return ++core_.last_table_id; }
const TailLimits& KeeperAccess::limits() const { return core_.limits; }
BodyFiles& KeeperAccess::bodies() const { return core_.log.bodies(); }
Result<void> KeeperAccess::Sync() const { return core_.sequencer.Sync(Newest().at); }
Result<void> KeeperAccess::Checkpoint() const { return core_.checkpointer.Checkpoint(0); }

void KeeperAccess::WhenPublished(Sequence sequence, Done done) const {
  core_.sequencer.WhenPublished(sequence, std::move(done));
}

Result<Throttle::Wait> KeeperAccess::Admit(std::span<const Operation> operations,
                                           const Snapshot& newest) const {
  WINNOW_TRY(core_.sequencer.CheckWritable());
  if (core_.log.unsynced_bytes() > kUnsyncedBytesMax) {
    return Throttle::Wait{std::chrono::milliseconds(10), true};
  }
  std::size_t bytes = 0;
  for (const Operation& operation : operations) bytes += BytesOf(operation);
  WINNOW_ASSIGN(const Throttle::Wait wait, core_.throttle.Admit(operations, bytes, newest));
  if (wait.then_ask_again) core_.maintenance.Wake();
  return wait;
}

double KeeperAccess::LargestBacklog() const {
  const Snapshot newest = Newest();
  double largest = 0;
  for (const auto& [id, table] : newest.catalog->tables()) {
    const Keeper keeper = table->definition->schema.keeper;
    if (keeper == Keeper::kUsers || keeper == Keeper::kSql) continue;
    largest = std::max(largest, core_.throttle.Backlog(*table, newest.at));
  }
  return largest;
}

std::uint64_t KeeperAccess::JobsOfInnerTables() const {
  const Snapshot newest = Newest();
  std::uint64_t jobs = 0;
  for (const auto& [id, table] : newest.catalog->tables()) {
    TableStatus status;
    if (table->definition->schema.keeper == Keeper::kInner)
      core_.maintenance.Describe(*table, newest.at, status);
    jobs += status.jobs;
  }
  return jobs;
}

Result<Snapshot> KeeperAccess::Commit(std::span<Operation> operations, LogRecord& record) const {
  record.Reset();
  WINNOW_TRY(Guarded([&] {
    WriteBatch(operations, record);
    return Result<void>();
  }));
  WINNOW_ASSIGN(Snapshot committed, core_.sequencer.Commit(operations, record));
  std::vector<TableId> seen;
  for (const Operation& operation : operations) {
    if (operation.changes_catalog()) core_.maintenance.Wake();
    if (std::ranges::find(seen, operation.table->id) != seen.end()) continue;
    if (const SharedTable table = committed.catalog->Find(seen.emplace_back(operation.table->id))) {
      core_.maintenance.NoteWrite(*table);
      CatchUpLater(*table);
    }
  }
  return committed;
}

// A reader that comes first does it itself, so no writer need wait for it.
void KeeperAccess::CatchUpLater(const LiveTable& table) const {
  if (!table.has_tail_to_encode() || table.activity->catching_up.exchange(true)) return;
  Executor& pool = core_.runtime.writers != nullptr ? *core_.runtime.writers : core_.runtime.steady;
  pool.Post(core_.tasks.Guard([&core = core_, id = table.definition->id] {
    const SharedTable newest = core.sequencer.Newest().catalog->Find(id);
    if (newest == nullptr) return;
    // Without the memory for it, it is left to the readers.
    std::ignore = Guarded([&] {
      newest->EncodeTail();
      return Result<void>();
    });
    newest->activity->catching_up = false;
  }));
}

}  // namespace winnow
