#pragma once

#include <span>
#include <vector>

#include "query/part_search.h"
#include "winnow/options.h"

namespace winnow {

// Finds candidates on the codes, and rescores those whose place is in doubt. One for each thread.
class ApproximateKnn {
 public:
  Result<void> Run(const KnnScope& scope, const SearchOptions& options, NearestRows& nearest);

 private:
  // The parts of one codebook. Only their estimates can be compared with each other.
  struct Group {
    const Codebook* codebook;
    std::vector<Candidate> candidates;  // Best estimate first.
    std::size_t rescored;               // How many of them, from the front.
  };

  void ListGroups(const KnnScope& scope);
  Result<void> Attempt(const KnnScope& scope, const Effort& effort, NearestRows& nearest);
  // These two search for code_query_.
  Result<void> SearchFloats(const KnnScope& scope, const Effort& effort, const Group& group,
                            NearestRows& nearest);
  Result<void> FindCandidates(const KnnScope& scope, const Effort& effort, Group& group,
                              NearestRows& nearest);
  // Rescores the group's candidates up to `end`.
  Result<void> RescoreTo(std::size_t end, const KnnScope& scope, Group& group,
                         NearestRows& nearest);

  std::vector<Group> all_groups_;  // Those past groups_ only keep their memory.
  std::span<Group> groups_;
  CodeQuery code_query_;
  PartSearch search_;
  Rescorer rescorer_;
  std::vector<std::uint32_t> rows_;
};

}  // namespace winnow
