// The statements that define tables.
#include <charconv>

#include "sql/parser.h"

namespace winnow::sql {

void Parser::ExpectTable(std::string_view verb) {
  if (IsOneOf(token().text, {"database", "schema", "index", "unique", "view", "temporary", "user",
                             "function", "procedure", "trigger", "cluster", "plugin"})) {
    Refuse(fmt::format("{} {}", verb, Upper(token().text)));
  }
  Expect("table");
}

CreateTable Parser::ParseCreate() {
  CreateTable create;
  ExpectTable("CREATE");
  create.if_not_exists = Accept("if", "not");
  if (create.if_not_exists) Expect("exists");
  create.table = ParseTableName();
  if (Accept("like")) {
    create.like = ParseTableName();
    if (At("with")) Refuse("LIKE ... WITH DATA");
    return create;
  }
  if (!Accept("(", ")") && Accept("(")) {
    create.columns = ParseList("columns", [&] { return ParseColumn(); });
    Expect(")");
  }
  while (AtProperty()) {
    create.properties.push_back(ParseProperty());
    CheckLimit(create.properties.size(), kItemsMax, "options");
    Accept(",");
  }
  return create;
}

ColumnDeclaration Parser::ParseColumn() {
  ColumnDeclaration column;
  if (At("primary")) Refuse("a PRIMARY KEY clause (the key is the column id)");
  column.name = Lower(TakeName("a column's name"));
  if (!At(Token::Kind::kWord)) Expected("a type");
  column.type = Lower(Take().text);
  if (Accept("(")) {
    const std::string_view digits = token().text;
    if (!At(Token::Kind::kInteger) ||
        std::from_chars(digits.data(), digits.data() + digits.size(), column.size.emplace()).ec !=
            std::errc()) {
      Expected("a size");
    }
    Take();
    Expect(")");
  }
  while (At(Token::Kind::kWord)) {
    CheckLimit(column.flags.size() + column.properties.size() + 1, kItemsMax, "options");
    if (At("default")) Refuse("DEFAULT");
    if (AtProperty()) {
      column.properties.push_back(ParseProperty());
    } else if (Accept("not", "null")) {
      column.flags.emplace_back("not null");
    } else if (Accept("primary", "key")) {
      column.flags.emplace_back("primary key");
    } else {
      column.flags.push_back(Lower(Take().text));
    }
  }
  return column;
}

bool Parser::AtProperty() const { return At(Token::Kind::kWord) && Is(Peek(), "="); }

Property Parser::ParseProperty() {
  Property property{Lower(Take().text), {}};
  Expect("=");
  if (At(Token::Kind::kString)) {
    property.value = Unquote(Take());
  } else if (At(Token::Kind::kWord) || At(Token::Kind::kInteger)) {
    property.value = Take().text;
  } else {
    Expected("the option's value");
  }
  return property;
}

AlterTable Parser::ParseAlter() {
  AlterTable alter;
  ExpectTable("ALTER");
  alter.table = ParseTableName();
  alter.alterations = ParseList("changes", [&] { return ParseAlteration(); });
  return alter;
}

Alteration Parser::ParseAlteration() {
  Alteration change;
  if (AtProperty()) {
    change.kind = Alteration::Kind::kProperties;
    while (AtProperty()) {
      change.properties.push_back(ParseProperty());
      CheckLimit(change.properties.size(), kItemsMax, "options");
    }
  } else if (At("add") || At("modify")) {
    change.kind = Is(Take(), "add") ? Alteration::Kind::kAdd : Alteration::Kind::kModify;
    Accept("column");
    change.column = ParseColumn();
  } else if (Accept("drop")) {
    change.kind = Alteration::Kind::kDrop;
    Accept("column");
    change.column.name = TakeName("a column's name");
  } else if (Accept("rename", "column")) {
    change.kind = Alteration::Kind::kRenameColumn;
    change.column.name = TakeName("a column's name");
    Expect("to");
    change.new_name = Lower(TakeName("a column's name"));
  } else if (Accept("rename")) {
    change.kind = Alteration::Kind::kRenameTable;
    if (!Accept("to")) Accept("as");
    change.new_name = Lower(ParseTableName());
  } else {
    if (At("rebuild")) Refuse("REBUILD (OPTIMIZE TABLE builds what is missing)");
    Expected("ADD, DROP, MODIFY, RENAME or an option");
  }
  return change;
}

DropTable Parser::ParseDrop() {
  DropTable drop;
  ExpectTable("DROP");
  drop.if_exists = Accept("if", "exists");
  drop.tables = ParseList("tables", [&] { return ParseTableName(); });
  return drop;
}

TruncateTable Parser::ParseTruncate() {
  if (!Accept("table")) Accept("rtindex");
  return {ParseTableName()};
}

}  // namespace winnow::sql
