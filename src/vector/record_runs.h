#pragma once

#include <span>

#include "io/lease.h"

namespace winnow {

// Goes through a stored section's records in runs that are short enough to pin, reading ahead.
class RecordRuns {
 public:
  // `section` and `reads` must outlive it. No run has more than `run_max` records.
  RecordRuns(const Section& section, std::size_t record_bytes, std::size_t run_max,
             ReadStream& reads)
      : lease_(section, reads),
        record_bytes_(record_bytes),
        run_(std::clamp<std::size_t>(lease_.is_whole() ? run_max : kPagedRunBytes / record_bytes, 1,
                                     run_max)) {}

  // Where record 0 is, or would be.
  [[nodiscard]] const std::byte* start() const { return lease_.start(); }

  // Each gives how many it has fetched, from `first`. They last until the next call.
  Result<std::size_t> FetchFrom(std::size_t first, std::size_t end) {
    const std::size_t count = std::min(run_, end - first);
    lease_.Release();
    lease_.Follow(trail_, first * record_bytes_, {0, end * record_bytes_}, kPagedRunBytes);
    WINNOW_TRY(lease_.Fetch({first * record_bytes_, count * record_bytes_}));
    return count;
  }
  Result<std::size_t> FetchFrom(std::size_t first, std::span<const std::uint32_t> numbers) {
    const std::size_t count =
        std::min({run_, numbers.size() - first, lease_.BatchOf(record_bytes_)});
    lease_.Release();
    lease_.Follow(trail_, first, numbers.size(),
                  [&](std::size_t i) { return Extent{numbers[i] * record_bytes_, record_bytes_}; });
    WINNOW_TRY(lease_.Fetch(numbers.subspan(first, count), record_bytes_));
    return count;
  }

 private:
  static constexpr std::size_t kPagedRunBytes = std::size_t{64} << 10;

  Lease lease_;
  const std::size_t record_bytes_;
  const std::size_t run_;
  Trail trail_{.is_certain = true};
};

}  // namespace winnow
