#include <ctime>
#include <limits>

#include "base/random.h"
#include "expr/expressions.h"

namespace winnow::expressions {
namespace {

constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t kLeast = std::numeric_limits<std::int64_t>::min();

struct Example {
  std::string_view function;
  std::vector<Expression> arguments;
  std::string_view expected;
  Collation collation = Collation::kBinary;
};

void Check(const std::vector<Example>& examples) {
  for (const Example& example : examples) {
    EXPECT_EQ(Apply(example.function, example.arguments, example.collation), example.expected)
        << example.function;
  }
}

TEST(Functions, Arithmetic) {
  Check({
      {"-", {Int(1), Int(2)}, "integer -1"},
      {"+", {Int(1), Text("2")}, "integer 3"},
      {"+", {Int(1), {}}, "NULL"},
      {"-", {Int(kLeast)}, "integer overflow in operator -"},
      {"*", {Int(kMost), Int(2)}, "integer overflow in operator *"},
      {"abs", {Int(kLeast)}, "integer overflow in ABS()"},
      {"div", {Int(kLeast), Int(-1)}, "integer overflow in DIV()"},
      {"%", {Int(kLeast), Int(-1)}, "integer 0"},
      {"div", {Int(-7), Int(2)}, "integer -3"},
      {"div", {Real(7.5), Int(2)}, "integer 3"},
      {"%", {Real(-7.5), Int(2)}, "double -1.500000"},
      {"/", {Int(7), Int(2)}, "double 3.500000"},
      {"/", {Int(7), Int(0)}, "NULL"},
      {"div", {Int(7), Int(0)}, "NULL"},
      {"%", {Float(7), Int(0)}, "NULL"},
      {"/", {Float(1), Int(3)}, "float 0.33333334"},
      {"*", {Float(2), Real(0.1)}, "float 0.200000"},
      {"*", {Float(2), Real(1e300)}, "double 2e+300"},
      {"*", {Float(3e38F), Int(2)}, "float overflow in operator *"},
      {"+", {Real(1e308), Real(1e308)}, "double overflow in operator +"},
      {"&", {Int(6), Int(3)}, "integer 2"},
      {"|", {Int(6), Int(3)}, "integer 7"},
      {"^", {Int(6), Int(3)}, "integer 5"},
      {"~", {Int(0)}, "integer -1"},
      {"<<", {Int(-1), Int(63)}, "integer -9223372036854775808"},
      {"<<", {Int(1), Int(63)}, "integer overflow in operator <<"},
      {">>", {Int(-8), Int(100)}, "integer -1"},
  });
}

TEST(Functions, Mathematics) {
  Check({
      {"ceil", {Real(-1.5)}, "integer -1"},
      {"FLOOR", {Float(-1.5F)}, "integer -2"},
      {"floor", {Int(kMost)}, "integer 9223372036854775807"},
      {"floor", {Real(0x1p63)}, "9.223372036854776e+18 is out of range for type integer"},
      {"round", {Real(-2.5)}, "integer -3"},
      {"round", {Real(1.256), Int(2)}, "double 1.260000"},
      {"round", {Real(1.5), Int(400)}, "double 1.500000"},
      {"round", {Int(-1250), Int(-2)}, "integer -1300"},
      {"round", {Int(kMost), Int(-1)}, "integer overflow in ROUND()"},
      {"sqrt", {Float(2)}, "float 1.4142135"},
      {"sqrt", {Int(-1)}, "NULL"},
      {"ln", {Int(0)}, "NULL"},
      {"ln", {Int(1)}, "double 0.000000"},
      {"log2", {Int(8)}, "double 3.000000"},
      {"log10", {Int(100)}, "double 2.000000"},
      {"exp", {Int(1000)}, "double overflow in EXP()"},
      {"pow", {Int(2), Int(10)}, "double 1024.000000"},
      {"pow", {Int(0), Int(-1)}, "NULL"},
      {"sin", {Float(1)}, "float 0.84147096"},
      {"cos", {Int(0)}, "double 1.000000"},
      {"atan2", {Float(1), Int(0)}, "float 1.5707964"},
      {"histogram", {Int(-1), Int(100)}, "integer -100"},
      {"histogram", {Int(249), Int(100), Int(50)}, "integer 150"},
      {"histogram", {Float(7.6F), Real(2.5)}, "float 7.500000"},
      {"histogram", {Int(1), Int(0)}, "HISTOGRAM(): the interval must be a constant above zero"},
      {"interval", {Int(5), Int(1), Int(5), Real(5.5)}, "integer 2"},
      {"interval", {Float(0.7F), Real(0.7)}, "integer 1"},
  });
}

TEST(Functions, ChoicesAndCasts) {
  Check({
      {"if", {Int(0), Int(1), Real(2.5)}, "double 2.500000"},
      {"if", {Real(0.1), Int(1), Text("no")}, "string 1"},
      {"if", {Int(1), Set({1}), Int(1)}, "IF(): cannot mix integer set with integer"},
      {"if", {Text("a"), Int(1), Int(1)}, "IF(): expected a condition, not string"},
      {"ifnull", {{}, Int(2)}, "integer 2"},
      {"nullif", {Text("a"), Text("A")}, "string a"},
      {"nullif", {Text("a"), Text("A")}, "NULL", Collation::kIgnoreCase},
      {"in", {Int(2), Int(1), Int(2)}, "bool 1"},
      {"least", {Int(3), Real(1.5), Int(2)}, "double 1.500000"},
      {"max", {Int(kMost), Int(kMost - 1)}, "integer 9223372036854775807"},
      {"min", {Int(1), {}}, "NULL"},
      {"greatest", {Text("a"), Text("B")}, "string a"},
      {"greatest", {Text("a"), Text("B")}, "string B", Collation::kIgnoreCase},
      {"least", {Set({4, 2})}, "integer 2"},
      {"greatest", {Set({4, 2})}, "integer 4"},
      {"greatest", {Set({})}, "NULL"},
      {"length", {Set({4, 2})}, "integer 2"},
      {"bigint", {Real(-1.9)}, "integer -1"},
      {"integer", {Text("9007199254740993")}, "integer 9007199254740993"},
      {"integer", {Text("x")}, "'x' is not a number"},
      {"double", {Set({})}, "DOUBLE(): cannot convert integer set to double"},
      {"float", {Real(1e39)}, "1e+39 is out of range for type float"},
      {"to_string", {Float(19.45F)}, "string 19.450001"},
      {"sint", {Int(4294967295)}, "integer -1"},
      {"uint", {Int(-1)}, "integer 4294967295"},
      {"uint", {Int(4294967296)}, "UINT(): 4294967296 does not fit in 32 bits"},
  });
  EXPECT_EQ(Describe(build::Cast(Text("(2,1)"), Type::kIntSet)), "integer set 1,2");
  EXPECT_EQ(Describe(build::Cast(Text("0.5"), Type::kBool)), "bool 1");
}

TEST(Functions, Strings) {
  Check({
      {"concat", {Text("a"), Int(1), Set({2, 3})}, "string a12,3"},
      {"upper", {Text("az{é")}, "string AZ{é"},
      {"lower", {Text("AZ[É")}, "string az[É"},
      {"length", {Text("é")}, "integer 2"},
      {"substring_index", {Text("a.b.c"), Text("."), Int(2)}, "string a.b"},
      {"substring_index", {Text("a--b--c"), Text("--"), Int(-2)}, "string b--c"},
      {"substring_index", {Text("a.b"), Text("."), Int(kLeast)}, "string a.b"},
      {"substring_index", {Text("a.b"), Text("."), Int(5)}, "string a.b"},
      {"regex", {Text("a Box"), Text("(?i)box?$")}, "bool 1"},
      {"regex", {Text("a Box"), Text("box")}, "bool 0", Collation::kIgnoreCase},
      {"regex", {Text(""), Text("(")}, "REGEX(): bad pattern: 'missing ): ('"},
      {"like", {Text("é\nb"), Text("_%b")}, "bool 1"},
      {"like", {Text("éa"), Text("é_")}, "bool 1"},
      {"like", {Text("ab\n"), Text("ab")}, "bool 0"},
      {"like", {Text("\xff"), Text("%")}, "bool 1"},
      {"like", {Text("ab"), Text("a.")}, "bool 0"},
      {"like", {Text("ab"), Text("a\\_")}, "bool 0"},
      {"like", {Text("a%"), Text("a!%"), Text("!")}, "bool 1"},
      {"like", {Text("AB"), Text("a%")}, "bool 0"},
      {"like", {Text("AB"), Text("a%")}, "bool 1", Collation::kIgnoreCase},
      {"like",
       {Text(""), Text(std::string(40'000, 'a'))},
       "LIKE(): the pattern passes the limit of 32,768 bytes"},
      {"concat",
       {Text(std::string(16 << 20, 'a')), Text("a")},
       "CONCAT(): the result passes the limit of 16,777,216 bytes"},
  });
}

TEST(Functions, Times) {
  const Expression time = Int(1615788407);
  Check({
      {"yearmonthday", {time}, "integer 20210315"},
      {"yearmonth", {Int(-1)}, "integer 196912"},
      {"year", {Text("2024-02-29")}, "integer 2024"},
      {"quarter", {time}, "integer 1"},
      {"month", {time}, "integer 3"},
      {"day", {time}, "integer 15"},
      {"dayofweek", {time}, "integer 2"},
      {"dayofyear", {time}, "integer 74"},
      {"hour", {time}, "integer 6"},
      {"minute", {time}, "integer 6"},
      {"second", {time}, "integer 47"},
      {"year", {Int(253402300799)}, "integer 9999"},
      {"year", {Int(253402300800)}, "NULL"},
      {"date_format", {time, Text("%s %Z %z 100%%")}, "string 1615788407 UTC +0000 100%"},
      {"date_format",
       {time, Text("%i")},
       "DATE_FORMAT(): unknown specifier '%i': they are those of strftime"},
  });
  Random random(3);
  for (int i = 0; i < 300; ++i) {
    const auto seconds = static_cast<std::time_t>(random.Below(300'000'000'000)) - 60'000'000'000;
    std::tm parts{};
    std::array<char, 100> expected{};
    ASSERT_NE(std::strftime(expected.data(), expected.size(), "string %F %T %a %j %V",
                            gmtime_r(&seconds, &parts)),
              0U);
    ASSERT_EQ(Apply("date_format", {Int(seconds), Text("%F %T %a %j %V")}), expected.data());
  }
}

TEST(Functions, DistancesOnTheEarth) {
  const auto distance = [](std::vector<Expression> arguments) {
    return Must(build::Call("geodist", std::move(arguments))).constant.real();
  };
  EXPECT_NEAR(distance({Int(0), Int(0), Int(0), Int(1)}), 6'371'000, 1e-3);
  // From London to Paris.
  EXPECT_NEAR(distance({Real(51.5074), Real(-0.1278), Real(48.8566), Real(2.3522), Text("deg"),
                        Text("km")}),
              343.6, 0.1);
  EXPECT_EQ(Apply("geodist", {Int(0), Int(0), Int(0), Int(0), Text("km")}),
            "GEODIST(): unknown unit 'km'");
}

TEST(Functions, ErrorsNameTheFunction) {
  Check({
      {"nope", {}, "unknown function 'nope'"},
      {"abs", {}, "ABS() takes 1 argument, not 0"},
      {"round", {}, "ROUND() takes 1 to 2 arguments, not 0"},
      {"interval", {Int(1)}, "INTERVAL() takes at least 2 arguments, not 1"},
      {"sqrt", {Set({})}, "SQRT(): expected a number, not integer set"},
      {"+", {Int(1), Text("one")}, "operator +: 'one' is not a number"},
      {"&", {Int(1), Real(1)}, "operator &: expected an integer, not double"},
      {"regex",
       {Text(""), Expression::Input(0, Type::kString)},
       "REGEX(): the pattern must be a constant"},
  });
}

}  // namespace
}  // namespace winnow::expressions
