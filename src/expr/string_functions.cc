// Functions of strings.
#include <algorithm>

#include "base/text.h"
#include "expr/binding.h"
#include "expr/collation.h"
#include "expr/format.h"
#include "expr/kernel.h"
#include "expr/parse.h"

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
      letter = RaiseCase(letter);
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

std::unique_ptr<Kernel> MakeStartsWith(const Expression& /*call*/) {
  return RowKernel([](Operands in, std::size_t row, Batch& out) {
    out.integers[row] = in[0].bytes(row).starts_with(in[1].bytes(row));
  });
}

std::unique_ptr<Kernel> MakeOccurrences(const Expression& /*call*/) {
  return RowKernel([](Operands in, std::size_t row, Batch& out) {
    const std::string_view text = in[0].bytes(row);
    const std::string_view part = in[1].bytes(row);
    out.integers[row] = 0;
    for (std::size_t at = text.find(part); at != std::string_view::npos;
         at = text.find(part, at + std::max<std::size_t>(part.size(), 1))) {
      ++out.integers[row];
    }
  });
}

std::unique_ptr<Kernel> MakeByteSlice(const Expression& /*call*/) {
  return RowKernel([](Operands in, std::size_t row, Batch& out) {
    const std::string_view text = in[0].bytes(row);
    const std::int64_t offset = in[1].integer(row);
    const std::int64_t start = std::clamp<std::int64_t>(
        offset < 0 ? std::ssize(text) + offset : offset, 0, std::ssize(text));
    const std::int64_t length = in[2].integer(row);
    out.bytes[row] = text.substr(start, length < 0 ? std::string_view::npos : length);
  });
}

std::unique_ptr<Kernel> MakeToNumber(const Expression& /*call*/) {
  return RowKernel([](Operands in, std::size_t row, Batch& out) {
    const std::optional<Value> number = TryParseNumber(in[0].bytes(row));
    out.nulls[row] = !number;
    if (!number) return;
    out.reals[row] =
        number->type() == Type::kInt ? static_cast<double>(number->integer()) : number->real();
  });
}

std::unique_ptr<Kernel> MakeNumberText(const Expression& /*call*/) {
  return TextKernel([](Operands in, std::size_t row, Batch&, std::string& text) {
    AppendShortest(in[0].real(row), text);
  });
}

using enum Parameter;

constexpr std::array kStringFunctions = std::to_array<Function>({
    {"concat", 1, Function::kUnbounded, {kText}, Type::kString, nullptr, MakeConcat},
    {"lower", 1, 1, {kText}, Type::kString, nullptr, MakeLower},
    {"upper", 1, 1, {kText}, Type::kString, nullptr, MakeUpper},
    {"substring_index", 3, 3, {kText, kText, kInteger}, Type::kString, nullptr, MakeSubstringIndex},
    {"starts_with", 2, 2, {kText}, Type::kBool, nullptr, MakeStartsWith},
    {"occurrences", 2, 2, {kText}, Type::kInt, nullptr, MakeOccurrences},
    {"byte_slice", 3, 3, {kText, kInteger}, Type::kString, nullptr, MakeByteSlice},
    {"to_number", 1, 1, {kText}, Type::kDouble, nullptr, MakeToNumber},
    {"number_text", 1, 1, {kDouble}, Type::kString, nullptr, MakeNumberText},
});

}  // namespace

std::span<const Function> StringFunctions() { return kStringFunctions; }

}  // namespace winnow::build
