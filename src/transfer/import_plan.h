// Which of a file's fields goes to which column, and for a new table what those are.
#pragma once

#include <map>

#include "transfer/cell_reader.h"
#include "transfer/evidence.h"
#include "transfer/record_file.h"
#include "winnow/options.h"

namespace winnow::transfer {

// By name, as ColumnNameOf() gives it: what follows that in CREATE TABLE, or "skip".
using Types = std::map<std::string, std::string>;

struct Field {
  std::size_t number;  // In the file.
  std::string name;
  Evidence evidence;
  Conventions conventions = {};
};

// All but those that are skipped, and those with neither a name nor values.
Result<std::vector<Field>> FieldsOf(const RecordFile& file, const TextOptions& options,
                                    const Types& types);
// For a field that the table lacks.
Failure NoColumnFor(const Field& field, const RecordFile& file, std::string_view table);

struct ImportPlan {
  struct Wishes {
    std::string table;
    Types types;
    Types widened;  // Guesses that earlier tries have corrected.
    IndexOptions index;
    std::size_t joined_dimension = 0;  // Of a file of vectors that is joined by row.
  };

  // `existing` may be null.
  static Result<ImportPlan> Make(const RecordFile& file, std::span<const Field> fields,
                                 const Wishes& wishes, const Table& existing);

  Schema schema;
  std::map<std::size_t, CellReader> readers;  // By place in the schema.
  std::optional<std::size_t> joined_place;
  std::vector<std::string> report;  // Lines for the user, with the types of a new table.
};

}  // namespace winnow::transfer
