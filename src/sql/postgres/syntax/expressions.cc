// Operators, by precedence climbing.
#include "base/ascii.h"
#include "sql/postgres/syntax/grammar.h"

namespace winnow::pg::grammar {
namespace {

// From the loosest to the tightest.
enum class Binding : std::uint8_t {
  kNone,
  kOr,
  kAnd,
  kNot,
  kIs,
  kComparison,
  kPattern,  // BETWEEN, IN, LIKE, ILIKE and SIMILAR TO.
  kOtherOperator,
  kSum,
  kProduct,
  kPower,
  kTimeZone,
  kCollate,
  kSign,
  kCast,
};

constexpr std::string_view kPatternWords = "between in like ilike similar";

Binding BindingOfSign(std::string_view sign) {
  if (sign == "+" || sign == "-") return Binding::kSum;
  if (sign == "*" || sign == "/" || sign == "%") return Binding::kProduct;
  if (sign == "^") return Binding::kPower;
  return IsAmong(sign, "= < > <= >= <>") ? Binding::kComparison : Binding::kOtherOperator;
}

// Reads one expression.
class OperatorReader {
 public:
  OperatorReader(TokenStream& in, bool is_restricted) : in_(in), is_restricted_(is_restricted) {}

  // With the operators that bind tighter than `floor`.
  Node Above(Binding floor) {
    const TokenStream::Descent descent(in_);
    Node left = Prefixed();
    for (Binding binding = NextBinding(); binding > floor; binding = NextBinding()) {
      left = Extend(std::move(left), binding);
    }
    return left;
  }

 private:
  Binding NextBinding() {
    const Token& token = in_.Peek();
    if (token.kind == TokenKind::kOperator) return BindingOfSign(token.text);
    if (token.kind != TokenKind::kWord) return token.Is("::") ? Binding::kCast : Binding::kNone;
    if (in_.Sees("operator (")) return Binding::kOtherOperator;
    if (is_restricted_) return Binding::kNone;
    if (token.Is("and")) return Binding::kAnd;
    if (token.Is("or")) return Binding::kOr;
    if (token.Is("collate")) return Binding::kCollate;
    if (in_.SeesAny("is isnull notnull")) return Binding::kIs;
    if (in_.SeesAny(kPatternWords, token.Is("not") ? 1 : 0)) return Binding::kPattern;
    if (in_.Sees("at time")) return Binding::kTimeZone;
    in_.RefuseAt("overlaps");
    in_.RefuseAt("at local");
    return Binding::kNone;
  }

  // The right side of an operator that does not associate.
  Node LastAbove(Binding binding) {
    Node right = Above(binding);
    if (NextBinding() == binding) in_.Reject();
    return right;
  }

  // A node for the operator that is next, whose left side starts at `begin`.
  Node StartAt(NodeKind kind, std::uint32_t begin) {
    Node node = StartNode(kind, begin);
    node.position = in_.offset();
    return node;
  }

  Node Sign(std::uint32_t begin) {
    Node node = StartAt(NodeKind::kOperator, begin);
    const bool is_qualified = in_.Accept("operator (");
    if (is_qualified && in_.Peek().is_name()) {
      node.qualifiers = {in_.Name()};
      in_.Expect(".");
    }
    if (in_.Peek().kind != TokenKind::kOperator) in_.Reject();
    node.text = in_.Take().text;
    if (is_qualified) in_.Expect(")");
    return node;
  }

  Node Prefixed() {
    const std::uint32_t begin = in_.offset();
    if (!is_restricted_ && in_.Accept("not")) {
      return EndNode(in_, StartNode(NodeKind::kNot, begin), Above(Binding::kNot));
    }
    if (in_.Peek().kind != TokenKind::kOperator && !in_.Sees("operator (")) return ReadOperand(in_);
    const Binding binding = NextBinding();
    if (binding != Binding::kSum && binding != Binding::kOtherOperator) in_.Reject();
    Node node = Sign(begin);
    Node operand = Above(binding == Binding::kSum ? Binding::kSign : binding);
    const bool is_number = operand.kind == NodeKind::kInteger || operand.kind == NodeKind::kDecimal;
    if (binding != Binding::kSum || node.text != "-" || !is_number) {
      return EndNode(in_, std::move(node), std::move(operand));
    }
    operand.text = operand.text.starts_with('-') ? operand.text.substr(1) : '-' + operand.text;
    operand.begin = operand.position = begin;
    return operand;
  }

