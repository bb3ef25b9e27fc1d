#include "text/boolean_nodes.h"

#include <algorithm>

#include "base/sift.h"

namespace winnow {
namespace {

void DropBelow(double need, TextHits& hits) {
  if (need <= 0) return;
  std::size_t kept = 0;
  ForEachWhere(
      hits.size(), [&](std::size_t i) { return hits[i].score >= need; },
      [&](std::size_t i) { hits[kept++] = hits[i]; });
  hits.resize(kept);
}

void AddScores(MatchNode& node, double need, TextHits& hits, TextHits& found) {
  found.clear();
  node.Probe(hits, need, found);
  for (const TextHit& hit : found) hits[hit.tag].score += hit.score;
}

class EveryRowNode final : public MatchNode {
 public:
  explicit EveryRowNode(std::uint32_t rows) { cost_ = rows; }

  double BoundIn(RowWindow /*window*/) override { return 0; }
  RowWindow NextWindow(std::uint32_t begin, double need) override {
    constexpr std::uint32_t kRows = 1024;
    return need > 0 ? kNoWindow : RowWindow{begin, begin + std::min(kRows, kNoTextRow - begin)};
  }
  void Collect(RowWindow window, double need, TextHits& out) override {
    if (need > 0) return;
    for (std::uint32_t row = window.begin; row < window.end; ++row) out.push_back({0, row, 0});
  }
  void Probe(std::span<const TextHit> in, double /*need*/, TextHits& out) override {
    for (std::uint32_t i = 0; i < in.size(); ++i) out.push_back({0, in[i].row, i});
  }
};

// The rarest part leads, and the others are probed with what is left of its rows.
class AllOfNode final : public MatchNode {
 public:
  AllOfNode(std::vector<MatchTree> needed, MatchTree excluded, MatchTree optional)
      : needed_(std::move(needed)),
        excluded_(std::move(excluded)),
        optional_(std::move(optional)),
        bounds_(needed_.size()) {
    std::ranges::sort(needed_, {}, &MatchNode::cost);
    cost_ = needed_[0]->cost();
    bound_ = optional_ == nullptr ? 0 : optional_->bound();
    for (const MatchTree& part : needed_) bound_ += part->bound();
  }

  double BoundIn(RowWindow window) override { return FindBounds(window, 1); }

  RowWindow NextWindow(std::uint32_t begin, double need) override {
    return needed_[0]->NextWindow(begin, need - (bound_ - needed_[0]->bound()));
  }

  void Collect(RowWindow window, double need, TextHits& out) override {
    const double total = FindBounds(window, need);
    if (total < need) return;
    hits_.clear();
    needed_[0]->Collect(window, need - (total - bounds_[0]), hits_);
    Refine(1, need, total - bounds_[0]);
    out.insert(out.end(), hits_.begin(), hits_.end());
  }

  void Probe(std::span<const TextHit> in, double need, TextHits& out) override {
    hits_.assign(in.begin(), in.end());
    for (std::uint32_t i = 0; i < hits_.size(); ++i) hits_[i].tag = i;
    Refine(0, need, FindBounds(WindowOf(in), need));
    for (const TextHit& hit : hits_)
      out.push_back({hit.score - in[hit.tag].score, hit.row, hit.tag});
  }

  // Parts of about the same size are quicker listed than probed.
  void Mark(RowWindow window, Words bits, TextHits& scratch) override {
    constexpr std::uint64_t kListedPerProbed = 8;
    const std::uint64_t cost_max = kListedPerProbed * cost_;
    if (needed_.back()->cost() > cost_max || (excluded_ && excluded_->cost() > cost_max)) {
      return MatchNode::Mark(window, bits, scratch);
    }
    common_.assign(bits.size(), 0);
    needed_[0]->Mark(window, common_, scratch);
    const auto narrow = [&](MatchNode& part, std::uint64_t flip) {
      if (!AnyBit(common_)) return;
      marked_.assign(bits.size(), 0);
      part.Mark(window, marked_, scratch);
      for (std::size_t i = 0; i < bits.size(); ++i) common_[i] &= marked_[i] ^ flip;
    };
    for (const MatchTree& part : std::span(needed_).subspan(1)) narrow(*part, 0);
    if (excluded_ != nullptr) narrow(*excluded_, ~std::uint64_t{0});
    for (std::size_t i = 0; i < bits.size(); ++i) bits[i] |= common_[i];
  }

