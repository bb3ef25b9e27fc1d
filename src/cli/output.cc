#include "cli/output.h"

#include <cerrno>
#include <system_error>
#include <tuple>

#include "base/text.h"

namespace winnow {
namespace {

Failure CannotWrite(const std::string& name) {
  return Fail(ErrorCode::kSystem, "cannot write {}: {}", name,
              std::generic_category().message(errno));
}

}  // namespace

void Complain(std::string_view message) {
  std::ignore = std::fputs(fmt::format("winnow: {}\n", Printable(message)).c_str(), stderr);
}

Output Output::Standard() { return {Handle(stdout, std::fflush), "standard output"}; }

Result<Output> Output::Create(const std::string& path) {
  Handle file(std::fopen(path.c_str(), "wbe"), std::fclose);
  if (file == nullptr) return CannotWrite(path);
  return Output(std::move(file), path);
}

Result<void> Output::Write(Bytes bytes) {
  if (bytes.empty()) return {};
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() ||
      std::fflush(file_.get()) != 0) {
    return CannotWrite(name_);
  }
  return {};
}

}  // namespace winnow
