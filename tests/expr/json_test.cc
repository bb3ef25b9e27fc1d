#include "expr/json.h"

#include "base/random.h"
#include "expr/expressions.h"

namespace winnow::expressions {
namespace {

using enum Comparison;

Expression AddDocuments(Rows& rows, const std::vector<std::string_view>& texts) {
  Values values;
  for (const std::string_view text : texts) values.push_back(Must(ParseJson(text)));
  return rows.Add(Type::kJson, values);
}

TEST(Json, IsMinifiedWithItsNumbersAsWritten) {
  EXPECT_EQ(Json(" { \"a b\" : [ 1.50 , 1E2,\n-0 ] } ").constant.bytes(),
            R"({"a b":[1.50,1E2,-0]})");
  EXPECT_EQ(Json(" 7 ").constant.bytes(), "7");
}

TEST(Json, BadTextIsRefusedWithItsCause) {
  using namespace std::string_view_literals;
  const std::vector<std::pair<std::string_view, std::string_view>> cases = {
      {"", "empty"},
      {" ", "empty"},
      {"{\"a\":}", "out of place"},
      {"[1,]", "out of place"},
      {"[1]]", "out of place"},
      {"1 2", "out of place"},
      {"{a:1}", "out of place"},
      {"[01]", "number"},
      {"1e999", "number"},
      {"-", "number"},
      {"1x", "number"},
      {"1\0"sv, "number"},
      {"truex", "bare word"},
      {"true\0"sv, "bare word"},
      {"[nul]", "bare word"},
      {"\"a", "not closed"},
      {R"("\x")", "escape"},
      {R"("\ud800")", "escape"},
      {R"("\udc00")", "escape"},
      {"\"\n\"", "control"},
      {"\"\xff\"", "UTF-8"}};
  for (const auto& [text, cause] : cases) {
    EXPECT_TRUE(Fails(ParseJson(text), ErrorCode::kInvalidInput, cause)) << text;
  }
  const auto nested = [](std::size_t depth) {
    return ParseJson(std::string(depth, '[') + "1" + std::string(depth, ']'));
  };
  EXPECT_TRUE(nested(kJsonDepthMax));
  EXPECT_TRUE(Fails(nested(kJsonDepthMax + 1), ErrorCode::kInvalidInput, "limit of 100"));
}

// Strings as JSON writes them, and what they mean.
constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kStrings = {{
    {R"("")", ""},
    {R"("a b")", "a b"},
    {R"("]},:[{")", "]},:[{"},
    {R"("\\")", "\\"},
    {R"("\"\/\b\f\n\r\t")", "\"/\b\f\n\r\t"},
    {R"("\u0041\u00e9\u20AC")", "Aé€"},
    {R"("x\ud83d\ude00y")", "x😀y"},
}};

struct Place {
  std::vector<JsonStep> path;
  std::string json;
};

// A random document. Each of its parts is added to `places`.
std::string RandomDocument(Random& random, const std::vector<JsonStep>& path,
                           std::vector<Place>& places) {
  const std::uint64_t kind = random.Below(path.size() < 4 ? 4 : 2);
  std::string json;
  if (kind == 0) json = std::array{"1", "-2.50e1", "true", "null"}[random.Below(4)];
  if (kind == 1) json = kStrings[random.Below(kStrings.size())].first;
  if (kind >= 2) {
    json = kind == 2 ? "[" : "{";
    const std::size_t first_key = random.Below(kStrings.size());
    const std::size_t items = random.Below(5);
    for (std::size_t i = 0; i <= items; ++i) {
      const auto& [written, meant] = kStrings[(first_key + i) % kStrings.size()];
      std::vector<JsonStep> below = path;
      below.push_back(kind == 2 ? JsonStep(static_cast<std::int64_t>(i)) : std::string(meant));
      if (i == items) {
        places.push_back({below, "null"});  // Absent.
        break;
      }
      if (i != 0) json += ',';
      if (kind == 3) json += std::string(written) + ':';
      json += RandomDocument(random, below, places);
    }
    json += kind == 2 ? ']' : '}';
  }
  places.push_back({path, json});
  return json;
}

TEST(Json, PathsFindEveryPartOfRandomDocuments) {
  Random random(4);
  for (int round = 0; round < 150; ++round) {
    std::vector<Place> places;
    const std::string document = RandomDocument(random, {}, places);
    Rows rows;
    const Expression json = AddDocuments(rows, {document});
    for (const Place& place : places) {
      const Value found = Must(rows.Run(Must(build::JsonPath(json, place.path))))[0];
      ASSERT_EQ(found.is_null(), place.json == "null") << document;
      ASSERT_TRUE(found.is_null() || found.bytes() == place.json) << document;
    }
  }
}

TEST(Json, AStepOfTheWrongKindFindsNothing) {
  Rows rows;
  const Expression json = AddDocuments(rows, {"[5]", R"({"0":6})", R"("ab")", "7"});
  EXPECT_EQ(rows.Show(build::JsonPath(json, std::vector<JsonStep>{0})), "5 NULL NULL NULL");
  EXPECT_EQ(rows.Show(build::JsonPath(json, std::vector<JsonStep>{"0"})), "NULL 6 NULL NULL");
  EXPECT_EQ(rows.Show(build::JsonPath(json, std::vector<JsonStep>{-1})), "NULL NULL NULL NULL");
  EXPECT_EQ(rows.Show(build::JsonPath(Int(1), {})), "a path needs JSON, not integer");
}

TEST(Json, StringsAreShownWithoutQuotes) {
  for (const auto& [written, meant] : kStrings) {
    EXPECT_EQ(Apply("to_string", {Json(written)}), "string " + std::string(meant));
    const Expression wrapped = Must(build::Call("coalesce", {Text(std::string(meant)), Json("1")}));
    EXPECT_TRUE(ParseJson(wrapped.constant.bytes()));
    EXPECT_EQ(Describe(wrapped), "JSON " + std::string(meant));
  }
}

TEST(Json, ComparesByItsDynamicType) {
  Rows rows;
  const Expression json = AddDocuments(
      rows, {"1.0", "9007199254740993", "true", R"("1")", R"("Ab")", R"([2,"ab"])", "null"});
  constexpr Collation kFolded = Collation::kIgnoreCase;
  EXPECT_EQ(rows.Show(build::Compare(kEqual, json, Int(1))), "1 0 1 0 0 0 NULL");
  EXPECT_EQ(rows.Show(build::Compare(kNotEqual, json, Int(1))), "0 1 0 1 1 1 NULL");
  EXPECT_EQ(rows.Show(build::Compare(kLess, Real(0x1p53), json)), "0 1 0 0 0 0 NULL");
  EXPECT_EQ(rows.Show(build::Compare(kEqual, json, Text("aB"))), "0 0 0 0 0 0 NULL");
  EXPECT_EQ(rows.Show(build::Compare(kEqual, json, Text("aB"), kFolded)), "0 0 0 0 1 0 NULL");
  EXPECT_EQ(rows.Show(build::Compare(kEqual, json, json)), "1 1 1 1 1 1 NULL");
  EXPECT_EQ(rows.Show(build::In(json, {Int(2), Int(9007199254740992)})), "0 0 0 0 0 1 NULL");
  EXPECT_EQ(rows.Show(build::In(json, {Int(1), Text("AB")}, kFolded)), "1 0 1 0 1 1 NULL");
  EXPECT_EQ(rows.Show(build::AsCondition(json)), "1 1 1 0 0 0 NULL");
  EXPECT_EQ(rows.Show(build::Call("+", {json, Int(2)})),
            "3.000000 9007199254740995 3 3 NULL NULL NULL");
  EXPECT_EQ(rows.Show(build::Cast(json, Type::kInt)), "1 9007199254740993 1 1 NULL NULL NULL");
  EXPECT_EQ(rows.Show(build::Call("length", {json})), "1 1 1 1 1 2 NULL");
}

TEST(Json, Functions) {
  EXPECT_EQ(Apply("+", {Json("9223372036854775807"), Int(1)}), "integer overflow in operator +");
  EXPECT_EQ(Apply("*", {Json("3"), Real(0.5)}), "double 1.500000");
  EXPECT_EQ(Apply("div", {Json("7.5"), Json("2")}), "integer 3");
  EXPECT_EQ(Apply("%", {Json("7"), Int(0)}), "NULL");
  EXPECT_EQ(Apply("least", {Json(R"(["a",10,9.5,[0]])")}), "JSON 9.5");
  EXPECT_EQ(Apply("greatest", {Json(R"(["a","c","b"])")}), "JSON c");
  EXPECT_EQ(Apply("greatest", {Json("[]")}), "NULL");
  EXPECT_EQ(Apply("length", {Json(R"({"a":[1,2],"b":{}})")}), "integer 2");
}

TEST(Json, OrderKeysRiseWithTheirValues) {
  Rows rows;
  const Expression json = AddDocuments(rows, {"-1e300",
                                              "-9223372036854775808",
                                              "-9223372036854775807",
                                              "-10",
                                              "-9.5",
                                              "0",
                                              "1e-9",
                                              "true",
                                              "2",
                                              "10",
                                              "9007199254740992",
                                              "9007199254740993",
                                              "9007199254740994",
                                              "18446744073709551614",
                                              "18446744073709551615",
                                              "1e300",
                                              R"("")",
                                              R"("10")",
                                              R"("\u0061")",
                                              R"("B")",
                                              "[]",
                                              "{}"});
  const Values keys = Must(rows.Run(Must(build::OrderKey(json, Collation::kIgnoreCase))));
  for (std::size_t i = 1; i < keys.size(); ++i)
    EXPECT_LT(keys[i - 1].bytes(), keys[i].bytes()) << i;
  const auto key = [](std::string_view text) {
    return Describe(build::OrderKey(Json(text), Collation::kBinary));
  };
  EXPECT_EQ(key("-0.0"), key("0"));
  EXPECT_EQ(key("1e2"), key("100"));
  EXPECT_EQ(key("null"), "NULL");
}

}  // namespace
}  // namespace winnow::expressions
