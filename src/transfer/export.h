// `winnow export`: a table's rows at one moment, in the order of their keys.
#pragma once

#include <optional>
#include <string>

#include "store/store.h"
#include "transfer/options.h"

namespace winnow::transfer {

struct ExportRequest {
  std::string table;
  std::string path;              // "-" is standard output.
  std::optional<Format> format;  // Unset: by the name, or CSV.
  bool is_for_spreadsheet = false;
  std::optional<std::string> vectors_path;  // The vectors go there, and not among the rows.
  std::optional<std::string> column;        // Of those, if the table has several.
  std::optional<std::string> schema_path;   // For CREATE TABLE.
};

// Gives the number of rows.
Result<std::uint64_t> Export(Store& store, const ExportRequest& request);

}  // namespace winnow::transfer
