#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "doors/mysql/errors.h"
#include "doors/mysql/wire.h"
#include "sql/session.h"

namespace winnow::mysql {

struct Status {
  std::uint16_t flags = 0;
  std::size_t warnings = 0;
};

// Rows are text in reply to a query, and binary in reply to a prepared statement.
enum class RowFormat : std::uint8_t { kText, kBinary };

// Appends the server's messages to `out`, in the form that a client's capabilities ask for.
class Replies {
 public:
  Replies(std::string& out, std::uint8_t& sequence, std::uint32_t capabilities)
      : out_(out), sequence_(sequence), marks_ends_((capabilities & kDeprecateEof) == 0) {}

  MessageWriter Message() { return {out_, sequence_}; }

  void Ok(Status status, std::uint64_t affected_rows = 0, std::uint64_t last_insert_id = 0);
  void Error(ErrorNumber number, std::string_view message);
  void Error(const winnow::Error& error) { Error(NumberOf(error), error.message); }

  // A result is these: Columns(), any number of Row(), and End() or Error().
  void Columns(std::span<const ResultColumn> columns, Status status);
  void Row(RowFormat format, std::span<const ResultColumn> columns, const RowBatch& rows,
           std::size_t row);
  void End(Status status);

  void Prepared(std::uint32_t id, std::size_t parameters, std::span<const ResultColumn> columns,
                Status status);
  void FieldList(std::string_view table, std::span<const ResultColumn> columns, Status status);

 private:
  MessageWriter Definition(const ResultColumn& column, std::string_view table = {});
  void EndDefinitions(Status status);

  std::string& out_;
  std::uint8_t& sequence_;
  bool marks_ends_;
};

}  // namespace winnow::mysql
