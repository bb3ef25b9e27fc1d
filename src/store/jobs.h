// The pieces of background work. Each has a few steps, between which writes go on.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/stop_signal.h"
#include "store/checkpointer.h"
#include "store/merge_policy.h"

namespace winnow {

// What they work with. All of it must outlive them.
struct JobTools {
  // For new files of such a table, which `claims` names.
  [[nodiscard]] Workshop WorkshopFor(const Schema& schema, FileClaims& claims,
                                     ThreadPool& pool) const;

  const Runtime& runtime;
  const StoreOptions& options;
  Folder& folder;
  Checkpointer& checkpointer;
};

class Job {
 public:
  enum class Kind : std::uint8_t {
    kFlush,  // Of a table's closed tails, if it has any, and then of its deletes and patches.
    kMerge,
    kGraph,  // Of one segment, and its codes too if the metric has changed.
  };

  // Takes what it needs of the table as `newest` has it. A flush names no segments.
  Job(const JobTools& tools, Kind kind, const Snapshot& newest, TableId table,
      SegmentNumbers segments);

  // Before Build(): a merge then leaves its result without a graph.
  void PutOffGraph() { links_ = false; }
  // Writes files. It takes no lock that others need but those of the page cache, and those
  // briefly, so it may run at low priority.
  Result<void> Build(std::size_t threads);
  // Puts them in the table and in the manifest.
  Result<void> Install();

  // Makes Build() fail soon. Any thread may call these two.
  void Abandon() { stop_.Stop(); }
  [[nodiscard]] bool abandoned() const { return stop_.stopped(); }

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] TableId table() const { return definition_->id; }
  // As it was when the job began.
  [[nodiscard]] const Schema& schema() const { return definition_->schema; }
  [[nodiscard]] const SegmentNumbers& segments() const { return segments_; }
  [[nodiscard]] std::uint64_t rows() const { return rows_; }
  // Such as "merge of 3 segments (12,000 rows) of table 't'".
  [[nodiscard]] const std::string& description() const { return description_; }

 private:
  Result<void> CheckRoom() const;

  const JobTools& tools_;
  const Kind kind_;
  const SegmentNumbers segments_;
  bool links_ = true;
  StopSignal stop_;
  Table definition_;
  std::string description_;
  std::optional<FrozenParts> inputs_;  // Unset if there are none.
  std::uint64_t rows_ = 0;             // That are live in them.
  std::optional<FileClaims> claims_;
  Rewritten result_;
};

}  // namespace winnow