 private:
  double FindBounds(RowWindow window, double need) {
    const auto bound_of = [&](MatchNode& part) {
      return need > 0 ? part.BoundIn(window) : part.bound();
    };
    double total = optional_ == nullptr ? 0 : bound_of(*optional_);
    for (std::size_t i = 0; i < needed_.size(); ++i) total += bounds_[i] = bound_of(*needed_[i]);
    return total;
  }

  // With the parts from `first` on, which can add `rest`.
  void Refine(std::size_t first, double need, double rest) {
    for (std::size_t i = first; i < needed_.size() && !hits_.empty(); ++i) {
      rest -= bounds_[i];
      found_.clear();
      needed_[i]->Probe(hits_, need - rest, found_);
      for (TextHit& hit : found_) {
        hit = {hit.score + hits_[hit.tag].score, hit.row, hits_[hit.tag].tag};
      }
      hits_.swap(found_);
    }
    if (excluded_ != nullptr && !hits_.empty()) {
      found_.clear();
      excluded_->Probe(hits_, 0, found_);
      for (const TextHit& hit : found_) hits_[hit.tag].row = kNoTextRow;
      std::erase_if(hits_, [](const TextHit& hit) { return hit.row == kNoTextRow; });
    }
    if (optional_ != nullptr && !hits_.empty()) AddScores(*optional_, need, hits_, found_);
    DropBelow(need, hits_);
  }

  std::vector<MatchTree> needed_;
  MatchTree excluded_;
  MatchTree optional_;
  std::vector<double> bounds_;
  TextHits hits_;
  TextHits found_;
  std::vector<std::uint64_t> common_;
  std::vector<std::uint64_t> marked_;
};

// The commonest parts are passive while together they cannot give what is needed. Then only the
// others' rows are candidates.
class SomeOfNode final : public MatchNode {
 public:
  SomeOfNode(std::vector<MatchTree> parts, std::size_t least)
      : parts_(std::move(parts)), least_(least), bounds_(parts_.size()) {
    std::ranges::sort(parts_, std::ranges::greater(), &MatchNode::cost);
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      bound_ += parts_[i]->bound();
      if (i + 1 >= least_) cost_ += parts_[i]->cost();
    }
  }

  double BoundIn(RowWindow window) override {
    double total = 0;
    for (std::size_t i = 0; i < parts_.size(); ++i)
      total += bounds_[i] = parts_[i]->BoundIn(window);
    return total;
  }

  RowWindow NextWindow(std::uint32_t begin, double need) override {
    constexpr std::uint64_t kRowsPerPart = 32;  // So that a window is worth a visit to each.
    RowWindow next = kNoWindow;
    double passive = 0;
    for (const MatchTree& part : parts_) {
      if (passive + part->bound() < need) {
        passive += part->bound();
        continue;
      }
      const RowWindow window = part->NextWindow(begin, need - (bound_ - part->bound()));
      next = {std::min(next.begin, window.begin), std::min(next.end, window.end)};
    }
    const std::uint64_t end = next.begin + kRowsPerPart * parts_.size();
    next.end = static_cast<std::uint32_t>(std::clamp<std::uint64_t>(end, next.end, kNoTextRow));
    return next;
  }

  void Collect(RowWindow window, double need, TextHits& out) override {
    if (least_ > 1) return CollectQuorum(window, need, out);
    const double total = need > 0 ? BoundIn(window) : 0;
    if (total < need) return;
    double rest = 0;
    StartRuns();
    passive_.clear();
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      if (need <= 0) {
        AddRun(*parts_[i], window, 0);
      } else if (rest + bounds_[i] >= need) {
        AddRun(*parts_[i], window, need - (total - bounds_[i]));
      } else if (bounds_[i] != 0) {
        rest += bounds_[i];
        passive_.push_back(i);
      }
    }
    MergeRuns();
    const std::size_t probes_per_drop = 1 + passive_.size() / 8;
    for (std::size_t done = 0; done < passive_.size(); ++done) {
      if (done % probes_per_drop == 0) DropBelow(need - rest, hits_);
      if (hits_.empty()) return;
      const std::size_t i = passive_[passive_.size() - 1 - done];
      rest -= bounds_[i];
      AddScores(*parts_[i], need - rest, hits_, found_);
    }
    DropBelow(need, hits_);
    out.insert(out.end(), hits_.begin(), hits_.end());
  }

