#include "expr/comparison.h"

#include <algorithm>
#include <limits>

#include "expr/collation.h"
#include "expr/json.h"

namespace winnow {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64,
              "integers and doubles are compared as long doubles, which must hold both");

template <Comparison kComparison, class T>
void CompareAll(Operands in, const T* Operand::* values, Batch& out) {
  std::int64_t* results = out.integers.data();
  ForPairs(in[0], in[1], values, out.size(), [results](std::size_t row, T left, T right) {
    results[row] = Holds(kComparison, left, right);
  });
}

template <class T>
std::unique_ptr<Kernel> CompareAlike(Comparison comparison, const T* Operand::* values) {
  return BatchKernel([=](Operands in, Batch& out) {
    switch (comparison) {
      case Comparison::kEqual:
        return CompareAll<Comparison::kEqual>(in, values, out);
      case Comparison::kNotEqual:
        return CompareAll<Comparison::kNotEqual>(in, values, out);
      case Comparison::kLess:
        return CompareAll<Comparison::kLess>(in, values, out);
      case Comparison::kLessEqual:
        return CompareAll<Comparison::kLessEqual>(in, values, out);
      case Comparison::kGreater:
        return CompareAll<Comparison::kGreater>(in, values, out);
      case Comparison::kGreaterEqual:
        return CompareAll<Comparison::kGreaterEqual>(in, values, out);
    }
  });
}

std::unique_ptr<Kernel> CompareTexts(Comparison comparison, Collation collation) {
  const bool for_equality = comparison <= Comparison::kNotEqual;
  return RowKernel([=](Operands in, std::size_t row, Batch& out) {
    const std::string_view left = in[0].bytes(row);
    const std::string_view right = in[1].bytes(row);
    const bool plainly_unequal = for_equality && left.size() != right.size();
    const int order = plainly_unequal ? 1 : CompareStrings(left, right, collation);
    out.integers[row] = Holds(comparison, order, 0);
  });
}

// One side of a comparison with JSON.
struct Dynamic {
  JsonKind kind;
  long double number = 0;
  std::string_view text = {};
};

Dynamic DynamicAt(const Operand& operand, std::size_t row, std::string& scratch) {
  if (operand.type == Type::kString) return {JsonKind::kString, 0, operand.bytes(row)};
  if (operand.type != Type::kJson) return {JsonKind::kNumber, operand.exact(row)};
  const std::string_view json = operand.bytes(row);
  const JsonKind kind = KindOfJson(json);
  if (kind == JsonKind::kNumber) return {kind, JsonNumber(json)};
  return {kind, 0, kind == JsonKind::kString ? JsonString(json, scratch) : json};
}

std::unique_ptr<Kernel> CompareJson(Comparison comparison, Collation collation) {
  return RowKernel([=, left_scratch = std::string(), right_scratch = std::string()](
                       Operands in, std::size_t row, Batch& out) mutable {
    const Dynamic left = DynamicAt(in[0], row, left_scratch);
    const Dynamic right = DynamicAt(in[1], row, right_scratch);
    if (left.kind == JsonKind::kNull || right.kind == JsonKind::kNull) {
      out.nulls[row] = 1;
    } else if (left.kind != right.kind) {
      out.integers[row] = comparison == Comparison::kNotEqual;
    } else if (left.kind == JsonKind::kNumber) {
      out.integers[row] = Holds(comparison, left.number, right.number);
    } else if (left.kind == JsonKind::kString) {
      out.integers[row] = Holds(comparison, CompareStrings(left.text, right.text, collation), 0);
    } else {
      out.integers[row] =
          left.text == right.text ? Holds(comparison, 0, 0) : comparison == Comparison::kNotEqual;
    }
  });
}

// The numbers in the list of an IN, as far as a T can equal them.
template <class T>
class NumberList {
 public:
  explicit NumberList(const Expression& in) {
    for (const Expression& item : std::span(in.arguments).subspan(1)) {
      if (HoldingOf(item.type) == Holding::kBytes) continue;
      const long double number = ExactNumber(item.constant);
      const bool in_range =
          number >= std::numeric_limits<T>::lowest() && number <= std::numeric_limits<T>::max();
      if (in_range && static_cast<T>(number) == number) sorted_.push_back(static_cast<T>(number));
    }
    std::sort(sorted_.begin(), sorted_.end());
  }

