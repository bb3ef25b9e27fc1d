// What indexes cost a server's writes: one row for each set of them.
#pragma once

#include <atomic>
#include <span>

#include "load/ladder.h"
#include "load/open_loop.h"

namespace winnow::load {

struct IndexSet {
  std::string_view name;
  std::string_view description;
  std::size_t plain;  // Indexes of a tag and a number.
  bool has_vector;    // In the first of those.
  bool has_text;
  std::size_t elsewhere;  // On other prefixes.
};

std::span<const IndexSet> IndexSets();

struct LoadOptions {
  Address address;
  std::string prefix = "winnow-load:";
  std::uint64_t keys = 100'000;
  std::size_t connections = 384;
  double start_rate = 2000;
  double rate_max = 10'000'000;
  double seconds = 5;  // Of each run of the ladder.
  double long_seconds =
      20;  // At least. A long run goes on for up to ten times that, until three merges.
};

// It touches only keys and indexes whose names start with the prefix.
class Experiment {
 public:
  // Both must outlive it. Once `stop` is set, its calls soon fail, but for TearDown().
  static Result<std::unique_ptr<Experiment>> Connect(const LoadOptions& options,
                                                     const std::atomic<bool>& stop);
  Experiment(const LoadOptions& options, const std::atomic<bool>& stop, RespLink link);

  // Makes the indexes, and writes every key. What an earlier one has left is replaced.
  Result<void> SetUp(const IndexSet& indexes);
  Result<void> TearDown();

  Result<Climb> ClimbLadder(const std::function<void(const Rung&, bool holds)>& report);
  // With `settles`, it waits for the server's background work, and counts its CPU.
  // It lasts `seconds`, and while p99 is within `p99_ms_max` goes on for the sake of merges.
  Result<Rung> RunFor(double rate, double seconds, bool settles,
                      std::optional<double> p99_ms_max = {});

 private:
  Result<void> DropIndexes();
  Result<void> CreateIndex(std::string_view suffix, const std::string& prefix,
                           std::vector<std::string> rest);

  const LoadOptions& options_;
  const std::atomic<bool>& stop_;
  RespLink link_;
  Products products_;
  std::unique_ptr<OpenLoop> loop_;
};

}  // namespace winnow::load
