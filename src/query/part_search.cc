#include "query/part_search.h"

#include <algorithm>
#include <cmath>

#include "vector/record_runs.h"

namespace winnow {
namespace {

// Costs are in the time that a scan spends on one node.
constexpr double kWalkedNodeCost = 22;
constexpr double kKeptNodeCost = 4;
constexpr double kListedNodeCost = 1.3;
constexpr double kQuickRowCost = 0.015;  // For a filter that works on stored columns.
constexpr double kEvaluatedRowCost = 2;

// The second term is for keeping a long beam sorted.
double WalkCost(std::size_t width, std::size_t capacity) {
  const auto kept = static_cast<double>(capacity);
  return kWalkedNodeCost * static_cast<double>(width) + kept * (kKeptNodeCost + kept / 64);
}

std::size_t Ceil(double value) { return static_cast<std::size_t>(std::ceil(value)); }

// Of a beam that should hold enough candidates, when that share of the nodes match.
std::size_t CapacityFor(const Effort& effort, double matching, std::size_t width) {
  const std::size_t count = effort.candidates();
  const auto few = static_cast<double>(std::max(2 * effort.k(), count * 3 / 4));
  return std::max({width, count, matching == 1 ? 0 : Ceil(few / matching)});
}

std::size_t FirstWidth(const Effort& effort, double matching) {
  return effort.WidthFor(Ceil(static_cast<double>(effort.k()) / matching));
}

// Matches that lie much farther than their share predicts are off the query's neighbourhood, in
// every direction, and a walk is likelier to miss some.
std::size_t NextWidth(const Effort& effort, double matching, std::size_t rank) {
  const std::size_t usual = Ceil(3 * static_cast<double>(effort.k()) / matching);
  return effort.WidthFor(rank + (rank > usual ? (rank - usual) / 2 : 0));
}

double FirstWalkCost(const Effort& effort, double matching) {
  const std::size_t width = FirstWidth(effort, matching);
  return WalkCost(width, CapacityFor(effort, matching, width));
}

double ScanCost(const PartSearch::Request& request, double matching) {
  const Matcher& matcher = *request.scope.matcher;
  const auto nodes = static_cast<double>(request.scope.parts[request.part].codes->nodes());
  if (matcher.MatchesAll(request.part)) return nodes;
  const bool quick = matcher.filter() == nullptr || matcher.filter()->is_quick();
  return matching * nodes * kListedNodeCost +
         matcher.table().parts[request.part].rows() * (quick ? kQuickRowCost : kEvaluatedRowCost);
}

}  // namespace

Result<std::span<const ScoredNode>> PartSearch::Run(const Request& request, NearestRows& nearest) {
  const PartVectors& vectors = request.scope.parts[request.part];
  if (vectors.codes == nullptr) return ScanTail(request, nearest);
  if (vectors.graph != nullptr && !request.scope.matcher->has_keys()) {
    WINNOW_ASSIGN(const std::optional<std::span<const ScoredNode>> walked, Walk(request));
    if (walked) return *walked;
  }
  return ScanSegment(request, nearest);
}

Result<double> PartSearch::EstimateShareMatching(const Request& request) {
  Matcher& matcher = *request.scope.matcher;
  const PartView& view = matcher.table().parts[request.part];
  const double rows = view.rows();
  if (matcher.keeps_all()) return view.live_rows() / rows;

  // Evenly, but at no fixed step, which a periodic column could fall in with.
  constexpr std::uint32_t kGoldenRatio = 0x9e3779b9;
  constexpr std::size_t kMatchesEnough = 16;
  const std::uint32_t least = std::clamp<std::uint32_t>(view.rows() / 1024, 96, 4096);
  for (std::uint32_t count = least;; count *= 4) {
    const double step = rows / count;
    rows_.resize(count);
    for (std::uint32_t i = 0; i < count; ++i) {
      rows_[i] = static_cast<std::uint32_t>((i + (i * kGoldenRatio) * 0x1p-32) * step);
    }
    WINNOW_TRY(matcher.Keep(request.part, rows_));
    const auto found = static_cast<double>(rows_.size());
    // A few matches say little, which matters only if a walk might be chosen.
    const double most = (found + std::sqrt(found) + 1) / count;
    if (count > least || rows_.size() >= kMatchesEnough ||
        FirstWalkCost(request.effort, most) >= ScanCost(request, most)) {
      return (found + 0.25) / (count + 0.25);
    }
  }
}

Result<std::optional<std::span<const ScoredNode>>> PartSearch::Walk(const Request& request) {
  const auto& [scope, part, query, effort, bound, share] = request;
  const PartVectors& vectors = scope.parts[part];
  if (WalkCost(effort.k(), effort.k()) >= ScanCost(request, 1)) return std::nullopt;
  WINNOW_ASSIGN(const double matching, EstimateShareMatching(request));
  const double scan_cost = ScanCost(request, matching);

  // A small part starts with a narrow beam, and is searched in full only if it turns out to matter.
  bool narrow = bound < std::numeric_limits<float>::infinity() && share < 0.5;
  std::size_t width = FirstWidth(effort, matching);
  if (narrow)
    width = std::max(Ceil(static_cast<double>(width) * std::sqrt(share + 0.03)), effort.k());
  const CandidateFinder::Search search{*vectors.codes, *vectors.map,      *vectors.graph,
                                       query.scorer(), scope.reads(part), scope.work(part)};
  double spent = 0;
  std::size_t walked = 0;
  std::size_t capacity = 0;
  for (bool may_be_stuck = scope.metric != Metric::kInnerProduct;;) {
    const bool goes_on = width <= capacity;
    if (!goes_on) capacity = CapacityFor(effort, matching, width);
    const double cost = WalkCost(width, capacity) - (goes_on ? WalkCost(walked, capacity) : 0);
    // A walk that has gone wrong once is not worth much more than it has cost.
    if (cost + (goes_on ? 0 : spent) >= scan_cost) return std::nullopt;
    WINNOW_TRY(scope.matcher->stop().Check());
    spent += cost;
    scope.matcher->profile(part).plan = Plan::kWalk;
    walked = width;
    WINNOW_ASSIGN(const std::span<const ScoredNode> beam,
                  goes_on ? finder_.Widen(search, width) : finder_.Walk(search, width, capacity));
    WINNOW_ASSIGN(const Harvest harvest, Sift(request, beam, matching));
    if (harvest.rank == 0) {
      width = 4 * std::max(width, capacity / 2);
      narrow = false;
      continue;
    }
    std::size_t wanted = NextWidth(effort, matching, harvest.rank);
    if (narrow && 4 * harvest.rank <= width + 4) return harvest.nodes;
    // Inner products have no zero by which to judge how near two of them are.
    if (!narrow && 3 * wanted <= 4 * width && std::exchange(may_be_stuck, false)) {
      const std::size_t reach = std::min(width, beam.size());
      wanted = effort.SecondWidth(harvest.rank, reach,
                                  query.EstimatedDistance(beam[harvest.rank - 1].score()),
                                  query.EstimatedDistance(beam[reach - 1].score()));
    }
    if (3 * wanted <= 4 * width) return harvest.nodes;
    width = wanted;
    narrow = false;
  }
}

Result<PartSearch::Harvest> PartSearch::Sift(const Request& request,
                                             std::span<const ScoredNode> beam, double matching) {
  const std::size_t k = request.effort.k();
  const std::size_t count = request.effort.candidates();
  std::span<const ScoredNode> matches = beam;
  if (!request.scope.matcher->MatchesAll(request.part)) {
    matches_.clear();
    for (std::span<const ScoredNode> left = beam; !left.empty() && matches_.size() < count;) {
      const double missing = static_cast<double>(count - matches_.size() + 2);
      const std::size_t step = std::min(left.size(), Ceil(missing / matching));
      WINNOW_TRY(SiftSome(request, left.first(step)));
      left = left.subspan(step);
    }
    matches = matches_;
  }
  // The k-th match is needed, unless a node before it is past the bound already.
  auto last = std::partition_point(beam.begin(), beam.end(),
                                   [&](ScoredNode node) { return node.score() <= request.bound; });
  if (matches.size() >= k)
    last = std::min(last, std::lower_bound(beam.begin(), beam.end(), matches[k - 1]));
  return Harvest{matches,
                 last == beam.end() ? 0 : static_cast<std::size_t>(last - beam.begin()) + 1};
}

// Appends those of `nodes` that match to matches_.
Result<void> PartSearch::SiftSome(const Request& request, std::span<const ScoredNode> nodes) {
  const NodeMap& map = *request.scope.parts[request.part].map;
  Matcher& matcher = *request.scope.matcher;
  rows_.clear();
  for (const ScoredNode node : nodes) rows_.push_back(map.RowsOf(node.node())[0]);
  WINNOW_TRY(matcher.Keep(request.part, rows_));
  std::size_t next = 0;
  for (const ScoredNode node : nodes) {
    std::span<const std::uint32_t> rows = map.RowsOf(node.node());
    bool matches = next < rows_.size() && rows_[next] == rows[0];
    next += matches ? 1 : 0;
    for (rows = rows.subspan(1); !matches && !rows.empty();) {
      const std::size_t step = std::min<std::size_t>(rows.size(), 256);
      copies_.assign(rows.data(), rows.data() + step);
      rows = rows.subspan(step);
      WINNOW_TRY(matcher.Keep(request.part, copies_));
      matches = !copies_.empty();
    }
    if (matches) matches_.push_back(node);
  }
  return {};
}

void PartSearch::ListNodes(const PartVectors& vectors, std::span<const std::uint32_t> rows,
                           std::vector<std::uint32_t>& nodes) {
  marks_.Reset(vectors.codes->nodes());
  const Words marks = marks_.words();
  // Loaded first, so that no load waits behind a store whose address is not yet known.
  nodes.resize(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) nodes[i] = vectors.map->node_of_row[rows[i]];
  for (const std::uint32_t node : nodes) SetBit(marks, node);
  nodes.clear();
  AppendBits(marks, 0, nodes);
}

Result<std::span<const ScoredNode>> PartSearch::ScanSegment(const Request& request,
                                                            NearestRows& nearest) {
  constexpr std::size_t kNodesBetweenChecks = 65536;
  const auto& [scope, part, query, effort, bound, share] = request;
  const StoredCodes& codes = *scope.parts[part].codes;
  Plan& plan = scope.matcher->profile(part).plan;
  const bool walked = plan == Plan::kWalk || plan == Plan::kWalkThenScan;
  const bool all = scope.matcher->MatchesAll(part);
  if (!all) WINNOW_TRY(scope.ListMatches(part, rows_));
  plan = walked ? Plan::kWalkThenScan : Plan::kScanCodes;
  if (!all && effort.rescores() && rows_.size() <= effort.candidates()) {
    if (!walked) plan = Plan::kScanVectors;
    WINNOW_TRY(Rescorer::ScoreRows(scope, part, rows_, nearest));
    return std::span<const ScoredNode>();
  }
  if (!all) ListNodes(scope.parts[part], rows_, nodes_);
  const std::size_t count = all ? codes.nodes() : nodes_.size();
  const std::size_t record_bytes = codes.codebook()->record_bytes();
  scanner_.Start(query.scorer(), record_bytes, effort.candidates());
  RecordRuns records(codes.records(), record_bytes, kNodesBetweenChecks, scope.reads(part));
  for (std::size_t first = 0, run = 0; first < count; first += run) {
    WINNOW_TRY(scope.matcher->stop().Check());
    WINNOW_ASSIGN(run, all ? records.FetchFrom(first, count) : records.FetchFrom(first, nodes_));
    if (all) {
      scanner_.ScanRun(records.start() + first * record_bytes, static_cast<std::uint32_t>(first),
                       run);
    } else {
      scanner_.ScanListed(records.start(), 0, std::span(nodes_).subspan(first, run));
    }
  }
  scope.work(part).codes_scored += count;
  return scanner_.Finish();
}

Result<std::span<const ScoredNode>> PartSearch::ScanTail(const Request& request,
                                                         NearestRows& nearest) {
  constexpr std::uint32_t kGroupRows = TailCodes::kGroupRows;
  const auto& [scope, part, query, effort, bound, share] = request;
  const TailCodes& codes = *scope.parts[part].tail_codes;
  const std::uint32_t coded = scope.table().parts[part].rows() / kGroupRows * kGroupRows;
  codes.Encode(coded);
  WINNOW_TRY(scope.ListMatches(part, rows_));
  scope.matcher->profile(part).plan = Plan::kScanCodes;

  scanner_.Start(query.scorer(), codes.codebook()->record_bytes(), effort.candidates());
  copies_.clear();  // The rows that are scored raw.
  for (std::size_t i = 0; i < rows_.size();) {
    const std::uint32_t first = rows_[i] / Tail::kChunkRows * Tail::kChunkRows;
    nodes_.clear();
    for (; i < rows_.size() && rows_[i] < first + Tail::kChunkRows; ++i) {
      const std::uint32_t row = rows_[i];
      if (row < coded && (codes.Trusted(row) >> (row % kGroupRows) & 1) != 0) {
        nodes_.push_back(row - first);
      } else {
        copies_.push_back(row);
      }
    }
    if (!nodes_.empty()) scanner_.ScanListed(codes.Record(first), first, nodes_);
    scope.work(part).codes_scored += nodes_.size();
  }
  WINNOW_TRY(Rescorer::ScoreRows(scope, part, copies_, nearest));
  return scanner_.Finish();
}

}  // namespace winnow
