// SQL, as a door or the shell sees it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/memory_budget.h"
#include "base/result.h"
#include "expr/batch.h"
#include "watch/session_registry.h"

namespace winnow {

class Store;

struct ResultColumn {
  std::string name;
  Type type = Type::kNull;
  bool is_uint32 = false;  // An integer column that is declared to fit 32 unsigned bits.
  bool is_json = false;    // A string that is a whole JSON column, as it is stored.
};

// The rows of a result. It must be destroyed before its session is, or runs another statement.
class RowStream {
 public:
  virtual ~RowStream() = default;
  [[nodiscard]] virtual const std::vector<ResultColumn>& columns() const = 0;
  // As Cursor::Next: it may give no rows, and returns whether to call again.
  virtual Result<bool> Next(RowBatch& rows) = 0;

  // Whether another result follows, as one does for each FACET.
  [[nodiscard]] virtual bool has_next_set() const { return false; }
  // Moves on to it, once Next() has returned false.
  virtual Result<void> NextSet() {
    return Fail(ErrorCode::kInvalidInput, "there is no next result");
  }
};

struct Outcome {
  std::unique_ptr<RowStream> rows;  // Null for a statement that has none.
  std::uint64_t affected_rows = 0;
  std::uint64_t last_insert_id = 0;
};

// Parsed but not bound, so it outlives changes of the schema. Immutable, and owns all its text.
struct Statement;

std::size_t CountParameters(const Statement& statement);

struct ParsedStatement {
  // One that does nothing, if there were only comments.
  std::shared_ptr<const Statement> statement;
  // Where the next one starts, past any semicolons, spaces and comments: text.size() if none does.
  std::size_t end;
};

// The statement that starts at `from`. An error names its line and column in `text`. While it
// lives, it holds the share of `memory` that it needs to be stored and bound.
Result<ParsedStatement> ParseStatement(std::string_view text, std::size_t from = 0,
                                       const MemoryBudget* memory = nullptr);

// For a reader of scripts: the length of the first statement, through its semicolon, or 0 if `text`
// ends before that does.
std::size_t CompleteStatementLength(std::string_view text);

struct SqlOptions {
  std::string version;                                         // What @@version and VERSION() say.
  std::uint64_t request_bytes_max = std::uint64_t{128} << 20;  // What @@max_allowed_packet says.
  // Where statements may name files. Empty: nowhere.
  std::string backup_dir = {};
  std::string stopwords_dir = {};
  WatchOptions watch = {};
};

class Session;

// What the sessions of one store share. Any thread may use it, and it must outlive them.
class SqlEngine {
 public:
  SqlEngine(Store& store, SqlOptions options);
  ~SqlEngine();

  std::unique_ptr<Session> NewSession(Visitor visitor);
  // A door that has no SQL lists its connections there too.
  [[nodiscard]] SessionRegistry& sessions();

  // For after the last session and before Store::Close(), so that sequences go on with no gap.
  Result<void> Settle();

  struct State;
  [[nodiscard]] State& state() { return *state_; }  // For the sessions of either dialect.

 private:
  std::unique_ptr<State> state_;
};

// One connection's variables and transaction, which destroying it rolls back. One thread at a time
// may use it, and it must not be used or destroyed while a call of Execute() has yet to report.
class Session {
 public:
  virtual ~Session() = default;

  // What KILL and CONNECTION_ID() call it.
  [[nodiscard]] virtual std::uint32_t id() const = 0;
  [[nodiscard]] virtual bool in_transaction() const = 0;
  [[nodiscard]] virtual bool autocommit() const = 0;
  [[nodiscard]] virtual std::size_t warning_count() const = 0;  // Of the last statement.

  // Calls `done` once: before it returns, or later on any thread, where `done` must not block. It
  // holds no thread while it waits. A statement that fails changes nothing.
  virtual void Execute(std::shared_ptr<const Statement> statement, std::vector<Value> parameters,
                       std::function<void(Result<Outcome>)> done) = 0;
  // The columns that the statement would give, as far as they are known without its parameters.
  virtual Result<std::vector<ResultColumn>> Describe(const Statement& statement) = 0;

  // Makes the running statement or its RowStream fail soon, if there is one. For any thread.
  virtual void Cancel() = 0;
  // Between statements.
  virtual void LogIn(Identity identity) = 0;
  // Rolls back, and restores every variable.
  virtual void Reset() = 0;
};

}  // namespace winnow
