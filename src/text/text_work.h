#pragma once

#include <cstdint>
#include <optional>

#include "base/result.h"
#include "io/read_stream.h"

namespace winnow {

struct TextWork {
  std::uint64_t postings_decoded = 0;
  std::uint64_t rows_scored = 0;  // A row counts once for each term that scores it.
  std::uint64_t bytes_read = 0;
};

// What one thread's readers of postings report to. They go on after a failure, as if there were no
// more rows, so whoever uses their answers calls Check() first.
struct TextLedger {
  explicit TextLedger(ReadStream& stream) : reads(stream) {}

  void Record(Result<void> result) {
    if (!result && !failure) failure = std::move(result.error());
  }
  [[nodiscard]] Result<void> Check() const {
    if (failure) return Fail(*failure);
    return {};
  }

  ReadStream& reads;
  TextWork work;
  std::optional<Error> failure;  // Set once, never cleared.
};

}  // namespace winnow
