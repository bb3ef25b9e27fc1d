// Literals, names, brackets, CASE and ARRAY.
#include <charconv>

#include "sql/postgres/syntax/grammar.h"

namespace winnow::pg::grammar {
namespace {

Node ReadLiteral(TokenStream& in, NodeKind kind) {
  Token token = in.Take();
  return EndNode(in, StartNode(kind, token.begin, std::move(token.text)));
}

Node ReadStringOf(TokenStream& in, TypeName type) {
  if (in.Peek().kind != TokenKind::kString) in.Reject();
  Node literal = ReadLiteral(in, NodeKind::kString);
  if (type.name == "interval" && in.SeesAny("year month day hour minute second")) {
    const bool is_count = literal.text.find_first_not_of("+-0123456789") == std::string::npos;
    if (!is_count || in.SeesAny("to (", 1)) in.Refuse("an interval type with fields");
    literal.text += ' ' + in.Take().text;
  }
  const std::uint32_t begin = type.begin;
  return EndCast(in, std::move(literal), std::move(type), begin);
}

// As in `vector(3) '[1,2,3]'`, which looks like a call until the string.
Node ReadStringOfNamedType(TokenStream& in, const Node& name) {
  TypeName type{.name = name.text, .begin = name.begin};
  if (!name.qualifiers.empty()) type.schema = name.qualifiers.back();
  if (name.clauses != nullptr) in.Reject();
  for (const Node& modifier : name.children) {
    const std::string& digits = modifier.text;
    std::int64_t& value = type.modifiers.emplace_back();
    if (modifier.kind != NodeKind::kInteger ||
        std::from_chars(digits.data(), digits.data() + digits.size(), value).ec != std::errc{}) {
      in.Reject();
    }
  }
  return ReadStringOf(in, std::move(type));
}

Node ReadSubscript(TokenStream& in, Node operand) {
  Node node = StartNode(NodeKind::kSubscript, operand.begin);
  const auto bound = [&](std::string_view after) {
    return in.Sees(after) ? StartNode(NodeKind::kDefault, in.offset()) : ReadExpression(in);
  };
  node.children.push_back(std::move(operand));
  node.children.push_back(bound(":"));
  if (in.Accept(":")) {
    node.kind = NodeKind::kSlice;
    node.children.push_back(bound("]"));
  }
  in.Expect("]");
  in.Charge(node.children.size() * sizeof(Node));
  return EndNode(in, std::move(node));
}

Node ReadIndirection(TokenStream& in, Node operand) {
  for (;;) {
    if (in.Accept("[")) {
      operand = ReadSubscript(in, std::move(operand));
    } else if (in.Accept(".")) {
      Node field = StartNode(NodeKind::kField, operand.begin, in.Accept("*") ? "*" : in.Label());
      operand = EndNode(in, std::move(field), std::move(operand));
    } else {
      return operand;
    }
  }
}

Node ReadParameter(TokenStream& in) {
  Node node = ReadLiteral(in, NodeKind::kParameter);
  const std::string digits = std::exchange(node.text, {});
  std::from_chars(digits.data(), digits.data() + digits.size(), node.number);
  if (node.number == 0 || node.number > sql::kParametersMax) {
    in.Reject(node.begin, "42P02", fmt::format("there is no parameter ${}", digits));
  }
  in.NoteParameter(node.number);
  return ReadIndirection(in, std::move(node));
}

Node ReadBracketed(TokenStream& in) {
  Node node = StartNode(NodeKind::kRow, in.offset());
  Enclosed inner = ReadEnclosed(in);
  if (inner.values.size() == 1) {
    inner.values[0].begin = node.begin;
    inner.values[0].end = in.taken_end();
    return ReadIndirection(in, std::move(inner.values[0]));
  }
  if (inner.query != nullptr) node.kind = NodeKind::kScalarQuery;
  node.query = std::move(inner.query);
  node.children = std::move(inner.values);
  return ReadIndirection(in, EndNode(in, std::move(node)));
}

Node ReadQueryOperand(TokenStream& in, NodeKind kind) {
  Node node = StartNode(kind, in.Take().begin);
  in.Expect("(");
  node.query = in.Share(ReadQuery(in));
  in.Expect(")");
  return EndNode(in, std::move(node));
}

Node ReadArray(TokenStream& in) {
  const TokenStream::Descent descent(in);
  Node node = StartNode(NodeKind::kArray, in.offset());
  in.Accept("array");
  in.Expect("[");
  if (!in.Sees("]")) {
    node.children = in.List(in.Sees("[") ? ReadArray : ReadExpression, sql::kListNumbersMax);
  }
  in.Expect("]");
  return EndNode(in, std::move(node));
}

Node ReadRow(TokenStream& in) {
  Node node = StartNode(NodeKind::kRow, in.offset());
  in.Expect("row (");
  if (!in.Sees(")")) node.children = in.List(ReadExpression);
  in.Expect(")");
  return EndNode(in, std::move(node));
}

Node ReadCase(TokenStream& in) {
  Node node = StartNode(NodeKind::kCase, in.Take().begin);
  if (!in.Sees("when")) {
    node.kind = NodeKind::kCaseOf;
    node.children.push_back(ReadExpression(in));
  }
  do {
    in.Expect("when");
    node.children.push_back(ReadExpression(in));
    in.Expect("then");
    node.children.push_back(ReadExpression(in));
    in.Charge(2 * sizeof(Node));
  } while (in.Sees("when"));
  Node otherwise = in.Accept("else") ? ReadExpression(in) : StartNode(NodeKind::kNull, in.offset());
  in.Expect("end");
  return EndNode(in, std::move(node), std::move(otherwise));
}

// A column, a star after a table's name, a call, or a literal after its type.
Node ReadNamed(TokenStream& in) {
  const WordClass word_class = in.Peek().word_class;
  if (!in.Peek().is_name() && word_class != WordClass::kFunctionOnly) in.Reject();
  Node node = StartNode(NodeKind::kColumn, in.offset());
  node.text = in.Label();
  if (word_class == WordClass::kFunctionOnly && !in.Sees("(")) in.Reject();
  for (int dots = 1; in.Accept("."); ++dots) {
    if (dots > 3) in.Reject(node.begin, "42601", "improper qualified name (too many dotted names)");
    if (dots == 3) node.qualifiers.erase(node.qualifiers.begin());
    node.qualifiers.push_back(std::exchange(node.text, {}));
    in.Charge(sizeof(std::string));
    if (in.Accept("*")) {
      node.kind = NodeKind::kStar;
      return EndNode(in, std::move(node));
    }
    node.text = in.Label();
  }
  if (in.Sees("(")) {
    if (node.qualifiers.size() > 1) node.qualifiers.erase(node.qualifiers.begin());
    node = ReadCall(in, std::move(node));
  }
  if (in.Peek().kind == TokenKind::kString) return ReadStringOfNamedType(in, node);
  if (node.kind == NodeKind::kCall) return node;
  return ReadIndirection(in, EndNode(in, std::move(node)));
}

Node ReadAtWord(TokenStream& in) {
  if (SeesSqlTypeOfLiteral(in)) return ReadStringOf(in, ReadTypeName(in));
  if (in.Peek().word_class == WordClass::kFree) return ReadNamed(in);
  if (in.Sees("null")) return EndNode(in, StartNode(NodeKind::kNull, in.Take().begin));
  if (in.Sees("default")) return EndNode(in, StartNode(NodeKind::kDefault, in.Take().begin));
  if (in.SeesAny("true false")) return ReadLiteral(in, NodeKind::kBoolean);
  if (in.Sees("case")) return ReadCase(in);
  if (in.Sees("exists (")) return ReadQueryOperand(in, NodeKind::kExists);
  if (in.Sees("array (")) return ReadQueryOperand(in, NodeKind::kArrayQuery);
  if (in.Sees("array")) return ReadArray(in);
  if (in.Sees("row (")) return ReadRow(in);
  if (std::optional<Node> call = ReadSpecialCall(in)) return std::move(*call);
  return ReadNamed(in);
}

}  // namespace

Node ReadOperand(TokenStream& in) {
  switch (in.Peek().kind) {
    case TokenKind::kInteger:
      return ReadLiteral(in, NodeKind::kInteger);
    case TokenKind::kDecimal:
      return ReadLiteral(in, NodeKind::kDecimal);
    case TokenKind::kString:
      return ReadLiteral(in, NodeKind::kString);
    case TokenKind::kBitString:
      return ReadLiteral(in, NodeKind::kBitString);
    case TokenKind::kParameter:
      return ReadParameter(in);
    case TokenKind::kWord:
      return ReadAtWord(in);
    default:
      return in.Sees("(") ? ReadBracketed(in) : ReadNamed(in);
  }
}

Enclosed ReadEnclosed(TokenStream& in) {
  Enclosed enclosed;
  in.Expect("(");
  if (SeesQuery(in)) {
    enclosed.query = in.Share(ReadQuery(in));
  } else {
    enclosed.values = in.List(ReadExpression, sql::kListNumbersMax);
    if (enclosed.values.size() == 1 && enclosed.values[0].kind == NodeKind::kScalarQuery) {
      enclosed = {.query = ReadRestOfQuery(in, std::move(enclosed.values[0].query))};
    }
  }
  in.Expect(")");
  return enclosed;
}

}  // namespace winnow::pg::grammar
