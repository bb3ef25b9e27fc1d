#pragma once

#include <string>
#include <string_view>

#include "sql/postgres/session.h"

namespace winnow::postgres {

// What binary COPY data starts with, before its flags and the length of its extension.
inline constexpr std::string_view kCopySignature{"PGCOPY\n\xff\r\n\0", 11};

// Writes a portal's rows: as DataRow messages, or as the data of its COPY.
class RowEncoder {
 public:
  // Both must outlive it.
  RowEncoder(const pg::Portal& portal, const pg::Environment& environment)
      : portal_(portal), environment_(environment) {}

  // One message, or nothing if it fails.
  Result<void> Add(const RowBatch& batch, std::size_t row, std::string& out);
  // Of a COPY: what comes before and after its rows.
  void BeginCopy(std::string& out);
  void EndCopy(std::string& out);

 private:
  Result<void> AppendFields(std::span<const pg::OutputColumn> columns, const RowBatch& batch,
                            std::size_t row, std::string& out) const;
  void AppendLine(const RowBatch& batch, std::size_t row, std::string& out);
  void AppendCell(std::string_view text, bool must_quote, std::string& out) const;
  void AppendSignatureOnce(std::string& out);

  const pg::Portal& portal_;
  const pg::Environment& environment_;
  bool has_signature_ = false;
  std::string cell_;
};

}  // namespace winnow::postgres
