#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "base/stop_signal.h"
#include "text/text_plan.h"

namespace winnow {

// The combinations of positions that one positional part may try in one field of one row.
inline constexpr std::size_t kSpanCombinationsMax = std::size_t{1} << 22;

// A word of a text that takes part in a match.
struct MatchedWord {
  static constexpr std::uint32_t kFillsGap = ~0U;

  std::uint32_t leaf;  // Or kFillsGap.
  std::uint32_t position;
};

// Matches a leaf, or the part of a kPlaced, in one field of one row.
//
// Each step gives every span of positions where it holds, and not only the first or the shortest,
// since an outer step may need any of them. Where only their ends matter, as at the top, it gives
// just enough for each word to be in one, which takes linear time. An AND, a quorum or a MAYBE
// gives the spans of all its parts, if enough of them have some. Parts do not overlap, but one is
// near another that it lies within, unless that has a fixed length.
class SpanMatcher {
 public:
  // Ascending, of a term of the plan.
  using PositionsOf = std::function<std::span<const std::uint32_t>(std::uint32_t term)>;

  // `plan` and `stop`, which may be null, must outlive it.
  SpanMatcher(const TextPlan& plan, const PlanNode& node, const StopSignal* stop);

  [[nodiscard]] std::span<const std::uint32_t> terms() const { return terms_; }

  // Whether it holds in a field of `length` words. If so, it appends to `words`, unless that is
  // null, those that make it hold, perhaps more than once.
  Result<bool> Match(const PositionsOf& positions_of, std::uint32_t length,
                     std::vector<MatchedWord>* words);

 private:
  struct Span {
    std::uint32_t first;
    std::uint32_t last;
    friend auto operator<=>(const Span&, const Span&) = default;
  };
  // A span of an earlier step.
  struct Source {
    std::uint32_t step;
    std::uint32_t index;
  };
  struct Link {
    Span span;
    Source source;
  };
  struct Step {
    PlanNode::Kind kind;
    std::uint32_t
        number;  // As in the node. A kPhrase has two inputs, with that many words between.
    bool gives_all;
    std::vector<std::uint32_t> inputs;
    std::uint32_t length = 0;  // Of each of its spans, or 0 if that varies.
    bool is_ordered = false;
    std::vector<Span> spans = {};  // Ascending and distinct.
    std::vector<Link> links = {};
    std::vector<bool> is_used = {};
  };

  std::uint32_t AddSteps(const PlanNode& node, bool gives_all);
  std::uint32_t AddPhrase(const PlanNode& node);
  std::uint32_t AddStep(Step step);
  [[nodiscard]] bool IsPlain(const Step& step) const;

  void FindLeaf(Step& step, const PositionsOf& positions_of, std::uint32_t length) const;
  void FindUnion(Step& step);
  void FindPairs(Step& step);
  void FindNotNear(Step& step);
  bool ExtendProximity(Step& step, std::uint32_t slack);
  template <class Visit>
  void ForEachFollowing(std::uint32_t left, std::uint32_t right, Span between, bool gives_all,
                        Visit visit);
  template <class Visit>
  void ForEachNear(const Step& step, bool gives_all, Visit visit);
  void Give(Step& step, std::span<const Source> sources);
  [[nodiscard]] Span SpanOf(Source source) const { return steps_[source.step].spans[source.index]; }
  bool Spend() { return ++spent_ <= kSpanCombinationsMax; }
  void AppendWords(std::vector<MatchedWord>& words);

  const TextPlan* plan_;
  const StopSignal* stop_;
  std::vector<Step> steps_;  // Each follows its inputs.
  std::vector<std::uint32_t> terms_;
  bool keeps_links_ = false;
  std::size_t spent_ = 0;
  std::size_t unchecked_ = 0;  // Spans and combinations since `stop_` was looked at.
  std::vector<std::uint32_t> by_last_;
  std::vector<Source> chosen_;
};

}  // namespace winnow
