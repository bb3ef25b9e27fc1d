// The one interface through which a data folder is read and written. Tests replace it to lose
// power, fill the disk and fail the Nth call. Every error names its path.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/result.h"
#include "io/read_queue.h"

namespace winnow {

// A whole file in the address space. It outlives its ReadFile, and the file's removal.
class Mapping {
 public:
  virtual ~Mapping() = default;
  [[nodiscard]] virtual Bytes bytes() const = 0;

  // These take bytes that start on a page of the system. The first starts reading them, and does
  // not wait. Touching them then reads no others.
  virtual void WillRead(Bytes pages) const = 0;
  // Sets the low bit of a flag for each page that is in memory.
  virtual void FindResident(Bytes pages, std::span<unsigned char> flags) const = 0;
  // Loads a byte, and says whether that took as long as a disk would.
  virtual bool Touch(const std::byte* place) const = 0;
  // Lets go of its pages, so that ReadFile::Uncache() can drop them.
  virtual void Unmap() const = 0;
};

// A file whose bytes no longer change. Any thread may use it.
class ReadFile {
 public:
  virtual ~ReadFile() = default;
  [[nodiscard]] virtual std::uint64_t size() const = 0;
  // Fills all of `into`, or fails. It may be what was appended after the file was opened.
  virtual Result<void> ReadAt(std::uint64_t offset, std::span<std::byte> into) const = 0;
  // Fills it if the system has those bytes cached, and otherwise starts reading them. Says which.
  virtual bool ReadOrStart(std::uint64_t offset, std::span<std::byte> into) const = 0;
  virtual Result<std::unique_ptr<Mapping>> Map() const = 0;

  // From now on, reads of whole pages into whole pages bypass the system's cache if they can.
  virtual void BypassCache() const = 0;
  // Drops what the system has cached of it.
  virtual void Uncache() const = 0;
  // The system's, for a ReadQueue of the same file system.
  [[nodiscard]] virtual int descriptor() const = 0;
};

// A new file, written front to back by one thread at a time. After a failure, abandon it.
class AppendFile {
 public:
  virtual ~AppendFile() = default;
  // Readers see the bytes at once, but they may not survive power loss until Sync().
  virtual Result<void> Append(Bytes bytes) = 0;
  // Lets the disk start on what Sync() will wait for, while the caller does other work.
  virtual void BeginSync() = 0;
  // Sends the disk the whole pages among its first `bytes`, and promises nothing. It may block, and
  // may overlap with Append().
  virtual void WriteBack(std::uint64_t bytes) = 0;
  // Makes the contents durable. The file's name is durable only once its folder is synced.
  // It may overlap with Append() on another thread, and then covers what was appended before it.
  virtual Result<void> Sync() = 0;
};

// Held until destroyed, or until the process dies.
class FileLock {
 public:
  virtual ~FileLock() = default;
};

enum class LockMode : std::uint8_t { kShared, kExclusive };

// Any thread may use it. A missing file or folder is ErrorCode::kNotFound.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  virtual Result<std::unique_ptr<ReadFile>> Open(const std::string& path) = 0;
  // Fails if `path` exists: a file that may be mapped is never truncated.
  virtual Result<std::unique_ptr<AppendFile>> Create(const std::string& path) = 0;
  // Replaces `to` atomically.
  virtual Result<void> Rename(const std::string& from, const std::string& to) = 0;
  virtual Result<void> Remove(const std::string& path) = 0;
  // For its files. What it gives may outlive the file system.
  [[nodiscard]] virtual ReadQueueMaker read_queues() const = 0;

  // Durably, with its parents. It may exist already.
  virtual Result<void> CreateFolder(const std::string& path) = 0;
  // The names in a folder, sorted.
  virtual Result<std::vector<std::string>> List(const std::string& folder) = 0;
  // Makes the creations, renames and removals in `folder` durable.
  virtual Result<void> SyncFolder(const std::string& folder) = 0;

  // How many more bytes the disk of `folder` will take.
  virtual Result<std::uint64_t> FreeBytes(const std::string& folder) = 0;

  // Creates `path` if need be. Does not wait: a conflict is ErrorCode::kInUse.
  virtual Result<std::unique_ptr<FileLock>> Lock(const std::string& path, LockMode mode) = 0;
};

// The operating system's.
std::unique_ptr<FileSystem> NewPosixFileSystem();

}  // namespace winnow
