#pragma once

#include <vector>

#include "store/log_reader.h"

namespace winnow {

// Every file that recovery from one manifest would use.
struct NeededFiles {
  // It reads the log, which may be growing, but of which no file may go meanwhile.
  static Result<NeededFiles> Find(const Folder& folder, const Manifest& manifest);

  Sequence last = 0;  // The batch that they reach.
  std::vector<StoredFile> sealed;
  // Those that are replayed, with their lengths when they were read. Each may end in a torn record.
  std::vector<StoredFile> replayed;
  // Those that only their bodies keep, each with the length up to its last.
  std::vector<StoredFile> bodies;

  [[nodiscard]] std::vector<StoredFile> All() const;
};

}  // namespace winnow
