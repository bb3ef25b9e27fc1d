#include "vector/code_scanner.h"

#include <algorithm>

namespace winnow {

void CodeScanner::Start(const RecordScorer& query, std::size_t record_bytes, std::size_t count,
                        float worst) {
  query_ = &query;
  record_bytes_ = record_bytes;
  count_ = count;
  threshold_ = worst;
  kept_.clear();
  cut_at_ = 2 * count;
}

void CodeScanner::Keep(float score, std::uint32_t node) {
  kept_.emplace_back(score, node);
  if (kept_.size() >= cut_at_) Cut();
}

void CodeScanner::Cut() {
  if (kept_.size() <= count_) return;
  const auto last = kept_.begin() + static_cast<std::ptrdiff_t>(count_ - 1);
  std::nth_element(kept_.begin(), last, kept_.end());
  threshold_ = last->score();
  kept_.erase(std::remove_if(last + 1, kept_.end(),
                             [&](ScoredNode node) { return node.score() > threshold_; }),
              kept_.end());
  cut_at_ = 2 * kept_.size();
}

void CodeScanner::ScanRun(const std::byte* records, std::uint32_t first, std::size_t count) {
  for (std::size_t done = 0; done < count; done += kRunNodes) {
    const std::size_t run = std::min(kRunNodes, count - done);
    query_->ScoreRun(records + done * record_bytes_, run, scores_.data());
    for (std::size_t i = 0; i < run; ++i) {
      if (scores_[i] <= threshold_) Keep(scores_[i], first + static_cast<std::uint32_t>(done + i));
    }
  }
}

void CodeScanner::ScanListed(const std::byte* records, std::uint32_t first,
                             std::span<const std::uint32_t> numbers) {
  for (std::size_t i = 0; i < std::min(numbers.size(), kListAhead); ++i) {
    Prefetch(records + numbers[i] * record_bytes_, record_bytes_);
  }
  while (!numbers.empty()) {
    const std::size_t run = std::min(kRunNodes, numbers.size());
    query_->ScoreListed(records, {numbers.data(), run, numbers.size()}, scores_.data());
    for (std::size_t i = 0; i < run; ++i) {
      if (scores_[i] <= threshold_) Keep(scores_[i], first + numbers[i]);
    }
    numbers = numbers.subspan(run);
  }
}

std::span<const ScoredNode> CodeScanner::Finish() {
  Cut();
  std::sort(kept_.begin(), kept_.end());
  return kept_;
}

}  // namespace winnow
