#include <bit>
#include <cmath>
#include <cstdlib>

#include "base/random.h"
#include "expr/format.h"
#include "expr/parse.h"
#include "support/check.h"

namespace winnow {
namespace {

std::string Shown(const Result<Value>& value) {
  return value ? ToText(*value) : value.error().message;
}

TEST(ValueText, HasManticoresShape) {
  EXPECT_EQ(ToText(Value::Vector(std::array{0.1F, 19.45F, -2.0F, 0.0F, 1.0F / 3, 1.5e-10F, 1e30F})),
            "0.100000,19.450001,-2.000000,0.000000,0.33333334,0.00000000015,1e+30");
  EXPECT_EQ(ToText(Value::Double(0.1 + 0.2)), "0.30000000000000004");
  EXPECT_EQ(ToText(Value::Double(5e-324)), "5e-324");
  EXPECT_EQ(ToText(Value::IntSet({2, -9223372036854775807 - 1})), "-9223372036854775808,2");
  EXPECT_EQ(ToText(Value::Bool(true)), "1");
  // Its shortest form, read as a double, rounds to the next float.
  EXPECT_EQ(static_cast<float>(Must(ParseDouble(ToText(Value::Float(7.038531e-26F))))),
            7.038531e-26F);
  Batch batch;
  batch.Reset(Type::kFloat, 2);
  batch.Set(0, Value::Float(0.1F));
  batch.Set(1, {});
  std::string text;
  AppendText(batch, 0, text);
  AppendText(batch, 1, text);
  EXPECT_EQ(text, "0.100000");
}

template <class Real>
void CheckReadsBack(Real value, void (*append)(Real, std::string&),
                    Real (*read)(const char*, char**)) {
  if (!std::isfinite(value)) return;
  std::string text;
  append(value, text);
  ASSERT_EQ(read(text.c_str(), nullptr), value) << text;
  const std::string six = fmt::format("{:.6f}", value);
  if (read(six.c_str(), nullptr) == value && std::abs(value) < 1e21) {
    ASSERT_EQ(text, six);
  }
}

TEST(ValueText, RealsReadBackEqualAndHaveSixDecimalsIfThoseDo) {
  Random random(5);
  for (int i = 0; i < 20'000 && !HasFailure(); ++i) {
    const std::uint64_t bits = random.Next();
    const double decimal = static_cast<double>(bits >> random.Below(64)) / std::pow(10, i % 9);
    for (const double value : {std::bit_cast<double>(bits), decimal, -decimal}) {
      CheckReadsBack(value, AppendDouble, std::strtod);
      CheckReadsBack(static_cast<float>(value), AppendFloat, std::strtof);
    }
    CheckReadsBack(std::bit_cast<float>(static_cast<std::uint32_t>(bits)), AppendFloat,
                   std::strtof);
  }
}

TEST(ValueText, NumbersAreParsedStrictly) {
  EXPECT_EQ(Must(ParseInteger(" +12 ")), 12);
  EXPECT_EQ(Shown(ParseNumber("-9223372036854775808")), "-9223372036854775808");
  EXPECT_EQ(Shown(ParseNumber("9223372036854775808")), "9223372036854775808.000000");
  EXPECT_EQ(Shown(ParseNumber(".5e1")), "5.000000");
  EXPECT_EQ(Must(ParseFloat("1e-60")), 0);
  EXPECT_EQ(Must(ParseDouble("1000e-99999999999999999999")), 0);
  EXPECT_GT(Must(ParseFloat("1e-45")), 0);
  for (const char* text : {"", " ", "+", "+-1", "1 2", "1x", "0x10", "nan", "inf", "1e", "1,5"}) {
    EXPECT_TRUE(Fails(ParseNumber(text), ErrorCode::kInvalidInput, "is not a number")) << text;
  }
  EXPECT_TRUE(Fails(ParseInteger("1.0"), ErrorCode::kInvalidInput, "'1.0' is not an integer"));
  EXPECT_TRUE(Fails(ParseInteger("9223372036854775808"), ErrorCode::kInvalidInput, "range"));
  EXPECT_TRUE(Fails(ParseFloat("-0.01e41"), ErrorCode::kInvalidInput, "range for type float"));
}

TEST(ValueText, Timestamps) {
  EXPECT_EQ(Must(ParseTimestamp("1970-01-01")), 0);
  EXPECT_EQ(Must(ParseTimestamp("2000-02-29")), 951782400);
  EXPECT_EQ(Must(ParseTimestamp("1969-12-31T23:59")), -60);
  for (const char* text :
       {"2021-03-15 06:06:47", "2021-03-15T06:06:47.999Z", "2021-03-15T11:36:47+05:30",
        "2021-03-14T22:06:47-0800", "2021-03-15T07:06:47+01"}) {
    EXPECT_EQ(Must(ParseTimestamp(text)), 1615788407) << text;
  }
  for (const char* text : {"", "2021", "1900-02-29", "2021-04-31", "2021-00-01", "2021-1-1",
                           "2021-03-15T", "2021-03-15T24:00", "2021-03-15T06:60",
                           "2021-03-15T06:06:47.", "2021-03-15T06:06+1", "2021-03-15T06:06Zx"}) {
    EXPECT_TRUE(Fails(ParseTimestamp(text), ErrorCode::kInvalidInput, "not a valid time")) << text;
  }
}

TEST(ValueText, Lists) {
  for (const char* text : {"(1,2)", " [ 1 , 2 ] ", "1,2"}) {
    EXPECT_EQ(Shown(ParseVector(text)), "1.000000,2.000000");
  }
  EXPECT_EQ(Shown(ParseIntSet("(3,1,3)")), "1,3");
  EXPECT_EQ(Shown(ParseIntSet("( )")), "");
  EXPECT_EQ(Shown(ParseVector("1,")), "value 2 of the list: '' is not a number");
  EXPECT_EQ(Shown(ParseVector("(1]")), "value 1 of the list: '(1]' is not a number");
  EXPECT_EQ(Shown(ParseIntSet("1,2.5")), "value 2 of the list: '2.5' is not an integer");
}

TEST(ValueText, ConversionForStoringLosesNothing) {
  EXPECT_EQ(Shown(ConvertValue(Value::String("1e3"), Type::kInt)), "1000");
  EXPECT_EQ(Shown(ConvertValue(Value::Double(19.45), Type::kFloat)), "19.450001");
  EXPECT_EQ(Shown(ConvertValue(Value::String("[ 1 ]"), Type::kJson)), "[1]");
  EXPECT_EQ(Shown(ConvertValue(Value::Double(1.5), Type::kInt)),
            "1.500000 does not fit type integer");
  EXPECT_EQ(Shown(ConvertValue(Value::Int(2), Type::kBool)), "2 does not fit type bool");
  EXPECT_EQ(Shown(ConvertValue(Value::Double(1e39), Type::kFloat)),
            "1e+39 does not fit type float");
  EXPECT_EQ(Shown(ConvertValue(Value::Int(1), Type::kVector)), "cannot convert integer to vector");
  EXPECT_FALSE(ConvertValue(Value::String("-9223372036854775809"), Type::kInt));
  EXPECT_TRUE(Must(ConvertValue({}, Type::kInt)).is_null());
}

TEST(ValueText, Utf8) {
  EXPECT_TRUE(IsValidUtf8({}));
  EXPECT_TRUE(IsValidUtf8("é€😀"));
  for (const char* text : {"\xff", "\xc3", "\xc0\x80", "\xed\xa0\x80"})
    EXPECT_FALSE(IsValidUtf8(text));
  EXPECT_EQ(QuotedExcerpt(std::string(59, 'a') + "é"), "'" + std::string(59, 'a') + "...'");
}

}  // namespace
}  // namespace winnow
