#include "transfer/input_stream.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace winnow::transfer {
namespace {

constexpr unsigned kBufferBytes = 64 * 1024;

Failure CannotRead(const std::string& name, int number) {
  return Fail(number == ENOENT ? ErrorCode::kNotFound : ErrorCode::kSystem, "cannot read {}: {}",
              name, std::generic_category().message(number));
}

}  // namespace

Result<InputStream> InputStream::Open(const std::string& path) {
  const bool piped = path == "-";
  const std::string name = piped ? "standard input" : path;
  const int descriptor = piped ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return CannotRead(name, errno);
  InputStream stream(Handle(::gzdopen(descriptor, "rb"), ::gzclose), name);
  if (stream.file_ == nullptr) {
    ::close(descriptor);
    return CannotRead(name, ENOMEM);
  }
  stream.is_piped_ = piped;
  ::gzbuffer(stream.file_.get(), kBufferBytes);
  WINNOW_TRY(stream.Peek(1));
  struct stat status{};
  if (::gzdirect(stream.file_.get()) != 0 && ::fstat(descriptor, &status) == 0 &&
      S_ISREG(status.st_mode)) {
    stream.size_ = status.st_size;
  }
  return stream;
}

Result<std::size_t> InputStream::Read(std::span<std::byte> into) {
  const std::size_t ready = std::min(peeked_.size(), into.size());
  std::copy_n(peeked_.begin(), ready, into.begin());
  peeked_.erase(peeked_.begin(), peeked_.begin() + static_cast<std::ptrdiff_t>(ready));
  WINNOW_ASSIGN(const std::size_t more, ReadFromFile(into.subspan(ready)));
  return ready + more;
}

Result<Bytes> InputStream::Peek(std::size_t count) {
  if (const std::size_t ready = peeked_.size(); ready < count) {
    peeked_.resize(count);
    WINNOW_ASSIGN(const std::size_t more, ReadFromFile(std::span(peeked_).subspan(ready)));
    peeked_.resize(ready + more);
  }
  return Bytes(peeked_).first(std::min(count, peeked_.size()));
}

Result<void> InputStream::Seek(std::uint64_t offset) {
  peeked_.clear();
  const auto place = static_cast<z_off_t>(offset);
  if (::gztell(file_.get()) != place && ::gzseek(file_.get(), place, SEEK_SET) < 0) {
    return Fail(ErrorCode::kInvalidInput, "cannot seek in {}: give it as a file, not a pipe",
                name_);
  }
  return {};
}

Result<std::size_t> InputStream::ReadFromFile(std::span<std::byte> into) {
  const std::size_t got = ::gzfread(into.data(), 1, into.size(), file_.get());
  const int number = errno;
  int code = Z_OK;
  ::gzerror(file_.get(), &code);
  switch (code) {
    case Z_OK:
      return got;
    case Z_ERRNO:
      return CannotRead(name_, number);
    case Z_MEM_ERROR:
      return CannotRead(name_, ENOMEM);
    default:
      return Fail(ErrorCode::kInvalidInput, "{}: the gzip data is {}, near byte {}", name_,
                  code == Z_BUF_ERROR ? "cut short" : "damaged", ::gzoffset(file_.get()));
  }
}

}  // namespace winnow::transfer