  void Probe(std::span<const TextHit> in, double need, TextHits& out) override {
    sums_.assign(in.begin(), in.end());
    for (TextHit& sum : sums_) sum.tag = 0;  // It counts the parts that match.
    double rest = bound_;
    for (auto part = parts_.rbegin(); part != parts_.rend(); ++part) {
      rest -= (*part)->bound();
      AddScores(**part, need - rest, sums_, found_);
      for (const TextHit& hit : found_) ++sums_[hit.tag].tag;
    }
    ForEachWhere(
        in.size(), [&](std::size_t i) { return sums_[i].tag >= least_ && sums_[i].score >= need; },
        [&](std::size_t i) {
          out.push_back({sums_[i].score - in[i].score, in[i].row, static_cast<std::uint32_t>(i)});
        });
  }

  void Mark(RowWindow window, Words bits, TextHits& scratch) override {
    if (least_ > 1) return MatchNode::Mark(window, bits, scratch);
    for (const MatchTree& part : parts_) part->Mark(window, bits, scratch);
  }

 private:
  // A row that matches enough parts matches one that is not among the least_ - 1 commonest.
  void CollectQuorum(RowWindow window, double need, TextHits& out) {
    StartRuns();
    for (std::size_t i = least_ - 1; i < parts_.size(); ++i) {
      AddRun(*parts_[i], window, need - (bound_ - parts_[i]->bound()));
    }
    MergeRuns();
    for (TextHit& hit : hits_) hit.score = 0;
    if (!hits_.empty()) Probe(hits_, need, out);
  }

  void StartRuns() {
    hits_.clear();
    run_starts_.assign(1, 0);
  }

  void AddRun(MatchNode& part, RowWindow window, double need) {
    part.Collect(window, need, hits_);
    if (hits_.size() != run_starts_.back()) run_starts_.push_back(hits_.size());
  }

  // In pairs, until hits_ is one run with each row once.
  void MergeRuns() {
    for (std::size_t runs = run_starts_.size() - 1; runs > 1; runs = (runs + 1) / 2) {
      found_.resize(hits_.size());
      TextHit* to = found_.data();
      for (std::size_t run = 0; run < runs; run += 2) {
        const TextHit* left = hits_.data() + run_starts_[run];
        const TextHit* middle = hits_.data() + run_starts_[run + 1];
        const TextHit* right = middle;
        const TextHit* end = hits_.data() + run_starts_[std::min(run + 2, runs)];
        run_starts_[run / 2] = to - found_.data();
        while (left != middle && right != end) {
          const bool takes_left = left->row <= right->row;
          const bool takes_right = right->row <= left->row;
          *to++ = {left->score * takes_left + right->score * takes_right,
                   std::min(left->row, right->row), 0};
          left += takes_left ? 1 : 0;
          right += takes_right ? 1 : 0;
        }
        to = std::copy(right, end, std::copy(left, middle, to));
      }
      found_.resize(to - found_.data());
      run_starts_[(runs + 1) / 2] = found_.size();
      hits_.swap(found_);
    }
  }

  std::vector<MatchTree> parts_;  // The commonest first.
  std::size_t least_;
  std::vector<double> bounds_;
  std::vector<std::size_t> passive_;
  std::vector<std::size_t> run_starts_;  // In hits_, and then its end.
  TextHits hits_;
  TextHits sums_;
  TextHits found_;
};

}  // namespace

MatchTree MatchEveryRow(std::uint32_t rows) { return std::make_unique<EveryRowNode>(rows); }

MatchTree MatchAllOf(std::vector<MatchTree> needed, MatchTree excluded, MatchTree optional) {
  if (std::find(needed.begin(), needed.end(), nullptr) != needed.end()) return nullptr;
  if (needed.size() == 1 && excluded == nullptr && optional == nullptr) return std::move(needed[0]);
  return std::make_unique<AllOfNode>(std::move(needed), std::move(excluded), std::move(optional));
}

MatchTree MatchSomeOf(std::vector<MatchTree> parts, std::size_t least) {
  std::erase(parts, nullptr);
  if (parts.size() < least) return nullptr;
  if (parts.size() == least) return MatchAllOf(std::move(parts));
  return std::make_unique<SomeOfNode>(std::move(parts), least);
}

}  // namespace winnow
