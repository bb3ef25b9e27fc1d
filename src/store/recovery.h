#pragma once

#include "store/catalog.h"
#include "store/log_reader.h"

namespace winnow {

struct Recovered {
  Manifest manifest;
  Snapshot snapshot;  // With the log applied.
  RecoveredLog log;
};

// Opens the folder and its segments, and applies the log. A writer also removes what an interrupted
// flush, merge or import left there.
Result<Recovered> Recover(Folder& folder, const TailLimits& limits, bool read_only);

}  // namespace winnow
