#include "sql/postgres/syntax/parser.h"

#include "expr/collation.h"
#include "sql/postgres/syntax/grammar.h"
#include "sql/postgres/types/errors.h"

namespace winnow::pg {
namespace {

template <class Tree>
Result<Tree> ParseWhole(std::string_view text, Tree (*read)(grammar::TokenStream&)) {
  grammar::TokenStream in(text);
  Tree tree = read(in);
  if (in.Peek().kind != grammar::TokenKind::kEnd) in.Reject();
  if (in.error()) return Fail(*in.error());
  return tree;
}

void SkipSpacesInName(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n\f"), text.size()));
}

// Empty if there is none. Without quotes, it runs to a dot or a space.
std::string TakePartOfName(std::string_view& text) {
  std::string part;
  SkipSpacesInName(text);
  if (text.starts_with('"')) {
    Result<grammar::Token> token = grammar::Lexer(text).Next();
    if (!token) return {};
    part = std::move(token->text);
    text.remove_prefix(token->end);
  } else {
    AppendFolded(text.substr(0, text.find_first_of(". \t\r\n\f")), part);
    text.remove_prefix(part.size());
    grammar::ClipIdentifier(part);
  }
  SkipSpacesInName(text);
  return part;
}

}  // namespace

Result<std::vector<std::shared_ptr<const Statement>>> ParseStatements(std::string_view text,
                                                                      std::size_t depth_max) {
  const auto source = std::make_shared<const std::string>(text);
  grammar::TokenStream in(*source, depth_max);
  std::vector<std::shared_ptr<const Statement>> statements;
  while (in.Peek().kind != grammar::TokenKind::kEnd) {
    if (in.Accept(";")) continue;
    in.BeginTree();
    in.TakeParameters();
    statements.push_back(grammar::ReadStatement(in, source));
    if (in.Peek().kind != grammar::TokenKind::kEnd) in.Expect(";");
  }
  if (in.error()) return Fail(*in.error());
  return statements;
}

Result<Node> ParseExpression(std::string_view text) {
  return ParseWhole(text, grammar::ReadExpression);
}

Result<TypeName> ParseTypeName(std::string_view text) {
  return ParseWhole(text, grammar::ReadTypeName);
}

Result<QualifiedName> ParseQualifiedName(std::string_view text) {
  QualifiedName name{.name = TakePartOfName(text)};
  for (int dots = 0; dots < 2 && !name.name.empty() && text.starts_with('.'); ++dots) {
    text.remove_prefix(1);
    name.schema = std::exchange(name.name, TakePartOfName(text));
  }
  if (name.name.empty() || !text.empty()) return Raise("42602", "invalid name syntax");
  return name;
}

std::string QuoteIdentifier(std::string_view name) {
  constexpr std::string_view kPlainBytes = "abcdefghijklmnopqrstuvwxyz_0123456789";
  if (!name.empty() && name[0] > '9' &&
      name.find_first_not_of(kPlainBytes) == std::string_view::npos &&
      grammar::ClassOfWord(name) == grammar::WordClass::kFree) {
    return std::string(name);
  }
  std::string quoted = "\"";
  for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::optional<std::size_t> CompleteStatementLength(std::string_view text) {
  grammar::Lexer lexer(text);
  for (std::size_t open = 0;;) {
    const Result<grammar::Token> token = lexer.Next();
    if (!token) continue;
    if (token->kind == grammar::TokenKind::kEnd) return std::nullopt;
    if (token->Is(";") && open == 0) return token->end;
    if (token->Is("(")) ++open;
    if (token->Is(")") && open > 0) --open;
  }
}

}  // namespace winnow::pg
