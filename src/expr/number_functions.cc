// Arithmetic and mathematics. An operation is a struct with Real(), Integer() or both. One of a
// single argument gets that argument twice. From Real(), NaN means NULL, and infinity an overflow.
#include <algorithm>
#include <cmath>
#include <limits>

#include "expr/binding.h"
#include "expr/format.h"
#include "expr/kernel.h"

namespace winnow::build {
namespace {

using Int = std::int64_t;
constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();

enum class Outcome : std::uint8_t { kValue, kNull, kOverflow };

Outcome Checked(bool overflowed) { return overflowed ? Outcome::kOverflow : Outcome::kValue; }
Outcome Give(Int value, Int& out) {
  out = value;
  return Outcome::kValue;
}

struct Add {
  static Outcome Integer(Int a, Int b, Int& out) {
    return Checked(__builtin_add_overflow(a, b, &out));
  }
  static double Real(double a, double b) { return a + b; }
};

struct Subtract {
  static Outcome Integer(Int a, Int b, Int& out) {
    return Checked(__builtin_sub_overflow(a, b, &out));
  }
  static double Real(double a, double b) { return a - b; }
};

struct Multiply {
  static Outcome Integer(Int a, Int b, Int& out) {
    return Checked(__builtin_mul_overflow(a, b, &out));
  }
  static double Real(double a, double b) { return a * b; }
};

struct Divide {
  static double Real(double a, double b) { return b == 0 ? kUndefined : a / b; }
};

struct Quotient {
  static Outcome Integer(Int a, Int b, Int& out) {
    if (b == 0) return Outcome::kNull;
    return b == -1 ? Subtract::Integer(0, a, out) : Give(a / b, out);
  }
  static double Real(double a, double b) { return std::trunc(Divide::Real(a, b)); }
};

struct Remainder {
  static Outcome Integer(Int a, Int b, Int& out) {
    return b == 0 ? Outcome::kNull : Give(b == -1 ? 0 : a % b, out);
  }
  static double Real(double a, double b) { return std::fmod(a, b); }
};

struct Negate {
  static Outcome Integer(Int a, Int, Int& out) { return Subtract::Integer(0, a, out); }
  static double Real(double a, double) { return 0 - a; }
};

struct Absolute {
  static Outcome Integer(Int a, Int, Int& out) {
    return a < 0 ? Subtract::Integer(0, a, out) : Give(a, out);
  }
  static double Real(double a, double) { return std::abs(a); }
};

template <double (*kRound)(double)>
struct Whole {
  static Outcome Integer(Int a, Int, Int& out) { return Give(a, out); }
  static double Real(double a, double) { return kRound(a); }
};

// To a number of decimals, with halves away from zero.
struct Round {
  static Outcome Integer(Int a, Int decimals, Int& out) {
    if (decimals >= 0) return Give(a, out);
    __int128 unit = 1;
    for (Int i = std::max<Int>(decimals, -20); i < 0; ++i) unit *= 10;
    const __int128 rounded = (a + (a < 0 ? -unit : unit) / 2) / unit * unit;
    return Checked(__builtin_add_overflow(rounded, 0, &out));
  }
  static double Real(double a, double decimals) {
    const double scale = std::pow(10, std::abs(std::trunc(decimals)));
    if (decimals < 0) return std::isinf(scale) ? 0 : std::round(a / scale) * scale + 0.0;
    return std::abs(a * scale) < 0x1p52 ? std::round(a * scale) / scale + 0.0 : a;
  }
};

template <class Operator>
struct Bitwise {
  static Outcome Integer(Int a, Int b, Int& out) { return Give(Operator()(a, b), out); }
};

struct Complement {
  static Outcome Integer(Int a, Int, Int& out) { return Give(~a, out); }
};

struct ShiftLeft {
  static Outcome Integer(Int a, Int bits, Int& out) {
    if (bits < 0) return Outcome::kNull;
    out = bits < 64 ? a << bits : 0;
    return Checked(bits < 64 ? out >> bits != a : a != 0);
  }
};

struct ShiftRight {
  static Outcome Integer(Int a, Int bits, Int& out) {
    return bits < 0 ? Outcome::kNull : Give(a >> std::min<Int>(bits, 63), out);
  }
};

template <double (*kFunction)(double)>
struct Math {
  static double Real(double a, double) { return kFunction(a); }
};

template <double (*kFunction)(double)>
struct Logarithm {
  static double Real(double a, double) { return a > 0 ? kFunction(a) : kUndefined; }
};

struct Power {
  static double Real(double a, double b) { return a == 0 && b < 0 ? kUndefined : std::pow(a, b); }
};

struct Angle {
  static double Real(double y, double x) { return std::atan2(y, x); }
};

Failure Overflow(const Expression& call, Type type) {
  return Fail(ErrorCode::kInvalidInput, "{} overflow in {}", NameOf(type), TitleOf(*call.function));
}

template <class Operation>
std::unique_ptr<Kernel> OfIntegers(const Expression& call) {
  return BatchKernel([&call](Operands in, Batch& out) -> Result<void> {
    Int* results = out.integers.data();
    std::uint8_t* nulls = out.nulls.data();
    bool overflowed = false;
    ForPairs(in.front(), in.back(), &Operand::integers, out.size(),
             [&overflowed, results, nulls](std::size_t row, Int a, Int b) {
               const Outcome outcome = Operation::Integer(a, b, results[row]);
               if (outcome == Outcome::kNull) nulls[row] = 1;
               if (outcome == Outcome::kOverflow && nulls[row] == 0) overflowed = true;
             });
    if (overflowed) return Overflow(call, Type::kInt);
    return {};
  });
}

// Rounds to the batch's type, and leaves nothing that is not finite.
Result<void> SettleReals(const Expression& call, Batch& out) {
  if (out.type == Type::kFloat) {
    for (double& value : out.reals) value = static_cast<float>(value);
  }
  const std::size_t rows = out.size();
  const double* values = out.reals.data();
  for (std::size_t row = 0; row < rows; ++row) {
    if (std::isfinite(values[row]) || out.nulls[row] != 0) continue;
    if (std::isinf(values[row])) return Overflow(call, out.type);
    out.nulls[row] = 1;
  }
  return {};
}

template <class Operation>
std::unique_ptr<Kernel> OfReals(const Expression& call) {
  return BatchKernel([&call](Operands in, Batch& out) {
    double* results = out.reals.data();
    ForPairs(
        in.front(), in.back(), &Operand::reals, out.size(),
        [results](std::size_t row, double a, double b) { results[row] = Operation::Real(a, b); });
    return SettleReals(call, out);
  });
}

// Each row is done in integers if it has two, and else in doubles.
std::unique_ptr<Kernel> OfJson(const Expression& call, Outcome (*integer)(Int, Int, Int&),
                               double (*real)(double, double)) {
  return TextKernel(
      [&call, integer, real, scratch = std::string()](Operands in, std::size_t row, Batch& out,
                                                      std::string& text) mutable -> Result<void> {
        const auto number = [&](const Operand& operand) {
          return operand.type == Type::kJson ? NumberInJson(operand.bytes(row), scratch)
                                             : Value::Int(operand.integer(row));
        };
        const auto as_double = [](const Value& value) {
          return value.type() == Type::kInt ? static_cast<double>(value.integer()) : value.real();
        };
        const Value a = number(in.front());
        const Value b = number(in.back());
        if (a.is_null() || b.is_null()) {
          out.nulls[row] = 1;
        } else if (a.type() == Type::kInt && b.type() == Type::kInt) {
          Int result = 0;
          const Outcome outcome = integer(a.integer(), b.integer(), result);
          if (outcome == Outcome::kOverflow) return Overflow(call, Type::kInt);
          out.nulls[row] = outcome == Outcome::kNull;
          AppendInteger(result, text);
        } else {
          const double result = real(as_double(a), as_double(b));
          if (std::isinf(result)) return Overflow(call, Type::kDouble);
          out.nulls[row] = std::isnan(result);
          if (!std::isnan(result)) AppendDouble(result, text);
        }
        return {};
      });
}

template <class Operation>
std::unique_ptr<Kernel> OfNumbers(const Expression& call) {
  if (call.type == Type::kJson) return OfJson(call, Operation::Integer, Operation::Real);
  return call.type == Type::kInt ? OfIntegers<Operation>(call) : OfReals<Operation>(call);
}

// For operations that have only Real(), or reals among their arguments.
Result<Expression> BindReal(Expression call) {
  for (Expression& argument : call.arguments) {
    WINNOW_ASSIGN(argument, Convert(std::move(argument), Parameter::kNumber));
  }
  call.type = CommonNumberType(call.arguments) == Type::kFloat ? Type::kFloat : Type::kDouble;
  for (Expression& argument : call.arguments) {
    if (argument.type == Type::kFloat) continue;
    const Type type = argument.type == Type::kDouble ? call.type : Type::kDouble;
    WINNOW_ASSIGN(argument, Cast(std::move(argument), type));
  }
  return call;
}

Result<Expression> BindArithmetic(Expression call) {
  call.type = Type::kInt;
  bool has_real = false;
  for (Expression& argument : call.arguments) {
    if (argument.type == Type::kJson) {
      call.type = Type::kJson;
    } else {
      WINNOW_ASSIGN(argument, Convert(std::move(argument), Parameter::kNumber));
      has_real = has_real || argument.type != Type::kInt;
    }
  }
  if (has_real) return BindReal(std::move(call));
  return call;
}

// For operations whose result is a whole number.
Result<Expression> BindWhole(Expression call) {
  WINNOW_ASSIGN(call, BindArithmetic(std::move(call)));
  if (call.type == Type::kFloat) call.type = Type::kDouble;  // It holds more whole numbers.
  WINNOW_ASSIGN(call, Finish(std::move(call)));
  return Cast(std::move(call), Type::kInt);
}

Result<Expression> BindRound(Expression call) {
  return call.arguments.size() == 1 ? BindWhole(std::move(call)) : BindArithmetic(std::move(call));
}

std::unique_ptr<Kernel> MakeRound(const Expression& call) {
  return call.arguments.size() == 1 ? OfNumbers<Whole<::round>>(call) : OfNumbers<Round>(call);
}

std::unique_ptr<Kernel> MakeMinus(const Expression& call) {
  return call.arguments.size() == 1 ? OfNumbers<Negate>(call) : OfNumbers<Subtract>(call);
}

Result<Expression> BindHistogram(Expression call) {
  if (call.arguments.size() == 2) call.arguments.push_back(Expression::Constant(Value::Int(0)));
  const Expression& interval = call.arguments[1];
  const bool is_positive =
      interval.type == Type::kInt ? interval.constant.integer() > 0 : interval.constant.real() > 0;
  if (!IsConstant(interval) || !is_positive) {
    return Fail(ErrorCode::kInvalidInput, "the interval must be a constant above zero");
  }
  return BindArithmetic(std::move(call));
}

std::unique_ptr<Kernel> MakeHistogram(const Expression& call) {
  if (call.type == Type::kInt) {
    return RowKernel([&call](Operands in, std::size_t row, Batch& out) -> Result<void> {
      const Int value = in[0].integer(row);
      const Int interval = in[1].integer(row);
      __int128 excess = (static_cast<__int128>(value) - in[2].integer(row)) % interval;
      if (excess < 0) excess += interval;
      if (!__builtin_sub_overflow(value, excess, &out.integers[row])) return {};
      return Overflow(call, Type::kInt);
    });
  }
  return BatchKernel([&call](Operands in, Batch& out) {
    for (std::size_t row = 0; row < out.size(); ++row) {
      const double interval = in[1].real(row);
      const double offset = in[2].real(row);
      double buckets = (in[0].real(row) - offset) / interval;
      if (out.type == Type::kFloat) buckets = static_cast<float>(buckets);
      out.reals[row] = offset + interval * std::floor(buckets);
    }
    return SettleReals(call, out);
  });
}

template <class Operation>
constexpr Function Arithmetic(std::string_view name, std::size_t arguments,
                              Result<Expression> (*bind)(Expression) = BindArithmetic) {
  return {name, arguments, arguments, {Parameter::kAny}, Type::kNull, bind, OfNumbers<Operation>};
}

template <class Operation>
constexpr Function Real(std::string_view name, std::size_t arguments = 1) {
  return {name, arguments, arguments, {Parameter::kAny}, Type::kNull, BindReal, OfReals<Operation>};
}

template <class Operation>
constexpr Function Bits(std::string_view name, std::size_t count = 2) {
  return {name, count, count, {Parameter::kInteger}, Type::kInt, nullptr, OfIntegers<Operation>};
}

constexpr std::array kNumberFunctions = std::to_array<Function>({
    Arithmetic<Add>("+", 2),
    {"-", 1, 2, {Parameter::kAny}, Type::kNull, BindArithmetic, MakeMinus},
    Arithmetic<Multiply>("*", 2),
    Real<Divide>("/", 2),
    Arithmetic<Remainder>("%", 2),
    Arithmetic<Remainder>("mod", 2),
    Arithmetic<Quotient>("div", 2, BindWhole),
    Arithmetic<Quotient>("idiv", 2, BindWhole),
    Bits<Bitwise<std::bit_and<>>>("&"),
    Bits<Bitwise<std::bit_or<>>>("|"),
    Bits<Bitwise<std::bit_xor<>>>("^"),
    Bits<Complement>("~", 1),
    Bits<ShiftLeft>("<<"),
    Bits<ShiftRight>(">>"),
    Arithmetic<Absolute>("abs", 1),
    Arithmetic<Whole<::ceil>>("ceil", 1, BindWhole),
    Arithmetic<Whole<::floor>>("floor", 1, BindWhole),
    {"round", 1, 2, {Parameter::kAny, Parameter::kInteger}, Type::kNull, BindRound, MakeRound},
    Real<Math<::sqrt>>("sqrt"),
    Real<Math<::exp>>("exp"),
    Real<Math<::sin>>("sin"),
    Real<Math<::cos>>("cos"),
    Real<Logarithm<::log>>("ln"),
    Real<Logarithm<::log2>>("log2"),
    Real<Logarithm<::log10>>("log10"),
    Real<Power>("pow", 2),
    Real<Angle>("atan2", 2),
    {"histogram", 2, 3, {Parameter::kNumber}, Type::kNull, BindHistogram, MakeHistogram},
});

}  // namespace

std::span<const Function> NumberFunctions() { return kNumberFunctions; }

}  // namespace winnow::build
