#include "text/span_matcher.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/text.h"

namespace winnow {

SpanMatcher::SpanMatcher(const TextPlan& plan, const PlanNode& node, const StopSignal* stop)
    : plan_(&plan), stop_(stop) {
  AddSteps(node, false);
  std::ranges::sort(terms_);
  terms_.erase(std::unique(terms_.begin(), terms_.end()), terms_.end());
}

std::uint32_t SpanMatcher::AddStep(Step step) {
  steps_.push_back(std::move(step));
  return static_cast<std::uint32_t>(steps_.size() - 1);
}

std::uint32_t SpanMatcher::AddSteps(const PlanNode& node, bool gives_all) {
  using enum PlanNode::Kind;
  if (node.kind == kPhrase) return AddPhrase(node);
  if (node.kind == kLeaf) {
    const PlannedLeaf& leaf = plan_->leaves[node.number];
    if (!leaf.is_gap()) terms_.push_back(leaf.term);
    return AddStep({kLeaf, node.number, gives_all, {}, 1});
  }
  if (node.kind == kBefore) {
    std::uint32_t left = AddSteps(node.parts[0], gives_all);
    for (std::size_t i = 1; i < node.parts.size(); ++i) {
      left = AddStep({kBefore, 0, gives_all, {left, AddSteps(node.parts[i], true)}});
    }
    return left;
  }
  const bool is_union = node.kind == kAnd || node.kind == kQuorum || node.kind == kMaybe;
  Step step{node.kind, node.number, gives_all, {}, 0, node.is_ordered};
  for (const PlanNode& part : node.parts) {
    step.inputs.push_back(AddSteps(part, gives_all || !is_union));
  }
  const auto length_of = [&](std::uint32_t input) { return steps_[input].length; };
  const std::uint32_t first = length_of(step.inputs[0]);
  if (node.kind == kNotNear ||
      (is_union && std::ranges::count(step.inputs, first, length_of) == std::ssize(step.inputs))) {
    step.length = first;
  }
  // The search for a proximity takes short cuts that hold only for parts of fixed lengths.
  if (node.kind == kProximity && std::ranges::count(step.inputs, 0U, length_of) != 0) {
    step.gives_all = true;
  }
  return AddStep(std::move(step));
}

std::uint32_t SpanMatcher::AddPhrase(const PlanNode& node) {
  std::uint32_t left = AddSteps(node.parts[0], true);
  std::uint32_t between = 0;
  for (std::size_t i = 1; i < node.parts.size(); ++i) {
    const PlanNode& part = node.parts[i];
    if (i + 1 < node.parts.size() && part.kind == PlanNode::Kind::kLeaf &&
        plan_->leaves[part.number].is_gap() && !plan_->leaves[part.number].is_placed()) {
      ++between;
      continue;
    }
    const std::uint32_t right = AddSteps(part, true);
    const bool is_fixed = steps_[left].length != 0 && steps_[right].length != 0;
    const std::uint32_t length =
        is_fixed ? steps_[left].length + between + steps_[right].length : 0;
    left = AddStep({PlanNode::Kind::kPhrase, between, true, {left, right}, length});
    between = 0;
  }
  return left;
}

bool SpanMatcher::IsPlain(const Step& step) const {
  return step.kind == PlanNode::Kind::kLeaf && !plan_->leaves[step.number].is_placed();
}

void SpanMatcher::FindLeaf(Step& step, const PositionsOf& positions_of,
                           std::uint32_t length) const {
  const PlannedLeaf& leaf = plan_->leaves[step.number];
  const std::uint32_t least = leaf.ends_field ? std::max(length, 1U) : 1;
  std::uint32_t most = leaf.starts_field ? std::min(length, 1U) : length;
  if (leaf.position_max != 0) most = std::min(most, leaf.position_max);
  if (leaf.is_gap()) {
    const std::uint64_t last = std::min<std::uint64_t>(most, least + kSpanCombinationsMax);
    for (std::uint64_t at = least; at <= last; ++at) {
      const auto position = static_cast<std::uint32_t>(at);
      step.spans.push_back({position, position});
    }
    return;
  }
  for (const std::uint32_t position : positions_of(leaf.term)) {
    if (position >= least && position <= most) step.spans.push_back({position, position});
  }
}

// The sources are in order, unless one is within the other.
void SpanMatcher::Give(Step& step, std::span<const Source> sources) {
  const Span first = SpanOf(sources.front());
  const Span span{first.first, std::max(first.last, SpanOf(sources.back()).last)};
  step.spans.push_back(span);
  if (!keeps_links_) return;
  for (const Source source : sources) step.links.push_back({span, source});
  spent_ += sources.size() - std::min<std::size_t>(sources.size(), 2);
}

void SpanMatcher::FindUnion(Step& step) {
  using enum PlanNode::Kind;
  const auto has_spans = [&](std::uint32_t input) { return !steps_[input].spans.empty(); };
  const std::size_t present = std::ranges::count_if(step.inputs, has_spans);
  const std::size_t least = step.kind == kAnd ? step.inputs.size() : step.number;
  if (step.kind == kMaybe ? !has_spans(step.inputs[0]) : present < least) return;
  for (const std::uint32_t input : step.inputs) {
    for (std::uint32_t i = 0; i < steps_[input].spans.size(); ++i) {
      Give(step, std::array{Source{input, i}});
    }
  }
}

// Visits pairs that have from between.first to between.last words between them. Unless it gives
// all, each left span gets its first partner, and each right one its first.
template <class Visit>
void SpanMatcher::ForEachFollowing(std::uint32_t left, std::uint32_t right, Span between,
                                   bool gives_all, Visit visit) {
  const std::vector<Span>& lefts = steps_[left].spans;
  const std::vector<Span>& rights = steps_[right].spans;
  by_last_.resize(lefts.size());
  std::iota(by_last_.begin(), by_last_.end(), 0);
  if (steps_[left].length == 0) {
    std::ranges::sort(by_last_, {}, [&](std::uint32_t i) { return std::pair(lefts[i].last, i); });
  }
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  for (const std::uint32_t i : by_last_) {
    const std::uint64_t next = std::uint64_t{lefts[i].last} + 1;
    const std::uint32_t visited = end;
    while (begin < rights.size() && rights[begin].first < next + between.first) ++begin;
    while (end < rights.size() && rights[end].first <= next + between.last) ++end;
    for (std::uint32_t j = begin; j < end; j = gives_all ? j + 1 : std::max(j + 1, visited)) {
      if (!Spend()) return;
      visit(Source{left, i}, Source{right, j});
    }
  }
}

template <class Visit>
void SpanMatcher::ForEachNear(const Step& step, bool gives_all, Visit visit) {
  if (step.number == 0) return;
  for (const std::size_t side : {0, 1}) {
    const std::uint32_t left = step.inputs[side];
    const std::uint32_t right = step.inputs[1 - side];
    ForEachFollowing(left, right, {0, step.number - 1}, gives_all, visit);
    if (steps_[left].length != 0) continue;
    const std::vector<Span>& inners = steps_[right].spans;
    for (std::uint32_t i = 0; i < steps_[left].spans.size(); ++i) {
      const Span outer = steps_[left].spans[i];
      for (auto inner = std::ranges::upper_bound(inners, outer.first, {}, &Span::first);
           inner != inners.end() && inner->first < outer.last; ++inner) {
        if (!Spend()) return;
        if (inner->last >= outer.last) continue;
        visit(Source{left, i}, Source{right, static_cast<std::uint32_t>(inner - inners.begin())});
      }
    }
  }
}

void SpanMatcher::FindPairs(Step& step) {
  const auto give = [&](Source left, Source right) { Give(step, std::array{left, right}); };
  if (step.kind == PlanNode::Kind::kNear) return ForEachNear(step, step.gives_all, give);
  const Span between{step.number, step.kind == PlanNode::Kind::kBefore ? ~0U : step.number};
  ForEachFollowing(step.inputs[0], step.inputs[1], between, step.gives_all, give);
}

void SpanMatcher::FindNotNear(Step& step) {
  const std::uint32_t first = step.inputs[0];
  std::vector<bool>& is_near = steps_[first].is_used;
  is_near.assign(steps_[first].spans.size(), false);
  ForEachNear(step, false, [&](Source left, Source right) {
    is_near[left.step == first ? left.index : right.index] = true;
  });
  for (std::uint32_t i = 0; i < is_near.size(); ++i) {
    if (!is_near[i]) Give(step, std::array{Source{first, i}});
  }
}

// Goes on from chosen_, from left to right, with room for `slack` other words. Of the spans that
// may come next, the one that ends first is best, so only those that overlap it are tried too.
bool SpanMatcher::ExtendProximity(Step& step, std::uint32_t slack) {
  if (!Spend()) return false;
  const std::size_t done = chosen_.size();
  spent_ += done * step.inputs.size() / 64;
  if (done == step.inputs.size()) {
    Give(step, chosen_);
    return true;
  }
  const std::uint32_t reached = done == 0 ? 0 : SpanOf(chosen_.back()).last;
  const auto is_chosen = [&](std::uint32_t input) {
    return std::ranges::find(chosen_, input, &Source::step) != chosen_.end();
  };
  const auto next_of = [&](std::uint32_t input) {
    const std::vector<Span>& spans = steps_[input].spans;
    return static_cast<std::uint32_t>(std::ranges::upper_bound(spans, reached, {}, &Span::first) -
                                      spans.begin());
  };
  std::uint64_t first_max = done == 0 ? ~0U : std::uint64_t{reached} + 1 + slack;
  const std::span<const std::uint32_t> candidates =
      step.is_ordered ? std::span(step.inputs).subspan(done, 1) : step.inputs;
  for (const std::uint32_t input : candidates) {
    if (is_chosen(input)) continue;
    const std::uint32_t next = next_of(input);
    if (next == steps_[input].spans.size()) return false;
    if (done != 0 && !step.gives_all) {
      first_max = std::min<std::uint64_t>(first_max, SpanOf({input, next}).last);
    }
  }
  bool holds = false;
  for (auto input = candidates.begin(); input != candidates.end(); ++input) {
    const Step& part = steps_[*input];
    const auto is_waiting_twin = [&](std::uint32_t other) {
      return IsPlain(part) && IsPlain(steps_[other]) &&
             plan_->leaves[part.number].term == plan_->leaves[steps_[other].number].term &&
             !is_chosen(other);
    };
    std::uint32_t i = next_of(*input);
    if (i == part.spans.size() || part.spans[i].first > first_max || is_chosen(*input) ||
        std::any_of(candidates.begin(), input, is_waiting_twin)) {
      continue;
    }
    for (; i < part.spans.size() && part.spans[i].first <= first_max; ++i) {
      chosen_.push_back({*input, i});
      holds |= ExtendProximity(step, slack - (done == 0 ? 0 : part.spans[i].first - reached - 1));
      chosen_.pop_back();
      if ((holds && done != 0 && !step.gives_all) || spent_ > kSpanCombinationsMax) return holds;
    }
  }
  return holds;
}

Result<bool> SpanMatcher::Match(const PositionsOf& positions_of, std::uint32_t length,
                                std::vector<MatchedWord>* words) {
  using enum PlanNode::Kind;
  constexpr std::size_t kUncheckedMax = 16384;
  keeps_links_ = words != nullptr;
  spent_ = 0;
  for (Step& step : steps_) {
    const std::size_t spent_before = spent_;
    step.spans.clear();
    step.links.clear();
    if (step.kind == kLeaf) {
      FindLeaf(step, positions_of, length);
    } else if (step.kind == kPhrase || step.kind == kBefore || step.kind == kNear) {
      FindPairs(step);
    } else if (step.kind == kNotNear) {
      FindNotNear(step);
    } else if (step.kind == kProximity) {
      if (step.number != 0) ExtendProximity(step, step.number - 1);
    } else {
      FindUnion(step);
    }
    spent_ = std::max(spent_, spent_before + step.spans.size());
    if (spent_ > kSpanCombinationsMax) {
      return Fail(ErrorCode::kInvalidInput,
                  "the words of a positional search combine in more than {} ways in one row",
                  WithCommas(kSpanCombinationsMax));
    }
    if (step.kind != kLeaf && step.spans.size() > 1) {
      std::ranges::sort(step.spans);
      step.spans.erase(std::unique(step.spans.begin(), step.spans.end()), step.spans.end());
    }
    unchecked_ += 1 + spent_ - spent_before;
    if (unchecked_ >= kUncheckedMax && stop_ != nullptr) {
      unchecked_ = 0;
      WINNOW_TRY(stop_->Check());
    }
  }
  if (steps_.back().spans.empty()) return false;
  if (words != nullptr) AppendWords(*words);
  return true;
}

void SpanMatcher::AppendWords(std::vector<MatchedWord>& words) {
  for (Step& step : steps_) step.is_used.assign(step.spans.size(), &step == &steps_.back());
  for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
    if (step->kind == PlanNode::Kind::kLeaf) {
      const bool is_gap = plan_->leaves[step->number].is_gap();
      for (std::size_t i = 0; i < step->spans.size(); ++i) {
        if (!step->is_used[i]) continue;
        words.push_back({is_gap ? MatchedWord::kFillsGap : step->number, step->spans[i].first});
      }
    }
    for (const Link& link : step->links) {
      if (!step->is_used[std::ranges::lower_bound(step->spans, link.span) - step->spans.begin()]) {
        continue;
      }
      steps_[link.source.step].is_used[link.source.index] = true;
      if (step->kind != PlanNode::Kind::kPhrase || link.source.step != step->inputs[0]) continue;
      for (std::uint32_t i = 1; i <= step->number; ++i) {
        words.push_back({MatchedWord::kFillsGap, SpanOf(link.source).last + i});
      }
    }
  }
}

}  // namespace winnow
