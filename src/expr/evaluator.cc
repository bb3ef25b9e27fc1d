#include "expr/evaluator.h"

#include <algorithm>
#include <cstring>

#include "expr/comparison.h"
#include "expr/functions.h"
#include "expr/kernel.h"

namespace winnow {
namespace {

using Kind = Expression::Kind;

// For each row, 1 if its value is not wanted. There a result is garbage, and never an error.
using Skipped = std::vector<std::uint8_t>;

struct Node {
  explicit Node(const Expression& source);

  const Expression* expression;
  std::vector<Node> children;
  std::unique_ptr<Kernel> kernel;  // If it evaluates all its arguments.
  bool is_lenient = false;
  // A constant, as a batch would hold it.
  std::uint8_t null;
  std::int64_t integer;
  double real;
  std::string_view bytes;
};

Node::Node(const Expression& source)
    : expression(&source),
      null(source.constant.is_null() ? 1 : 0),
      integer(source.constant.integer()),
      real(source.constant.real()),
      bytes(source.constant.bytes()) {
  std::size_t operands = source.arguments.size();
  if (source.kind == Kind::kCompare) {
    kernel = MakeCompareKernel(source);
  } else if (source.kind == Kind::kIn) {
    kernel = MakeInKernel(source);
    operands = 1;
  } else if (source.kind == Kind::kNot) {
    kernel = BatchKernel([](Operands in, Batch& out) {
      for (std::size_t row = 0; row < out.size(); ++row) {
        out.integers[row] = in[0].integer(row) == 0;
      }
    });
  } else if (source.kind == Kind::kCall && source.function->form <= Function::Form::kLenient) {
    is_lenient = source.function->form == Function::Form::kLenient;
    kernel = source.function->make_kernel(source);
    operands = std::min(operands, source.function->operands_max);
  }
  children.reserve(operands);
  for (std::size_t i = 0; i < operands; ++i) children.emplace_back(source.arguments[i]);
}

// Where a node works. Slots are used as a stack, so that a thousand terms need only a few.
struct Slot {
  Batch out;
  std::vector<Operand> operands;
  Skipped settled;
  Skipped others;
};

Operand OperandOf(const Batch& batch) {
  return {batch.type,         ~std::size_t{0},   batch.nulls.data(), batch.integers.data(),
          batch.reals.data(), batch.bytes.data()};
}

bool AllSkipped(const Skipped& rows) {
  return rows.empty() || std::memchr(rows.data(), 0, rows.size()) == nullptr;
}

void AddNulls(const Operand& operand, Batch& out) {
  const std::size_t rows = out.size();
  std::uint8_t* to = out.nulls.data();
  const std::uint8_t* from = operand.nulls;
  if (!operand.is_constant()) {
    for (std::size_t row = 0; row < rows; ++row) to[row] |= from[row];
  } else if (from[0] != 0) {
    std::fill_n(to, rows, 1);
  }
}

void CopyRows(const Operand& from, const Skipped& skipped, Batch& out) {
  const auto copy = [&](const auto* values, auto& to) {
    for (std::size_t row = 0; row < skipped.size(); ++row) {
      if (skipped[row] != 0) continue;
      out.nulls[row] = from.null(row);
      to[row] = values[row & from.row_mask];
    }
  };
  switch (HoldingOf(out.type)) {
    case Holding::kInteger:
      return copy(from.integers, out.integers);
    case Holding::kReal:
      return copy(from.reals, out.reals);
    case Holding::kBytes:
      return copy(from.strings, out.bytes);
  }
}

}  // namespace

class Evaluator::Program {
 public:
  explicit Program(const Expression& expression) : root_(expression) {}

  Result<const Batch*> Run(Inputs& inputs) {
    const Expression& expression = *root_.expression;
    if (expression.kind == Kind::kInput) return inputs.Get(expression.input);
    inputs_ = &inputs;
    none_.resize(inputs.rows());
    WINNOW_ASSIGN(const Operand result, Evaluate(root_, none_, 0));
    Batch& out = SlotAt(0).out;
    if (result.is_constant()) {
      out.Reset(expression.type, none_.size());
      CopyRows(result, none_, out);
    }
    return &out;
  }

 private:
  Slot& SlotAt(std::size_t level) {
    while (slots_.size() <= level) slots_.push_back(std::make_unique<Slot>());
    return *slots_[level];
  }

  // A computed result lies in the slot at `level`, and those above it are free again.
  Result<Operand> Evaluate(Node& node, const Skipped& skipped, std::size_t level) {
    const Expression& expression = *node.expression;
    if (expression.kind == Kind::kConstant) {
      return Operand{expression.type, 0, &node.null, &node.integer, &node.real, &node.bytes};
    }
    if (expression.kind == Kind::kInput) {
      WINNOW_ASSIGN(const Batch* batch, inputs_->Get(expression.input));
      return OperandOf(*batch);
    }
    WINNOW_TRY(inputs_->CheckStop());
    Slot& slot = SlotAt(level);
    slot.out.Reset(expression.type, skipped.size());
    WINNOW_TRY(Compute(node, skipped, slot, level + 1));
    return OperandOf(slot.out);
  }

