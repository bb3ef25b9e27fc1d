#include "sql/postgres/bind/terms.h"

#include "sql/postgres/functions/routine.h"

namespace winnow::pg::binding {
namespace {

// An operand of more terms than this is named and not copied.
constexpr std::size_t kCopiedTermsMax = 32;

struct TermSize {
  std::size_t terms = 0;
  std::size_t bytes = 0;
  bool has_definitions = false;  // Of slots, which a copy would define again.

  void Add(const Term& term) {
    ++terms;
    bytes += term.value.bytes().size();
    if (term.query != nullptr || term.kind == Term::Kind::kLet) has_definitions = true;
    for (const Term& argument : term.arguments) Add(argument);
  }
};

}  // namespace

Term Compound(Term::Kind kind, SqlType type, std::vector<Term> arguments, const Routine* routine) {
  const std::uint32_t position = arguments.empty() ? Term::kNowhere : arguments[0].position;
  return {kind, type, 0, {}, routine, std::move(arguments), nullptr, position};
}

Term NotIf(bool negates, Term condition) {
  if (!negates) return condition;
  return Compound(Term::Kind::kNot, kBoolType, ListOf(std::move(condition)));
}

Term NullTest(Term operand) {
  return Compound(Term::Kind::kIsNull, kBoolType, ListOf(std::move(operand)));
}

Term Connect(Term::Kind kind, std::vector<Term> conditions) {
  if (conditions.size() == 1) return std::move(conditions[0]);
  return Compound(kind, kBoolType, std::move(conditions));
}

std::vector<SqlType> TypesOf(std::span<const Term> terms) {
  std::vector<SqlType> types;
  types.reserve(terms.size());
  for (const Term& term : terms) types.push_back(term.type);
  return types;
}

void Sharing::Share(Term& operand) {
  TermSize size;
  size.Add(operand);
  if (size.terms > kCopiedTermsMax || size.has_definitions || IsVolatileTerm(operand))
    Name(operand);
}

void Sharing::Name(Term& operand) {
  if (IsLeaf(operand)) return;
  Term read = binder_.Read(binder_.NewSlot(operand.type));
  read.position = operand.position;
  named_.emplace_back(read.slot, std::move(operand));
  operand = std::move(read);
}

Result<Term> Sharing::Copy(const Term& operand) {
  TermSize size;
  size.Add(operand);
  WINNOW_TRY(binder_.CountTerms(size.terms, size.bytes));
  Term copy = operand;
  if (copy.kind == Term::Kind::kParameter && IsUnknown(copy)) {
    copy.type = binder_.bound.parameters[copy.slot];
  }
  return copy;
}

Term Sharing::Around(Term body) {
  for (; !named_.empty(); named_.pop_back()) {
    const SqlType type = body.type;
    body =
        Compound(Term::Kind::kLet, type, ListOf(std::move(named_.back().second), std::move(body)));
    body.slot = named_.back().first;
  }
  return body;
}

void Stack(Relation& relation, plan::Step step) {
  std::vector<Relation> inputs = ListOf(std::move(relation));
  relation = {std::move(step), std::move(inputs)};
}

Slot Projection::Add(Term term) {
  if (term.kind == Term::Kind::kSlot && term.slot >= first_ &&
      term.type == binder_.bound.slot_types[term.slot]) {
    return term.slot;
  }
  SeparateRanks(term);
  const Slot slot = binder_.NewSlot(term.type);
  project_.columns.push_back({slot, std::move(term)});
  return slot;
}

Slot Projection::AddLater(Term term) {
  const Slot slot = binder_.NewSlot(term.type);
  later_.columns.push_back({slot, std::move(term)});
  return slot;
}

void Projection::SeparateRanks(Term& term) {
  // The body of a kLet may read its slot, which is unknown outside it.
  const std::size_t searched = term.kind == Term::Kind::kLet ? 1 : term.arguments.size();
  for (Term& argument : std::span(term.arguments).first(searched)) {
    if (argument.kind != Term::Kind::kCall || argument.routine->meaning != Meaning::kRank ||
        IsVolatileTerm(argument)) {
      SeparateRanks(argument);
      continue;
    }
    const Slot slot = binder_.NewSlot(argument.type);
    ranks_.columns.push_back({slot, std::exchange(argument, binder_.Read(slot))});
  }
}

void Projection::Finish(Relation& relation) {
  if (!ranks_.columns.empty()) Stack(relation, std::exchange(ranks_, {}));
  if (!project_.columns.empty()) Stack(relation, std::exchange(project_, {}));
  if (!later_.columns.empty()) Stack(relation, std::exchange(later_, {}));
}

}  // namespace winnow::pg::binding
