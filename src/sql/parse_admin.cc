// The statements about transactions, sessions and the server.
#include "sql/parser.h"

namespace winnow::sql {
namespace {

Setting TextSetting(std::string name, std::string value) {
  Setting setting{std::move(name), {}};
  setting.value.value = Value::String(std::move(value));
  return setting;
}

}  // namespace

Body Parser::ParseAdministration() {
  if (Accept("begin") || Accept("start", "transaction")) return ParseBegin();
  if (Accept("commit")) return ParseEnd(true);
  if (Accept("rollback")) return ParseEnd(false);
  if (Accept("savepoint")) return ParseSavepoint(Savepoint::Action::kSet);
  if (Accept("release")) {
    Accept("savepoint");
    return ParseSavepoint(Savepoint::Action::kRelease);
  }
  if (Accept("set")) return ParseSet();
  if (Accept("show")) return ParseShow();
  if (Accept("describe") || Accept("desc")) {
    Show show;
    show.subject = Show::Subject::kDescription;
    show.table = ParseTableName();
    if (Accept("like")) show.like = ParsePrimary();
    return show;
  }
  if (Accept("use")) return Use{TakeName("a database's name")};
  if (Accept("kill")) return ParseKill();
  if (Accept("call", "keywords")) return ParseKeywords();
  if (Accept("flush")) {
    if (!Accept("ramchunk") && !Accept("table") && !Accept("rtindex")) {
      Refuse("this form of FLUSH (there is FLUSH RAMCHUNK name)");
    }
    return Flush{ParseTableName()};
  }
  if (Accept("optimize")) {
    if (!Accept("index")) Expect("table");
    return Optimize{ParseTableName(), ParseOptions()};
  }
  if (Accept("backup")) return ParseBackup();
  // No session can hold such a lock.
  if (Accept("unlock", "tables")) return Nothing{};
  if (Accept("lock", "tables")) return ParseLock();
  if (At("call")) Refuse("CALL of other than KEYWORDS");
  if (IsOneOf(token().text, {"with", "grant", "revoke", "prepare", "load", "xa"})) {
    Refuse(Upper(token().text));
  }
  Expected("a statement");
  return Nothing{};
}

CallKeywords Parser::ParseKeywords() {
  Expect("(");
  CallKeywords call{ParseList("arguments", [&] { return ParseItem(); })};
  Expect(")");
  return call;
}

Begin Parser::ParseBegin() {
  Begin begin;
  Accept("work");
  if (AtEnd()) return begin;
  do {
    if (Accept("with", "consistent")) {
      Expect("snapshot");
      begin.takes_snapshot = true;
    } else if (Accept("read", "only")) {
      begin.read_only = true;
    } else if (Accept("read", "write")) {
      begin.read_only = false;
    } else {
      Expected("READ ONLY, READ WRITE or WITH CONSISTENT SNAPSHOT");
    }
  } while (Accept(","));
  return begin;
}

Body Parser::ParseEnd(bool commit) {
  Accept("work");
  if (commit || !Accept("to")) return EndTransaction{commit};
  Accept("savepoint");
  return ParseSavepoint(Savepoint::Action::kRollBackTo);
}

Savepoint Parser::ParseSavepoint(Savepoint::Action action) {
  return {action, Lower(TakeName("a savepoint's name"))};
}

Set Parser::ParseSet() {
  Set set;
  set.next_transaction_only = Accept("transaction");
  if (set.next_transaction_only || Accept("session", "transaction") ||
      Accept("local", "transaction")) {
    ParseTransactionModes(set.settings);
    return set;
  }
  do {
    ParseSetting(set.settings);
    CheckLimit(set.settings.size(), kItemsMax, "assignments");
  } while (Accept(","));
  return set;
}

void Parser::ParseSetting(std::vector<Setting>& settings) {
  if (Accept("names") || Accept("character", "set") || Accept("charset")) {
    settings.push_back({"character_set_client", ParsePrimary()});
    if (Accept("collate")) settings.push_back({"collation_connection", ParsePrimary()});
    return;
  }
  if (At("@")) Refuse("a user variable");
  // Here, so that it never runs, and its text reaches no list of statements and no log.
  if (At("password"))
    Fail(ErrorCode::kUnsupported, "a password is set by `winnow users password`, and not in SQL");
  const bool marked = Accept("@@");
  if (At("global") || At("persist")) Refuse("SET GLOBAL");
  if ((Accept("session") || Accept("local")) && marked) Expect(".");
  std::string name = Lower(TakeName("a variable"));
  if (!Accept(":=")) Expect("=");
  settings.push_back({std::move(name), ParseExpression()});
}

void Parser::ParseTransactionModes(std::vector<Setting>& settings) {
  do {
    CheckLimit(settings.size() + 1, kItemsMax, "assignments");
    if (Accept("read", "only")) {
      settings.push_back(TextSetting("transaction_read_only", "ON"));
    } else if (Accept("read", "write")) {
      settings.push_back(TextSetting("transaction_read_only", "OFF"));
    } else if (Accept("isolation", "level")) {
      std::string level = Upper(token().text);
      if (!Accept("serializable")) {
        if (!Accept("read") && !Accept("repeatable")) Expected("an isolation level");
        level += '-' + Upper(TakeName("an isolation level"));
      }
      settings.push_back(TextSetting("transaction_isolation", std::move(level)));
    } else {
      Expected("ISOLATION LEVEL, READ ONLY or READ WRITE");
    }
  } while (Accept(","));
}

Show Parser::ParseShow() {
  Show show;
  show.full = Accept("full");
  show.global = Accept("global");
  if (!show.global) Accept("session");
  ParseShowSubject(show);
  if (Accept("like")) {
    show.like = ParsePrimary();
  } else if (Accept("where")) {
    show.where = ParseExpression();
  }
  return show;
}

void Parser::ParseShowSubject(Show& show) {
  using enum Show::Subject;
  const auto skip_database = [&] {
    if (Accept("from") || Accept("in")) TakeName("a database's name");
  };
  if (At("tables") || At("triggers")) {
    show.subject = Is(Take(), "tables") ? kTables : kTriggers;
    skip_database();
  } else if (Accept("columns") || Accept("fields")) {
    show.subject = kColumns;
    if (!Accept("in")) Expect("from");
    show.table = ParseTableName();
    skip_database();
  } else if (Accept("create", "table")) {
    show.subject = kCreateTable;
    show.table = ParseTableName();
  } else if (Accept("table") || Accept("index")) {
    show.subject = kTableStatus;
    if (At("from") || (At("status") && !Is(Peek(), "status"))) {
      Refuse("this form of SHOW (there is SHOW TABLE name STATUS)");
    }
    show.table = ParseTableName();
    if (At("settings")) Refuse("SHOW TABLE name SETTINGS (there is SHOW CREATE TABLE name)");
    Expect("status");
  } else {
    for (const auto& [word, subject] :
         {std::pair("status", kStatus), std::pair("meta", kMeta),
          std::pair("variables", kVariables), std::pair("databases", kDatabases),
          std::pair("schemas", kDatabases), std::pair("warnings", kWarnings),
          std::pair("version", kVersion), std::pair("processlist", kProcesses)}) {
      show.subject = subject;
      if (Accept(word)) return;
    }
    if (At(Token::Kind::kWord)) Refuse("SHOW " + Excerpt(Upper(token().text)));
    Expected("what to show");
  }
}

LockTables Parser::ParseLock() {
  do {
    ParseTableName();
    if (!Accept("read", "local") && !Accept("read") && !Accept("write")) Expected("READ or WRITE");
  } while (Accept(","));
  return {};
}

// In Manticore the path has no quotes.
Backup Parser::ParseBackup() {
  if (At("table") || At("tables")) Refuse("a BACKUP of only some tables");
  Accept("all");
  Expect("to");
  Backup backup;
  if (At(Token::Kind::kString)) {
    backup.folder = Unquote(Take());
  } else if (At("/") || At(Token::Kind::kWord)) {
    const std::size_t end =
        std::min(text().find_first_of("; \t\r\n", token().begin), text().size());
    backup.folder = text().substr(token().begin, end - token().begin);
    SkipTo(end);
  } else {
    Expected("a folder");
  }
  if (At("option") || At("options")) Refuse("an OPTION of BACKUP");
  return backup;
}

Kill Parser::ParseKill() {
  const bool query_only = Accept("query");
  if (!query_only) Accept("connection");
  return {ParseExpression(), query_only};
}

}  // namespace winnow::sql
