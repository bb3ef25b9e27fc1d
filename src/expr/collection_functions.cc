// LENGTH, LEAST and GREATEST, which take values of many types.
#include <algorithm>

#include "expr/binding.h"
#include "expr/collation.h"
#include "expr/kernel.h"
#include "expr/set_members.h"

namespace winnow::build {
namespace {

Result<Expression> BindLength(Expression call) {
  if (call.arguments[0].type > Type::kString) return call;
  WINNOW_ASSIGN(call.arguments[0], Cast(std::move(call.arguments[0]), Type::kString));
  return call;
}

std::unique_ptr<Kernel> MakeLength(const Expression& call) {
  const Type type = call.arguments[0].type;
  if (type == Type::kJson) {
    return RowKernel([](Operands in, std::size_t row, Batch& out) {
      const JsonKind kind = KindOfJson(in[0].bytes(row));
      out.nulls[row] = kind == JsonKind::kNull;
      out.integers[row] = kind < JsonKind::kArray ? 1 : 0;
      if (kind < JsonKind::kArray) return;
      for (JsonItems items(in[0].bytes(row)); items.Next();) ++out.integers[row];
    });
  }
  const std::size_t unit = type == Type::kIntSet   ? sizeof(std::int64_t)
                           : type == Type::kVector ? sizeof(float)
                                                   : 1;
  return RowKernel([unit](Operands in, std::size_t row, Batch& out) {
    out.integers[row] = static_cast<std::int64_t>(in[0].bytes(row).size() / unit);
  });
}

Result<Expression> BindExtreme(Expression call) {
  std::vector<Expression>& arguments = call.arguments;
  const Type first = arguments[0].type;
  if (arguments.size() == 1 && (first == Type::kIntSet || first == Type::kJson)) {
    call.type = first == Type::kIntSet ? Type::kInt : Type::kJson;
    return call;
  }
  const bool are_strings = std::ranges::all_of(arguments, [](const Expression& argument) {
    return argument.type == Type::kString || argument.type == Type::kNull;
  });
  for (Expression& argument : arguments) {
    WINNOW_ASSIGN(argument, Convert(std::move(argument),
                                    are_strings ? Parameter::kText : Parameter::kNumber));
  }
  WINNOW_ASSIGN(call.type, Unify(arguments));
  return call;
}

template <bool kGreatest, class T>
bool Beats(T challenger, T best) {
  return kGreatest ? challenger > best : challenger < best;
}

// Of the numbers in an array, or of its strings if it has no number.
template <bool kGreatest>
std::unique_ptr<Kernel> ExtremeOfJson(Collation collation) {
  return RowKernel([collation, left = std::string(), right = std::string()](
                       Operands in, std::size_t row, Batch& out) mutable {
    std::string_view best;
    if (KindOfJson(in[0].bytes(row)) == JsonKind::kArray) {
      for (JsonItems items(in[0].bytes(row)); items.Next();) {
        const std::string_view item = items.value();
        const JsonKind kind = KindOfJson(item);
        if (kind != JsonKind::kNumber && kind != JsonKind::kString) continue;
        const bool wins =
            best.empty() || kind != KindOfJson(best) ? best.empty() || kind == JsonKind::kNumber
            : kind == JsonKind::kNumber
                ? Beats<kGreatest>(JsonNumber(item), JsonNumber(best))
                : Beats<kGreatest>(
                      CompareStrings(JsonString(item, left), JsonString(best, right), collation),
                      0);
        if (wins) best = item;
      }
    }
    out.bytes[row] = best;
    out.nulls[row] = best.empty();
  });
}

template <bool kGreatest, class T>
std::unique_ptr<Kernel> ExtremeOfNumbers(const T* Operand::* values, std::vector<T> Batch::* to) {
  return BatchKernel([=](Operands in, Batch& out) {
    std::vector<T>& best = out.*to;
    for (const Operand& operand : in) {
      const bool is_first = &operand == in.data();
      for (std::size_t row = 0; row < best.size(); ++row) {
        const T value = (operand.*values)[row & operand.row_mask];
        best[row] = is_first || Beats<kGreatest>(value, best[row]) ? value : best[row];
      }
    }
  });
}

template <bool kGreatest>
std::unique_ptr<Kernel> MakeExtreme(const Expression& call) {
  const Type type = call.arguments[0].type;
  if (type == Type::kJson) return ExtremeOfJson<kGreatest>(call.collation);
  if (IsInteger(type)) return ExtremeOfNumbers<kGreatest>(&Operand::integers, &Batch::integers);
  if (IsNumber(type)) return ExtremeOfNumbers<kGreatest>(&Operand::reals, &Batch::reals);
  if (type == Type::kIntSet) {
    return RowKernel([](Operands in, std::size_t row, Batch& out) {
      const SetMembers members(in[0].bytes(row));
      out.nulls[row] = members.empty();
      if (!members.empty()) out.integers[row] = kGreatest ? members.back() : members.front();
    });
  }
  return RowKernel([collation = call.collation](Operands in, std::size_t row, Batch& out) {
    std::string_view best = in[0].bytes(row);
    for (const Operand& operand : in.subspan(1)) {
      const std::string_view text = operand.bytes(row);
      if (Beats<kGreatest>(CompareStrings(text, best, collation), 0)) best = text;
    }
    out.bytes[row] = best;
  });
}

constexpr std::array kCollectionFunctions = std::to_array<Function>({
    {"length", 1, 1, {Parameter::kAny}, Type::kInt, BindLength, MakeLength},
    {"least",
     1,
     Function::kUnbounded,
     {Parameter::kAny},
     Type::kNull,
     BindExtreme,
     MakeExtreme<false>},
    {"greatest",
     1,
     Function::kUnbounded,
     {Parameter::kAny},
     Type::kNull,
     BindExtreme,
     MakeExtreme<true>},
    {"min", 2, 2, {Parameter::kAny}, Type::kNull, BindExtreme, MakeExtreme<false>},
    {"max", 2, 2, {Parameter::kAny}, Type::kNull, BindExtreme, MakeExtreme<true>},
});

}  // namespace

std::span<const Function> CollectionFunctions() { return kCollectionFunctions; }

}  // namespace winnow::build
