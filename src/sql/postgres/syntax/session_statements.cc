// Transactions, settings, prepared statements and cursors.
#include "base/ascii.h"
#include "sql/postgres/syntax/grammar.h"

namespace winnow::pg::grammar {
namespace {

using Control = TransactionStatement::Kind;

TransactionModes::Level ReadIsolationLevel(TokenStream& in) {
  using Level = TransactionModes::Level;
  in.Expect("level");
  if (in.Accept("serializable")) return Level::kSerializable;
  if (in.Accept("repeatable read")) return Level::kRepeatableRead;
  in.Expect("read");
  if (in.Accept("uncommitted")) return Level::kReadUncommitted;
  in.Expect("committed");
  return Level::kReadCommitted;
}

TransactionStatement ReadModes(TokenStream& in, Control kind) {
  TransactionStatement statement{kind};
  TransactionModes& modes = statement.modes;
  bool needs_one = kind == Control::kSetModes || kind == Control::kSetSessionModes;
  for (; needs_one || in.SeesAny("isolation read not deferrable"); needs_one = in.Accept(",")) {
    if (in.Accept("isolation")) {
      modes.isolation = ReadIsolationLevel(in);
    } else if (in.Accept("read")) {
      modes.is_read_only = in.Accept("only");
      if (!*modes.is_read_only) in.Expect("write");
    } else {
      modes.is_deferrable = !in.Accept("not");
      in.Expect("deferrable");
    }
  }
  return statement;
}

TransactionStatement ReadSavepoint(TokenStream& in, Control kind) {
  if (kind != Control::kSavepoint && in.Peek(1).is_name()) in.Accept("savepoint");
  return {.kind = kind, .savepoint = in.Name()};
}

TransactionStatement ReadTransactionEnd(TokenStream& in) {
  const Token word = in.Take();
  in.RefuseAt("prepared", "two-phase commit");
  in.AcceptAny("work transaction");
  if (word.Is("rollback") && in.Accept("to")) return ReadSavepoint(in, Control::kRollbackTo);
  TransactionStatement end{word.Is("commit") || word.Is("end") ? Control::kCommit
                                                               : Control::kRollback};
  if (in.Accept("and")) {
    end.chains = !in.Accept("no");
    in.Expect("chain");
  }
  return end;
}

std::string ReadSettingName(TokenStream& in) {
  if (in.Accept("time zone")) return "timezone";
  if (in.Accept("transaction isolation level")) return "transaction_isolation";
  if (in.Accept("session authorization")) return "session_authorization";
  std::string name = in.Name();
  while (in.Accept(".")) name += '.' + in.Name();
  std::ranges::transform(name, name.begin(), FoldCase);
  return name;
}

std::string ReadSettingOrAll(TokenStream& in) {
  return in.Accept("all") ? "" : ReadSettingName(in);
}

// One whose value follows its keywords with no TO or equals sign.
bool ReadKeywordSetting(TokenStream& in, SetStatement& set) {
  if (in.Sees("time zone") || in.Sees("session authorization")) {
    set.name = ReadSettingName(in);
    in.RefuseAt("interval", "SET TIME ZONE INTERVAL");
  } else if (in.SeesAny("names schema") && !in.SeesAny("to = .", 1)) {
    set.name = in.Take().Is("names") ? "client_encoding" : "search_path";
  } else {
    return false;
  }
  if (!in.AcceptAny("default local")) set.values = {ReadSimpleValue(in)};
  return true;
}

void ReadNameAndValues(TokenStream& in, SetStatement& set) {
  if (ReadKeywordSetting(in, set)) return;
  set.name = ReadSettingName(in);
  in.RefuseAt("from current", "SET FROM CURRENT");
  if (!in.AcceptAny("to =")) in.Reject();
  if (!in.Accept("default")) set.values = in.List(ReadSimpleValue);
}

SetStatement ReadRoleSetting(TokenStream& in) {
  SetStatement set{.is_for_role = true};
  in.Label();
  if (in.Accept("set")) {
    ReadNameAndValues(in, set);
  } else if (!in.Sees("reset all") && in.Accept("reset")) {
    set.name = ReadSettingName(in);
  } else {
    in.Refuse("ALTER ROLE of anything but one setting");
  }
  return set;
}

Statement::Body ReadSet(TokenStream& in) {
  SetStatement set{.is_local = in.Sees("local") && !in.SeesAny("to = .", 1)};
  if (!in.SeesAny("to = . characteristics authorization", 1)) in.AcceptAny("local session");
  if (!in.SeesAny("to = .", 1)) {
    in.RefuseAt("transaction snapshot", "SET TRANSACTION SNAPSHOT");
    in.RefuseAt("constraints", "SET CONSTRAINTS");
    in.RefuseAt("role", "SET ROLE");
    in.RefuseAt("xml option", "SET XML OPTION");
    if (in.Accept("transaction")) return ReadModes(in, Control::kSetModes);
  }
  if (in.Accept("session characteristics")) {
    in.Expect("as transaction");
    return ReadModes(in, Control::kSetSessionModes);
  }
  ReadNameAndValues(in, set);
  return set;
}

PrepareStatement ReadPrepare(TokenStream& in, const Source& source) {
  if (in.Peek(1).kind == TokenKind::kString) in.RefuseAt("transaction", "two-phase commit");
  PrepareStatement prepare{in.Name()};
  if (in.Sees("(")) prepare.types = in.BracketedList(ReadTypeName, sql::kParametersMax);
  in.Expect("as");
  const std::uint32_t begin = in.offset();
  prepare.statement = EndStatement(in, ReadQueryOrModification(in), source, begin);
  in.TakeParameters();
  return prepare;
}

ExecuteStatement ReadExecute(TokenStream& in) {
  ExecuteStatement execute{in.Name()};
  if (in.Sees("(")) execute.arguments = in.BracketedList(ReadExpression, sql::kParametersMax);
  return execute;
}

std::string ReadNameOrAll(TokenStream& in) { return in.Accept("all") ? "" : in.Name(); }

DeallocateStatement ReadDeallocate(TokenStream& in) {
  if (in.Peek(1).is_label()) in.Accept("prepare");
  return {ReadNameOrAll(in)};
}

DeclareCursor ReadDeclare(TokenStream& in, const Source& source) {
  DeclareCursor declare{in.Name()};
  for (;;) {
    if (in.Accept("binary")) {
      declare.is_binary = true;
    } else if (in.Accept("scroll")) {
      declare.is_scroll = true;
    } else if (!in.Accept("no scroll") && !in.AcceptAny("insensitive asensitive")) {
      break;
    }
  }
  in.Expect("cursor");
  declare.is_held = !in.Accept("without hold") && in.Accept("with hold");
  in.Expect("for");
  declare.query = ReadQueryStatement(in, source);
  return declare;
}

void ReadFetchDirection(TokenStream& in, FetchCursor& fetch) {
  using Direction = FetchCursor::Direction;
  if (in.SeesAny("first last absolute")) fetch.direction = Direction::kAbsolute;
  if (in.SeesAny("prior backward")) fetch.direction = Direction::kBackward;
  if (in.Sees("relative")) fetch.direction = Direction::kRelative;
  if (in.Sees("last")) fetch.count = -1;
  if (in.AcceptAny("next prior first last")) return;
  const bool needs_count = in.AcceptAny("absolute relative");
  if (!needs_count) in.AcceptAny("forward backward");
  if (needs_count || in.Peek().kind == TokenKind::kInteger || in.SeesAny("+ -")) {
    fetch.count = in.Integer();
  } else if (in.Accept("all")) {
    fetch.count.reset();
  }
}

FetchCursor ReadFetch(TokenStream& in) {
  FetchCursor fetch{.is_move = in.Take().Is("move")};
  // A last word is the cursor's name, even if it could be a direction.
  if (in.Peek(1).kind != TokenKind::kEnd && !in.Peek(1).Is(";")) ReadFetchDirection(in, fetch);
  in.AcceptAny("from in");
  fetch.name = in.Name();
  return fetch;
}

DiscardStatement ReadDiscard(TokenStream& in) {
  using Kind = DiscardStatement::Kind;
  if (in.Accept("plans")) return {Kind::kPlans};
  if (in.Accept("sequences")) return {Kind::kSequences};
  if (in.AcceptAny("temp temporary")) return {Kind::kTemporary};
  in.Expect("all");
  return {Kind::kAll};
}

}  // namespace

std::optional<Statement::Body> ReadSessionStatement(TokenStream& in, const Source& source) {
  if (in.Accept("begin")) {
    in.AcceptAny("work transaction");
    return ReadModes(in, Control::kBegin);
  }
  if (in.Accept("start")) {
    in.Expect("transaction");
    return ReadModes(in, Control::kStart);
  }
  if (in.SeesAny("commit end rollback abort")) return ReadTransactionEnd(in);
  if (in.Accept("savepoint")) return ReadSavepoint(in, Control::kSavepoint);
  if (in.Accept("release")) return ReadSavepoint(in, Control::kRelease);
  if (in.Accept("set")) return ReadSet(in);
  if (in.Accept("alter role") || in.Accept("alter user")) return ReadRoleSetting(in);
  if (in.Accept("reset")) return ResetStatement{ReadSettingOrAll(in)};
  if (in.Accept("show")) return ShowStatement{ReadSettingOrAll(in)};
  if (in.Accept("prepare")) return ReadPrepare(in, source);
  if (in.Accept("execute")) return ReadExecute(in);
  if (in.Accept("deallocate")) return ReadDeallocate(in);
  if (in.Accept("declare")) return ReadDeclare(in, source);
  if (in.SeesAny("fetch move")) return ReadFetch(in);
  if (in.Accept("close")) return CloseCursor{ReadNameOrAll(in)};
  if (in.Accept("discard")) return ReadDiscard(in);
  if (in.Accept("unlisten")) {
    if (!in.Accept("*")) in.Name();
    return UnlistenStatement{};
  }
  return std::nullopt;
}

}  // namespace winnow::pg::grammar
