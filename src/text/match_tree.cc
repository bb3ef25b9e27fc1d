#include "text/match_tree.h"

#include <algorithm>

#include "text/boolean_nodes.h"
#include "text/position_nodes.h"
#include "text/term_node.h"

namespace winnow {
namespace {

class MatchTreeBuilder {
 public:
  MatchTreeBuilder(MatchContext& context, bool is_scored)
      : context_(context), plan_(context.plan()), is_scored_(is_scored) {}

  // Within a kPlaced, it gives the rows that have the words, wherever those are.
  MatchTree Build(const PlanNode& node) {
    using enum PlanNode::Kind;
    if (node.kind == kPlaced) return BuildPlaced(node);
    if (node.kind == kNotNear) return Build(node.parts[0]);
    std::vector<MatchTree> parts;
    if (node.kind == kQuorum && node.number > 1) {
      for (const PlanNode& part : node.parts) parts.push_back(Build(part));
      return MatchSomeOf(std::move(parts), node.number);
    }
    if (node.kind == kQuorum || node.kind == kLeaf || node.kind == kNothing) {
      AddAlternatives(node, parts);
      return MatchSomeOf(std::move(parts));
    }
    Conjunction all;
    AddConditions(node, all);
    if (all.needed.empty()) all.needed.push_back(MatchEveryRow(context_.rows()));
    return MatchAllOf(std::move(all.needed), MatchSomeOf(std::move(all.excluded)),
                      MatchSomeOf(std::move(all.optional)));
  }

 private:
  struct Conjunction {
    std::vector<MatchTree> needed;
    std::vector<MatchTree> excluded;
    std::vector<MatchTree> optional;
  };

  void AddAlternatives(const PlanNode& node, std::vector<MatchTree>& parts) {
    using enum PlanNode::Kind;
    if (node.kind == kQuorum && node.number == 1) {
      for (const PlanNode& part : node.parts) AddAlternatives(part, parts);
    } else if (IsGap(node)) {
      parts.push_back(MatchEveryRow(context_.rows()));
    } else if (node.kind == kLeaf) {
      AddTerms(node.number, parts);
    } else if (node.kind != kNothing) {
      parts.push_back(Build(node));
    }
  }

  void AddConditions(const PlanNode& node, Conjunction& all) {
    using enum PlanNode::Kind;
    switch (node.kind) {
      case kNot:
        return MatchTreeBuilder(context_, false).AddAlternatives(node.parts[0], all.excluded);
      case kMaybe:
        AddConditions(node.parts[0], all);
        for (std::size_t i = 1; i < node.parts.size() && is_scored_; ++i) {
          AddAlternatives(node.parts[i], all.optional);
        }
        return;
      case kAnd:
      case kPhrase:
      case kProximity:
      case kBefore:
      case kNear:
        for (const PlanNode& part : node.parts) AddConditions(part, all);
        return;
      default:
        if (!IsGap(node)) all.needed.push_back(Build(node));
    }
  }

  void AddTerms(std::uint32_t leaf, std::vector<MatchTree>& parts) {
    const auto expansions = context_.ExpansionsOf(plan_.leaves[leaf].term);
    if (expansions.empty()) return;
    const RowLengths lengths =
        is_scored_ ? context_.LengthsOf(plan_.leaves[leaf].field) : RowLengths();
    if (is_scored_ && lengths.start == nullptr) return;
    for (const TextSearch::Expansion& each : expansions) {
      const TermScorer scorer =
          is_scored_ ? context_.search().ScorerOf(leaf, each.edits) : TermScorer();
      parts.push_back(
          std::make_unique<TermNode>(each.postings, scorer, lengths, context_.ledger()));
    }
  }

  MatchTree BuildPlaced(const PlanNode& placed) {
    const PlanNode& phrase = placed.parts[0];
    if (!IsPlainPhrase(phrase)) return MatchPlaces(placed, Build(phrase), context_);
    const bool is_okapi = is_scored_ && context_.search().ranker() == Ranker::kOkapi;
    std::vector<PhraseWord> words;
    TermScorer scorer;
    for (std::uint32_t offset = 0; offset < phrase.parts.size(); ++offset) {
      if (IsGap(phrase.parts[offset])) continue;
      const std::uint32_t leaf = phrase.parts[offset].number;
      const auto expansions = context_.ExpansionsOf(plan_.leaves[leaf].term);
      if (expansions.empty()) return nullptr;
      words.push_back({&expansions[0].postings, offset});
      if (!is_okapi) continue;
      const double weight = scorer.weight;
      scorer = context_.search().ScorerOf(leaf, 0);
      scorer.weight += weight;
    }
    const RowLengths lengths = is_okapi ? context_.LengthsOf(placed.number) : RowLengths();
    if (is_okapi && lengths.start == nullptr) return nullptr;
    if (is_okapi || !is_scored_) return MatchPhrase(words, scorer, lengths, 0, context_.ledger());
    // The words give the bound, and positions are read last.
    Conjunction all;
    AddConditions(phrase, all);
    all.needed.push_back(MatchPhrase(words, scorer, lengths, context_.rows(), context_.ledger()));
    return MatchAllOf(std::move(all.needed));
  }

  [[nodiscard]] bool IsGap(const PlanNode& node) const {
    return node.kind == PlanNode::Kind::kLeaf && plan_.leaves[node.number].is_gap();
  }

  [[nodiscard]] bool IsPlainPhrase(const PlanNode& node) const {
    const auto is_plain = [&](const PlanNode& part) {
      if (part.kind != PlanNode::Kind::kLeaf) return false;
      const PlannedLeaf& leaf = plan_.leaves[part.number];
      return !leaf.is_placed() && (leaf.is_gap() || plan_.terms[leaf.term].pattern.empty());
    };
    return node.kind == PlanNode::Kind::kPhrase && std::ranges::all_of(node.parts, is_plain) &&
           !IsGap(node.parts.front()) && !IsGap(node.parts.back());
  }

  MatchContext& context_;
  const TextPlan& plan_;
  bool is_scored_;
};

}  // namespace

MatchTree BuildMatchTree(MatchContext& context, bool is_scored) {
  return MatchTreeBuilder(context, is_scored).Build(context.plan().root);
}

}  // namespace winnow
