#include "sql/postgres/bind/coercion.h"

#include <algorithm>

#include "sql/postgres/bind/terms.h"
#include "sql/postgres/catalog/catalog.h"
#include "sql/postgres/types/array.h"
#include "sql/postgres/types/codec.h"
#include "sql/postgres/types/order.h"

namespace winnow::pg::binding {
namespace {

std::string BareName(SqlType type) { return NameOf(type.unmodified()); }

bool DependsOnSession(TypeId id, std::string_view literal) {
  switch (id) {
    case TypeId::kTimestampTz:
    case TypeId::kRegclass:
    case TypeId::kRegnamespace:
      return true;
    case TypeId::kDate:
    case TypeId::kTime:
    case TypeId::kTimestamp:
      // As in now, today, tomorrow and yesterday.
      return literal.find_first_of("oOyY") != std::string_view::npos;
    default:
      return false;
  }
}

Result<void> ReadLiteral(Binder& binder, Term& term, SqlType to, CastContext context) {
  term.type = to;
  if (term.value.is_null()) return {};
  if (DependsOnSession(to.id, term.value.bytes())) binder.bound.is_transient = true;
  WINNOW_ASSIGN(term.value, Located(term.position,
                                    FromText(to.unmodified(), term.value.bytes(), binder.context)));
  if (to.modifier < 0) return {};
  WINNOW_ASSIGN(term.value,
                ApplyModifier(to, std::move(term.value), context == CastContext::kExplicit));
  return {};
}

Result<void> InferParameter(Binder& binder, Term& term, SqlType type) {
  SqlType& inferred = binder.bound.parameters[term.slot];
  if (!inferred.Is(TypeId::kUnknown) && inferred != type) {
    return Locate(
        term.position,
        Raise({"42P08", fmt::format("{} versus {}", NameOf(inferred), NameOf(type))},
              fmt::format("inconsistent types deduced for parameter ${}", term.slot + 1)));
  }
  term.type = inferred = type;
  return {};
}

// A cast that fails is left for the row that reaches it.
bool FoldCast(Binder& binder, Term& constant, const Routine& cast, SqlType to) {
  if (constant.value.is_null()) return true;
  if (cast.volatility != Volatility::kImmutable) return false;
  const Datum argument = Datum::Of(constant.value);
  Scratch scratch;
  Result<Value> value =
      cast.scalar({{&argument, 1}, {&constant.type, 1}, to, binder.context, scratch});
  if (value) constant.value = std::move(*value);
  return value.has_value();
}

// False if there is no such cast.
Result<bool> TryConvert(Binder& binder, Term& term, SqlType to, CastContext context) {
  if (term.type == to || to.Is(TypeId::kUnknown)) return true;
  if (IsUnknown(term) && IsConstant(term)) {
    WINNOW_TRY(ReadLiteral(binder, term, to, context));
    return true;
  }
  if (IsUnknown(term) && term.kind == Term::Kind::kParameter) {
    WINNOW_TRY(InferParameter(binder, term, to.unmodified()));
    if (term.type == to) return true;
  }
  if (term.type.unmodified() == to && context != CastContext::kExplicit) return true;

  const Routine* cast = FindCast(term.type, to, context);
  if (cast == nullptr) return false;
  if ((IsLeaf(term) && cast->meaning == Meaning::kRelabel) ||
      (IsConstant(term) && FoldCast(binder, term, *cast, to))) {
    term.type = to;
  } else {
    term = Compound(Term::Kind::kCall, to, ListOf(std::move(term)), cast);
  }
  return true;
}

}  // namespace

Result<void> Convert(Binder& binder, Term& term, SqlType to, CastContext context) {
  WINNOW_ASSIGN(const bool converted, TryConvert(binder, term, to, context));
  if (converted) return {};
  return Raise("42846", "cannot cast type {} to {}", BareName(term.type), BareName(to));
}

Result<void> Settle(Binder& binder, Term& term) {
  return IsUnknown(term) ? Convert(binder, term, kTextType) : Result<void>();
}

Result<void> Require(Binder& binder, Term& term, SqlType type, std::string_view construct) {
  WINNOW_ASSIGN(const bool converted, TryConvert(binder, term, type, CastContext::kAssignment));
  if (converted) return {};
  return RaiseAt(term.position, "42804", "argument of {} must be type {}, not type {}", construct,
                 BareName(type), BareName(term.type));
}

Result<void> Assign(Binder& binder, Term& term, SqlType type, std::string_view column,
                    std::string_view what) {
  WINNOW_ASSIGN(const bool converted, TryConvert(binder, term, type, CastContext::kAssignment));
  if (converted) return {};
  return Locate(
      term.position,
      Raise({.state = "42804", .hint = "You will need to rewrite or cast the expression."},
            fmt::format("column \"{}\" is of type {} but {} is of type {}", column, BareName(type),
                        what, BareName(term.type))));
}

Result<SqlType> Unify(Binder& binder, std::span<Term* const> terms, std::string_view construct) {
  std::vector<SqlType> types;
  types.reserve(terms.size());
  for (const Term* term : terms) types.push_back(term->type);
  WINNOW_ASSIGN(const SqlType common,
                Located(terms.back()->position, CommonType(types, construct)));
  for (Term* term : terms) {
    WINNOW_ASSIGN(const bool converted, TryConvert(binder, *term, common, CastContext::kImplicit));
    if (!converted) {
      return RaiseAt(term->position, "42846", "{} could not convert type {} to {}", construct,
                     BareName(term->type), BareName(common));
    }
  }
  return common;
}

Result<SqlType> Unify(Binder& binder, std::vector<Term>& terms, std::string_view construct) {
  std::vector<Term*> pointers;
  pointers.reserve(terms.size());
  for (Term& term : terms) pointers.push_back(&term);
  return Unify(binder, pointers, construct);
}

Result<void> RequireOrder(Binder& binder, Term& term, bool only_compares) {
  WINNOW_TRY(Settle(binder, term));
  if (IsOrdered(term.type)) return {};
  return RaiseAt(term.position, "42883", "could not identify an {} operator for type {}",
                 only_compares ? "equality" : "ordering", BareName(term.type));
}

Result<Term> Invoke(Binder& binder, const Overload& overload, std::vector<Term> arguments) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    // The overload has been chosen, so this permits nothing new but what that choice allowed.
    WINNOW_TRY(Convert(binder, arguments[i], overload.parameters[i], CastContext::kAssignment));
  }
  const Routine& routine = *overload.routine;
  if (routine.volatility == Volatility::kVolatile) {
    ++binder.volatile_calls;
    if (routine.name.find("advisory") != std::string_view::npos) {
      binder.bound.takes_advisory_locks = true;
    }
  }
  return Compound(Term::Kind::kCall, overload.result, std::move(arguments), &routine);
}

Result<Term> InvokeFunction(Binder& binder, std::string_view name, std::vector<Term> arguments,
                            std::uint32_t position) {
  WINNOW_ASSIGN(const Overload overload,
                Located(position, ResolveFunction(name, TypesOf(arguments), CatalogRoutines())));
  return Invoke(binder, overload, std::move(arguments));
}

Result<Term> InvokeOperator(Binder& binder, std::string_view name, std::vector<Term> arguments,
                            std::uint32_t position) {
  WINNOW_ASSIGN(const Overload overload,
                Located(position, ResolveOperator(name, TypesOf(arguments))));
  return Invoke(binder, overload, std::move(arguments));
}

Result<Term> MakeArray(SqlType element, std::vector<Term> elements) {
  if (!std::ranges::all_of(elements, IsConstant)) {
    return Compound(Term::Kind::kCall, element.array(), std::move(elements),
                    RoutinesNamed("array").front());
  }
  ArrayBuilder builder(element);
  for (const Term& constant : elements) builder.Add(constant.value);
  WINNOW_ASSIGN(Value array, builder.Finish());
  return Constant(element.array(), std::move(array));
}

}  // namespace winnow::pg::binding