  Node Extend(Node left, Binding binding) {
    switch (binding) {
      case Binding::kOr:
        return Chain(std::move(left), NodeKind::kOr, binding);
      case Binding::kAnd:
        return Chain(std::move(left), NodeKind::kAnd, binding);
      case Binding::kIs:
        return Test(std::move(left));
      case Binding::kPattern:
        return Predicate(std::move(left));
      case Binding::kTimeZone:
        return AtTimeZone(std::move(left));
      case Binding::kCollate:
        return Collate(std::move(left));
      case Binding::kCast:
        return Cast(std::move(left));
      default:
        return Infix(std::move(left), binding);
    }
  }

  Node Chain(Node left, NodeKind kind, Binding binding) {
    Node chain = StartAt(kind, left.begin);
    if (left.kind == kind) {
      chain = std::move(left);
    } else {
      chain.children.push_back(std::move(left));
    }
    while (NextBinding() == binding) {
      in_.Take();
      chain.children.push_back(Above(binding));
      in_.Charge(sizeof(Node));
    }
    return EndNode(in_, std::move(chain));
  }

  Node Infix(Node left, Binding binding) {
    Node node = Sign(left.begin);
    if (in_.SeesAny("any some all")) return Quantified(std::move(node), std::move(left));
    Node right = binding == Binding::kComparison ? LastAbove(binding) : Above(binding);
    return EndNode(in_, std::move(node), std::move(left), std::move(right));
  }

  Node Quantified(Node node, Node left) {
    const bool is_all = in_.Take().Is("all");
    Enclosed right = ReadEnclosed(in_);
    node.children.push_back(std::move(left));
    if (right.query != nullptr) {
      node.kind = is_all ? NodeKind::kAllQuery : NodeKind::kAnyQuery;
      node.query = std::move(right.query);
      return EndNode(in_, std::move(node));
    }
    if (right.values.size() > 1) {
      in_.Reject(right.values[0].end, "42601", "syntax error at or near \",\"");
    }
    node.kind = is_all ? NodeKind::kAllArray : NodeKind::kAnyArray;
    return EndNode(in_, std::move(node), std::move(right.values[0]));
  }

  Node Test(Node left) {
    Node node = StartAt(NodeKind::kIsNull, left.begin);
    const Token word = in_.Take();
    node.is_negated = word.Is("notnull") || (word.Is("is") && in_.Accept("not"));
    node.children.push_back(std::move(left));
    if (!word.Is("is") || in_.Accept("null")) return EndNode(in_, std::move(node));
    if (in_.SeesAny("true false unknown")) {
      node.kind = NodeKind::kIsTruth;
      node.text = in_.Take().text;
      return EndNode(in_, std::move(node));
    }
    if (in_.SeesAny("json document normalized nfc nfd nfkc nfkd")) {
      in_.Refuse("IS " + Upper(in_.Peek().text));
    }
    in_.Expect("distinct from");
    node.kind = NodeKind::kIsDistinct;
    return EndNode(in_, std::move(node), LastAbove(Binding::kIs));
  }

  Node Predicate(Node left) {
    Node node = StartAt(NodeKind::kOperator, left.begin);
    const bool is_negated = in_.Accept("not");
    if (!in_.SeesAny("in between")) return Like(std::move(node), std::move(left), is_negated);
    node.children.push_back(std::move(left));
    if (in_.Accept("in")) return In(std::move(node), is_negated);
    in_.RefuseAt("between symmetric");
    in_.Expect("between");
    in_.Accept("asymmetric");
    node.kind = NodeKind::kBetween;
    node.is_negated = is_negated;
    Node low = ReadRestrictedExpression(in_);
    in_.Expect("and");
    return EndNode(in_, std::move(node), std::move(low), LastAbove(Binding::kPattern));
  }

