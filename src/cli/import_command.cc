#include "base/stopwatch.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/progress_bar.h"
#include "winnow/database.h"

namespace winnow {

Result<void> ImportCommand::Run() const {
  const Stopwatch watch;
  // First, so that a mistyped file name leaves no new folder behind.
  WINNOW_ASSIGN(const std::unique_ptr<VectorSource> source, file.Open());
  WINNOW_ASSIGN(Database database, Database::Open(data_dir, {.threads = threads}));
  ProgressBar bar;
  WINNOW_ASSIGN(const ImportedRows rows, database.Import(table, *source, index, bar.Callback()));
  bar.Erase();
  const std::int64_t last_id = rows.first_id + static_cast<std::int64_t>(rows.count) - 1;
  return PrintLine("imported {} of {} into '{}' in {:.1f} s{}", Counted(rows.count, "vector"),
                   Counted(source->dimension(), "dimension"), table, watch.seconds(),
                   rows.count == 0 ? "" : fmt::format(", as ids {} to {}", rows.first_id, last_id));
}

}  // namespace winnow