  Result<void> Compute(Node& node, const Skipped& skipped, Slot& slot, std::size_t free) {
    if (node.kernel) return Strict(node, skipped, slot, free);
    slot.settled = skipped;
    if (node.expression->kind != Kind::kCall) return Connective(node, slot, free);
    const Function::Form form = node.expression->function->form;
    if (form == Function::Form::kIsNull) return IsNull(node, slot, free);
    std::fill(slot.out.nulls.begin(), slot.out.nulls.end(), 1);
    slot.others.resize(skipped.size());
    return form == Function::Form::kCase ? Case(node, slot, free) : Coalesce(node, slot, free);
  }

  Result<void> Strict(Node& node, const Skipped& skipped, Slot& slot, std::size_t free) {
    slot.out.nulls = skipped;
    slot.operands.clear();
    for (Node& child : node.children) {
      WINNOW_ASSIGN(const Operand operand, Evaluate(child, skipped, free));
      if (child.kernel || !child.children.empty()) ++free;
      if (!node.is_lenient) AddNulls(operand, slot.out);
      slot.operands.push_back(operand);
    }
    return node.kernel->Run(slot.operands, slot.out);
  }

  // AND and OR. A row is settled by the first term that is false, or true.
  Result<void> Connective(Node& node, Slot& slot, std::size_t free) {
    const bool decisive = node.expression->kind == Kind::kOr;
    const std::size_t rows = slot.out.size();
    std::uint8_t* settled = slot.settled.data();
    for (Node& child : node.children) {
      if (AllSkipped(slot.settled)) break;
      WINNOW_ASSIGN(const Operand term, Evaluate(child, slot.settled, free));
      AddNulls(term, slot.out);
      for (std::size_t row = 0; row < rows; ++row) {
        const bool decides = (term.integer(row) != 0) == decisive;
        settled[row] |= static_cast<std::uint8_t>(decides & (term.null(row) == 0));
      }
    }
    std::uint8_t* nulls = slot.out.nulls.data();
    std::int64_t* values = slot.out.integers.data();
    for (std::size_t row = 0; row < rows; ++row) {
      nulls[row] &= static_cast<std::uint8_t>(settled[row] ^ 1);
      values[row] = (settled[row] != 0) == decisive;
    }
    return {};
  }

  Result<void> IsNull(Node& node, Slot& slot, std::size_t free) {
    WINNOW_ASSIGN(const Operand value, Evaluate(node.children[0], slot.settled, free));
    for (std::size_t row = 0; row < slot.out.size(); ++row) {
      slot.out.integers[row] = value.null(row);
    }
    return {};
  }

  Result<void> Case(Node& node, Slot& slot, std::size_t free) {
    for (std::size_t arm = 0; arm < node.children.size() && !AllSkipped(slot.settled); arm += 2) {
      if (arm + 1 == node.children.size())
        return Take(node.children[arm], slot.settled, slot, free);
      WINNOW_ASSIGN(const Operand when, Evaluate(node.children[arm], slot.settled, free));
      for (std::size_t row = 0; row < slot.out.size(); ++row) {
        const bool holds = when.null(row) == 0 && when.integer(row) != 0;
        slot.others[row] = slot.settled[row] != 0 || !holds;
        slot.settled[row] |= static_cast<std::uint8_t>(holds);
      }
      WINNOW_TRY(Take(node.children[arm + 1], slot.others, slot, free));
    }
    return {};
  }

  Result<void> Coalesce(Node& node, Slot& slot, std::size_t free) {
    for (Node& child : node.children) {
      WINNOW_TRY(Take(child, slot.settled, slot, free));
      for (std::size_t row = 0; row < slot.out.size(); ++row) {
        slot.settled[row] |= static_cast<std::uint8_t>(slot.out.nulls[row] ^ 1);
      }
    }
    return {};
  }

  // Gives the rows that are not skipped the value of `branch`.
  Result<void> Take(Node& branch, const Skipped& skipped, Slot& slot, std::size_t free) {
    if (AllSkipped(skipped)) return {};
    WINNOW_ASSIGN(const Operand value, Evaluate(branch, skipped, free));
    CopyRows(value, skipped, slot.out);
    return {};
  }

  Node root_;
  std::vector<std::unique_ptr<Slot>> slots_;
  Skipped none_;
  Inputs* inputs_ = nullptr;
};

Evaluator::Evaluator(const Expression& expression)
    : program_(std::make_unique<Program>(expression)) {}
Evaluator::Evaluator(Evaluator&&) noexcept = default;
Evaluator& Evaluator::operator=(Evaluator&&) noexcept = default;
Evaluator::~Evaluator() = default;

Result<const Batch*> Evaluator::Evaluate(Inputs& inputs) { return program_->Run(inputs); }

}  // namespace winnow
