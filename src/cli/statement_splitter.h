#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace winnow {

enum class Dialect : std::uint8_t { kManticore, kPostgres };

// One statement of a script, from its first word and without its terminator.
struct ScriptStatement {
  std::string text;
  std::size_t line;  // Of its first word, from 1.
  std::size_t column;
  bool vertical;  // It ended in \G.

  // `error`, which running it gave, with its place in the script.
  [[nodiscard]] Error Locate(const Error& error, Dialect dialect = Dialect::kManticore) const;
};

// Cuts text that comes in pieces into statements, each of which ends in ; or Manticore's \G.
class StatementSplitter {
 public:
  explicit StatementSplitter(Dialect dialect = Dialect::kManticore) : dialect_(dialect) {}

  void Add(std::string_view more);
  // No more will come, so the last statement needs no terminator.
  void End() { ended_ = true; }
  // Skips empty ones.
  std::optional<ScriptStatement> Next();

  // Once Next() has given all that it can: how much of a statement it has, and that one's line.
  [[nodiscard]] std::size_t pending_bytes() const { return text_.size() - start_; }
  [[nodiscard]] bool has_begun() const;
  [[nodiscard]] std::size_t line() const { return line_; }

 private:
  std::optional<ScriptStatement> NextOfPostgres();
  // Of the first word from `start_` on, or else `end`.
  [[nodiscard]] std::size_t FirstWord(std::size_t end) const;
  std::optional<ScriptStatement> Cut(std::size_t end, std::size_t terminator_bytes, bool vertical);
  void MoveStart(std::size_t to);

  Dialect dialect_;
  std::string text_;
  std::size_t start_ = 0;  // Of what has not been given out, which is at this line and column.
  std::size_t line_ = 1;
  std::size_t column_ = 1;
  std::size_t scanned_ = 0;  // A token starts here, whatever comes later; no terminator is before.
  bool ended_ = false;
};

}  // namespace winnow
