#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <filesystem>
#include <future>
#include <limits>
#include <mutex>
#include <system_error>

#include "base/descriptor.h"
#include "io/file_system.h"

namespace winnow {
namespace {

Failure SystemFailure(std::string_view action, const std::string& path, int number = errno) {
  return Fail(number == ENOENT ? ErrorCode::kNotFound : ErrorCode::kSystem, "cannot {} {}: {}",
              action, path, std::generic_category().message(number));
}

Result<OwnedDescriptor> OpenDescriptor(std::string_view action, const std::string& path,
                                       int flags) {
  const int number = ::open(path.c_str(), flags | O_CLOEXEC, 0666);
  if (number < 0) return SystemFailure(action, path);
  return OwnedDescriptor(number);
}

class PosixMapping final : public Mapping {
 public:
  PosixMapping(void* start, std::size_t size) : start_(start), size_(size) {}
  PosixMapping(const PosixMapping&) = delete;
  PosixMapping& operator=(const PosixMapping&) = delete;
  ~PosixMapping() override { ::munmap(start_, size_); }

  [[nodiscard]] Bytes bytes() const override { return {static_cast<std::byte*>(start_), size_}; }

  // Advice may fail without harm.
  void WillRead(Bytes pages) const override {
    ::madvise(const_cast<std::byte*>(pages.data()), pages.size(), MADV_WILLNEED);
  }

  void FindResident(Bytes pages, std::span<unsigned char> flags) const override {
    if (::mincore(const_cast<std::byte*>(pages.data()), pages.size(), flags.data()) != 0) {
      std::ranges::fill(flags, 1);
    }
  }

  bool Touch(const std::byte* place) const override {
    constexpr std::chrono::microseconds kReadTimeMin(20);
    const auto start = std::chrono::steady_clock::now();
    const volatile std::byte* loaded = place;
    [[maybe_unused]] const std::byte value = *loaded;
    return std::chrono::steady_clock::now() - start > kReadTimeMin;
  }

  void Unmap() const override { ::madvise(start_, size_, MADV_DONTNEED); }

 private:
  void* start_;
  std::size_t size_;
};

class PosixReadFile final : public ReadFile {
 public:
  PosixReadFile(OwnedDescriptor file, std::string path, std::uint64_t size)
      : file_(std::move(file)), path_(std::move(path)), size_(size) {}

  [[nodiscard]] std::uint64_t size() const override { return size_; }

  Result<void> ReadAt(std::uint64_t offset, std::span<std::byte> into) const override {
    for (bool is_buffered = false; !into.empty();) {
      const ssize_t got =
          ::pread(file_.get(), into.data(), into.size(), static_cast<off_t>(offset));
      if (got < 0 && errno == EINTR) continue;
      // Some devices want more alignment than a page's.
      if (got < 0 && errno == EINVAL && !std::exchange(is_buffered, true)) {
        ::fcntl(file_.get(), F_SETFL, 0);
        continue;
      }
      if (got < 0) return SystemFailure("read", path_);
      if (got == 0) return Fail(ErrorCode::kDamaged, "{} ends early, at byte {}", path_, offset);
      into = into.subspan(static_cast<std::size_t>(got));
      offset += static_cast<std::uint64_t>(got);
    }
    return {};
  }

  bool ReadOrStart(std::uint64_t offset, std::span<std::byte> into) const override {
    const iovec room{into.data(), into.size()};
    const auto start = static_cast<off_t>(offset);
    if (::preadv2(file_.get(), &room, 1, start, RWF_NOWAIT) == std::ssize(into)) return true;
    ::posix_fadvise(file_.get(), start, std::ssize(into), POSIX_FADV_WILLNEED);
    return false;
  }

  Result<std::unique_ptr<Mapping>> Map() const override {
    void* start = ::mmap(nullptr, size_, PROT_READ, MAP_SHARED, file_.get(), 0);
    if (start == MAP_FAILED) return SystemFailure("map", path_);
    return std::make_unique<PosixMapping>(start, size_);
  }

  // Only once, since ReadAt() may have had to undo it.
  void BypassCache() const override {
    std::call_once(bypassed_, [&] { ::fcntl(file_.get(), F_SETFL, O_DIRECT); });
  }
  void Uncache() const override { ::posix_fadvise(file_.get(), 0, 0, POSIX_FADV_DONTNEED); }
  [[nodiscard]] int descriptor() const override { return file_.get(); }

 private:
  OwnedDescriptor file_;
  std::string path_;
  std::uint64_t size_;
  mutable std::once_flag bypassed_;
};

class PosixAppendFile final : public AppendFile {
 public:
  PosixAppendFile(OwnedDescriptor file, std::string path)
      : file_(std::move(file)), path_(std::move(path)) {}

  Result<void> Append(Bytes bytes) override {
    while (!bytes.empty()) {
      const ssize_t put = ::write(file_.get(), bytes.data(), bytes.size());
      if (put < 0 && errno == EINTR) continue;
      if (put < 0) return SystemFailure("write", path_);
      bytes = bytes.subspan(static_cast<std::size_t>(put));
    }
    return {};
  }

