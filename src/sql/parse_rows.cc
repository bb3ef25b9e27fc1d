// The statements that read and write rows.
#include "base/text.h"
#include "sql/parser.h"

namespace winnow::sql {
namespace {

// mysqldump marks its reads with /*!40001 SQL_NO_CACHE */, and must be given every row.
bool HasNoCacheHint(std::string_view comments) {
  const std::size_t open = comments.find("/*!");
  return open != std::string_view::npos &&
         Lower(comments.substr(open)).find("sql_no_cache") != std::string::npos;
}

}  // namespace

Select Parser::ParseSelect() {
  Select select;
  Expect("select");
  select.has_default_limit =
      !HasNoCacheHint(text().substr(taken_end(), token().begin - taken_end())) &&
      !Accept("sql_no_cache");
  select.distinct = Accept("distinct");
  select.items = ParseList("result columns", [&] { return ParseItem(); });
  if (Accept("from") && !Accept("dual")) {
    if (At("(")) Refuse("a subquery");
    select.is_of_catalog = Accept("information_schema", ".");
    select.from.table = ParseTableName();
    select.from.alias = ParseAlias();
    if (At(",")) Refuse("JOIN");
  }
  if (Accept("where")) select.from.where = ParseExpression();
  ParseGroups(select);
  select.from.page = ParsePage(false);
  select.from.options = ParseOptions();
  while (Accept("facet")) {
    CheckLimit(select.facets.size() + 1, kFacetsMax, "facets");
    select.facets.push_back(ParseFacet());
  }
  RefuseLaterClauses();
  return select;
}

SelectItem Parser::ParseItem() {
  const std::size_t begin = token().begin;
  SelectItem item{Accept("*") ? Make(Node::Kind::kStar, begin) : ParseExpression(), {}};
  if (item.value.kind != Node::Kind::kStar) item.alias = ParseAlias();
  return item;
}

void Parser::ParseGroups(Select& select) {
  GroupBy& groups = select.groups;
  if (Accept("group")) {
    if (At(Token::Kind::kInteger) || At("?")) groups.rows_per_group = ParsePrimary();
    Expect("by");
    groups.keys = ParseList("group keys", [&] { return ParseExpression(); });
    if (Accept("within")) {
      Expect("group");
      groups.within = ParseOrder(false);
    }
  }
  if (Accept("having")) select.having = ParseExpression();
}

Facet Parser::ParseFacet() {
  Facet facet;
  facet.items = ParseList("result columns", [&] {
    return SelectItem{ParseExpression(), At("by") ? "" : ParseAlias()};
  });
  if (Accept("by")) facet.keys = ParseList("group keys", [&] { return ParseExpression(); });
  if (Accept("distinct")) facet.distinct = ParseExpression();
  facet.page = ParsePage(true);
  return facet;
}

Select Parser::ParseExplain() {
  if (!Accept("analyze")) Refuse("EXPLAIN without ANALYZE");
  Select select = ParseSelect();
  select.explain = true;
  return select;
}

std::string Parser::ParseAlias() {
  if (!Accept("as")) {
    const bool starts_clause = IsOneOf(
        token().text, {"option", "group", "facet", "within", "join", "inner", "left", "right",
                       "cross", "natural", "union", "for", "into", "lock", "set", "offset"});
    if (starts_clause || !AtName()) return {};
  }
  return At(Token::Kind::kString) ? Unquote(Take()) : TakeName("an alias");
}

// There is one database, whatever a client calls it.
std::string Parser::ParseTableName() {
  std::string name = TakeName("a table's name");
  if (!At(".")) return name;
  if (IsOneOf(name, {"information_schema", "performance_schema", "mysql", "sys"})) {
    Refuse(Lower(name));
  }
  Take();
  return TakeName("a table's name");
}

void Parser::RefuseLaterClauses() {
  if (!At(Token::Kind::kWord)) return;
  if (IsOneOf(token().text, {"join", "inner", "left", "right", "cross", "natural"})) Refuse("JOIN");
  if (At("for") || At("lock")) Refuse("a locking read");
  if (IsOneOf(token().text, {"union", "into"})) Refuse(Upper(token().text));
}

void Parser::ParseClauses(Selection& rows) {
  if (Accept("where")) rows.where = ParseExpression();
  rows.page = ParsePage(false);
  rows.options = ParseOptions();
  RefuseLaterClauses();
}

// `descends` is for the sort keys that name no direction.
Page Parser::ParsePage(bool descends) {
  Page page;
  if (At("order")) page.order = ParseOrder(descends);
  if (!Accept("limit")) return page;
  page.limit = ParseExpression();
  if (Accept(",")) {
    page.offset = std::exchange(page.limit, ParseExpression());
  } else if (Accept("offset")) {
    page.offset = ParseExpression();
  }
  return page;
}

std::vector<OrderItem> Parser::ParseOrder(bool descends) {
  Expect("order");
  Expect("by");
  return ParseList("sort keys", [&] {
    OrderItem item{ParseExpression(), false, {}};
    item.descending = !Accept("asc") && (Accept("desc") || descends);
    if (Accept("nulls")) {
      item.nulls_first = !Accept("last");
      if (*item.nulls_first) Expect("first");
    }
    return item;
  });
}

std::vector<Setting> Parser::ParseOptions() {
  if (!Accept("option")) return {};
  return ParseList("options", [&] {
    std::string name = Lower(TakeName("a name"));
    Expect("=");
    if (!At("and") && !At("or")) return Setting{std::move(name), ParseExpression()};
    const Token word = Take();
    return Setting{std::move(name),
                   Make(Node::Kind::kLiteral, word.begin, Value::String(std::string(word.text)))};
  });
}

std::vector<Setting> Parser::ParseAssignments(std::string_view table) {
  return ParseList("assignments", [&] {
    std::string name = Lower(TakeName("a name"));
    if (SameWord(name, table) && Accept(".")) name = Lower(TakeName("a column's name"));
    if (At(".") || At("[")) Refuse("assigning to a part of a JSON value");
    Expect("=");
    return Setting{std::move(name), ParseExpression()};
  });
}

Body Parser::ParseInsert(IfKeyExists if_exists) {
  Accept("into");
  Insert insert;
  insert.if_exists = if_exists;
  insert.table = ParseTableName();
  if (if_exists == IfKeyExists::kReplace && Accept("set")) {
    Update update{{}, ParseAssignments(insert.table), true};
    update.rows.table = std::move(insert.table);
    Expect("where");
    update.rows.where = ParseExpression();
    return update;
  }
  if (Accept("(")) {
    insert.columns = ParseList("columns", [&] { return TakeName("a column's name"); });
    Expect(")");
  }
  if (At("select")) Refuse("INSERT ... SELECT");
  if (!Accept("value")) Expect("values");
  ParseValues(insert);
  if (At("on")) Refuse("ON DUPLICATE KEY UPDATE");
  return insert;
}

void Parser::ParseValues(Insert& insert) {
  insert.width = insert.columns.size();
  std::size_t row = 0;
  do {
    ++row;
    const std::size_t before = insert.values.size();
    Expect("(");
    do {
      insert.values.push_back(ParseExpression());
    } while (Accept(","));
    const std::size_t count = insert.values.size() - before;
    if (insert.width == 0) insert.width = count;
    if (count != insert.width && At(")")) {
      Fail(ErrorCode::kInvalidInput,
           fmt::format("row {} has {} instead of {}", row, Counted(count, "value"), insert.width));
    }
    Expect(")");
  } while (Accept(","));
}

Update Parser::ParseUpdate() {
  Update update;
  update.rows.table = ParseTableName();
  Expect("set");
  update.assignments = ParseAssignments(update.rows.table);
  if (!At("where")) Expected("WHERE (WHERE TRUE is every row)");
  ParseClauses(update.rows);
  return update;
}

Delete Parser::ParseDelete() {
  Delete statement;
  Expect("from");
  statement.rows.table = ParseTableName();
  if (!At("where")) Expected("WHERE (TRUNCATE TABLE removes every row)");
  ParseClauses(statement.rows);
  return statement;
}

}  // namespace winnow::sql
