// Functions of text and bytea. Text is counted in characters.
#include <algorithm>
#include <cstring>
#include <limits>
#include <unordered_map>
#include <unordered_set>

#include "base/utf8.h"
#include "sql/postgres/functions/builtin.h"
#include "sql/postgres/functions/letter_case.h"
#include "sql/postgres/types/array.h"

namespace winnow::pg::builtin {
namespace {

constexpr std::size_t kNotFound = std::string_view::npos;

// In linear time, whatever the two hold.
std::size_t FindPart(std::string_view text, std::string_view part, std::size_t from = 0) {
  if (part.empty()) return from;
  if (text.size() - from < part.size()) return kNotFound;
  const void* found = memmem(text.data() + from, text.size() - from, part.data(), part.size());
  return found == nullptr ? kNotFound : static_cast<const char*>(found) - text.data();
}

// Calls visit(piece) for what lies around each `delimiter`. An empty one is never found.
template <class Visit>
void ForEachPiece(std::string_view text, std::string_view delimiter, Visit visit) {
  for (std::size_t begin = 0;;) {
    const std::size_t end = delimiter.empty() ? kNotFound : FindPart(text, delimiter, begin);
    visit(text.substr(begin, end - begin));
    if (end == kNotFound) return;
    begin = end + delimiter.size();
  }
}

// Text as characters, or a bytea as bytes.
struct Units {
  explicit Units(In in, std::size_t place = 0)
      : bytes(in.bytes(place)), is_text(in.types[place].id != TypeId::kBytea) {}

  [[nodiscard]] std::int64_t CountIn(std::string_view part) const {
    return static_cast<std::int64_t>(is_text ? CountCharacters(part) : part.size());
  }
  [[nodiscard]] std::int64_t size() const { return CountIn(bytes); }
  // The byte that lies `count` units after `at`, or the end.
  [[nodiscard]] std::size_t Skip(std::size_t at, std::int64_t count) const {
    for (; count > 0 && at < bytes.size(); --count) {
      ++at;
      while (is_text && at < bytes.size() && ContinuesCharacter(bytes[at])) ++at;
    }
    return at;
  }
  // From 0, and clipped.
  [[nodiscard]] std::string_view Slice(
      std::int64_t begin, std::int64_t end = std::numeric_limits<std::int64_t>::max()) const {
    const std::size_t first = Skip(0, begin);
    return bytes.substr(first, Skip(first, end - std::max<std::int64_t>(begin, 0)) - first);
  }

