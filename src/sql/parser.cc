#include "sql/parser.h"

#include "base/guarded.h"
#include "base/text.h"
#include "sql/session.h"

namespace winnow {
namespace {

constexpr std::size_t kInsertBytesKept = 1024;

Result<ParsedStatement> Parse(std::string_view text, std::size_t from, const MemoryBudget* memory) {
  if (text.size() > sql::kStatementBytesMax) {
    return Fail(ErrorCode::kInvalidInput, "the limit of {} bytes of SQL is passed",
                WithCommas(sql::kStatementBytesMax));
  }
  auto statement = std::make_shared<Statement>();
  sql::Parser parser(text, from,
                     memory ? &statement->memory.emplace(*memory, MemoryUse::kQueries) : nullptr);
  statement->body = parser.ParseBody();
  if (!parser.AtEnd()) parser.Expected("the end of the statement");
  if (parser.error()) return Fail(*parser.error());

  statement->parameters = parser.parameters();
  const std::string_view own = text.substr(parser.start(), parser.taken_end() - parser.start());
  const bool is_insert = std::holds_alternative<sql::Insert>(statement->body);
  statement->text = is_insert ? Shortened(own, kInsertBytesKept) : own;
  while (parser.At(";")) parser.Take();
  return ParsedStatement{std::move(statement), parser.token().begin};
}

}  // namespace

sql::Body sql::Parser::ParseBody() {
  if (AtEnd()) return Nothing{};
  if (At("select")) return ParseSelect();
  if (Accept("insert")) {
    return ParseInsert(Accept("ignore") ? IfKeyExists::kSkip : IfKeyExists::kFail);
  }
  if (Accept("replace")) return ParseInsert(IfKeyExists::kReplace);
  if (Accept("update")) return ParseUpdate();
  if (Accept("delete")) return ParseDelete();
  if (Accept("explain")) return ParseExplain();
  if (Accept("create")) return Definition(ParseCreate());
  if (Accept("alter")) return Definition(ParseAlter());
  if (Accept("drop")) return Definition(ParseDrop());
  if (Accept("truncate")) return Definition(ParseTruncate());
  return ParseAdministration();
}

Result<ParsedStatement> ParseStatement(std::string_view text, std::size_t from,
                                       const MemoryBudget* memory) {
  return Guarded([&] { return Parse(text, from, memory); });
}

std::size_t CountParameters(const Statement& statement) { return statement.parameters; }

}  // namespace winnow
