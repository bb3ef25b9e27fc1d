#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "base/bitset.h"
#include "base/sift.h"
#include "vector/beam.h"
#include "vector/code_set.h"
#include "vector/graph.h"
#include "winnow/answers.h"

namespace winnow {

// A best-first walk over a graph, for searches and for repairs alike. One for each thread.
//
// `score(list, out)` gives the scores of a RecordList of nodes, lower being better, and may write
// past them as kScoreGroup describes.
//
// A `supply` brings in what is not in memory. It changes no step of the walk.
class Walker {
 public:
  // Where a graph's codes and edges are, or will be once they have been supplied.
  struct Ground {
    const std::byte* records;
    std::size_t record_bytes;
    const std::uint32_t* slots;
    std::size_t degree;
    std::size_t nodes;
    // A number for each node, which the caller will want of the best.
    const std::uint32_t* wanted_after;
  };
  using Nodes = std::span<const std::uint32_t>;

  // For a graph that is all there. Each call is also told whose records come next, and a false
  // ends the walk.
  struct NoSupply {
    static constexpr bool FetchEdges(std::uint32_t /*node*/, Nodes /*next*/) { return true; }
    static constexpr bool FetchRecords(Nodes /*nodes*/, Nodes /*next*/) { return true; }
  };

  // The ground must last as long as the walk. `kept` is as in Beam.
  void Start(const Ground& ground, const Reach& reach, std::size_t kept);
  void Start(const CodeSet& codes, const Graph& graph, const Reach& reach, std::size_t kept) {
    Start({codes.records.data(), codes.codebook->record_bytes(), graph.Slots(0).data(),
           graph.degree(), graph.nodes(), graph.Slots(0).data()},
          reach, kept);
  }

  // For another Run(), which goes on from where the last one ended.
  void Widen(const Reach& reach) { beam_.Widen(reach); }

  // Before the first Run(): offers the beam those that are new among `count` consecutive nodes,
  // whose scores are known.
  void Enter(std::uint32_t first, const float* scores, std::size_t count);

  // Until every node within the reach has been expanded. The walk is bound by memory's latency, so
  // it expands ahead of scoring: while a few records are scored, many more are on their way.
  template <class Score, class Supply = NoSupply>
  void Run(const Score& score, SearchWork& work, Supply&& supply = {}) {
    for (std::size_t prefetched = scored_;;) {
      while (waiting().size() < kWaitingMin && beam_.HasUnexpanded()) {
        const std::uint32_t node = beam_.Expand();
        if (!supply.FetchEdges(node, waiting())) return;
        Gather(node);
        ++work.nodes_expanded;
        for (; prefetched < std::min(seen_count_, scored_ + kListAhead); ++prefetched) {
          Prefetch(records_ + seen_[prefetched] * record_bytes_, record_bytes_);
        }
      }
      const Nodes next = waiting();
      if (next.empty()) return;
      const std::size_t count = std::min(next.size(), kStepNodes);
      if (!supply.FetchRecords(next.first(count), next.subspan(count))) return;
      score(RecordList{next.data(), count, next.size()}, scores_.data());
      work.codes_scored += count;
      OfferScored(count);
      prefetched = std::min(seen_count_, scored_ + kListAhead);
    }
  }

  [[nodiscard]] bool IsCutShort() const { return beam_.IsCutShort(); }
  // Best first.
  [[nodiscard]] std::span<const ScoredNode> found() const { return beam_.nodes(); }
  // From the node that it would expand next, to the last that it might. Some have been expanded.
  [[nodiscard]] std::span<const ScoredNode> frontier() const { return beam_.frontier(); }
  [[nodiscard]] bool HasVisited(std::uint32_t node) const { return TestBit(visited_, node); }
  [[nodiscard]] Nodes SlotsOf(std::uint32_t node) const {
    return {slots_ + node * degree_, degree_};
  }

 private:
  static constexpr std::size_t kWaitingMin = 48;
  static constexpr std::size_t kStepNodes = 16;

  [[nodiscard]] Nodes waiting() const { return {seen_.data() + scored_, seen_count_ - scored_}; }

  void MakeRoom(std::size_t nodes) {
    if (seen_count_ + nodes > seen_.size()) [[unlikely]]
      seen_.resize(2 * (seen_count_ + nodes));
  }

  // Queues the neighbours of `node` that are new to this walk.
  void Gather(std::uint32_t node) {
    MakeRoom(degree_);
    Prefetch(wanted_after_ + node, 1);
    const Nodes slots = SlotsOf(node);
    const Words visited = visited_;
    std::uint32_t* end = seen_.data() + seen_count_;
    ForEachWhere(
        slots.size(),
        [=](std::size_t i) { return (~visited[slots[i] / 64] >> (slots[i] % 64) & 1) != 0; },
        [&](std::size_t i) {
          SetBit(visited, slots[i]);
          *end++ = slots[i];
        });
    seen_count_ = static_cast<std::size_t>(end - seen_.data());
  }

  // The first `count` that are waiting, by scores_.
  void OfferScored(std::size_t count) {
    const std::uint32_t* nodes = seen_.data() + scored_;
    const float* scores = scores_.data();
    const float threshold = beam_.threshold();
    const float likely = beam_.likely();
    std::size_t kept_count = 0;
    // Whole groups, as the kernel wrote them, make the loop's length easier to predict.
    ForEachWhere(
        RoundUp(count, kScoreGroup),
        [=](std::size_t i) { return std::min(scores[i] < threshold, i < count); },
        [&](std::size_t i) {
          kept_[kept_count++] = {scores[i], nodes[i]};
          const Nodes slots = SlotsOf(scores[i] < likely ? nodes[i] : 0);
          Prefetch(slots.data(), slots.size_bytes());
        });
    scored_ += count;
    beam_.Offer({kept_.data(), kept_count});
  }

  const std::uint32_t* slots_ = nullptr;
  const std::uint32_t* wanted_after_ = nullptr;
  std::size_t degree_ = 0;
  const std::byte* records_ = nullptr;
  std::size_t record_bytes_ = 0;
  Beam beam_;
  // Every node of this walk, in the order that it was seen. Those from scored_ on are waiting.
  std::vector<std::uint32_t> seen_;
  std::size_t seen_count_ = 0;
  std::size_t scored_ = 0;
  Buffer<std::uint64_t> visited_;  // The same nodes, as bits.
  std::array<float, kStepNodes> scores_{};
  std::array<ScoredNode, kStepNodes> kept_;
};

}  // namespace winnow
