#include "transfer/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "sql/words.h"

namespace winnow::transfer {

OutputFile::OutputFile(std::string path, std::string draft, OwnedDescriptor descriptor)
    : path_(std::move(path)),
      draft_(std::move(draft)),
      descriptor_(std::move(descriptor)),
      file_(nullptr, ::gzclose) {}

Result<OutputFile> OutputFile::Create(const std::string& path) {
  constexpr unsigned kWriteBytes = 256 << 10;
  const bool is_piped = path == "-";
  struct stat old{};
  const bool exists = ::lstat(path.c_str(), &old) == 0;
  const bool is_direct = is_piped || (exists && !S_ISREG(old.st_mode));
  const std::string draft = is_direct ? "" : fmt::format("{}.{}.part", path, ::getpid());
  const mode_t mode = exists && !is_direct ? old.st_mode & 0777 : 0666;
  const int flags = O_WRONLY | O_CREAT | O_CLOEXEC | (is_direct ? O_TRUNC : O_EXCL);
  OutputFile out(
      is_piped ? "standard output" : path, draft,
      OwnedDescriptor(is_piped ? ::dup(STDOUT_FILENO)
                               : ::open((is_direct ? path : draft).c_str(), flags, mode)));
  if (out.descriptor_.get() < 0) return out.CannotWrite();
  out.file_.reset(
      ::gzdopen(::dup(out.descriptor_.get()), sql::Lower(path).ends_with(".gz") ? "wb" : "wbT"));
  if (out.file_ == nullptr) return out.CannotWrite();
  ::gzbuffer(out.file_.get(), kWriteBytes);
  return out;
}

OutputFile::~OutputFile() {
  if (descriptor_.get() >= 0 && !draft_.empty()) ::unlink(draft_.c_str());
}

Failure OutputFile::CannotWrite() const {
  const std::string cause = std::generic_category().message(errno);
  return Fail(ErrorCode::kSystem, "cannot write {}: {}", path_, cause);
}

Result<void> OutputFile::Write(std::string_view bytes) {
  if (::gzfwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) return CannotWrite();
  return {};
}

Result<void> OutputFile::Finish() {
  if (::gzclose(file_.release()) != Z_OK) return CannotWrite();
  if (draft_.empty()) return {};
  if (::fsync(descriptor_.get()) != 0 || std::rename(draft_.c_str(), path_.c_str()) != 0)
    return CannotWrite();
  draft_.clear();
  return {};
}

}  // namespace winnow::transfer
