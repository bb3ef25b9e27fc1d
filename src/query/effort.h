// How hard an approximate search tries. What the user named is kept. What they left unset starts at
// a default, and is raised for a query that shows signs of needing more.
#pragma once

#include <cstddef>
#include <span>

#include "query/rescorer.h"
#include "winnow/options.h"

namespace winnow {

constexpr std::uint32_t DefaultEf(std::uint32_t k) { return 80 + 2 * k; }

class Effort {
 public:
  // `options` must outlive this object.
  explicit Effort(const SearchOptions& options);

  [[nodiscard]] std::size_t k() const { return options_->k; }
  [[nodiscard]] bool rescores() const { return rescores_; }
  // Of the beam for a walk that must find the `rank` nearest nodes, since only k of those match.
  [[nodiscard]] std::size_t WidthFor(std::size_t rank) const;
  // The most that are rescored.
  [[nodiscard]] std::size_t candidates() const { return candidates_; }

  // Where the projection drops far more of a query than of a row, estimates miss what matters to
  // it.
  [[nodiscard]] Effort ForStrangeness(float strangeness) const;

  // For codes that are the vectors themselves.
  [[nodiscard]] Effort WithoutRescoring() const;

  // The width for a second walk, or 0 for none, given the estimated distances of two nodes in the
  // first one's beam: the last that was needed, at `rank`, and the last of its `width`. Where those
  // are nearly equal, the beam is stuck in a crowd: near copies of one row, or data of very high
  // intrinsic dimension.
  [[nodiscard]] std::size_t SecondWidth(std::size_t rank, std::size_t width, float needed,
                                        float last) const;

  // How many of `candidates`, from the front, could yet be within `threshold`, judging by how far
  // the estimates of the first `rescored` were from their distances.
  [[nodiscard]] std::size_t CountInDoubt(std::span<const Candidate> candidates,
                                         std::size_t rescored, float threshold) const;

  // If the last of the `rescored` candidates did nearly as well as the first, the codes cannot tell
  // this query's neighbours apart, and good rows were surely left out. Then this raises the effort,
  // and returns true for the search to start again.
  bool RaiseIfCutShort(std::span<const Candidate> rescored, float threshold);

 private:
  const SearchOptions* options_;
  std::size_t width_;
  std::size_t candidates_;
  bool rescores_;
  int raises_ = 0;
};

}  // namespace winnow
