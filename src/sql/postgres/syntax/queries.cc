// SELECT, VALUES, set operations and WITH.
#include "sql/postgres/syntax/grammar.h"

namespace winnow::pg::grammar {
namespace {

constexpr std::string_view kWordsAfterQuery = "union intersect except order limit offset fetch for";

SelectItem ReadSelectItem(TokenStream& in) {
  if (in.Sees("*")) return {EndNode(in, StartNode(NodeKind::kStar, in.Take().begin))};
  SelectItem item{ReadExpression(in)};
  const Token& next = in.Peek();
  const bool is_bare_label = next.kind == TokenKind::kQuotedName ||
                             (next.kind == TokenKind::kWord && !LabelNeedsAs(next.text));
  if (is_bare_label || in.Accept("as")) item.alias = in.Label();
  return item;
}

Node ReadGroupKey(TokenStream& in) {
  in.RefuseAt("rollup (", "ROLLUP");
  in.RefuseAt("cube (", "CUBE");
  in.RefuseAt("grouping sets");
  return ReadExpression(in);
}

void ReadGroupBy(TokenStream& in, Select& select) {
  select.has_group_by = true;
  in.Expect("by");
  in.AcceptAny("all distinct");
  if (in.Accept("( )")) return;
  for (Node& key : in.List(ReadGroupKey)) {
    if (key.kind != NodeKind::kRow) {
      select.group_by.push_back(std::move(key));
      continue;
    }
    for (Node& field : key.children) select.group_by.push_back(std::move(field));
  }
}

WindowSyntax ReadNamedWindow(TokenStream& in) {
  std::string name = in.Name();
  in.Expect("as");
  WindowSyntax window = ReadWindow(in);
  window.name = std::move(name);
  return window;
}

void ReadSelectClauses(TokenStream& in, Select& select) {
  in.Expect("select");
  select.is_distinct = in.Accept("distinct");
  if (!select.is_distinct) in.Accept("all");
  if (select.is_distinct && in.Accept("on")) select.distinct_on = in.BracketedList(ReadExpression);
  const bool has_no_items = in.Peek().kind == TokenKind::kEnd || in.SeesAny(kWordsAfterQuery) ||
                            in.SeesAny("; ) from where group having window into");
  if (select.is_distinct || !has_no_items) select.items = ReadSelectItems(in);
  in.RefuseAt("into", "SELECT INTO");
  if (in.Accept("from")) select.from = ReadFromItems(in);
  select.where = ReadOptionalExpression(in, "where");
  if (in.Accept("group")) ReadGroupBy(in, select);
  select.having = ReadOptionalExpression(in, "having");
  if (in.Accept("window")) select.windows = in.List(ReadNamedWindow);
}

void ReadValues(TokenStream& in, Select& select) {
  select.kind = Select::Kind::kValues;
  std::optional<std::size_t> length;
  const auto read_row = [&](TokenStream&) {
    std::vector<Node> row = in.BracketedList(ReadExpression);
    if (length.value_or(row.size()) != row.size()) {
      in.Reject(row[0].begin, "42601", "VALUES lists must all be the same length");
    }
    length = row.size();
    return row;
  };
  select.rows = in.List(read_row, sql::kListNumbersMax);
}

Select ReadSimpleQuery(TokenStream& in) {
  if (in.Accept("(")) {
    Select inner = ReadQuery(in);
    in.Expect(")");
    return inner;
  }
  Select select;
  const std::uint32_t begin = in.offset();
  if (in.Accept("values")) {
    ReadValues(in, select);
  } else if (in.Accept("table")) {
    select = SelectFromTable(ReadTableName(in), {});
  } else {
    ReadSelectClauses(in, select);
  }
  select.begin = begin;
  select.end = in.taken_end();
  return select;
}

// INTERSECT binds tighter than the other two.
Select ReadSetOperations(TokenStream& in, Select left, std::string_view operators) {
  while (in.SeesAny(operators)) {
    const Token word = in.Take();
    Select both{.begin = left.begin};
    both.kind = word.Is("union")    ? Select::Kind::kUnion
                : word.Is("except") ? Select::Kind::kExcept
                                    : Select::Kind::kIntersect;
    both.is_all = in.Accept("all");
    if (!both.is_all) in.Accept("distinct");
    Select right = ReadSimpleQuery(in);
    if (!word.Is("intersect")) right = ReadSetOperations(in, std::move(right), "intersect");
    both.left = in.Share(std::move(left));
    both.right = in.Share(std::move(right));
    both.end = in.taken_end();
    in.AddLevel();
    left = std::move(both);
  }
  return left;
}

RowLocking ReadLocking(TokenStream& in) {
  using Strength = RowLocking::Strength;
  RowLocking locking;
  if (in.Accept("no key update")) {
    locking.strength = Strength::kNoKeyUpdate;
  } else if (in.Accept("key share")) {
    locking.strength = Strength::kKeyShare;
  } else if (in.Accept("share")) {
    locking.strength = Strength::kShare;
  } else {
    in.Expect("update");
  }
  if (in.Accept("of")) locking.tables = in.List(ReadQualifiedName);
  if (in.Accept("nowait")) {
    locking.wait = RowLocking::Wait::kNoWait;
  } else if (in.Accept("skip locked")) {
    locking.wait = RowLocking::Wait::kSkipLocked;
  }
  return locking;
}

Node ReadLimit(TokenStream& in) {
  const std::uint32_t begin = in.offset();
  if (in.Accept("limit")) {
    Node count = in.Accept("all") ? StartNode(NodeKind::kNull, begin) : ReadExpression(in);
    if (in.Sees(",")) in.Reject(begin, "42601", "LIMIT #,# syntax is not supported");
    return count;
  }
  in.Expect("fetch");
  if (!in.AcceptAny("first next")) in.Reject();
  Node count = in.SeesAny("row rows") ? StartNode(NodeKind::kInteger, begin, "1")
                                      : ReadRestrictedExpression(in);
  if (!in.AcceptAny("row rows")) in.Reject();
  in.RefuseAt("with ties");
  in.Expect("only");
  return count;
}

void RefuseSecondClause(TokenStream& in, bool has_one, std::string_view clause) {
  if (!has_one) return;
  in.Reject(in.offset(), "42601", fmt::format("multiple {} clauses not allowed", clause));
}

// These go to a query in brackets as if they stood within them.
void ReadFinalClauses(TokenStream& in, Select& select) {
  if (in.Sees("order")) {
    RefuseSecondClause(in, !select.order_by.empty(), "ORDER BY");
    select.order_by = ReadOrderBy(in);
  }
  for (;;) {
    if (in.SeesAny("limit fetch")) {
      RefuseSecondClause(in, select.limit.has_value(), "LIMIT");
      select.limit = ReadLimit(in);
    } else if (in.Accept("offset")) {
      RefuseSecondClause(in, select.offset.has_value(), "OFFSET");
      select.offset = ReadExpression(in);
      in.AcceptAny("row rows");
    } else if (!in.Accept("for read only")) {
      if (!in.Accept("for")) return;
      select.locking.push_back(ReadLocking(in));
      in.CheckCount(select.locking.size(), sql::kItemsMax);
    }
  }
}

Select FinishQuery(TokenStream& in, Select first, std::size_t tree) {
  Select select = ReadSetOperations(in, std::move(first), "union intersect except");
  ReadFinalClauses(in, select);
  select.end = in.taken_end();
  select.height = in.EndTree(tree);
  return select;
}

CommonTable ReadCommonTable(TokenStream& in) {
  CommonTable table{.name = ReadIdentifier(in), .columns = ReadOptionalNames(in)};
  in.Expect("as");
  if (in.Accept("materialized")) {
    table.is_materialized = true;
  } else if (in.Accept("not materialized")) {
    table.is_materialized = false;
  }
  in.Expect("(");
  if (in.SeesAny("insert update delete merge")) in.Refuse("a data-modifying statement in WITH");
  table.query = in.Share(ReadQuery(in));
  in.Expect(")");
  in.RefuseAt("search");
  in.RefuseAt("cycle");
  in.AddLevel();
  return table;
}

}  // namespace

bool SeesQuery(TokenStream& in, std::size_t ahead) {
  return in.SeesAny("select with table", ahead) ||
         (in.Peek(ahead).Is("values") && in.Peek(ahead + 1).Is("("));
}

With ReadWith(TokenStream& in) {
  if (!in.Accept("with")) return {};
  const TokenStream::Descent descent(in);
  const bool is_recursive = in.Accept("recursive");
  return {is_recursive, in.List(ReadCommonTable)};
}

Select ReadQuery(TokenStream& in) {
  const std::uint32_t begin = in.offset();
  return ReadQueryAfter(in, ReadWith(in), begin);
}

Select ReadQueryAfter(TokenStream& in, With with, std::uint32_t begin) {
  const TokenStream::Descent descent(in);
  if (in.error()) return {};
  const std::size_t tree = in.BeginTree();
  for (const CommonTable& table : with.tables) in.NoteHeight(table.query->height);
  Select select = FinishQuery(in, ReadSimpleQuery(in), tree);
  if (!with.tables.empty()) {
    RefuseSecondClause(in, !select.with.tables.empty(), "WITH");
    select.with = std::move(with);
  }
  select.begin = begin;
  return select;
}

bool SeesRestOfQuery(TokenStream& in) { return in.SeesAny(kWordsAfterQuery); }

std::shared_ptr<const Select> ReadRestOfQuery(TokenStream& in,
                                              std::shared_ptr<const Select> first) {
  if (!SeesRestOfQuery(in)) return first;
  const std::size_t tree = in.BeginTree();
  in.NoteHeight(first->height);
  return in.Share(FinishQuery(in, *first, tree));
}

std::vector<SelectItem> ReadSelectItems(TokenStream& in) { return in.List(ReadSelectItem); }

Select SelectFromTable(const QualifiedName& table, const std::vector<Identifier>& columns) {
  Select select{.begin = table.begin, .end = table.begin};
  for (const Identifier& column : columns) {
    select.items.push_back({StartNode(NodeKind::kColumn, column.begin, column.name)});
  }
  if (columns.empty()) select.items.push_back({StartNode(NodeKind::kStar, table.begin)});
  select.from.push_back({.begin = table.begin, .table = table});
  return select;
}

}  // namespace winnow::pg::grammar
