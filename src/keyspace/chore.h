#pragma once

#include <deque>
#include <functional>
#include <string>

#include "keyspace/committer.h"

namespace winnow::keyspace {

// Background work on the keyspace, one step after another. A step reads what it needs, and leaves
// writes that are small, so that a client's write makes few of them run again.
class Chore {
 public:
  // All of it must outlive the chore.
  struct Tools {
    const KeyTransaction::Tools& transactions;
    Committer& committer;
    const Runtime& runtime;
  };

  Chore(const Tools& tools, std::string_view name) : tools_(tools), name_(name) {}
  virtual ~Chore() = default;

  void Start() { Schedule(Duration::zero()); }
  // Before it is destroyed, and after the committer has stopped.
  void Stop() { tasks_.Close(); }

 protected:
  static constexpr std::size_t kKeysPerStep = 1024;

  // Gives the pause before the next, which starts once its writes are done.
  virtual Result<Duration> Step(KeyTransaction& reader) = 0;
  // Some write of the last step has failed.
  virtual void StartOver() = 0;

  using KeyWork =
      std::function<Result<void>(KeyTransaction&, std::span<const std::string_view> names)>;
  void Write(std::function<Result<void>(KeyTransaction&)> work);
  void WriteEach(std::vector<std::string> names, const KeyWork& work);

  // For a pass over so many rows to take a small share of a core.
  static Duration PauseAfter(std::uint64_t rows);
  // The share of all slots that has a step's worth of `keys`.
  static double StepShare(std::uint64_t keys) {
    return kKeysPerStep / (static_cast<double>(keys) + 1);
  }

  [[nodiscard]] const KeeperAccess& store() const { return tools_.transactions.store; }
  [[nodiscard]] const QueryContext& scans() const { return tools_.transactions.scans; }

 private:
  void Schedule(Duration pause);
  void Run();
  void Note(const Result<void>& result);

  const Tools tools_;
  const std::string name_;
  TaskScope tasks_;
  std::deque<KeyWrite> writes_;

  std::mutex mutex_;
  std::size_t undone_ = 0;
  Duration pause_{};
  std::string failure_;   // Of this step.
  std::string reported_;  // So that one which lasts is told once.
};

}  // namespace winnow::keyspace
