#include "sql/postgres/define/session_literals.h"

#include <algorithm>
#include <functional>
#include <map>
#include <vector>

#include "sql/postgres/bind/bind.h"
#include "sql/postgres/syntax/parser.h"
#include "sql/postgres/tables/definitions.h"
#include "sql/postgres/types/codec.h"

namespace winnow::pg::define {
namespace {

void ListSessionTypes(const Term& term, std::vector<SqlType>& types) {
  const bool is_time = term.type.id >= TypeId::kDate && term.type.id <= TypeId::kTimestampTz;
  if (term.kind == Term::Kind::kConstant && (is_time || term.type.id == TypeId::kRegclass)) {
    for (const SqlType type : {SqlType{term.type.id}, SqlType{term.type.id, true}}) {
      if (std::ranges::count(types, type) == 0) types.push_back(type);
    }
  }
  for (const Term& argument : term.arguments) ListSessionTypes(argument, types);
}

// The last first, so that replacing one moves none that is still to come.
using StringNodes = std::map<std::uint32_t, const Node*, std::greater<>>;

void ListStringNodes(const Node& node, StringNodes& strings) {
  if (node.kind == NodeKind::kString) strings[node.begin] = &node;
  for (const Node& child : node.children) ListStringNodes(child, strings);
}

std::string FullLiteral(SqlType type, const Value& value, const Context& context) {
  std::string spelled;
  AppendText(type, Datum::Of(value), context, spelled);
  if (type.Is(TypeId::kRegclass)) {
    const std::optional<NamedRelation> found =
        FindRelation(context, static_cast<Oid>(value.integer())).value_or(std::nullopt);
    if (found)
      spelled = QuoteIdentifier(found->table->schema) + "." + QuoteIdentifier(found->name());
  }
  std::string literal = "'";
  for (const char byte : spelled) literal.append(byte == '\'' ? 2 : 1, byte);
  return literal + "'";
}

}  // namespace

Result<void> FixSessionLiterals(std::string& text, const Definition& table, SqlType wanted,
                                Context& context) {
  if (text.find_first_of("'$") == std::string::npos) return {};
  const Result<BoundTerm> meaning = BindOverRow(text, table, wanted, context);
  std::vector<SqlType> types;
  if (meaning) ListSessionTypes(meaning->term, types);
  std::ranges::stable_sort(types, std::greater(), &SqlType::id);  // The fullest spelling first.
  if (types.empty()) return {};
  WINNOW_ASSIGN(const Node expression, ParseExpression(text));
  StringNodes strings;
  ListStringNodes(expression, strings);
  for (const auto& [begin, literal] : strings) {
    WINNOW_TRY(context.for_queries().stop.Check());
    // A literal is of a type if spelling it as one leaves the meaning as it is.
    for (const SqlType type : types) {
      const Result<Value> value = FromText(type, literal->text, context);
      if (!value) continue;
      const std::string spelled = FullLiteral(type, *value, context);
      std::string fixed = text;
      fixed.replace(begin, literal->end - begin,
                    text[begin] == '(' ? "(" + spelled + ")" : spelled);
      const Result<BoundTerm> bound = BindOverRow(fixed, table, wanted, context);
      if (!bound || !IsSameTerm(bound->term, meaning->term)) continue;
      text = std::move(fixed);
      break;
    }
  }
  return {};
}

}  // namespace winnow::pg::define
