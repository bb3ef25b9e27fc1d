#include "sql/postgres/functions/resolve.h"

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "sql/postgres/functions/builtin.h"
#include "sql/postgres/types/errors.h"
#include "sql/postgres/types/order.h"

namespace winnow::pg {
namespace {

using Form = TypePattern::Form;
using Candidates = std::vector<const Routine*>;
using ArgumentTypes = std::span<const SqlType>;

constexpr char kStringCategory = 'S';
constexpr char kPseudoCategory = 'P';

bool IsOpen(SqlType type) { return type.Is(TypeId::kUnknown); }
char CategoryOfType(SqlType type) { return type.is_array ? 'A' : InfoOf(type.id).category; }
bool IsPreferredType(SqlType type) { return !type.is_array && InfoOf(type.id).is_preferred; }

bool Coerces(SqlType from, SqlType to) {
  return FindCast(from.unmodified(), to.unmodified(), CastContext::kImplicit) != nullptr;
}

const TypePattern& PatternAt(const Routine& routine, std::size_t place) {
  const Signature& signature = routine.signature;
  return signature.parameters[std::min<std::size_t>(place, signature.count - 1)];
}

bool IsExactly(const TypePattern& pattern, SqlType type) {
  return pattern.form == Form::kExact && pattern.id == type.id && pattern.is_array == type.is_array;
}

bool IsPreferredPattern(const TypePattern& pattern) {
  return pattern.form == Form::kExact && IsPreferredType(pattern.type());
}

char CategoryOfPattern(const TypePattern& pattern) {
  return pattern.form == Form::kExact ? CategoryOfType(pattern.type()) : kPseudoCategory;
}

// What T stands for, if the arguments agree on it.
std::optional<SqlType> ElementTypeFor(const Routine& routine, ArgumentTypes arguments) {
  std::vector<SqlType> elements;
  bool takes_array = false;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Form form = PatternAt(routine, i).form;
    if (form == Form::kElement) elements.push_back(arguments[i]);
    if (form != Form::kArray) continue;
    takes_array = true;
    if (arguments[i].Is(TypeId::kInt2Vector)) {
      elements.push_back({TypeId::kInt2});
    } else if (arguments[i].is_array) {
      elements.push_back(arguments[i].element());
    } else if (!IsOpen(arguments[i])) {
      return std::nullopt;
    }
  }
  if (elements.empty()) return SqlType{TypeId::kText};
  const Result<SqlType> common = CommonType(elements, "arguments");
  if (!common || (takes_array && common->is_array)) return std::nullopt;
  if (routine.needs_order && !IsOrdered(*common)) return std::nullopt;
  return common->unmodified();
}

bool Accepts(const Routine& routine, ArgumentTypes arguments) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const TypePattern& pattern = PatternAt(routine, i);
    if (pattern.form == Form::kExact && !Coerces(arguments[i], pattern.type())) return false;
    if (pattern.form == Form::kNonArray && arguments[i].is_array) return false;
  }
  return ElementTypeFor(routine, arguments).has_value();
}

// Drivers send a list of numbers as an array, which a distance takes beside a vector.
bool AcceptsArrayAsVector(const Routine& routine, ArgumentTypes arguments) {
  if (routine.meaning < Meaning::kL2Distance || routine.meaning > Meaning::kL1Distance) {
    return false;
  }
  const TypePattern& vector = PatternAt(routine, 0);
  const SqlType other = arguments[IsExactly(vector, arguments[0]) ? 1 : 0];
  return (IsExactly(vector, arguments[0]) || IsExactly(vector, arguments[1])) && other.is_array &&
         FindCast(other, vector.type(), CastContext::kAssignment) != nullptr;
}

// Keeps those for which `counts(pattern, argument)` holds most often.
template <class Counts>
void KeepBestCandidates(Candidates& candidates, ArgumentTypes arguments, Counts counts) {
  std::size_t kept = 0;
  std::size_t best = 0;
  for (const Routine* routine : candidates) {
    std::size_t score = 0;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      score += !IsOpen(arguments[i]) && counts(PatternAt(*routine, i), arguments[i]) ? 1 : 0;
    }
    if (score > best) kept = 0;
    best = std::max(best, score);
    if (score == best) candidates[kept++] = routine;
  }
  candidates.resize(kept);
}

