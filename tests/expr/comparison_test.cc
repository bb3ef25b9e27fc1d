#include <algorithm>
#include <cmath>
#include <limits>

#include "base/random.h"
#include "expr/expressions.h"
#include "expr/format.h"

namespace winnow::expressions {
namespace {

using build::Quantifier;
using enum Comparison;
using Kind = Expression::Kind;
constexpr Collation kCaseless = Collation::kIgnoreCase;

Values EdgeNumbers(Type type) {
  using Limits = std::numeric_limits<std::int64_t>;
  constexpr std::int64_t kBig = std::int64_t{1} << 53;
  Values values;
  if (type == Type::kBool) values = {Value::Bool(false), Value::Bool(true)};
  for (const std::int64_t n : std::vector<std::int64_t>{
           Limits::min(), -kBig - 1, -3, -2, 0, 1, 2, 3, 16777217, kBig, kBig + 1, Limits::max()}) {
    if (type == Type::kInt) values.push_back(Value::Int(n));
  }
  for (const double x :
       {-1e300, -0x1p63, -0x1p53, -2.5, -0.5, -0.0, 1e-60, 0.5, 1.0, 2.0, 2.5, 19.45, 0x1p24,
        0x1p53, 0x1p63, double{std::numeric_limits<float>::max()}, 1e300}) {
    if (type == Type::kDouble) values.push_back(Value::Double(x));
    if (type == Type::kFloat && std::abs(x) < 1e300) {
      values.push_back(Value::Float(static_cast<float>(x)));
    }
  }
  return values;
}

long double Exact(const Value& value) {
  return value.type() <= Type::kInt ? static_cast<long double>(value.integer()) : value.real();
}

Values Expected(const Values& column, Comparison comparison, long double other) {
  Values answers;
  for (const Value& value : column) {
    const int order = (Exact(value) > other) - (Exact(value) < other);
    answers.push_back(value.is_null() ? Value() : Value::Bool(Satisfies(comparison, order)));
  }
  return answers;
}

void CheckAgainstNumber(Type type, const Value& number) {
  SCOPED_TRACE(fmt::format("{} and {} {}", NameOf(type), NameOf(number.type()), ToText(number)));
  Values column = EdgeNumbers(type);
  column.emplace_back();
  Rows rows;
  const Expression input = rows.Add(type, column);
  const Expression repeated = rows.Add(number.type(), Values(column.size(), number));
  const Expression constant = Expression::Constant(number);
  const bool rounds = type == Type::kFloat && std::abs(Exact(number)) < 1e39;
  const long double meant = rounds ? static_cast<float>(Exact(number)) : Exact(number);
  for (const Comparison comparison : kComparisons) {
    const Expression compare = Must(build::Compare(comparison, input, constant));
    ASSERT_EQ(compare.kind, Kind::kCompare);
    EXPECT_EQ(compare.arguments[0].kind, Kind::kInput);
    EXPECT_EQ(compare.arguments[1].constant.type(), type);
    EXPECT_TRUE(Must(rows.Run(compare)) == Expected(column, comparison, meant));
    EXPECT_TRUE(Must(rows.Run(Must(build::Compare(comparison, input, repeated)))) ==
                Expected(column, comparison, Exact(number)));
  }
  EXPECT_TRUE(Must(rows.Run(Must(build::Compare(kLess, constant, input)))) ==
              Expected(column, kGreater, meant));
  EXPECT_TRUE(Must(rows.Run(Must(build::In(input, {constant, constant})))) ==
              Expected(column, kEqual, meant));
}

TEST(Comparison, NumbersCompareExactlyAndConstantsTakeTheInputsType) {
  constexpr std::array kTypes = {Type::kBool, Type::kInt, Type::kFloat, Type::kDouble};
  for (const Type type : kTypes) {
    for (const Type other : kTypes) {
      for (const Value& number : EdgeNumbers(other)) CheckAgainstNumber(type, number);
    }
  }
}

TEST(Comparison, ConvertsQuotedNumbersAndRefusesOtherMixtures) {
  Rows rows;
  const Expression price = rows.Add(Type::kFloat, {Value::Float(19.45F), Value::Float(2), {}});
  const Expression name = Expression::Input(1, Type::kString);
  EXPECT_EQ(rows.Show(build::Compare(kEqual, price, Real(19.45))), "1 0 NULL");
  EXPECT_EQ(rows.Show(build::Compare(kEqual, Text("19.45"), price)), "1 0 NULL");
  EXPECT_EQ(rows.Show(build::Compare(kEqual, price, {})), "NULL NULL NULL");
  EXPECT_EQ(rows.Show(build::In(price, {Text("2"), {}})), "NULL 1 NULL");
  EXPECT_EQ(rows.Show(build::In(Int(2), {price, Int(3)})), "0 1 NULL");
  EXPECT_EQ(rows.Show(build::Between(price, Int(3), Real(19.45))), "1 0 NULL");
  EXPECT_EQ(rows.Show(build::Compare(kEqual, price, Text("2x"))), "'2x' is not a number");
  EXPECT_EQ(rows.Show(build::Compare(kEqual, name, Int(1))), "cannot compare string with integer");
  EXPECT_EQ(rows.Show(build::In(name, {Int(1)})), "cannot compare string with integer");
  EXPECT_EQ(Describe(build::In(Text("1.0"), {Text("1"), Int(1)})), "bool 1");
  const Expression vector = Expression::Input(1, Type::kVector);
  EXPECT_EQ(rows.Show(build::Compare(kLess, vector, vector)), "cannot compare vector with vector");
}

std::string RandomWord(Random& random) {
  constexpr std::string_view kLetters = "aAbZ_1\xc3";
  std::string word(random.Below(4), ' ');
  for (char& letter : word) letter = kLetters[random.Below(kLetters.size())];
  return word;
}

TEST(Comparison, StringsFollowTheirCollation) {
  Random random(1);
  Values words;
  for (int i = 0; i < 100; ++i) words.push_back(Value::String(RandomWord(random)));
  Rows rows;
  const Expression input = rows.Add(Type::kString, words);
  for (int round = 0; round < 120; ++round) {
    const Collation collation = round % 2 == 0 ? Collation::kBinary : kCaseless;
    const auto key = [&](std::string_view text) {
      std::string folded(text);
      for (char& letter : folded) {
        if (collation == kCaseless && letter >= 'A' && letter <= 'Z') letter += 32;
      }
      return folded;
    };
    const std::string a = RandomWord(random);
    const std::string b = RandomWord(random);
    const Comparison comparison = kComparisons[random.Below(6)];
    const Values compared =
        Must(rows.Run(Must(build::Compare(comparison, input, Text(a), collation))));
    const Values listed = Must(rows.Run(Must(build::In(input, {Text(a), Text(b)}, collation))));
    const Values keys = Must(rows.Run(Must(build::OrderKey(input, collation))));
    for (std::size_t i = 0; i < words.size(); ++i) {
      const std::string word = key(words[i].bytes());
      ASSERT_EQ(compared[i].integer(), Satisfies(comparison, word.compare(key(a))));
      ASSERT_EQ(listed[i].integer(), word == key(a) || word == key(b));
      ASSERT_EQ(keys[i].bytes(), word);
    }
  }
}

TEST(Comparison, AChainOfEqualitiesBecomesOneIn) {
  Rows rows;
  const Expression n = rows.Add(Type::kInt, {Value::Int(0), Value::Int(7), Value::Int(9998), {}});
  const Expression s = rows.Add(Type::kString, Values(4, Value::String("K42")));
  const Expression m = rows.Add(Type::kIntSet, Values(4, Value::IntSet({1, 43})));
  std::vector<Expression> numbers;
  std::vector<Expression> strings;
  std::vector<Expression> members;
  for (int i = 0; i < 10'000; i += 2) {
    numbers.push_back(Must(build::Compare(kEqual, n, Int(i))));
    strings.push_back(Must(build::Compare(kEqual, s, Text(fmt::format("k{}", i)), kCaseless)));
    members.push_back(Must(build::Compare(kEqual, m, Int(i))));
  }
  EXPECT_EQ(Must(build::Or(numbers)).kind, Kind::kIn);
  EXPECT_EQ(rows.Show(build::Or(numbers)), "1 0 1 NULL");
  EXPECT_EQ(Must(build::Or(strings)).kind, Kind::kCall);
  EXPECT_EQ(rows.Show(build::Or(strings)), "1 1 1 1");
  EXPECT_EQ(Must(build::Or(members)).kind, Kind::kCall);
  EXPECT_EQ(rows.Show(build::Or(members)), "0 0 0 0");
}

TEST(Comparison, SetsAreTestedMemberByMember) {
  Values sets;
  for (int bits = 0; bits < 16; ++bits) {
    std::vector<std::int64_t> members;
    for (int i = 0; i < 4; ++i) {
      if ((bits >> i & 1) != 0) members.push_back(i);
    }
    sets.push_back(Value::IntSet(members));
  }
  Rows rows;
  const Expression set = rows.Add(Type::kIntSet, sets);
  for (const Quantifier quantifier : {Quantifier::kAny, Quantifier::kAll}) {
    const auto check = [&](Result<Expression> built, bool negated, const auto& test) {
      const Values answers = Must(rows.Run(Must(std::move(built))));
      for (std::size_t i = 0; i < sets.size(); ++i) {
        const auto members = Unpack<std::int64_t>(sets[i].bytes());
        const auto passes = [&](std::int64_t m) { return test(static_cast<double>(m)) != negated; };
        const bool expected = members.empty() ? negated
                              : quantifier == Quantifier::kAny
                                  ? std::ranges::any_of(members, passes)
                                  : std::ranges::all_of(members, passes);
        EXPECT_EQ(answers[i].integer(), expected) << ToText(sets[i]);
      }
    };
    for (const double x : {-1.0, 0.0, 1.0, 1.5, 3.0, 4.0}) {
      for (const Comparison comparison : kComparisons) {
        const bool negated = comparison == kNotEqual;
        check(build::CompareMembers(quantifier, comparison, set, Real(x)), negated, [&](double m) {
          return Satisfies(negated ? kEqual : comparison, (m > x) - (m < x));
        });
      }
      for (const bool negated : {false, true}) {
        check(build::MembersIn(quantifier, negated, set, {Int(2), Real(x)}), negated,
              [&](double m) { return m == x || m == 2; });
        check(build::MembersBetween(quantifier, negated, set, Real(x), Int(2)), negated,
              [&](double m) { return m >= x && m <= 2; });
      }
    }
  }
}

TEST(Comparison, ABareSetMeansAnyMember) {
  Rows rows;
  const Expression set =
      rows.Add(Type::kIntSet, {Value::IntSet({1, 5}), Value::IntSet({3}), Value::IntSet({}), {}});
  EXPECT_EQ(rows.Show(build::Compare(kEqual, set, Int(5))), "1 0 0 NULL");
  EXPECT_EQ(rows.Show(build::Compare(kNotEqual, set, Int(5))), "0 1 1 NULL");
  EXPECT_EQ(rows.Show(build::Compare(kLess, Int(4), set)), "1 0 0 NULL");
  EXPECT_EQ(rows.Show(build::In(set, {Int(3), Text("9")})), "0 1 0 NULL");
  EXPECT_EQ(rows.Show(build::Between(set, Int(2), Int(4))), "0 1 0 NULL");
  EXPECT_EQ(rows.Show(build::CompareMembers(Quantifier::kAll, kEqual, Int(1), Int(1))),
            "ANY() and ALL() take an integer set, not integer");
}

}  // namespace
}  // namespace winnow::expressions
