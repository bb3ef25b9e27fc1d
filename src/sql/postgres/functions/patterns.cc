// Regular expressions, which RE2 runs in time linear in the text.
#include "sql/postgres/functions/patterns.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"
#include "base/utf8.h"
#include "sql/postgres/functions/builtin.h"
#include "sql/postgres/types/array.h"

namespace winnow::pg::builtin {
namespace {

constexpr std::size_t kPatternBytesMax = std::size_t{32} << 10;
// Bytes of text times instructions of the pattern. It bounds one match, which cannot be stopped.
constexpr std::size_t kMatchStepsMax = std::size_t{1} << 29;

re2::StringPiece PieceOf(std::string_view text) {
  return {text.empty() ? "" : text.data(), text.size()};
}

// Empty if RE2 spells it alike.
std::string_view RespellEscape(char letter, bool is_in_brackets) {
  switch (letter) {
    case 'm':
    case 'M':
    case 'y':
      return "\\b";
    case 'Y':
      return "\\B";
    case 'Z':
      return "\\z";
    case 'b':
      return "\\x08";
    case 'B':
      return "\\\\";
    case 'e':
      return "\\x1b";
    case 'w':
      return is_in_brackets ? "\\pL\\p{Nd}_" : "[\\pL\\p{Nd}_]";
    case 'W':
      return is_in_brackets ? "" : "[^\\pL\\p{Nd}_]";
    default:
      return "";
  }
}

// RE2's classes have only ASCII.
std::string_view RespellClass(std::string_view name) {
  if (name == "[:alpha:]") return "\\pL";
  if (name == "[:alnum:]") return "\\pL\\p{Nd}";
  return name == "[:upper:]" ? "\\p{Lu}" : name == "[:lower:]" ? "\\p{Ll}" : "";
}

// From PostgreSQL's syntax to RE2's.
Result<std::string> RespellRegex(std::string_view pattern) {
  std::string regex;
  bool is_in_brackets = false;
  while (!pattern.empty()) {
    std::size_t size = 1;
    std::string respelled;
    if (pattern[0] == '\\' && pattern.size() > 1) {
      const char letter = pattern[1];
      if (letter >= '1' && letter <= '9') return Unsupported("a back reference in a pattern");
      if (letter == 'C')
        return Raise("2201B", "invalid regular expression: invalid escape \\ sequence");
      size = letter == 'u' ? 6 : letter == 'U' ? 10 : 2;
      respelled = size > 2 ? fmt::format("\\x{{{}}}", pattern.substr(2, size - 2))
                           : RespellEscape(letter, is_in_brackets);
    } else if (is_in_brackets) {
      if (pattern.starts_with("[:")) size = std::min(pattern.find(']'), pattern.size()) + 1;
      respelled = RespellClass(pattern.substr(0, size));
      is_in_brackets = pattern[0] != ']';
    } else if (pattern[0] == '[') {
      size = pattern.starts_with("[^]") ? 3 : pattern.starts_with("[]") ? 2 : 1;
      is_in_brackets = true;
    } else if (pattern.starts_with("(?=") || pattern.starts_with("(?!") ||
               pattern.starts_with("(?<")) {
      return Unsupported("looking ahead or behind in a pattern");
    }
    regex += respelled.empty() ? pattern.substr(0, size) : respelled;
    pattern.remove_prefix(std::min(size, pattern.size()));
  }
  return regex;
}

Result<std::unique_ptr<RE2>> CompilePattern(std::string_view pattern, std::string_view flags) {
  if (pattern.size() > kPatternBytesMax) {
    return Raise("54000", "the pattern passes the limit of {} bytes", WithCommas(kPatternBytesMax));
  }
  RE2::Options options(RE2::Quiet);
  bool is_multiline = false;
  bool is_literal = false;
  options.set_dot_nl(true);
  for (const char flag : flags) {
    if (flag == 'i' || flag == 'c') {
      options.set_case_sensitive(flag == 'c');
    } else if (std::string_view("snmpw").find(flag) != std::string_view::npos) {
      options.set_dot_nl(flag == 's' || flag == 'w');
      is_multiline = flag != 's' && flag != 'p';
    } else if (flag == 'q') {
      is_literal = true;
    } else if (flag == 'x' || flag == 'b' || flag == 'e') {
      return Unsupported(fmt::format("regular expression option \"{}\"", flag));
    } else if (flag != 'g' && flag != 't') {
      return Raise("22023", "invalid regular expression option: \"{}\"", flag > 0 ? flag : '?');
    }
  }
  WINNOW_ASSIGN(const std::string regex,
                is_literal ? RE2::QuoteMeta(PieceOf(pattern)) : RespellRegex(pattern));
  const auto has = [&](std::string_view lazy) { return regex.find(lazy) != std::string::npos; };
  options.set_longest_match(!has("*?") && !has("+?") && !has("??") && !has("}?"));
  auto compiled = std::make_unique<RE2>((is_multiline ? "(?m)" : "") + regex, options);
  if (compiled->ok()) return compiled;
  return Raise("2201B", "invalid regular expression: {}", compiled->error());
}

// The last pattern of a call site.
Result<const RE2*> PatternFor(std::string_view text, std::string_view pattern,
                              std::string_view flags, Scratch& scratch) {
  struct Cached {
    std::string pattern;
    std::string flags;
    std::unique_ptr<RE2> compiled;
  };
  auto& cached = scratch.Get<Cached>();
  if (cached.compiled == nullptr || cached.pattern != pattern || cached.flags != flags) {
    WINNOW_ASSIGN(cached.compiled, CompilePattern(pattern, flags));
    cached.pattern = pattern;
    cached.flags = flags;
  }
  const std::size_t bytes_max = kMatchStepsMax / std::max(cached.compiled->ProgramSize(), 1);
  if (text.size() <= bytes_max) return cached.compiled.get();
  return Raise("54000", "the text passes this pattern's limit of {} bytes", WithCommas(bytes_max));
}

// Goes through the matches of argument 1 in argument 0.
class RegexMatches {
 public:
  static Result<RegexMatches> Open(In in, std::size_t flags_place, bool may_be_global = false) {
    const std::string_view flags = in.size() > flags_place ? in.bytes(flags_place) : "";
    const bool is_global = flags.find('g') != std::string_view::npos;
    if (is_global && !may_be_global) {
      return Raise("22023", "this function does not support the \"global\" option");
    }
    WINNOW_ASSIGN(const RE2* regex, PatternFor(in.bytes(0), in.bytes(1), flags, in.scratch));
    return RegexMatches(*regex, in.bytes(0), is_global);
  }

