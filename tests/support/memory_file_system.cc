#include "support/memory_file_system.h"

#include <algorithm>

#include "base/address_range.h"

namespace winnow {
namespace {

Failure Missing(const std::string& path) {
  return Fail(ErrorCode::kNotFound, "cannot open {}: No such file or directory", path);
}

class LateQueue final : public ReadQueue {
 public:
  std::size_t Start(std::span<const Read> reads) override {
    const std::scoped_lock lock(mutex_);
    reads_.insert(reads_.end(), reads.begin(), reads.end());
    return reads.size();
  }

  void Reap(bool waits, std::vector<Outcome>& outcomes) override {
    constexpr std::size_t kPollsMax = 200;
    const std::scoped_lock lock(mutex_);
    if (!waits && ++polls_ < kPollsMax) return;
    polls_ = 0;
    for (const Read& read : std::exchange(reads_, {})) {
      outcomes.push_back({read.ticket, read.file->ReadAt(read.offset, read.into).has_value()});
    }
  }

 private:
  std::mutex mutex_;
  std::vector<Read> reads_;
  std::size_t polls_ = 0;
};

}  // namespace

class MemoryFileSystem::Reader final : public ReadFile, public Mapping {
 public:
  Reader(MemoryFileSystem& disk, std::shared_ptr<File> file, std::string path)
      : disk_(disk), file_(std::move(file)), path_(std::move(path)) {}

  [[nodiscard]] std::uint64_t size() const override { return file_->bytes.size(); }
  [[nodiscard]] Bytes bytes() const override { return file_->bytes; }
  [[nodiscard]] int descriptor() const override { return -1; }
  void BypassCache() const override {}
  void Unmap() const override {}

  void Uncache() const override {
    const std::scoped_lock lock(disk_.mutex_);
    file_->dropped.assign(DivideUp(size(), SystemPageBytes()), true);
  }

  void WillRead(Bytes pages) const override {
    for (std::size_t at = 0; at < pages.size(); at += SystemPageBytes()) Touch(&pages[at]);
  }

  void FindResident(Bytes pages, std::span<unsigned char> flags) const override {
    const std::scoped_lock lock(disk_.mutex_);
    for (std::size_t i = 0; i < flags.size(); ++i) {
      flags[i] = file_->dropped.empty() || !file_->dropped[PageOf(pages.data()) + i] ? 1 : 0;
    }
  }

  bool Touch(const std::byte* place) const override {
    const std::scoped_lock lock(disk_.mutex_);
    if (file_->dropped.empty() || !file_->dropped[PageOf(place)]) return false;
    file_->dropped[PageOf(place)] = false;
    return true;
  }

  Result<void> ReadAt(std::uint64_t offset, std::span<std::byte> into) const override {
    const std::scoped_lock lock(disk_.mutex_);
    WINNOW_TRY(disk_.Step(path_));
    if (offset + into.size() > size()) return Fail(ErrorCode::kDamaged, "{} ends early", path_);
    std::copy_n(file_->bytes.data() + offset, into.size(), into.begin());
    return {};
  }

  bool ReadOrStart(std::uint64_t offset, std::span<std::byte> into) const override {
    return offset % 3 == 0 && ReadAt(offset, into);
  }

  [[nodiscard]] Result<std::unique_ptr<Mapping>> Map() const override {
    const std::scoped_lock lock(disk_.mutex_);
    WINNOW_TRY(disk_.Step(path_));
    return std::make_unique<Reader>(disk_, file_, path_);
  }

 private:
  [[nodiscard]] std::size_t PageOf(const std::byte* place) const {
    return static_cast<std::size_t>(place - file_->bytes.data()) / SystemPageBytes();
  }

  MemoryFileSystem& disk_;
  std::shared_ptr<File> file_;
  std::string path_;
};

class MemoryFileSystem::Appender final : public AppendFile {
 public:
  Appender(MemoryFileSystem& disk, std::shared_ptr<File> file, std::string path)
      : disk_(disk), file_(std::move(file)), path_(std::move(path)) {}

