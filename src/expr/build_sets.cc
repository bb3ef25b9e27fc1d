// ANY(set) and ALL(set).
#include <algorithm>

#include "expr/binding.h"
#include "expr/comparison.h"
#include "expr/set_members.h"

namespace winnow::build {
namespace {

// From test(arguments, row, members), which never sees an empty set.
template <class Test>
std::unique_ptr<Kernel> SetKernel(Test test) {
  return RowKernel([passes = std::move(test)](Operands in, std::size_t row, Batch& out) {
    const SetMembers members(in[0].bytes(row));
    out.integers[row] = !members.empty() && passes(in, row, members);
  });
}

template <Quantifier kQuantifier>
bool InRange(const SetMembers& members, long double low, long double high) {
  if constexpr (kQuantifier == Quantifier::kAll)
    return members.front() >= low && members.back() <= high;
  std::size_t first = 0;
  for (std::size_t end = members.size(); first < end;) {
    const std::size_t middle = (first + end) / 2;
    if (members[middle] < low) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  return first < members.size() && members[first] <= high;
}

template <Quantifier kQuantifier>
std::unique_ptr<Kernel> MakeBetween(const Expression& /*call*/) {
  return SetKernel([](Operands in, std::size_t row, const SetMembers& members) {
    return InRange<kQuantifier>(members, in[1].exact(row), in[2].exact(row));
  });
}

template <Quantifier kQuantifier>
std::unique_ptr<Kernel> MakeCompare(const Expression& call) {
  const Comparison comparison = call.comparison;
  const bool is_below = comparison == Comparison::kLess || comparison == Comparison::kLessEqual;
  const bool least_decides = is_below == (kQuantifier == Quantifier::kAny);
  return SetKernel([=](Operands in, std::size_t row, const SetMembers& members) {
    const long double value = in[1].exact(row);
    if (comparison == Comparison::kEqual) return InRange<kQuantifier>(members, value, value);
    return Holds<long double>(comparison, least_decides ? members.front() : members.back(), value);
  });
}

template <Quantifier kQuantifier>
std::unique_ptr<Kernel> MakeIn(const Expression& call) {
  std::vector<std::int64_t> sorted;
  for (const Expression& item : std::span(call.arguments).subspan(1)) {
    sorted.push_back(item.constant.integer());
  }
  std::sort(sorted.begin(), sorted.end());
  return SetKernel([list = std::move(sorted)](Operands, std::size_t, const SetMembers& members) {
    for (std::size_t i = 0; i < members.size(); ++i) {
      const bool listed = std::binary_search(list.begin(), list.end(), members[i]);
      if (listed == (kQuantifier == Quantifier::kAny)) return listed;
    }
    return kQuantifier == Quantifier::kAll;
  });
}

struct Tests {
  Function compare;
  Function between;
  Function in;
};

template <Quantifier kQuantifier>
constexpr Tests TestsNamed(std::string_view name) {
  return {
      {.name = name, .result = Type::kBool, .make_kernel = MakeCompare<kQuantifier>},
      {.name = name, .result = Type::kBool, .make_kernel = MakeBetween<kQuantifier>},
      {.name = name, .result = Type::kBool, .make_kernel = MakeIn<kQuantifier>, .operands_max = 1}};
}

constexpr Tests kAnyTests = TestsNamed<Quantifier::kAny>("any");
constexpr Tests kAllTests = TestsNamed<Quantifier::kAll>("all");

// Some member fails a test if not all pass it, and all fail it if none passes.
const Tests& TestsFor(Quantifier quantifier, bool negated) {
  return (quantifier == Quantifier::kAny) != negated ? kAnyTests : kAllTests;
}

Result<Expression> AsMember(Expression value) {
  Result<Expression> number = Convert(std::move(value), Parameter::kNumber);
  if (!number) return FailWithin(number.error(), "cannot compare with the members of a set");
  return number;
}

// `call` has the set as its first argument.
Result<Expression> FinishTest(Expression call, bool negated) {
  const Type type = call.arguments[0].type;
  if (type != Type::kIntSet && type != Type::kNull) {
    return Fail(ErrorCode::kInvalidInput, "ANY() and ALL() take an integer set, not {}",
                NameOf(type));
  }
  WINNOW_ASSIGN(call, Finish(std::move(call)));
  if (negated) return Not(std::move(call));
  return call;
}

}  // namespace

bool IsMemberLookup(const Expression& term) {
  return term.function == &kAnyTests.in ||
         (term.function == &kAnyTests.compare && term.comparison == Comparison::kEqual);
}

Result<Expression> CompareMembers(Quantifier quantifier, Comparison comparison, Expression set,
                                  Expression value) {
  const bool negated = comparison == Comparison::kNotEqual;
  WINNOW_ASSIGN(value, AsMember(std::move(value)));
  Expression call =
      CallOf(TestsFor(quantifier, negated).compare, List(std::move(set), std::move(value)));
  call.comparison = negated ? Comparison::kEqual : comparison;
  return FinishTest(std::move(call), negated);
}

Result<Expression> MembersBetween(Quantifier quantifier, bool negated, Expression set,
                                  Expression low, Expression high) {
  WINNOW_ASSIGN(low, AsMember(std::move(low)));
  WINNOW_ASSIGN(high, AsMember(std::move(high)));
  return FinishTest(CallOf(TestsFor(quantifier, negated).between,
                           List(std::move(set), std::move(low), std::move(high))),
                    negated);
}

Result<Expression> MembersIn(Quantifier quantifier, bool negated, Expression set,
                             std::vector<Expression> list) {
  const bool has_null = std::erase_if(list, IsNull) != 0;
  std::vector<Expression> arguments = List(std::move(set));
  for (Expression& item : list) {
    WINNOW_ASSIGN(item, AsMember(std::move(item)));
    WINNOW_ASSIGN(const Value value, ConstantValue(item));
    const long double number = ExactNumber(value);
    if (number < -0x1p63L || number >= 0x1p63L) continue;
    const auto member = static_cast<std::int64_t>(number);
    if (member == number) arguments.push_back(Expression::Constant(Value::Int(member)));
  }
  WINNOW_ASSIGN(Expression test,
                FinishTest(CallOf(TestsFor(quantifier, negated).in, std::move(arguments)), false));
  if (has_null) {
    WINNOW_ASSIGN(test, Or(List(std::move(test), Expression())));
  }
  if (negated) return Not(std::move(test));
  return test;
}

}  // namespace winnow::build