  bool Next() {
    if (next_ > text_.size() || !regex_->Match(text_, next_, text_.size(), RE2::UNANCHORED,
                                               groups_.data(), static_cast<int>(groups_.size()))) {
      return false;
    }
    next_ = end() + (begin() == end() ? 1 : 0);
    while (next_ < text_.size() && ContinuesCharacter(text_[next_])) ++next_;
    return true;
  }

  [[nodiscard]] bool is_global() const { return is_global_; }
  [[nodiscard]] std::size_t begin() const { return groups_[0].data() - text_.data(); }
  [[nodiscard]] std::size_t end() const { return begin() + groups_[0].size(); }
  [[nodiscard]] Datum Group(std::size_t number) const {
    if (number >= groups_.size() || groups_[number].data() == nullptr) return {};
    return BytesDatum({groups_[number].data(), groups_[number].size()});
  }
  // With no groups, the whole match stands for one.
  [[nodiscard]] std::size_t first_group() const { return groups_.size() > 1 ? 1 : 0; }
  [[nodiscard]] Out Groups() const {
    ArrayBuilder array({TypeId::kText});
    for (std::size_t i = first_group(); i < groups_.size(); ++i) array.Add(Group(i));
    return array.Finish();
  }

 private:
  RegexMatches(const RE2& regex, std::string_view text, bool is_global)
      : regex_(&regex),
        text_(PieceOf(text)),
        groups_(regex.NumberOfCapturingGroups() + 1),
        is_global_(is_global) {}

