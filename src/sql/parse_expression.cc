#include <charconv>

#include "expr/expression.h"
#include "sql/parser.h"

namespace winnow::sql {

using enum Node::Kind;

// How tightly an operator binds, as in MySQL.
enum class Parser::Power : std::uint8_t {
  kNone,
  kDisjunction,
  kConjunction,
  kNegation,
  kComparison,
  kBitOr,
  kBitAnd,
  kShift,
  kSum,
  kProduct,
  kBitXor,
  kSign,
};

// A step at a time, so that a short statement never touches the budget.
void Parser::Charge(std::size_t bytes) {
  constexpr std::size_t kStep = std::size_t{64} << 10;
  bytes_ += bytes;
  if (memory_ == nullptr || error() || bytes_ < memory_->bytes() + kStep) return;
  const Result<void> held = memory_->Resize(bytes_, "the statement");
  if (!held) Fail(held.error().code, held.error().message);
}

Node Parser::Make(Node::Kind kind, std::size_t begin, Value value, std::vector<Node> arguments) {
  Charge(2 * sizeof(Node) + value.bytes().size());  // A list has room to grow.
  std::size_t height = 1;
  for (const Node& argument : arguments)
    height = std::max<std::size_t>(height, argument.height + 1);
  CheckLimit(height, kDepthMax, "levels in an expression", "max_nesting");
  CheckLimit(++nodes_, kValuesMax, "values and terms in a statement");
  return {.kind = kind,
          .height = static_cast<std::uint16_t>(height),
          .begin = static_cast<std::uint32_t>(begin - start()),
          .end = static_cast<std::uint32_t>(taken_end() - start()),
          .value = std::move(value),
          .arguments = std::move(arguments)};
}

Node Parser::Make(Node::Kind kind, std::size_t begin, std::string_view name, Node argument) {
  std::vector<Node> arguments;
  arguments.push_back(std::move(argument));
  return Make(kind, begin, Value::String(std::string(name)), std::move(arguments));
}

Parser::Power Parser::PowerOfInfix() const {
  const std::string_view text = token().text;
  if (At(Token::Kind::kWord)) {
    if (At("or")) return Power::kDisjunction;
    if (At("and")) return Power::kConjunction;
    if (At("div") || At("mod")) return Power::kProduct;
    const bool compares = IsOneOf(text, {"is", "not", "in", "between", "like"});
    return compares ? Power::kComparison : Power::kNone;
  }
  if (!At(Token::Kind::kSymbol) || At(",") || At(")")) return Power::kNone;
  if (IsOneOf(text, {"=", "==", "!=", "<>", "<", "<=", ">", ">=", "<=>"})) {
    return Power::kComparison;
  }
  if (At("+") || At("-")) return Power::kSum;
  if (At("*") || At("/") || At("%")) return Power::kProduct;
  if (At("|")) return Power::kBitOr;
  if (At("&")) return Power::kBitAnd;
  if (At("<<") || At(">>")) return Power::kShift;
  return At("^") ? Power::kBitXor : Power::kNone;
}

Node Parser::ParseExpression() { return ParseAbove(Power::kNone); }

// Every cycle of calls in the parser passes through here.
Node Parser::ParseAbove(Power power) {
  CheckLimit(++depth_, kDepthMax, "levels in an expression", "max_nesting");
  Node node = ParsePrefix();
  for (Power next = PowerOfInfix(); next > power; next = PowerOfInfix()) {
    node = ParseInfix(std::move(node), next);
  }
  --depth_;
  return node;
}

Node Parser::ParsePrefix() {
  const std::size_t begin = token().begin;
  if (Accept("not")) return Make(kNot, begin, "", ParseAbove(Power::kNegation));
  if (Accept("!")) return Make(kNot, begin, "", ParseAbove(Power::kSign));
  if (Accept("~")) return Make(kOperator, begin, "~", ParseAbove(Power::kSign));
  if (Accept("+")) return ParseAbove(Power::kSign);
  if (!Accept("-")) return ParsePath(ParsePrimary());
  if (At(Token::Kind::kInteger) || At(Token::Kind::kReal)) return ParseNumber(begin, true);
  return Make(kOperator, begin, "-", ParseAbove(Power::kSign));
}

Node Parser::ParseInfix(Node left, Power power) {
  if (power == Power::kComparison && At(Token::Kind::kWord)) return ParsePredicate(std::move(left));
  const std::size_t begin = BeginOf(left);
  const std::string_view symbol = Take().text;
  std::vector<Node> arguments;
  arguments.reserve(2);
  arguments.push_back(std::move(left));
  arguments.push_back(ParseAbove(power));
  if (power > Power::kConjunction) {
    return Make(kOperator, begin, Value::String(Lower(symbol)), std::move(arguments));
  }
  while (Accept(symbol)) arguments.push_back(ParseAbove(power));
  return Make(power == Power::kConjunction ? kAnd : kOr, begin, {}, std::move(arguments));
}

Node Parser::ParsePredicate(Node left) {
  const std::size_t begin = BeginOf(left);
  std::vector<Node> arguments;
  arguments.push_back(std::move(left));
  const bool is = Accept("is");
  const bool negated = Accept("not");
  Node::Kind kind = kIsNull;
  if (is) {
    Expect("null");
  } else if (Accept("in")) {
    kind = kIn;
    ParseInList(arguments);
  } else if (Accept("between")) {
    kind = kBetween;
    arguments.push_back(ParseAbove(Power::kComparison));
    Expect("and");
    arguments.push_back(ParseAbove(Power::kComparison));
  } else {
    kind = kOperator;
    if (!Accept("like")) Expected("IN, BETWEEN or LIKE");
    arguments.push_back(ParseAbove(Power::kComparison));
  }
  Node node =
      Make(kind, begin, Value::String(kind == kOperator ? "like" : ""), std::move(arguments));
  node.negated = negated;
  return node;
}

void Parser::ParseInList(std::vector<Node>& arguments) {
  constexpr std::size_t kBoundMemberBytes = 3 * sizeof(Expression);
  // Other numbers are needed as doubles.
  if (const std::size_t end = ReadNumberList(); end != 0 && numbers_.integral()) {
    Charge(numbers_.size() * kBoundMemberBytes);
    arguments.push_back(TakeNumberList(end));
    return;
  }
  const std::size_t begin = token().begin;
  Expect("(");
  if (AcceptVectorMarker()) {
    arguments.push_back(ParseParameter(begin));
    arguments.back().parenthesized = true;
  } else {
    do {
      Charge(kBoundMemberBytes);
      arguments.push_back(ParseExpression());
    } while (Accept(","));
  }
  Expect(")");
}

Node Parser::ParsePath(Node value) {
  const std::size_t begin = BeginOf(value);
  while (At(".") || At("[")) {
    if (Take().text == "[") {
      std::vector<Node> arguments;
      arguments.push_back(std::move(value));
      arguments.push_back(ParseExpression());
      Expect("]");
      value = Make(kIndex, begin, {}, std::move(arguments));
    } else if (Accept("*")) {
      return Make(kStar, begin, "", std::move(value));
    } else {
      const bool bare = At(Token::Kind::kWord) || At(Token::Kind::kInteger);
      const std::string name = bare ? std::string(Take().text) : TakeName("a name");
      value = Make(kMember, begin, name, std::move(value));
    }
  }
  return value;
}

Node Parser::ParsePrimary() {
  const std::size_t begin = token().begin;
  switch (token().kind) {
    case Token::Kind::kInteger:
    case Token::Kind::kReal:
      return ParseNumber(begin, false);
    case Token::Kind::kString:
      return ParseString(begin);
    case Token::Kind::kWord:
      return ParseWord();
    case Token::Kind::kQuotedName:
      return Make(kName, begin, Value::String(TakeName("a name")));
    default:
      break;
  }
  if (At("(")) return ParseParentheses();
  if (At("{")) return ParseBraces();
  if (At("@@")) return ParseVariable();
  if (Accept("?")) return ParseParameter(begin);
  if (Accept("@", "knn_dist")) return Make(kCall, begin, Value::String("knn_dist"));
  if (Accept("@", "count")) return Make(kCall, begin, "count", Make(kStar, begin));
  if (Accept("@", "groupby")) return Make(kCall, begin, Value::String("groupby"));
  if (At("@")) Refuse("a user variable");
  Expected("an expression");
  return {};
}

Node Parser::ParseWord() {
  const std::size_t begin = token().begin;
  if (Accept("null")) return Make(kLiteral, begin);
  if (Accept("true")) return Make(kLiteral, begin, Value::Bool(true));
  if (Accept("false")) return Make(kLiteral, begin, Value::Bool(false));
  if (Accept("default")) return Make(kDefault, begin);
  if (At("case")) return ParseCase();
  if (At("select")) Refuse("a subquery");
  if (At("distinct")) Refuse("DISTINCT, other than after SELECT and in COUNT(),");
  const Token next = Peek();
  if (Is(next, "(") && (AtName() || At("if") || At("in"))) return ParseCall();
  if (next.kind == Token::Kind::kString && (At("_binary") || At("_utf8") || At("_utf8mb4"))) {
    Take();
    return ParseString(begin);
  }
  if (Accept("current_timestamp")) return Make(kCall, begin, Value::String("now"));
  return Make(kName, begin, Value::String(TakeName("an expression")));
}

// An integer that is too long for 64 bits is read as a double.
Node Parser::ParseNumber(std::size_t begin, bool negative) {
  const char* from = token().text.data();
  const char* to = from + token().text.size();
  Value value;
  std::uint64_t whole = 0;
  double real = 0;
  if (At(Token::Kind::kInteger) && std::from_chars(from, to, whole).ec == std::errc() &&
      whole < (std::uint64_t{1} << 63) + (negative ? 1 : 0)) {
    value = Value::Int(static_cast<std::int64_t>(negative ? -whole : whole));
  } else if (std::from_chars(from, to, real).ec == std::errc()) {
    value = Value::Double(negative ? -real : real);
  } else {
    Fail(ErrorCode::kInvalidInput, "a number is out of range");
  }
  Take();
  return Make(kLiteral, begin, std::move(value));
}

Node Parser::ParseString(std::size_t begin) {
  return Make(kLiteral, begin, Value::String(Unquote(Take())));
}

// Its mark has been taken.
Node Parser::ParseParameter(std::size_t begin) {
  CheckLimit(parameters_ + 1, kParametersMax, "parameters");
  return Make(kParameter, begin, Value::Int(static_cast<std::int64_t>(parameters_++)));
}

Node Parser::ParseVariable() {
  const std::size_t begin = Take().begin;
  std::vector<Node> scope;
  if (Accept("global", ".")) {
    scope.emplace_back();
  } else if (!Accept("session", ".")) {
    Accept("local", ".");
  }
  return Make(kVariable, begin, Value::String(Lower(TakeName("a variable"))), std::move(scope));
}

bool Parser::AcceptVectorMarker() {
  if (!Accept("?", "vec")) return false;
  Expect("?");
  return true;
}

// If the parser is at a list of nothing but numbers, reads them and returns where it ends, else 0.
std::size_t Parser::ReadNumberList() {
  if (!At("(")) return 0;
  const std::size_t close = token().end() + numbers_.Read(text().substr(token().end()));
  const bool closed = text().substr(close).starts_with(')');
  if (!closed) CheckLimit(numbers_.size() + 1, kListNumbersMax, "numbers in a list");
  return closed ? close + 1 : 0;
}

Node Parser::TakeNumberList(std::size_t end) {
  const std::size_t begin = token().begin;
  SkipTo(end);
  if (!numbers_.integral()) return Make(kLiteral, begin, Value::Vector(numbers_.floats()));
  return Make(kIntegers, begin, Value::String(std::string(AsText(AsBytes(numbers_.integers())))));
}

Node Parser::ParseParentheses() {
  if (const std::size_t end = ReadNumberList(); end != 0 && numbers_.size() != 1) {
    return TakeNumberList(end);
  }
  const std::size_t begin = Take().begin;
  std::vector<Node> members;
  do {
    members.push_back(AcceptVectorMarker() ? ParseParameter(begin) : ParseExpression());
  } while (Accept(","));
  Expect(")");
  if (members.size() > 1) return Make(kRow, begin, {}, std::move(members));
  Node& inner = members[0];
  inner.parenthesized = true;
  inner.begin = static_cast<std::uint32_t>(begin - start());
  inner.end = static_cast<std::uint32_t>(taken_end() - start());
  return std::move(inner);
}

Node Parser::ParseCall() {
  const Token name = Take();
  Expect("(");
  if (Is(name, "cast")) return ParseCast(name.begin);
  std::string function = Lower(name.text);
  if (function == "count" && Accept("distinct")) function = "count distinct";
  std::vector<Node> arguments;
  if (const std::size_t begin = token().begin; Accept("*")) {
    arguments.push_back(Make(kStar, begin));
  } else if (!At(")")) {
    arguments = ParseList("arguments", [&] { return ParseExpression(); });
  }
  if (At("for")) Refuse("FOR over a JSON array");
  Expect(")");
  Node call = Make(kCall, name.begin, Value::String(std::move(function)), std::move(arguments));
  if (call.IsCall("match") && At("against")) Refuse("AGAINST (write MATCH('words'))");
  if ((!call.IsCall("match") && !call.IsCall("knn")) || !Accept("as")) return call;
  const std::string alias = TakeName("a name");
  return Make(kNamed, name.begin, alias, std::move(call));
}

// As the function that does the same.
Node Parser::ParseCast(std::size_t begin) {
  Node value = ParseExpression();
  Expect("as");
  std::string_view function;
  if (Accept("signed", "integer") || Accept("signed") || Accept("bigint") || Accept("integer")) {
    function = "bigint";
  } else if (Accept("double")) {
    function = "double";
  } else if (Accept("char") || Accept("string")) {
    function = "to_string";
  } else {
    Expected("SIGNED, DOUBLE or CHAR");
  }
  Expect(")");
  return Make(kCall, begin, function, std::move(value));
}

Node Parser::ParseCase() {
  const std::size_t begin = Take().begin;
  std::vector<Node> arguments;
  const bool has_subject = !At("when");
  if (has_subject) arguments.push_back(ParseExpression());
  Expect("when");
  do {
    arguments.push_back(ParseExpression());
    Expect("then");
    arguments.push_back(ParseExpression());
  } while (Accept("when"));
  arguments.push_back(Accept("else") ? ParseExpression() : Node{});
  Expect("end");
  return Make(has_subject ? kCaseOf : kCase, begin, {}, std::move(arguments));
}

Node Parser::ParseBraces() {
  const std::size_t begin = Take().begin;
  std::vector<Node> options;
  if (!At("}")) {
    options = ParseList("options", [&] {
      const std::size_t at = token().begin;
      if (!At(Token::Kind::kWord)) Expected("an option");
      const std::string name = Lower(Take().text);
      Expect("=");
      return Make(kName, at, name, ParseExpression());
    });
  }
  Expect("}");
  return Make(kOptions, begin, {}, std::move(options));
}

}  // namespace winnow::sql
