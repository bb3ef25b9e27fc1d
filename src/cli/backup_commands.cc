// backup, restore and check.
#include <fmt/chrono.h>

#include <filesystem>

#include "access/users_file.h"
#include "base/text.h"
#include "check/check.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/own_folder.h"
#include "cli/sql_link.h"
#include "expr/parse.h"
#include "server/server.h"
#include "sql/words.h"

namespace winnow {
namespace {

// The one row of BACKUP.
struct SummaryRows final : TextRows {
  Result<void> Start(std::vector<Column> /*columns*/) override { return {}; }
  Result<void> Add(std::span<const Cell> row) override {
    std::size_t place = 0;
    for (std::uint64_t* count :
         {&summary.files, &summary.bytes, &summary.copied_files, &summary.copied_bytes}) {
      WINNOW_ASSIGN(*count, ParseInteger(++place < row.size() ? row[place].value_or("") : ""));
    }
    return {};
  }

  BackupSummary summary;
};

Result<BackupSummary> BackUpThrough(mysql::Client& server, const std::string& destination) {
  std::error_code error;
  const std::string path = std::filesystem::absolute(destination, error);
  if (error)
    return Fail(ErrorCode::kInvalidInput, "cannot find '{}': {}", destination, error.message());
  SummaryRows rows;
  WINNOW_TRY(server.Query("BACKUP TO " + sql::QuoteString(path), rows));
  return rows.summary;
}

Result<BackupSummary> BackUpFolder(const std::string& data_dir, const std::string& destination) {
  const auto server = mysql::Client::Connect(LocalSocketPath(data_dir));
  if (server) return BackUpThrough(**server, destination);
  SystemRuntime system;
  const auto store = Store::Open(system.get(), data_dir, {.read_only = true});
  if (store) return (*store)->BackUp(destination, StopSignal());
  const bool is_served =
      store.error().code == ErrorCode::kInUse && server.error().code != ErrorCode::kNotFound;
  return Fail(is_served ? server.error() : store.error());
}

// A running server's backup is as after a crash, where a log that is later cut passes for whole.
Result<void> StopCleanly(const std::string& data_dir) {
  OwnFolder folder;
  WINNOW_TRY(folder.Open(data_dir, {.merges = false}));
  return folder.Close();
}

Result<void> Report(const std::string& folder, const check::Findings& findings) {
  for (const std::string& note : findings.notes) WINNOW_TRY(PrintLine("note: {}", Printable(note)));
  for (const std::string& fault : findings.faults) WINNOW_TRY(PrintLine("{}", Printable(fault)));
  if (!findings.faults.empty()) {
    return Fail(ErrorCode::kDamaged, "{} has {}; {}", folder,
                Counted(findings.faults.size(), "fault"),
                findings.is_backup ? "remove the files that are named, and back up again"
                                   : "restore a backup to a new folder");
  }
  const std::string rows = findings.is_backup ? ""
                                              : fmt::format(", and the indexes of {} in {}",
                                                            Counted(findings.rows, "row"),
                                                            Counted(findings.tables, "table"));
  return PrintLine("{} is sound: checked {} of {}{}", folder, Counted(findings.files, "file"),
                   ByteSize(findings.bytes), rows);
}

}  // namespace

Result<void> BackupCommand::Run() const {
  if (destination.empty()) return Fail(ErrorCode::kInvalidInput, "the backup's folder has no name");
  WINNOW_ASSIGN(const BackupSummary made, BackUpFolder(data_dir, destination));
  return PrintLine("backed up {} to {}: {} of {}, of which {} of {} had to be copied", data_dir,
                   destination, Counted(made.files, "file"), ByteSize(made.bytes),
                   WithCommas(made.copied_files), ByteSize(made.copied_bytes));
}

Result<void> RestoreCommand::Run() const {
  if (data_dir.empty()) return Fail(ErrorCode::kInvalidInput, "the data folder's name is empty");
  WINNOW_ASSIGN(const BackupSummary restored, Restore(*NewPosixFileSystem(), backup, data_dir));
  WINNOW_TRY(StopCleanly(data_dir));
  WINNOW_TRY(PrintLine("restored {} as of {:%Y-%m-%d %H:%M:%S} UTC", data_dir,
                       fmt::gmtime(restored.unix_milliseconds / 1000)));
  return CheckCommand{data_dir, threads}.Run();
}

Result<void> CheckCommand::Run() const {
  WINNOW_ASSIGN(const std::size_t count, ResolveThreads(threads));
  SystemRuntime system;
  Result<check::Findings> findings = check::CheckFolder(system.get(), data_dir, count);
  if (!findings && findings.error().code == ErrorCode::kInUse &&
      UnixClient::Connect(LocalSocketPath(data_dir))) {
    return Fail(ErrorCode::kInUse,
                "{} is in use by a server; stop that first, or back it up and restore the backup, "
                "which checks it",
                data_dir);
  }
  if (!findings) return Fail(findings.error());
  // Only their owner may read them, and others may still check the data.
  if (const Result<UserList> users = ReadUsers(data_dir); !users) {
    (users.error().code == ErrorCode::kSystem ? findings->notes : findings->faults)
        .push_back(users.error().message);
  }
  return Report(data_dir, *findings);
}

}  // namespace winnow
