// INSERT, UPDATE, DELETE and COPY.
#include "sql/postgres/syntax/grammar.h"

namespace winnow::pg::grammar {
namespace {

Identifier ReadTargetColumn(TokenStream& in) {
  Identifier column = ReadIdentifier(in);
  if (in.SeesAny("[ .")) in.Refuse("assignment to an element or a field");
  return column;
}

void ReadRowAssignment(TokenStream& in, std::vector<SetClause>& assignments) {
  std::vector<Identifier> columns = in.BracketedList(ReadTargetColumn);
  in.Expect("=");
  if (SeesQuery(in, 1)) in.Refuse("assignment of a subquery's row to several columns");
  Node row = ReadExpression(in);
  if (row.kind != NodeKind::kRow) {
    return in.Reject(
        row.begin, "0A000",
        "source for a multiple-column UPDATE item must be a sub-SELECT or ROW() expression");
  }
  if (row.children.size() != columns.size()) {
    return in.Reject(row.begin, "42601", "number of columns does not match number of values");
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    assignments.push_back({std::move(columns[i]), std::move(row.children[i])});
  }
}

std::vector<SetClause> ReadAssignments(TokenStream& in) {
  std::vector<SetClause> assignments;
  in.Expect("set");
  do {
    if (in.Sees("(")) {
      ReadRowAssignment(in, assignments);
    } else {
      Identifier column = ReadTargetColumn(in);
      in.Expect("=");
      assignments.push_back({std::move(column), ReadExpression(in)});
    }
    in.Charge(sizeof(SetClause));
    in.CheckCount(assignments.size(), sql::kItemsMax);
  } while (in.Accept(","));
  return assignments;
}

std::vector<SelectItem> ReadReturning(TokenStream& in) {
  if (!in.Accept("returning")) return {};
  return ReadSelectItems(in);
}

std::string ReadTargetAlias(TokenStream& in) {
  if (in.Accept("as") || (in.Peek().is_name() && !in.Sees("set"))) return in.Name();
  return {};
}

std::optional<Node> ReadTargetWhere(TokenStream& in) {
  in.RefuseAt("where current of");
  return ReadOptionalExpression(in, "where");
}

OnConflict ReadOnConflict(TokenStream& in) {
  OnConflict conflict{.begin = in.offset()};
  in.Expect("on conflict");
  if (in.Sees("(")) {
    for (IndexElement& element : in.BracketedList(ReadIndexElement)) {
      conflict.targets.push_back(std::move(element.value));
    }
    conflict.target_where = ReadOptionalExpression(in, "where");
  } else if (in.Accept("on constraint")) {
    conflict.constraint = in.Name();
  }
  in.Expect("do");
  if (in.Accept("nothing")) return conflict;
  in.Expect("update");
  conflict.assignments = ReadAssignments(in);
  conflict.where = ReadOptionalExpression(in, "where");
  return conflict;
}

Insert ReadInsert(TokenStream& in, With with) {
  in.Expect("into");
  Insert insert{.with = std::move(with), .table = ReadQualifiedName(in)};
  if (in.Accept("as")) insert.alias = in.Name();
  if (in.Sees("(") && !SeesQuery(in, 1) && !in.Peek(1).Is("(")) {
    insert.columns = in.BracketedList(ReadTargetColumn);
  }
  if (in.Accept("overriding system value")) {
    insert.overriding = Insert::Overriding::kSystemValue;
  } else if (in.Accept("overriding user value")) {
    insert.overriding = Insert::Overriding::kUserValue;
  }
  if (!insert.columns.empty() || !in.Accept("default values")) {
    insert.source = in.Share(ReadQuery(in));
  }
  if (in.Sees("on")) insert.on_conflict = ReadOnConflict(in);
  insert.returning = ReadReturning(in);
  return insert;
}

Update ReadUpdate(TokenStream& in, With with) {
  Update update{.with = std::move(with), .table = ReadTableName(in), .alias = ReadTargetAlias(in)};
  update.assignments = ReadAssignments(in);
  if (in.Accept("from")) update.from = ReadFromItems(in);
  update.where = ReadTargetWhere(in);
  update.returning = ReadReturning(in);
  return update;
}

Delete ReadDelete(TokenStream& in, With with) {
  in.Expect("from");
  Delete removal{.with = std::move(with), .table = ReadTableName(in), .alias = ReadTargetAlias(in)};
  if (in.Accept("using")) removal.from = ReadFromItems(in);
  removal.where = ReadTargetWhere(in);
  removal.returning = ReadReturning(in);
  return removal;
}

OptionSyntax ReadForceOption(TokenStream& in, OptionSyntax option) {
  option.name = in.Sees("quote") ? "force_quote" : in.Sees("not") ? "force_not_null" : "force_null";
  if (!in.Accept("quote")) {
    in.Accept("not");
    in.Expect("null");
  }
  if (in.Accept("*")) {
    option.value = "*";
  } else {
    option.list = in.List(ReadName);
  }
  return option;
}

// Those that stand without brackets and commas.
void ReadOldCopyOptions(TokenStream& in, std::vector<OptionSyntax>& options) {
  for (;; in.CheckCount(options.size(), sql::kItemsMax)) {
    OptionSyntax option{.name = in.Peek().text, .begin = in.offset()};
    if (in.AcceptAny("binary csv")) {
      option.value = std::exchange(option.name, "format");
    } else if (in.AcceptAny("delimiter null quote escape encoding")) {
      in.Accept("as");
      option.value = in.String();
    } else if (in.Accept("force")) {
      option = ReadForceOption(in, std::move(option));
    } else if (!in.AcceptAny("header freeze")) {
      return;
    }
    options.push_back(std::move(option));
  }
}

}  // namespace

Statement::Body ReadQueryOrModification(TokenStream& in) {
  const std::uint32_t begin = in.offset();
  With with = ReadWith(in);
  if (in.Accept("insert")) return ReadInsert(in, std::move(with));
  if (in.Accept("update")) return ReadUpdate(in, std::move(with));
  if (in.Accept("delete")) return ReadDelete(in, std::move(with));
  in.RefuseAt("merge");
  return ReadQueryAfter(in, std::move(with), begin);
}

CopyStatement ReadCopy(TokenStream& in, const Source& source) {
  CopyStatement copy;
  const std::uint32_t begin = in.offset();
  if (in.Accept("(")) {
    if (in.SeesAny("insert update delete")) in.Refuse("COPY of a data-modifying statement");
    copy.query = ReadQueryStatement(in, source);
    in.Expect(") to");
  } else {
    if (in.Accept("binary")) copy.options.push_back({"format", "binary", {}, begin});
    copy.table = ReadQualifiedName(in);
    if (in.Sees("(")) copy.columns = in.BracketedList(ReadIdentifier);
    copy.is_from = in.Accept("from");
    if (!copy.is_from) {
      copy.query = EndStatement(in, SelectFromTable(copy.table, copy.columns), source, begin);
      in.Expect("to");
    }
  }
  in.RefuseAt("program", "COPY with a program");
  if (in.Peek().kind == TokenKind::kString) in.Refuse("COPY with a file on the server");
  if (!in.AcceptAny("stdin stdout")) in.Reject();
  if (in.Accept("using delimiters") || in.Accept("delimiters")) {
    copy.options.push_back({"delimiter", in.String(), {}, begin});
  }
  in.Accept("with");
  if (in.Sees("(")) {
    for (OptionSyntax& option : ReadOptions(in)) copy.options.push_back(std::move(option));
  } else {
    ReadOldCopyOptions(in, copy.options);
  }
  in.RefuseAt("where", "COPY with WHERE");
  return copy;
}

}  // namespace winnow::pg::grammar
