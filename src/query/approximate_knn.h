#pragma once

#include <span>
#include <vector>

#include "query/effort.h"
#include "query/rescorer.h"
#include "vector/candidate_finder.h"
#include "winnow/options.h"

namespace winnow {

// Finds candidates on the codes, and rescores those whose place is in doubt. One for each thread.
class ApproximateKnn {
 public:
  // `table` must outlive this object.
  explicit ApproximateKnn(const Snapshot& table);

  Result<void> Run(std::span<const float> query, const SearchOptions& options, NearestRows& nearest,
                   SearchWork& work);

 private:
  // The segments of one codebook. Only their estimates can be compared with each other.
  struct Group {
    const Codebook* codebook;
    std::vector<std::uint32_t> segments;
    std::vector<Candidate> candidates;  // Best estimate first.
    std::size_t rescored;               // How many of them, from the front.
  };

  Result<void> Attempt(std::span<const float> query, const SearchOptions& options,
                       const Effort& effort, NearestRows& nearest, SearchWork& work);
  // These three search for code_query_. Walk() finds nothing if a scan would be faster.
  std::span<const ScoredNode> Walk(const Segment& segment, std::size_t k, const Effort& effort,
                                   std::size_t count, SearchWork& work);
  void SearchFloats(std::size_t k, const Effort& effort, const Group& group, NearestRows& nearest,
                    SearchWork& work);
  void FindCandidates(std::size_t k, const Effort& effort, Group& group, SearchWork& work);

  void OfferEstimates(const Group& group, NearestRows& nearest) const;
  // Rescores the group's candidates up to `end`.
  Result<void> RescoreTo(std::size_t end, const DistanceFrom& query, Group& group,
                         NearestRows& nearest, SearchWork& work);

  const Snapshot& table_;
  std::vector<Group> groups_;
  CodeQuery code_query_;
  CandidateFinder finder_;
  Rescorer rescorer_;
};

}  // namespace winnow
