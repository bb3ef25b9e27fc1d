// `winnow import` of CSV, TSV and JSON Lines.
#pragma once

#include "store/store.h"
#include "transfer/import_plan.h"
#include "transfer/vector_file.h"

namespace winnow::transfer {

// By its name in any case, as SQL finds it. Null if there is none.
Table FindUsersTable(const Store& store, std::string_view name);

struct ImportRequest {
  std::string table;
  std::string path;              // "-" is standard input.
  std::optional<Format> format;  // Unset: see FormatOf().
  TextOptions text;
  Types types;
  IndexOptions index;
  std::optional<std::string> vectors_path;  // Joined by row.
  std::optional<std::string> dataset;       // Of an HDF5 file. Unset: train.

  // Also takes the file's metric, unless `options` has one.
  [[nodiscard]] Result<std::unique_ptr<VectorSource>> OpenVectorsOf(InputStream input,
                                                                    std::optional<Format> known,
                                                                    IndexOptions& options) const;
};

class RowImport {
 public:
  // Reads the start of the files. `request` must outlive it.
  static Result<RowImport> Open(const ImportRequest& request, InputStream input,
                                std::optional<Format> format);

  // Works out the table. `existing` may be null.
  Result<void> Plan(const Table& existing);
  // That, and then it converts the rows at the file's start.
  Result<void> Rehearse(const Table& existing);
  // Adds all the rows or none, and gives their number.
  Result<std::uint64_t> Run(Store& store, ThreadPool& pool, const Progress& progress);

  // For the user: what was worked out, with the types of a new table.
  [[nodiscard]] std::vector<std::string> Report() const;

 private:
  RowImport(const ImportRequest& request, std::optional<Format> format)
      : request_(request),
        format_(format),
        wishes_{request.table, request.types, {}, request.index} {}

  Result<void> Start(InputStream input);
  Result<std::uint64_t> Load(Store& store, const Table& existing, ThreadPool& pool,
                             const Progress& progress);
  // Notes the type that `error` asks for, if it does and the files can be read again.
  bool Widen(const Error& error);

  const ImportRequest& request_;
  const std::optional<Format> format_;
  ImportPlan::Wishes wishes_;
  std::unique_ptr<RecordFile> file_;
  std::unique_ptr<VectorSource> vectors_;
  std::vector<Field> fields_;
  ImportPlan plan_;
};

}  // namespace winnow::transfer