  // On a thread, because even sync_file_range blocks once the device's queue is full.
  void BeginSync() override {
    if (!early_sync_.valid()) early_sync_ = std::async([this] { return SyncNow(); });
  }

  // A failure is left for Sync() to report.
  void WriteBack(std::uint64_t bytes) override {
    constexpr std::uint64_t kPageBytesMax = std::uint64_t{64} << 10;
    const auto whole = static_cast<off_t>(bytes / kPageBytesMax * kPageBytesMax);
    if (whole != 0) ::sync_file_range(file_.get(), 0, whole, SYNC_FILE_RANGE_WRITE);
  }

  Result<void> Sync() override {
    // The kernel reports a failed write only once, so the early sync's verdict counts.
    if (early_sync_.valid()) WINNOW_TRY(early_sync_.get());
    return SyncNow();
  }

 private:
  Result<void> SyncNow() const {
    if (::fdatasync(file_.get()) != 0) return SystemFailure("sync", path_);
    return {};
  }

  OwnedDescriptor file_;
  std::string path_;
  std::future<Result<void>> early_sync_;  // Last, so that it ends before the file closes.
};

class PosixLock final : public FileLock {
 public:
  explicit PosixLock(OwnedDescriptor file) : file_(std::move(file)) {}

 private:
  OwnedDescriptor file_;
};

class PosixFileSystem final : public FileSystem {
 public:
  Result<std::unique_ptr<ReadFile>> Open(const std::string& path) override {
    WINNOW_ASSIGN(OwnedDescriptor file, OpenDescriptor("open", path, O_RDONLY));
    struct stat status{};
    if (::fstat(file.get(), &status) != 0) return SystemFailure("open", path);
    return std::make_unique<PosixReadFile>(std::move(file), path, status.st_size);
  }

  Result<std::unique_ptr<AppendFile>> Create(const std::string& path) override {
    WINNOW_ASSIGN(OwnedDescriptor file,
                  OpenDescriptor("create", path, O_WRONLY | O_CREAT | O_EXCL));
    return std::make_unique<PosixAppendFile>(std::move(file), path);
  }

  Result<void> Rename(const std::string& from, const std::string& to) override {
    if (::rename(from.c_str(), to.c_str()) != 0) return SystemFailure("replace", to);
    return {};
  }

  Result<void> Remove(const std::string& path) override {
    if (::unlink(path.c_str()) != 0) return SystemFailure("remove", path);
    return {};
  }

  [[nodiscard]] ReadQueueMaker read_queues() const override {
    return [] {
      std::unique_ptr<ReadQueue> ring = NewRingQueue();
      return ring != nullptr ? std::move(ring) : NewThreadQueue();
    };
  }

  Result<void> CreateFolder(const std::string& path) override {
    struct stat status{};
    if (::stat(path.c_str(), &status) == 0) {
      if (!S_ISDIR(status.st_mode)) return SystemFailure("create the folder", path, ENOTDIR);
      return {};
    }
    const std::filesystem::path name(path);
    const std::string parent = name.has_parent_path() ? name.parent_path() : ".";
    if (parent != path) WINNOW_TRY(CreateFolder(parent));
    if (::mkdir(path.c_str(), 0777) != 0 && errno != EEXIST) {
      return SystemFailure("create the folder", path);
    }
    return SyncFolder(parent);
  }

  Result<std::vector<std::string>> List(const std::string& folder) override {
    std::vector<std::string> names;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      names.push_back(entry->path().filename());
    }
    if (error) return SystemFailure("open the folder", folder, error.value());
    std::sort(names.begin(), names.end());
    return names;
  }

  Result<void> SyncFolder(const std::string& folder) override {
    WINNOW_ASSIGN(const OwnedDescriptor file,
                  OpenDescriptor("sync", folder, O_RDONLY | O_DIRECTORY));
    if (::fsync(file.get()) != 0) return SystemFailure("sync", folder);
    return {};
  }

  Result<std::uint64_t> FreeBytes(const std::string& folder) override {
    struct statvfs disk{};
    if (::statvfs(folder.c_str(), &disk) != 0) return SystemFailure("measure", folder);
    if (disk.f_blocks == 0) return std::numeric_limits<std::uint64_t>::max();  // It does not say.
    return std::uint64_t{disk.f_bavail} * disk.f_frsize;
  }

  Result<std::unique_ptr<FileLock>> Lock(const std::string& path, LockMode mode) override {
    const bool shared = mode == LockMode::kShared;
    WINNOW_ASSIGN(OwnedDescriptor file,
                  OpenDescriptor("lock", path, O_CREAT | (shared ? O_RDONLY : O_RDWR)));
    if (::flock(file.get(), (shared ? LOCK_SH : LOCK_EX) | LOCK_NB) != 0) {
      if (errno == EWOULDBLOCK) return Fail(ErrorCode::kInUse, "{} is locked", path);
      return SystemFailure("lock", path);
    }
    return std::make_unique<PosixLock>(std::move(file));
  }
};

}  // namespace

std::unique_ptr<FileSystem> NewPosixFileSystem() { return std::make_unique<PosixFileSystem>(); }

}  // namespace winnow
