// Each of our parsers, as a function of any bytes. `make fuzz` searches for bytes that break one,
// and `make test` runs those in seeds/, where what it has found is kept.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "fuzz/sandbox.h"

namespace winnow::fuzz {

struct Target {
  std::string_view name;
  // Gives what a user would get back. A fault is thrown, or is a sanitizer's to report.
  std::string (*run)(Sandbox& sandbox, std::string_view input);

  // That, and then it makes the sandbox as it was.
  std::string Try(Sandbox& sandbox, std::string_view input) const;
};

std::span<const Target> Targets();
// Null if there is none.
const Target* FindTarget(std::string_view name);

// In file_targets.cc.
std::string ReadStoredFiles(Sandbox& sandbox, std::string_view edits);
std::string ReadUsersFile(Sandbox& sandbox, std::string_view input);

}  // namespace winnow::fuzz
