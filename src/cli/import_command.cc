#include "base/stopwatch.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/progress_bar.h"
#include "table/vector_index.h"
#include "winnow/database.h"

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

}  // namespace

Result<void> ImportCommand::Run() const {
  const Stopwatch watch;
  // First, so that a mistyped file name or option leaves no new folder behind.
  WINNOW_ASSIGN(const std::unique_ptr<VectorSource> source, file.Open());
  WINNOW_TRY(ResolveVectorIndex(std::nullopt, source->dimension(), index));
  WINNOW_ASSIGN(Database database, Database::Open(data_dir, {.threads = threads}));
  ProgressBar bar;
  WINNOW_ASSIGN(const ImportedRows rows, database.Import(table, *source, index, bar.Callback()));
  bar.Erase();
  // The rows are in. A failure now would have a script import them again.
  if (const auto shown = PrintSummary(rows, source->dimension(), table, watch.seconds()); !shown) {
    Complain(fmt::format("the import succeeded, but {}", shown.error().message));
  }
  return {};
}

}  // namespace winnow
