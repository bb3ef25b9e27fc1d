// ALTER TABLE, ALTER INDEX and ALTER EXTENSION.
#include "base/ascii.h"
#include "sql/postgres/syntax/grammar.h"

namespace winnow::pg::grammar {
namespace {

using Alteration = AlterAction::Kind;

// 0A000 for what is next, if it starts with one of `words`. Otherwise a syntax error.
void RefuseAlteration(TokenStream& in, std::string_view before, std::string_view words) {
  if (!in.SeesAny(words)) return in.Reject();
  std::string feature = fmt::format("{} {}", before, Upper(in.Peek().text));
  if (in.SeesAny("add set drop") && in.Peek(1).kind == TokenKind::kWord) {
    feature += ' ' + Upper(in.Peek(1).text);
  }
  in.Refuse(feature);
}

AlterAction ReadAddition(TokenStream& in) {
  if (SeesTableConstraint(in)) {
    return {.kind = Alteration::kAddConstraint, .constraints = {ReadTableConstraint(in)}};
  }
  in.Accept("column");
  AlterAction action{.kind = Alteration::kAddColumn, .is_conditional = in.Accept("if not exists")};
  action.column = ReadColumn(in, action.constraints);
  return action;
}

AlterAction ReadRemoval(TokenStream& in) {
  AlterAction action{in.Sees("constraint") ? Alteration::kDropConstraint : Alteration::kDropColumn};
  in.AcceptAny("constraint column");
  action.is_conditional = in.Accept("if exists");
  action.name = in.Name();
  action.cascades = ReadDropBehavior(in);
  return action;
}

AlterAction ReadColumnChange(TokenStream& in) {
  in.RefuseAt("constraint", "ALTER CONSTRAINT");
  in.Accept("column");
  AlterAction action{.name = in.Name()};
  if (in.Accept("type") || in.Accept("set data type")) {
    action.kind = Alteration::kSetType;
    action.column.type = ReadTypeName(in);
    if (in.Accept("collate")) action.column.collation = ReadQualifiedName(in).name;
    action.value = ReadOptionalExpression(in, "using");
  } else if (in.Accept("set default")) {
    action.kind = Alteration::kSetDefault;
    action.value = ReadExpression(in);
  } else if (in.Accept("drop default")) {
    action.kind = Alteration::kDropDefault;
  } else if (in.Accept("set not null")) {
    action.kind = Alteration::kSetNotNull;
  } else if (in.Accept("drop not null")) {
    action.kind = Alteration::kDropNotNull;
  } else if (in.Accept("set storage")) {
    action.kind = Alteration::kSetStorage;
    action.column.storage = in.Label();
  } else if (in.Accept("set statistics")) {
    action.kind = Alteration::kSetStatistics;
    if (!in.Accept("default")) in.Integer();
  } else {
    RefuseAlteration(in, "ALTER COLUMN", "add set drop reset restart options");
  }
  return action;
}

AlterAction ReadRenaming(TokenStream& in, bool is_index) {
  AlterAction action{Alteration::kRename};
  if (!is_index && !in.Sees("to")) {
    action.kind = in.Sees("constraint") ? Alteration::kRenameConstraint : Alteration::kRenameColumn;
    in.AcceptAny("constraint column");
    action.name = in.Name();
  }
  in.Expect("to");
  action.new_name = in.Name();
  return action;
}

AlterAction ReadAlterAction(TokenStream& in, bool is_index) {
  if (in.SeesAny("set reset") && in.Peek(1).Is("(")) {
    const bool sets = in.Take().Is("set");
    return {.kind = sets ? Alteration::kSetOptions : Alteration::kResetOptions,
            .options = ReadStorageOptions(in)};
  }
  if (!is_index) {
    if (in.Accept("add")) return ReadAddition(in);
    if (in.Accept("drop")) return ReadRemoval(in);
    if (in.Accept("alter")) return ReadColumnChange(in);
    if (in.Accept("set logged")) return {Alteration::kSetLogged};
    if (in.Accept("set unlogged")) return {Alteration::kSetUnlogged};
  }
  RefuseAlteration(in, is_index ? "ALTER INDEX" : "ALTER TABLE",
                   "alter attach cluster depends detach disable enable force inherit no not of "
                   "options owner replica set validate");
  return {};
}

AlterExtension ReadAlterExtension(TokenStream& in) {
  AlterExtension alter{in.Name()};
  if (!in.Accept("update")) RefuseAlteration(in, "ALTER EXTENSION", "add drop set");
  if (in.Accept("to")) alter.version = ReadSimpleValue(in);
  return alter;
}

}  // namespace

Statement::Body ReadAlter(TokenStream& in) {
  if (in.Accept("extension")) return ReadAlterExtension(in);
  AlterTable alter{.is_index = in.Sees("index")};
  if (!in.AcceptAny("table index")) RefuseObject(in, "ALTER");
  in.RefuseAt("all in tablespace");
  alter.if_exists = in.Accept("if exists");
  alter.table = ReadTableName(in);
  if (in.Accept("rename")) {
    alter.actions.push_back(ReadRenaming(in, alter.is_index));
  } else if (!alter.is_index && in.Accept("set schema")) {
    alter.actions.push_back({.kind = Alteration::kSetSchema, .new_name = in.Name()});
  } else {
    alter.actions = in.List([&](TokenStream&) { return ReadAlterAction(in, alter.is_index); });
  }
  return alter;
}

}  // namespace winnow::pg::grammar
