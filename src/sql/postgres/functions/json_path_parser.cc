#include "sql/postgres/functions/json_path_parser.h"

#include <algorithm>

#include "base/ascii.h"
#include "sql/postgres/functions/builtin.h"
#include "sql/postgres/functions/patterns.h"
#include "sql/postgres/types/errors.h"
#include "sql/postgres/types/jsonb.h"
#include "sql/postgres/types/numeric.h"

namespace winnow::pg::builtin {
namespace {

constexpr std::size_t kPathTokensMax = 500;
constexpr std::size_t kPathNestingMax = 32;

struct PathOperator {
  std::string_view mark;
  int precedence;
  PathNode::Kind kind;
};

constexpr int kConditionPrecedence = 3;
constexpr int kSumPrecedence = 4;
constexpr auto kPathOperators = [] {
  using enum PathNode::Kind;
  return std::to_array<PathOperator>({
      {"||", 1, kOr},
      {"&&", 2, kAnd},
      {"==", 3, kComparison},
      {"!=", 3, kComparison},
      {"<>", 3, kComparison},
      {"<=", 3, kComparison},
      {">=", 3, kComparison},
      {"<", 3, kComparison},
      {">", 3, kComparison},
      {"starts", 3, kStartsWith},
      {"like_regex", 3, kLikeRegex},
      {"+", 4, kArithmetic},
      {"-", 4, kArithmetic},
      {"*", 5, kArithmetic},
      {"/", 5, kArithmetic},
      {"%", 5, kArithmetic},
  });
}();

bool IsPathSpace(char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }
bool IsPathLetter(char byte) {
  return !IsPathSpace(byte) &&
         std::string_view("?%$.[]{}()|&!=<>@#,*:-+/\\\"").find(byte) == std::string_view::npos;
}

// The bytes of the token with which `text` starts.
std::size_t PathTokenSize(std::string_view text) {
  if (text.empty()) return 0;
  std::size_t size = 1;
  const auto next_is = [&](auto holds) { return size < text.size() && holds(text[size]); };
  if (text[0] == '"') {
    while (size < text.size() && text[size] != '"') size += text[size] == '\\' ? 2 : 1;
    return std::min(size + 1, text.size());
  }
  if (IsDigit(text[0]) || (text[0] == '.' && next_is(IsDigit))) {
    while (next_is(IsDigit)) ++size;
    if (text[0] != '.' && text.substr(size).starts_with('.')) ++size;
    while (next_is(IsPathLetter) || next_is([&](char byte) {
             return (byte == '+' || byte == '-') && (text[size - 1] | 0x20) == 'e';
           })) {
      ++size;
    }
    return size;
  }
  if (text[0] == '$' && text.substr(1).starts_with('"')) return 1 + PathTokenSize(text.substr(1));
  if (text[0] == '$' || IsPathLetter(text[0])) {
    while (next_is(IsPathLetter)) ++size;
    return size;
  }
  for (const std::string_view pair : {"||", "&&", "==", "!=", "<>", "<=", ">=", "**"}) {
    if (text.starts_with(pair)) return 2;
  }
  return 1;
}

class PathParser {
 public:
  explicit PathParser(std::string_view text) : rest_(text) { Advance(); }

  Result<ParsedPath> Run() {
    ParsedPath path;
    path.is_strict = !Take("lax") && Take("strict");
    WINNOW_ASSIGN(path.root, Expression(0));
    if (!token_.empty()) return Unexpected();
    return path;
  }

 private:
  using Kind = PathNode::Kind;

  std::string_view Advance() {
    while (!rest_.empty() && IsPathSpace(rest_[0])) rest_.remove_prefix(1);
    const std::string_view taken = std::exchange(token_, rest_.substr(0, PathTokenSize(rest_)));
    rest_.remove_prefix(token_.size());
    // No rule takes it, so the parse ends there.
    if (++tokens_ > kPathTokensMax) token_ = "#";
    return taken;
  }

  bool Take(std::string_view token) {
    if (token_ != token) return false;
    Advance();
    return true;
  }

