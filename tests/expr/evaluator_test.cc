#include <cmath>
#include <functional>
#include <limits>
#include <optional>

#include "base/random.h"
#include "expr/expressions.h"
#include "expr/functions.h"

namespace winnow::expressions {
namespace {

using build::Call;
constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();

// An expression of integers, and its plain twin, which works row by row and throws on overflow.
using Cell = std::optional<std::int64_t>;
struct Twins {
  Expression built;
  std::function<Cell(const std::vector<Cell>&)> plain;
};

Value ValueOf(Cell cell) { return cell ? Value::Int(*cell) : Value(); }

Cell RandomCell(Random& random) {
  const std::uint64_t pick = random.Below(40);
  if (pick < 5) return std::nullopt;
  return pick == 5 ? kLargest : pick == 6 ? -kLargest - 1 : static_cast<std::int64_t>(pick % 7) - 2;
}

Cell Arithmetic(std::string_view name, Cell a, Cell b) {
  if (!a || !b || ((name == "div" || name == "%") && *b == 0)) return std::nullopt;
  const __int128 x = *a;
  const __int128 result = name == "+"     ? x + *b
                          : name == "-"   ? x - *b
                          : name == "*"   ? x * *b
                          : name == "div" ? x / *b
                                          : x % *b;
  if (result != static_cast<std::int64_t>(result)) throw std::overflow_error("overflow");
  return static_cast<std::int64_t>(result);
}

Cell Compared(Comparison comparison, Cell a, Cell b) {
  return a && b ? Cell(Satisfies(comparison, (*a > *b) - (*a < *b))) : Cell();
}

// AND, or with `decisive` OR.
Cell Connected(bool decisive, Cell a, const std::function<Cell()>& second) {
  if (a && (*a != 0) == decisive) return decisive;
  const Cell b = second();
  if (b && (*b != 0) == decisive) return decisive;
  return a && b ? Cell(!decisive) : Cell();
}

Twins RandomLeaf(Random& random) {
  if (const std::size_t input = random.Below(5); input < 3) {
    return {Expression::Input(input, Type::kInt), [=](const auto& row) { return row[input]; }};
  }
  const Cell cell = RandomCell(random);
  return {Expression::Constant(ValueOf(cell)), [=](const auto&) { return cell; }};
}

Twins RandomTree(Random& random, int depth) {
  if (depth == 0 || random.Below(6) == 0) return RandomLeaf(random);
  const Twins a = RandomTree(random, depth - 1);
  const Twins b = RandomTree(random, depth - 1);
  const Twins c = RandomLeaf(random);
  const Comparison comparison = kComparisons[random.Below(2) * random.Below(6)];
  const std::string_view name = std::array{"+", "-", "*", "div", "%"}[random.Below(5)];
  const auto f = a.plain;
  const auto g = b.plain;
  const auto h = c.plain;
  using Row = const std::vector<Cell>&;
  switch (random.Below(9)) {
    case 0:
      return {Must(Call(name, {a.built, b.built})),
              [=](Row row) { return Arithmetic(name, f(row), g(row)); }};
    case 1:
      return {Must(build::Compare(comparison, a.built, b.built)),
              [=](Row row) { return Compared(comparison, f(row), g(row)); }};
    case 2:
      return {Must(build::And({a.built, b.built})),
              [=](Row row) { return Connected(false, f(row), [&] { return g(row); }); }};
    case 3:
      return {Must(build::Or({a.built, b.built})),
              [=](Row row) { return Connected(true, f(row), [&] { return g(row); }); }};
    case 4:
      return {Must(build::Not(a.built)),
              [=](Row row) { return Compared(Comparison::kEqual, f(row), 0); }};
    case 5:
      return {Must(Call("if", {a.built, b.built, c.built})),
              [=](Row row) { return f(row).value_or(0) != 0 ? g(row) : h(row); }};
    case 6:
      return {Must(Call("coalesce", {a.built, b.built})),
              [=](Row row) { return f(row) ? f(row) : g(row); }};
    case 7:
      return {Must(Call("is null", {a.built})), [=](Row row) { return Cell(!f(row)); }};
    default:
      return {Must(build::In(a.built, {Int(1), c.built})), [=](Row row) {
                return Connected(true, Compared(Comparison::kEqual, f(row), 1),
                                 [&] { return Compared(Comparison::kEqual, f(row), h(row)); });
              }};
  }
}

TEST(Evaluator, AgreesWithItsPlainTwinOnRandomTrees) {
  std::size_t checked = 0;
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    Random random(seed);
    const Twins tree = RandomTree(random, 4);
    Evaluator evaluator(tree.built);
    for (const int tries : {9, 0, 40, 1}) {
      std::array<Values, 3> columns;
      std::vector<Cell> expected;
      for (int i = 0; i < tries; ++i) {
        const std::vector<Cell> row = {RandomCell(random), RandomCell(random), RandomCell(random)};
        try {
          expected.push_back(tree.plain(row));
        } catch (const std::overflow_error&) {
          continue;  // The rows that are left may still overflow in branches that they do not take.
        }
        for (std::size_t c = 0; c < 3; ++c) columns[c].push_back(ValueOf(row[c]));
      }
      Rows rows;
      for (const Values& column : columns) rows.Add(Type::kInt, column);
      const Result<const Batch*> batch = evaluator.Evaluate(rows);
      ASSERT_TRUE(batch) << "seed " << seed << ": " << batch.error().message;
      ASSERT_EQ((*batch)->size(), expected.size());
      for (std::size_t i = 0; i < expected.size(); ++i, ++checked) {
        const Value value = (*batch)->Get(i);
        ASSERT_EQ(value.is_null() ? Cell() : value.integer(), expected[i]) << "seed " << seed;
      }
    }
  }
  EXPECT_GT(checked, 40'000U);
}

TEST(Evaluator, OnlyABranchThatIsTakenCanFail) {
  Rows rows;
  const Expression n = rows.Add(Type::kInt, {Value::Int(0), Value::Int(1)});
  const Expression risky = Must(Call("+", {n, Int(kLargest)}));
  const Expression doomed = Must(Call("+", {Int(1), Int(kLargest)}));
  const Expression never = Must(Call("is null", {n}));
  EXPECT_EQ(rows.Show(risky), "integer overflow in operator +");
  EXPECT_EQ(rows.Show(Call("if", {n, Int(5), risky})), "9223372036854775807 5");
  EXPECT_EQ(rows.Show(Call("if", {never, doomed, n})), "0 1");
  EXPECT_EQ(rows.Show(Call("if", {n, doomed, n})), "integer overflow in operator +");
  EXPECT_EQ(rows.Show(build::Or({n, risky})), "1 1");
  EXPECT_EQ(rows.Show(build::And({n, risky})), "integer overflow in operator +");
}

TEST(Evaluator, ABareInputIsItsOwnBatch) {
  Rows rows;
  const Expression input = rows.Add(Type::kInt, {Value::Int(1)});
  EXPECT_EQ(Must(Evaluator(input).Evaluate(rows)), Must(rows.Get(0)));
}

TEST(Evaluator, StringsOutliveTheSlotsThatMadeThem) {
  Rows rows;
  const Expression s = rows.Add(Type::kString, {Value::String("a.B"), Value::String("C.d"), {}});
  const Expression head =
      Must(Call("substring_index", {Must(Call("upper", {s})), Text("."), Int(1)}));
  const Expression chosen =
      Must(build::Case(head, {Text("A"), Must(Call("lower", {s})), Text("C"), head, Int(7)}));
  EXPECT_EQ(rows.Show(Call("concat", {chosen, Text("/"), chosen})), "a.b/a.b C/C 7/7");
}

TEST(Evaluator, RandomNumbersDependOnTheKeyAndTheSeed) {
  Values keys;
  for (int i = 0; i < 1000; ++i) keys.push_back(Value::Int(i));
  Rows rows;
  const Expression key = rows.Add(Type::kInt, keys);
  const Values drawn = Must(rows.Run(Must(build::RandomOf(key, 1))));
  double sum = 0;
  for (const Value& value : drawn) {
    EXPECT_TRUE(value.real() >= 0 && value.real() < 1);
    sum += value.real();
  }
  EXPECT_NEAR(sum, 500, 40);
  EXPECT_EQ(Must(build::RandomOf(Int(7), 1)).constant.real(), drawn[7].real());
  EXPECT_NE(Must(build::RandomOf(Int(7), 2)).constant.real(), drawn[7].real());
}

TEST(Evaluator, TreesAreBounded) {
  Rows rows;
  const Expression n = rows.Add(Type::kInt, {Value::Int(1)});
  Expression sum = n;
  for (std::size_t i = 0; i < build::kDepthMax; ++i) {
    sum = Must(Call("+", build::List(std::move(sum), n)));
  }
  EXPECT_EQ(rows.Show(sum), "401");
  EXPECT_TRUE(Fails(Call("+", {sum, n}), ErrorCode::kInvalidInput, "limit of 400"));

  Result<Expression> doubling = n;
  for (int i = 0; i < 40 && doubling; ++i) doubling = build::Between(*doubling, n, n);
  EXPECT_TRUE(Fails(doubling, ErrorCode::kInvalidInput, "limit is 4096 parts"));
}

// Whatever a function is given, it refuses, fails, or gives finite values of its stated type.
TEST(Evaluator, EveryFunctionCopesWithEveryType) {
  const Values samples = {{},
                          Value::Bool(true),
                          Value::Int(0),
                          Value::Int(-1),
                          Value::Int(kLargest),
                          Value::Int(-kLargest - 1),
                          Value::Float(3e38F),
                          Value::Float(-0.5F),
                          Value::Double(-1.7e308),
                          Value::Double(1e-310),
                          Value::String(""),
                          Value::String("2"),
                          Value::String("%\xff"),
                          Json("null").constant,
                          Json("-1e308").constant,
                          Json("[1,\"a\",{}]").constant,
                          Json("\"7\"").constant,
                          Value::IntSet({}),
                          Value::IntSet({1, 2}),
                          Value::Vector(std::array{1.0F})};
  Random random(2);
  for (const Function* function : AllFunctions()) {
    ASSERT_EQ(FindFunction(function->name), function);
    for (int round = 0; round < 200; ++round) {
      Rows rows;
      rows.Add(Type::kInt, {{}, {}});
      std::vector<Expression> arguments(function->arguments_min + random.Below(2));
      for (Expression& argument : arguments) {
        const Value& value = samples[random.Below(samples.size())];
        argument = random.Below(2) == 0 ? Expression::Constant(value)
                                        : rows.Add(value.type(), {value, {}});
      }
      const Result<Expression> call = Call(function->name, arguments);
      if (!call) continue;
      for (const Value& value : rows.Run(*call).value_or(Values())) {
        if (HoldingOf(value.type()) != Holding::kReal) continue;
        ASSERT_TRUE(std::isfinite(value.real())) << function->name;
        if (value.type() != Type::kFloat) continue;
        ASSERT_EQ(static_cast<float>(value.real()), value.real()) << function->name;
      }
    }
  }
}

}  // namespace
}  // namespace winnow::expressions
