// PostgreSQL's SQL, as its door or the shell sees it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/executor.h"
#include "expr/batch.h"
#include "sql/postgres/tables/results.h"
#include "sql/postgres/types/environment.h"
#include "sql/session.h"

namespace winnow::pg {

// A statement that has been parsed, and one that has been bound too.
struct Parsed;
struct Prepared;

// Each statement of `text`. None if it has only spaces, comments and semicolons.
Result<std::vector<std::shared_ptr<const Parsed>>> ParseScript(std::string_view text,
                                                               const MemoryBudget& memory,
                                                               const Limits& limits);

struct Description {
  std::vector<SqlType> parameters;
  std::optional<std::vector<OutputColumn>> columns;  // Unset if it gives no rows.
  bool is_empty = false;
};
const Description& DescriptionOf(const Prepared& prepared);

// A statement with its parameters, and its progress. It ends with its transaction, unless it is
// a cursor WITH HOLD.
class Portal;

// The format of a COPY's data.
struct CopyFormat {
  enum class Kind : std::uint8_t { kText, kCsv, kBinary };
  enum class Header : std::uint8_t { kNone, kPresent, kMatch };
  Kind kind = Kind::kText;
  Header header = Header::kNone;
  char delimiter = '\t';
  char quote = '"';
  char escape = '"';
  std::string null = "\\N";
  // For each column.
  std::vector<bool> force_quote;
  std::vector<bool> force_not_null;
  std::vector<bool> force_null;
};

struct Copy {
  bool is_in = false;
  std::string table;  // For messages.
  std::vector<OutputColumn> columns;
  CopyFormat format;
};

// What a call of Session::Advance() came to.
struct Progress {
  enum class State : std::uint8_t {
    kMore,       // Call again.
    kWaiting,    // Call again once `wake` has been called, which it may have been already.
    kWantsRows,  // Of COPY FROM: call Supply(), and then call again.
    kSuspended,  // It has given as many rows as were asked for.
    kDone,
  };
  State state = State::kMore;
  RowBatch rows = {};    // With any state. Valid until the next call.
  std::string tag = {};  // With kDone: "INSERT 0 3".
};

enum class TransactionStatus : char { kIdle = 'I', kOpen = 'T', kFailed = 'E' };

// One connection's settings, statements, portals and transaction, which destroying it rolls back.
// One thread at a time may use it, and it must not be used or destroyed while a `wake` is due.
//
// After any error, whether these calls gave it or not, the caller calls Abort().
class Session {
 public:
  struct Options {
    Visitor visitor;
    std::string user;
    std::string database;
    std::vector<std::pair<std::string, std::string>> settings;  // What RESET goes back to.
    std::function<void()> wake;                                 // On any thread. It must not block.
  };
  static Result<std::unique_ptr<Session>> Open(SqlEngine& engine, Options options);
  virtual ~Session() = default;

  [[nodiscard]] virtual std::uint32_t id() const = 0;
  [[nodiscard]] virtual TransactionStatus status() const = 0;
  // For turning values into text and back.
  [[nodiscard]] virtual const Environment& environment() const = 0;
  [[nodiscard]] virtual const MemoryBudget& memory() const = 0;
  [[nodiscard]] virtual const Limits& limits() const = 0;
  virtual std::vector<Notice> TakeNotices() = 0;
  // The settings that clients are told of, as far as they have changed since the last call.
  virtual std::vector<std::pair<std::string, std::string>> TakeChangedSettings() = 0;

  // Named statements and portals are shared with PREPARE and DECLARE. The name "" is replaced
  // without complaint. `statement` is null for an empty one. A type that is 0 or missing is
  // inferred.
  virtual Result<void> Prepare(std::string_view name, std::shared_ptr<const Parsed> statement,
                               std::span<const Oid> parameter_types) = 0;
  virtual Result<std::shared_ptr<const Prepared>> FindStatement(std::string_view name) = 0;
  virtual void CloseStatement(std::string_view name) = 0;
  // `parameters` have the types of the statement's description. `binary` is for Portal::binary().
  virtual Result<std::shared_ptr<Portal>> Bind(std::string_view portal,
                                               std::shared_ptr<const Prepared> statement,
                                               std::vector<Value> parameters,
                                               std::vector<bool> binary) = 0;
  virtual Result<std::shared_ptr<Portal>> FindPortal(std::string_view name) = 0;
  virtual void ClosePortal(std::string_view name) = 0;
  // A portal with no name for a statement of a simple query. `is_alone` if that has no other.
  virtual Result<std::shared_ptr<Portal>> BindSimple(std::shared_ptr<const Parsed> statement,
                                                     bool is_alone) = 0;

  // Begins or resumes the portal, for Advance() to run. `rows_max` is 0 for all its rows.
  virtual Result<void> Execute(std::shared_ptr<Portal> portal, std::uint64_t rows_max) = 0;
  // Begins the commit of an implicit transaction, if there is one, for Advance() to run.
  virtual void Sync() = 0;
  // Does a few milliseconds of work. It never blocks on another session or on a commit.
  virtual Result<Progress> Advance() = 0;
  // Rows for the columns of the COPY, and the number of the line that each ends on.
  virtual void Supply(std::vector<Row> rows, std::vector<std::uint64_t> lines, bool is_last) = 0;
  // Rolls back an implicit transaction, and marks any other as failed.
  virtual void Abort() = 0;

  // Makes the running statement fail soon, if there is one. For any thread.
  virtual void Cancel() = 0;
};

class Portal {
 public:
  virtual ~Portal() = default;
  [[nodiscard]] virtual const Description& description() const = 0;
  // For each column, whether it is sent in binary.
  [[nodiscard]] virtual const std::vector<bool>& binary() const = 0;
  // The text that the position of an error counts in.
  [[nodiscard]] virtual std::string_view source() const = 0;
  // Null unless it is a COPY. Its description then has no columns.
  [[nodiscard]] virtual const Copy* copy() const = 0;
};

}  // namespace winnow::pg
