// Importing into a table that was made in PostgreSQL's dialect. It is a COPY, so the table's types,
// defaults and constraints all hold.
#pragma once

#include "transfer/file_chunks.h"
#include "transfer/import.h"

namespace winnow::transfer {

struct DeclaredImport {
  RecordFile& file;
  std::span<const Field> fields;
  const ImportRequest& request;
  JoinedVectors* vectors;  // May be null.
};

Result<std::uint64_t> ImportDeclared(Store& store, const Table& table,
                                     const DeclaredImport& import);

}  // namespace winnow::transfer
