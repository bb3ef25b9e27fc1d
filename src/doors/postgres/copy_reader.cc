#include "doors/postgres/copy_reader.h"

#include <algorithm>

#include "base/text.h"
#include "doors/postgres/row_encoder.h"
#include "doors/postgres/wire.h"
#include "sql/postgres/types/codec.h"
#include "sql/postgres/types/errors.h"

namespace winnow::postgres {
namespace {

constexpr std::size_t kBatchBytesMax = std::size_t{1} << 20;
constexpr std::size_t kExcerptBytesMax = 100;

std::string Excerpt(std::string_view text) { return Abridged(text, kExcerptBytesMax); }

}  // namespace

CopyReader::CopyReader(const pg::Copy& copy, pg::Session& session, std::size_t row_bytes_max)
    : copy_(copy),
      session_(session),
      row_bytes_max_(row_bytes_max),
      splitter_(copy.format),
      held_(session.memory(), MemoryUse::kQueries),
      wants_header_(copy.format.kind == pg::CopyFormat::Kind::kBinary ||
                    copy.format.header != pg::CopyFormat::Header::kNone) {}

std::string CopyReader::Place() const {
  return fmt::format("COPY {}, line {}", copy_.table, line_);
}

Failure CopyReader::AtLine(Error error) const { return pg::InContext(Place(), std::move(error)); }

Result<void> CopyReader::Add(std::string_view data) {
  data_.erase(0, std::exchange(used_, 0));
  if (data_.size() > row_bytes_max_) {
    return pg::Raise("54000", "the row is over max_packet_size, which is {}",
                     Counted(row_bytes_max_, "byte"));
  }
  if (const std::size_t size = data_.size() + data.size(); size > held_.bytes()) {
    WINNOW_TRY(held_.Resize(size, "the data of COPY"));
  }
  data_ += data;
  return {};
}

Result<bool> CopyReader::Supply() {
  const bool is_binary = copy_.format.kind == pg::CopyFormat::Kind::kBinary;
  bool is_last = false;
  while (!fault_ && !is_last && batch_bytes_ < kBatchBytesMax) {
    Result<bool> has_read = !is_binary      ? ReadLine()
                            : wants_header_ ? ReadBinaryHeader()
                                            : ReadBinaryRow();
    if (!has_read) {
      fault_ = AtLine(std::move(has_read.error())).value();
    } else if (!*has_read) {
      if (!has_ended_) return false;
      is_last = true;
    }
  }
  if (fault_ && rows_.empty()) return Fail(*fault_);
  batch_bytes_ = 0;
  session_.Supply(std::exchange(rows_, {}), std::exchange(lines_, {}), is_last);
  return true;
}

void CopyReader::Keep(Row row, std::size_t bytes) {
  batch_bytes_ += bytes + sizeof(Row) + row.size() * sizeof(Value);
  rows_.push_back(std::move(row));
  lines_.push_back(line_);
}

Result<bool> CopyReader::ReadLine() {
  if (has_end_marker_) used_ = data_.size();
  WINNOW_ASSIGN(const std::optional<LineSplitter::Line> found,
                splitter_.FindLine(pending(), has_ended_));
  if (!found) return false;
  const std::string_view line = found->text;
  used_ += found->bytes;
  if (line == "\\.") {
    has_end_marker_ = true;
    return true;
  }
  if (copy_.format.kind == pg::CopyFormat::Kind::kCsv) line_ += std::ranges::count(line, '\n');
  WINNOW_TRY(pg::CheckText(line));
  if (Result<void> added = AddLine(line, std::exchange(wants_header_, false)); !added) {
    return pg::InContext(fmt::format("{}: \"{}\"", Place(), Excerpt(line)),
                         std::move(added.error()));
  }
  ++line_;
  return true;
}

Result<void> CopyReader::AddLine(std::string_view line, bool is_header) {
  if (is_header && copy_.format.header != pg::CopyFormat::Header::kMatch) return {};
  const std::size_t width = copy_.columns.size();
  WINNOW_ASSIGN(const std::span<const LineSplitter::Field> fields,
                splitter_.Split(line, width + 1));
  if (is_header) return MatchHeader(fields);
  if (fields.size() > width && (width > 0 || !line.empty())) {
    return pg::Raise("22P04", "extra data after last expected column");
  }
  Row row(width);
  for (std::size_t i = 0; i < width; ++i) {
    const pg::OutputColumn& column = copy_.columns[i];
    if (i == fields.size())
      return pg::Raise("22P04", "missing data for column \"{}\"", column.name);
    const LineSplitter::Field field = fields[i];
    if (!field) continue;
    Result<Value> value = pg::FromText(column.type, *field, session_.environment());
    if (!value) {
      return pg::InContext(
          fmt::format("{}, column {}: \"{}\"", Place(), column.name, Excerpt(*field)),
          std::move(value.error()));
    }
    row[i] = std::move(*value);
  }
  Keep(std::move(row), line.size());
  return {};
}

Result<void> CopyReader::MatchHeader(std::span<const LineSplitter::Field> names) const {
  if (names.size() != copy_.columns.size()) {
    return pg::Raise("22P04", "wrong number of fields in header line: expected {}",
                     copy_.columns.size());
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == copy_.columns[i].name) continue;
    return pg::Raise("22P04",
                     R"(column name mismatch in header line field {}: got "{}", expected "{}")",
                     i + 1, Excerpt(names[i].value_or(copy_.format.null)), copy_.columns[i].name);
  }
  return {};
}

