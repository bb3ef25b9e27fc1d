#include "sql/postgres/bind/expressions.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include "sql/postgres/bind/calls.h"
#include "sql/postgres/bind/coercion.h"
#include "sql/postgres/bind/comparisons.h"
#include "sql/postgres/bind/subqueries.h"
#include "sql/postgres/bind/terms.h"
#include "sql/postgres/types/codec.h"

namespace winnow::pg::binding {
namespace {

Result<Term> BindLiteral(Binder& binder, const Node& node, TypeId id) {
  WINNOW_ASSIGN(Value value, Located(node.position, FromText({id}, node.text, binder.context)));
  return Constant({id}, std::move(value));
}

Result<Term> BindInteger(Binder& binder, const Node& node) {
  std::int64_t value = 0;
  const char* text = node.text.data();
  if (std::from_chars(text, text + node.text.size(), value).ec != std::errc()) {
    return BindLiteral(binder, node, TypeId::kNumeric);
  }
  return Constant(std::in_range<std::int32_t>(value) ? kInt4Type : kInt8Type, Value::Int(value));
}

Result<Term> BindParameter(const Binder& binder, const Node& node) {
  if (node.number == 0 || node.number > binder.bound.parameters.size()) {
    return RaiseAt(node.position, "42P02", "there is no parameter ${}", node.number);
  }
  return Term{Term::Kind::kParameter, binder.bound.parameters[node.number - 1], node.number - 1};
}

Result<Term> BindColumn(const Scope& scope, const Node& node) {
  WINNOW_ASSIGN(const NamedSlot column, scope.FindColumn(node));
  if (!column.fields.empty()) return RecordAsValue(node.position);
  return scope.binder.Read(column.slot);
}

Result<Term> BindLogic(Scope& scope, const Node& node, Term::Kind kind, std::string_view name) {
  std::vector<Term> operands;
  operands.reserve(node.children.size());
  for (const Node& child : node.children) {
    WINNOW_ASSIGN(Term operand, BindCondition(scope, scope.clause, child, name));
    operands.push_back(std::move(operand));
  }
  return Compound(kind, kBoolType, std::move(operands));
}

Result<Term> BindTruthTest(Scope& scope, const Node& node) {
  const std::string_view word = node.text == "true"    ? "TRUE"
                                : node.text == "false" ? "FALSE"
                                                       : "UNKNOWN";
  const std::string name = fmt::format("IS {}{}", node.is_negated ? "NOT " : "", word);
  WINNOW_ASSIGN(Term operand, BindCondition(scope, scope.clause, node.children[0], name));
  if (word == "UNKNOWN") return NotIf(node.is_negated, NullTest(std::move(operand)));
  std::vector<Term> choices = ListOf(NotIf(word == "FALSE", std::move(operand)), Truth(false));
  return NotIf(node.is_negated, Compound(Term::Kind::kCoalesce, kBoolType, std::move(choices)));
}

// `element` is the type that a cast around it asks for, or unknown.
Result<Term> BindArray(Scope& scope, const Node& node, SqlType element) {
  WINNOW_ASSIGN(std::vector<Term> elements, BindTerms(scope, node.children));
  for (const Term& term : elements) {
    if (term.type.is_array) return Locate(node.position, Unsupported("a multidimensional array"));
  }
  if (!element.Is(TypeId::kUnknown)) {
    for (Term& term : elements) {
      WINNOW_TRY(Convert(scope.binder, term, element, CastContext::kExplicit));
    }
  } else if (elements.empty()) {
    return RaiseAt(node.position, "42P18", "cannot determine type of empty array");
  } else {
    WINNOW_ASSIGN(element, Unify(scope.binder, elements, "ARRAY"));
  }
  return MakeArray(element, std::move(elements));
}

Result<Term> BindCast(Scope& scope, const Node& node) {
  WINNOW_ASSIGN(const SqlType type, ResolveType(*node.type));
  const Node& operand = node.children[0];
  if (operand.kind == NodeKind::kArray && type.is_array) {
    return BindArray(scope, operand, type.element());
  }
  WINNOW_ASSIGN(Term term, BindTerm(scope, operand));
  const bool is_literal = IsUnknown(term);
  Result<void> converted = Convert(scope.binder, term, type, CastContext::kExplicit);
  if (!converted) return Locate(is_literal ? Term::kNowhere : node.position, converted.error());
  return term;
}

Result<Term> BindSubscript(Scope& scope, const Node& node) {
  WINNOW_ASSIGN(Term operand, BindTerm(scope, node.children[0]));
  const bool is_array = operand.type.is_array || operand.type.Is(TypeId::kInt2Vector);
  const bool is_slice = node.kind == NodeKind::kSlice;
  if (!is_array && !operand.type.Is(TypeId::kJsonb)) {
    if (node.children[0].kind == NodeKind::kSubscript) {
      return Locate(node.position, Unsupported("a multidimensional array"));
    }
    return RaiseAt(operand.position, "42804",
                   "cannot subscript type {} because it does not support subscripting",
                   NameOf(operand.type.unmodified()));
  }
  if (!is_array && is_slice) {
    return RaiseAt(node.position, "42804", "jsonb subscript does not support slices");
  }
  std::vector<Term> arguments = ListOf(std::move(operand));
  for (std::size_t i = 1; i < node.children.size(); ++i) {
    if (is_slice && node.children[i].kind == NodeKind::kDefault) {
      using Limits = std::numeric_limits<std::int32_t>;
      arguments.push_back(Constant(kInt4Type, Value::Int(i == 1 ? Limits::min() : Limits::max())));
      continue;
    }
    WINNOW_ASSIGN(Term index, BindTerm(scope, node.children[i]));
    if (is_array) {
      if (FindCast(index.type, kInt4Type, CastContext::kAssignment) == nullptr) {
        return RaiseAt(index.position, "42804", "array subscript must have type integer");
      }
      WINNOW_TRY(Convert(scope.binder, index, kInt4Type, CastContext::kAssignment));
    }
    arguments.push_back(std::move(index));
  }
  return InvokeFunction(scope.binder, is_slice ? "[:]" : "[]", std::move(arguments), node.position);
}

Result<Term> BindCollate(Scope& scope, const Node& node) {
  WINNOW_ASSIGN(Term operand, BindTerm(scope, node.children[0]));
  if (!IsUnknown(operand) && InfoOf(operand.type.id).category != 'S') {
    return RaiseAt(node.position, "42804", "collations are not supported by type {}",
                   NameOf(operand.type.unmodified()));
  }
  const std::string& name = node.text;
  if (name != "default" && name != "C" && name != "POSIX" && name != "ucs_basic") {
    return Locate(node.position, Unsupported(fmt::format("collation \"{}\"", name)));
  }
  return operand;
}

// A set would be expanded whichever branch a row takes.
Clause WithoutSets(const Clause& clause, std::string_view construct) {
  if ((clause.allows & Clause::kSets) == 0) return clause;
  // What else the clause forbids is reported under its own name.
  const bool allows_the_rest = clause.allows == kOutputClause.allows;
  return {allows_the_rest ? construct : clause.name, clause.allows & ~Clause::kSets};
}

Result<Term> BindCase(Scope& scope, const Node& node) {
  const Override clause(scope.clause, WithoutSets(scope.clause, "CASE"));
  std::span<const Node> parts = node.children;
  Sharing sharing(scope.binder);
  std::optional<Term> operand;
  if (node.kind == NodeKind::kCaseOf) {
    WINNOW_ASSIGN(operand, BindTerm(scope, parts[0]));
    WINNOW_TRY(Settle(scope.binder, *operand));
    sharing.Share(*operand);
    parts = parts.subspan(1);
  }
  std::vector<Term> arguments;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    WINNOW_ASSIGN(Term term, BindTerm(scope, parts[i]));
    if (i % 2 == 0 && i + 1 < parts.size()) {
      if (operand) {
        WINNOW_ASSIGN(Term copy, sharing.Copy(*operand));
        WINNOW_ASSIGN(term,
                      InvokeOperator(scope.binder, "=", ListOf(std::move(copy), std::move(term)),
                                     parts[i].position));
      }
      WINNOW_TRY(Require(scope.binder, term, kBoolType, "CASE/WHEN"));
    }
    arguments.push_back(std::move(term));
  }
  // ELSE has the first say in the type.
  std::vector<Term*> results = {&arguments.back()};
  for (std::size_t i = 1; i < arguments.size(); i += 2) results.push_back(&arguments[i]);
  WINNOW_ASSIGN(const SqlType type, Unify(scope.binder, results, "CASE"));
  return sharing.Around(Compound(Term::Kind::kCase, type, std::move(arguments)));
}

Result<Term> BindCoalesce(Scope& scope, const Node& node) {
  const Override clause(scope.clause, WithoutSets(scope.clause, "COALESCE"));
  WINNOW_ASSIGN(std::vector<Term> arguments, BindTerms(scope, node.children));
  WINNOW_ASSIGN(const SqlType type, Unify(scope.binder, arguments, "COALESCE"));
  return Compound(Term::Kind::kCoalesce, type, std::move(arguments));
}

Result<Term> BindExtreme(Scope& scope, const Node& node) {
  const bool is_greatest = node.kind == NodeKind::kGreatest;
  WINNOW_ASSIGN(std::vector<Term> arguments, BindTerms(scope, node.children));
  WINNOW_ASSIGN(const SqlType type,
                Unify(scope.binder, arguments, is_greatest ? "GREATEST" : "LEAST"));
  WINNOW_TRY(RequireOrder(scope.binder, arguments[0], false));
  return Compound(Term::Kind::kCall, type, std::move(arguments),
                  RoutinesNamed(is_greatest ? "greatest" : "least").front());
}

Result<Term> BindLeaf(const Scope& scope, const Node& node) {
  switch (node.kind) {
    case NodeKind::kNull:
      return Constant({});
    case NodeKind::kBoolean:
      return Truth(node.text == "true");
    case NodeKind::kInteger:
      return BindInteger(scope.binder, node);
    case NodeKind::kDecimal:
      return BindLiteral(scope.binder, node, TypeId::kNumeric);
    case NodeKind::kString:
      return Constant({}, Value::String(node.text));
    case NodeKind::kBitString:
      return BindLiteral(scope.binder, node, TypeId::kBit);
    case NodeKind::kParameter:
      return BindParameter(scope.binder, node);
    case NodeKind::kColumn:
      return BindColumn(scope, node);
    case NodeKind::kDefault:
      return RaiseAt(node.position, "42601", "DEFAULT is not allowed in this context");
    case NodeKind::kNamedArgument:
      return Locate(node.position, Unsupported("a named argument"));
    default:
      return RecordAsValue(node.position);
  }
}

Result<Term> BindByKind(Scope& scope, const Node& node) {
  switch (node.kind) {
    case NodeKind::kOperator:
      return BindOperator(scope, node);
    case NodeKind::kAnd:
      return BindLogic(scope, node, Term::Kind::kAnd, "AND");
    case NodeKind::kOr:
      return BindLogic(scope, node, Term::Kind::kOr, "OR");
    case NodeKind::kNot:
      return BindLogic(scope, node, Term::Kind::kNot, "NOT");
    case NodeKind::kIsNull:
      return BindNullTest(scope, node);
    case NodeKind::kIsTruth:
      return BindTruthTest(scope, node);
    case NodeKind::kIsDistinct:
      return BindDistinctTest(scope, node);
    case NodeKind::kBetween:
      return BindBetween(scope, node);
    case NodeKind::kInList:
      return BindInList(scope, node);
    case NodeKind::kNullIf:
      return BindNullIf(scope, node);
    case NodeKind::kAnyArray:
    case NodeKind::kAllArray:
      return BindQuantifiedArray(scope, node);
    case NodeKind::kAnyQuery:
    case NodeKind::kAllQuery:
      return BindQuantifiedQuery(scope, node);
    case NodeKind::kScalarQuery:
    case NodeKind::kExists:
    case NodeKind::kArrayQuery:
      return BindSubquery(scope, node);
    case NodeKind::kArray:
      return BindArray(scope, node, {});
    case NodeKind::kSubscript:
    case NodeKind::kSlice:
      return BindSubscript(scope, node);
    case NodeKind::kField:
      return BindField(scope, node);
    case NodeKind::kCast:
      return BindCast(scope, node);
    case NodeKind::kCollate:
      return BindCollate(scope, node);
    case NodeKind::kCase:
    case NodeKind::kCaseOf:
      return BindCase(scope, node);
    case NodeKind::kCoalesce:
      return BindCoalesce(scope, node);
    case NodeKind::kGreatest:
    case NodeKind::kLeast:
      return BindExtreme(scope, node);
    case NodeKind::kCall:
      return BindCall(scope, node);
    default:
      return BindLeaf(scope, node);
  }
}

// Empty if it has none. A cast and a CASE pass on their operand's, and have only a fallback.
std::string_view OwnNameOf(const Binder& binder, const Node& node) {
  switch (node.kind) {
    case NodeKind::kColumn:
    case NodeKind::kField:
    case NodeKind::kCall:
      return node.text;
    case NodeKind::kSubscript:
    case NodeKind::kSlice:
    case NodeKind::kCollate:
    case NodeKind::kCast:
      return OwnNameOf(binder, node.children[0]);
    case NodeKind::kCase:
    case NodeKind::kCaseOf:
      return OwnNameOf(binder, node.children.back());
    case NodeKind::kScalarQuery:
      return binder.subquery_names.at(node.query.get());
    case NodeKind::kExists:
      return "exists";
    case NodeKind::kArray:
    case NodeKind::kArrayQuery:
      return "array";
    case NodeKind::kCoalesce:
      return "coalesce";
    case NodeKind::kNullIf:
      return "nullif";
    case NodeKind::kGreatest:
      return "greatest";
    case NodeKind::kLeast:
      return "least";
    default:
      return {};
  }
}

}  // namespace

