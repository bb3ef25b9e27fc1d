#include "sql/postgres/define/expression_text.h"

#include <algorithm>
#include <map>

#include "sql/postgres/syntax/parser.h"

namespace winnow::pg::define {
namespace {

// By where they begin. The parser may have copied one.
using ColumnNodes = std::map<std::uint32_t, const Node*>;

void ListColumnNodes(const Node& node, ColumnNodes& columns) {
  if (node.kind == NodeKind::kColumn) columns[node.begin] = &node;
  for (const Node& child : node.children) ListColumnNodes(child, columns);
}

std::string Respell(const Node& expression, std::string_view source, std::string_view column,
                    std::string_view new_name) {
  ColumnNodes columns;
  ListColumnNodes(expression, columns);
  std::string text;
  std::size_t copied = expression.begin;
  for (const auto& [begin, node] : columns) {
    if (node->qualifiers.empty() && node->text != column) continue;
    const std::string name = QuoteIdentifier(node->text == column ? new_name : node->text);
    text += source.substr(copied, begin - copied);
    text += source[begin] == '(' ? "(" + name + ")" : name;
    copied = node->end;
  }
  return text.append(source.substr(copied, expression.end - copied));
}

}  // namespace

std::string KeptText(const Node& expression, std::string_view source) {
  return Respell(expression, source, {}, {});
}

bool Mentions(std::string_view text, std::string_view column) {
  if (text.empty()) return false;
  const Result<Node> expression = ParseExpression(text);
  ColumnNodes columns;
  if (expression) ListColumnNodes(*expression, columns);
  return std::ranges::any_of(columns,
                             [&](const auto& each) { return each.second->text == column; });
}

Result<void> RenameIn(std::string& text, std::string_view column, std::string_view new_name) {
  if (text.empty()) return {};
  WINNOW_ASSIGN(const Node expression, ParseExpression(text));
  text = Respell(expression, text, column, new_name);
  return {};
}

}  // namespace winnow::pg::define
