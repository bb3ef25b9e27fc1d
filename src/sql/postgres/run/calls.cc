#include "sql/postgres/run/calls.h"

#include <array>

#include "expr/binding.h"
#include "expr/kernel.h"
#include "sql/postgres/functions/routine.h"
#include "sql/postgres/run/operator.h"
#include "sql/postgres/types/array.h"
#include "sql/postgres/types/order.h"

namespace winnow::pg::run {
namespace {

struct CallSite : Function {
  std::function<std::unique_ptr<Kernel>()> make;
};

Expression CallSiteOf(Scope& scope, Type result, std::vector<Expression> arguments, bool is_strict,
                      std::function<std::unique_ptr<Kernel>()> make) {
  CallSite site;
  site.name = "routine";
  site.result = result;
  site.form = is_strict ? Function::Form::kStrict : Function::Form::kLenient;
  site.make_kernel = [](const Expression& call) {
    return static_cast<const CallSite*>(call.function)->make();
  };
  site.make = std::move(make);
  return build::CallOf(scope.Keep(std::move(site)), std::move(arguments));
}

Datum DatumAt(const Operand& operand, std::size_t row) {
  if (operand.null(row) != 0) return {};
  const Holding holding = HoldingOf(operand.type);
  if (holding == Holding::kInteger) return {false, operand.integer(row)};
  if (holding == Holding::kReal) return {false, 0, operand.real(row)};
  return {false, 0, 0, operand.bytes(row)};
}

class FunctionKernel final : public Kernel {
 public:
  FunctionKernel(RowFunction function, const QueryContext& queries)
      : function_(std::move(function)),
        stop_(queries.stop),
        memory_(queries.memory, MemoryUse::kQueries) {}

  Result<void> Run(Operands operands, Batch& out) override {
    constexpr std::size_t kRowsPerStopCheck = 64;
    arena_.Clear();
    arguments_.resize(operands.size());
    for (std::size_t row = 0; row < out.size(); ++row) {
      if (out.nulls[row] != 0) continue;
      if (row % kRowsPerStopCheck == kRowsPerStopCheck - 1) WINNOW_TRY(stop_.Check());
      for (std::size_t i = 0; i < operands.size(); ++i) arguments_[i] = DatumAt(operands[i], row);
      WINNOW_ASSIGN(const Value value, function_(arguments_));
      out.Point(row, value);
      if (HoldingOf(out.type) != Holding::kBytes) continue;
      out.bytes[row] = arena_.Copy(value.bytes());
      if (arena_.bytes() > memory_.bytes()) {
        WINNOW_TRY(memory_.Resize(arena_.bytes(), "a function's results"));
      }
    }
    return {};
  }

 private:
  RowFunction function_;
  const StopSignal& stop_;
  Reservation memory_;
  std::vector<Datum> arguments_;
  Arena arena_;
};

// Evaluates for the rows that are wanted, and for no others.
class BodyKernel final : public Kernel {
 public:
  BodyKernel(const Expression& body, const StopSignal& stop) : body_(body), stop_(stop) {}

  Result<void> Run(Operands operands, Batch& out) override {
    wanted_.clear();
    for (std::size_t row = 0; row < out.size(); ++row) {
      if (out.nulls[row] == 0) wanted_.push_back(row);
    }
    if (wanted_.empty()) return {};
    columns_.resize(operands.size());
    RowBatch rows{wanted_.size(), {}};
    for (std::size_t i = 0; i < operands.size(); ++i) {
      columns_[i].Reset(operands[i].type, wanted_.size());
      for (std::size_t at = 0; at < wanted_.size(); ++at) {
        PointAt(DatumAt(operands[i], wanted_[at]), columns_[i], at);
      }
      rows.columns.push_back(&columns_[i]);
    }
    BatchInputs inputs(rows, stop_);
    WINNOW_ASSIGN(const Batch* values, body_.Evaluate(inputs));
    for (std::size_t at = 0; at < wanted_.size(); ++at) {
      PointAt(Datum::Of(*values, at), out, wanted_[at]);
    }
    return {};
  }