  Result<void> Append(Bytes bytes) override {
    const std::scoped_lock lock(disk_.mutex_);
    WINNOW_TRY(disk_.Step(path_));
    const Bytes fitting = bytes.first(std::min(bytes.size(), disk_.RoomLocked()));
    file_->bytes.insert(file_->bytes.end(), fitting.begin(), fitting.end());
    if (fitting.size() == bytes.size()) return {};
    disk_.failed_ = true;
    return Fail(ErrorCode::kSystem, "cannot write {}: No space left on device", path_);
  }

  void BeginSync() override {}
  void WriteBack(std::uint64_t /*bytes*/) override {}

  Result<void> Sync() override {
    const std::scoped_lock lock(disk_.mutex_);
    Result<void> done = disk_.Step(path_);
    if (std::exchange(disk_.fail_next_sync_, false)) {
      disk_.failed_ = true;
      done = Fail(ErrorCode::kSystem, "cannot sync {}: Input/output error", path_);
    }
    if (!done && disk_.calls_left_ == 0) return done;  // The power is off.
    if (!done) file_->unwritten.emplace_back(file_->synced, file_->bytes.size());
    file_->synced = file_->bytes.size();
    return done;
  }

 private:
  MemoryFileSystem& disk_;
  std::shared_ptr<File> file_;
  std::string path_;
};

class MemoryFileSystem::HeldLock final : public FileLock {
 public:
  HeldLock(MemoryFileSystem& disk, int& holders) : disk_(disk), holders_(holders) {}
  HeldLock(const HeldLock&) = delete;
  HeldLock& operator=(const HeldLock&) = delete;
  ~HeldLock() override {
    const std::scoped_lock lock(disk_.mutex_);
    holders_ = std::max(holders_ - 1, 0);
  }

