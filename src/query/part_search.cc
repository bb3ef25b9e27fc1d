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

// Of a walk that costs that much.
std::size_t WidthAtCost(double cost) {
  constexpr double kHalf = 32 * (kWalkedNodeCost + kKeptNodeCost);
  return static_cast<std::size_t>(std::sqrt(kHalf * kHalf + 64 * cost) - kHalf);
}

// The nodes that a beam must keep to hold enough candidates, when that share of them match.
std::size_t KeptFor(const Effort& effort, double matching, const Reach& reach) {
  const std::size_t count = effort.candidates();
  const auto few = static_cast<double>(std::max(2 * effort.k(), count * 3 / 4));
  return std::max({reach.least, count, matching == 1 ? 0 : Ceil(few / matching),
                   matching == 1 ? reach.rank : 2 * reach.rank});
}

std::size_t FirstRank(const Effort& effort, double matching) {
  return Ceil(static_cast<double>(effort.k()) / matching);
}

// Matches that lie much farther than their share predicts are off the query's neighbourhood, in
// every direction, and a walk is likelier to miss some.
std::size_t NextRank(const Effort& effort, double matching, std::size_t rank) {
  const std::size_t usual = 3 * FirstRank(effort, matching);
  return std::max(rank + (rank > usual ? (rank - usual) / 2 : 0), effort.k());
}

// For the first walk in a part with that share of the largest one's rows.
std::size_t Narrowed(std::size_t width, double share) {
  constexpr double kShareAdded = 0.03;
  constexpr std::size_t kWidthMin = 8;
  return std::max(Ceil(static_cast<double>(width) * std::sqrt(share + kShareAdded)),
                  std::min(width, kWidthMin));
}

// Whether a narrow beam found all that is needed within its first quarter.
bool HadRoomToSpare(std::size_t width, std::size_t rank) { return 4 * (rank - 1) <= width; }

bool IsMuchWider(std::size_t width, std::size_t than) { return 4 * width > 5 * than; }

double FirstWalkCost(const Effort& effort, double matching) {
  const std::size_t rank = FirstRank(effort, matching);
  const std::size_t width = effort.WidthFor(rank);
  return WalkCost(width, KeptFor(effort, matching, effort.ReachFor(rank, width, 0)));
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
  const auto& [scope, part, query, effort, bound, worst, share] = request;
  const PartVectors& vectors = scope.parts[part];
  if (WalkCost(effort.k(), effort.k()) >= ScanCost(request, 1)) return std::nullopt;
  WINNOW_ASSIGN(const double matching, EstimateShareMatching(request));
  const double scan_cost = ScanCost(request, matching);
  const CandidateFinder::Search search{*vectors.codes, *vectors.map,      *vectors.graph,
                                       query.scorer(), scope.reads(part), scope.work(part)};
  const std::optional<float> zero = scope.metric == Metric::kInnerProduct
                                        ? std::nullopt
                                        : std::optional(-query.EstimatedDistance(0));
  const std::size_t affordable = WidthAtCost(scan_cost);

  // A small part starts with a narrow beam, and is searched in full only if it turns out to matter.
  bool narrow = bound < std::numeric_limits<float>::infinity() && share < 0.5;
  std::size_t rank = FirstRank(effort, matching);
  std::size_t width = effort.WidthFor(rank);
  bool may_be_crowded = zero.has_value();
  double spent = 0;
  std::size_t walked = 0;
  for (std::size_t kept = 0;;) {
    Reach reach = effort.ReachFor(rank, width, zero);
    const bool is_plain = reach.most == reach.least;
    reach.bound = bound;
    const bool goes_on = std::max(reach.least, reach.rank) <= kept;
    if (!goes_on) kept = KeptFor(effort, matching, reach);
    const auto narrowed = [&](std::size_t nodes) {
      return narrow ? Narrowed(nodes, request.share) : nodes;
    };
    reach.least = narrowed(reach.least);
    const bool is_held_back = reach.most > affordable;
    reach.most = is_plain ? reach.least : std::max(std::min(reach.most, affordable), reach.least);

    const double cost = WalkCost(narrowed(width), kept) - (goes_on ? WalkCost(walked, kept) : 0);
    // A walk that has gone wrong once is not worth much more than it has cost.
    if (cost + (goes_on ? 0 : spent) >= scan_cost) return std::nullopt;
    WINNOW_TRY(scope.matcher->stop().Check());
    spent += cost;
    scope.matcher->profile(part).plan = Plan::kWalk;
    walked = narrowed(width);
    WINNOW_ASSIGN(const std::span<const ScoredNode> beam,
                  goes_on ? finder_.Widen(search, reach) : finder_.Walk(search, reach, kept));
    // Near copies of one row, or data of very high intrinsic dimension.
    if (is_held_back && effort.is_default() && finder_.WasCutShort()) return std::nullopt;
    WINNOW_ASSIGN(const Harvest harvest, Sift(request, beam, matching));
    const bool was_narrow = std::exchange(narrow, false);
    if (harvest.rank == 0) {
      rank = 3 * std::max(rank, beam.size() / 2);
      width = effort.WidthFor(rank);
      continue;
    }
    if (was_narrow && HadRoomToSpare(walked, harvest.rank)) return harvest.nodes;
    const std::size_t next_rank = NextRank(effort, matching, harvest.rank);
    if (IsMuchWider(effort.WidthFor(next_rank), walked)) {
      rank = next_rank;
      width = effort.WidthFor(rank);
      continue;
    }
    if (!std::exchange(may_be_crowded, false)) return harvest.nodes;
    width = effort.SecondWidth(harvest.rank, width, query.EstimatedDistance(beam[0].score()),
                               query.EstimatedDistance(beam[harvest.rank - 1].score()));
    if (width == 0) return harvest.nodes;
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
  const auto& [scope, part, query, effort, bound, worst, share] = request;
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
  scanner_.Start(query.scorer(), record_bytes, effort.candidates(), worst);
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
  const auto& [scope, part, query, effort, bound, worst, share] = request;
  const TailCodes& codes = *scope.parts[part].tail_codes;
  const std::uint32_t coded = scope.table().parts[part].rows() / kGroupRows * kGroupRows;
  codes.Encode(coded);
  WINNOW_TRY(scope.ListMatches(part, rows_));
  scope.matcher->profile(part).plan = Plan::kScanCodes;

  scanner_.Start(query.scorer(), codes.codebook()->record_bytes(), effort.candidates(), worst);
  copies_.clear();  // The rows that are scored raw.
  for (std::size_t i = 0; i < rows_.size();) {
    const std::uint32_t first = rows_[i] / Tail::kChunkRows * Tail::kChunkRows;
    // Most often, every row matches and has a code to be trusted.
    std::uint32_t run = 0;
    while (run < Tail::kChunkRows && first + run < coded && i + kGroupRows <= rows_.size() &&
           rows_[i + kGroupRows - 1] == first + run + kGroupRows - 1 &&
           codes.Trusted(first + run) == ~std::uint32_t{0}) {
      run += kGroupRows;
      i += kGroupRows;
    }
    if (run != 0) scanner_.ScanRun(codes.Record(first), first, run);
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
    scope.work(part).codes_scored += run + nodes_.size();
  }
  WINNOW_TRY(Rescorer::ScoreRows(scope, part, copies_, nearest));
  return scanner_.Finish();
}

}  // namespace winnow
