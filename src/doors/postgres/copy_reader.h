#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "doors/postgres/copy_lines.h"
#include "sql/postgres/session.h"

namespace winnow::postgres {

// Turns the data of a COPY FROM, which may be cut anywhere, into batches of rows for a session.
class CopyReader {
 public:
  // Both references must outlive it.
  CopyReader(const pg::Copy& copy, pg::Session& session, std::size_t row_bytes_max);

  // Only after Supply() has asked for more.
  Result<void> Add(std::string_view data);
  void End() { has_ended_ = true; }

  // Gives the session a batch, or returns false if that needs more data. The rows before a bad one
  // are supplied before it is reported, so that the first fault is the one that is named.
  Result<bool> Supply();

  // `error`, at the line that is being read.
  [[nodiscard]] Failure AtLine(Error error) const;

 private:
  // These say whether they have used any data.
  Result<bool> ReadLine();
  Result<bool> ReadBinaryHeader();
  Result<bool> ReadBinaryRow();
  Result<bool> Incomplete() const;

  Result<void> AddLine(std::string_view line, bool is_header);
  Result<void> MatchHeader(std::span<const LineSplitter::Field> names) const;
  void Keep(Row row, std::size_t bytes);
  [[nodiscard]] std::string Place() const;
  [[nodiscard]] std::string_view pending() const { return std::string_view(data_).substr(used_); }

  const pg::Copy& copy_;
  pg::Session& session_;
  const std::size_t row_bytes_max_;
  LineSplitter splitter_;

  Reservation held_;
  std::string data_;
  std::size_t used_ = 0;
  std::uint64_t line_ = 1;
  bool wants_header_;
  bool has_end_marker_ = false;
  bool has_ended_ = false;

  std::vector<Row> rows_;
  std::vector<std::uint64_t> lines_;
  std::size_t batch_bytes_ = 0;
  std::optional<Error> fault_;
};

}  // namespace winnow::postgres
