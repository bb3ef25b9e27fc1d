// The format is, big-endian: u32 count | for each lexeme: its bytes | 0 | u16 count | positions.
// A position is a u16, with the weight in its top two bits.
#include <algorithm>
#include <tuple>

#include "expr/format.h"
#include "sql/postgres/types/codec.h"
#include "sql/postgres/types/formats.h"
#include "sql/postgres/types/scanning.h"
#include "sql/postgres/types/text_search.h"

namespace winnow::pg {
namespace {

constexpr int kWeightShift = 14;
constexpr std::size_t kTsVectorBytesMax = (1 << 20) - 1;  // Of its lexemes and positions.

Failure BadSearchSyntax(TypeId id, std::string_view text) {
  return Raise("42601", "syntax error in {}: \"{}\"", InfoOf(id).name, text);
}

// Takes such as 1,5A off `rest`, which is part of `text`.
Result<void> TakeLexemePositions(std::string_view lexeme, std::string_view& rest,
                                 std::string_view text, TsVectorBuilder& builder) {
  using namespace codec;
  do {
    const std::string_view digits = TakeWhile(rest, IsDigit);
    if (digits.empty()) return BadSearchSyntax(TypeId::kTsvector, text);
    const std::int64_t position = SaturatedNumber(digits);
    if (position == 0) return Raise("42601", "wrong position info in tsvector: \"{}\"", text);
    const std::size_t weight = rest.empty() ? 4 : std::string_view("dcba").find(FoldCase(rest[0]));
    if (weight < 4) rest.remove_prefix(1);
    builder.Add(lexeme, position, static_cast<std::uint8_t>(weight < 4 ? weight : 0));
  } while (Take(rest, ','));
  if (!rest.empty() && !IsSpace(rest[0])) return BadSearchSyntax(TypeId::kTsvector, text);
  return {};
}

}  // namespace

TsVectorReader::TsVectorReader(std::string_view bytes) {
  codec::BinaryReader in(bytes);
  size_ = in.Get<std::uint32_t>();
  rest_ = in.TakeRest();
}

bool TsVectorReader::Next() {
  if (rest_.empty()) return false;
  codec::BinaryReader in(rest_);
  lexeme_ = in.TakeTerminated();
  positions_ = in.Take(in.Get<std::uint16_t>() * sizeof(std::uint16_t));
  rest_ = in.TakeRest();
  return true;
}

LexemePosition TsVectorReader::position(std::size_t index) const {
  const auto packed = codec::BinaryReader(positions_.substr(2 * index)).Get<std::uint16_t>();
  return {static_cast<std::uint16_t>(packed & kLexemePositionMax),
          static_cast<std::uint8_t>(packed >> kWeightShift)};
}

void TsVectorBuilder::Add(std::string_view lexeme, std::size_t position, std::uint8_t weight) {
  lexeme = lexeme.substr(0, lexeme.find('\0'));
  if (lexeme.empty()) return;
  if (!std::string_view(lexemes_).ends_with(lexeme)) lexemes_ += lexeme;
  entries_.push_back(
      {lexemes_.size() - lexeme.size(),
       lexeme.size(),
       {static_cast<std::uint16_t>(std::min(position, kLexemePositionMax)), weight}});
}

Result<Value> TsVectorBuilder::Finish() {
  const auto lexeme_of = [&](const Entry& entry) {
    return std::string_view(lexemes_).substr(entry.begin, entry.size);
  };
  for (const Entry& entry : entries_) {
    if (entry.size <= kLexemeBytesMax) continue;
    return Raise("54000", "word is too long ({} bytes, max {} bytes)", entry.size, kLexemeBytesMax);
  }
  // Of equal positions the heaviest comes first, and stays.
  std::ranges::sort(entries_, {}, [&](const Entry& entry) {
    return std::tuple(lexeme_of(entry), entry.at.position, -entry.at.weight);
  });
  std::string held(sizeof(std::uint32_t), '\0');
  std::uint32_t count = 0;
  for (auto entry = entries_.begin(); entry != entries_.end(); ++count) {
    const std::string_view lexeme = lexeme_of(*entry);
    held.append(lexeme).append(1 + sizeof(std::uint16_t), '\0');
    const std::size_t count_at = held.size() - sizeof(std::uint16_t);
    std::uint16_t positions = 0, last = 0;
    for (; entry != entries_.end() && lexeme_of(*entry) == lexeme; ++entry) {
      if (entry->at.position == last || positions == kLexemePositionsMax) continue;
      last = entry->at.position;
      codec::Put(static_cast<std::uint16_t>(last | entry->at.weight << kWeightShift), held);
      ++positions;
    }
    codec::PutAt(count_at, positions, held);
  }
  codec::PutAt(0, count, held);
  if (const std::size_t size = held.size() - sizeof count - count; size > kTsVectorBytesMax) {
    return Raise("54000", "string is too long for tsvector ({} bytes, max {} bytes)", size,
                 kTsVectorBytesMax);
  }
  return Value::String(std::move(held));
}

namespace codec {

Result<std::string> TakeLexeme(TypeId id, std::string_view& rest, std::string_view text) {
  const bool is_quoted = Take(rest, '\'');
  const std::string_view operators = id == TypeId::kTsquery ? "!&|()<" : "";
  std::string lexeme;
  for (;; rest.remove_prefix(1)) {
    if (rest.empty() && is_quoted) return BadSearchSyntax(id, text);
    if (rest.empty()) break;
    if (Take(rest, '\\')) {
      if (rest.empty()) return Raise("42601", "there is no escaped character: \"{}\"", text);
    } else if (is_quoted ? Take(rest, '\'') && !rest.starts_with('\'')
                         : IsSpace(rest[0]) || (rest[0] == ':' && !lexeme.empty()) ||
                               operators.find(rest[0]) != std::string_view::npos) {
      break;
    }
    lexeme += rest[0];
  }
  if (lexeme.empty()) return BadSearchSyntax(id, text);
  return lexeme;
}

void AppendQuotedLexeme(std::string_view lexeme, std::string& out) {
  out += '\'';
  for (const char letter : lexeme) out.append(letter == '\'' || letter == '\\' ? 2 : 1, letter);
  out += '\'';
}

Result<Value> TsVectorOfText(std::string_view text) {
  TsVectorBuilder builder;
  std::string_view rest = text;
  for (SkipSpaces(rest); !rest.empty(); SkipSpaces(rest)) {
    WINNOW_ASSIGN(const std::string lexeme, TakeLexeme(TypeId::kTsvector, rest, text));
    if (Take(rest, ':')) {
      WINNOW_TRY(TakeLexemePositions(lexeme, rest, text, builder));
    } else {
      builder.Add(lexeme);
    }
  }
  return builder.Finish();
}

Result<Value> TsVectorOfBinary(BinaryReader& in) {
  TsVectorBuilder builder;
  for (auto count = in.Get<std::uint32_t>(); count > 0; --count) {
    const std::string_view lexeme = in.TakeTerminated();
    WINNOW_TRY(CheckText(lexeme));
    builder.Add(lexeme);
    for (auto positions = in.Get<std::uint16_t>(); positions > 0; --positions) {
      const auto packed = in.Get<std::uint16_t>();
      builder.Add(lexeme, packed & kLexemePositionMax,
                  static_cast<std::uint8_t>(packed >> kWeightShift));
    }
    WINNOW_TRY(in.Check());
  }
  return builder.Finish();
}

void AppendTsVectorText(std::string_view tsvector, std::string& out) {
  const std::size_t begin = out.size();
  for (TsVectorReader reader(tsvector); reader.Next();) {
    if (out.size() > begin) out += ' ';
    AppendQuotedLexeme(reader.lexeme(), out);
    for (std::size_t at = 0; at < reader.position_count(); ++at) {
      const auto [position, weight] = reader.position(at);
      out += at == 0 ? ':' : ',';
      AppendInteger(position, out);
      if (weight != 0) out += "DCBA"[weight];
    }
  }
}

}  // namespace codec
}  // namespace winnow::pg
