#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "base/bitset.h"
#include "io/checked_file.h"
#include "io/checked_writer.h"
#include "table/schema.h"

namespace winnow {

// The number of a batch in the log. The first is 1.
using Sequence = std::uint64_t;

// A new value for one attribute of a row, which otherwise stays where it is.
struct Patch {
  std::uint32_t row;
  Sequence sequence;
  Value value;
};

// All that had been deleted and patched in a segment at some moment. Immutable once shared.
//
// The file has one section: array of u64 words of deleted rows | u64 count of columns | for each,
// u32 column | u64 count of patches | for each, u32 row | u64 sequence | value.
struct Generation {
  static constexpr FileFormat kFormat{{'c', 'h', 'n', 'g'}, 1};

  // Fails unless it is of a segment of such a table, with that many rows.
  static Result<Generation> Read(const CheckedFile& file, const Schema& schema, std::uint32_t rows);
  Result<void> Write(CheckedWriter& file) const;

  // Sets the counts below.
  void Count();

  Bitset deleted;
  std::map<ColumnId, std::vector<Patch>> patches;  // By row: the latest, of rows not deleted.
  std::size_t deleted_count = 0;
  std::size_t patch_bytes = 0;  // In memory.
};

}  // namespace winnow
