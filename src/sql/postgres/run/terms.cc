#include "sql/postgres/run/terms.h"

#include <set>

#include "sql/postgres/catalog/catalog.h"
#include "sql/postgres/tables/definition.h"

namespace winnow::pg::run {
namespace {

bool Defines(const plan::Step& step, Slot slot) {
  if (const auto* scan = std::get_if<plan::Scan>(&step)) {
    return slot - scan->first < scan->table->columns.size() || scan->key == slot;
  }
  if (const auto* listed = std::get_if<plan::VirtualScan>(&step)) {
    return slot - listed->first < listed->table->columns.size();
  }
  if (const auto* project = std::get_if<plan::Project>(&step)) {
    return std::ranges::count(project->columns, slot, &plan::Project::Column::slot) != 0;
  }
  if (const auto* expand = std::get_if<plan::Expand>(&step)) {
    return expand->ordinality == slot || std::ranges::any_of(expand->calls, [&](const auto& of) {
             return HasSlot(of.slots, slot);
           });
  }
  if (const auto* group = std::get_if<plan::Group>(&step)) {
    return std::ranges::count(group->aggregates, slot, &plan::AggregateCall::slot) != 0;
  }
  if (const auto* window = std::get_if<plan::Window>(&step)) {
    return std::ranges::any_of(window->calls, [&](const auto& of) { return of.call.slot == slot; });
  }
  if (const auto* values = std::get_if<plan::Values>(&step)) return HasSlot(values->slots, slot);
  if (const auto* work = std::get_if<plan::WorkTable>(&step)) return HasSlot(work->slots, slot);
  const auto* operation = std::get_if<plan::SetOperation>(&step);
  return operation != nullptr && HasSlot(operation->slots, slot);
}

class FreeSlotFinder {
 public:
  void Add(const Term& term) {
    using enum Term::Kind;
    if (term.kind == kSlot || term.kind == kScalar || term.kind == kArrayOf)
      read_.insert(term.slot);
    if (term.kind == kLet) lets_.push_back(term.slot);
    if (term.query != nullptr) Add(*term.query);
    for (const Term& argument : term.arguments) Add(argument);
  }

  void Add(const Relation& relation) {
    steps_.push_back(&relation.step);
    ForEachOwnTerm(relation, [this](const Term& term) { Add(term); });
    AddNamed(relation.step);
    for (const Relation& input : relation.inputs) Add(input);
  }

  [[nodiscard]] std::vector<Slot> Finish() const {
    std::vector<Slot> free;
    for (const Slot slot : read_) {
      const auto defines = [slot](const plan::Step* step) { return Defines(*step, slot); };
      if (!HasSlot(lets_, slot) && std::ranges::none_of(steps_, defines)) free.push_back(slot);
    }
    return free;
  }

 private:
  void Add(std::span<const Slot> slots) { read_.insert(slots.begin(), slots.end()); }
  void Add(std::span<const plan::SortKey> keys) {
    for (const plan::SortKey& key : keys) read_.insert(key.slot);
  }
  void Add(const plan::AggregateCall& call) {
    Add(call.arguments);
    Add(call.order);
    if (call.filter) read_.insert(*call.filter);
  }

  void AddNamed(const plan::Step& step) {
    if (const auto* group = std::get_if<plan::Group>(&step)) {
      Add(group->keys);
      Add(group->carried);
      for (const plan::AggregateCall& call : group->aggregates) Add(call);
    } else if (const auto* window = std::get_if<plan::Window>(&step)) {
      Add(window->partition);
      Add(window->order);
      for (const plan::Window::Call& call : window->calls) Add(call.call);
    } else if (const auto* distinct = std::get_if<plan::Distinct>(&step)) {
      Add(distinct->keys);
    } else if (const auto* sort = std::get_if<plan::Sort>(&step)) {
      Add(sort->keys);
    } else if (const auto* operation = std::get_if<plan::SetOperation>(&step)) {
      for (const std::vector<Slot>& sources : operation->sources) Add(sources);
    }
  }

  std::set<Slot> read_;
  std::vector<Slot> lets_;
  std::vector<const plan::Step*> steps_;
};

bool TermCallsVolatile(const Term& term) {
  return (term.routine != nullptr && term.routine->volatility == Volatility::kVolatile) ||
         (term.query != nullptr && CallsVolatile(*term.query)) ||
         std::ranges::any_of(term.arguments, TermCallsVolatile);
}

class Likeness {
 public:
  Likeness(const Scope& scope, std::optional<Slot> first) : scope_(scope), first_(first) {}

  bool Holds(const Term& given_left, const Term& given_right) {
    const Term& left = Resolved(scope_, given_left);
    const Term& right = first_ ? given_right : Resolved(scope_, given_right);
    if (&left == &right) return true;
    if (++steps_ > kStepsMax) return false;
    if (right.kind == Term::Kind::kSlot && left.kind == Term::Kind::kSlot &&
        left.slot == right.slot + first_.value_or(0)) {
      return true;
    }
    if (const Value* value = PlainValue(scope_, left)) {
      const Value* other =
          first_ && right.kind == Term::Kind::kSlot ? nullptr : PlainValue(scope_, right);
      return other != nullptr && *value == *other && AreOfOneFamily(left.type, right.type);
    }
    if (left.kind != right.kind || left.kind == Term::Kind::kSlot ||
        left.kind == Term::Kind::kLet || left.query != right.query ||
        left.arguments.size() != right.arguments.size() || !CallAlike(left, right)) {
      return false;
    }
    for (std::size_t i = 0; i < left.arguments.size(); ++i) {
      if (!Holds(left.arguments[i], right.arguments[i])) return false;
    }
    return true;
  }

