// REGEX and LIKE.
#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"
#include "expr/binding.h"
#include "expr/collation.h"
#include "expr/format.h"
#include "expr/kernel.h"

namespace winnow::build {
namespace {

constexpr std::size_t kPatternBytesMax = std::size_t{32} << 10;

std::unique_ptr<RE2> Compile(const Expression& call) {
  const std::string_view pattern = call.arguments[1].constant.bytes();
  return std::make_unique<RE2>(re2::StringPiece(pattern.data(), pattern.size()), RE2::Quiet);
}

Result<void> CheckPattern(const Expression& call) {
  if (!std::all_of(call.arguments.begin() + 1, call.arguments.end(), IsConstant)) {
    return Fail(ErrorCode::kInvalidInput, "the pattern must be a constant");
  }
  if (call.arguments[1].constant.bytes().size() > kPatternBytesMax) {
    return Fail(ErrorCode::kInvalidInput, "the pattern passes the limit of {} bytes",
                WithCommas(kPatternBytesMax));
  }
  return {};
}

Result<Expression> CheckCompiles(Expression call) {
  const std::unique_ptr<RE2> compiled = Compile(call);
  if (compiled->ok()) return call;
  return Fail(ErrorCode::kInvalidInput, "bad pattern: {}", QuotedExcerpt(compiled->error()));
}

Result<Expression> BindRegex(Expression call) {
  WINNOW_TRY(CheckPattern(call));
  return CheckCompiles(std::move(call));
}

std::string LikeAsRegex(std::string_view like, std::string_view escape, Collation collation) {
  std::string regex = "(?s)^";
  for (std::size_t i = 0; i < like.size(); ++i) {
    const bool escaped = like.substr(i, 1) == escape && i + 1 < like.size();
    const char letter = like[escaped ? ++i : i];
    if (!escaped && letter == '%') {
      regex += "\\C*";
    } else if (!escaped && letter == '_') {
      regex += '.';
    } else if (collation == Collation::kIgnoreCase && IsLetter(letter)) {
      // RE2's own flag would also fold letters beyond ASCII, which = does not.
      regex += {'[', FoldCase(letter), RaiseCase(letter), ']'};
    } else {
      regex += RE2::QuoteMeta(re2::StringPiece(&letter, 1));
    }
  }
  return regex + '$';
}

Result<Expression> BindLike(Expression call) {
  WINNOW_TRY(CheckPattern(call));
  std::vector<Expression>& arguments = call.arguments;
  if (std::ranges::any_of(arguments, IsNull)) return NullOf(Type::kBool);
  const std::string_view escape = arguments.size() == 3 ? arguments[2].constant.bytes() : "\\";
  if (escape.size() > 1) return Fail(ErrorCode::kInvalidInput, "the escape must be one byte");
  arguments[1].constant =
      Value::String(LikeAsRegex(arguments[1].constant.bytes(), escape, call.collation));
  return CheckCompiles(std::move(call));
}

std::unique_ptr<Kernel> MakeMatch(const Expression& call) {
  return RowKernel([pattern = Compile(call)](Operands in, std::size_t row, Batch& out) {
    const std::string_view text = in[0].bytes(row);
    out.integers[row] = RE2::PartialMatch(re2::StringPiece(text.data(), text.size()), *pattern);
  });
}

constexpr std::array kPatternFunctions = std::to_array<Function>({
    {"regex", 2, 2, {Parameter::kText}, Type::kBool, BindRegex, MakeMatch},
    {"like", 2, 3, {Parameter::kText}, Type::kBool, BindLike, MakeMatch},
});

}  // namespace

std::span<const Function> PatternFunctions() { return kPatternFunctions; }

}  // namespace winnow::build
