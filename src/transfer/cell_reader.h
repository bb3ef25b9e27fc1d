// From cells to the values of a column.
#pragma once

#include "expr/batch.h"
#include "table/schema.h"
#include "transfer/records.h"
#include "transfer/spellings.h"

namespace winnow::transfer {

// Empty for a NULL. It lies in the cell or in `scratch`.
std::string_view TextOf(const Cell& cell, std::string& scratch);
// NumPy prints [1. 2.], and PostgreSQL {1,2}: both as [1.,2.].
std::string WithCommasInList(std::string_view text);

// Whether a set holds it as it is.
bool IsAscendingList(std::string_view text);

// An error about one cell, which says where that is.
Failure AtCell(const Error& error, std::string_view file, std::uint64_t line,
               std::string_view column);

struct CellReader {
  std::size_t field;  // In the file.
  Column column;
  Conventions conventions;
  bool has_dates = false;  // In a column of numbers they are then Unix seconds.
  // If so, a value that its type would change is an error, whose Diagnosis has the column, and in
  // `hint` a type that would hold the value too, if there is one.
  bool is_guessed = false;
  bool takes_codes = false;  // Whether 007 may be stored as 7.

  // The values pass CheckValue(), and their bytes are the batch's own.
  Result<void> Read(const Records& records, std::string_view file, Batch& into) const;
};

}  // namespace winnow::transfer
