// CREATE, DROP, and the statements that look after tables.
#include <array>

#include "base/ascii.h"
#include "sql/postgres/syntax/grammar.h"

namespace winnow::pg::grammar {
namespace {

// PostgreSQL's kinds of object. One that starts another comes after it.
constexpr auto kObjectPhrases = std::to_array<std::string_view>({"access method",
                                                                 "aggregate",
                                                                 "cast",
                                                                 "collation",
                                                                 "constraint trigger",
                                                                 "constraint",
                                                                 "conversion",
                                                                 "database",
                                                                 "default privileges",
                                                                 "domain",
                                                                 "event trigger",
                                                                 "foreign data wrapper",
                                                                 "foreign table",
                                                                 "function",
                                                                 "group",
                                                                 "language",
                                                                 "large object",
                                                                 "materialized view",
                                                                 "operator class",
                                                                 "operator family",
                                                                 "operator",
                                                                 "owned",
                                                                 "policy",
                                                                 "procedure",
                                                                 "publication",
                                                                 "recursive view",
                                                                 "role",
                                                                 "routine",
                                                                 "rule",
                                                                 "schema",
                                                                 "sequence",
                                                                 "server",
                                                                 "statistics",
                                                                 "subscription",
                                                                 "system",
                                                                 "tablespace",
                                                                 "text search",
                                                                 "transform",
                                                                 "trigger",
                                                                 "type",
                                                                 "user mapping",
                                                                 "user",
                                                                 "view"});

void RefuseTableClauses(TokenStream& in) {
  for (const char* phrase :
       {"inherits", "partition by", "partition of", "on commit", "tablespace"}) {
    in.RefuseAt(phrase);
  }
  in.RefuseAt("of", "a typed table");
}

std::vector<OptionSyntax> ReadTableOptions(TokenStream& in) {
  std::vector<OptionSyntax> options;
  RefuseTableClauses(in);
  if (!in.Accept("using heap")) in.RefuseAt("using", "a table access method");
  if (!in.Accept("without oids") && in.Accept("with")) options = ReadStorageOptions(in);
  RefuseTableClauses(in);
  return options;
}

CreateTableAs ReadCreateTableAs(TokenStream& in, CreateTable head, const Source& source) {
  CreateTableAs create{.table = std::move(head.table),
                       .if_not_exists = head.if_not_exists,
                       .columns = ReadOptionalNames(in),
                       .options = ReadTableOptions(in)};
  in.Expect("as");
  in.RefuseAt("execute", "CREATE TABLE AS EXECUTE");
  create.query = ReadQueryStatement(in, source);
  if (in.Accept("with")) {
    create.has_data = !in.Accept("no");
    in.Expect("data");
  }
  return create;
}

Statement::Body ReadCreateTable(TokenStream& in, bool is_unlogged, const Source& source) {
  CreateTable create{.if_not_exists = in.Accept("if not exists"), .is_unlogged = is_unlogged};
  create.table = ReadQualifiedName(in);
  if (!in.Sees("(") || (in.Peek(1).is_name() && in.SeesAny(", )", 2))) {
    return ReadCreateTableAs(in, std::move(create), source);
  }
  in.Expect("(");
  if (!in.Sees(")")) {
    do {
      in.RefuseAt("like", "CREATE TABLE with LIKE");
      if (SeesTableConstraint(in)) {
        create.constraints.push_back(ReadTableConstraint(in));
      } else {
        create.columns.push_back(ReadColumn(in, create.constraints));
      }
      in.Charge(sizeof(ColumnSyntax));
      in.CheckCount(create.columns.size() + create.constraints.size(), sql::kItemsMax);
    } while (in.Accept(","));
  }
  in.Expect(")");
  create.options = ReadTableOptions(in);
  return create;
}

CreateIndex ReadCreateIndex(TokenStream& in) {
  CreateIndex create{.is_unique = in.Accept("unique")};
  in.Expect("index");
  create.is_concurrent = in.Accept("concurrently");
  create.if_not_exists = in.Accept("if not exists");
  if (create.if_not_exists || !in.Sees("on")) create.name = in.Name();
  in.Expect("on");
  create.table = ReadTableName(in);
  if (in.Accept("using")) create.method = in.Name();
  create.elements = in.BracketedList(ReadIndexElement);
  if (in.Accept("include")) create.included = in.BracketedList(ReadName);
  create.nulls_are_distinct = ReadNullsDistinct(in);
  if (in.Accept("with")) create.options = ReadStorageOptions(in);
  in.RefuseAt("tablespace");
  create.where = ReadOptionalExpression(in, "where");
  return create;
}

CreateSchema ReadCreateSchema(TokenStream& in) {
  CreateSchema create{.if_not_exists = in.Accept("if not exists")};
  if (!in.Sees("authorization")) create.name = in.Name();
  in.RefuseAt("authorization", "CREATE SCHEMA with AUTHORIZATION");
  if (in.SeesAny("create grant")) in.Refuse("CREATE SCHEMA with statements of its own");
  return create;
}

CreateExtension ReadCreateExtension(TokenStream& in) {
  CreateExtension create{.if_not_exists = in.Accept("if not exists")};
  create.name = in.Name();
  in.Accept("with");
  for (;;) {
    if (in.Accept("schema")) {
      create.schema = in.Name();
    } else if (in.Accept("version")) {
      create.version = ReadSimpleValue(in);
    } else if (!in.Accept("cascade")) {
      return create;
    }
  }
}

// `words` are the kinds that the statement takes.
ObjectKind ReadObjectKind(TokenStream& in, std::string_view verb, std::string_view words) {
  if (!in.SeesAny(words)) RefuseObject(in, verb);
  const Token word = in.Take();
  if (word.Is("index")) return ObjectKind::kIndex;
  if (word.Is("schema")) return ObjectKind::kSchema;
  if (word.Is("extension")) return ObjectKind::kExtension;
  if (word.Is("column")) return ObjectKind::kColumn;
  if (word.Is("database")) return ObjectKind::kDatabase;
  return ObjectKind::kTable;
}

QualifiedName ReadObjectName(TokenStream& in, ObjectKind kind) {
  if (kind == ObjectKind::kTable || kind == ObjectKind::kIndex) return ReadQualifiedName(in);
  Identifier name = ReadIdentifier(in);
  return {.name = std::move(name.name), .begin = name.begin};
}

QualifiedName ReadVacuumTarget(TokenStream& in) {
  QualifiedName table = ReadQualifiedName(in);
  ReadOptionalNames(in);
  return table;
}

}  // namespace

void RefuseObject(TokenStream& in, std::string_view verb) {
  for (const std::string_view phrase : kObjectPhrases) {
    if (in.Sees(phrase)) return in.Refuse(fmt::format("{} {}", verb, Upper(phrase)));
  }
  in.Reject();
}

bool ReadDropBehavior(TokenStream& in) { return !in.Accept("restrict") && in.Accept("cascade"); }

Statement::Body ReadCreate(TokenStream& in, const Source& source) {
  if (in.SeesAny("unique index")) return ReadCreateIndex(in);
  if (in.Accept("schema")) return ReadCreateSchema(in);
  if (in.Accept("extension")) return ReadCreateExtension(in);
  const bool replaces = in.Accept("or replace");
  in.AcceptAny("global local");
  if (in.AcceptAny("temp temporary")) in.RefuseAt("table", "a temporary table");
  const bool is_unlogged = in.Accept("unlogged");
  if (replaces || !in.Accept("table")) RefuseObject(in, "CREATE");
  return ReadCreateTable(in, is_unlogged, source);
}

DropObjects ReadDrop(TokenStream& in) {
  DropObjects drop{.kind = ReadObjectKind(in, "DROP", "table index schema extension")};
  drop.is_concurrent = drop.kind == ObjectKind::kIndex && in.Accept("concurrently");
  drop.if_exists = in.Accept("if exists");
  drop.names = in.List([&](TokenStream&) { return ReadObjectName(in, drop.kind); });
  drop.cascades = ReadDropBehavior(in);
  return drop;
}

TruncateTables ReadTruncate(TokenStream& in) {
  in.Accept("table");
  TruncateTables truncate{.tables = in.List(ReadTableName)};
  truncate.restarts_identity = !in.Accept("continue identity") && in.Accept("restart identity");
  truncate.cascades = ReadDropBehavior(in);
  return truncate;
}

CommentOn ReadComment(TokenStream& in) {
  in.Expect("on");
  CommentOn comment{.kind =
                        ReadObjectKind(in, "COMMENT ON", "table column index schema extension")};
  comment.name = ReadObjectName(in, comment.kind);
  if (comment.kind == ObjectKind::kColumn) {
    in.Expect(".");
    comment.column = in.Label();
    if (in.Accept(".")) {
      comment.name.schema = std::exchange(comment.name.name, comment.column);
      comment.column = in.Label();
    }
  }
  in.Expect("is");
  if (!in.Accept("null")) comment.text = in.String();
  return comment;
}

Reindex ReadReindex(TokenStream& in) {
  Reindex reindex;
  if (in.Sees("(")) {
    for (const OptionSyntax& option : ReadOptions(in)) {
      if (option.name == "concurrently") {
        reindex.is_concurrent = !IsAmong(option.value.value_or("on"), "false off 0");
      } else if (option.name != "verbose") {
        in.Refuse(fmt::format("the REINDEX option \"{}\"", option.name));
      }
    }
  }
  reindex.kind = ReadObjectKind(in, "REINDEX", "index table schema database");
  reindex.is_concurrent |= in.Accept("concurrently");
  if (reindex.kind != ObjectKind::kDatabase || in.Peek().is_name()) {
    reindex.name = ReadObjectName(in, reindex.kind);
  }
  return reindex;
}

Vacuum ReadVacuum(TokenStream& in, bool is_analyze_only) {
  Vacuum vacuum{is_analyze_only};
  if (in.Sees("(")) {
    vacuum.options = ReadOptions(in);
  } else {
    for (const std::string_view word : {"full", "freeze", "verbose", "analyze"}) {
      if (is_analyze_only && word != "verbose") continue;
      const std::uint32_t begin = in.offset();
      if (in.Accept(word) || (word == "analyze" && in.Accept("analyse"))) {
        vacuum.options.push_back({.name = std::string(word), .begin = begin});
      }
    }
  }
  if (in.Peek().is_name()) vacuum.tables = in.List(ReadVacuumTarget);
  return vacuum;
}

}  // namespace winnow::pg::grammar
