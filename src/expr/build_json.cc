// Paths into JSON, and JSON to and from other values.
#include <bit>

#include "expr/binding.h"
#include "expr/collation.h"
#include "expr/format.h"
#include "expr/kernel.h"
#include "expr/parse.h"

namespace winnow::build {
namespace {

std::unique_ptr<Kernel> MakePath(const Expression& call) {
  return RowKernel([steps = std::span(call.arguments).subspan(1), scratch = std::string()](
                       Operands in, std::size_t row, Batch& out) mutable {
    std::optional<std::string_view> json = in[0].bytes(row);
    for (const Expression& step : steps) {
      json = step.type == Type::kString ? JsonMember(*json, step.constant.bytes(), scratch)
                                        : JsonElement(*json, step.constant.integer());
      if (!json) break;
    }
    if (json && KindOfJson(*json) != JsonKind::kNull) {
      out.bytes[row] = *json;
    } else {
      out.nulls[row] = 1;
    }
  });
}

std::unique_ptr<Kernel> MakeCondition(const Expression& /*call*/) {
  return RowKernel([](Operands in, std::size_t row, Batch& out) {
    const std::string_view json = in[0].bytes(row);
    out.nulls[row] = KindOfJson(json) == JsonKind::kNull;
    out.integers[row] = KindOfJson(json) == JsonKind::kNumber && JsonNumber(json) != 0;
  });
}

std::unique_ptr<Kernel> MakeScalar(const Expression& /*call*/) {
  return TextKernel([](Operands in, std::size_t row, Batch& /*out*/, std::string& text) {
    const Operand& value = in[0];
    if (value.type == Type::kString) return AppendJsonString(value.bytes(row), text);
    if (value.type == Type::kFloat) return AppendFloat(static_cast<float>(value.real(row)), text);
    if (value.type == Type::kDouble) return AppendDouble(value.real(row), text);
    if (value.type == Type::kInt) return AppendInteger(value.integer(row), text);
    text += value.integer(row) != 0 ? "true" : "false";
  });
}

void AppendBigEndian(std::uint64_t bits, int bytes, std::string& out) {
  while (bytes-- > 0) out += static_cast<char>(bits >> (8 * bytes));
}

// The nearest double, and then what a large integer has beyond it, which is at most 1024.
void AppendNumberKey(long double number, std::string& out) {
  constexpr std::uint64_t kSign = std::uint64_t{1} << 63;
  const double nearest = static_cast<double>(number) + 0.0;  // No negative zero.
  const auto bits = std::bit_cast<std::uint64_t>(nearest);
  AppendBigEndian((bits & kSign) != 0 ? ~bits : bits | kSign, 8, out);
  AppendBigEndian(static_cast<std::uint64_t>(number - nearest + 0x8000), 2, out);
}

std::unique_ptr<Kernel> MakeOrderKey(const Expression& call) {
  return TextKernel([collation = call.collation, scratch = std::string()](
                        Operands in, std::size_t row, Batch& out, std::string& text) mutable {
    const std::string_view json = in[0].bytes(row);
    const JsonKind kind = KindOfJson(json);
    out.nulls[row] = kind == JsonKind::kNull;
    text += static_cast<char>(kind);
    if (kind == JsonKind::kNumber) {
      AppendNumberKey(JsonNumber(json), text);
    } else if (kind != JsonKind::kString) {
      text += json;
    } else if (collation == Collation::kIgnoreCase) {
      AppendFolded(JsonString(json, scratch), text);
    } else {
      text += JsonString(json, scratch);
    }
  });
}

constexpr Function kPath = {
    .name = "json path", .result = Type::kJson, .make_kernel = MakePath, .operands_max = 1};
constexpr Function kCondition = {
    .name = "json condition", .result = Type::kBool, .make_kernel = MakeCondition};
constexpr Function kScalar = {
    .name = "json scalar", .result = Type::kJson, .make_kernel = MakeScalar};
constexpr Function kOrderKey = {
    .name = "json order key", .result = Type::kString, .make_kernel = MakeOrderKey};

}  // namespace

Result<Expression> JsonPath(Expression json, std::span<const JsonStep> path) {
  if (json.type != Type::kJson && json.type != Type::kNull) {
    return Fail(ErrorCode::kInvalidInput, "a path needs JSON, not {}", NameOf(json.type));
  }
  std::vector<Expression> arguments = List(std::move(json));
  for (const JsonStep& step : path) {
    const std::string* key = std::get_if<std::string>(&step);
    arguments.push_back(Expression::Constant(
        key != nullptr ? Value::String(*key) : Value::Int(std::get<std::int64_t>(step))));
  }
  return Finish(CallOf(kPath, std::move(arguments)));
}

Result<Expression> ScalarAsJson(Expression value) {
  return Finish(CallOf(kScalar, List(std::move(value))));
}

Result<Expression> JsonAsCondition(Expression json) {
  return Finish(CallOf(kCondition, List(std::move(json))));
}

Result<Expression> JsonOrderKey(Expression json, Collation collation) {
  return Finish(CallOf(kOrderKey, List(std::move(json)), collation));
}

Value NumberInJson(std::string_view json, std::string& scratch) {
  return TryParseNumber(JsonText(json, scratch)).value_or(Value());
}

}  // namespace winnow::build
