#pragma once

#include "keyspace/document.h"
#include "keyspace/key_batch.h"

namespace winnow::keyspace {

// Turns one key's change into a job for each index that matches it.
class IndexWriter {
 public:
  // `before` is what the snapshot has, and `after` what replaces it. Either may be null, and with
  // `has_new_body` `after` has been read. All must outlive it.
  IndexWriter(const Snapshot& snapshot, std::string_view name, const Key* before, const Key* after,
              bool has_new_body, KeyBatch& batch);

  Result<void> Write(const SharedIndex& index);
  // For a key that has not changed, and has been read: adds it unless the index has it.
  Result<void> Fill(const SharedIndex& index);

 private:
  struct Job {
    const SharedIndex& index;
    SharedTable table;
    CpuMeter meter;
    Operation operation = {};
    std::optional<RowAddress> row = {};  // That the index has.
  };

  Result<Job> Start(const SharedIndex& index);
  IndexJobs& JobsOf(const SharedIndex& index);
  // The fields that differ from the index's row.
  Result<void> FindChanges(const Job& job, std::vector<const Field*>& changed);
  void Count(Job& job, const Field& field);
  void Set(Job& job, const Field& field);
  void Put(Job& job);
  void Finish(Job& job);

  const Snapshot& snapshot_;
  const Value name_;
  const Key* before_;
  const Key* after_;
  const bool has_new_body_;
  KeyBatch& batch_;
  std::optional<Document> old_;
  std::optional<Document> new_;
  Batch cell_;
};

}  // namespace winnow::keyspace