  Result<void> Expect(std::string_view token) {
    if (Take(token)) return {};
    return Unexpected();
  }

  [[nodiscard]] Failure Unexpected() const {
    if (tokens_ > kPathTokensMax || depth_ > kPathNestingMax) {
      return Raise("54001", "a jsonpath may have {} tokens, nested {} deep", kPathTokensMax,
                   kPathNestingMax);
    }
    if (token_.empty()) return Raise("42601", "syntax error at end of jsonpath input");
    return Raise("42601", "syntax error at or near \"{}\" of jsonpath input", token_);
  }

  static PathNode Over(Kind kind, PathNode child, std::string_view text = {}) {
    PathNode node{kind, std::string(text)};
    node.children.push_back(std::move(child));
    return node;
  }

  // Of a word, or of a string in quotes.
  Result<std::string> TakeName(std::size_t skipped = 0) {
    const std::string_view name = token_.substr(skipped);
    std::string scratch;
    if (name.starts_with('"')) {
      const Result<Value> json = ToJsonb(name);
      if (!json) return Unexpected();
      Advance();
      return std::string(JsonString(json->bytes(), scratch));
    }
    if (name.empty() || !IsPathLetter(name[0])) return Unexpected();
    Advance();
    return std::string(name);
  }

  Result<PathNode> Operand(bool is_condition, int precedence) {
    WINNOW_ASSIGN(PathNode node, Expression(precedence));
    if (node.is_condition() != is_condition) return Unexpected();
    return node;
  }

  // With the operators that bind at least as tightly as `precedence`.
  Result<PathNode> Expression(int precedence) {
    if (++depth_ > kPathNestingMax) return Unexpected();
    WINNOW_ASSIGN(PathNode left, Unary());
    for (;;) {
      const auto* found = std::ranges::find(kPathOperators, token_, &PathOperator::mark);
      if (found == kPathOperators.end() || found->precedence < precedence) break;
      const bool joins_conditions = found->precedence < kConditionPrecedence;
      if (left.is_condition() != joins_conditions) return Unexpected();
      left = Over(found->kind, std::move(left), Advance());
      if (found->kind == Kind::kStartsWith) WINNOW_TRY(Expect("with"));
      if (found->kind == Kind::kLikeRegex) {
        WINNOW_TRY(AddPattern(left));
      } else {
        WINNOW_ASSIGN(PathNode right, Operand(joins_conditions, found->precedence + 1));
        left.children.push_back(std::move(right));
      }
    }
    --depth_;
    return left;
  }

  Result<void> AddPattern(PathNode& node) {
    if (!token_.starts_with('"')) return Unexpected();
    WINNOW_ASSIGN(const std::string pattern, TakeName());
    WINNOW_ASSIGN(const std::string given, Take("flag") ? TakeName() : std::string());
    if (given.find_first_not_of("ismxq") != std::string::npos) {
      return Raise("42601", "invalid input syntax for type jsonpath");
    }
    // Here s lets a dot match a newline, and m lets ^ and $ match at one.
    const auto has = [&](char flag) { return given.find(flag) != std::string::npos; };
    const std::string flags = given + (has('s') ? (has('m') ? 'w' : 's') : (has('m') ? 'n' : 'p'));
    WINNOW_TRY(MatchesRegex("", pattern, flags, node.scratch));
    node.children.push_back({Kind::kLiteral, pattern});
    node.children.push_back({Kind::kLiteral, flags});
    return {};
  }

  Result<PathNode> Unary() {
    constexpr int kTightest = 6;
    if (token_ == "+" || token_ == "-" || token_ == "!") {
      const std::string_view mark = Advance();
      WINNOW_ASSIGN(PathNode operand, Operand(mark == "!", kTightest));
      return Over(mark == "!" ? Kind::kNot : Kind::kSign, std::move(operand), mark);
    }
    WINNOW_ASSIGN(PathNode node, Primary());
    while (token_ == "." || token_ == "[" || token_ == "?") {
      const char mark = Advance()[0];
      WINNOW_ASSIGN(node, mark == '.'   ? Member(std::move(node))
                          : mark == '[' ? Elements(std::move(node))
                                        : Filter(std::move(node)));
    }
    return node;
  }

