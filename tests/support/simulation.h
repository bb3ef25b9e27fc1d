// Clients, queries, background work and faults, in an order that a seed decides, against a model.
//
// Each transaction also writes a row to the table "marks". Whatever a snapshot's marks are, its
// other tables must be just what those transactions give, or a batch has been torn; and its marks
// must include every transaction that was acknowledged, and none that was refused.
#pragma once

#include <cstdint>

namespace winnow {

struct SimulationCounts {
  // Faults that struck: a failure that was set up but never reached is not counted.
  std::uint64_t power_cuts = 0;
  std::uint64_t kills = 0;
  std::uint64_t failed_calls = 0;
  std::uint64_t full_disks = 0;

  std::uint64_t commits = 0;
  std::uint64_t key_commits = 0;
  std::uint64_t flushes = 0;
  std::uint64_t merges = 0;
  std::uint64_t spills = 0;
  std::uint64_t comparisons = 0;
  std::uint64_t digest = 0;  // Of the files at the end of each run.

  [[nodiscard]] std::uint64_t faults() const {
    return power_cuts + kills + failed_calls + full_disks;
  }
};

// Adds to `counts`. A broken promise throws, naming the seed.
void Simulate(std::uint64_t seed, SimulationCounts& counts);

}  // namespace winnow
