// The syntax tree of a statement in PostgreSQL's dialect.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "sql/postgres/syntax/definition_tree.h"
#include "sql/postgres/syntax/node.h"
#include "sql/postgres/syntax/query_tree.h"

namespace winnow::pg {

// From STDIN or to STDOUT. The old syntax's options arrive as the new one's: CSV as format "csv",
// FORCE NOT NULL a as force_not_null (a).
struct CopyStatement {
  bool is_from = false;
  QualifiedName table = {};
  std::vector<Identifier> columns = {};
  // What COPY TO sends. For a table, it is the SELECT of its columns, and `table` is set too.
  std::shared_ptr<const Statement> query = {};
  std::vector<OptionSyntax> options = {};
};

struct TransactionModes {
  enum class Level : std::uint8_t {
    kReadUncommitted,
    kReadCommitted,
    kRepeatableRead,
    kSerializable,
  };
  std::optional<Level> isolation = {};
  std::optional<bool> is_read_only = {};
  std::optional<bool> is_deferrable = {};
};

struct TransactionStatement {
  enum class Kind : std::uint8_t {
    kBegin,
    kStart,     // START TRANSACTION, which has its own tag.
    kCommit,    // Also END.
    kRollback,  // Also ABORT.
    kSavepoint,
    kRelease,
    kRollbackTo,
    kSetModes,         // SET TRANSACTION.
    kSetSessionModes,  // SET SESSION CHARACTERISTICS AS TRANSACTION.
  };
  Kind kind = Kind::kBegin;
  TransactionModes modes = {};
  std::string savepoint = {};
  bool chains = false;
};

// A setting's name is in lower case, with its dots. TIME ZONE is "timezone", NAMES is
// "client_encoding", SCHEMA is "search_path", SESSION AUTHORIZATION is "session_authorization"
// and TRANSACTION ISOLATION LEVEL is "transaction_isolation".
struct SetStatement {
  std::string name = {};
  std::vector<std::string> values = {};  // Words, numbers and strings' contents. None: DEFAULT.
  bool is_local = false;
  bool is_for_role = false;  // ALTER ROLE or USER, with SET, or with RESET as DEFAULT.
};

struct ResetStatement {
  std::string name = {};  // Empty for ALL.
};

struct ShowStatement {
  std::string name = {};  // Empty for ALL.
};

struct PrepareStatement {
  std::string name = {};
  std::vector<TypeName> types = {};
  std::shared_ptr<const Statement> statement = {};  // It counts the parameters: this has none.
};

struct ExecuteStatement {
  std::string name = {};
  std::vector<Node> arguments = {};
};

struct DeallocateStatement {
  std::string name = {};  // Empty for ALL.
};

struct DeclareCursor {
  std::string name = {};
  bool is_binary = false;
  bool is_scroll = false;
  bool is_held = false;
  std::shared_ptr<const Statement> query = {};
};

struct FetchCursor {
  // NEXT is kForward 1, PRIOR kBackward 1, FIRST kAbsolute 1 and LAST kAbsolute -1.
  enum class Direction : std::uint8_t { kForward, kBackward, kAbsolute, kRelative };
  std::string name = {};
  bool is_move = false;
  Direction direction = Direction::kForward;
  std::optional<std::int64_t> count = 1;  // None for ALL. It may be negative.
};

struct CloseCursor {
  std::string name = {};  // Empty for ALL.
};

struct DiscardStatement {
  enum class Kind : std::uint8_t { kAll, kPlans, kSequences, kTemporary };
  Kind kind = Kind::kAll;
};

struct UnlistenStatement {};

struct CheckpointStatement {};

struct ExplainStatement {
  std::vector<OptionSyntax> options = {};  // EXPLAIN ANALYZE VERBOSE has "analyze" and "verbose".
  std::shared_ptr<const Statement> statement = {};
};

struct Statement {
  using Body =
      std::variant<Select, Insert, Update, Delete, CopyStatement, CreateTable, CreateTableAs,
                   CreateIndex, CreateSchema, CreateExtension, AlterExtension, DropObjects,
                   AlterTable, TruncateTables, CommentOn, Reindex, Vacuum, TransactionStatement,
                   SetStatement, ResetStatement, ShowStatement, PrepareStatement, ExecuteStatement,
                   DeallocateStatement, DeclareCursor, FetchCursor, CloseCursor, DiscardStatement,
                   UnlistenStatement, CheckpointStatement, ExplainStatement>;

  Body body = {};
  std::size_t parameters = 0;                      // The highest $n in it.
  std::shared_ptr<const std::string> source = {};  // All that was parsed with it.
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  template <class Kind>
  [[nodiscard]] const Kind* As() const {
    return std::get_if<Kind>(&body);
  }
  [[nodiscard]] std::string_view text() const {
    return std::string_view(*source).substr(begin, end - begin);
  }
};

}  // namespace winnow::pg
