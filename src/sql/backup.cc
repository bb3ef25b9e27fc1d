#include "sql/backup.h"

#include "access/paths.h"
#include "base/text.h"

namespace winnow::sql {

std::vector<ResultColumn> BackupColumns() {
  std::vector<ResultColumn> columns = {{"Path", Type::kString}};
  for (const char* name : {"Files", "Bytes", "Copied_files", "Copied_bytes"}) {
    columns.push_back({name, Type::kInt});
  }
  return columns;
}

Result<std::string> BindBackup(const Context& context, const Backup& backup) {
  return ResolvePath(backup.folder, {"backup_dir", context.engine.options.backup_dir},
                     context.handle.identity());
}

Result<Listing> RunBackup(SqlEngine::State& engine, const std::string& folder,
                          const StopSignal& stop) {
  const Result<BackupSummary> made = engine.store.BackUp(folder, stop);
  if (const auto& report = engine.store.runtime().report) {
    report(!made, made ? fmt::format("backed up to {}: copied {} of {}", folder,
                                     ByteSize(made->copied_bytes), ByteSize(made->bytes))
                       : made.error().message);
  }
  if (!made) return Fail(made.error());
  engine.backed_up_at = made->unix_milliseconds;
  Row row = {Value::String(folder)};
  for (const std::uint64_t count :
       {made->files, made->bytes, made->copied_files, made->copied_bytes}) {
    row.push_back(Value::Int(static_cast<std::int64_t>(count)));
  }
  return Listing{BackupColumns(), {std::move(row)}};
}

}  // namespace winnow::sql