 private:
  MemoryFileSystem& disk_;
  int& holders_;
};

Result<void> MemoryFileSystem::Step(const std::string& path) {
  if (calls_left_ > 0) {
    --calls_left_;
    return {};
  }
  failed_ = true;
  if (outage_ == Outage::kOnce) calls_left_ = std::numeric_limits<std::size_t>::max();
  return Fail(ErrorCode::kSystem, "cannot use {}: Input/output error", path);
}

Result<std::unique_ptr<ReadFile>> MemoryFileSystem::Open(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  WINNOW_TRY(Step(path));
  if (!names_.contains(path)) return Missing(path);
  return std::make_unique<Reader>(*this, names_[path], path);
}

Result<std::unique_ptr<AppendFile>> MemoryFileSystem::Create(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  WINNOW_TRY(Step(path));
  if (!refused_suffix_.empty() && path.ends_with(refused_suffix_)) {
    return Fail(ErrorCode::kSystem, "cannot create {}: Input/output error", path);
  }
  if (names_.contains(path)) return Fail(ErrorCode::kSystem, "cannot create {}: File exists", path);
  return std::make_unique<Appender>(*this, names_[path] = std::make_shared<File>(), path);
}

Result<void> MemoryFileSystem::Rename(const std::string& from, const std::string& to) {
  const std::scoped_lock lock(mutex_);
  WINNOW_TRY(Step(to));
  if (!names_.contains(from)) return Missing(from);
  names_[to] = names_[from];
  names_.erase(from);
  return {};
}

Result<void> MemoryFileSystem::Remove(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  WINNOW_TRY(Step(path));
  if (names_.erase(path) == 0) return Missing(path);
  return {};
}

ReadQueueMaker MemoryFileSystem::read_queues() const {
  return []() -> std::unique_ptr<ReadQueue> { return std::make_unique<LateQueue>(); };
}

void MemoryFileSystem::DropPages(const std::string& path) {
  Reader(*this, names_.at(path), path).Uncache();
}

Result<void> MemoryFileSystem::CreateFolder(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  WINNOW_TRY(Step(path));
  folders_.insert(path);
  return {};
}

Result<std::vector<std::string>> MemoryFileSystem::List(const std::string& folder) {
  const std::scoped_lock lock(mutex_);
  WINNOW_TRY(Step(folder));
  if (!folders_.contains(folder)) return Missing(folder);
  std::vector<std::string> names;
  for (const auto& [path, file] : names_) {
    if (path.starts_with(folder + "/")) names.push_back(path.substr(folder.size() + 1));
  }
  return names;
}

Result<void> MemoryFileSystem::SyncFolder(const std::string& folder) {
  const std::scoped_lock lock(mutex_);
  WINNOW_TRY(Step(folder));
  const auto inside = [&](const auto& entry) { return entry.first.starts_with(folder + "/"); };
  std::erase_if(durable_names_, inside);
  std::copy_if(names_.begin(), names_.end(), std::inserter(durable_names_, durable_names_.end()),
               inside);
  return {};
}

Result<std::uint64_t> MemoryFileSystem::FreeBytes(const std::string& folder) {
  const std::scoped_lock lock(mutex_);
  WINNOW_TRY(Step(folder));
  return RoomLocked();
}

Result<std::unique_ptr<FileLock>> MemoryFileSystem::Lock(const std::string& path, LockMode mode) {
  const std::scoped_lock lock(mutex_);
  WINNOW_TRY(Step(path));
  int& holders = locks_[path];
  if (holders < 0 || (holders > 0 && mode == LockMode::kExclusive)) {
    return Fail(ErrorCode::kInUse, "{} is locked", path);
  }
  holders = mode == LockMode::kExclusive ? -1 : holders + 1;
  return std::make_unique<HeldLock>(*this, holders);
}

void MemoryFileSystem::FailAfter(std::size_t calls, Outage outage) {
  const std::scoped_lock lock(mutex_);
  calls_left_ = calls;
  outage_ = outage;
}

bool MemoryFileSystem::Heal() {
  const std::scoped_lock lock(mutex_);
  fail_next_sync_ = false;
  refused_suffix_.clear();
  calls_left_ = std::numeric_limits<std::size_t>::max();
  return std::exchange(failed_, false);
}

void MemoryFileSystem::FailNextSync() {
  const std::scoped_lock lock(mutex_);
  fail_next_sync_ = true;
}

void MemoryFileSystem::FailCreating(std::string suffix) {
  const std::scoped_lock lock(mutex_);
  refused_suffix_ = std::move(suffix);
}

void MemoryFileSystem::LimitBytes(std::size_t total) {
  const std::scoped_lock lock(mutex_);
  bytes_max_ = total;
}

std::size_t MemoryFileSystem::bytes() const {
  const std::scoped_lock lock(mutex_);
  return BytesLocked();
}

std::size_t MemoryFileSystem::RoomLocked() const {
  return bytes_max_ - std::min(bytes_max_, BytesLocked());
}

std::size_t MemoryFileSystem::BytesLocked() const {
  std::size_t total = 0;
  for (const auto& [path, file] : names_) total += file->bytes.size();
  return total;
}

void MemoryFileSystem::LosePower(Random* random) {
  const auto lucky = [&] { return random != nullptr && random->Below(2) == 0; };
  std::erase_if(durable_names_,
                [&](const auto& entry) { return !names_.contains(entry.first) && lucky(); });
  for (const auto& [path, file] : names_) {
    if (lucky()) durable_names_[path] = file;
  }
  names_ = durable_names_;
  for (const auto& [path, file] : names_) {
    const std::size_t safe = file->synced;
    if (random != nullptr) file->synced += random->Below(file->bytes.size() - safe + 1);
    file->bytes.resize(file->synced);
    if (file->synced > safe && lucky()) {
      const std::size_t hole = safe + random->Below(file->synced - safe);
      file->unwritten.emplace_back(hole, std::min(hole + 1 + random->Below(200), file->synced));
    }
    for (const auto& [begin, end] : std::exchange(file->unwritten, {})) {
      std::fill(file->bytes.data() + begin, file->bytes.data() + end, std::byte{0});
    }
  }
}

std::map<std::string, std::vector<std::byte>> MemoryFileSystem::AllContents() const {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, std::vector<std::byte>> contents;
  for (const auto& [path, file] : names_) contents[path] = file->bytes;
  return contents;
}

void MemoryFileSystem::Restore(const std::map<std::string, std::vector<std::byte>>& contents) {
  names_.clear();
  for (const auto& [path, bytes] : contents) {
    names_[path] = std::make_shared<File>(File{bytes, bytes.size(), {}});
    folders_.insert(path.substr(0, path.rfind('/')));
  }
  durable_names_ = names_;
}

}  // namespace winnow
