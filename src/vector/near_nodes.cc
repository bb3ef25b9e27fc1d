#include "vector/near_nodes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <numeric>

#include "base/bitset.h"
#include "base/random.h"
#include "vector/beam.h"
#include "vector/group_scorer.h"

namespace winnow {
namespace {

using NodeList = std::vector<std::uint32_t>;

constexpr std::size_t kHomes = 4;  // The groups that a node lives in.
// A scan of more would cost more than a level of leaders does.
constexpr std::size_t kScannedNodesMax = 4096;
// A node looks in no group whose leader is this much farther, squared, than that of its last home.
// That saves most of the work where the data's intrinsic dimension is low.
constexpr float kLeaderRatioMax = 1.25F;
// Past this, the leader is in another cluster, to which the node may need an edge.
constexpr float kOtherClusterRatio = 8;
constexpr std::size_t kProbesMin = 10;
constexpr std::size_t kFreshPicksPerGroup = 6;  // What a visit can be counted on to add.

// Groups grow slowly with the data, or near nodes would too seldom share one.
std::size_t NodesPerLeader(std::size_t nodes) {
  const auto root = std::sqrt(std::sqrt(static_cast<double>(nodes)));
  return std::min(static_cast<std::size_t>(2.8 * root), GroupScorer::kMembersMax / (2 * kHomes));
}

// Lists of numbers, each with the same room.
class Lists {
 public:
  Lists(std::size_t count, std::size_t room) : numbers_(count * room), sizes_(count), room_(room) {}

  [[nodiscard]] std::size_t count() const { return sizes_.size(); }
  [[nodiscard]] std::size_t room() const { return room_; }
  std::span<const std::uint32_t> operator[](std::size_t list) const {
    return {&numbers_[list * room_], sizes_[list]};
  }
  void Clear(std::size_t list) { sizes_[list] = 0; }
  // False if it is full.
  bool Add(std::size_t list, std::uint32_t number) {
    if (sizes_[list] == room_) return false;
    numbers_[list * room_ + sizes_[list]++] = number;
    return true;
  }

 private:
  Buffer<std::uint32_t> numbers_;
  std::vector<std::uint16_t> sizes_;
  std::size_t room_;
};

class NearNodesFinder {
 public:
  NearNodesFinder(const NodeMetric& metric, const NearNodesRequest& request, ThreadPool& pool)
      : codes_(metric.codes()),
        request_(request),
        pool_(pool),
        probes_(codes_.nodes(),
                std::max(request.probes, DivideUp(request.count, kFreshPicksPerGroup))) {
    for (std::size_t thread = 0; thread < pool.threads(); ++thread) {
      workers_.push_back(std::make_unique<Worker>(metric));
      workers_.back()->seen.Reset(codes_.nodes());
    }
  }

  Result<void> Run(const Progress& progress, const TakeNeighbors& take) {
    std::vector<NodeList> levels(1, NodeList(codes_.nodes()));
    std::iota(levels[0].begin(), levels[0].end(), 0);
    for (Random random(5); levels.back().size() > kScannedNodesMax;) {
      const NodeList& led = levels.back();
      NodeList leaders = random.SampleEvenly(led.size(), led.size() / NodesPerLeader(led.size()));
      for (std::uint32_t& leader : leaders) leader = led[leader];
      levels.push_back(std::move(leaders));
    }
    const std::size_t total = (levels.size() - 1) * codes_.nodes() + request_.nodes.size();
    std::size_t done = 0;
    const auto advance = [&](std::size_t nodes) { progress("linking", done += nodes, total + 1); };

    // A leader that is missed costs less than a neighbour, so the levels above look less hard.
    const auto wanted_at = [&](std::size_t level) {
      return level == 0   ? request_.count
             : level == 1 ? request_.probes
                          : std::max(request_.probes / 2, kHomes);
    };
    Lists groups = Deal(levels.back(), wanted_at(levels.size() - 1));
    NodeList group_of(levels.size() == 1 ? 0 : codes_.nodes());
    for (std::size_t level = levels.size() - 1; level > 0; --level) {
      for (std::uint32_t i = 0; i < levels[level].size(); ++i) group_of[levels[level][i]] = i;
      const auto set_probes = [&](std::size_t, std::uint32_t node, auto leaders) {
        SetProbes(node, leaders, group_of);
      };
      WINNOW_TRY(Search(groups, {levels[0], wanted_at(level), false}, advance, set_probes));
      groups = House(levels[level - 1], levels[level].size());
    }
    return Search(groups, {request_.nodes, request_.count, true}, advance, take);
  }

