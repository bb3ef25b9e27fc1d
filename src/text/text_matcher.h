#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "base/bitset.h"
#include "base/stop_signal.h"
#include "text/text_search.h"
#include "text/text_work.h"

namespace winnow {

struct ScoredRow {
  double score;
  std::uint32_t row;
};

// Runs a search on one part. One thread at a time may use it. Calls may come in any order, and are
// quickest going forwards. Once one has met damage or passed a limit, all fail.
class TextMatcher {
 public:
  struct BestRequest {
    std::size_t k;
    double floor;     // Rows that score less are not wanted.
    bool keeps_ties;  // Every row that ties with the k-th is given too. Otherwise the lower wins.
    // Removes from some ascending rows those that are not wanted. It may be empty.
    std::function<Result<void>(std::vector<std::uint32_t>&)> allow;
  };

  // `reads` and `stop` must outlive it.
  TextMatcher(std::shared_ptr<const TextSearch> search, std::uint32_t part, ReadStream& reads,
              const StopSignal& stop);
  TextMatcher(TextMatcher&&) noexcept;
  TextMatcher& operator=(TextMatcher&&) noexcept;
  ~TextMatcher();

  // Clears the bits of the rows that do not match. Bit 0 is of `first_row`.
  Result<void> Narrow(std::uint32_t first_row, Words mask);
  // Removes from the ascending `rows` those that do not match.
  Result<void> Keep(std::vector<std::uint32_t>& rows);
  // Of ascending rows. One that does not match scores 0.
  Result<void> Score(std::span<const std::uint32_t> rows, double* scores);
  // The best matching rows, in any order, with the very scores that Score() gives.
  Result<std::vector<ScoredRow>> FindBest(const BestRequest& request);

  // Since the last call.
  TextWork TakeWork();

 private:
  class State;

  std::unique_ptr<State> state_;
};

}  // namespace winnow