 private:
  Evaluator body_;
  const StopSignal& stop_;
  std::vector<std::size_t> wanted_;
  std::vector<Batch> columns_;
};

RowFunction FunctionOf(const Execution& execution, const Routine& routine,
                       std::vector<SqlType> types, SqlType result) {
  return [&routine, result, types = std::move(types), &context = execution.context(),
          stop = &execution.queries().stop,
          scratch = Scratch()](std::span<const Datum> arguments) mutable {
    return routine.scalar({arguments, types, result, context, scratch, stop});
  };
}

constexpr Function kIsNullForm = {.name = "is null", .form = Function::Form::kIsNull};
constexpr Function kCaseForm = {.name = "case", .form = Function::Form::kCase};
constexpr Function kCoalesceForm = {.name = "coalesce", .form = Function::Form::kCoalesce};

}  // namespace

Expression CallForRows(Scope& scope, Type result, std::vector<Expression> arguments, bool is_strict,
                       RowFunction function) {
  return CallSiteOf(scope, result, std::move(arguments), is_strict,
                    [each = std::move(function), &queries = scope.execution().queries()] {
                      return std::make_unique<FunctionKernel>(each, queries);
                    });
}

RowFunction RoutineFunction(const Execution& execution, const Term& call) {
  std::vector<SqlType> types;
  types.reserve(call.arguments.size());
  for (const Term& argument : call.arguments) types.push_back(argument.type);
  return FunctionOf(execution, *call.routine, std::move(types), call.type);
}

RowFunction QuantifiedFunction(const Execution& execution, const Term& term) {
  const SqlType element = ElementOf(term.arguments[1].type);
  return [element, decisive = term.kind == Term::Kind::kAny, is_strict = term.routine->is_strict,
          test = FunctionOf(execution, *term.routine, {term.arguments[0].type, element},
                            {TypeId::kBool})](std::span<const Datum> arguments) -> Result<Value> {
    if (arguments[1].is_null) return Value();
    bool is_unknown = false;
    for (const Datum member : ArrayView(element, arguments[1].bytes)) {
      Value verdict;
      if (!is_strict || (!arguments[0].is_null && !member.is_null)) {
        WINNOW_ASSIGN(verdict, test(std::array{arguments[0], member}));
      }
      if (!verdict.is_null() && (verdict.integer() != 0) == decisive) return verdict;
      is_unknown |= verdict.is_null();
    }
    return is_unknown ? Value() : Value::Bool(!decisive);
  };
}

Expression CallBody(Scope& scope, Expression body, std::vector<Expression> arguments) {
  const Expression& kept = scope.Keep(std::move(body));
  return CallSiteOf(scope, kept.type, std::move(arguments), false,
                    [&kept, &stop = scope.execution().queries().stop] {
                      return std::make_unique<BodyKernel>(kept, stop);
                    });
}

Expression CallFailure(Scope& scope, Type type, Error error) {
  return CallForRows(
      scope, type, {}, true,
      [cause = std::move(error)](std::span<const Datum>) -> Result<Value> { return Fail(cause); });
}

Expression CallOrderKey(Scope& scope, Expression value, SqlType type) {
  return CallSiteOf(scope, Type::kString, build::List(std::move(value)), true, [type] {
    return TextKernel([type](Operands in, std::size_t row, Batch& /*out*/, std::string& text) {
      AppendOrderKey(type, DatumAt(in[0], row), text);
    });
  });
}

Expression CallForm(Function::Form form, Type type, std::vector<Expression> arguments) {
  const Function& function = form == Function::Form::kIsNull ? kIsNullForm
                             : form == Function::Form::kCase ? kCaseForm
                                                             : kCoalesceForm;
  Expression call = build::CallOf(function, std::move(arguments));
  call.type = type;
  return call;
}

}  // namespace winnow::pg::run
