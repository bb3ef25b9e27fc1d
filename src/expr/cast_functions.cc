// From one type to another.
#include <cmath>
#include <limits>

#include "expr/binding.h"
#include "expr/format.h"
#include "expr/kernel.h"
#include "expr/parse.h"

namespace winnow::build {
namespace {

Result<void> StoreReal(double value, std::size_t row, Batch& out) {
  const bool fits = out.type == Type::kInt     ? value >= -0x1p63 && value < 0x1p63
                    : out.type == Type::kFloat ? std::isfinite(static_cast<float>(value))
                                               : true;
  if (!fits) [[unlikely]] {
    return Fail(ErrorCode::kInvalidInput, "{} is out of range for type {}", value,
                NameOf(out.type));
  }
  if (out.type == Type::kInt) {
    out.integers[row] = static_cast<std::int64_t>(value);
  } else {
    out.reals[row] = out.type == Type::kFloat ? static_cast<float>(value) : value;
  }
  return {};
}

void StoreInteger(std::int64_t value, std::size_t row, Batch& out) {
  if (out.type == Type::kInt) {
    out.integers[row] = value;
  } else if (out.type == Type::kFloat) {
    out.reals[row] = static_cast<float>(value);
  } else {
    out.reals[row] = static_cast<double>(value);
  }
}

Result<void> StoreNumber(const Value& number, std::size_t row, Batch& out) {
  if (number.type() == Type::kDouble) return StoreReal(number.real(), row, out);
  StoreInteger(number.integer(), row, out);
  out.nulls[row] = number.is_null();
  return {};
}

std::unique_ptr<Kernel> ToNumber(Type from) {
  if (IsInteger(from)) {
    return BatchKernel([](Operands in, Batch& out) {
      const std::size_t rows = out.size();
      for (std::size_t row = 0; row < rows; ++row) StoreInteger(in[0].integer(row), row, out);
    });
  }
  if (IsNumber(from)) {
    return RowKernel([](Operands in, std::size_t row, Batch& out) {
      return StoreReal(in[0].real(row), row, out);
    });
  }
  if (from == Type::kJson) {
    return RowKernel([scratch = std::string()](Operands in, std::size_t row, Batch& out) mutable {
      return StoreNumber(NumberInJson(in[0].bytes(row), scratch), row, out);
    });
  }
  return RowKernel([](Operands in, std::size_t row, Batch& out) -> Result<void> {
    WINNOW_ASSIGN(const Value number, ParseNumber(in[0].bytes(row)));
    return StoreNumber(number, row, out);
  });
}

std::unique_ptr<Kernel> ToString() {
  return TextKernel([](Operands in, std::size_t row, Batch& /*out*/, std::string& text) {
    const Operand& value = in[0];
    if (IsInteger(value.type)) return AppendInteger(value.integer(row), text);
    if (value.type == Type::kFloat) return AppendFloat(static_cast<float>(value.real(row)), text);
    if (value.type == Type::kDouble) return AppendDouble(value.real(row), text);
    AppendText(value.type, value.bytes(row), text);
  });
}

std::unique_ptr<Kernel> MakeCast(const Expression& call) {
  if (IsNumber(call.type)) return ToNumber(call.arguments[0].type);
  if (call.type == Type::kString) return ToString();
  return TextKernel(
      [](Operands in, std::size_t row, Batch& out, std::string& text) -> Result<void> {
        const Value source = Value::OfBytes(in[0].type, std::string(in[0].bytes(row)));
        WINNOW_ASSIGN(const Value value, ConvertValue(source, out.type));
        text += value.bytes();
        return {};
      });
}

constexpr Function kCast = {.name = "cast", .make_kernel = MakeCast};

Result<Expression> BindCast(Expression call) {
  return Cast(std::move(call.arguments[0]), call.type);
}

constexpr std::int64_t kUint32Values = std::int64_t{1} << 32;

Result<Expression> BindWord(Expression call) {
  WINNOW_ASSIGN(call.arguments[0], Cast(std::move(call.arguments[0]), Type::kInt));
  return call;
}

std::unique_ptr<Kernel> MakeSigned(const Expression& /*call*/) {
  return RowKernel([](Operands in, std::size_t row, Batch& out) {
    const std::int64_t value = in[0].integer(row);
    const bool has_sign_bit = value >= kUint32Values / 2 && value < kUint32Values;
    out.integers[row] = has_sign_bit ? value - kUint32Values : value;
  });
}

std::unique_ptr<Kernel> MakeUnsigned(const Expression& /*call*/) {
  return RowKernel([](Operands in, std::size_t row, Batch& out) -> Result<void> {
    const std::int64_t value = in[0].integer(row);
    if (value < -kUint32Values / 2 || value >= kUint32Values) {
      return Fail(ErrorCode::kInvalidInput, "UINT(): {} does not fit in 32 bits", value);
    }
    out.integers[row] = value < 0 ? value + kUint32Values : value;
    return {};
  });
}

constexpr std::array kCastFunctions = std::to_array<Function>({
    {"bigint", 1, 1, {Parameter::kAny}, Type::kInt, BindCast},
    {"integer", 1, 1, {Parameter::kAny}, Type::kInt, BindCast},
    {"float", 1, 1, {Parameter::kAny}, Type::kFloat, BindCast},
    {"double", 1, 1, {Parameter::kAny}, Type::kDouble, BindCast},
    {"to_string", 1, 1, {Parameter::kAny}, Type::kString, BindCast},
    {"sint", 1, 1, {Parameter::kAny}, Type::kInt, BindWord, MakeSigned},
    {"uint", 1, 1, {Parameter::kAny}, Type::kInt, BindWord, MakeUnsigned},
});

}  // namespace

std::span<const Function> CastFunctions() { return kCastFunctions; }

Result<Expression> Cast(Expression value, Type type) {
  const Type from = value.type;
  if (from == type) return value;
  if (IsNull(value)) return NullOf(type);
  const bool allowed = IsNumber(type)          ? from <= Type::kJson
                       : type == Type::kString ? true
                       : type == Type::kJson   ? from <= Type::kString
                       : type == Type::kNull   ? false
                                               : from == Type::kString || from == Type::kJson;
  if (!allowed) {
    return Fail(ErrorCode::kInvalidInput, "cannot convert {} to {}", NameOf(from), NameOf(type));
  }
  if (type == Type::kJson && IsNumber(from)) return ScalarAsJson(std::move(value));
  if (type == Type::kBool) {
    if (from == Type::kString) {
      WINNOW_ASSIGN(value, Cast(std::move(value), Type::kDouble));
    }
    return AsCondition(std::move(value));
  }
  Expression call = CallOf(kCast, List(std::move(value)));
  call.type = type;
  return Finish(std::move(call));
}

}  // namespace winnow::build
