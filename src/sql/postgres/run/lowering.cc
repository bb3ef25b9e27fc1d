#include "sql/postgres/run/lowering.h"

#include <cmath>

#include "expr/binding.h"
#include "sql/postgres/run/subquery.h"
#include "sql/postgres/types/array.h"
#include "sql/postgres/types/errors.h"
#include "sql/postgres/types/order.h"

namespace winnow::pg::run {
namespace {

// With the definitions of slots written out.
constexpr std::size_t kLoweredDepthMax = kPlanDepthMax + 100;
constexpr std::size_t kRepeatedTermsMax = 1'000'000;
constexpr std::size_t kReservedStepBytes = std::size_t{1} << 20;

Expression ConstantOfType(Type type, Value value) {
  return value.is_null() ? build::NullOf(type) : Expression::Constant(std::move(value));
}

std::optional<Comparison> ComparisonOf(Meaning meaning) {
  switch (meaning) {
    case Meaning::kEqual:
      return Comparison::kEqual;
    case Meaning::kNotEqual:
      return Comparison::kNotEqual;
    case Meaning::kLess:
      return Comparison::kLess;
    case Meaning::kLessOrEqual:
      return Comparison::kLessEqual;
    case Meaning::kGreater:
      return Comparison::kGreater;
    case Meaning::kGreaterOrEqual:
      return Comparison::kGreaterEqual;
    default:
      return std::nullopt;
  }
}

bool IsFiniteConstant(const Expression& value) {
  return build::IsConstant(value) && !value.constant.is_null() &&
         std::isfinite(value.constant.real());
}

}  // namespace

SqlType ComparedType(SqlType left, SqlType right) {
  if (left.id == right.id) return left.unmodified();
  const Holding holding = HoldingOf(HeldAs(left));
  return {holding == Holding::kInteger ? TypeId::kInt8
          : holding == Holding::kReal  ? TypeId::kFloat8
          : left.is_array              ? left.id
                                       : TypeId::kText,
          left.is_array};
}

bool ComparesAsHeld(SqlType type) {
  const Type held = HeldAs(type);
  return OrdersAsHeld(type) && held <= Type::kString && HoldingOf(held) != Holding::kReal;
}

std::optional<Expression> Lowerer::InputOf(Slot slot, SqlType type) {
  const auto found = std::ranges::find(layout_, slot);
  if (found == layout_.end()) return std::nullopt;
  return Expression::Input(found - layout_.begin(), HeldAs(type));
}

Result<Expression> Lowerer::Lower(const Term& term) {
  if (depth_ == kLoweredDepthMax) {
    return Raise("54001", "an expression is nested deeper than the limit of {}", kLoweredDepthMax);
  }
  // A definition is written out wherever it is read, so these can far outnumber the plan's terms.
  if (open_definitions_ != 0) {
    if (++repeated_terms_ > kRepeatedTermsMax) {
      return Raise("54001",
                   "with its subqueries' columns written out, an expression has more than the "
                   "limit of {} parts",
                   kRepeatedTermsMax);
    }
    const Value* value = PlainValue(scope_, term);
    repeated_bytes_ += 4 * sizeof(Expression) + (value == nullptr ? 0 : value->bytes().size());
    if (repeated_bytes_ > kReservedStepBytes) {
      WINNOW_TRY(scope_.execution().queries().stop.Check());
      WINNOW_TRY(scope_.Reserve(std::exchange(repeated_bytes_, 0)));
    }
  }
  ++depth_;
  Result<Expression> lowered = Dispatch(term);
  --depth_;
  return lowered;
}

Result<Expression> Lowerer::Dispatch(const Term& term) {
  using enum Term::Kind;
  switch (term.kind) {
    case kConstant:
    case kParameter:
      return ConstantOfType(HeldAs(term.type), *PlainValue(scope_, term));
    case kSlot:
      return LowerRead(term.slot, term.type);
    case kCall:
      return LowerCall(term);
    case kAny:
    case kAll:
      return LowerQuantified(term);
    case kScalar:
    case kExists:
    case kArrayOf:
      return LowerSubquery(term);
    case kLet:
      return LowerLet(term);
    default:
      return LowerConditional(term);
  }
}

Result<std::vector<Expression>> Lowerer::LowerArguments(const Term& term) {
  std::vector<Expression> arguments(term.arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    WINNOW_ASSIGN(arguments[i], Lower(term.arguments[i]));
  }
  return arguments;
}

Result<std::vector<Expression>> Lowerer::LowerSlots(std::span<const Slot> slots) {
  std::vector<Expression> values(slots.size());
  for (std::size_t i = 0; i < slots.size(); ++i) {
    WINNOW_ASSIGN(values[i], LowerSlot(slots[i]));
  }
  return values;
}

Result<Expression> Lowerer::LowerAll(std::span<const Term* const> conditions) {
  std::vector<Expression> terms(conditions.size());
  for (std::size_t i = 0; i < conditions.size(); ++i) {
    WINNOW_ASSIGN(terms[i], Lower(*conditions[i]));
    if (i + 1 == conditions.size()) break;
    // AND goes on after a NULL, and would then compute the others for a row that is rejected.
    std::vector<Expression> choices;
    choices.push_back(std::move(terms[i]));
    choices.push_back(ConstantOfType(Type::kBool, Value::Bool(false)));
    WINNOW_ASSIGN(terms[i], build::Finish(CallForm(Function::Form::kCoalesce, Type::kBool,
                                                   std::move(choices))));
  }
  return build::And(std::move(terms));
}

Result<Expression> Lowerer::LowerRead(Slot slot, SqlType type) {
  if (std::optional<Expression> input = InputOf(slot, type)) return std::move(*input);
  if (const Value* value = scope_.ValueOf(slot)) return ConstantOfType(HeldAs(type), *value);
  const Term* definition = scope_.DefinitionOf(slot);
  if (definition == nullptr) return Unsupported("a reference to a column from this place");
  ++open_definitions_;
  Result<Expression> lowered = Lower(*definition);
  --open_definitions_;
  return lowered;
}

Result<Expression> Lowerer::Settled(Type type, Result<Value> value) {
  if (value) return ConstantOfType(type, std::move(*value));
  if (value.error().code == ErrorCode::kCancelled) return Fail(std::move(value.error()));
  return CallFailure(scope_, type, std::move(value.error()));
}

Result<Expression> Lowerer::Apply(Type type, std::vector<Expression> arguments, bool is_strict,
                                  Volatility volatility, RowFunction function) {
  if (is_strict && std::ranges::any_of(arguments, build::IsNull)) return build::NullOf(type);
  if (volatility == Volatility::kVolatile) {
    const Explainer* explainer = scope_.execution().explainer();
    if (explainer != nullptr && !explainer->analyzes()) return build::NullOf(type);
  } else if (std::ranges::all_of(arguments, build::IsConstant)) {
    std::vector<Datum> values;
    values.reserve(arguments.size());
    for (const Expression& argument : arguments) values.push_back(Datum::Of(argument.constant));
    return Settled(type, function(values));
  }
  is_shareable_ &= volatility == Volatility::kImmutable;
  return CallForRows(scope_, type, std::move(arguments), is_strict, std::move(function));
}

Result<Expression> Lowerer::LowerCall(const Term& call) {
  if (std::optional<Expression> known = KnownValueOf(call)) return std::move(*known);
  WINNOW_ASSIGN(std::vector<Expression> arguments, LowerArguments(call));
  if (MeaningOf(call) == Meaning::kRelabel && arguments[0].type == HeldAs(call.type)) {
    return std::move(arguments[0]);
  }
  const std::optional<Comparison> comparison = ComparisonOf(call.routine->meaning);
  if (comparison && arguments[0].type == arguments[1].type) {
    const bool is_plain =
        ComparesAsHeld(call.arguments[0].type) && ComparesAsHeld(call.arguments[1].type);
    // The engine has no order for NaN, which a stored column does not hold.
    const auto is_stored = [&](const Expression& side) {
      return side.kind == Expression::Kind::kInput && ReadsStoredColumns();
    };
    const bool is_of_reals = HoldingOf(arguments[0].type) == Holding::kReal &&
                             ((is_stored(arguments[0]) && IsFiniteConstant(arguments[1])) ||
                              (is_stored(arguments[1]) && IsFiniteConstant(arguments[0])));
    if (is_plain || is_of_reals) {
      return build::Compare(*comparison, std::move(arguments[0]), std::move(arguments[1]));
    }
  }
  return Apply(HeldAs(call.type), std::move(arguments), call.routine->is_strict,
               call.routine->volatility, RoutineFunction(scope_.execution(), call));
}

Result<Expression> Lowerer::LowerConditional(const Term& term) {
  using enum Term::Kind;
  const bool was_in_branch =
      std::exchange(is_in_branch_, is_in_branch_ || term.kind == kCase || term.kind == kCoalesce);
  Result<std::vector<Expression>> lowered = LowerArguments(term);
  is_in_branch_ = was_in_branch;
  WINNOW_ASSIGN(std::vector<Expression> arguments, std::move(lowered));
  if (term.kind == kAnd) return build::And(std::move(arguments));
  if (term.kind == kOr) return build::Or(std::move(arguments));
  if (term.kind == kNot) return build::Not(std::move(arguments[0]));
  const Function::Form form = term.kind == kIsNull ? Function::Form::kIsNull
                              : term.kind == kCase ? Function::Form::kCase
                                                   : Function::Form::kCoalesce;
  return build::Finish(CallForm(form, HeldAs(term.type), std::move(arguments)));
}

Result<Expression> Lowerer::LowerQuantified(const Term& term) {
  WINNOW_ASSIGN(std::vector<Expression> arguments, LowerArguments(term));
  const bool is_any = term.kind == Term::Kind::kAny;
  const SqlType subject = term.arguments[0].type;
  const SqlType element = ElementOf(term.arguments[1].type);
  if (term.routine->meaning != (is_any ? Meaning::kEqual : Meaning::kNotEqual) ||
      build::IsConstant(arguments[0]) || !build::IsConstant(arguments[1]) ||
      build::IsNull(arguments[1])) {
    return Apply(Type::kBool, std::move(arguments), false, term.routine->volatility,
                 QuantifiedFunction(scope_.execution(), term));
  }
  WINNOW_ASSIGN(Expression is_member,
                LowerMembership(std::move(arguments[0]), ComparedType(subject, element),
                                arguments[1].constant));
  if (is_any) return is_member;
  return build::Not(std::move(is_member));
}

Result<Expression> Lowerer::LowerMembership(Expression subject, SqlType type, const Value& array) {
  const ArrayView members(type, array.bytes());
  WINNOW_TRY(scope_.Reserve(members.size() * 2 * sizeof(Expression) + array.bytes().size()));
  const bool is_plain = ComparesAsHeld(type);
  std::vector<Expression> list;
  list.reserve(members.size());
  for (const Datum member : members) {
    if (is_plain || member.is_null) {
      list.push_back(Expression::Constant(member.Copy(subject.type)));
      continue;
    }
    std::string key;
    AppendOrderKey(type, member, key);
    list.push_back(Expression::Constant(Value::String(std::move(key))));
  }
  if (!is_plain) subject = CallOrderKey(scope_, std::move(subject), type);
  return build::In(std::move(subject), std::move(list));
}

Result<Expression> Lowerer::LowerSubquery(const Term& term) {
  const Type type = HeldAs(term.type);
  std::vector<Slot> outer = FreeSlots(term);
  if (outer.empty() && !(is_in_branch_ && CallsVolatile(*term.query)))
    return Settled(type, RunSubqueryOnce(scope_.shared_execution(), term));
  if (outer.empty()) {  // Its effects must wait until a row needs it.
    return Apply(type, {}, false, Volatility::kVolatile,
                 [execution = scope_.shared_execution(), &term](std::span<const Datum>) {
                   return RunSubqueryOnce(execution, term);
                 });
  }
  WINNOW_ASSIGN(std::vector<Expression> arguments, LowerSlots(outer));
  return Apply(type, std::move(arguments), false,
               Varies(term) ? Volatility::kVolatile : Volatility::kStable,
               SubqueryFunction(scope_.shared_execution(), term, std::move(outer)));
}

Result<Expression> Lowerer::LowerLet(const Term& term) {
  // Its inputs are the slots that the body reads, as this lowerer gives them.
  class Body final : public Lowerer {
   public:
    Body(Lowerer& outer, Slot slot) : Lowerer(outer.scope_), reads{{Term::Kind::kSlot, {}, slot}} {
      depth_ = outer.depth_;
      is_in_branch_ = outer.is_in_branch_;
    }
    std::vector<Term> reads;

   private:
    std::optional<Expression> InputOf(Slot slot, SqlType type) override {
      const std::size_t place = std::ranges::find(reads, slot, &Term::slot) - reads.begin();
      if (place == reads.size()) reads.push_back({Term::Kind::kSlot, type, slot});
      return Expression::Input(place, HeldAs(type));
    }
  };
  Body inner(*this, term.slot);
  WINNOW_ASSIGN(Expression body, inner.Lower(term.arguments[1]));
  is_shareable_ &= inner.is_shareable();
  std::vector<Expression> arguments(inner.reads.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    WINNOW_ASSIGN(arguments[i], Lower(i == 0 ? term.arguments[0] : inner.reads[i]));
  }
  Expression call = CallBody(scope_, std::move(body), std::move(arguments));
  if (Varies(term.arguments[1])) return call;
  return build::Finish(std::move(call));
}

Result<Value> Lowerer::Evaluate(const Term& term) {
  if (const Value* value = PlainValue(scope_, term)) return *value;
  WINNOW_ASSIGN(Expression lowered, Lower(term));
  if (build::IsConstant(lowered)) return std::move(lowered.constant);
  return build::ConstantValue(lowered);
}

Result<const Value*> Lowerer::ConstantOf(const Term& term) {
  if (const Value* value = PlainValue(scope_, Resolved(scope_, term))) return value;
  WINNOW_ASSIGN(Expression lowered, Lower(term));
  if (!build::IsConstant(lowered)) return nullptr;
  return &scope_.Keep(std::move(lowered.constant));
}

}  // namespace winnow::pg::run