  Node In(Node node, bool is_negated) {
    Enclosed right = ReadEnclosed(in_);
    if (right.query == nullptr) {
      node.kind = NodeKind::kInList;
      node.is_negated = is_negated;
      right.values.insert(right.values.begin(), std::move(node.children[0]));
      node.children = std::move(right.values);
      return EndNode(in_, std::move(node));
    }
    Node negation = StartNode(NodeKind::kNot, node.begin);
    node.kind = NodeKind::kAnyQuery;
    node.text = "=";
    node.query = std::move(right.query);
    Node test = EndNode(in_, std::move(node));
    if (!is_negated) return test;
    return EndNode(in_, std::move(negation), std::move(test));
  }

  Node Like(Node node, Node left, bool is_negated) {
    const Token word = in_.Take();
    const bool is_similar = word.Is("similar");
    if (is_similar) in_.Expect("to");
    node.text = is_negated ? "!~" : "~";
    if (!is_similar) node.text += word.Is("ilike") ? "~*" : "~";
    if (!is_similar && in_.SeesAny("any some all")) {
      return Quantified(std::move(node), std::move(left));
    }
    Node pattern = LastAbove(Binding::kPattern);
    if (is_similar || in_.Sees("escape")) {
      Node call = StartBuiltInCall(is_similar ? "similar_to_escape" : "like_escape", pattern.begin);
      call.children.push_back(std::move(pattern));
      if (in_.Accept("escape")) call.children.push_back(LastAbove(Binding::kPattern));
      pattern = EndNode(in_, std::move(call));
    }
    return EndNode(in_, std::move(node), std::move(left), std::move(pattern));
  }

  Node AtTimeZone(Node left) {
    Node call = StartBuiltInCall("timezone", left.begin);
    call.position = in_.offset();
    in_.Expect("at time zone");
    return EndNode(in_, std::move(call), Above(Binding::kTimeZone), std::move(left));
  }

  Node Collate(Node left) {
    Node node = StartAt(NodeKind::kCollate, left.begin);
    in_.Take();
    QualifiedName name = ReadQualifiedName(in_);
    node.text = std::move(name.name);
    if (!name.schema.empty()) node.qualifiers = {std::move(name.schema)};
    return EndNode(in_, std::move(node), std::move(left));
  }

  Node Cast(Node left) {
    const std::uint32_t begin = left.begin;
    const std::uint32_t position = in_.Take().begin;
    Node cast = EndCast(in_, std::move(left), ReadTypeName(in_), begin);
    cast.position = position;
    return cast;
  }

  TokenStream& in_;
  bool is_restricted_;
};

}  // namespace

Node StartNode(NodeKind kind, std::uint32_t begin, std::string text) {
  return {.kind = kind, .begin = begin, .end = begin, .position = begin, .text = std::move(text)};
}

Node StartBuiltInCall(std::string name, std::uint32_t begin) {
  Node call = StartNode(NodeKind::kCall, begin, std::move(name));
  call.qualifiers = {"pg_catalog"};
  return call;
}

Node EndCast(TokenStream& in, Node operand, TypeName type, std::uint32_t begin) {
  Node cast = StartNode(NodeKind::kCast, begin);
  cast.type = in.Share(std::move(type));
  return EndNode(in, std::move(cast), std::move(operand));
}

Node ReadExpression(TokenStream& in) { return OperatorReader(in, false).Above(Binding::kNone); }

Node ReadRestrictedExpression(TokenStream& in) {
  return OperatorReader(in, true).Above(Binding::kNone);
}

std::optional<Node> ReadOptionalExpression(TokenStream& in, std::string_view keyword) {
  if (!in.Accept(keyword)) return std::nullopt;
  return ReadExpression(in);
}

}  // namespace winnow::pg::grammar