 private:
  struct Worker {
    explicit Worker(const NodeMetric& metric) : scorer(metric) {}

    GroupScorer scorer;
    Beam nearest;
    Bitset seen;
    std::vector<ScoredNode> merged;
  };

  struct Seekers {
    std::span<const std::uint32_t> nodes;
    std::size_t count;   // That each is to find.
    bool are_for_edges;  // And not for leaders.
  };

  // A node's look into a group, and where its picks go.
  struct Visit {
    std::uint32_t node;
    std::uint32_t slot;
  };

  // Groups that every node probes: enough for their picks to hold the `wanted` nearest.
  Lists Deal(const NodeList& nodes, std::size_t wanted) {
    const std::size_t count =
        std::min({std::max<std::size_t>(wanted / 2, 2), probes_.room(), nodes.size()});
    Lists groups(count, DivideUp(nodes.size(), count));
    for (std::size_t i = 0; i < nodes.size(); ++i) groups.Add(i % count, nodes[i]);
    for (std::size_t node = 0; node < codes_.nodes(); ++node) {
      for (std::uint32_t group = 0; group < count; ++group) probes_.Add(node, group);
    }
    return groups;
  }

  void SetProbes(std::uint32_t node, std::span<const ScoredNode> leaders,
                 const NodeList& group_of) {
    probes_.Clear(node);
    for (std::size_t i = 0; i < leaders.size(); ++i) {
      if (i >= kProbesMin) {
        const float home = leaders[kHomes - 1].score();
        const float distance = leaders[i].score();
        if (distance > kLeaderRatioMax * home && distance < kOtherClusterRatio * home) continue;
      }
      probes_.Add(node, group_of[leaders[i].node()]);
    }
  }

  // A leader near the data's centre is near to very many nodes, so a group's size has a limit, and
  // a node that finds one full takes its next choice.
  Lists House(const NodeList& nodes, std::size_t leaders) const {
    const std::size_t usual = kHomes * DivideUp(nodes.size(), leaders);
    Lists groups(leaders, std::min(3 * usual, GroupScorer::kMembersMax));
    std::vector<std::uint8_t> homes(nodes.size());
    for (std::size_t choice = 0; choice < probes_.room(); ++choice) {
      for (std::size_t i = 0; i < nodes.size(); ++i) {
        if (homes[i] == kHomes) continue;
        const std::span<const std::uint32_t> choices = probes_[nodes[i]];
        if (choice < choices.size() && groups.Add(choices[choice], nodes[i])) ++homes[i];
      }
    }
    return groups;
  }

  // In blocks that are large enough for a group, once fetched, to serve many visits.
  Result<void> Search(const Lists& groups, Seekers seekers,
                      const std::function<void(std::size_t)>& advance, const TakeNeighbors& take) {
    const std::size_t room = probes_.room();
    constexpr std::size_t kVisitsPerGroup = 48;
    constexpr std::size_t kVisitsMin = 1 << 14;
    constexpr std::size_t kVisitsMax = 1 << 19;  // Their picks take 32 MiB.
    const std::size_t slots = std::clamp(kVisitsPerGroup * groups.count(), kVisitsMin, kVisitsMax);
    const std::size_t block_nodes = std::min(slots / room, seekers.nodes.size());
    picks_.Reserve(block_nodes * room);
    for (std::span<const std::uint32_t> left = seekers.nodes; !left.empty();) {
      const std::span<const std::uint32_t> block = left.first(std::min(block_nodes, left.size()));
      left = left.subspan(block.size());
      ListVisits(groups, block);
      WINNOW_TRY(pool_.TryEach(groups.count(), DivideUp(groups.count(), 256), [&](auto chunk) {
        for (std::size_t group = chunk.begin; group < chunk.end; ++group) {
          Host(groups[group], group, workers_[chunk.thread]->scorer);
        }
        return Result<void>();
      }));
      WINNOW_TRY(pool_.TryEach(block.size(), 32, [&](ThreadPool::Chunk chunk) {
        for (std::size_t i = chunk.begin; i < chunk.end; ++i) {
          const std::span picks(&picks_[i * room], CountVisits(groups, block[i]));
          take(chunk.thread, block[i], Merge(block[i], picks, seekers, *workers_[chunk.thread]));
        }
        return Result<void>();
      }));
      advance(block.size());
    }
    return {};
  }

  [[nodiscard]] std::size_t CountVisits(const Lists& groups, std::uint32_t node) const {
    return std::ranges::count_if(probes_[node], [&](auto group) { return !groups[group].empty(); });
  }

