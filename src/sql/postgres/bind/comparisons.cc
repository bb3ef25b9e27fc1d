#include "sql/postgres/bind/comparisons.h"

#include <algorithm>
#include <array>

#include "sql/postgres/bind/coercion.h"
#include "sql/postgres/bind/expressions.h"
#include "sql/postgres/bind/terms.h"

namespace winnow::pg::binding {
namespace {

// Each field of a comparison by order nests the rest.
constexpr std::size_t kRowFieldsMax = 100;

bool IsRow(const Node& node) { return node.kind == NodeKind::kRow; }

Result<std::vector<Term>> CopyFields(Sharing& sharing, std::span<const Term> fields) {
  std::vector<Term> copies;
  for (const Term& field : fields) {
    WINNOW_ASSIGN(Term copy, sharing.Copy(field));
    copies.push_back(std::move(copy));
  }
  return copies;
}

Result<std::vector<Term>> BindSharedFields(Scope& scope, const Node& node, Sharing& sharing) {
  WINNOW_ASSIGN(std::vector<Term> fields, BindFields(scope, node));
  for (Term& field : fields) sharing.Share(field);
  return fields;
}

Result<Term> CompareCopies(Binder& binder, Sharing& sharing, std::string_view name,
                           const Term& left, const Term& right, std::uint32_t position) {
  WINNOW_ASSIGN(Term first, sharing.Copy(left));
  WINNOW_ASSIGN(Term second, sharing.Copy(right));
  return InvokeOperator(binder, name, ListOf(std::move(first), std::move(second)), position);
}

// (a, b) <= (c, d) is a < c OR (a = c AND b <= d).
Result<Term> CompareInOrder(Binder& binder, std::string_view name, std::vector<Term>& left,
                            std::vector<Term>& right, std::uint32_t position) {
  Sharing sharing(binder);
  WINNOW_ASSIGN(Term rest,
                InvokeOperator(binder, name,
                               ListOf(std::move(left.back()), std::move(right.back())), position));
  for (std::size_t i = left.size() - 1; i-- > 0;) {
    sharing.Share(left[i]);
    sharing.Share(right[i]);
    WINNOW_ASSIGN(Term decides,
                  CompareCopies(binder, sharing, name.substr(0, 1), left[i], right[i], position));
    WINNOW_ASSIGN(Term ties, CompareCopies(binder, sharing, "=", left[i], right[i], position));
    Term goes_on = Connect(Term::Kind::kAnd, ListOf(std::move(ties), std::move(rest)));
    rest = Connect(Term::Kind::kOr, ListOf(std::move(decides), std::move(goes_on)));
  }
  return sharing.Around(std::move(rest));
}

Result<void> CheckBothOrNeitherIsRow(const Node& left, const Node& right) {
  if (IsRow(left) == IsRow(right)) return {};
  return Locate(right.position, Unsupported("comparing a row with anything but a row"));
}

Result<Term> CompareNodes(Scope& scope, std::string_view name, const Node& node) {
  WINNOW_TRY(CheckBothOrNeitherIsRow(node.children[0], node.children[1]));
  WINNOW_ASSIGN(std::vector<Term> left, BindFields(scope, node.children[0]));
  WINNOW_ASSIGN(std::vector<Term> right, BindFields(scope, node.children[1]));
  return CompareFields(scope.binder, name, std::move(left), std::move(right), node.position);
}

Result<Term> TestForNull(Binder& binder, Term operand) {
  if (operand.kind == Term::Kind::kParameter && IsUnknown(operand)) {
    binder.untyped_parameters.push_back(operand);
  } else {
    WINNOW_TRY(Settle(binder, operand));
  }
  return NullTest(std::move(operand));
}

Result<Term> Quantify(Binder& binder, Term::Kind kind, std::string_view name, Term left, Term array,
                      std::uint32_t position) {
  if (array.type.Is(TypeId::kInt2Vector)) {
    WINNOW_TRY(Convert(binder, array, {TypeId::kInt2, true}, CastContext::kExplicit));
  }
  if (!IsUnknown(array) && !array.type.is_array) {
    return RaiseAt(position, "42809", "op ANY/ALL (array) requires array on right side");
  }
  WINNOW_ASSIGN(const Overload overload,
                ResolveQuantified(name, left.type, array.type.element(), position));
  if (overload.parameters[1].is_array) {
    return RaiseAt(position, "42704", "could not find array type for data type {}",
                   NameOf(overload.parameters[1]));
  }
  WINNOW_TRY(Convert(binder, left, overload.parameters[0]));
  WINNOW_TRY(Convert(binder, array, overload.parameters[1].array()));
  return Compound(kind, kBoolType, ListOf(std::move(left), std::move(array)), overload.routine);
}

// The type of an array that can stand for the values of IN, if they and the operand have one.
std::optional<SqlType> ElementTypeOfList(const Term& operand, std::span<const Term> values) {
  if (values.size() < 2) return {};
  std::vector<SqlType> types = TypesOf(values);
  types.insert(types.begin(), operand.type);
  const Result<SqlType> common = CommonType(types, "IN");
  if (!common || common->is_array) return {};
  const SqlType element = common->unmodified();
  const bool all_convert = std::ranges::all_of(types, [&](SqlType type) {
    return type.unmodified() == element ||
           FindCast(type, element, CastContext::kImplicit) != nullptr;
  });
  return all_convert ? std::optional(element) : std::nullopt;
}

// Values that read no column of this query are gathered in an array, where their types allow.
Result<std::vector<Term>> CompareWithValues(Scope& scope, const Node& node, Sharing& sharing,
                                            std::string_view name) {
  Binder& binder = scope.binder;
  WINNOW_ASSIGN(Term operand, BindTerm(scope, node.children[0]));
  WINNOW_ASSIGN(std::vector<Term> values, BindTerms(scope, std::span(node.children).subspan(1)));
  const auto varying = std::ranges::stable_partition(values, [&](const Term& value) {
    return FindRead(value, scope.first_slot, scope.end_of_from) == nullptr;
  });
  const std::optional<SqlType> element =
      ElementTypeOfList(operand, std::span(values.begin(), varying.begin()));
  if (element ? !varying.empty() : values.size() > 1) sharing.Share(operand);

  std::vector<Term> tests;
  if (element) {
    std::vector<Term> fixed(std::make_move_iterator(values.begin()),
                            std::make_move_iterator(varying.begin()));
    values.erase(values.begin(), varying.begin());
    for (Term& value : fixed) WINNOW_TRY(Convert(binder, value, *element));
    WINNOW_ASSIGN(Term array, MakeArray(*element, std::move(fixed)));
    WINNOW_ASSIGN(Term left, sharing.Copy(operand));
    WINNOW_ASSIGN(Term test, Quantify(binder, node.is_negated ? Term::Kind::kAll : Term::Kind::kAny,
                                      name, std::move(left), std::move(array), node.position));
    tests.push_back(std::move(test));
  }
  for (Term& value : values) {
    WINNOW_ASSIGN(Term left, sharing.Copy(operand));
    WINNOW_ASSIGN(Term test, InvokeOperator(binder, name, ListOf(std::move(left), std::move(value)),
                                            node.position));
    tests.push_back(std::move(test));
  }
  return tests;
}

// Compares the first child with each of the others, by the operator that `name_of` its place gives.
template <class NameOfOperator>
Result<std::vector<Term>> CompareWithEach(Scope& scope, const Node& node, Sharing& sharing,
                                          NameOfOperator name_of) {
  WINNOW_ASSIGN(const std::vector<Term> operand,
                BindSharedFields(scope, node.children[0], sharing));
  std::vector<Term> tests;
  for (std::size_t i = 1; i < node.children.size(); ++i) {
    WINNOW_TRY(CheckBothOrNeitherIsRow(node.children[0], node.children[i]));
    WINNOW_ASSIGN(std::vector<Term> left, CopyFields(sharing, operand));
    WINNOW_ASSIGN(std::vector<Term> right, BindFields(scope, node.children[i]));
    WINNOW_ASSIGN(Term test, CompareFields(scope.binder, name_of(i), std::move(left),
                                           std::move(right), node.position));
    tests.push_back(std::move(test));
  }
  return tests;
}

}  // namespace

Result<std::vector<Term>> BindFields(Scope& scope, const Node& node) {
  if (!IsRow(node)) return BindTerms(scope, {&node, 1});
  if (node.children.empty()) return Locate(node.position, Unsupported("a row of no fields"));
  if (node.children.size() > kRowFieldsMax) {
    return RaiseAt(node.position, "54011", "a row can have at most {} fields", kRowFieldsMax);
  }
  return BindTerms(scope, node.children);
}

Result<Term> CompareFields(Binder& binder, std::string_view name, std::vector<Term> left,
                           std::vector<Term> right, std::uint32_t position) {
  if (left.size() != right.size()) {
    return RaiseAt(position, "42601", "unequal number of entries in row expressions");
  }
  if (name == "<" || name == "<=" || name == ">" || name == ">=") {
    return CompareInOrder(binder, name, left, right, position);
  }
  if (left.size() > 1 && name != "=" && name != "<>" && name != kDistinctOperator) {
    return Locate(position, Unsupported(fmt::format("operator {} between rows", name)));
  }
  std::vector<Term> tests;
  for (std::size_t i = 0; i < left.size(); ++i) {
    WINNOW_ASSIGN(
        Term test,
        InvokeOperator(binder, name, ListOf(std::move(left[i]), std::move(right[i])), position));
    tests.push_back(std::move(test));
  }
  return Connect(name == "=" ? Term::Kind::kAnd : Term::Kind::kOr, std::move(tests));
}

Result<Overload> ResolveQuantified(std::string_view name, SqlType left, SqlType element,
                                   std::uint32_t position) {
  WINNOW_ASSIGN(Overload overload,
                Located(position, ResolveOperator(name, std::array{left, element})));
  if (overload.result.Is(TypeId::kBool)) return overload;
  return RaiseAt(position, "42809", "op ANY/ALL (array) requires operator to yield boolean");
}

Result<Term> BindOperator(Scope& scope, const Node& node) {
  if (node.children.size() == 2 && IsRow(node.children[0])) {
    return CompareNodes(scope, node.text, node);
  }
  WINNOW_ASSIGN(std::vector<Term> operands, BindTerms(scope, node.children));
  return InvokeOperator(scope.binder, node.text, std::move(operands), node.position);
}

Result<Term> BindNullTest(Scope& scope, const Node& node) {
  WINNOW_ASSIGN(std::vector<Term> fields, BindFields(scope, node.children[0]));
  for (Term& field : fields) {
    WINNOW_ASSIGN(Term test, TestForNull(scope.binder, std::move(field)));
    field = NotIf(node.is_negated, std::move(test));
  }
  return Connect(Term::Kind::kAnd, std::move(fields));
}

Result<Term> BindDistinctTest(Scope& scope, const Node& node) {
  for (std::size_t side = 0; side < 2; ++side) {
    if (node.children[side].kind != NodeKind::kNull) continue;
    WINNOW_ASSIGN(Term other, BindTerm(scope, node.children[1 - side]));
    WINNOW_ASSIGN(Term test, TestForNull(scope.binder, std::move(other)));
    return NotIf(!node.is_negated, std::move(test));
  }
  WINNOW_ASSIGN(Term test, CompareNodes(scope, kDistinctOperator, node));
  return NotIf(node.is_negated, std::move(test));
}

Result<Term> BindBetween(Scope& scope, const Node& node) {
  const auto name_of = [&](std::size_t place) -> std::string_view {
    if (node.is_negated) return place == 1 ? "<" : ">";
    return place == 1 ? ">=" : "<=";
  };
  Sharing sharing(scope.binder);
  WINNOW_ASSIGN(std::vector<Term> tests, CompareWithEach(scope, node, sharing, name_of));
  return sharing.Around(
      Connect(node.is_negated ? Term::Kind::kOr : Term::Kind::kAnd, std::move(tests)));
}

Result<Term> BindInList(Scope& scope, const Node& node) {
  const std::string_view name = node.is_negated ? "<>" : "=";
  Sharing sharing(scope.binder);
  WINNOW_ASSIGN(std::vector<Term> tests,
                IsRow(node.children[0])
                    ? CompareWithEach(scope, node, sharing, [&](std::size_t) { return name; })
                    : CompareWithValues(scope, node, sharing, name));
  return sharing.Around(
      Connect(node.is_negated ? Term::Kind::kAnd : Term::Kind::kOr, std::move(tests)));
}

Result<Term> BindNullIf(Scope& scope, const Node& node) {
  WINNOW_ASSIGN(std::vector<Term> operands, BindTerms(scope, node.children));
  Sharing sharing(scope.binder);
  sharing.Share(operands[0]);
  WINNOW_ASSIGN(Term value, sharing.Copy(operands[0]));
  WINNOW_ASSIGN(Term test, InvokeOperator(scope.binder, "=", std::move(operands), node.position));
  // The result is the operand as = takes it, and PostgreSQL compares these without a cast.
  if (!value.type.Is(TypeId::kDate) && !value.type.Is(TypeId::kTimestamp) &&
      !value.type.Is(TypeId::kName)) {
    WINNOW_ASSIGN(value, sharing.Copy(test.arguments[0]));
  }
  const SqlType type = value.type;
  return sharing.Around(
      Compound(Term::Kind::kCase, type, ListOf(std::move(test), Constant(type), std::move(value))));
}

Result<Term> BindQuantifiedArray(Scope& scope, const Node& node) {
  WINNOW_ASSIGN(Term left, BindTerm(scope, node.children[0]));
  WINNOW_ASSIGN(Term array, BindTerm(scope, node.children[1]));
  const Term::Kind kind = node.kind == NodeKind::kAnyArray ? Term::Kind::kAny : Term::Kind::kAll;
  return Quantify(scope.binder, kind, node.text, std::move(left), std::move(array), node.position);
}

}  // namespace winnow::pg::binding
