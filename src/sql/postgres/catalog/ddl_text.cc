#include "sql/postgres/catalog/ddl_text.h"

#include <fmt/format.h>

#include <array>

#include "sql/postgres/syntax/parser.h"

namespace winnow::pg::catalog {
namespace {

struct BareExpression {
  std::string_view text;
  NodeKind kind = NodeKind::kNull;

  [[nodiscard]] bool is_operation() const {
    return kind >= NodeKind::kOperator && kind <= NodeKind::kAllArray;
  }
  [[nodiscard]] bool looks_like_call() const {
    return kind >= NodeKind::kCoalesce && kind <= NodeKind::kCall;
  }
};

BareExpression WithoutBrackets(std::string_view source) {
  BareExpression bare{source};
  for (Result<Node> node = ParseExpression(source); node; node = ParseExpression(source)) {
    bare = {node->In(source), node->kind};
    if (!bare.text.starts_with('(') || !bare.text.ends_with(')')) break;
    source = bare.text.substr(1, bare.text.size() - 2);
  }
  return bare;
}

std::string ColumnList(const Definition& table, const std::vector<std::size_t>& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const std::size_t column : columns) {
    names.push_back(QuoteIdentifier(table.columns[column].name));
  }
  return fmt::format("({})", fmt::join(names, ", "));
}

std::string IndexKeyText(const NamedRelation& index, std::size_t position, bool is_pretty) {
  const IndexKey& key = index.index().keys[position];
  std::string text = IndexElementText(index, position, is_pretty);
  if (!key.operator_class.empty()) text += ' ' + key.operator_class;
  if (key.is_descending) text += " DESC";
  if (key.nulls_first != key.is_descending)
    text += key.nulls_first ? " NULLS FIRST" : " NULLS LAST";
  return text;
}

std::string_view ActionText(KeyAction action) {
  constexpr std::array kTexts = {"NO ACTION", "RESTRICT", "CASCADE", "SET NULL", "SET DEFAULT"};
  return kTexts[static_cast<std::size_t>(action)];
}

std::string ForeignKeyText(const Directory& directory, const Definition& table,
                           const ConstraintDefinition& key) {
  const Definition& parent = directory.ParentOf(key);
  std::vector<std::size_t> referenced;
  referenced.reserve(key.parent_numbers.size());
  for (const std::int16_t number : key.parent_numbers) {
    referenced.push_back(*parent.ColumnNumbered(number));
  }
  std::string text =
      fmt::format("FOREIGN KEY {} REFERENCES {}{}", ColumnList(table, key.columns),
                  directory.NameOf(*directory.Find(parent.oid)), ColumnList(parent, referenced));
  if (key.on_update != KeyAction::kNoAction) {
    text += fmt::format(" ON UPDATE {}", ActionText(key.on_update));
  }
  if (key.on_delete != KeyAction::kNoAction) {
    text += fmt::format(" ON DELETE {}", ActionText(key.on_delete));
  }
  return text;
}

}  // namespace

std::string ExpressionText(std::string_view source, bool is_pretty) {
  const BareExpression bare = WithoutBrackets(source);
  return bare.is_operation() && !is_pretty ? fmt::format("({})", bare.text)
                                           : std::string(bare.text);
}

std::string DefaultSource(const ColumnDefinition& column) {
  if (column.default_text.empty()) return column.generated_text;
  const BareExpression bare = WithoutBrackets(column.default_text);
  if (bare.kind != NodeKind::kString) return column.default_text;
  return fmt::format("{}::{}", bare.text, NameOf(column.type.unmodified()));
}

std::string IndexElementText(const NamedRelation& index, std::size_t position, bool is_pretty) {
  const std::vector<IndexKey>& keys = index.index().keys;
  const std::vector<std::size_t>& included = index.index().included;
  if (position >= keys.size() + included.size()) return {};
  const std::optional<std::size_t> column =
      position < keys.size() ? keys[position].column : included[position - keys.size()];
  if (column) return QuoteIdentifier(index.table->columns[*column].name);
  const std::string text = ExpressionText(keys[position].expression, is_pretty);
  return WithoutBrackets(text).looks_like_call() ? text : '(' + text + ')';
}

std::string IndexText(const Directory& directory, const NamedRelation& index, bool is_pretty) {
  const IndexDefinition& definition = index.index();
  const Definition& table = *index.table;
  std::vector<std::string> keys;
  keys.reserve(definition.keys.size());
  for (std::size_t i = 0; i < definition.keys.size(); ++i) {
    keys.push_back(IndexKeyText(index, i, is_pretty));
  }
  std::string text =
      fmt::format("CREATE {}INDEX {} ON {} USING {} ({})", definition.is_unique ? "UNIQUE " : "",
                  QuoteIdentifier(definition.name),
                  is_pretty ? directory.NameOf(*directory.Find(table.oid))
                            : QuoteQualified(table.schema, table.name),
                  NameOf(definition.method), fmt::join(keys, ", "));
  if (!definition.included.empty()) text += " INCLUDE " + ColumnList(table, definition.included);
  if (definition.nulls_are_equal) text += " NULLS NOT DISTINCT";
  std::vector<std::string> options;
  for (const auto& [name, value] : definition.options) {
    const char* quote = QuoteIdentifier(value) == value ? "" : "'";
    options.push_back(fmt::format("{}={}{}{}", name, quote, value, quote));
  }
  if (!options.empty()) text += fmt::format(" WITH ({})", fmt::join(options, ", "));
  if (!definition.predicate.empty()) {
    text += " WHERE " + ExpressionText(definition.predicate, is_pretty);
  }
  return text;
}

std::string ConstraintText(const Directory& directory, const Definition& table,
                           const ConstraintDefinition& constraint, bool is_pretty) {
  using Kind = ConstraintDefinition::Kind;
  if (constraint.kind == Kind::kForeign) return ForeignKeyText(directory, table, constraint);
  if (constraint.kind == Kind::kCheck) {
    return fmt::format("CHECK ({})", ExpressionText(constraint.check_text, is_pretty));
  }
  const std::string columns = ColumnList(table, constraint.columns);
  if (constraint.kind == Kind::kPrimary) return "PRIMARY KEY " + columns;
  const bool nulls_are_equal = table.FindIndex(constraint.index)->nulls_are_equal;
  return (nulls_are_equal ? "UNIQUE NULLS NOT DISTINCT " : "UNIQUE ") + columns;
}

}  // namespace winnow::pg::catalog
