#include "cli/statement_splitter.h"

#include <algorithm>

#include "base/text.h"
#include "sql/lexer.h"
#include "sql/session.h"

namespace winnow {

Error ScriptStatement::Locate(const Error& error) const {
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

bool StatementSplitter::has_begun() const {
  return sql::NextToken(text_, start_).kind != sql::Token::Kind::kEnd;
}

std::optional<ScriptStatement> StatementSplitter::Cut(std::size_t end, std::size_t terminator_bytes,
                                                      bool vertical) {
  const sql::Token first = sql::NextToken(std::string_view(text_).substr(0, end), start_);
  std::optional<ScriptStatement> statement;
  if (first.kind != sql::Token::Kind::kEnd) {
    MoveStart(first.begin);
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
  column_ += std::ranges::count_if(passed, [](char byte) { return (byte & 0xc0) != 0x80; });
  start_ = to;
}

}  // namespace winnow
