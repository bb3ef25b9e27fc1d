// LIKE and ILIKE, and SIMILAR TO as a regular expression.
#include "base/utf8.h"
#include "sql/postgres/functions/builtin.h"
#include "sql/postgres/functions/letter_case.h"

namespace winnow::pg::builtin {
namespace {

constexpr std::size_t kLikeStepsPerCheck = 65536;

Failure EndsWithEscape() {
  return Raise("22025", "LIKE pattern must not end with escape character");
}

// On a mismatch, the last % takes one more character.
Result<bool> IsLike(In in, std::string_view text, std::string_view like) {
  std::size_t at = 0;
  std::size_t next = 0;
  std::size_t retry_at = 0;
  std::size_t retry_next = 0;  // Just after that %, or 0 if there has been none.
  for (std::size_t steps = 1; at < text.size(); ++steps) {
    if (steps % kLikeStepsPerCheck == 0) WINNOW_TRY(in.CheckStop());
    const char mark = next < like.size() ? like[next++] : '\0';  // No text holds a zero.
    if (mark == '\\' && next == like.size()) return EndsWithEscape();
    if (mark == '%') {
      if (next == like.size()) return true;
      retry_at = at;
      retry_next = next;
    } else if (mark == '_') {
      TakeCharacter(text, at);
    } else if (text[at] == (mark == '\\' ? like[next++] : mark)) {
      ++at;
    } else if (retry_next > 0) {
      TakeCharacter(text, retry_at);
      at = retry_at;
      next = retry_next;
    } else {
      return false;
    }
  }
  return like.find_first_not_of('%', next) == std::string_view::npos;
}

template <bool kWanted, bool kIgnoresCase>
Out TestLike(In in) {
  const auto lower = [&](std::size_t i) { return InCase(LetterCase::kLower, in.bytes(i)); };
  WINNOW_ASSIGN(const bool is_like, kIgnoresCase ? IsLike(in, lower(0), lower(1))
                                                 : IsLike(in, in.bytes(0), in.bytes(1)));
  return Value::Bool(is_like == kWanted);
}

// Calls visit(character, is_escaped) for each of a pattern. The escape is argument 1.
template <class Visit>
Result<void> ForEachEscaped(In in, Visit visit) {
  const std::string_view pattern = in.bytes(0);
  const std::string_view escape = in.size() > 1 ? in.bytes(1) : "\\";
  if (CountCharacters(escape) > 1) return Raise("22025", "invalid escape string");
  bool is_escaped = false;
  for (std::size_t at = 0; at < pattern.size();) {
    const std::size_t begin = at;
    TakeCharacter(pattern, at);
    const std::string_view character = pattern.substr(begin, at - begin);
    if (is_escaped || character != escape) visit(character, is_escaped);
    is_escaped = !is_escaped && character == escape;
  }
  if (is_escaped) return EndsWithEscape();
  return {};
}

Out LikeEscape(In in) {
  std::string like;
  WINNOW_TRY(ForEachEscaped(in, [&](std::string_view character, bool is_escaped) {
    like.append(is_escaped || character == "\\" ? "\\" : "").append(character);
  }));
  return CheckedText(std::move(like));
}

Out SimilarToEscape(In in) {
  std::string regex = "^(?:";
  bool is_in_brackets = false;
  WINNOW_TRY(ForEachEscaped(in, [&](std::string_view character, bool is_escaped) {
    const char mark = character[0];
    if (is_escaped || mark == '\\') {
      regex.append("\\").append(character);
    } else if (is_in_brackets || mark == '[') {
      regex += character;
      is_in_brackets = mark != ']';
    } else {
      if (mark == '.' || mark == '^' || mark == '$') regex += '\\';
      regex += mark == '%' ? ".*" : mark == '_' ? "." : mark == '(' ? "(?:" : character;
    }
  }));
  return CheckedText(regex + ")$");
}

constexpr auto kLikeRoutines = std::to_array<Routine>({
    {"~~", "text text -> bool", TestLike<true, false>},
    {"~~", "bpchar text -> bool", TestLike<true, false>},
    {"!~~", "text text -> bool", TestLike<false, false>},
    {"!~~", "bpchar text -> bool", TestLike<false, false>},
    {"~~*", "text text -> bool", TestLike<true, true>},
    {"~~*", "bpchar text -> bool", TestLike<true, true>},
    {"!~~*", "text text -> bool", TestLike<false, true>},
    {"!~~*", "bpchar text -> bool", TestLike<false, true>},
    {"like_escape", "text text -> text", LikeEscape},
    {"similar_to_escape", "text -> text", SimilarToEscape},
    {"similar_to_escape", "text text -> text", SimilarToEscape},
});

}  // namespace

Family LikeRoutines() { return kLikeRoutines; }

}  // namespace winnow::pg::builtin
