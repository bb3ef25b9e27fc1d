#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/checked_format.h"
#include "io/file_system.h"

namespace winnow {

// Writes a file in the layout of checked_format.h, one section after another. One thread at a time
// may use it. After a failure, abandon it.
class CheckedWriter {
 public:
  static Result<CheckedWriter> Create(FileSystem& files, const std::string& path,
                                      FileFormat format);

  // Adds to the open section.
  Result<void> Append(Bytes bytes);
  [[nodiscard]] std::uint64_t section_size() const { return position() - section_start_; }
  // Ends it, and opens the next.
  void EndSection();
  Result<void> AddSection(Bytes bytes);

  // Completes the file, which can then be opened, and returns its seal.
  Result<std::uint64_t> Finish();
  // After Finish().
  [[nodiscard]] std::uint64_t size() const { return size_; }
  // After Finish(), makes the contents durable. The disk works on that between the two calls.
  Result<void> Sync() { return file_->Sync(); }

 private:
  explicit CheckedWriter(std::unique_ptr<AppendFile> file) : file_(std::move(file)) {}

  Result<void> WritePages(Bytes pages);
  [[nodiscard]] std::uint64_t position() const;

  std::unique_ptr<AppendFile> file_;
  std::vector<std::byte> pending_;
  std::vector<std::uint32_t> checksums_;  // Of the pages that have left pending_.
  std::vector<Extent> sections_;
  std::uint64_t section_start_ = kPageBytes;
  std::uint64_t size_ = 0;
};

}  // namespace winnow
