#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/result.h"

struct gzFile_s;

namespace winnow::transfer {

// A user's file or pipe, gzipped or not. Every error names it.
class InputStream {
 public:
  // "-" is standard input.
  static Result<InputStream> Open(const std::string& path);

  [[nodiscard]] const std::string& name() const { return name_; }
  // Known only for a plain file.
  [[nodiscard]] std::optional<std::uint64_t> size() const { return size_; }

  // Whether it is a plain file that name() opens.
  [[nodiscard]] bool is_seekable_by_name() const { return size_ && !is_piped_; }

  // Returns how many bytes it read, which is all of `into` unless the stream ends.
  Result<std::size_t> Read(std::span<std::byte> into);
  // The next `count` bytes, or those that are left, which Read() will still give.
  Result<Bytes> Peek(std::size_t count);
  // A pipe cannot go back.
  Result<void> Seek(std::uint64_t offset);

 private:
  using Handle = std::unique_ptr<gzFile_s, int (*)(gzFile_s*)>;

  InputStream(Handle file, std::string name) : file_(std::move(file)), name_(std::move(name)) {}

  Result<std::size_t> ReadFromFile(std::span<std::byte> into);

  Handle file_;
  std::string name_;
  std::optional<std::uint64_t> size_;
  bool is_piped_ = false;
  std::vector<std::byte> peeked_;
};

}  // namespace winnow::transfer
