// From loosest to tightest: a space; <<, NEAR/n and NOTNEAR/n; a negation; | and MAYBE. A mark is
// an operator only where a word could start, so IT-500 and a@b.com are words.
#include "sql/match_syntax.h"

#include <charconv>
#include <cmath>
#include <numeric>
#include <optional>

#include "base/utf8.h"
#include "expr/format.h"
#include "expr/parse.h"
#include "sql/words.h"

namespace winnow::sql {
namespace {

constexpr std::uint32_t kMatchEditsMax = 3;
constexpr double kMatchBoostMax = 1e6;

// Whether it holds of no row that lacks all of its words.
bool NeedsAWord(const TextQuery& query) {
  using enum TextQuery::Kind;
  if (query.kind == kNot) return false;
  if (query.kind == kAnd) return std::ranges::any_of(query.parts, NeedsAWord);
  if (query.kind == kMaybe) return NeedsAWord(query.parts[0]);
  return std::ranges::all_of(query.parts, NeedsAWord);
}

std::size_t HeightOf(const TextQuery& query) {
  std::size_t height = 0;
  for (const TextQuery& part : query.parts) height = std::max(height, HeightOf(part));
  return height + 1;
}

// Like TokenReader, it keeps the first error and then acts as if the text had ended.
class MatchParser {
 public:
  MatchParser(std::string_view text, const MatchRules& rules) : text_(text), rules_(rules) {}

  Result<TextQuery> Parse() {
    TextQuery query = ParseSequence();
    if (!AtEnd()) Reject("this ) closes nothing");
    if (error_) return Fail(*error_);
    return query;
  }

 private:
  using Kind = TextQuery::Kind;

  // What @ has set, until the next @ or the end of the parentheses.
  struct FieldLimit {
    std::vector<std::uint32_t> fields;
    std::uint32_t position_max = 0;
  };

  TextQuery ParseSequence() {
    const FieldLimit outer = limit_;
    std::vector<TextQuery> parts;
    std::vector<TextQuery> choices;
    for (SkipSpaces(); !AtEnd() && !At(")"); SkipSpaces()) {
      TextQuery part = ParseChain();
      (rules_.any_word_will_do && part.kind != Kind::kNot ? choices : parts)
          .push_back(std::move(part));
    }
    limit_ = outer;
    if (!choices.empty()) parts.insert(parts.begin(), Join(Kind::kOr, std::move(choices)));
    return Join(Kind::kAnd, std::move(parts));
  }

  TextQuery ParseChain() {
    TextQuery left = ParseNegation();
    for (bool is_first = true;; is_first = false) {
      SkipSpaces();
      Kind kind = Kind::kBefore;
      std::uint32_t distance = 0;
      if (const bool near = Accept("NEAR/"); near || Accept("NOTNEAR/")) {
        kind = near ? Kind::kNear : Kind::kNotNear;
        distance = TakeCount("a distance");
      } else if (!Accept("<<")) {
        return left;
      }
      Extend(left, kind, kind == Kind::kBefore && !is_first, ParseNegation());
      left.number = distance;
    }
  }

  TextQuery ParseNegation() {
    ParseFieldLimits();
    if (!AcceptNegation()) return ParseChoices();
    return Negated(ParseChoices());
  }

  TextQuery ParseChoices() {
    TextQuery left = ParseAtom();
    for (bool is_first = true;; is_first = false) {
      SkipSpaces();
      const bool is_or = Accept("|");
      if (!is_or && !AcceptKeyword("MAYBE")) return left;
      ParseFieldLimits();
      Extend(left, is_or ? Kind::kOr : Kind::kMaybe, !is_first,
             AcceptNegation() ? Negated(ParseAtom()) : ParseAtom());
    }
  }

  TextQuery ParseAtom() {
    SkipSpaces();
    for (const std::string_view name : {"ZONE:", "ZONESPAN:", "REGEX("}) {
      if (At(name)) Reject(fmt::format("{} is not supported", name), ErrorCode::kUnsupported);
    }
    for (const std::string_view name : {"SENTENCE", "PARAGRAPH"}) {
      if (AtKeyword(name))
        Reject(fmt::format("{} is not supported", name), ErrorCode::kUnsupported);
    }
    if (At("\"") || At("=\"")) return ParseQuoted();
    if (!At("(")) return ParseWord();
    return InParentheses([&] { return ParseSequence(); });
  }

