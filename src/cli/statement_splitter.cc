#include "cli/statement_splitter.h"

#include <algorithm>

#include "base/text.h"
#include "base/utf8.h"
#include "sql/lexer.h"
#include "sql/postgres/syntax/parser.h"
#include "sql/postgres/types/errors.h"
#include "sql/session.h"

namespace winnow {
namespace {

// The length of the spaces and whole comments that PostgreSQL's `text` starts with.
std::size_t BlankLength(std::string_view text) {
  std::size_t blank = 0;
  std::size_t depth = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view pair = text.substr(at, 2);
    if (pair == "/*" || (depth > 0 && pair == "*/")) {
      depth = pair == "/*" ? depth + 1 : depth - 1;
      at += 2;
    } else if (depth > 0 || pair[0] == ' ' || (pair[0] >= '\t' && pair[0] <= '\r')) {
      ++at;
    } else if (pair == "--") {
      at = std::min(text.find_first_of("\r\n", at), text.size());
    } else {
      break;
    }
    if (depth == 0) blank = at;
  }
  return blank;
}

}  // namespace

Error ScriptStatement::Locate(const Error& error, Dialect dialect) const {
  if (dialect == Dialect::kPostgres) {
    const std::string_view before =
        std::string_view(text).substr(0, pg::DiagnosisOf(error).position);
    return FailWithin(error, "line {}", line + std::ranges::count(before, '\n')).value();
  }
  // The parser counts from the start of its text, so give it the statement where it stood.
  if (const Result<ParsedStatement> parsed =
          ParseStatement(std::string(line - 1, '\n') + std::string(column - 1, ' ') + text);
      !parsed) {
    return parsed.error();
  }
  return FailWithin(error, "line {}", line).value();
}

void StatementSplitter::Add(std::string_view more) {
  text_.erase(0, start_);
  scanned_ -= std::exchange(start_, 0);
  text_ += more;
  if (line_ == 1 && column_ == 1 && text_.starts_with(kByteOrderMark)) {
    start_ = scanned_ = kByteOrderMark.size();
  }
}

std::optional<ScriptStatement> StatementSplitter::Next() {
  if (dialect_ == Dialect::kPostgres) return NextOfPostgres();
  // The last two tokens may yet turn out to be the start of a comment, such as "-- ".
  std::size_t last = scanned_;
  for (std::size_t at = scanned_;;) {
    const sql::Token token = sql::NextToken(text_, at);
    if (token.kind == sql::Token::Kind::kEnd)
      return ended_ ? Cut(text_.size(), 0, false) : std::nullopt;
    const std::string_view ahead = std::string_view(text_).substr(token.begin);
    // Between statements, a comment needs no space after its dashes, as in the mysql client.
    if (ahead.starts_with("--") && sql::NextToken(text_, start_).begin == token.begin) {
      const std::size_t line_end = ahead.find_first_of("\r\n");
      if (line_end == std::string_view::npos && !ended_) return std::nullopt;
      MoveStart(token.begin + std::min(line_end, ahead.size()));
      at = last = scanned_ = start_;
    } else if (const bool vertical = ahead.starts_with("\\G");
               vertical || ahead.starts_with("\\g") || ahead.starts_with(';')) {
      auto statement = Cut(token.begin, ahead.starts_with(';') ? 1 : 2, vertical);
      if (statement) return statement;
      at = last = scanned_;
    } else {
      scanned_ = std::exchange(last, token.begin);
      at = token.end();
    }
  }
}

std::optional<ScriptStatement> StatementSplitter::NextOfPostgres() {
  for (;;) {
    const auto length = pg::CompleteStatementLength(std::string_view(text_).substr(start_));
    if (!length) return ended_ ? Cut(text_.size(), 0, false) : std::nullopt;
    if (auto statement = Cut(start_ + *length - 1, 1, false)) return statement;
  }
}

std::size_t StatementSplitter::FirstWord(std::size_t end) const {
  const std::string_view text = std::string_view(text_).substr(0, end);
  if (dialect_ == Dialect::kPostgres) return start_ + BlankLength(text.substr(start_));
  const sql::Token first = sql::NextToken(text, start_);
  return first.kind == sql::Token::Kind::kEnd ? end : first.begin;
}

bool StatementSplitter::has_begun() const { return FirstWord(text_.size()) < text_.size(); }

std::optional<ScriptStatement> StatementSplitter::Cut(std::size_t end, std::size_t terminator_bytes,
                                                      bool vertical) {
  std::optional<ScriptStatement> statement;
  if (const std::size_t first = FirstWord(end); first < end) {
    MoveStart(first);
    statement = {text_.substr(start_, end - start_), line_, column_, vertical};
  }
  MoveStart(end + terminator_bytes);
  scanned_ = start_;
  return statement;
}

void StatementSplitter::MoveStart(std::size_t to) {
  std::string_view passed = std::string_view(text_).substr(start_, to - start_);
  if (const std::size_t last = passed.rfind('\n'); last != std::string_view::npos) {
    line_ += std::ranges::count(passed, '\n');
    column_ = 1;
    passed.remove_prefix(last + 1);
  }
  column_ += CountCharacters(passed);
  start_ = to;
}

}  // namespace winnow
