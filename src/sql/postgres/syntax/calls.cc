// Calls, with the clauses of aggregates and windows, and those that have a syntax of their own.
#include "base/ascii.h"
#include "sql/postgres/syntax/grammar.h"

namespace winnow::pg::grammar {
namespace {

constexpr std::size_t kArgumentsMax = 100;

Node ReadArgument(TokenStream& in) {
  if (!in.Peek().is_label() || !in.SeesAny("=> :=", 1)) return ReadExpression(in);
  Token name = in.Take();
  in.Take();
  Node node = StartNode(NodeKind::kNamedArgument, name.begin, std::move(name.text));
  return EndNode(in, std::move(node), ReadExpression(in));
}

void ReadArguments(TokenStream& in, Node& call, CallClauses& clauses) {
  clauses.is_distinct = in.Accept("distinct");
  if (!clauses.is_distinct) in.Accept("all");
  do {
    clauses.is_variadic = in.Accept("variadic");
    call.children.push_back(ReadArgument(in));
    in.Charge(sizeof(Node));
    if (call.children.size() > kArgumentsMax) {
      in.Reject(call.begin, "54023",
                fmt::format("cannot pass more than {} arguments to a function", kArgumentsMax));
    }
  } while (!clauses.is_variadic && in.Accept(","));
  clauses.order_by = ReadOrderBy(in);
}

SortItem ReadSortItem(TokenStream& in) {
  SortItem item{ReadExpression(in)};
  in.RefuseAt("using", "ORDER BY with USING");
  ReadDirection(in, item.is_descending, item.nulls_first);
  return item;
}

FrameBound ReadFrameBound(TokenStream& in) {
  using Kind = FrameBound::Kind;
  if (in.Accept("unbounded preceding")) return {Kind::kUnboundedPreceding};
  if (in.Accept("unbounded following")) return {Kind::kUnboundedFollowing};
  if (in.Accept("current row")) return {Kind::kCurrentRow};
  Node offset = ReadExpression(in);
  if (in.Accept("preceding")) return {Kind::kPreceding, std::move(offset)};
  in.Expect("following");
  return {Kind::kFollowing, std::move(offset)};
}

// Empty if there is none.
std::string_view FaultOfFrame(FrameBound::Kind start, FrameBound::Kind end) {
  using Kind = FrameBound::Kind;
  if (start == Kind::kUnboundedFollowing) return "frame start cannot be UNBOUNDED FOLLOWING";
  if (end == Kind::kUnboundedPreceding) return "frame end cannot be UNBOUNDED PRECEDING";
  if (start <= end) return {};
  return start == Kind::kCurrentRow
             ? "frame starting from current row cannot have preceding rows"
             : "frame starting from following row cannot have preceding rows";
}

WindowFrame ReadFrame(TokenStream& in) {
  WindowFrame frame;
  const Token unit = in.Take();
  if (unit.Is("rows")) frame.unit = WindowFrame::Unit::kRows;
  if (unit.Is("groups")) frame.unit = WindowFrame::Unit::kGroups;
  const bool has_end = in.Accept("between");
  frame.start = ReadFrameBound(in);
  if (has_end) {
    in.Expect("and");
    frame.end = ReadFrameBound(in);
  }
  const std::string_view fault = FaultOfFrame(frame.start.kind, frame.end.kind);
  if (!fault.empty()) in.Reject(unit.begin, "42P20", fault);
  if (!in.Accept("exclude no others")) in.RefuseAt("exclude", "EXCLUDE in a window frame");
  return frame;
}

void ReadExtractArguments(TokenStream& in, Node& call) {
  Node field = StartNode(NodeKind::kString, in.offset());
  field.text = in.Peek().kind == TokenKind::kString ? in.String() : in.Name();
  call.children.push_back(EndNode(in, std::move(field)));
  in.Expect("from");
  call.children.push_back(ReadExpression(in));
}

void ReadPositionArguments(TokenStream& in, Node& call) {
  Node sought = ReadRestrictedExpression(in);
  in.Expect("in");
  call.children.push_back(ReadRestrictedExpression(in));
  call.children.push_back(std::move(sought));
}

// Of SUBSTRING and OVERLAY.
void ReadRangeArguments(TokenStream& in, Node& call) {
  call.children = in.List(ReadExpression, kArgumentsMax);
  if (call.children.size() > 1) return;
  if (call.text == "overlay") {
    in.Expect("placing");
    call.children.push_back(ReadExpression(in));
  }
  std::optional<Node> from = ReadOptionalExpression(in, "from");
  std::optional<Node> count = ReadOptionalExpression(in, "for");
  if (!from) from = ReadOptionalExpression(in, "from");
  if (!from && count) from = StartNode(NodeKind::kInteger, count->begin, "1");
  if (from) call.children.push_back(std::move(*from));
  if (count) call.children.push_back(std::move(*count));
}

void ReadTrimArguments(TokenStream& in, Node& call) {
  call.text = in.Sees("leading") ? "ltrim" : in.Sees("trailing") ? "rtrim" : "btrim";
  in.AcceptAny("leading trailing both");
  if (!in.Sees("from")) call.children = in.List(ReadExpression, kArgumentsMax);
  if (call.children.size() <= 1 && in.Accept("from")) {
    call.children.insert(call.children.begin(), ReadExpression(in));
  }
}

Node ReadKeywordArguments(TokenStream& in) {
  Token name = in.Take();
  Node call = StartBuiltInCall(std::move(name.text), name.begin);
  in.Expect("(");
  if (call.text == "extract") {
    ReadExtractArguments(in, call);
  } else if (call.text == "position") {
    ReadPositionArguments(in, call);
  } else if (call.text == "trim") {
    ReadTrimArguments(in, call);
  } else {
    ReadRangeArguments(in, call);
  }
  in.Expect(")");
  return EndNode(in, std::move(call));
}

Node ReadCast(TokenStream& in) {
  const std::uint32_t begin = in.offset();
  in.Expect("cast (");
  Node operand = ReadExpression(in);
  in.Expect("as");
  TypeName type = ReadTypeName(in);
  in.Expect(")");
  return EndCast(in, std::move(operand), std::move(type), begin);
}

Node ReadChoice(TokenStream& in, NodeKind kind) {
  Node node = StartNode(kind, in.Take().begin);
  node.children = in.BracketedList(ReadExpression);
  return EndNode(in, std::move(node));
}

Node ReadNullIf(TokenStream& in) {
  Node node = StartNode(NodeKind::kNullIf, in.offset());
  in.Expect("nullif (");
  node.children.push_back(ReadExpression(in));
  in.Expect(",");
  node.children.push_back(ReadExpression(in));
  in.Expect(")");
  return EndNode(in, std::move(node));
}

Node ReadClockValue(TokenStream& in) {
  const Token name = in.Take();
  Node call = EndNode(in, StartBuiltInCall(name.text, name.begin));
  if (!in.Accept("(")) return call;
  const char* type = name.Is("localtime")        ? "time"
                     : name.Is("localtimestamp") ? "timestamp"
                                                 : "timestamptz";
  const std::int64_t digits = in.Integer();
  in.Expect(")");
  return EndCast(in, std::move(call), {"pg_catalog", type, {digits}, false, name.begin},
                 name.begin);
}

Node ReadSessionValue(TokenStream& in) {
  Token name = in.Take();
  if (name.Is("current_schema") && in.Accept("(")) in.Expect(")");
  if (name.Is("user") || name.Is("current_role")) name.text = "current_user";
  if (name.Is("current_catalog")) name.text = "current_database";
  return EndNode(in, StartBuiltInCall(std::move(name.text), name.begin));
}

}  // namespace

Node ReadCall(TokenStream& in, Node call) {
  const std::size_t tree = in.BeginTree();
  call.kind = NodeKind::kCall;
  CallClauses clauses;
  in.Expect("(");
  clauses.is_star = in.Accept("*");
  if (!clauses.is_star && !in.Sees(")")) ReadArguments(in, call, clauses);
  in.Expect(")");
  in.RefuseAt("within group");
  if (in.Accept("filter")) {
    in.Expect("( where");
    clauses.filter = ReadExpression(in);
    in.Expect(")");
  }
  if (in.Accept("over")) {
    const std::uint32_t begin = in.offset();
    clauses.over = in.Sees("(") ? ReadWindow(in) : WindowSyntax{.base = in.Name(), .begin = begin};
  }
  if (clauses.is_star || clauses.is_distinct || clauses.is_variadic || !clauses.order_by.empty() ||
      clauses.filter || clauses.over) {
    call.clauses = in.Share(std::move(clauses));
  }
  call.height = in.EndTree(tree);
  return EndNode(in, std::move(call));
}

std::optional<Node> ReadSpecialCall(TokenStream& in) {
  if (in.Sees("cast")) return ReadCast(in);
  if (in.SeesAny("current_timestamp localtimestamp localtime")) return ReadClockValue(in);
  if (in.SeesAny("current_date current_user current_role user session_user current_catalog "
                 "current_schema")) {
    return ReadSessionValue(in);
  }
  in.RefuseAt("current_time");
  in.RefuseAt("system_user");
  in.RefuseAt("collation for");
  if (in.Peek().word_class != WordClass::kColumnOnly || !in.Peek(1).Is("(")) return std::nullopt;
  if (in.Sees("coalesce")) return ReadChoice(in, NodeKind::kCoalesce);
  if (in.Sees("greatest")) return ReadChoice(in, NodeKind::kGreatest);
  if (in.Sees("least")) return ReadChoice(in, NodeKind::kLeast);
  if (in.Sees("nullif")) return ReadNullIf(in);
  if (in.SeesAny("extract position substring overlay trim")) return ReadKeywordArguments(in);
  in.Refuse(Upper(in.Peek().text) + "()");
  return std::nullopt;
}

WindowSyntax ReadWindow(TokenStream& in) {
  WindowSyntax window{.begin = in.offset()};
  in.Expect("(");
  if (in.Peek().is_name() && !in.SeesAny("partition range rows groups")) window.base = in.Name();
  if (in.Accept("partition")) {
    in.Expect("by");
    window.partition_by = in.List(ReadExpression);
  }
  window.order_by = ReadOrderBy(in);
  if (in.SeesAny("range rows groups")) window.frame = ReadFrame(in);
  in.Expect(")");
  return window;
}

std::vector<SortItem> ReadOrderBy(TokenStream& in) {
  if (!in.Accept("order")) return {};
  in.Expect("by");
  return in.List(ReadSortItem);
}

void ReadDirection(TokenStream& in, bool& is_descending, bool& nulls_first) {
  is_descending = in.Accept("desc");
  if (!is_descending) in.Accept("asc");
  nulls_first = in.Accept("nulls first") || (!in.Accept("nulls last") && is_descending);
}

}  // namespace winnow::pg::grammar
