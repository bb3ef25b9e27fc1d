// `winnow check`: reads every checksum, and compares indexes with rows.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"
#include "store/runtime.h"

namespace winnow::check {

struct Findings {
  // Damage is a fault, and the rest of the folder is still looked at. Any other error ends the
  // check.
  Result<void> Take(Result<void> outcome);

  std::vector<std::string> faults;  // Each names its file or its table.
  std::vector<std::string> notes;   // What a crash would explain, and loses nothing.
  bool is_backup = false;
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
  // These are 0 if a file is damaged, or if it is a backup: then no rows are compared.
  std::uint64_t tables = 0;
  std::uint64_t rows = 0;
};

// Of a data folder or a backup. It changes nothing, and no writer may have the folder.
Result<Findings> CheckFolder(const Runtime& runtime, const std::string& folder,
                             std::size_t threads);

}  // namespace winnow::check
