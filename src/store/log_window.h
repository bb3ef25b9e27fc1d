#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/buffer.h"
#include "io/file_system.h"
#include "store/log_format.h"

namespace winnow {

// One file of the log, of which it holds a stretch at a time: so no more than its largest record.
// The bytes that a call returns are valid until the next. One thread at a time may use it.
class LogWindow {
 public:
  // Of as much as the file has now, or of its first `bytes`.
  static Result<LogWindow> Open(FileSystem& files, const std::string& path, std::uint64_t number,
                                std::optional<std::uint64_t> bytes = {});

  [[nodiscard]] std::uint64_t size() const { return size_; }

  // These give nothing for what is cut short or fails its checksum.
  Result<std::optional<LogFileHeader>> FileHeader();
  Result<std::optional<RecordHeader>> HeaderAt(std::uint64_t offset);
  // Of the record whose header is at `offset`.
  Result<std::optional<Bytes>> BatchAt(std::uint64_t offset, const RecordHeader& header);

  // Hands `visit` each sound header that starts at `offset` or at any later byte.
  Result<void> ScanHeaders(std::uint64_t offset,
                           const std::function<void(const RecordHeader&)>& visit);
  // Whether one of the sectors from `begin` to `end` reads as if it had never been written.
  Result<bool> HasHole(std::uint64_t begin, std::uint64_t end);
  // Hands `visit` all of it, in pieces.
  Result<void> Visit(const std::function<Result<void>(Bytes)>& visit);

 private:
  LogWindow(std::unique_ptr<ReadFile> file, std::uint64_t number, std::uint64_t size)
      : file_(std::move(file)), number_(number), size_(size) {}

  // Fewer only at the file's end.
  Result<Bytes> Read(std::uint64_t offset, std::uint64_t bytes);

  std::unique_ptr<ReadFile> file_;
  std::uint64_t number_;
  std::uint64_t size_;
  Buffer<std::byte> buffer_;
  std::uint64_t begin_ = 0;  // In the file, of what the buffer holds.
  std::uint64_t end_ = 0;
};

// How far the checksums of one file of the log hold.
struct LogFileState {
  std::uint64_t whole_bytes = 0;
  std::uint64_t seal = 0;  // Hash() of those.
  // What follows them is cut short or has holes, as after a crash, and no record vouches for it.
  bool may_be_torn = false;
};
Result<LogFileState> ExamineLogFile(LogWindow& file);

}  // namespace winnow
