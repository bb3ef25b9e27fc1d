#pragma once

#include <memory>
#include <vector>

#include "keyspace/chore.h"
#include "keyspace/write_load.h"

namespace winnow::keyspace {

// A store's keys and their indexes, with the work that keeps them in shape. A store has at most
// one. Any thread may use it.
class Keyspace {
 public:
  // `store` must outlive it. `cores` is how many the server may use.
  Keyspace(Store& store, std::size_t cores);
  // No write may be waiting.
  ~Keyspace();

  // Runs `work`, which writes nothing, on what has been committed.
  Result<void> Read(const std::function<Result<void>(KeyTransaction&)>& work);
  Committer& committer() { return committer_; }

  [[nodiscard]] Store& store() const { return store_; }
  [[nodiscard]] const KeeperAccess& access() const { return tools_.store; }
  [[nodiscard]] KnnPool& searchers() { return searchers_; }

  void NoteSearch(Duration cpu) { search_cpu_ += cpu.count(); }
  [[nodiscard]] Duration search_cpu() const { return Duration(search_cpu_); }
  [[nodiscard]] std::optional<WriteLoad::Estimate> EstimateLoad() const;
  // That of the estimate, also while no key is being written.
  [[nodiscard]] double Headroom() const;

 private:
  [[nodiscard]] WriteLoad::Sample SampleLoad() const;
  void Tick();

  Store& store_;
  KnnPool searchers_;
  StopSignal stop_;
  QueryContext scans_;
  Layouts layouts_;
  const KeyTransaction::Tools tools_;
  Committer committer_;
  std::atomic<Duration::rep> search_cpu_ = 0;
  WriteLoad load_;
  std::vector<std::unique_ptr<Chore>> chores_;
  TaskScope tasks_;
};

}  // namespace winnow::keyspace
