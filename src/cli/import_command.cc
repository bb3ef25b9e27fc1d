#include <filesystem>

#include "base/stopwatch.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/own_folder.h"
#include "cli/progress_bar.h"
#include "table/vector_index.h"
#include "transfer/formats.h"

namespace winnow {
namespace {

Result<void> PrintSummary(const ImportedRows& rows, std::size_t dimension, std::string_view table,
                          double seconds) {
  const std::string done =
      fmt::format("imported {} of {} into '{}' in {:.1f} s", Counted(rows.count, "vector"),
                  Counted(dimension, "dimension"), table, seconds);
  if (rows.count == 0) return PrintLine("{}", done);
  return PrintLine("{}, as ids {} to {}\nindexed as {}: {} for {} of vectors", done, rows.first_id,
                   rows.first_id + static_cast<std::int64_t>(rows.count) - 1, rows.codes,
                   ByteSize(rows.index_bytes), ByteSize(rows.count * dimension * sizeof(float)));
}

// The rows are in. A failure now would have a script import them again.
void TellOfSuccess(const Result<void>& shown) {
  if (!shown) Complain(fmt::format("the import succeeded, but {}", shown.error().message));
}

Result<void> ImportVectors(const ImportCommand& command, transfer::InputStream input,
                           transfer::Format format) {
  const Stopwatch watch;
  const transfer::ImportRequest& request = command.request;
  if (request.text != transfer::TextOptions() || !request.types.empty() || request.vectors_path ||
      command.is_dry_run) {
    return Fail(ErrorCode::kInvalidInput,
                "{} holds only vectors, so the options for rows do not apply to it", input.name());
  }
  IndexOptions index = request.index;
  WINNOW_ASSIGN(const auto source, request.OpenVectorsOf(std::move(input), format, index));
  WINNOW_TRY(ResolveVectorIndex(std::nullopt, source->dimension(), index));
  WINNOW_ASSIGN(const std::size_t threads, ResolveThreads(command.threads));
  ThreadPool pool(threads);
  OwnFolder folder(command.memory_bytes);
  WINNOW_TRY(folder.Open(command.data_dir, {.merges = false}));
  const Table existing = transfer::FindUsersTable(folder.store(), request.table);
  ProgressBar bar;
  WINNOW_ASSIGN(const ImportedRows rows,
                folder.store().Import(existing ? existing->name : request.table, *source, index,
                                      pool, bar.Callback()));
  bar.Erase();
  TellOfSuccess(folder.Close());
  TellOfSuccess(PrintSummary(rows, source->dimension(), request.table, watch.seconds()));
  return {};
}

Result<void> PrintReport(std::string heading, const transfer::RowImport& import) {
  for (const std::string& line : import.Report()) heading += '\n' + Printable(line);
  return PrintLine("{}", heading);
}

Result<void> ImportText(const ImportCommand& command, transfer::InputStream input,
                        std::optional<transfer::Format> format) {
  const Stopwatch watch;
  const std::string& name = command.request.table;
  WINNOW_ASSIGN(transfer::RowImport import,
                transfer::RowImport::Open(command.request, std::move(input), format));
  WINNOW_ASSIGN(const std::size_t threads, ResolveThreads(command.threads));
  std::error_code missing;
  const bool is_new = !std::filesystem::exists(command.data_dir + "/MANIFEST", missing);
  if (is_new) WINNOW_TRY(import.Plan(nullptr));
  OwnFolder folder(command.memory_bytes);
  if (!is_new || !command.is_dry_run)
    WINNOW_TRY(folder.Open(command.data_dir, {.read_only = command.is_dry_run, .merges = false}));
  if (command.is_dry_run) {
    WINNOW_TRY(import.Rehearse(is_new ? nullptr : transfer::FindUsersTable(folder.store(), name)));
    return PrintReport(fmt::format("the file's start fits table '{}'; nothing was imported", name),
                       import);
  }
  ThreadPool pool(threads);
  ProgressBar bar;
  WINNOW_ASSIGN(const std::uint64_t rows, import.Run(folder.store(), pool, bar.Callback()));
  bar.Erase();
  TellOfSuccess(folder.Close());
  TellOfSuccess(PrintReport(
      fmt::format("imported {} into '{}' in {:.1f} s", Counted(rows, "row"), name, watch.seconds()),
      import));
  return {};
}

}  // namespace

// The file's start is read first, so that a mistyped name or option leaves no new folder behind.
Result<void> ImportCommand::Run() const {
  if (data_dir.empty()) return Fail(ErrorCode::kInvalidInput, "the data folder's name is empty");
  WINNOW_ASSIGN(transfer::InputStream input, transfer::InputStream::Open(request.path));
  std::optional<transfer::Format> format = request.format;
  if (!format) {
    WINNOW_ASSIGN(format, transfer::FormatOf(input, request.text.encoding.has_value()));
  }
  if (format && !transfer::HoldsRows(*format))
    return ImportVectors(*this, std::move(input), *format);
  return ImportText(*this, std::move(input), format);
}

}  // namespace winnow
