#include <charconv>
#include <cmath>

#include "base/random.h"
#include "sql/common/limits.h"
#include "sql/number_list.h"
#include "sql/session.h"
#include "sql/syntax.h"
#include "support/check.h"

namespace winnow::sql {
namespace {

std::string Repeated(std::string_view text, std::size_t times) {
  std::string all;
  for (std::size_t i = 0; i < times; ++i) all += text;
  return all;
}

testing::AssertionResult IsInvalid(const std::string& sql, std::string_view part) {
  return Fails(ParseStatement(sql), ErrorCode::kInvalidInput, part);
}

Node FirstItem(const std::string& expression) {
  return std::get<Select>(Must(ParseStatement("SELECT " + expression)).statement->body)
      .items[0]
      .value;
}

// Each must have the bits that from_chars gives it.
void CheckAgainstFromChars(const std::vector<std::string>& numbers) {
  std::string text = "0.5";
  for (const std::string& number : numbers) text += ',' + number;
  NumberList list;
  ASSERT_EQ(list.Read(text), text.size()) << numbers[list.size() - 1];
  ASSERT_EQ(list.floats().size(), numbers.size() + 1);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    float expected = 0;
    std::from_chars(numbers[i].data(), numbers[i].data() + numbers[i].size(), expected);
    ASSERT_EQ(std::bit_cast<std::uint32_t>(list.floats()[i + 1]),
              std::bit_cast<std::uint32_t>(expected))
        << numbers[i];
  }
}

TEST(NumberList, ReadsFloatsAsFromCharsDoes) {
  Random random(1);
  std::vector<std::string> numbers;
  for (int i = 0; i < 40'000; ++i) {
    const double value = (random.Uniform() - 0.5) * std::pow(10.0, 24 * random.Uniform() - 12);
    numbers.push_back(fmt::format("{}", value));
    numbers.push_back(fmt::format("{}", static_cast<float>(value)));
    numbers.push_back(fmt::format("{:.{}f}", value, random.Below(30)));
    numbers.push_back(fmt::format("{:.{}E}", value * value * value, random.Below(20)));
  }
  CheckAgainstFromChars(numbers);
}

TEST(NumberList, RoundsRightlyBesideTheMiddleOfTwoFloats) {
  Random random(2);
  std::vector<std::string> numbers;
  for (int i = 0; i < 20'000; ++i) {
    const auto low = static_cast<float>(std::pow(10.0, 14 * random.Uniform() - 6));
    const double middle = (static_cast<double>(low) + std::nextafter(low, INFINITY)) / 2;
    const auto steps =
        static_cast<std::int64_t>(random.Below(std::uint64_t{1} << random.Below(17)));
    for (const std::int64_t away : {std::int64_t{0}, steps, -steps}) {
      const auto near = std::bit_cast<double>(std::bit_cast<std::int64_t>(middle) + away);
      numbers.push_back(fmt::format("{:.{}f}", near, 12 + random.Below(14)));
      numbers.push_back(fmt::format("{}", near));
    }
  }
  CheckAgainstFromChars(numbers);
}

TEST(NumberList, ReadsOddSpellingsAnywhereInTheText) {
  for (const char* odd :
       {"-0.0", "1.", ".5", "-.5e1", "1e0", "16777217.0", "3.4028235e38", "1e-45", "1e-60", "0e99",
        "000000000000000000001.5", "123456789012345678901234567890",
        "0.000000000000000000000000000001", "999999999999999.9e20", "1e-020"}) {
    CheckAgainstFromChars(std::vector<std::string>(30, odd));
  }
}

TEST(NumberList, KeepsIntegersExact) {
  NumberList list;
  EXPECT_EQ(list.Read(" 9223372036854775807 ,-9223372036854775808,\n+9007199254740993 )"), 62U);
  ASSERT_TRUE(list.integral());
  EXPECT_EQ(list.integers(), (std::vector<std::int64_t>{INT64_MAX, INT64_MIN, 9007199254740993}));
  list.Read("16777217, 9223372036854775808");
  EXPECT_EQ(list.floats(), (std::vector<float>{16777216.0F, 0x1p63F}));
}

TEST(NumberList, StopsBeforeWhatIsNoMember) {
  for (const char* odd :
       {"", "nan", "inf", "-inf", "--1", "+-1", "1e39", "1e999", ".", "-", "'1'"}) {
    for (const std::string& padding : {std::string(), std::string(60, ' ')}) {
      NumberList list;
      EXPECT_EQ(list.Read("1.5," + (odd + padding)), 3U) << odd;
      EXPECT_EQ(list.Read("150," + (odd + padding)), 3U) << odd;
      EXPECT_TRUE(list.integral());
    }
  }
}

TEST(Parser, PacksAListOfNumbers) {
  const Node vector = FirstItem("(1, 0.5,-2e0)");
  EXPECT_TRUE(vector.arguments.empty());
  EXPECT_EQ(vector.value, Value::Vector(std::vector{1.0F, 0.5F, -2.0F}));
  EXPECT_EQ(Unpack<std::int64_t>(FirstItem("(3,1,3)").value.bytes()),
            (std::vector<std::int64_t>{3, 1, 3}));
  EXPECT_EQ(FirstItem("(0.1)").value, Value::Double(0.1));
  EXPECT_EQ(FirstItem("(1, 2 + 3, /* here */ 4)").arguments.size(), 3U);
}

TEST(Parser, ReadsStrings) {
  EXPECT_EQ(FirstItem(R"('a''b\'c"\\')").value.bytes(), R"(a'b'c"\)");
  EXPECT_EQ(FirstItem(R"("a""b'\0\n\Z\%\q")").value.bytes(), std::string("a\"b'\0\n\x1a\\%q", 10));
  EXPECT_EQ(FirstItem("_binary'; -- /*'").value.bytes(), "; -- /*");
  EXPECT_EQ(FirstItem(R"(`a``b\`)").name(), R"(a`b\)");
}

TEST(Parser, NamesThePlaceOfAnError) {
  EXPECT_TRUE(IsInvalid("SELECT 1,\n  'é' + FROM t\nWHERE 1",
                        "expected an expression at line 2, column 9, near 'FROM t...'"));
  EXPECT_TRUE(IsInvalid("SELECT (1", "expected ')' at line 1, column 10, where the text ends"));
  EXPECT_TRUE(IsInvalid("SELECT 'a\\'", "a string is not closed at line 1, column 8"));
  EXPECT_TRUE(IsInvalid("SELECT 1 /* a", "a comment is not closed at line 1, column 10"));
  EXPECT_TRUE(IsInvalid("SELECT \x01", "near '\\x01'"));
  EXPECT_TRUE(IsInvalid("SELECT 1e999", "out of range at line 1, column 8"));
  EXPECT_TRUE(IsInvalid("INSERT INTO t VALUES (1,2),(3)", "row 2 has 1 value instead of 2"));
  EXPECT_TRUE(Fails(ParseStatement("SELECT 1;\nSELEC 2", 10), ErrorCode::kInvalidInput,
                    "line 2, column 1"));
}

TEST(Parser, FindsWhereTheNextStatementStarts) {
  const std::string text = "SELECT ';' ; ; /* ; */ -- ;\n SELECT ?, (?VEC?) # ;";
  const ParsedStatement first = Must(ParseStatement(text));
  EXPECT_EQ(first.end, text.find("SELECT ?"));
  const ParsedStatement second = Must(ParseStatement(text, first.end));
  EXPECT_EQ(second.end, text.size());
  EXPECT_EQ(CountParameters(*second.statement), 2U);
  EXPECT_TRUE(
      std::holds_alternative<Nothing>(Must(ParseStatement("/*!40100 SET x */")).statement->body));

  EXPECT_EQ(CompleteStatementLength(text), 12U);
  EXPECT_EQ(CompleteStatementLength("SELECT 1--1; x"), 12U);
  EXPECT_EQ(CompleteStatementLength("-- a\r#\r1;"), 9U);
  for (const char* open : {"", "SELECT 1", "SELECT '\\';", "SELECT `;", "/* ;", "-- ;", "# ;"}) {
    EXPECT_EQ(CompleteStatementLength(open), 0U) << open;
  }
}

TEST(Parser, BoundsItsDepth) {
  for (const char* opener :
       {"(", "NOT ", "- ", "+ ", "f(", "a[", "CASE WHEN ", "{a=", "1 IN (", "CAST("}) {
    EXPECT_TRUE(IsInvalid("SELECT " + Repeated(opener, 100'000), "200 levels")) << opener;
  }
  for (const char* link : {"+1", ".a", " IS NULL", "[0]", " = 1", " IN (1)"}) {
    EXPECT_TRUE(IsInvalid("SELECT a" + Repeated(link, 100'000), "200 levels")) << link;
  }
  EXPECT_EQ(FirstItem("1" + Repeated("+1", kDepthMax - 1)).height, kDepthMax);
  EXPECT_EQ(FirstItem("a" + Repeated(" OR a", 10'000)).height, 2);
}

TEST(Parser, TakesPastedSpacesAsSpaces) {
  EXPECT_EQ(FirstItem("\u00a0name\u00a0FROM\ufeff t LIMIT\u00a01\u00a0").name(), "name");
  EXPECT_EQ(FirstItem("'\u00a0'").value.bytes(), "\u00a0");
  EXPECT_TRUE(IsInvalid("\xff\xfeS", "not valid UTF-8"));
}

TEST(Parser, HoldsMemoryForALongStatement) {
  const MemoryBudget memory(kMemoryBudgetMin);
  for (const char* member : {",1", ",'a'"}) {
    const auto parse = [&](std::size_t members) {
      return ParseStatement("SELECT a IN (1" + Repeated(member, members) + ")", 0, &memory);
    };
    EXPECT_TRUE(Fails(parse(200'000), ErrorCode::kNoRoom, "the statement needs"));
    EXPECT_EQ(memory.used(), 0);
    const ParsedStatement held = Must(parse(10'000));
    EXPECT_GT(memory.used(), 1'000'000);
  }
}

TEST(Parser, BoundsItsLists) {
  EXPECT_TRUE(IsInvalid("SELECT 1" + Repeated(",1", kItemsMax), "4,096 result columns"));
  EXPECT_TRUE(
      IsInvalid("SELECT a IN (?" + Repeated(",?", kParametersMax) + ")", "65,535 parameters"));
  EXPECT_TRUE(IsInvalid("SELECT (1" + Repeated(",1", kListNumbersMax) + ")", "1,048,576 numbers"));
  EXPECT_TRUE(ParseStatement("SELECT (1" + Repeated(",1", kListNumbersMax - 1) + ")"));
}

TEST(Parser, RefusesByNameWhatItLacks) {
  for (const auto& [sql, name] : std::vector<std::pair<const char*, const char*>>{
           {"SELECT a FROM t WHERE MATCH(a) AGAINST ('x')", "AGAINST (write MATCH('words'))"},
           {"SELECT a FROM t LEFT JOIN u ON a", "JOIN"},
           {"SELECT a FROM t, u", "JOIN"},
           {"SELECT SUM(DISTINCT a) FROM t", "DISTINCT, other than after SELECT and in COUNT(),"},
           {"SELECT a FROM t WHERE a IN (SELECT 1)", "a subquery"},
           {"SELECT a FROM t FOR UPDATE", "a locking read"},
           {"INSERT INTO t VALUES (1) ON DUPLICATE KEY UPDATE a=1", "ON DUPLICATE KEY UPDATE"},
           {"SET GLOBAL autocommit=0", "SET GLOBAL"},
           {"FLUSH ATTRIBUTES", "this form of FLUSH"},
           {"SHOW TABLE t SETTINGS", "SETTINGS"},
           {"SELECT ANY(x > 1 FOR x IN j) FROM t", "FOR over a JSON array"},
           {"CREATE INDEX i ON t (a)", "CREATE INDEX"},
       }) {
    EXPECT_TRUE(Fails(ParseStatement(sql), ErrorCode::kUnsupported, name)) << sql;
  }
}

}  // namespace
}  // namespace winnow::sql