// An unknown argument is a string if it can be, and otherwise of the one category on offer.
void KeepLikeliestCategories(Candidates& candidates, ArgumentTypes arguments) {
  Candidates kept = candidates;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!IsOpen(arguments[i])) continue;
    char category = CategoryOfPattern(PatternAt(*candidates.front(), i));
    const auto differs = [&](const Routine* routine) {
      return CategoryOfPattern(PatternAt(*routine, i)) != category;
    };
    if (std::ranges::any_of(candidates, differs)) {
      category = kStringCategory;
      if (std::ranges::all_of(candidates, differs)) return;
    }
    const auto is_preferred = [&](const Routine* routine) {
      return !differs(routine) && IsPreferredPattern(PatternAt(*routine, i));
    };
    const bool has_preferred = std::ranges::any_of(candidates, is_preferred);
    std::erase_if(kept, [&](const Routine* routine) {
      return has_preferred ? !is_preferred(routine) : differs(routine);
    });
  }
  if (!kept.empty()) candidates = std::move(kept);
}

// If the known arguments are of one type, the unknown ones are taken to be of it too.
void KeepThoseOfKnownType(Candidates& candidates, ArgumentTypes arguments) {
  const auto known = std::ranges::find_if_not(arguments, IsOpen);
  if (known == arguments.end()) return;
  for (const SqlType type : arguments) {
    if (!IsOpen(type) && type.unmodified() != known->unmodified()) return;
  }
  const std::vector<SqlType> assumed(arguments.size(), *known);
  Candidates kept = candidates;
  std::erase_if(kept, [&](const Routine* routine) { return !Accepts(*routine, assumed); });
  if (kept.size() == 1) candidates = std::move(kept);
}

const Routine* ExactCandidate(const Candidates& candidates, ArgumentTypes arguments) {
  for (const Routine* routine : candidates) {
    std::size_t i = 0;
    while (i < arguments.size() && IsExactly(PatternAt(*routine, i), arguments[i])) ++i;
    if (i == arguments.size()) return routine;
  }
  return nullptr;
}

Candidates LikeliestCandidates(const Candidates& all, ArgumentTypes arguments) {
  Candidates left;
  for (const auto accepts : {Accepts, AcceptsArrayAsVector}) {
    for (const Routine* routine : all) {
      if (accepts(*routine, arguments)) left.push_back(routine);
    }
    if (!left.empty()) break;
  }
  KeepBestCandidates(left, arguments, IsExactly);
  KeepBestCandidates(left, arguments, [](const TypePattern& pattern, SqlType type) {
    return IsExactly(pattern, type) ||
           (IsPreferredPattern(pattern) && CategoryOfPattern(pattern) == CategoryOfType(type));
  });
  if (left.size() > 1) KeepLikeliestCategories(left, arguments);
  if (left.size() > 1) KeepThoseOfKnownType(left, arguments);
  return left;
}

Result<Overload> OverloadFor(const Routine& routine, ArgumentTypes arguments) {
  const SqlType element = *ElementTypeFor(routine, arguments);
  const auto type_for = [&](const TypePattern& pattern, SqlType given) {
    if (pattern.form == Form::kExact) return pattern.type();
    if (pattern.form == Form::kElement) return element;
    if (pattern.form != Form::kArray) return IsOpen(given) ? SqlType{TypeId::kText} : given;
    return given.Is(TypeId::kInt2Vector) && element.Is(TypeId::kInt2) ? given : element.array();
  };
  if (routine.signature.result.form == Form::kArray) {
    if (element.is_array) return Unsupported("an array of more than one dimension");
    if (InfoOf(element.id).array_oid == 0) {
      return Raise("42704", "could not find array type for data type {}", NameOf(element));
    }
  }
  Overload overload{&routine, {}, type_for(routine.signature.result, {})};
  overload.parameters.reserve(arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const SqlType wanted = type_for(PatternAt(routine, i), arguments[i]);
    overload.parameters.push_back(arguments[i].unmodified() == wanted ? arguments[i] : wanted);
  }
  return overload;
}

Candidates CandidatesFor(std::string_view name, std::size_t count, std::span<const Routine> extra) {
  const std::span<const Routine* const> named = RoutinesNamed(name);
  Candidates candidates;
  candidates.reserve(named.size());
  const auto offer = [&](const Routine& routine) {
    const Signature& signature = routine.signature;
    if (count == signature.count || (signature.is_variadic && count > signature.count)) {
      candidates.push_back(&routine);
    }
  };
  for (const Routine* routine : named) offer(*routine);
  for (const Routine& routine : extra) {
    if (routine.name == name) offer(routine);
  }
  return candidates;
}

std::string CallAsWritten(std::string_view name, ArgumentTypes arguments) {
  std::string types;
  for (const SqlType type : arguments) {
    types += (types.empty() ? "" : ", ") + NameOf(type.unmodified());
  }
  return fmt::format("{}({})", name, types);
}

Failure NoSuchFunction(std::string_view name, ArgumentTypes arguments, bool is_ambiguous) {
  const std::string written = CallAsWritten(name, arguments);
  if (is_ambiguous) {
    return Raise({.state = "42725", .hint = "Add casts that choose one of its overloads."},
                 fmt::format("function {} is not unique", written));
  }
  return Raise({.state = "42883", .hint = "Check its name, or cast its arguments."},
               fmt::format("function {} does not exist", written));
}