 private:
  static constexpr std::size_t kStepsMax = 400;

  static bool AreOfOneFamily(SqlType left, SqlType right) {
    const auto is_integer = [](SqlType type) {
      return type.Is(TypeId::kInt2) || type.Is(TypeId::kInt4) || type.Is(TypeId::kInt8);
    };
    return left.unmodified() == right.unmodified() || (is_integer(left) && is_integer(right));
  }

  // An operator and a function of one meaning are alike.
  static bool CallAlike(const Term& left, const Term& right) {
    if (left.routine == nullptr) return true;
    const Meaning meaning = left.routine->meaning;
    if (meaning != Meaning::kNone && meaning <= Meaning::kJaccardDistance) {
      return meaning == right.routine->meaning;
    }
    return left.routine == right.routine && left.type == right.type &&
           left.routine->volatility != Volatility::kVolatile;
  }

  const Scope& scope_;
  std::optional<Slot> first_;
  std::size_t steps_ = 0;
};

}  // namespace

std::size_t AddSlot(std::vector<Slot>& slots, Slot slot) {
  const auto place = static_cast<std::size_t>(std::ranges::find(slots, slot) - slots.begin());
  if (place == slots.size()) slots.push_back(slot);
  return place;
}

void AddConjuncts(const Term& condition, Conditions& conjuncts) {
  if (condition.kind != Term::Kind::kAnd) return conjuncts.push_back(&condition);
  for (const Term& argument : condition.arguments) AddConjuncts(argument, conjuncts);
}

bool Yields(const Relation& relation, Slot slot) {
  if (Defines(relation.step, slot)) return true;
  if (const auto* group = std::get_if<plan::Group>(&relation.step)) {
    return HasSlot(group->keys, slot) || HasSlot(group->carried, slot);
  }
  return !std::holds_alternative<plan::SetOperation>(relation.step) &&
         std::ranges::any_of(relation.inputs, [&](const Relation& of) { return Yields(of, slot); });
}

std::vector<Slot> FreeSlots(const Term& term) {
  FreeSlotFinder finder;
  finder.Add(term);
  return finder.Finish();
}

std::vector<Slot> FreeSlots(const Relation& relation) {
  FreeSlotFinder finder;
  finder.Add(relation);
  return finder.Finish();
}

bool CallsVolatile(const Relation& relation) {
  bool calls = false;
  ForEachOwnTerm(relation, [&](const Term& term) { calls = calls || TermCallsVolatile(term); });
  return calls || std::ranges::any_of(relation.inputs, CallsVolatile);
}

bool Varies(const Term& term) {
  if (term.query != nullptr) return CallsVolatile(*term.query) && !FreeSlots(term).empty();
  return (term.routine != nullptr && term.routine->volatility == Volatility::kVolatile) ||
         std::ranges::any_of(term.arguments, Varies);
}

bool CallsRank(const Term& term) {
  return MeaningOf(term) == Meaning::kRank || std::ranges::any_of(term.arguments, CallsRank);
}

bool IsRankSlot(const Scope& scope, Slot slot) {
  const Term* definition = scope.DefinitionOf(slot);
  return definition != nullptr && CallsRank(*definition);
}

void OfferReads(const Scope& scope, std::span<const Slot> slots, const SlotTaker& take) {
  std::vector<Slot> offered(slots.begin(), slots.end());
  for (std::size_t i = 0; i < offered.size(); ++i) {
    if (take(offered[i])) continue;
    const Term* definition = scope.DefinitionOf(offered[i]);
    if (definition == nullptr) continue;
    for (const Slot slot : FreeSlots(*definition)) AddSlot(offered, slot);
  }
}

bool LiesWithin(const Scope& scope, std::span<const Slot> slots, const Relation& whole,
                const Relation& part) {
  bool is_within = true;
  OfferReads(scope, slots, [&](Slot slot) {
    if (!Yields(whole, slot)) return false;
    is_within = is_within && Yields(part, slot);
    return true;
  });
  return is_within;
}

const Term& Resolved(const Scope& scope, const Term& term) {
  const Term* resolved = &term;
  while (true) {
    const Term* next = nullptr;
    if (resolved->kind == Term::Kind::kSlot) next = scope.DefinitionOf(resolved->slot);
    if (MeaningOf(*resolved) == Meaning::kRelabel) next = resolved->arguments.data();
    if (next == nullptr) return *resolved;
    resolved = next;
  }
}

Term TermOfSlot(const Scope& scope, Slot slot) {
  return {Term::Kind::kSlot, scope.execution().TypeOf(slot), slot};
}

const Value* PlainValue(const Scope& scope, const Term& term) {
  if (term.kind == Term::Kind::kConstant) return &term.value;
  if (term.kind == Term::Kind::kParameter) return &scope.execution().parameter(term.slot);
  return term.kind == Term::Kind::kSlot ? scope.ValueOf(term.slot) : nullptr;
}

bool AreAlike(const Scope& scope, const Term& left, const Term& right, std::optional<Slot> first) {
  return Likeness(scope, first).Holds(left, right);
}

}  // namespace winnow::pg::run