  template <class Parse>
  TextQuery InParentheses(const Parse& parse) {
    const std::size_t open = at_++;
    if (++depth_ > kTextQueryDepthMax) RejectDepth();
    TextQuery inner = parse();
    --depth_;
    if (!Accept(")")) RejectAt(open, "this ( is never closed");
    return inner;
  }

  TextQuery ParseQuoted() {
    exact_ = Accept("=");
    const std::size_t open = at_++;
    quoted_ = true;
    std::vector<TextQuery> parts = ParseQuotedParts();
    quoted_ = exact_ = false;
    if (At(")") || At("|")) Reject("within quotes, | and ) need a ( before them");
    if (!Accept("\"")) RejectAt(open, "this quote is never closed");
    const bool is_proximity = Accept("~");
    if (!is_proximity && !Accept("/")) return Join(Kind::kPhrase, std::move(parts));

    std::erase_if(parts, [](const TextQuery& part) { return part.kind == Kind::kAnyWord; });
    const std::uint32_t number = is_proximity ? TakeCount("a distance") : TakeQuorum(parts.size());
    if (parts.size() < 2) return Join(Kind::kAnd, std::move(parts));
    TextQuery query = Join(is_proximity ? Kind::kProximity : Kind::kQuorum, std::move(parts));
    query.number = number;
    return query;
  }

  std::vector<TextQuery> ParseQuotedParts() {
    std::vector<TextQuery> parts;
    for (SkipSpaces(); !AtEnd() && !At("\"") && !At(")") && !At("|"); SkipSpaces()) {
      if (AtKeyword("*")) {
        ++at_;
        parts.push_back(Make(Kind::kAnyWord));
      } else if (At("(")) {
        parts.push_back(InParentheses([&] { return ParseQuotedChoices(); }));
      } else {
        parts.push_back(ParseWord());
      }
    }
    return parts;
  }

  TextQuery ParseQuotedChoices() {
    std::vector<TextQuery> choices;
    do {
      choices.push_back(Join(Kind::kPhrase, ParseQuotedParts()));
    } while (Accept("|"));
    return Join(Kind::kOr, std::move(choices));
  }

  TextQuery ParseWord() {
    TextQuery word = Make(Kind::kWords);
    if (EndsWord(at_)) Reject("expected a word");
    word.fields = limit_.fields;
    word.position_max = limit_.position_max;
    word.is_exact = Accept("=") || exact_;
    word.starts_field = Accept("^");
    word.is_exact |= Accept("=");
    std::string pattern;
    std::optional<std::uint32_t> edits;
    while (!EndsWord(at_)) {
      if (!word.text.empty() && AcceptSuffix(word, edits)) continue;
      const bool escaped = At("\\") && at_ + 1 < text_.size();
      at_ += escaped ? 1 : 0;
      const char byte = text_[at_++];
      const bool is_wild =
          !escaped &&
          (byte == '*' || (rules_.has_single_wildcards && (byte == '?' || byte == '%')));
      word.has_wildcards |= is_wild;
      if (!is_wild && std::string_view("*?%\\").find(byte) != std::string_view::npos)
        pattern += '\\';
      pattern += byte;
      word.text += byte;
    }
    word.has_wildcards &= word.text.find_first_not_of("*%") != std::string::npos;
    if (word.has_wildcards) {
      if (edits) Reject("a word with wildcards cannot be fuzzy");
      word.text = std::move(pattern);
      return word;
    }
    const auto letters = static_cast<std::uint32_t>(CountCharacters(word.text));
    const std::uint32_t usual =
        word.is_exact ? 0 : std::min<std::uint32_t>(rules_.edits, letters / 3);
    word.edits = static_cast<std::uint8_t>(edits.value_or(usual));
    return word;
  }

  // $, ^boost or ~edits, if only more of those follow.
  bool AcceptSuffix(TextQuery& word, std::optional<std::uint32_t>& edits) {
    const char mark = text_[at_];
    if (mark != '$' && mark != '^' && mark != '~') return false;
    const std::size_t end = mark == '$' ? at_ + 1 : NumberEnd(at_ + 1);
    if (mark != '$' && end == at_ + 1) return false;
    if (!EndsWord(end) && (text_[end] == mark || !IsOneOf(text_.substr(end, 1), {"$", "^", "~"}))) {
      return false;
    }
    const std::size_t begin = ++at_;
    if (mark == '$') {
      word.ends_field = true;
    } else if (mark == '^') {
      const double boost = TakeNumber("a boost");
      if (boost > kMatchBoostMax) RejectAt(begin, "a boost is at most 1,000,000");
      word.boost = static_cast<float>(std::min(boost, kMatchBoostMax));
    } else {
      edits = TakeCount("a number of edits", 0);
      if (*edits > kMatchEditsMax) RejectAt(begin, "a fuzzy word allows at most 3 edits");
    }
    return true;
  }

