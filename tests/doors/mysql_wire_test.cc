#include "doors/mysql/parameters.h"
#include "doors/mysql/wire.h"
#include "support/check.h"

namespace winnow::mysql {
namespace {

using namespace std::string_literals;
using Found = MessageReader::Found;

constexpr std::size_t kPlenty = std::size_t{1} << 30;

// Gives `reader` the bytes, `piece` at a time, until it finds something.
Found Feed(MessageReader& reader, InputBuffer& input, std::string_view& bytes, std::size_t piece,
           std::uint8_t& sequence, std::size_t bytes_max = kPlenty) {
  for (;;) {
    const Found found = reader.Next(input, sequence, bytes_max);
    if (found != Found::kNothing || bytes.empty()) return found;
    const std::span<char> room = input.Room();
    const std::size_t count = bytes.copy(room.data(), std::min(piece, room.size()));
    input.Filled(count);
    bytes.remove_prefix(count);
  }
}

std::string Framed(std::string_view message, std::uint8_t sequence = 0) {
  std::string out;
  MessageWriter(out, sequence).Text(message).Finish();
  return out;
}

TEST(MysqlWire, FramesMessagesOfEveryLength) {
  std::string text = "0123456";
  while (text.size() <= 2 * kFrameBytesMax) text += text;
  for (const std::size_t length : {std::size_t{0}, std::size_t{9}, kFrameBytesMax - 1,
                                   kFrameBytesMax, kFrameBytesMax + 1, 2 * kFrameBytesMax + 1}) {
    const std::string_view message = std::string_view(text).substr(0, length);
    const std::size_t frames = length / kFrameBytesMax + 1;
    const std::string framed = Framed(message, 255);
    EXPECT_EQ(framed.size(), length + 4 * frames);
    std::string_view rest = framed;
    InputBuffer input;
    MessageReader reader((MemoryBudget(kPlenty)));
    std::uint8_t sequence = 255;
    ASSERT_EQ(Feed(reader, input, rest, length < 100 ? 1 : kPlenty, sequence), Found::kMessage);
    EXPECT_TRUE(reader.message() == message);
    EXPECT_EQ(sequence, frames - 1);
  }
}

TEST(MysqlWire, DropsWhatItRefusesAsItArrives) {
  const std::string framed = Framed(std::string(kFrameBytesMax + 5, 'x')) + Framed("next");
  for (const Found refusal : {Found::kTooLarge, Found::kNoRoom}) {
    const MemoryBudget budget(refusal == Found::kNoRoom ? 1 << 20 : kPlenty);
    std::string_view rest = framed;
    InputBuffer input;
    MessageReader reader(budget);
    std::uint8_t sequence = 0;
    EXPECT_EQ(
        Feed(reader, input, rest, 100'000, sequence, refusal == Found::kNoRoom ? kPlenty : 99),
        refusal);
    EXPECT_EQ(sequence, 2);
    EXPECT_LT(input.capacity(), 1 << 20);
    EXPECT_EQ(budget.used(), 0);
    sequence = 0;
    ASSERT_EQ(Feed(reader, input, rest, 1, sequence), Found::kMessage);
    EXPECT_EQ(reader.message(), "next");
  }
}

TEST(MysqlWire, PacksLengthsAtEachBoundary) {
  const std::vector<std::pair<std::size_t, std::string>> cases = {
      {250, "\xfa"},
      {251, "\xfc\xfb\x00"s},
      {65535, "\xfc\xff\xff"},
      {65536, "\xfd\x00\x00\x01"s},
  };
  for (const auto& [length, packed] : cases) {
    const std::string text(length, 'x');
    std::string out;
    std::uint8_t sequence = 0;
    MessageWriter(out, sequence).PackedTextFrom([&](std::string& to) { to += text; });
    EXPECT_TRUE(out.substr(4) == packed + text);
    EXPECT_EQ(FieldReader(packed).PackedNumber(), length);
  }
}

Result<Value> Read(FieldType type, const std::string& bytes, bool is_unsigned = false) {
  FieldReader fields(bytes);
  Result<Value> value = ReadParameter({type, is_unsigned}, fields);
  EXPECT_TRUE(fields.ok() && fields.rest().empty());
  return value;
}

TEST(MysqlParameters, BecomeTheLiteralsThatAClientWouldWrite) {
  using enum FieldType;
  const std::vector<std::tuple<FieldType, std::string, Value>> cases = {
      {kNull, "", Value()},
      {kTiny, "\xff", Value::Int(-1)},
      {kShort, "\x00\x80"s, Value::Int(-32768)},
      {kYear, "\xe8\x07", Value::Int(2024)},
      {kInt24, "\xfe\xff\xff\xff", Value::Int(-2)},
      {kLong, "\xff\xff\xff\x7f", Value::Int(2147483647)},
      {kLongLong, "\0\0\0\0\0\0\0\x80"s, Value::Int(INT64_MIN)},
      {kFloat, "\0\0\xc0\x3f"s, Value::Float(1.5F)},
      {kDouble, "\0\0\0\0\0\0\x04\xc0"s, Value::Double(-2.5)},
      {kNewDecimal, "\x04-1.5", Value::Double(-1.5)},
      {kDecimal, "\x02"s + "12", Value::Int(12)},
      {kBit, "\x02\x01\x02", Value::Int(258)},
      {kDate, "\x04\xe8\x07\x02\x1d", Value::String("2024-02-29")},
      {kDateTime, "\x04\xe8\x07\x02\x1d", Value::String("2024-02-29 00:00:00")},
      {kTimestamp, "\x0b\xe8\x07\x02\x1d\x17\x3b\x01\x07\0\0\0"s,
       Value::String("2024-02-29 23:59:01.000007")},
      {kTime, "\x08\x01\x02\0\0\0\x01\x02\x03"s, Value::String("-49:02:03")},
      {kTime, "\0"s, Value::String("00:00:00")},
      {kBlob, "\x03x\0'"s, Value::String("x\0'"s)},
      {kJson, "\x02{}", Value::String("{}")},
      {kVector, "\x08\0\0\xc0\x3f\0\0\0\xc0"s, Value::Vector(std::vector{1.5F, -2.0F})},
  };
  for (const auto& [type, bytes, value] : cases) {
    EXPECT_TRUE(Must(Read(type, bytes)) == value) << static_cast<int>(type);
  }
  EXPECT_TRUE(Must(Read(kTiny, "\xff", true)) == Value::Int(255));
}

TEST(MysqlParameters, AreRefusedIfNoValueEqualsThem) {
  using enum FieldType;
  constexpr ErrorCode kInvalid = ErrorCode::kInvalidInput;
  EXPECT_TRUE(
      Fails(Read(kLongLong, std::string(8, '\xff'), true), kInvalid, "18446744073709551615"));
  EXPECT_TRUE(Fails(Read(kFloat, "\0\0\xc0\x7f"s), kInvalid, "nan is not a finite"));
  EXPECT_TRUE(Fails(Read(kVector, "\x03xyz"), kInvalid, "3 bytes"));
  EXPECT_TRUE(Fails(Read(kVector, "\x08\0\0\0\0\0\0\x80\x7f"s), kInvalid, "value 1 of the vector"));
  EXPECT_TRUE(Fails(Read(kDateTime, "\x02xy"), kInvalid, "2 bytes"));
  EXPECT_TRUE(Fails(Read(FieldType{255}, "\x01x"), ErrorCode::kUnsupported, "type 255"));
}

}  // namespace
}  // namespace winnow::mysql
