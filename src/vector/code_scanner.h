#pragma once

#include <limits>
#include <span>
#include <vector>

#include "vector/code_query.h"
#include "vector/scored_node.h"

namespace winnow {

// Scores records one after another, and keeps the best. One for each thread.
class CodeScanner {
 public:
  // `query` must outlive the scan. No score above `worst` is wanted.
  void Start(const RecordScorer& query, std::size_t record_bytes, std::size_t count,
             float worst = std::numeric_limits<float>::infinity());

  // Scores `count` records, which are of the nodes from `first` on.
  void ScanRun(const std::byte* records, std::uint32_t first, std::size_t count);
  // Scores those of the records that `numbers` names. Record 0 is of node `first`.
  void ScanListed(const std::byte* records, std::uint32_t first,
                  std::span<const std::uint32_t> numbers);

  // The best `count`, and any that tie with the last of them, best first.
  std::span<const ScoredNode> Finish();

 private:
  static constexpr std::size_t kRunNodes = 1024;

  void Keep(float score, std::uint32_t node);
  void Cut();

  const RecordScorer* query_ = nullptr;
  std::size_t record_bytes_ = 0;
  std::size_t count_ = 0;
  float threshold_ = 0;
  std::vector<ScoredNode> kept_;  // Unordered, and cut back whenever it has doubled.
  std::size_t cut_at_ = 0;
  std::vector<float> scores_ = std::vector<float>(kRunNodes);
};

}  // namespace winnow
