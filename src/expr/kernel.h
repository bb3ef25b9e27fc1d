// What a strict function is written with.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/result.h"
#include "expr/batch.h"

namespace winnow {

// What one function may make for one batch of rows.
inline constexpr std::size_t kBatchTextBytesMax = std::size_t{512} << 20;

// An argument: a value for each row, or one for all of them.
struct Operand {
  Type type = Type::kNull;
  std::size_t row_mask = 0;  // All ones, or zero for a constant.
  const std::uint8_t* nulls = nullptr;
  const std::int64_t* integers = nullptr;
  const double* reals = nullptr;
  const std::string_view* strings = nullptr;

  [[nodiscard]] bool is_constant() const { return row_mask == 0; }
  [[nodiscard]] std::uint8_t null(std::size_t row) const { return nulls[row & row_mask]; }
  [[nodiscard]] std::int64_t integer(std::size_t row) const { return integers[row & row_mask]; }
  [[nodiscard]] double real(std::size_t row) const { return reals[row & row_mask]; }
  [[nodiscard]] std::string_view bytes(std::size_t row) const { return strings[row & row_mask]; }
  // An integer or a real, without loss.
  [[nodiscard]] long double exact(std::size_t row) const {
    if (HoldingOf(type) == Holding::kInteger) return static_cast<long double>(integer(row));
    return real(row);
  }
};

using Operands = std::span<const Operand>;

class Kernel {
 public:
  virtual ~Kernel() = default;

  // `out` has the call's type and a place for each row. It is already NULL where an argument is
  // NULL or the row is not wanted: there the arguments are garbage, and must raise no error. Bytes
  // may point into the arguments or the kernel, but not into `out`, which other calls reuse.
  virtual Result<void> Run(Operands arguments, Batch& out) = 0;
};

// Calls `step`, which returns a Result<void> or nothing.
template <class Step, class... Args>
Result<void> Attempt(Step& step, Args&&... args) {
  if constexpr (std::is_void_v<std::invoke_result_t<Step&, Args...>>) {
    step(std::forward<Args>(args)...);
    return {};
  } else {
    return step(std::forward<Args>(args)...);
  }
}

// From run(arguments, out), which may keep state.
template <class Body>
std::unique_ptr<Kernel> BatchKernel(Body run) {
  class Made final : public Kernel {
   public:
    explicit Made(Body body) : body_(std::move(body)) {}
    Result<void> Run(Operands arguments, Batch& out) override {
      return Attempt(body_, arguments, out);
    }

   private:
    Body body_;
  };
  return std::make_unique<Made>(std::move(run));
}

// From step(arguments, row, out), which is called for the rows that are not NULL.
template <class Step>
std::unique_ptr<Kernel> RowKernel(Step step) {
  return BatchKernel([each = std::move(step)](Operands in, Batch& out) mutable -> Result<void> {
    const std::size_t rows = out.size();
    for (std::size_t row = 0; row < rows; ++row) {
      if (out.nulls[row] == 0) WINNOW_TRY(Attempt(each, in, row, out));
    }
    return {};
  });
}

// A kernel that makes new bytes, in memory that it keeps from batch to batch.
class TextMaker : public Kernel {
 public:
  Result<void> Run(Operands arguments, Batch& out) final;

 private:
  virtual Result<void> Append(Operands arguments, std::size_t row, Batch& out,
                              std::string& text) = 0;

  std::string text_;
  std::vector<std::size_t> ends_;
};

// From append(arguments, row, out, text), which adds the row's bytes to `text` or makes it NULL.
template <class Step>
std::unique_ptr<Kernel> TextKernel(Step append) {
  class Made final : public TextMaker {
   public:
    explicit Made(Step step) : step_(std::move(step)) {}

   private:
    Result<void> Append(Operands in, std::size_t row, Batch& out, std::string& text) override {
      return Attempt(step_, in, row, out, text);
    }

    Step step_;
  };
  return std::make_unique<Made>(std::move(append));
}

// Calls step(row, left, right) for every row, NULL or not, in loops that can be vectorised.
template <class T, class Step>
void ForPairs(const Operand& left, const Operand& right, const T* Operand::* values,
              std::size_t rows, Step step) {
  const T* lefts = left.*values;
  const T* rights = right.*values;
  if (left.is_constant()) {
    const T constant = lefts[0];
    const std::size_t mask = right.row_mask;
    for (std::size_t row = 0; row < rows; ++row) step(row, constant, rights[row & mask]);
  } else if (right.is_constant()) {
    const T constant = rights[0];
    for (std::size_t row = 0; row < rows; ++row) step(row, lefts[row], constant);
  } else {
    for (std::size_t row = 0; row < rows; ++row) step(row, lefts[row], rights[row]);
  }
}

}  // namespace winnow
