#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/result.h"

namespace winnow {

// Standard output, or a file that the user named. A write that fails is an error that names it.
class Output {
 public:
  static Output Standard();
  // Replaces what `path` holds.
  static Result<Output> Create(const std::string& path);

  // Unbuffered, so hand it large pieces.
  Result<void> Write(Bytes bytes);

 private:
  using Handle = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

  Output(Handle file, std::string name) : file_(std::move(file)), name_(std::move(name)) {}

  Handle file_;
  std::string name_;
};

// Writes "winnow: `message`" to standard error, on one line.
void Complain(std::string_view message);

template <class... Args>
Result<void> PrintLine(fmt::format_string<Args...> format, Args&&... args) {
  return Output::Standard().Write(AsBytes(fmt::format(format, std::forward<Args>(args)...) + '\n'));
}

}  // namespace winnow
