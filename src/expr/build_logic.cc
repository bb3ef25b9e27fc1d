// AND, OR and NOT.
#include <algorithm>
#include <array>
#include <iterator>
#include <map>

#include "expr/binding.h"

namespace winnow::build {
namespace {

using Kind = Expression::Kind;

// Whether it asks if a bare input is one of some constants.
bool IsLookup(const Expression& term) {
  if (term.arguments.size() < 2 || term.arguments[0].kind != Kind::kInput) return false;
  if (term.kind == Kind::kIn) return true;
  if (term.comparison != Comparison::kEqual || !IsConstant(term.arguments[1])) return false;
  if (term.kind != Kind::kCall) return term.kind == Kind::kCompare;
  const bool of_strings = term.function->name == "compare" || term.function->name == "in list";
  return IsMemberLookup(term) || (of_strings && term.arguments[0].type == Type::kString &&
                                  term.arguments[1].type == Type::kString);
}

// Makes the lookups of one input into one, at the place of the first.
Result<std::vector<Expression>> MergeLookups(std::vector<Expression> terms) {
  struct Group {
    std::size_t place;
    bool grew = false;
  };
  std::map<std::pair<std::size_t, Collation>, Group> groups;
  std::vector<Expression> merged;
  for (Expression& term : terms) {
    if (IsLookup(term)) {
      const auto [found, is_first] =
          groups.try_emplace({term.arguments[0].input, term.collation}, Group{merged.size()});
      if (!is_first) {
        std::move(term.arguments.begin() + 1, term.arguments.end(),
                  std::back_inserter(merged[found->second.place].arguments));
        found->second.grew = true;
        continue;
      }
    }
    merged.push_back(std::move(term));
  }
  for (const auto& [key, group] : groups) {
    if (!group.grew) continue;
    std::vector<Expression> list = std::move(merged[group.place].arguments);
    Expression subject = std::move(list.front());
    list.erase(list.begin());
    WINNOW_ASSIGN(merged[group.place], In(std::move(subject), std::move(list), key.second));
  }
  return merged;
}

Result<Expression> Connect(Kind kind, std::vector<Expression> terms) {
  const bool decisive = kind == Kind::kOr;
  bool decided = false;
  std::vector<Expression> kept;
  for (Expression& given : terms) {
    WINNOW_ASSIGN(Expression term, AsCondition(std::move(given)));
    if (term.kind == kind) {
      std::ranges::move(term.arguments, std::back_inserter(kept));
    } else if (!IsConstant(term) || IsNull(term)) {
      kept.push_back(std::move(term));
    } else if ((term.constant.integer() != 0) == decisive) {
      decided = true;
    }
  }
  if (decided || kept.empty()) return Expression::Constant(Value::Bool(decided == decisive));
  if (kind == Kind::kOr) {
    WINNOW_ASSIGN(kept, MergeLookups(std::move(kept)));
  }
  if (kept.size() == 1) return std::move(kept[0]);
  return Finish(Combine(kind, Type::kBool, std::move(kept)));
}

}  // namespace

Result<Expression> AsCondition(Expression value) {
  if (value.type == Type::kBool) return value;
  if (value.type == Type::kNull) return NullOf(Type::kBool);
  if (value.type == Type::kJson) return JsonAsCondition(std::move(value));
  if (!IsNumber(value.type)) {
    return Fail(ErrorCode::kInvalidInput, "expected a condition, not {}", NameOf(value.type));
  }
  return Compare(Comparison::kNotEqual, std::move(value), Expression::Constant(Value::Int(0)));
}

Result<Expression> And(std::vector<Expression> terms) {
  return Connect(Kind::kAnd, std::move(terms));
}

Result<Expression> Or(std::vector<Expression> terms) {
  return Connect(Kind::kOr, std::move(terms));
}

Result<Expression> Not(Expression term) {
  WINNOW_ASSIGN(term, AsCondition(std::move(term)));
  if (term.kind == Kind::kNot) return std::move(term.arguments[0]);
  if (term.kind != Kind::kCompare) {
    return Finish(Combine(Kind::kNot, Type::kBool, List(std::move(term))));
  }
  constexpr std::array kOpposites = {Comparison::kNotEqual,     Comparison::kEqual,
                                     Comparison::kGreaterEqual, Comparison::kGreater,
                                     Comparison::kLessEqual,    Comparison::kLess};
  term.comparison = kOpposites[static_cast<std::size_t>(term.comparison)];
  return term;
}

}  // namespace winnow::build
