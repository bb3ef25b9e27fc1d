#include "fuzz/targets.h"

#include <algorithm>

#include "expr/json_path.h"
#include "fuzz/framing.h"

namespace winnow::fuzz {
namespace {

std::vector<std::string_view> Split(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t end = 0; end != std::string_view::npos;) {
    end = text.find(separator);
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(std::min(text.size(), pieces.back().size() + separator.size()));
  }
  return pieces;
}

std::string Literal(std::string_view text, std::string_view doubled) {
  std::string literal = "'";
  for (const char letter : text)
    literal.append(doubled.find(letter) < doubled.size() ? 2 : 1, letter);
  return literal + "'";
}

// The first byte says what the rest is. R: all that the client sends. L: what follows its login.
// Any other: messages with ;; between them, which `frame` gives their lengths. In lower case, the
// bytes come three at a time.
std::string TalkTo(Sandbox& sandbox, Protocol door, const std::string& login,
                   std::string (*frame)(std::string_view), std::string_view input) {
  if (input.empty()) return {};
  const char mode = static_cast<char>(input[0] & ~0x20);
  std::string bytes = mode == 'R' ? "" : login;
  if (mode == 'R' || mode == 'L') {
    bytes += input.substr(1);
  } else {
    for (const std::string_view message : Split(input.substr(1), ";;")) bytes += frame(message);
  }
  return sandbox.Talk(door, bytes, mode == input[0] ? SIZE_MAX : 3);
}

std::string TalkMysql(Sandbox& sandbox, std::string_view input) {
  const auto frame = [](std::string_view message) { return MysqlPacket(message); };
  return TalkTo(sandbox, Protocol::kMysql, MysqlLogin(), frame, input);
}

std::string TalkPostgres(Sandbox& sandbox, std::string_view input) {
  return TalkTo(sandbox, Protocol::kPostgres, PostgresLogin(), PostgresMessage, input);
}

std::string TalkHttp(Sandbox& sandbox, std::string_view input) {
  return TalkTo(sandbox, Protocol::kHttp, "", HttpRequest, input);
}

std::string TalkValkey(Sandbox& sandbox, std::string_view input) {
  const auto frame = [](std::string_view words) { return RespCommand(Split(words, " ")); };
  return TalkTo(sandbox, Protocol::kValkey, "", frame, input);
}

std::string RunManticoreSql(Sandbox& sandbox, std::string_view sql) {
  return sandbox.Talk(Protocol::kMysql, MysqlQuery(sql));
}

std::string RunPostgresSql(Sandbox& sandbox, std::string_view sql) {
  return sandbox.Talk(Protocol::kPostgres, PostgresQuery(sql));
}

std::string RunMatch(Sandbox& sandbox, std::string_view query) {
  return RunManticoreSql(
      sandbox, fmt::format("SELECT id, weight(), highlight() FROM t WHERE MATCH({0}) LIMIT 3;"
                           "SELECT id FROM t WHERE MATCH({0}) LIMIT 3 OPTION ranker=okapi",
                           Literal(query, "'\\")));
}

std::string RunFtQuery(Sandbox& sandbox, std::string_view query) {
  const std::vector<std::string_view> words = {"FT.SEARCH", "i", query,      "WITHSCORES", "PARAMS",
                                               "4",         "v", "AAAAAAAB", "p",          "2"};
  const std::vector<std::string_view> explain = {"FT.EXPLAIN", "i", query};
  return sandbox.Talk(Protocol::kValkey, RespCommand(words) + RespCommand(explain));
}

// A path, ;; and a document. Both Valkey's grammar and PostgreSQL's get them.
std::string RunJsonPath(Sandbox& sandbox, std::string_view input) {
  const std::vector<std::string_view> pieces = Split(input, ";;");
  const std::string_view text = pieces.size() > 1 ? pieces[1] : R"({"a":[1,"x",{"b":null}],"c":2})";
  std::string found;
  const Result<Value> document = ParseJson(text);
  if (const Result<JsonQuery> query = JsonQuery::Parse(pieces[0]); query && document) {
    for (const JsonMatch& match : query->Find(document->bytes()).value_or(std::vector<JsonMatch>()))
      found.append(match.value.substr(0, 100)).append(" ");
  }
  return found + RunPostgresSql(sandbox, fmt::format("SELECT jsonb_path_query_array({}, {})",
                                                     Literal(text, "'"), Literal(pieces[0], "'")));
}

constexpr std::array<Target, 11> kTargets = {{
    {"mysql", TalkMysql},
    {"postgres", TalkPostgres},
    {"http", TalkHttp},
    {"valkey", TalkValkey},
    {"manticore_sql", RunManticoreSql},
    {"postgres_sql", RunPostgresSql},
    {"match", RunMatch},
    {"ft_query", RunFtQuery},
    {"json_path", RunJsonPath},
    {"stored_files", ReadStoredFiles},
    {"users_files", ReadUsersFile},
}};

}  // namespace

std::string Target::Try(Sandbox& sandbox, std::string_view input) const {
  std::string reply = run(sandbox, input);
  // A check takes several times as long as the rest.
  sandbox.Reset(run != ReadStoredFiles && input.size() % 4 == 0);
  return reply;
}

std::span<const Target> Targets() { return kTargets; }

const Target* FindTarget(std::string_view name) {
  const auto* const found = std::ranges::find(kTargets, name, &Target::name);
  return found == kTargets.end() ? nullptr : found;
}

}  // namespace winnow::fuzz
