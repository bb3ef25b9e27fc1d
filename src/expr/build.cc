#include "expr/build.h"

#include <array>

#include "base/bytes.h"
#include "base/text.h"
#include "expr/binding.h"
#include "expr/evaluator.h"
#include "expr/format.h"
#include "expr/kernel.h"

namespace winnow::build {
namespace {

class NoInputs final : public Inputs {
 public:
  [[nodiscard]] std::size_t rows() const override { return 1; }
  Result<const Batch*> Get(std::size_t /*input*/) override {
    return Fail(ErrorCode::kInvalidInput, "expected a constant, not a column");
  }
};

Result<void> CheckCount(const Function& function, std::size_t given) {
  const std::size_t least = function.arguments_min;
  const std::size_t most = function.arguments_max;
  if (given >= least && given <= most) return {};
  const std::string wanted = least == most ? Counted(least, "argument")
                             : most == Function::kUnbounded
                                 ? "at least " + Counted(least, "argument")
                                 : fmt::format("{} to {} arguments", least, most);
  return Fail(ErrorCode::kInvalidInput, "{} takes {}, not {}", TitleOf(function), wanted, given);
}

Result<Expression> Bind(const Function& function, std::vector<Expression> arguments,
                        Collation collation) {
  Parameter parameter = Parameter::kAny;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (i < function.parameters.size() && function.parameters[i] != Parameter::kSame) {
      parameter = function.parameters[i];
    }
    WINNOW_ASSIGN(arguments[i], Convert(std::move(arguments[i]), parameter));
  }
  Expression call = CallOf(function, std::move(arguments), collation);
  if (function.bind != nullptr) return function.bind(std::move(call));
  return call;
}

std::unique_ptr<Kernel> MakeRandom(const Expression& /*call*/) {
  return RowKernel([](Operands in, std::size_t row, Batch& out) {
    const Operand& key = in[0];
    const auto seed = static_cast<std::uint64_t>(in[1].integer(row));
    const Holding holding = HoldingOf(key.type);
    const std::uint64_t hash = holding == Holding::kBytes ? Hash(AsBytes(key.bytes(row)), seed)
                               : holding == Holding::kReal
                                   ? Hash(AsBytes(std::array{key.real(row)}), seed)
                                   : Hash(AsBytes(std::array{key.integer(row)}), seed);
    out.reals[row] = static_cast<double>(hash >> 11) * 0x1p-53;
  });
}

constexpr Function kRandom = {.name = "rand", .result = Type::kDouble, .make_kernel = MakeRandom};

}  // namespace

Result<Expression> Call(std::string_view name, std::vector<Expression> arguments,
                        Collation collation) {
  const Function* function = FindFunction(name);
  if (function == nullptr) {
    return Fail(ErrorCode::kNotFound, "unknown function {}", QuotedExcerpt(name));
  }
  WINNOW_TRY(CheckCount(*function, arguments.size()));
  Result<Expression> call = Bind(*function, std::move(arguments), collation);
  if (!call) return FailWithin(call.error(), "{}", TitleOf(*function));
  return Finish(std::move(*call));
}

Result<Expression> OrderKey(Expression value, Collation collation) {
  if (value.type == Type::kJson) return JsonOrderKey(std::move(value), collation);
  if (value.type > Type::kJson) {
    return Fail(ErrorCode::kInvalidInput, "cannot order by a value of type {}", NameOf(value.type));
  }
  if (value.type != Type::kString || collation == Collation::kBinary) return value;
  return Call("lower", List(std::move(value)));
}

Result<Expression> RandomOf(Expression key, std::uint64_t seed) {
  Expression salt = Expression::Constant(Value::Int(static_cast<std::int64_t>(seed)));
  return Finish(CallOf(kRandom, List(std::move(key), std::move(salt))));
}

Result<Value> ConstantValue(const Expression& expression) {
  if (IsConstant(expression)) return expression.constant;
  NoInputs inputs;
  Evaluator evaluator(expression);
  WINNOW_ASSIGN(const Batch* batch, evaluator.Evaluate(inputs));
  return batch->Get(0);
}

}  // namespace winnow::build