  std::string_view bytes;
  bool is_text;
};

Out JoinStrings(In in) {
  WINNOW_TRY(CheckResultBytes(in.bytes(0).size() + in.bytes(1).size()));
  return Value::String(std::string(in.bytes(0)).append(in.bytes(1)));
}

Out JoinAsText(In in) {
  std::string text;
  for (std::size_t i = 0; i < 2; ++i) {
    const bool is_bool = in.types[i].Is(TypeId::kBool);
    text += !is_bool ? PrintedArgument(in, i) : in.integer(i) != 0 ? "true" : "false";
  }
  return CheckedText(std::move(text));
}

template <bool kHasSeparator>
Out ConcatArguments(In in) {
  if (kHasSeparator && in.is_null(0)) return Value();
  std::string text;
  bool is_first = true;
  for (std::size_t i = kHasSeparator ? 1 : 0; i < in.size(); ++i) {
    if (in.is_null(i)) continue;
    if (kHasSeparator && !std::exchange(is_first, false)) text += in.bytes(0);
    text += PrintedArgument(in, i);
    WINNOW_TRY(CheckResultBytes(text.size()));
  }
  return Value::String(std::move(text));
}

Out LengthInUnits(In in) { return Value::Int(Units(in).size()); }
Out LengthInBytes(In in) { return Count(in.bytes(0).size()); }
Out LengthInBits(In in) { return Count(8 * in.bytes(0).size()); }
Out StartsWithText(In in) { return Value::Bool(in.bytes(0).starts_with(in.bytes(1))); }

template <LetterCase kCase>
Out ChangeCase(In in) {
  return Value::String(InCase(kCase, in.bytes(0)));
}

Failure NegativeSubstring() { return Raise("22011", "negative substring length not allowed"); }

Out SubstringOfUnits(In in) {
  const std::int64_t begin = in.integer(1) - 1;
  if (in.size() == 2) return Text(Units(in).Slice(begin));
  if (in.integer(2) < 0) return NegativeSubstring();
  return Text(Units(in).Slice(begin, begin + in.integer(2)));
}

Out OverlayUnits(In in) {
  const Units units(in);
  const std::int64_t begin = in.integer(2) - 1;
  if (begin < 0) return NegativeSubstring();
  const std::int64_t end = begin + (in.size() > 3 ? in.integer(3) : Units(in, 1).size());
  return CheckedText(
      std::string(units.Slice(0, begin)).append(in.bytes(1)).append(units.Slice(end)));
}

Out LeftCharacters(In in) {
  const Units units(in);
  return Text(units.Slice(0, in.integer(1) + (in.integer(1) < 0 ? units.size() : 0)));
}

Out RightCharacters(In in) {
  const Units units(in);
  return Text(units.Slice((in.integer(1) < 0 ? 0 : units.size()) - in.integer(1)));
}

Out PositionOfPart(In in) {
  const std::size_t at = FindPart(in.bytes(0), in.bytes(1));
  return Value::Int(at == kNotFound ? 0 : Units(in).CountIn(in.bytes(0).substr(0, at)) + 1);
}

template <bool kLeft, bool kRight>
Out TrimCharacters(In in) {
  const std::string_view listed = in.size() > 1 ? in.bytes(1) : " ";
  std::unordered_set<char32_t> trimmed;
  for (std::size_t at = 0; at < listed.size();) trimmed.insert(TakeCharacter(listed, at));
  const std::string_view text = in.bytes(0);
  std::size_t begin = 0;
  std::size_t end = text.size();
  for (std::size_t at = 0; kLeft && at < end && trimmed.contains(TakeCharacter(text, at));) {
    begin = at;
  }
  while (kRight && end > begin) {
    std::size_t last = end - 1;
    while (last > begin && ContinuesCharacter(text[last])) --last;
    if (std::size_t at = last; !trimmed.contains(TakeCharacter(text, at))) break;
    end = last;
  }
  return Text(text.substr(begin, end - begin));
}

template <bool kIsLeft>
Out PadText(In in) {
  const Units units(in);
  const std::string_view fill = in.size() > 2 ? in.bytes(2) : " ";
  std::int64_t missing = in.integer(1) - units.size();
  if (missing <= 0 || fill.empty()) return Text(units.Slice(0, in.integer(1)));
  WINNOW_TRY(CheckResultBytes(static_cast<std::size_t>(in.integer(1))));
  std::string padding;
  for (std::size_t at = 0; missing > 0; --missing, at %= fill.size()) {
    AppendCharacter(TakeCharacter(fill, at), padding);
  }
  return CheckedText(std::move(padding.insert(kIsLeft ? padding.size() : 0, units.bytes)));
}

Out RepeatText(In in) {
  const std::size_t bytes = in.bytes(0).size() * std::max<std::int64_t>(in.integer(1), 0);
  WINNOW_TRY(CheckResultBytes(bytes));
  std::string text;
  text.reserve(bytes);
  while (text.size() < bytes) text += in.bytes(0);
  return Value::String(std::move(text));
}

Out ReplaceParts(In in) {
  std::string text;
  bool is_first = true;
  ForEachPiece(in.bytes(0), in.bytes(1), [&](std::string_view piece) {
    if (text.size() > kRoutineResultBytesMax) return;
    if (!std::exchange(is_first, false)) text += in.bytes(2);
    text += piece;
  });
  return CheckedText(std::move(text));
}

Out TranslateCharacters(In in) {
  std::unordered_map<char32_t, char32_t> changes;  // To 0, which no text holds, if it is dropped.
  for (std::size_t from = 0, to = 0; from < in.bytes(1).size();) {
    const char32_t changed = to < in.bytes(2).size() ? TakeCharacter(in.bytes(2), to) : 0;
    changes.try_emplace(TakeCharacter(in.bytes(1), from), changed);
  }
  std::string text;
  for (std::size_t at = 0; at < in.bytes(0).size();) {
    char32_t code = TakeCharacter(in.bytes(0), at);
    if (const auto change = changes.find(code); change != changes.end()) code = change->second;
    if (code != 0) AppendCharacter(code, text);
  }
  return CheckedText(std::move(text));
}

Out ReverseCharacters(In in) {
  const Units units(in);
  std::string text(units.bytes);
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = units.Skip(at, 1);
    units.bytes.copy(&text[text.size() - end], end - at, at);
    at = end;
  }
  return Value::String(std::move(text));
}

Out SplitPart(In in) {
  std::int64_t wanted = in.integer(2);
  if (wanted == 0) return Raise("22023", "field position must not be zero");
  if (wanted < 0) {
    ++wanted;
    ForEachPiece(in.bytes(0), in.bytes(1), [&](std::string_view) { ++wanted; });
  }
  std::string_view found;
  ForEachPiece(in.bytes(0), in.bytes(1), [&](std::string_view piece) {
    if (--wanted == 0) found = piece;
  });
  return Text(found);
}

Out StringToArray(In in) {
  if (in.is_null(0)) return Value();
  ArrayBuilder array({TypeId::kText});
  const auto add = [&](std::string_view piece) {
    const bool is_null = in.size() > 2 && !in.is_null(2) && piece == in.bytes(2);
    array.Add(is_null ? Datum() : BytesDatum(piece));
  };
  const Units units(in);
  if (in.is_null(1)) {
    for (std::size_t at = 0; at < units.bytes.size(); at = units.Skip(at, 1)) {
      add(units.bytes.substr(at, units.Skip(at, 1) - at));
    }
  } else if (!units.bytes.empty()) {
    ForEachPiece(units.bytes, in.bytes(1), add);
  }
  return array.Finish();
}

Out CodeOfCharacter(In in) {
  std::size_t at = 0;
  return Value::Int(in.bytes(0).empty() ? 0 : TakeCharacter(in.bytes(0), at));
}

Out CharacterOfCode(In in) {
  const std::int64_t code = in.integer(0);
  if (code < 0) return Raise("22023", "character number must be positive");
  if (code == 0) return Raise("54000", "null character not permitted");
  if (code > 0x10ffff)
    return Raise("54000", "requested character too large for encoding: {}", code);
  if (code >> 11 == 0x1b) {
    return Raise("54000", "requested character not valid for encoding: {}", code);
  }
  std::string text;
  AppendCharacter(static_cast<char32_t>(code), text);
  return Value::String(std::move(text));
}

Out TextOfSetting(In in) {
  Result<std::string> setting = in.environment.Setting(in.bytes(0));
  const bool may_be_missing = in.size() > 1 && in.integer(1) != 0;
  return !setting && may_be_missing ? Value() : StringOf(std::move(setting));
}

constexpr auto kStringRoutines = std::to_array<Routine>({
    {"||", "text text -> text", JoinStrings},
    {"||", "bytea bytea -> bytea", JoinStrings},
    Routine{"||", "text nonarray -> text", JoinAsText}.Stable(),
    Routine{"||", "nonarray text -> text", JoinAsText}.Stable(),
    Routine{"concat", "any... -> text", ConcatArguments<false>}.TakingNulls().Stable(),
    Routine{"concat_ws", "text any... -> text", ConcatArguments<true>}.TakingNulls().Stable(),
    {"length", "text -> int4", LengthInUnits},
    {"length", "bytea -> int4", LengthInUnits},
    {"char_length", "text -> int4", LengthInUnits},
    {"character_length", "text -> int4", LengthInUnits},
    {"octet_length", "text -> int4", LengthInBytes},
    {"octet_length", "bpchar -> int4", LengthInBytes},
    {"octet_length", "bytea -> int4", LengthInBytes},
    {"bit_length", "text -> int4", LengthInBits},
    {"bit_length", "bytea -> int4", LengthInBits},
    {"lower", "text -> text", ChangeCase<LetterCase::kLower>},
    {"upper", "text -> text", ChangeCase<LetterCase::kUpper>},
    {"initcap", "text -> text", ChangeCase<LetterCase::kTitle>},
    {"substring", "text int4 -> text", SubstringOfUnits},
    {"substring", "text int4 int4 -> text", SubstringOfUnits},
    {"substring", "bytea int4 -> bytea", SubstringOfUnits},
    {"substring", "bytea int4 int4 -> bytea", SubstringOfUnits},
    {"substr", "text int4 -> text", SubstringOfUnits},
    {"substr", "text int4 int4 -> text", SubstringOfUnits},
    {"substr", "bytea int4 -> bytea", SubstringOfUnits},
    {"substr", "bytea int4 int4 -> bytea", SubstringOfUnits},
    {"overlay", "text text int4 -> text", OverlayUnits},
    {"overlay", "text text int4 int4 -> text", OverlayUnits},
    {"left", "text int4 -> text", LeftCharacters},
    {"right", "text int4 -> text", RightCharacters},
    {"position", "text text -> int4", PositionOfPart},
    {"position", "bytea bytea -> int4", PositionOfPart},
    {"strpos", "text text -> int4", PositionOfPart},
    {"starts_with", "text text -> bool", StartsWithText},
    {"^@", "text text -> bool", StartsWithText},
    {"btrim", "text -> text", TrimCharacters<true, true>},
    {"btrim", "text text -> text", TrimCharacters<true, true>},
    {"ltrim", "text -> text", TrimCharacters<true, false>},
    {"ltrim", "text text -> text", TrimCharacters<true, false>},
    {"rtrim", "text -> text", TrimCharacters<false, true>},
    {"rtrim", "text text -> text", TrimCharacters<false, true>},
    {"lpad", "text int4 -> text", PadText<true>},
    {"lpad", "text int4 text -> text", PadText<true>},
    {"rpad", "text int4 -> text", PadText<false>},
    {"rpad", "text int4 text -> text", PadText<false>},
    {"repeat", "text int4 -> text", RepeatText},
    {"replace", "text text text -> text", ReplaceParts},
    {"translate", "text text text -> text", TranslateCharacters},
    {"reverse", "text -> text", ReverseCharacters},
    {"split_part", "text text int4 -> text", SplitPart},
    Routine{"string_to_array", "text text -> text[]", StringToArray}.TakingNulls(),
    Routine{"string_to_array", "text text text -> text[]", StringToArray}.TakingNulls(),
    Routine{"string_to_table", "text text -> text", AsTable<StringToArray>}.TakingNulls(),
    Routine{"string_to_table", "text text text -> text", AsTable<StringToArray>}.TakingNulls(),
    {"ascii", "text -> int4", CodeOfCharacter},
    {"chr", "int4 -> text", CharacterOfCode},
    Routine{"current_setting", "text -> text", TextOfSetting}.Stable(),
    Routine{"current_setting", "text bool -> text", TextOfSetting}.Stable(),
});

}  // namespace

Family StringRoutines() { return kStringRoutines; }

}  // namespace winnow::pg::builtin