Result<Term> BindTerm(Scope& scope, const Node& node) {
  Binder& binder = scope.binder;
  const Override depth(binder.depth, binder.depth + 1);
  WINNOW_TRY(binder.CheckDepth());
  WINNOW_TRY(binder.CountTerms(1, node.text.size()));
  Result<Term> term = BindByKind(scope, node);
  if (term) term->position = std::min(term->position, node.position);
  return term;
}

Result<std::vector<Term>> BindTerms(Scope& scope, std::span<const Node> nodes) {
  std::vector<Term> terms;
  terms.reserve(nodes.size());
  for (const Node& node : nodes) {
    WINNOW_ASSIGN(Term term, BindTerm(scope, node));
    terms.push_back(std::move(term));
  }
  return terms;
}

Result<Term> BindIn(Scope& scope, const Clause& clause, const Node& node) {
  const Override within(scope.clause, clause);
  return BindTerm(scope, node);
}

Result<Term> BindCondition(Scope& scope, const Clause& clause, const Node& node,
                           std::string_view construct) {
  WINNOW_ASSIGN(Term term, BindIn(scope, clause, node));
  WINNOW_TRY(Require(scope.binder, term, kBoolType, construct.empty() ? clause.name : construct));
  return term;
}

std::string_view ColumnNameOf(const Binder& binder, const Node& node) {
  if (const std::string_view own = OwnNameOf(binder, node); !own.empty()) return own;
  switch (node.kind) {
    case NodeKind::kCast:
      return node.type->name;
    case NodeKind::kCase:
    case NodeKind::kCaseOf:
      return "case";
    case NodeKind::kSubscript:
    case NodeKind::kSlice:
    case NodeKind::kCollate:
      return ColumnNameOf(binder, node.children[0]);
    default:
      return "?column?";
  }
}

}  // namespace winnow::pg::binding
