#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "base/sift.h"
#include "vector/beam.h"
#include "vector/code_set.h"
#include "vector/graph.h"
#include "winnow/answers.h"

namespace winnow {

// A best-first walk over a graph, for searches and for building alike. One for each thread.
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
  };
  using Nodes = std::span<const std::uint32_t>;

  // For a graph that is all there. Each call is also told whose records come next, and a false
  // ends the walk.
  struct NoSupply {
    static constexpr bool FetchEdges(std::uint32_t /*node*/, Nodes /*next*/) { return true; }
    static constexpr bool FetchRecords(Nodes /*nodes*/, Nodes /*next*/) { return true; }
  };

  // The ground must last as long as the walk. `width` and `capacity` are as in Beam.
  void Start(const Ground& ground, std::size_t width, std::size_t capacity);
  void Start(const CodeSet& codes, const Graph& graph, std::size_t width, std::size_t capacity) {
    Start({codes.records.data(), codes.codebook->record_bytes(), graph.Slots(0).data(),
           graph.degree(), graph.nodes()},
          width, capacity);
  }

  // For another Run(), which goes on from where the last one ended. Up to the capacity.
  void Widen(std::size_t width) { beam_.Widen(width); }

  // Keeps `node` out of the beam.
  void Exclude(std::uint32_t node) { visits_[node] = epoch_; }

  // Offers the beam a starting point whose score is known.
  void Enter(std::uint32_t node, float score) {
    if (visits_[node] == epoch_) return;
    visits_[node] = epoch_;
    scores_[0] = score;
    OfferScored(&node, 1);
  }

  // Until every node within the beam's width has been expanded. Scoring runs one step behind
  // expanding, so that a node's records are on their way while those of the last are scored.
  template <class Score, class Supply = NoSupply>
  void Run(const Score& score, SearchWork& work, Supply&& supply = {}) {
    std::uint32_t* fresh = fresh_.data();
    for (std::size_t ready = 0; ready != 0 || beam_.HasUnexpanded();) {
      std::size_t known = ready;
      if (beam_.HasUnexpanded()) {
        const std::uint32_t node = beam_.Expand();
        if (!supply.FetchEdges(node, {fresh, ready})) return;
        known = Gather(node, ready);
        ++work.nodes_expanded;
      }
      if (!supply.FetchRecords({fresh, ready}, {fresh + ready, known - ready})) return;
      score(RecordList{fresh, ready, known}, scores_.data());
      work.codes_scored += ready;
      OfferScored(fresh, ready);
      std::copy(fresh + ready, fresh + known, fresh);
      ready = known - ready;
    }
  }

  // Best first.
  [[nodiscard]] std::span<const ScoredNode> found() const { return beam_.nodes(); }
  // From the node that it would expand next, to the last that it might. Some have been expanded.
  [[nodiscard]] std::span<const ScoredNode> frontier() const { return beam_.frontier(); }
  [[nodiscard]] bool HasVisited(std::uint32_t node) const { return visits_[node] == epoch_; }
  [[nodiscard]] Nodes SlotsOf(std::uint32_t node) const {
    return {slots_ + node * degree_, degree_};
  }

 private:
  static constexpr std::size_t kEarlyBytes = 2 * kCacheLineBytes;

  // Adds the neighbours of `node` that are new to this walk to the `count` nodes in fresh_.
  std::size_t Gather(std::uint32_t node, std::size_t count) {
    const std::span<const std::uint32_t> slots = SlotsOf(node);
    std::uint32_t* fresh = fresh_.data();
    std::uint8_t* visits = visits_.data();
    const std::uint8_t epoch = epoch_;
    const std::byte* records = records_;
    const std::size_t record_bytes = record_bytes_;
    const std::size_t ready = count;
    ForEachWhere(
        slots.size(), [=](std::size_t i) { return visits[slots[i]] != epoch; },
        [&](std::size_t i) {
          const std::uint32_t neighbor = slots[i];
          // The kernel prefetches whole records later; this starts each one's page walk now.
          Prefetch(records + neighbor * record_bytes, kEarlyBytes);
          visits[neighbor] = epoch;
          fresh[count++] = neighbor;
        });
    if (prefetch_bytes_ <= kEarlyBytes) return count;
    for (std::size_t i = ready; i < std::min(count, kListAhead); ++i) {
      Prefetch(records + fresh[i] * record_bytes + kEarlyBytes, prefetch_bytes_ - kEarlyBytes);
    }
    return count;
  }

  void OfferScored(const std::uint32_t* nodes, std::size_t count) {
    const float* scores = scores_.data();
    const float threshold = beam_.threshold();
    ScoredNode* kept = kept_.data();
    std::size_t kept_count = 0;
    // Whole groups, as the kernel wrote them, make the loop's length easier to predict.
    ForEachWhere(
        RoundUp(count, kScoreGroup),
        [=](std::size_t i) { return std::min(scores[i] < threshold, i < count); },
        [&](std::size_t i) {
          kept[kept_count++] = {scores[i], nodes[i]};
          // Most that get into the beam will be expanded.
          const std::span<const std::uint32_t> slots = SlotsOf(nodes[i]);
          __builtin_prefetch(&slots.front());
          __builtin_prefetch(&slots[slots.size() / 2]);
          __builtin_prefetch(&slots.back());
        });
    beam_.Offer({kept, kept_count});
  }

  const std::uint32_t* slots_ = nullptr;
  std::size_t degree_ = 0;
  const std::byte* records_ = nullptr;
  std::size_t record_bytes_ = 0;
  std::size_t prefetch_bytes_ = 0;
  Beam beam_;
  // A node has been visited if its mark is this walk's, so marks are rarely cleared.
  Buffer<std::uint8_t> visits_;
  std::uint8_t epoch_ = 0;
  std::vector<std::uint32_t> fresh_;  // Two lists of a node's worth.
  std::vector<float> scores_;
  std::vector<ScoredNode> kept_;
};

}  // namespace winnow
