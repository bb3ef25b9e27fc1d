// What statements give, and how they take turns.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/executor.h"
#include "expr/batch.h"
#include "sql/postgres/types/type.h"
#include "table/schema.h"

namespace winnow::pg {

struct OutputColumn {
  std::string name;
  SqlType type;
  // If it is a table's column as it is stored.
  Oid table = 0;
  std::int16_t number = 0;

  friend bool operator==(const OutputColumn&, const OutputColumn&) = default;
};

struct Notice {
  std::string_view severity;  // "NOTICE" or "WARNING".
  Error what;
};

// A running statement. One thread at a time may use it, and between calls it holds no mutex.
class Job {
 public:
  // What it needs next.
  enum class Need : std::uint8_t {
    kTurn,     // Another call of Advance().
    kWrite,    // A call of Write() under Transaction::Run(), and then another of Advance().
    kWait,     // A call of Wait(), and another of Advance() once that is done.
    kRows,     // Of COPY FROM: a call of Supply(), and then another of Advance().
    kNothing,  // It has ended.
  };

  virtual ~Job() = default;

  // Does a few milliseconds of work, though a subquery runs to its end, and gives the rows that
  // this completes, which may be none. Each column's batch has the type that HeldAs() gives. They
  // are valid until the next call.
  virtual Result<Need> Advance(RowBatch& rows) = 0;
  // If it meets a lock, its writes are undone and it is called again.
  virtual Result<void> Write() { return {}; }
  virtual void Wait(const Done& done) { done({}); }
  // See Session::Supply.
  virtual void Supply(std::vector<Row>&& /*rows*/, std::vector<std::uint64_t>&& /*lines*/,
                      bool /*is_last*/) {}
  // The rows that it has inserted, updated or deleted.
  [[nodiscard]] virtual std::uint64_t rows_written() const { return 0; }
};

}  // namespace winnow::pg
