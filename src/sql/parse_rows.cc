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
  select.items = ParseList("result columns", [&] {
    const std::size_t begin = token().begin;
    SelectItem item{Accept("*") ? Make(Node::Kind::kStar, begin) : ParseExpression(), {}};
    if (item.value.kind != Node::Kind::kStar) item.alias = ParseAlias();
    return item;
  });
  if (Accept("from") && !Accept("dual")) {
    if (At("(")) Refuse("a subquery");
    select.is_of_catalog = Accept("information_schema", ".");
    select.from.table = ParseTableName();
    select.from.alias = ParseAlias();
    if (At(",")) Refuse("JOIN");
  }
  ParseClauses(select.from);
  return select;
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
  if (At("group") || At("within")) Refuse("GROUP BY");
  if (At("for") || At("lock")) Refuse("a locking read");
  if (IsOneOf(token().text, {"having", "facet", "union", "into"})) Refuse(Upper(token().text));
}

void Parser::ParseClauses(Selection& rows) {
  if (Accept("where")) rows.where = ParseExpression();
  if (Accept("order")) {
    Expect("by");
    rows.order = ParseList("sort keys", [&] { return ParseOrderItem(); });
  }
  if (Accept("limit")) {
    rows.limit = ParseExpression();
    if (Accept(",")) {
      rows.offset = std::exchange(rows.limit, ParseExpression());
    } else if (Accept("offset")) {
      rows.offset = ParseExpression();
    }
  }
  rows.options = ParseOptions();
  RefuseLaterClauses();
}

OrderItem Parser::ParseOrderItem() {
  OrderItem item{ParseExpression(), false, {}};
  item.descending = !Accept("asc") && Accept("desc");
  if (Accept("nulls")) {
    item.nulls_first = !Accept("last");
    if (*item.nulls_first) Expect("first");
  }
  return item;
}

std::vector<Setting> Parser::ParseOptions() {
  if (!Accept("option")) return {};
  return ParseAssignments({});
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
