#pragma once

#include <mutex>
#include <span>

#include "store/sequencer.h"
#include "table/rewrite.h"

namespace winnow {

// Changes which parts the tables are made of, and records that in the manifest. Any thread may use
// it, and the calls take turns.
class Checkpointer {
 public:
  // All that is passed by reference must outlive it.
  Checkpointer(Folder& folder, Log& log, Sequencer& sequencer, MemoryBudget memory,
               Manifest manifest);

  // Puts a rewrite in the place of its inputs, with the deletes and patches that were made to them
  // meanwhile. That is in memory only, until a checkpoint.
  void Install(const FrozenParts& inputs, const Rewritten& result);
  // Likewise for a segment that has gained graphs.
  void Install(TableId table, const Segment& segment);

  // Writes a manifest with the segments of every table, and the deletes and patches of `table`,
  // which may be 0. Then removes the files that it does not need.
  Result<void> Checkpoint(TableId table);

  // The latest manifest.
  [[nodiscard]] std::shared_ptr<const Manifest> manifest() const;

 private:
  // A generation that has been written, and is to become its segment's base.
  struct Folded {
    TableId table;
    const void* part;
    std::shared_ptr<const Generation> generation;
    StoredFile file;
  };

  Result<TableEntry> Describe(const LiveTable& table, Sequence at, FileClaims& claims,
                              std::vector<Folded>& folded);
  void Adopt(const Folded& folded, Sequence at);

  Folder& folder_;
  Log& log_;
  Sequencer& sequencer_;
  const MemoryBudget memory_;
  std::mutex turn_mutex_;

  mutable std::mutex mutex_;
  std::shared_ptr<const Manifest> manifest_;
};

}  // namespace winnow
