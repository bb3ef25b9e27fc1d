// Which casts there are, and where each may be used.
#include <initializer_list>
#include <optional>

#include "sql/postgres/functions/conversions.h"
#include "sql/postgres/functions/resolve.h"
#include "sql/postgres/types/array.h"
#include "sql/postgres/types/codec.h"

namespace winnow::pg {
namespace builtin {
namespace {

struct CastRule {
  CastContext context = CastContext::kImplicit;
  Out (*convert)(const Conversion&) = nullptr;  // Null if the held value stays as it is.
  bool exists = true;
};

constexpr CastRule kNoCast = {.exists = false};
constexpr std::size_t kTypeIds = static_cast<std::size_t>(TypeId::kVoid) + 1;

// Between types that are not arrays. A later rule replaces an earlier one.
class CastTable {
 public:
  constexpr CastTable() {
    for (auto& row : rules_) row.fill(kNoCast);
    AllowStrings();
    AllowNumbers();
    AllowOthers();
    for (std::size_t id = 0; id < kTypeIds; ++id) rules_[id][id] = {};
  }

  [[nodiscard]] const CastRule& Between(TypeId from, TypeId to) const {
    return rules_[static_cast<std::size_t>(from)][static_cast<std::size_t>(to)];
  }

 private:
  using Ids = std::initializer_list<TypeId>;
  using enum TypeId;
  using enum CastContext;

  constexpr void Allow(Ids from, Ids to, CastRule rule) {
    for (const TypeId source : from) {
      for (const TypeId target : to) {
        rules_[static_cast<std::size_t>(source)][static_cast<std::size_t>(target)] = rule;
      }
    }
  }

  constexpr void AllowStrings() {
    for (std::size_t place = 1; place < kTypeIds; ++place) {
      const auto id = static_cast<TypeId>(place);
      Allow({kText, kVarchar, kBpchar, kName}, {id}, {kExplicit, ConvertThroughText});
      Allow({id}, {kText, kVarchar, kBpchar, kName}, {kAssignment, ConvertThroughText});
      Allow({kUnknown}, {id}, {kImplicit, ConvertThroughText});
    }
    Allow({kText, kVarchar}, {kText, kVarchar, kBpchar}, {});
    Allow({kName}, {kText}, {});
    Allow({kName}, {kVarchar, kBpchar}, {kAssignment});
    Allow({kText, kVarchar}, {kName, kRegclass}, {kImplicit, ConvertThroughText});
    Allow({kBpchar}, {kText, kVarchar, kName}, {kImplicit, ConvertThroughText});
    Allow({kChar}, {kText}, {kImplicit, ConvertThroughText});
    Allow({kText, kVarchar, kBpchar}, {kChar}, {kAssignment, ConvertThroughText});
  }

  constexpr void AllowNumbers() {
    const Ids widening = {kInt2, kInt4, kInt8, kNumeric, kFloat4, kFloat8};
    for (const TypeId& from : widening) {
      for (const TypeId& to : widening) {
        Allow({from}, {to}, {&from < &to ? kImplicit : kAssignment, ConvertNumber});
      }
    }
    Allow({kInt2, kInt4}, {kInt4, kInt8}, {});
    Allow({kBool}, {kInt4}, {kExplicit, ConvertNumber});
    Allow({kInt4}, {kBool}, {kExplicit, ConvertToBool});
    Allow({kChar, kInt4}, {kChar, kInt4}, {kExplicit, ConvertCharCode});
    Allow({kInt4, kInt8}, {kBit}, {kExplicit, ConvertBits});
    Allow({kBit}, {kInt4, kInt8}, {kExplicit, ConvertBits});
    Allow({kJsonb}, widening, {kExplicit, ConvertJsonbScalar});
    Allow({kJsonb}, {kBool}, {kExplicit, ConvertJsonbScalar});

    const Ids oids = {kOid, kRegclass, kRegtype, kRegproc, kRegnamespace, kRegconfig};
    Allow({kOid}, oids, {});
    Allow(oids, {kOid}, {});
    Allow({kInt2, kInt4, kInt8}, oids, {kImplicit, ConvertOid});
    Allow(oids, {kInt4}, {kAssignment, ConvertOid});
    Allow(oids, {kInt8}, {kAssignment});
  }

  constexpr void AllowOthers() {
    Allow({kTimestamp, kTimestampTz}, {kDate, kTime, kTimestamp}, {kAssignment, ConvertTime});
    Allow({kDate, kTimestamp}, {kTimestamp, kTimestampTz}, {kImplicit, ConvertTime});
    Allow({kTime}, {kInterval}, {kImplicit, ConvertTime});
    Allow({kInterval}, {kTime}, {kAssignment, ConvertTime});
    Allow({kJson}, {kJsonb}, {kAssignment, ConvertThroughText});
    Allow({kJsonb}, {kJson}, {kAssignment});
    Allow({kBit, kVarbit}, {kBit, kVarbit}, {});
    Allow({kVector, kHalfvec}, {kHalfvec, kSparsevec}, {kImplicit, ConvertVector});
    Allow({kSparsevec}, {kVector, kHalfvec}, {kAssignment, ConvertVector});
    Allow({kHalfvec}, {kVector}, {kAssignment});
  }

