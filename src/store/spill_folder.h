// Where a query keeps what does not fit its share of memory.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "io/file_system.h"

namespace winnow {

// Written once, and then read once, a frame at a time. A frame is: u64 size | u64 hash | bytes.
// The file is never synced, and is removed along with this object. One thread at a time may use it.
class SpillFile {
 public:
  SpillFile(FileSystem& files, std::string path, std::unique_ptr<AppendFile> writer)
      : files_(files), path_(std::move(path)), writer_(std::move(writer)) {}
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;
  ~SpillFile();

  Result<void> Append(std::string_view frame);
  // After this it holds no descriptor until it is read.
  void EndWriting() { writer_.reset(); }
  // Says whether there was another.
  Result<bool> Read(std::string& frame);

  [[nodiscard]] std::uint64_t size() const { return size_; }

 private:
  FileSystem& files_;
  const std::string path_;
  std::unique_ptr<AppendFile> writer_;
  std::unique_ptr<ReadFile> reader_;
  std::uint64_t size_ = 0;
  std::uint64_t position_ = 0;
};

// Any thread may use it.
class SpillFolder {
 public:
  SpillFolder(FileSystem& files, std::string path) : files_(files), path_(std::move(path)) {}

  Result<std::unique_ptr<SpillFile>> Create();
  // Those that a crash left behind. Only for one who has the folder alone.
  Result<void> RemoveAll();

 private:
  FileSystem& files_;
  const std::string path_;
  std::atomic<std::uint64_t> next_number_ = 1;
};

}  // namespace winnow
