#include "doors/http/match_text.h"

#include <algorithm>

#include "base/ascii.h"
#include "expr/format.h"
#include "sql/words.h"

namespace winnow::http {
namespace {

struct Words {
  std::string text;
  std::string_view separator = " | ";
  std::string boost = {};
};

bool IsOrdinary(char letter) {
  return IsLetterOrDigit(letter) || letter == '_' || (letter & 0x80) != 0;
}

std::size_t GapLength(std::string_view text) {
  if (IsSpace(text[0]) || text[0] == '|') return 1;
  if (text.starts_with("\u00a0")) return 2;
  return text.starts_with("\u3000") ? 3 : 0;
}

void AppendWord(std::string_view word, bool allows_wildcards, std::string& out) {
  if (word[0] >= 'A' && word[0] <= 'Z') out += '\\';  // MAYBE is an operator.
  allows_wildcards = allows_wildcards && std::ranges::any_of(word, IsOrdinary);
  for (const char& letter : word) {
    const bool is_wildcard =
        allows_wildcards && letter == '*' && (&letter == &word.front() || &letter == &word.back());
    if (!IsOrdinary(letter) && !is_wildcard) out += '\\';
    out += letter;
  }
}

Result<std::string> FieldLimit(std::string_view fields, const Json& place) {
  if (fields == "*" || fields == "_all") return std::string();
  const bool excludes = fields.starts_with('!');
  std::string names;
  for (const std::string& name : sql::SplitList(fields.substr(excludes ? 1 : 0), ",")) {
    if (!names.empty()) names += ',';
    AppendWord(name, false, names);
  }
  if (names.empty()) {
    return place.Refuse("the fields to match are like \"title\", \"title,body\" or \"*\"");
  }
  return fmt::format("@{}({}) ", excludes ? "!" : "", names);
}

Result<std::string> TextOfWords(const Json& given) {
  if (given.kind() == JsonKind::kNumber) return std::string(given.text());
  return given.String();
}

Result<Words> ReadWords(const Json& given, bool is_phrase) {
  Words words;
  if (given.kind() != JsonKind::kObject) {
    WINNOW_ASSIGN(words.text, TextOfWords(given));
    return words;
  }
  WINNOW_ASSIGN(Keys keys, Keys::Of(given));
  WINNOW_ASSIGN(const Json query, keys.Need("query"));
  WINNOW_ASSIGN(words.text, TextOfWords(query));
  if (const auto joiner = is_phrase ? std::nullopt : keys.Take("operator")) {
    WINNOW_ASSIGN(const std::string name, joiner->String());
    if (!IsOneOf(name, {"and", "or"})) return joiner->Refuse("expected \"and\" or \"or\"");
    if (SameWord(name, "and")) words.separator = " ";
  }
  if (const auto boost = keys.Take("boost")) {
    WINNOW_ASSIGN(const Value number, boost->Number());
    if (boost->text().starts_with('-')) return boost->Refuse("it cannot be negative");
    words.boost = "^" + ToText(number);
  }
  WINNOW_TRY(keys.Finish());
  return words;
}

}  // namespace

Result<std::string> MatchOfWords(std::string_view fields, const Json& given, bool is_phrase) {
  WINNOW_ASSIGN(const std::string limit, FieldLimit(fields, given));
  WINNOW_ASSIGN(const Words words, ReadWords(given, is_phrase));
  std::string joined;
  for (std::string_view rest = words.text; !rest.empty();) {
    std::size_t size = 0;
    while (size < rest.size() && GapLength(rest.substr(size)) == 0) ++size;
    if (size != 0) {
      if (!joined.empty()) joined += is_phrase ? " " : words.separator;
      AppendWord(rest.substr(0, size), !is_phrase, joined);
      joined += words.boost;
    }
    rest.remove_prefix(size != 0 ? size : GapLength(rest));
  }
  if (joined.empty()) return joined;
  return fmt::format("({0}{1}{2}{1})", limit, is_phrase ? "\"" : "", joined);
}

bool IsSelfContained(std::string_view text) {
  std::size_t depth = 0;
  bool is_quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '\\' && ++at == text.size()) return false;
    if (letter == '"') is_quoted = !is_quoted;
    if (letter == '(' && !is_quoted) ++depth;
    if (letter == ')' && !is_quoted && depth-- == 0) return false;
  }
  return depth == 0 && !is_quoted;
}

}  // namespace winnow::http