  std::array<std::array<CastRule, kTypeIds>, kTypeIds> rules_;
};

constexpr CastTable kCastTable;

// Of two arrays, it is the rule for their elements.
CastRule CastRuleFor(SqlType from, SqlType to) {
  using enum TypeId;
  if (from.is_array == to.is_array) return kCastTable.Between(from.id, to.id);
  const auto is_string = [](SqlType type) { return type.id >= kText && type.id <= kName; };
  if (to.is_array) {
    if (from.id == kUnknown) return {CastContext::kImplicit, ConvertThroughText};
    if (is_string(from)) return {CastContext::kExplicit, ConvertThroughText};
    if (from.id == kInt2Vector) return kCastTable.Between(kInt2, to.id);
    if (from.id == kVector && to.id == kFloat4) return {CastContext::kImplicit, ConvertVector};
    if (from.id == kHalfvec && to.id == kFloat4) return {CastContext::kAssignment, ConvertVector};
    return kNoCast;
  }
  if (is_string(to)) return {CastContext::kAssignment, ConvertThroughText};
  const bool is_vector = to.id >= kVector && to.id <= kSparsevec;
  const bool has_numbers = from.id >= kInt2 && from.id <= kNumeric;
  return is_vector && has_numbers ? CastRule{CastContext::kAssignment, ConvertVector} : kNoCast;
}

bool NeedsFitting(SqlType from, SqlType to) {
  return to.modifier != -1 && (from.id != to.id || from.modifier != to.modifier);
}

Out CastWhole(const CastRule& rule, const Conversion& cast, bool is_explicit) {
  if (cast.value.is_null) return Value();
  Out value = rule.convert != nullptr ? rule.convert(cast) : cast.value.Copy(HeldAs(cast.to));
  if (!value || value->is_null() || !NeedsFitting(cast.from, cast.to)) return value;
  return ApplyModifier(cast.to, std::move(*value), is_explicit);
}

template <bool kIsExplicit>
Out CastArgument(In in) {
  const SqlType from = in.types[0];
  const CastRule rule = CastRuleFor(from, in.result);
  if (!in.result.is_array || ElementOf(from) == from) {
    return CastWhole(rule, {from, in.result, in.arguments[0], in.environment}, kIsExplicit);
  }
  ArrayBuilder array(in.result);
  for (const Datum element : ArrayView(from, in.bytes(0))) {
    const Conversion cast = {ElementOf(from), in.result.element(), element, in.environment};
    WINNOW_ASSIGN(const Value value, CastWhole(rule, cast, kIsExplicit));
    array.Add(value);
  }
  return array.Finish();
}

// Whether it depends on the time zone, the time or the catalog.
bool IsStableCast(const CastRule& rule, TypeId from, TypeId to) {
  if (rule.convert == ConvertTime)
    return from == TypeId::kTimestampTz || to == TypeId::kTimestampTz;
  const auto varies = [](TypeId id) {
    return (id >= TypeId::kDate && id <= TypeId::kTimestampTz) ||
           (id >= TypeId::kRegclass && id <= TypeId::kRegnamespace);
  };
  return rule.convert == ConvertThroughText && (varies(from) || varies(to));
}

constexpr Routine kRelabelling = {"cast", "any -> any", FirstArgument, Meaning::kRelabel};
constexpr Routine kAssigningCast = {"cast", "any -> any", CastArgument<false>, Meaning::kCast};
constexpr Routine kExplicitCast = {"cast", "any -> any", CastArgument<true>, Meaning::kCast};
constexpr Routine kStableAssigningCast = kAssigningCast.Stable();
constexpr Routine kStableExplicitCast = kExplicitCast.Stable();

}  // namespace
}  // namespace builtin

const Routine* FindCast(SqlType from, SqlType to, CastContext context) {
  using namespace builtin;
  const CastRule rule = CastRuleFor(from, to);
  if (!rule.exists || rule.context > context) return nullptr;
  if (rule.convert == nullptr && !NeedsFitting(from, to)) return &kRelabelling;
  const bool is_stable = IsStableCast(rule, from.id, to.id);
  if (context == CastContext::kExplicit) return is_stable ? &kStableExplicitCast : &kExplicitCast;
  return is_stable ? &kStableAssigningCast : &kAssigningCast;
}

}  // namespace winnow::pg