  Result<PathNode> Primary() {
    if (Take("$")) return PathNode{Kind::kRoot};
    if (token_ == "@" && filters_ == 0)
      return Raise("42601", "@ is not allowed in root expressions");
    if (Take("@")) return PathNode{Kind::kCurrent};
    if (token_ == "last" && subscripts_ == 0) {
      return Raise("42601", "LAST is allowed only in array subscripts");
    }
    if (Take("last")) return PathNode{Kind::kLast};
    if (token_ == "(" || token_ == "exists") {
      const bool is_exists = Take("exists");
      WINNOW_TRY(Expect("("));
      WINNOW_ASSIGN(PathNode inner, Expression(0));
      WINNOW_TRY(Expect(")"));
      if (is_exists) return Over(Kind::kExists, std::move(inner));
      if (!inner.is_condition() || !Take("is")) return inner;
      WINNOW_TRY(Expect("unknown"));
      return Over(Kind::kIsUnknown, std::move(inner));
    }
    if (token_.starts_with('$')) {
      WINNOW_ASSIGN(std::string name, TakeName(1));
      return PathNode{Kind::kVariable, std::move(name)};
    }
    const bool is_number = !token_.empty() && (IsDigit(token_[0]) || token_[0] == '.');
    const Result<Value> literal = is_number ? StringOf(ParseNumeric(token_)) : ToJsonb(token_);
    if (!literal) return Unexpected();
    Advance();
    return PathNode{Kind::kLiteral, std::string(literal->bytes())};
  }

  Result<PathNode> Member(PathNode of) {
    if (Take("*")) return Over(Kind::kAllMembers, std::move(of));
    if (Take("**")) {
      if (token_ == "{") return Unsupported("a level after .** in a jsonpath");
      return Over(Kind::kDescendants, std::move(of));
    }
    WINNOW_ASSIGN(const std::string name, TakeName());
    if (!Take("(")) return Over(Kind::kMember, std::move(of), name);
    constexpr auto kMethods = std::to_array<std::string_view>(
        {"type", "size", "double", "number", "abs", "floor", "ceiling"});
    if (std::ranges::count(kMethods, name) == 0) {
      return Unsupported(fmt::format("the jsonpath method .{}()", name));
    }
    WINNOW_TRY(Expect(")"));
    return Over(Kind::kMethod, std::move(of), name);
  }

  Result<PathNode> Elements(PathNode of) {
    PathNode node = Over(Take("*") ? Kind::kAllElements : Kind::kElements, std::move(of));
    ++subscripts_;
    for (bool goes_on = node.kind == Kind::kElements; goes_on; goes_on = Take(",")) {
      PathNode range{Kind::kElements};
      do {
        WINNOW_ASSIGN(PathNode bound, Operand(false, kSumPrecedence));
        range.children.push_back(std::move(bound));
      } while (range.children.size() == 1 && Take("to"));
      node.children.push_back(std::move(range));
    }
    --subscripts_;
    WINNOW_TRY(Expect("]"));
    return node;
  }

  Result<PathNode> Filter(PathNode of) {
    PathNode node = Over(Kind::kFilter, std::move(of));
    WINNOW_TRY(Expect("("));
    ++filters_;
    WINNOW_ASSIGN(PathNode condition, Operand(true, 0));
    --filters_;
    WINNOW_TRY(Expect(")"));
    node.children.push_back(std::move(condition));
    return node;
  }

  std::string_view rest_;
  std::string_view token_;  // Empty at the end.
  std::size_t tokens_ = 0;
  std::size_t depth_ = 0;
  // Those that are open.
  std::size_t filters_ = 0;
  std::size_t subscripts_ = 0;
};

}  // namespace

Result<ParsedPath> ParsePath(std::string_view text) { return PathParser(text).Run(); }

}  // namespace winnow::pg::builtin
