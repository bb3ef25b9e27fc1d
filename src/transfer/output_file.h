#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "base/result.h"

struct gzFile_s;

namespace winnow::transfer {

// A user's file or pipe, gzipped if its name ends in .gz. A file takes the place of any other of
// that name only once it is whole. Every error names it.
class OutputFile {
 public:
  // "-" is standard output.
  static Result<OutputFile> Create(const std::string& path);
  OutputFile(OutputFile&& other) noexcept = default;
  OutputFile& operator=(OutputFile&&) = delete;
  ~OutputFile();

  Result<void> Write(std::string_view bytes);
  Result<void> Finish();

 private:
  OutputFile(std::string path, std::string draft, OwnedDescriptor descriptor);

  [[nodiscard]] Failure CannotWrite() const;

  std::string path_;
  std::string draft_;  // Where it is written. Empty for a pipe or a device.
  OwnedDescriptor descriptor_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
};

}  // namespace winnow::transfer