Failure NoSuchOperator(std::string_view name, ArgumentTypes arguments, bool is_ambiguous) {
  const std::string written =
      fmt::format("{}{} {}", arguments.size() == 2 ? NameOf(arguments[0].unmodified()) + " " : "",
                  name == kDistinctOperator ? "=" : name, NameOf(arguments.back().unmodified()));
  if (is_ambiguous) {
    return Raise({.state = "42725", .hint = "Add casts that choose one of its overloads."},
                 "operator is not unique: " + written);
  }
  return Raise({.state = "42883", .hint = "Check its name, or cast its operands."},
               "operator does not exist: " + written);
}

// The constructs that unify their arguments say which two do not agree.
std::string_view ConstructNamed(std::string_view name) {
  return name == "array"      ? "ARRAY"
         : name == "greatest" ? "GREATEST"
         : name == "least"    ? "LEAST"
                              : "";
}

}  // namespace

std::span<const Routine* const> RoutinesNamed(std::string_view name) {
  static const auto kByName = [] {
    std::unordered_map<std::string_view, Candidates> by_name;
    for (const auto family : builtin::kFamilies) {
      for (const Routine& routine : family()) by_name[routine.name].push_back(&routine);
    }
    return by_name;
  }();
  const auto found = kByName.find(name);
  if (found == kByName.end()) return {};
  return found->second;
}

bool IsAggregateName(std::string_view name) {
  const std::span<const Routine* const> named = RoutinesNamed(name);
  return !named.empty() && named.front()->aggregate != nullptr;
}

Result<Overload> ResolveFunction(std::string_view name, std::span<const SqlType> arguments,
                                 std::span<const Routine> extra) {
  const Candidates all = CandidatesFor(name, arguments.size(), extra);
  if (const Routine* exact = ExactCandidate(all, arguments)) return OverloadFor(*exact, arguments);
  const Candidates left = LikeliestCandidates(all, arguments);
  if (left.size() == 1) return OverloadFor(*left.front(), arguments);
  if (!ConstructNamed(name).empty()) WINNOW_TRY(CommonType(arguments, ConstructNamed(name)));
  if (name == "[]" || name == "[:]") {
    if (arguments[0].is_array) return Raise("42804", "array subscript must have type integer");
    return Raise("42804", "cannot subscript type {} because it does not support subscripting",
                 NameOf(arguments[0].unmodified()));
  }
  if (all.empty() && builtin::IsMissingFunction(name)) {
    return Unsupported(fmt::format("function {}()", name));
  }
  if (left.empty() && !arguments.empty() && builtin::IsMissingOverload(name, arguments[0])) {
    return Unsupported("function " + CallAsWritten(name, arguments));
  }
  return NoSuchFunction(name, arguments, !left.empty());
}

Result<Overload> ResolveOperator(std::string_view name, std::span<const SqlType> arguments) {
  const Candidates all = CandidatesFor(name, arguments.size(), {});
  std::array<SqlType, 2> assumed = {arguments.front(), arguments.back()};
  if (IsOpen(assumed[0])) assumed[0] = assumed[1];
  if (IsOpen(assumed[1])) assumed[1] = assumed[0];
  if (const Routine* exact = ExactCandidate(all, std::span(assumed).first(arguments.size()))) {
    return OverloadFor(*exact, arguments);
  }
  const Candidates left = LikeliestCandidates(all, arguments);
  if (left.size() == 1) return OverloadFor(*left.front(), arguments);
  return NoSuchOperator(name, arguments, !left.empty());
}

Result<SqlType> CommonType(std::span<const SqlType> types, std::string_view construct) {
  SqlType common;
  for (const SqlType type : types) {
    if (IsOpen(type) || type.unmodified() == common) continue;
    if (!IsOpen(common) && CategoryOfType(type) != CategoryOfType(common)) {
      return Raise("42804", "{} types {} and {} cannot be matched", construct, NameOf(common),
                   NameOf(type.unmodified()));
    }
    if (IsOpen(common) ||
        (!IsPreferredType(common) && Coerces(common, type) && !Coerces(type, common))) {
      common = type.unmodified();
    }
  }
  if (IsOpen(common)) return SqlType{TypeId::kText};
  if (std::ranges::all_of(types, [&](SqlType type) { return type == types[0]; })) return types[0];
  for (const SqlType type : types) {
    if (Coerces(type, common)) continue;
    return Raise("42846", "{} could not convert type {} to {}", construct,
                 NameOf(type.unmodified()), NameOf(common));
  }
  return common;
}

}  // namespace winnow::pg
