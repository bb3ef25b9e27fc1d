// Putting terms and relations together.
#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "sql/postgres/bind/binder.h"

namespace winnow::pg::binding {

inline constexpr SqlType kBoolType = {TypeId::kBool};
inline constexpr SqlType kInt4Type = {TypeId::kInt4};
inline constexpr SqlType kInt8Type = {TypeId::kInt8};
inline constexpr SqlType kTextType = {TypeId::kText};

// A list in braces would copy them.
template <class First, class... Rest>
std::vector<First> ListOf(First first, Rest... rest) {
  std::vector<First> list;
  list.reserve(1 + sizeof...(rest));
  list.push_back(std::move(first));
  (list.push_back(std::move(rest)), ...);
  return list;
}

inline Term Constant(SqlType type, Value value = {}) {
  return {Term::Kind::kConstant, type, 0, std::move(value)};
}
inline Term Truth(bool value) { return Constant(kBoolType, Value::Bool(value)); }
inline bool IsConstant(const Term& term) { return term.kind == Term::Kind::kConstant; }
inline bool IsUnknown(const Term& term) { return term.type.Is(TypeId::kUnknown); }
inline bool IsLeaf(const Term& term) { return term.kind <= Term::Kind::kSlot; }

// It has the position of its first argument.
Term Compound(Term::Kind kind, SqlType type, std::vector<Term> arguments,
              const Routine* routine = nullptr);
Term NotIf(bool negates, Term condition);
Term NullTest(Term operand);
// kAnd or kOr, of one or more.
Term Connect(Term::Kind kind, std::vector<Term> conditions);

std::vector<SqlType> TypesOf(std::span<const Term> terms);
// The first read of a slot in [begin, end) within a term or a relation. Null if there is none.
template <class Tree>
const Term* FindRead(const Tree& tree, Slot begin, Slot end) {
  const Term* found = nullptr;
  ForEachSlotTerm(tree, [&](const Term& read) {
    if (found == nullptr && read.slot >= begin && read.slot < end) found = &read;
  });
  return found;
}

// Operands that an expression uses more than once.
class Sharing {
 public:
  explicit Sharing(Binder& binder) : binder_(binder) {}

  // Makes `operand` one that may be copied, by naming it if it is volatile or large.
  void Share(Term& operand);
  // Makes it a leaf.
  void Name(Term& operand);
  // Of a shared operand. A parameter has the type that it has been given since.
  Result<Term> Copy(const Term& operand);
  // `body`, within the names' definitions.
  Term Around(Term body);

 private:
  Binder& binder_;
  std::vector<std::pair<Slot, Term>> named_;
};

// Makes `relation` the input of `step`.
void Stack(Relation& relation, plan::Step step);

// Gives terms slots of one relation, whose own slots begin at `first`.
class Projection {
 public:
  Projection(Binder& binder, Slot first) : binder_(binder), first_(first) {}

  Slot Add(Term term);
  // For a term that reads a slot which Add() has given.
  Slot AddLater(Term term);
  // Has `term` read each rank of a text search within it from a slot. Only a table's scan knows a
  // rank, and the rest of the term may need more than that table. Add() does this itself.
  void SeparateRanks(Term& term);
  // Adds what Projects the terms need.
  void Finish(Relation& relation);

 private:
  Binder& binder_;
  Slot first_;
  plan::Project ranks_;
  plan::Project project_;
  plan::Project later_;
};

}  // namespace winnow::pg::binding