Result<bool> CopyReader::Incomplete() const {
  if (has_ended_) return pg::Raise("22P04", "unexpected EOF in COPY data");
  return false;
}

Result<bool> CopyReader::ReadBinaryHeader() {
  FieldReader fields(pending());
  if (fields.Take(kCopySignature.size()) != kCopySignature && (fields.ok() || has_ended_)) {
    return pg::Raise("22P04", "COPY file signature not recognized");
  }
  if (fields.Int32() >> 16 != 0) {
    return pg::Raise("22P04", "unrecognized critical flags in COPY file header");
  }
  const std::int32_t extension_bytes = fields.Int32();
  if (extension_bytes < 0) return pg::Raise("22P04", "invalid COPY file header (missing length)");
  fields.Take(extension_bytes);
  if (!fields.ok()) return Incomplete();
  used_ = data_.size() - fields.rest().size();
  wants_header_ = false;
  return true;
}

Result<bool> CopyReader::ReadBinaryRow() {
  if (pending().empty()) return false;
  if (has_end_marker_) return pg::Raise("22P04", "received copy data after EOF marker");
  FieldReader fields(pending());
  const auto count = static_cast<std::int16_t>(fields.Count());
  if (!fields.ok()) return Incomplete();
  if (count == -1) {
    has_end_marker_ = true;
    used_ += 2;
    return true;
  }
  if (count != std::ssize(copy_.columns)) {
    return pg::Raise("22P04", "row field count is {}, expected {}", count, copy_.columns.size());
  }
  const auto in_column = [this](const pg::OutputColumn& column, Error error) {
    return pg::InContext(fmt::format("{}, column {}", Place(), column.name), std::move(error));
  };
  FieldReader ahead = fields;  // Nothing is decoded until the whole row is here.
  for (const pg::OutputColumn& column : copy_.columns) {
    const std::int32_t length = ahead.Int32();
    if (length < -1) return in_column(column, pg::Raise("22P04", "invalid field size").value());
    ahead.Take(std::max(length, 0));
  }
  if (!ahead.ok()) return Incomplete();
  Row row(copy_.columns.size());
  for (std::size_t i = 0; i < row.size(); ++i) {
    const std::int32_t length = fields.Int32();
    if (length == -1) continue;
    const pg::OutputColumn& column = copy_.columns[i];
    Result<Value> value = pg::FromBinary(column.type, fields.Take(length), session_.environment());
    if (!value) return in_column(column, std::move(value.error()));
    row[i] = std::move(*value);
  }
  const std::size_t bytes = pending().size() - fields.rest().size();
  Keep(std::move(row), bytes);
  used_ += bytes;
  ++line_;
  return true;
}

}  // namespace winnow::postgres