  void ParseFieldLimits() {
    for (SkipSpaces(); At("@") && !(at_ + 1 == text_.size() || IsSpace(text_[at_ + 1]));
         SkipSpaces()) {
      const std::size_t begin = at_++;
      if (At("@")) Reject("@@ options are not supported", ErrorCode::kUnsupported);
      limit_ = {};
      if (!Accept("*")) limit_.fields = ParseFields(begin);
      if (!Accept("[")) continue;
      limit_.position_max = TakeCount("a position");
      if (!Accept("]")) Reject("expected ]");
    }
  }

  std::vector<std::uint32_t> ParseFields(std::size_t begin) {
    const bool excludes = Accept("!");
    std::vector<bool> named(rules_.fields.size());
    const bool is_list = Accept("(");
    do {
      if (is_list) SkipSpaces();
      const std::size_t start = at_;
      const std::string name = TakeFieldName();
      const auto found = std::ranges::find_if(
          rules_.fields, [&](std::string_view field) { return SameWord(field, name); });
      if (found == rules_.fields.end()) {
        RejectAt(start, fmt::format("there is no text field {}", QuotedExcerpt(name)));
        return {};
      }
      named[found - rules_.fields.begin()] = true;
      if (is_list) SkipSpaces();
    } while (is_list && Accept(","));
    if (is_list && !Accept(")")) Reject("expected a comma or )");
    std::vector<std::uint32_t> fields;
    for (std::uint32_t field = 0; field < named.size(); ++field) {
      if (named[field] != excludes) fields.push_back(field);
    }
    if (fields.empty()) RejectAt(begin, "this leaves no field");
    return fields;
  }

  std::string TakeFieldName() {
    std::string name;
    while (!EndsWord(at_) && !At(",") && !At("[")) {
      if (At("\\") && at_ + 1 < text_.size()) ++at_;
      name += text_[at_++];
    }
    return name;
  }

  // Trees.

  TextQuery Make(Kind kind) {
    if (++nodes_ > kTextQueryNodesMax) {
      Reject(fmt::format("the limit of {} words and operators is passed", kTextQueryNodesMax));
    }
    TextQuery query;
    query.kind = kind;
    return query;
  }

  TextQuery Over(Kind kind, std::vector<TextQuery> parts) {
    TextQuery query = Make(kind);
    query.parts = std::move(parts);
    if (HeightOf(query) > kTextQueryDepthMax) RejectDepth();
    return query;
  }

  TextQuery Join(Kind kind, std::vector<TextQuery> parts) {
    if (parts.size() == 1 && parts[0].kind != Kind::kAnyWord) return std::move(parts[0]);
    return parts.empty() ? Make(Kind::kAnd) : Over(kind, std::move(parts));
  }

  TextQuery Negated(TextQuery part) {
    std::vector<TextQuery> parts;
    parts.push_back(std::move(part));
    return Over(Kind::kNot, std::move(parts));
  }

  // `left` becomes "left OPERATOR right". With `flattens`, a chain of one operator is one node.
  void Extend(TextQuery& left, Kind kind, bool flattens, TextQuery right) {
    if (flattens && left.kind == kind) {
      if (HeightOf(right) >= kTextQueryDepthMax) RejectDepth();
      left.parts.push_back(std::move(right));
      return;
    }
    std::vector<TextQuery> parts;
    parts.push_back(std::move(left));
    parts.push_back(std::move(right));
    left = Over(kind, std::move(parts));
  }

  // Characters.

  [[nodiscard]] bool AtEnd() const { return at_ >= text_.size(); }
  [[nodiscard]] bool At(std::string_view mark) const {
    return !AtEnd() && text_.substr(at_).starts_with(mark);
  }
  [[nodiscard]] bool AtKeyword(std::string_view word) const {
    return At(word) && EndsWord(at_ + word.size());
  }
  [[nodiscard]] bool EndsWord(std::size_t at) const {
    if (at >= text_.size()) return true;
    const char byte = text_[at];
    return IsSpace(byte) || byte == '(' || byte == ')' || byte == '|' || byte == '"' ||
           (!quoted_ && text_.substr(at).starts_with("<<"));
  }
  [[nodiscard]] std::size_t NumberEnd(std::size_t from) const {
    return std::min(text_.find_first_not_of("0123456789.", from), text_.size());
  }

