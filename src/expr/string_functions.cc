// Functions of strings.
#include <algorithm>

#include "base/text.h"
#include "expr/binding.h"
#include "expr/collation.h"
#include "expr/kernel.h"

namespace winnow::build {
namespace {

constexpr std::size_t kConcatBytesMax = std::size_t{16} << 20;

std::unique_ptr<Kernel> MakeConcat(const Expression& /*call*/) {
  return TextKernel([](Operands in, std::size_t row, Batch&, std::string& text) -> Result<void> {
    std::size_t bytes = 0;
    for (const Operand& part : in) bytes += part.bytes(row).size();
    if (bytes > kConcatBytesMax) {
      return Fail(ErrorCode::kInvalidInput, "CONCAT(): the result passes the limit of {} bytes",
                  WithCommas(kConcatBytesMax));
    }
    for (const Operand& part : in) text += part.bytes(row);
    return {};
  });
}

std::unique_ptr<Kernel> MakeLower(const Expression& /*call*/) {
  return TextKernel([](Operands in, std::size_t row, Batch&, std::string& text) {
    AppendFolded(in[0].bytes(row), text);
  });
}

std::unique_ptr<Kernel> MakeUpper(const Expression& /*call*/) {
  return TextKernel([](Operands in, std::size_t row, Batch&, std::string& text) {
    const std::size_t start = text.size();
    text += in[0].bytes(row);
    for (char& letter : std::span(text).subspan(start)) {
      letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - ('a' - 'A')) : letter;
    }
  });
}

// What comes before the count-th delimiter, or after it if they are counted from the end.
std::string_view SubstringIndex(std::string_view text, std::string_view delimiter,
                                std::int64_t count) {
  if (count == 0 || delimiter.empty()) return {};
  if (count > 0) {
    for (std::size_t from = 0;; from += delimiter.size()) {
      from = text.find(delimiter, from);
      if (from == std::string_view::npos || --count == 0) return text.substr(0, from);
    }
  }
  for (std::size_t end = text.size();;) {
    end = text.substr(0, end).rfind(delimiter);
    if (end == std::string_view::npos) return text;
    if (++count == 0) return text.substr(end + delimiter.size());
  }
}

std::unique_ptr<Kernel> MakeSubstringIndex(const Expression& /*call*/) {
  return RowKernel([](Operands in, std::size_t row, Batch& out) {
    out.bytes[row] = SubstringIndex(in[0].bytes(row), in[1].bytes(row), in[2].integer(row));
  });
}

using enum Parameter;

constexpr std::array kStringFunctions = std::to_array<Function>({
    {"concat", 1, Function::kUnbounded, {kText}, Type::kString, nullptr, MakeConcat},
    {"lower", 1, 1, {kText}, Type::kString, nullptr, MakeLower},
    {"upper", 1, 1, {kText}, Type::kString, nullptr, MakeUpper},
    {"substring_index", 3, 3, {kText, kText, kInteger}, Type::kString, nullptr, MakeSubstringIndex},
});

}  // namespace

std::span<const Function> StringFunctions() { return kStringFunctions; }

}  // namespace winnow::build
