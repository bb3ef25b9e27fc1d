#include "text/text_plan.h"

#include <algorithm>
#include <iterator>

#include "text/leaf_planner.h"

namespace winnow {
namespace {

using PlanKind = PlanNode::Kind;
using QueryKind = TextQuery::Kind;

bool IsNothing(const PlanNode& node) { return node.kind == PlanKind::kNothing; }

PlanNode Wrapped(PlanKind kind, PlanNode part, std::uint32_t number = 0) {
  PlanNode node{kind, number};
  node.parts.push_back(std::move(part));
  return node;
}

// A node that needs all of its parts, of which there are some.
PlanNode AllOf(PlanKind kind, std::vector<PlanNode> parts, std::uint32_t number = 0) {
  if (std::ranges::any_of(parts, IsNothing)) return {};
  if (parts.size() == 1) return std::move(parts[0]);
  return {kind, number, std::move(parts)};
}

PlanNode SomeOf(std::vector<PlanNode> parts, std::size_t wanted) {
  wanted = std::max<std::size_t>(1, std::min(wanted, parts.size()));
  std::erase_if(parts, IsNothing);
  if (parts.size() < wanted) return {};
  if (parts.size() == wanted) return AllOf(PlanKind::kAnd, std::move(parts));
  return {PlanKind::kQuorum, static_cast<std::uint32_t>(wanted), std::move(parts)};
}

PlanNode FirstOf(PlanNode first, std::vector<PlanNode> others) {
  std::erase_if(others, IsNothing);
  if (others.empty() || IsNothing(first)) return first;
  others.insert(others.begin(), std::move(first));
  return {PlanKind::kMaybe, 0, std::move(others)};
}

Result<void> CheckShape(const TextQuery& query, std::size_t depth, std::size_t& nodes) {
  if (depth > kTextQueryDepthMax || ++nodes > kTextQueryNodesMax) {
    return Fail(ErrorCode::kInvalidInput, "a text query may have {} parts, nested {} deep",
                kTextQueryNodesMax, kTextQueryDepthMax);
  }
  const bool is_pair = query.kind == QueryKind::kNear || query.kind == QueryKind::kNotNear;
  if ((is_pair && query.parts.size() != 2) ||
      (query.kind == QueryKind::kNot && query.parts.size() != 1)) {
    return Fail(ErrorCode::kInvalidInput, "a text operator has the wrong number of parts");
  }
  if (query.kind == QueryKind::kProximity && query.parts.size() > kProximityPartsMax) {
    return Fail(ErrorCode::kInvalidInput, "a proximity search has {} parts, and the limit is {}",
                query.parts.size(), kProximityPartsMax);
  }
  for (const TextQuery& part : query.parts) WINNOW_TRY(CheckShape(part, depth + 1, nodes));
  return {};
}

class TextPlanner {
 public:
  explicit TextPlanner(std::span<const SearchedField> fields)
      : fields_(fields.size()), leaves_(fields, plan_) {}

  Result<TextPlan> Run(const TextQuery& query) {
    WINNOW_ASSIGN(Piece piece, PlanRows(query));
    plan_.root = std::move(piece.node);
    siblings_.resize(plan_.leaves.size());
    for (std::size_t i = 0; i < plan_.leaves.size(); ++i) {
      PlannedLeaf& leaf = plan_.leaves[i];
      leaf.is_whole_word = !leaf.is_gap() && plan_.words[leaf.word].terms.size() ==
                                                 std::max<std::size_t>(1, siblings_[i]);
    }
    return std::move(plan_);
  }

 private:
  // In how many of its fields a part has only stop words.
  enum class Stops : std::uint8_t { kNone, kSome, kAll };
  struct Piece {
    PlanNode node;
    Stops stops;
  };

  Result<Piece> PlanRows(const TextQuery& query) {
    if (query.kind == QueryKind::kWords || query.kind >= QueryKind::kPhrase) {
      WINNOW_ASSIGN(std::vector<PlanNode> by_field, PlanPlaces(query, false));
      return JoinFields(std::move(by_field));
    }
    std::vector<Piece> pieces;
    for (const TextQuery& part : query.parts) {
      WINNOW_ASSIGN(Piece piece, PlanRows(part));
      if (piece.stops != Stops::kAll) pieces.push_back(std::move(piece));
    }
    if (pieces.empty()) return Piece{{}, Stops::kAll};
    if (query.kind == QueryKind::kNot) {
      return Piece{Wrapped(PlanKind::kNot, std::move(pieces[0].node)), Stops::kNone};
    }
    const std::size_t firm = std::ranges::count(pieces, Stops::kNone, &Piece::stops);
    const std::size_t wanted = query.kind == QueryKind::kOr       ? 1
                               : query.kind == QueryKind::kQuorum ? query.number
                                                                  : pieces.size();
    if (query.kind != QueryKind::kMaybe && firm != 0 && wanted > firm) {
      return Piece{NeedOnlyFirm(std::move(pieces)), Stops::kNone};
    }
    std::vector<PlanNode> parts;
    parts.reserve(pieces.size());
    for (Piece& piece : pieces) parts.push_back(std::move(piece.node));
    if (query.kind != QueryKind::kMaybe) {
      return Piece{SomeOf(std::move(parts), wanted), firm == 0 ? Stops::kSome : Stops::kNone};
    }
    PlanNode first = std::move(parts[0]);
    parts.erase(parts.begin());
    return Piece{FirstOf(std::move(first), std::move(parts)), pieces[0].stops};
  }