  const RE2* regex_;
  re2::StringPiece text_;
  std::vector<re2::StringPiece> groups_;
  bool is_global_;
  std::size_t next_ = 0;
};

template <bool kWanted, char... kFlags>
Out TestPattern(In in) {
  const std::string flags = in.size() > 2 ? std::string(in.bytes(2)) : std::string{kFlags...};
  WINNOW_ASSIGN(const bool matches, MatchesRegex(in.bytes(0), in.bytes(1), flags, in.scratch));
  return Value::Bool(matches == kWanted);
}

template <bool kIsWhole>
Out RegexSubstring(In in) {
  WINNOW_ASSIGN(RegexMatches matches, RegexMatches::Open(in, 2));
  if (!matches.Next()) return Value();
  return matches.Group(kIsWhole ? 0 : matches.first_group()).Copy(Type::kString);
}

Out RegexGroups(In in) {
  WINNOW_ASSIGN(RegexMatches matches, RegexMatches::Open(in, 2));
  return matches.Next() ? matches.Groups() : Value();
}

RowsOut RegexGroupRows(In in) {
  WINNOW_ASSIGN(RegexMatches matches, RegexMatches::Open(in, 2, true));
  std::vector<Value> rows;
  for (std::size_t bytes = 0; (rows.empty() || matches.is_global()) && matches.Next();) {
    WINNOW_ASSIGN(rows.emplace_back(), matches.Groups());
    bytes += sizeof(Value) + rows.back().bytes().size();
    WINNOW_TRY(CheckResultBytes(bytes));
    WINNOW_TRY(in.CheckStop());
  }
  return RowSourceOf(std::move(rows));
}

Out RegexCount(In in) {
  WINNOW_ASSIGN(RegexMatches matches, RegexMatches::Open(in, 2));
  std::size_t count = 0;
  for (; matches.Next(); ++count) WINNOW_TRY(in.CheckStop());
  return Count(count);
}

Out RegexReplace(In in) {
  WINNOW_ASSIGN(RegexMatches matches, RegexMatches::Open(in, 3, true));
  const std::string_view replacement = in.bytes(2);
  std::string text;
  std::size_t copied = 0;
  for (bool goes_on = true; goes_on && matches.Next(); goes_on = matches.is_global()) {
    text += in.bytes(0).substr(copied, matches.begin() - copied);
    copied = matches.end();
    for (std::size_t i = 0; i < replacement.size(); ++i) {
      const char next =
          replacement[i] == '\\' && i + 1 < replacement.size() ? replacement[i + 1] : ' ';
      const bool is_group = next == '&' || (next >= '1' && next <= '9');
      text +=
          is_group ? matches.Group(next == '&' ? 0 : next - '0').bytes : replacement.substr(i, 1);
      i += is_group || next == '\\' ? 1 : 0;
      WINNOW_TRY(CheckResultBytes(text.size()));
    }
    WINNOW_TRY(in.CheckStop());
  }
  return CheckedText(std::move(text.append(in.bytes(0).substr(copied))));
}

Out RegexSplit(In in) {
  WINNOW_ASSIGN(RegexMatches matches, RegexMatches::Open(in, 2));
  const std::string_view text = in.bytes(0);
  ArrayBuilder array({TypeId::kText});
  std::size_t begin = 0;
  while (matches.Next()) {
    WINNOW_TRY(in.CheckStop());
    if (matches.begin() == text.size() || matches.end() == begin) continue;
    array.Add(BytesDatum(text.substr(begin, matches.begin() - begin)));
    begin = matches.end();
  }
  array.Add(BytesDatum(text.substr(begin)));
  return array.Finish();
}

constexpr auto kPatternRoutines = std::to_array<Routine>({
    {"~", "text text -> bool", TestPattern<true>},
    {"!~", "text text -> bool", TestPattern<false>},
    {"~*", "text text -> bool", TestPattern<true, 'i'>},
    {"!~*", "text text -> bool", TestPattern<false, 'i'>},
    {"regexp_like", "text text -> bool", TestPattern<true>},
    {"regexp_like", "text text text -> bool", TestPattern<true>},
    {"substring", "text text -> text", RegexSubstring<false>},
    {"regexp_substr", "text text -> text", RegexSubstring<true>},
    {"regexp_match", "text text -> text[]", RegexGroups},
    {"regexp_match", "text text text -> text[]", RegexGroups},
    {"regexp_matches", "text text -> text[]", RegexGroupRows},
    {"regexp_matches", "text text text -> text[]", RegexGroupRows},
    {"regexp_count", "text text -> int4", RegexCount},
    {"regexp_replace", "text text text -> text", RegexReplace},
    {"regexp_replace", "text text text text -> text", RegexReplace},
    {"regexp_split_to_array", "text text -> text[]", RegexSplit},
    {"regexp_split_to_array", "text text text -> text[]", RegexSplit},
    {"regexp_split_to_table", "text text -> text", AsTable<RegexSplit>},
    {"regexp_split_to_table", "text text text -> text", AsTable<RegexSplit>},
});

}  // namespace

Result<bool> MatchesRegex(std::string_view text, std::string_view pattern, std::string_view flags,
                          Scratch& scratch) {
  WINNOW_ASSIGN(const RE2* regex, PatternFor(text, pattern, flags, scratch));
  return RE2::PartialMatch(PieceOf(text), *regex);
}

Family PatternRoutines() { return kPatternRoutines; }

}  // namespace winnow::pg::builtin
