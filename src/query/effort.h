// How hard an approximate search tries. What the user named is the least. What they left unset
// starts at a default, and is raised for a query that shows signs of needing more.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "query/rescorer.h"
#include "vector/beam.h"
#include "winnow/options.h"

namespace winnow {

inline constexpr double kOversamplingDefault = 3;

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

  // For a walk that must find the `rank` nearest nodes, in place of a beam of `width`. Its reach
  // is that beam's in data of a usual intrinsic dimension. `zero` is the score at a distance of 0:
  // inner products have none, and so get the plain beam.
  [[nodiscard]] Reach ReachFor(std::size_t rank, std::size_t width,
                               std::optional<float> zero) const;
  [[nodiscard]] bool is_default() const { return !options_->ef; }

  // The width for a second walk, or 0 for none, given the estimated distances of two nodes that the
  // first one found: the nearest, and the last that was needed, at `rank`. Where those are nearly
  // equal they may all be near copies of one row, and the walk has searched as if for one
  // neighbour.
  [[nodiscard]] std::size_t SecondWidth(std::size_t rank, std::size_t width, float nearest,
                                        float needed) const;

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