  // A row may have a stop word where it is not indexed, so such a part only adds to the score,
  // unless nothing else says what to look for.
  static PlanNode NeedOnlyFirm(std::vector<Piece> pieces) {
    const bool has_other = std::ranges::any_of(pieces, [](const Piece& piece) {
      return piece.stops == Stops::kNone && piece.node.kind != PlanKind::kNot;
    });
    std::vector<PlanNode> needed;
    std::vector<PlanNode> optional;
    for (Piece& piece : pieces) {
      (piece.stops == Stops::kSome && has_other ? optional : needed)
          .push_back(std::move(piece.node));
    }
    return FirstOf(AllOf(PlanKind::kAnd, std::move(needed)), std::move(optional));
  }

  Piece JoinFields(std::vector<PlanNode> by_field) {
    std::vector<PlanNode> parts;
    bool has_stops = false;
    for (std::uint32_t field = 0; field < fields_; ++field) {
      PlanNode& node = by_field[field];
      if (IsNothing(node)) continue;
      if (!HasWord(node)) {
        has_stops = true;
        continue;
      }
      Trim(node);
      const bool is_plain = node.kind == PlanKind::kLeaf && !plan_.leaves[node.number].is_placed();
      parts.push_back(is_plain ? std::move(node)
                               : Wrapped(PlanKind::kPlaced, std::move(node), field));
    }
    siblings_.resize(plan_.leaves.size());
    for (const PlanNode& part : parts) {
      if (part.kind != PlanKind::kLeaf) continue;
      siblings_[part.number] = std::ranges::count_if(parts, [&](const PlanNode& other) {
        return other.kind == PlanKind::kLeaf &&
               plan_.leaves[other.number].word == plan_.leaves[part.number].word;
      });
    }
    const Stops stops = !has_stops ? Stops::kNone : parts.empty() ? Stops::kAll : Stops::kSome;
    return {SomeOf(std::move(parts), 1), stops};
  }

  // A node for each field. Stop words are still there, as gaps, in case a phrase holds them.
  Result<std::vector<PlanNode>> PlanPlaces(const TextQuery& query, bool is_in_phrase) {
    if (query.kind == QueryKind::kWords || query.kind == QueryKind::kAnyWord) {
      return leaves_.Plan(query);
    }
    if (query.kind == QueryKind::kNot) {
      return Fail(
          ErrorCode::kInvalidInput,
          "a negated word has no position, so it cannot be in a phrase, a NEAR or the like");
    }
    const bool shares_places = is_in_phrase && query.kind == QueryKind::kOr;
    const bool parts_are_in_phrase = shares_places || (query.kind == QueryKind::kPhrase &&
                                                       (is_in_phrase || query.parts.size() > 1));
    const std::vector<std::uint32_t> first_places = leaves_.places();
    std::vector<std::vector<PlanNode>> parts(fields_);
    for (const TextQuery& part : query.parts) {
      const std::vector<std::uint32_t> reached = leaves_.places();
      if (shares_places) leaves_.places() = first_places;
      WINNOW_ASSIGN(std::vector<PlanNode> by_field, PlanPlaces(part, parts_are_in_phrase));
      for (std::size_t field = 0; field < fields_; ++field) {
        parts[field].push_back(std::move(by_field[field]));
        leaves_.places()[field] = std::max(leaves_.places()[field], reached[field]);
      }
    }
    std::vector<PlanNode> by_field;
    by_field.reserve(fields_);
    for (std::vector<PlanNode>& each : parts) {
      by_field.push_back(query.kind == QueryKind::kPhrase ? JoinPhrase(std::move(each))
                         : shares_places                  ? JoinAlternatives(std::move(each))
                                                          : JoinPlaces(query, std::move(each)));
    }
    return by_field;
  }

