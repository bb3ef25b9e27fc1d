// What FROM lists: tables, subqueries, functions and joins.
#include "sql/postgres/syntax/grammar.h"

namespace winnow::pg::grammar {
namespace {

FromItem ReadJoinTree(TokenStream& in);

void ReadAlias(TokenStream& in, FromItem& item) {
  const bool has_as = in.Accept("as");
  const bool is_function = item.kind == FromItem::Kind::kFunction;
  if (!has_as && !in.Peek().is_name()) return;
  if (!is_function || !in.Sees("(")) item.alias = in.Name();
  if (!in.Sees("(")) return;
  if (!is_function || in.SeesAny(", )", 2)) {
    item.column_aliases = ReadOptionalNames(in);
    return;
  }
  item.column_aliases = in.BracketedList([&](TokenStream&) {
    std::string name = in.Name();
    item.column_types.push_back(ReadTypeName(in));
    return name;
  });
}

// Which of the two it is may show only after more brackets have closed.
void ReadQueryOrJoin(TokenStream& in, FromItem& item) {
  in.Expect("(");
  if (SeesQuery(in)) {
    item.kind = FromItem::Kind::kQuery;
    item.query = in.Share(ReadQuery(in));
  } else {
    FromItem inner = ReadJoinTree(in);
    if (inner.kind == FromItem::Kind::kQuery && inner.alias.empty()) {
      item.kind = inner.kind;
      item.query = ReadRestOfQuery(in, std::move(inner.query));
    } else {
      if (inner.kind != FromItem::Kind::kJoin || !inner.alias.empty()) in.Reject();
      item = std::move(inner);
    }
  }
  in.Expect(")");
}

bool SeesFunction(TokenStream& in) {
  if (in.Sees("only")) return false;
  return in.Peek(1).Is("(") || (in.Peek(1).Is(".") && in.Peek(3).Is("(")) ||
         in.SeesAny("current_date current_timestamp current_user user current_schema");
}

FromItem ReadSingleItem(TokenStream& in) {
  FromItem item{.begin = in.offset()};
  item.is_lateral = in.Accept("lateral");
  in.RefuseAt("rows from");
  if (in.Sees("(")) {
    ReadQueryOrJoin(in, item);
  } else if (SeesFunction(in)) {
    if (!in.Peek().is_label() || in.SeesAny("array exists row case")) in.Reject();
    item.kind = FromItem::Kind::kFunction;
    item.function = ReadOperand(in);
    item.has_ordinality = in.Accept("with ordinality");
  } else {
    if (item.is_lateral) in.Reject();
    item.table = ReadTableName(in);
  }
  ReadAlias(in, item);
  in.RefuseAt("tablesample");
  return item;
}

FromItem::Join ReadJoinWords(TokenStream& in) {
  using Join = FromItem::Join;
  const Join join = in.Sees("cross")   ? Join::kCross
                    : in.Sees("left")  ? Join::kLeft
                    : in.Sees("right") ? Join::kRight
                    : in.Sees("full")  ? Join::kFull
                                       : Join::kInner;
  if (!in.AcceptAny("cross inner") && in.AcceptAny("left right full")) in.Accept("outer");
  in.Expect("join");
  return join;
}

FromItem ReadJoin(TokenStream& in, FromItem left) {
  FromItem join{.kind = FromItem::Kind::kJoin, .begin = left.begin};
  join.is_natural = in.Accept("natural");
  if (join.is_natural && in.Sees("cross")) in.Reject();
  join.join = ReadJoinWords(in);
  join.sides.push_back(std::move(left));
  in.Charge(2 * sizeof(FromItem));
  if (join.is_natural || join.join == FromItem::Join::kCross) {
    join.sides.push_back(ReadSingleItem(in));
    return join;
  }
  // In `a JOIN b JOIN c ON x ON y`, the right side is a join itself.
  join.sides.push_back(ReadJoinTree(in));
  if (in.Accept("using")) {
    join.using_columns = in.BracketedList(ReadName);
    in.RefuseAt("as", "an alias for JOIN's USING");
  } else {
    in.Expect("on");
    join.on = ReadExpression(in);
  }
  return join;
}

FromItem ReadJoinTree(TokenStream& in) {
  const TokenStream::Descent descent(in);
  FromItem item = ReadSingleItem(in);
  while (in.SeesAny("join inner left right full cross natural")) {
    item = ReadJoin(in, std::move(item));
    in.AddLevel();
  }
  return item;
}

}  // namespace

std::vector<FromItem> ReadFromItems(TokenStream& in) {
  std::vector<FromItem> items = in.List(ReadJoinTree);
  for (std::size_t i = 1; i < items.size(); ++i) in.AddLevel();
  return items;
}

}  // namespace winnow::pg::grammar
