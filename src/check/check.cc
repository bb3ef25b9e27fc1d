#include "check/check.h"

#include "check/parts.h"
#include "store/backup_folder.h"
#include "store/keeper_access.h"

namespace winnow::check {
namespace {

// A key is unique within a segment by its order, so this is about the parts together.
Result<void> CheckKeysAcrossParts(const TableView& table) {
  ReadStream reads(table.reading());
  return ForEachLiveRow(
      table, {table.schema().key}, [&](RowAddress address, const Row& row) -> Result<void> {
        const std::uint64_t hash = Hash(row[0]);
        for (std::uint32_t part = 0; part < table.parts.size(); ++part) {
          WINNOW_ASSIGN(const std::optional<std::uint32_t> found,
                        table.parts[part].FindKey(row[0], hash, reads));
          if (found == (part == address.part ? std::optional(address.row) : std::nullopt)) continue;
          return Disagrees(table, row[0],
                           part == address.part ? "is not found by its key" : "is there twice");
        }
        return {};
      });
}

Result<void> CheckTable(const TableView& table, ThreadPool& pool, Findings& findings) {
  for (const PartView& part : table.parts) {
    if (part.segment() == nullptr) continue;
    WINNOW_TRY(findings.Take(CheckAttributes(*part.segment(), table.schema())));
    WINNOW_TRY(findings.Take(CheckWords(*part.segment(), table.schema())));
    for (const SegmentVectors& vectors : part.segment()->vectors) {
      WINNOW_TRY(findings.Take(CheckVectors(vectors, table.schema().background_reading(), pool)));
    }
  }
  if (table.schema().keeper != Keeper::kSql) {
    ++findings.tables;
    findings.rows += table.live_rows();
  }
  return findings.Take(CheckKeysAcrossParts(table));
}

Result<void> CheckContents(const Runtime& runtime, const std::string& folder, std::size_t threads,
                           Findings& findings) {
  WINNOW_ASSIGN(const auto store, Store::Open(runtime, folder, {.read_only = true}));
  const Snapshot snapshot = store->Keep().Published();
  ThreadPool pool(threads);
  for (const auto& [id, table] : snapshot.catalog->tables()) {
    WINNOW_TRY(CheckTable(ViewOf(table, snapshot.at), pool, findings));
  }
  WINNOW_TRY(CheckKeyspace(*store, findings));
  return CheckUniqueIndexes(*store, findings);
}

}  // namespace

Result<void> Findings::Take(Result<void> outcome) {
  if (outcome) return {};
  const ErrorCode code = outcome.error().code;
  // A file that is missing or cannot be read is damaged too.
  if (code != ErrorCode::kDamaged && code != ErrorCode::kNotFound && code != ErrorCode::kSystem)
    return outcome;
  if (std::ranges::count(faults, outcome.error().message) == 0)
    faults.push_back(outcome.error().message);
  return {};
}

Result<Findings> CheckFolder(const Runtime& runtime, const std::string& folder,
                             std::size_t threads) {
  Findings findings;
  WINNOW_ASSIGN(const std::vector<std::string> names, runtime.files.List(folder));
  findings.is_backup = std::ranges::count(names, kBackupListName) != 0;
  if (findings.is_backup) {
    WINNOW_TRY(CheckBackupFiles(runtime.files, folder, findings));
    return findings;
  }
  // It has the folder's lock until the end.
  Folder opened(runtime.files, folder, nullptr);
  WINNOW_TRY(CheckFiles(opened, findings));
  if (findings.faults.empty())
    WINNOW_TRY(findings.Take(CheckContents(runtime, folder, threads, findings)));
  return findings;
}

}  // namespace winnow::check
