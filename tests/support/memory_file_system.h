#pragma once

#include <limits>
#include <map>
#include <mutex>
#include <set>

#include "base/random.h"
#include "io/file_system.h"

namespace winnow {

// A disk in memory that can lose power, fill up and fail. Folders themselves are always durable.
class MemoryFileSystem final : public FileSystem {
 public:
  Result<std::unique_ptr<ReadFile>> Open(const std::string& path) override;
  Result<std::unique_ptr<AppendFile>> Create(const std::string& path) override;
  Result<void> Rename(const std::string& from, const std::string& to) override;
  Result<void> Remove(const std::string& path) override;
  // Their reads are made only when somebody waits, or has asked often.
  [[nodiscard]] ReadQueueMaker read_queues() const override;
  Result<void> CreateFolder(const std::string& path) override;
  Result<std::vector<std::string>> List(const std::string& folder) override;
  Result<void> SyncFolder(const std::string& folder) override;
  Result<std::uint64_t> FreeBytes(const std::string& folder) override;
  Result<std::unique_ptr<FileLock>> Lock(const std::string& path, LockMode mode) override;

  // Lets `calls` calls pass, then fails the next one, or all that follow.
  enum class Outage : std::uint8_t { kOnce, kForGood };
  void FailAfter(std::size_t calls, Outage outage);
  // Ends that, and says whether any call failed.
  bool Heal();

  // The next sync of a file fails. As in Linux, what it should have written can still be read, and
  // later syncs succeed without writing it.
  void FailNextSync();
  // Until Heal(), no file can be made whose name ends so.
  void FailCreating(std::string suffix);

  // As the kernel would when it is short of memory. Mappings are not told.
  void DropPages(const std::string& path);

  void LimitBytes(std::size_t total);
  [[nodiscard]] std::size_t bytes() const;

  // Keeps what was synced. Of the rest, each name may or may not have changed, and each file keeps
  // some of its tail, perhaps with holes, or with no `random` nothing. No file may be open.
  void LosePower(Random* random);

  // For damaging a file. Mappings see changes of its bytes.
  std::vector<std::byte>& Contents(const std::string& path) { return names_.at(path)->bytes; }
  [[nodiscard]] std::map<std::string, std::vector<std::byte>> AllContents() const;
  // Makes this a durable copy of another's AllContents().
  void Restore(const std::map<std::string, std::vector<std::byte>>& contents);

 private:
  struct File {
    std::vector<std::byte> bytes;
    std::size_t synced = 0;
    std::vector<std::pair<std::size_t, std::size_t>> unwritten;  // By failed syncs: begin and end.
    std::vector<bool> dropped = {};  // By page of the system: whether a mapping would have to wait.
  };
  class Reader;
  class Appender;
  class HeldLock;
  using Names = std::map<std::string, std::shared_ptr<File>>;

  // Counts a call, and fails it if its turn has come. Needs mutex_.
  Result<void> Step(const std::string& path);

  [[nodiscard]] std::size_t BytesLocked() const;
  [[nodiscard]] std::size_t RoomLocked() const;

  mutable std::mutex mutex_;
  Names names_;
  Names durable_names_;
  std::set<std::string> folders_;
  std::map<std::string, int> locks_;  // How many share each, or -1.
  std::size_t calls_left_ = std::numeric_limits<std::size_t>::max();
  Outage outage_ = Outage::kOnce;
  bool failed_ = false;
  bool fail_next_sync_ = false;
  std::string refused_suffix_;
  std::size_t bytes_max_ = std::numeric_limits<std::size_t>::max();
};

}  // namespace winnow
