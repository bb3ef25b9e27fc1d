#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "io/checked_format.h"
#include "io/file_system.h"

namespace winnow {

// Reads a file in the layout of checked_format.h. No byte is handed out before its page has passed
// its checksum. Any thread may use it.
class CheckedFile {
 public:
  // Fails unless the file is whole, is of `format`, has `sections` sections and, if `seal` is
  // given, is the very file that had that seal when it was written.
  static Result<CheckedFile> Open(FileSystem& files, const std::string& path, FileFormat format,
                                  std::size_t sections, std::optional<std::uint64_t> seal);

  // Verifies every byte of a file of any format, and hands `visit` all of them, in order.
  static Result<void> ReadWhole(FileSystem& files, const std::string& path,
                                std::optional<std::uint64_t> seal,
                                const std::function<Result<void>(Bytes)>& visit);

  // A whole section, in memory of its own.
  template <Plain T>
  Result<Buffer<T>> Load(std::size_t section) const {
    if (sections_[section].size % sizeof(T) != 0) return Damaged("a section has the wrong size");
    Buffer<T> values(sections_[section].size / sizeof(T));
    WINNOW_TRY(ReadSection(section, std::as_writable_bytes(std::span(values))));
    return values;
  }

  // "PATH is damaged: `cause`".
  [[nodiscard]] Failure Damaged(std::string_view cause) const;

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] Extent extent(std::size_t section) const { return sections_[section]; }
  [[nodiscard]] std::uint64_t section_size(std::size_t section) const {
    return sections_[section].size;
  }

  // For those who read pages by other means, and then verify them.
  [[nodiscard]] const ReadFile& unchecked() const { return *file_; }
  [[nodiscard]] std::uint64_t checked_bytes() const { return checksums_.size() * kPageBytes; }
  Result<void> Verify(std::uint64_t offset, Bytes pages) const;

 private:
  CheckedFile(std::unique_ptr<ReadFile> file, std::string path);

  // Gives its bytes, and the footer's.
  Result<std::vector<std::byte>> ReadTrailer(std::optional<std::uint64_t> seal);
  Result<void> CheckHeader(FileFormat format) const;
  Result<void> ReadSection(std::size_t section, std::span<std::byte> into) const;

  std::unique_ptr<ReadFile> file_;
  std::string path_;
  std::uint64_t size_;
  std::vector<Extent> sections_;
  std::vector<std::uint32_t> checksums_;
};

}  // namespace winnow
