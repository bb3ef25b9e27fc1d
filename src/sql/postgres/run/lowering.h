#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sql/postgres/run/calls.h"
#include "sql/postgres/run/terms.h"

namespace winnow::pg::run {

// Turns terms into the engine's expressions, and computes at once whatever is the same for all
// rows. If such a part fails, the error is kept for the first row that reaches it.
class Lowerer {
 public:
  // Input i is slot layout[i]. Both must outlive this object, and the scope its expressions too.
  explicit Lowerer(Scope& scope, std::span<const Slot> layout = {})
      : scope_(scope), layout_(layout) {}
  Lowerer(const Lowerer&) = delete;
  Lowerer& operator=(const Lowerer&) = delete;
  virtual ~Lowerer() = default;

  Result<Expression> Lower(const Term& term);
  Result<Expression> LowerSlot(Slot slot) { return Lower(TermOfSlot(scope_, slot)); }
  Result<std::vector<Expression>> LowerSlots(std::span<const Slot> slots);
  Result<Expression> LowerAll(std::span<const Term* const> conditions);

  // Of a term that reads no input.
  Result<Value> Evaluate(const Term& term);
  // Null if it differs from row to row. It lasts as long as the scope.
  Result<const Value*> ConstantOf(const Term& term);

  // Whether any thread may evaluate all that has been lowered so far.
  [[nodiscard]] bool is_shareable() const { return is_shareable_; }

 protected:
  [[nodiscard]] Scope& scope() const { return scope_; }
  // These give nothing for a slot that is not an input, and for a call that has to be made.
  virtual std::optional<Expression> InputOf(Slot slot, SqlType type);
  virtual std::optional<Expression> KnownValueOf(const Term& /*call*/) { return std::nullopt; }
  [[nodiscard]] virtual bool ReadsStoredColumns() const { return false; }

 private:
  Result<Expression> Dispatch(const Term& term);
  Result<std::vector<Expression>> LowerArguments(const Term& term);
  Result<Expression> LowerRead(Slot slot, SqlType type);
  Result<Expression> LowerCall(const Term& call);
  Result<Expression> LowerConditional(const Term& term);
  Result<Expression> LowerQuantified(const Term& term);
  Result<Expression> LowerMembership(Expression subject, SqlType type, const Value& array);
  Result<Expression> LowerSubquery(const Term& term);
  Result<Expression> LowerLet(const Term& term);
  Result<Expression> Apply(Type type, std::vector<Expression> arguments, bool is_strict,
                           Volatility volatility, RowFunction function);
  Result<Expression> Settled(Type type, Result<Value> value);

  Scope& scope_;
  std::span<const Slot> layout_;
  std::size_t depth_ = 0;
  bool is_in_branch_ = false;  // Of a CASE or a COALESCE, which no row may take.
  std::size_t open_definitions_ = 0;
  std::size_t repeated_terms_ = 0;
  std::size_t repeated_bytes_ = 0;  // That are not yet reserved.
  bool is_shareable_ = true;
};

// The type under which both sides of a comparison are ordered.
SqlType ComparedType(SqlType left, SqlType right);
// Whether the engine orders and compares all values of the type as SQL does, and not only those
// that it stores.
bool ComparesAsHeld(SqlType type);

}  // namespace winnow::pg::run