  // Without a branch that depends on the data, since it would seldom be predicted.
  [[nodiscard]] bool Contains(T number) const {
    if (sorted_.empty()) return false;
    const T* first = sorted_.data();
    for (std::size_t left = sorted_.size(); left > 1; left -= left / 2) {
      first += first[left / 2] <= number ? left / 2 : 0;
    }
    return *first == number;
  }

 private:
  std::vector<T> sorted_;
};

class StringList {
 public:
  explicit StringList(const Expression& in) : less_{in.collation} {
    for (const Expression& item : std::span(in.arguments).subspan(1)) {
      if (item.type == Type::kString) sorted_.push_back(item.constant.bytes());
    }
    std::sort(sorted_.begin(), sorted_.end(), less_);
  }

  [[nodiscard]] bool Contains(std::string_view text) const {
    return std::binary_search(sorted_.begin(), sorted_.end(), text, less_);
  }

 private:
  // By length first, which spares most comparisons of bytes.
  struct Less {
    Collation collation;
    bool operator()(std::string_view left, std::string_view right) const {
      if (left.size() != right.size()) return left.size() < right.size();
      return CompareStrings(left, right, collation) < 0;
    }
  };

  Less less_;
  std::vector<std::string_view> sorted_;
};

std::unique_ptr<Kernel> JsonIn(const Expression& expression) {
  return RowKernel([numbers = NumberList<long double>(expression), strings = StringList(expression),
                    scratch = std::string()](Operands in, std::size_t row, Batch& out) mutable {
    const auto listed = [&](std::string_view json) {
      const JsonKind kind = KindOfJson(json);
      if (kind == JsonKind::kNumber) return numbers.Contains(JsonNumber(json));
      return kind == JsonKind::kString && strings.Contains(JsonString(json, scratch));
    };
    const std::string_view json = in[0].bytes(row);
    bool found = listed(json);
    if (KindOfJson(json) == JsonKind::kArray) {
      for (JsonItems items(json); !found && items.Next();) found = listed(items.value());
    }
    out.integers[row] = found;
    out.nulls[row] = KindOfJson(json) == JsonKind::kNull;
  });
}

template <class List, class T>
std::unique_ptr<Kernel> PlainIn(const Expression& expression, const T* Operand::* values) {
  return RowKernel([list = List(expression), values](Operands in, std::size_t row, Batch& out) {
    out.integers[row] = list.Contains((in[0].*values)[row & in[0].row_mask]);
  });
}

}  // namespace

std::unique_ptr<Kernel> MakeCompareKernel(const Expression& expression) {
  const Type left = expression.arguments[0].type;
  const Type right = expression.arguments[1].type;
  const Comparison comparison = expression.comparison;
  if (left == Type::kJson || right == Type::kJson) {
    return CompareJson(comparison, expression.collation);
  }
  if (HoldingOf(left) != HoldingOf(right)) {
    return RowKernel([comparison](Operands in, std::size_t row, Batch& out) {
      out.integers[row] = Holds(comparison, in[0].exact(row), in[1].exact(row));
    });
  }
  if (HoldingOf(left) == Holding::kInteger) return CompareAlike(comparison, &Operand::integers);
  if (HoldingOf(left) == Holding::kReal) return CompareAlike(comparison, &Operand::reals);
  return CompareTexts(comparison, expression.collation);
}

std::unique_ptr<Kernel> MakeInKernel(const Expression& expression) {
  const Type type = expression.arguments[0].type;
  if (type == Type::kJson) return JsonIn(expression);
  if (HoldingOf(type) == Holding::kInteger) {
    return PlainIn<NumberList<std::int64_t>>(expression, &Operand::integers);
  }
  if (HoldingOf(type) == Holding::kReal) {
    return PlainIn<NumberList<double>>(expression, &Operand::reals);
  }
  return PlainIn<StringList>(expression, &Operand::strings);
}

}  // namespace winnow
