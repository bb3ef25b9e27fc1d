#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <filesystem>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/progress_bar.h"
#include "cli/query_batch.h"
#include "cli/truth.h"
#include "vector/dispatch.h"

namespace winnow {
namespace {

constexpr std::string_view kTable = "fashion";
constexpr std::size_t kQueries = 1000;
// One pass over the queries is too short to time.
constexpr double kTimedSecondsMin = 0.5;

std::string Rate(std::size_t queries, double seconds) {
  return WithCommas(std::llround(static_cast<double>(queries) / seconds));
}

// A folder that was kept from an earlier demo has the photos already.
Result<void> ImportOnce(const ImportCommand& import) {
  if (Result<Database> database = Database::Open(import.data_dir, {.read_only = true})) {
    if (database->NewSearcher(kTable)) return PrintLine("'{}' was imported earlier", kTable);
  }
  return import.Run();
}

Result<void> Search(const std::string& folder, const Queries& queries) {
  WINNOW_ASSIGN(Database database, Database::Open(folder, {.read_only = true}));
  ThreadPool one_thread(1);
  WINNOW_ASSIGN(QueryRunner runner, QueryRunner::Make(database, kTable, one_thread));

  ProgressBar bar;
  Truth truth;
  const auto remember = [&](std::size_t first, std::span<const Answer> answers) -> Result<void> {
    for (const Answer& answer : answers) truth.Add(answer);
    bar.Show("exact search", first + answers.size(), queries.count());
    return {};
  };
  SearchOptions exact;
  exact.exact = true;
  WINNOW_ASSIGN(const double exact_seconds, runner.Run(queries, exact, remember));

  const auto grade = [&](std::size_t first, std::span<const Answer> answers) -> Result<void> {
    truth.Grade(first, answers);
    return {};
  };
  double seconds = 0;
  std::size_t searched = 0;
  for (; seconds < kTimedSecondsMin; searched += queries.count()) {
    WINNOW_ASSIGN(const double pass, runner.Run(queries, {}, grade));
    seconds += pass;
  }
  bar.Erase();

  const TableInfo table = runner.table();
  return PrintLine(
      "searched {} for their {} nearest, one at a time on one thread ({})\n\n"
      "  recall against exact search  {:.4f}\n"
      "  queries a second             {}  (exact search: {})\n"
      "  index size                   {}, {:.1f}% of the raw data's {}\n"
      "  codes                        {}",
      Counted(queries.count(), "held-out photo"), exact.k, BestKernels().name, truth.recall(),
      Rate(searched, seconds), Rate(queries.count(), exact_seconds), ByteSize(table.index_bytes),
      100 * static_cast<double>(table.index_bytes) / static_cast<double>(table.raw_bytes),
      ByteSize(table.raw_bytes), table.codes);
}

Result<void> RunIn(const std::string& folder, const DemoCommand& demo) {
  const auto photos = [&](std::string_view part) {
    return VectorFile{fmt::format("{}/{}-images-idx3-ubyte.gz", demo.photos_dir, part), {}};
  };
  Result<std::unique_ptr<VectorSource>> held_out = photos("t10k").Open();
  if (!held_out) {
    return FailWithin(held_out.error(), "the demo needs Debian's dataset-fashion-mnist");
  }
  WINNOW_ASSIGN(const Queries queries, Queries::Read(**held_out, kQueries));
  WINNOW_TRY(PrintLine("Fashion-MNIST (Zalando Research): product photos of 28 x 28 pixels"));
  WINNOW_TRY(ImportOnce({.data_dir = folder,
                         .table = std::string(kTable),
                         .file = photos("train"),
                         .index = {},
                         .threads = demo.threads}));
  return Search(folder, queries);
}

}  // namespace

Result<void> DemoCommand::Run() const {
  if (data_dir) return RunIn(*data_dir, *this);
  std::error_code error;
  std::string folder = std::filesystem::temp_directory_path(error) / "winnow-demo-XXXXXX";
  if (!error && ::mkdtemp(folder.data()) == nullptr) error.assign(errno, std::generic_category());
  if (error) {
    return Fail(ErrorCode::kSystem, "cannot make a temporary folder: {}; name one with --data-dir",
                error.message());
  }
  Result<void> shown = RunIn(folder, *this);
  std::filesystem::remove_all(folder, error);
  return shown;
}

}  // namespace winnow