  static PlanNode JoinPhrase(std::vector<PlanNode> parts) {
    PlanNode phrase{PlanKind::kPhrase};
    for (PlanNode& part : parts) {
      if (IsNothing(part)) return {};
      if (part.kind == PlanKind::kPhrase) {
        std::ranges::move(part.parts, std::back_inserter(phrase.parts));
      } else {
        phrase.parts.push_back(std::move(part));
      }
    }
    return phrase;
  }

  static PlanNode JoinAlternatives(std::vector<PlanNode> parts) {
    std::erase_if(parts, [](const PlanNode& part) {
      return part.kind == PlanKind::kPhrase && part.parts.empty();
    });
    return parts.empty() ? PlanNode{PlanKind::kPhrase} : SomeOf(std::move(parts), 1);
  }

  // With only stop words it gives an empty phrase.
  PlanNode JoinPlaces(const TextQuery& query, std::vector<PlanNode> all) const {
    if (query.kind == QueryKind::kNotNear && !HasWord(all[0])) return {PlanKind::kPhrase};
    std::vector<PlanNode> parts;
    std::uint64_t stop_words = 0;
    for (PlanNode& part : all) {
      if (HasWord(part)) {
        stop_words += Trim(part);
        parts.push_back(std::move(part));
      } else {
        stop_words += part.parts.size();
      }
    }
    if (parts.empty()) return {PlanKind::kPhrase};
    switch (query.kind) {
      case QueryKind::kOr:
        return SomeOf(std::move(parts), 1);
      case QueryKind::kQuorum:
        return SomeOf(std::move(parts), query.number);
      case QueryKind::kMaybe: {
        PlanNode first = std::move(parts[0]);
        parts.erase(parts.begin());
        return FirstOf(std::move(first), std::move(parts));
      }
      case QueryKind::kProximity: {
        const std::uint64_t number = std::min<std::uint64_t>(query.number + stop_words, ~0U);
        const bool is_ordered = query.is_ordered && parts.size() > 1;
        PlanNode node =
            AllOf(PlanKind::kProximity, std::move(parts), static_cast<std::uint32_t>(number));
        node.is_ordered |= is_ordered;
        return node;
      }
      case QueryKind::kBefore:
        return AllOf(PlanKind::kBefore, std::move(parts));
      case QueryKind::kNear:
        return AllOf(PlanKind::kNear, std::move(parts), query.number);
      case QueryKind::kNotNear:
        if (IsNothing(parts.back())) return std::move(parts[0]);
        return AllOf(PlanKind::kNotNear, std::move(parts), query.number);
      default:
        return AllOf(PlanKind::kAnd, std::move(parts));
    }
  }

  [[nodiscard]] bool HasWord(const PlanNode& node) const {
    if (node.kind == PlanKind::kLeaf) return !plan_.leaves[node.number].is_gap();
    return IsNothing(node) ||
           std::ranges::any_of(node.parts, [&](const PlanNode& part) { return HasWord(part); });
  }

  // Removes the stop words at the ends of a phrase that has a word, and counts them.
  std::size_t Trim(PlanNode& node) const {
    if (node.kind != PlanKind::kPhrase) return 0;
    const auto is_needless = [&](const PlanNode& part) {
      return part.kind == PlanKind::kLeaf && plan_.leaves[part.number].is_stop_word &&
             !plan_.leaves[part.number].is_placed();
    };
    std::vector<PlanNode> parts = std::move(node.parts);
    const std::size_t before = parts.size();
    while (is_needless(parts.back())) parts.pop_back();
    parts.erase(parts.begin(), std::ranges::find_if_not(parts, is_needless));
    const std::size_t removed = before - parts.size();
    node = AllOf(PlanKind::kPhrase, std::move(parts));
    return removed;
  }

  std::size_t fields_;
  TextPlan plan_;
  LeafPlanner leaves_;
  std::vector<std::size_t> siblings_;  // By leaf: those of its word in its OR over the fields.
};

}  // namespace

Result<TextPlan> PlanText(const TextQuery& query, std::span<const SearchedField> fields) {
  if (fields.size() > kTextFieldsMax) {
    return Fail(ErrorCode::kInvalidInput, "a search has {} text fields, and the limit is {}",
                fields.size(), kTextFieldsMax);
  }
  for (const SearchedField& field : fields) {
    if (field.weight >= 0 && field.weight <= kTextWeightMax) continue;
    return Fail(ErrorCode::kInvalidInput, "the weight of a field is {}, and must be from 0 to {}",
                field.weight, kTextWeightMax);
  }
  std::size_t nodes = 0;
  WINNOW_TRY(CheckShape(query, 0, nodes));
  return TextPlanner(fields).Run(query);
}

}  // namespace winnow
