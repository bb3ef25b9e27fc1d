#pragma once

#include <memory>
#include <span>

#include "store/body_files.h"
#include "store/overlay.h"
#include "store/runtime.h"
#include "store/throttle.h"

namespace winnow {

struct Core;

// What the keeper of tables that are not the users' has in place of transactions. It takes no
// locks, so the keeper must put its own batches in order. Any thread may use it.
class KeeperAccess {
 public:
  // `core` must outlive it.
  explicit KeeperAccess(Core& core) : core_(core) {}

  // As in Sequencer.
  [[nodiscard]] Snapshot Published() const;
  [[nodiscard]] Snapshot Newest() const;
  void WhenPublished(Sequence sequence, Done done) const;

  [[nodiscard]] TableId NewTableId() const;
  [[nodiscard]] const TailLimits& limits() const;
  [[nodiscard]] BodyFiles& bodies() const;

  // As in Throttle, and it also holds writers whose log the disk is not keeping up with.
  Result<Throttle::Wait> Admit(std::span<const Operation> operations, const Snapshot& newest) const;
  // These two are as in TableStatus.
  [[nodiscard]] double LargestBacklog() const;
  [[nodiscard]] std::uint64_t JobsOfInnerTables() const;
  // As in Sequencer. Values are not checked. `record` is only memory to write the batch in.
  Result<Snapshot> Commit(std::span<Operation> operations, LogRecord& record) const;

  // These two block: until every batch so far is durable, and until a new manifest is.
  Result<void> Sync() const;
  Result<void> Checkpoint() const;

 private:
  void CatchUpLater(const LiveTable& table) const;

  Core& core_;
};

}  // namespace winnow