  // Sorts them by group.
  void ListVisits(const Lists& groups, std::span<const std::uint32_t> block) {
    visit_ends_.assign(groups.count(), 0);
    for (const std::uint32_t node : block) {
      for (const std::uint32_t group : probes_[node]) {
        visit_ends_[group] += groups[group].empty() ? 0 : 1;
      }
    }
    std::exclusive_scan(visit_ends_.begin(), visit_ends_.end(), visit_ends_.begin(), 0U);
    visits_.resize(block.size() * probes_.room());
    for (std::size_t i = 0; i < block.size(); ++i) {
      auto slot = static_cast<std::uint32_t>(i * probes_.room());
      for (const std::uint32_t group : probes_[block[i]]) {
        if (!groups[group].empty()) visits_[visit_ends_[group]++] = {block[i], slot++};
      }
    }
  }

  void Host(std::span<const std::uint32_t> members, std::size_t group, GroupScorer& scorer) {
    const std::size_t begin = group == 0 ? 0 : visit_ends_[group - 1];
    const std::size_t end = visit_ends_[group];
    if (begin == end) return;
    scorer.SetGroup(members);
    for (std::size_t first = begin; first < end; first += kTableRows) {
      const std::size_t count = std::min(kTableRows, end - first);
      std::array<std::uint32_t, kTableRows> nodes{};
      for (std::size_t i = 0; i < count; ++i) {
        nodes[i] = visits_[first + i].node;
        const Visit next = visits_[std::min(first + kTableRows + i, end - 1)];
        Prefetch(codes_.Record(next.node), codes_.codebook->record_bytes());
        Prefetch(&picks_[visits_[first + i].slot], sizeof(GroupScorer::Picks));
      }
      scorer.Score(std::span(nodes).first(count));
      for (std::size_t i = 0; i < count; ++i) scorer.Pick(i, picks_[visits_[first + i].slot]);
    }
  }

  // The nearest of them, each once.
  static std::span<const ScoredNode> Merge(std::uint32_t node,
                                           std::span<const GroupScorer::Picks> picked,
                                           const Seekers& seekers, Worker& worker) {
    const Words seen = worker.seen.words();
    if (seekers.are_for_edges) SetBit(seen, node);
    worker.nearest.Reset(Reach::Of(1), seekers.count);
    for (const GroupScorer::Picks& picks : picked) {
      GroupScorer::Picks fresh;
      std::size_t count = 0;
      const float threshold = worker.nearest.threshold();
      for (const ScoredNode pick : picks) {
        fresh[count] = pick;
        count += std::min(pick.score() < threshold, !TestBit(seen, pick.node()));
        SetBit(seen, pick.node());
      }
      worker.nearest.Offer(std::span(fresh).first(count));
    }
    seen[node / 64] = 0;
    for (const GroupScorer::Picks& picks : picked) {
      for (const ScoredNode pick : picks) seen[pick.node() / 64] = 0;
    }
    const std::span<const ScoredNode> nearest = worker.nearest.nodes();
    if (!seekers.are_for_edges || nearest.size() < seekers.count) return nearest;
    return WithOutsiders(node, nearest, picked, worker.merged);
  }

  // A node's cluster may hold all of its nearest. So each group that is far away adds its best.
  static std::span<const ScoredNode> WithOutsiders(std::uint32_t node,
                                                   std::span<const ScoredNode> nearest,
                                                   std::span<const GroupScorer::Picks> picked,
                                                   std::vector<ScoredNode>& merged) {
    merged.assign(nearest.begin(), nearest.end());
    for (const GroupScorer::Picks& picks : picked) {
      const ScoredNode best = *std::min_element(picks.begin(), picks.end());
      if (best.score() > nearest.back().score() && best.node() != node) merged.push_back(best);
    }
    const auto added = merged.begin() + std::ssize(nearest);
    std::sort(added, merged.end());
    merged.erase(std::unique(added, merged.end(), [](auto a, auto b) { return !(a < b); }),
                 merged.end());
    return merged;
  }

  const CodeSet& codes_;
  const NearNodesRequest request_;
  ThreadPool& pool_;
  std::vector<std::unique_ptr<Worker>> workers_;
  Lists probes_;  // For each node, the groups that it looks in, nearest first.
  // Of a block.
  std::vector<Visit> visits_;
  std::vector<std::uint32_t> visit_ends_;
  Buffer<GroupScorer::Picks> picks_;
};

}  // namespace

Result<void> FindNearNodes(const NodeMetric& metric, const NearNodesRequest& request,
                           ThreadPool& pool, const Progress& progress, const TakeNeighbors& take) {
  return NearNodesFinder(metric, request, pool).Run(progress, take);
}

}  // namespace winnow