  void SkipSpaces() {
    while (!AtEnd() && IsSpace(text_[at_])) ++at_;
  }
  bool Accept(std::string_view mark) {
    if (!At(mark)) return false;
    at_ += mark.size();
    return true;
  }
  bool AcceptKeyword(std::string_view word) { return AtKeyword(word) && Accept(word); }
  // A dash that stands alone is only punctuation.
  bool AcceptNegation() {
    if ((!At("-") && !At("!")) || at_ + 1 == text_.size() || IsSpace(text_[at_ + 1])) return false;
    ++at_;
    ParseFieldLimits();
    return true;
  }

  double TakeNumber(std::string_view what) {
    const std::size_t end = NumberEnd(at_);
    double number = 0;
    const auto [stop, failure] = std::from_chars(text_.data() + at_, text_.data() + end, number);
    const bool is_whole_text = failure == std::errc() && stop == text_.data() + end;
    if (is_whole_text) {
      at_ = end;
    } else {
      Reject(fmt::format("expected {}", what));
    }
    return number;
  }

  std::uint32_t TakeCount(std::string_view what, double least = 1) {
    constexpr double kMost = 1e9;
    const std::size_t begin = at_;
    const double number = TakeNumber(what);
    if (number >= least && number <= kMost && number == std::floor(number)) {
      return static_cast<std::uint32_t>(number);
    }
    RejectAt(begin,
             fmt::format("expected {}: a whole number from {} to 1,000,000,000", what, least));
    return 1;
  }

  // A count, or with a point a share of the words.
  std::uint32_t TakeQuorum(std::size_t words) {
    const std::size_t begin = at_;
    if (text_.substr(at_, NumberEnd(at_) - at_).find('.') == std::string_view::npos) {
      return TakeCount("a number of words");
    }
    const double share = TakeNumber("a share of the words");
    if (share > 1) RejectAt(begin, "a share of the words is at most 1.0");
    const double count = std::round(std::min(share, 1.0) * static_cast<double>(words));
    return std::max<std::uint32_t>(static_cast<std::uint32_t>(count), 1);
  }

  void RejectDepth() {
    Reject(fmt::format("the limit of {} levels is passed", kTextQueryDepthMax));
  }
  void Reject(std::string_view message, ErrorCode code = ErrorCode::kInvalidInput) {
    RejectAt(at_, message, code);
  }
  void RejectAt(std::size_t at, std::string_view message,
                ErrorCode code = ErrorCode::kInvalidInput) {
    at_ = text_.size();
    if (error_) return;
    const auto character = CountCharacters(text_.substr(0, at)) + 1;
    const std::string near =
        at < text_.size() ? "near " + QuotedExcerpt(text_.substr(at)) : "its end";
    error_ = Error{code, fmt::format("MATCH, at character {} ({}): {}", character, near, message)};
  }

  const std::string_view text_;
  const MatchRules& rules_;
  std::size_t at_ = 0;
  std::size_t depth_ = 0;
  std::size_t nodes_ = 0;
  bool quoted_ = false;
  bool exact_ = false;
  FieldLimit limit_;
  std::optional<Error> error_;
};

}  // namespace

bool IsBlankMatch(std::string_view text) {
  return std::ranges::all_of(text, [](char byte) { return IsSpace(byte) || byte == '*'; });
}

Result<TextQuery> ParseMatch(std::string_view text, const MatchRules& rules) {
  if (!IsValidUtf8(text)) return Fail(ErrorCode::kInvalidInput, "MATCH: it is not valid UTF-8");
  WINNOW_ASSIGN(TextQuery query, MatchParser(text, rules).Parse());
  const bool is_empty = query.kind == TextQuery::Kind::kAnd && query.parts.empty();
  if (is_empty || rules.allows_only_negations || NeedsAWord(query)) return query;
  return Fail(ErrorCode::kInvalidInput,
              "MATCH: it would find rows by the words that they lack alone; to allow that, add "
              "OPTION not_terms_only_allowed=1");
}

}  // namespace winnow::sql
