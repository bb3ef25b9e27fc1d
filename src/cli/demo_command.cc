#include <cctype>
#include <cerrno>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/demo_shop.h"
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

// Holds back Ctrl-C and SIGTERM, in this thread and those that it starts.
class Uninterrupted {
 public:
  Uninterrupted() {
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGINT);
    sigaddset(&held, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &held, &before_);
  }
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

Result<void> Search(QueryRunner& runner, const Queries& queries) {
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
      "  index size                   {}, {:.1f}% of the raw data's {}",
      Counted(queries.count(), "held-out photo"), exact.k, BestKernels().name, truth.recall(),
      Rate(searched, seconds), Rate(queries.count(), exact_seconds), ByteSize(table.index_bytes),
      100 * static_cast<double>(table.index_bytes) / static_cast<double>(table.raw_bytes),
      ByteSize(table.raw_bytes));
}

transfer::VectorFile Photos(const DemoCommand& demo, std::string_view part) {
  return {fmt::format("{}/{}-images-idx3-ubyte.gz", demo.photos_dir, part), std::nullopt};
}

Result<QueryRunner> Load(const DemoCommand& demo, const Queries& held_out,
                         const std::string& folder, ThreadPool& pool) {
  WINNOW_TRY(TourShop(folder, held_out, demo.photos_dir + "/t10k-labels-idx1-ubyte.gz"));
  ImportCommand import{folder, {}, demo.threads};
  import.request.table = kTable;
  import.request.path = Photos(demo, "train").path;
  WINNOW_TRY(ImportOnce(import));
  WINNOW_ASSIGN(Database database, Database::Open(folder, {.read_only = true}));
  return QueryRunner::Make(database, kTable, pool);
}

// An open table outlives its files, so the folder is gone before anything can interrupt the demo.
Result<QueryRunner> LoadWithoutTrace(const DemoCommand& demo, const Queries& held_out,
                                     ThreadPool& pool) {
  const Uninterrupted uninterrupted;
  std::error_code error;
  std::string folder = std::filesystem::temp_directory_path(error) / "winnow-demo-XXXXXX";
  if (!error && ::mkdtemp(folder.data()) == nullptr) error.assign(errno, std::generic_category());
  if (error) {
    return Fail(ErrorCode::kSystem, "cannot make a temporary folder: {}; name one with --data-dir",
                error.message());
  }
  Result<QueryRunner> runner = Load(demo, held_out, folder, pool);
  std::filesystem::remove_all(folder, error);
  return runner;
}

Result<void> ExplainConnecting(const std::optional<std::string>& data_dir) {
  std::error_code error;
  const std::string program = std::filesystem::proximate("/proc/self/exe", error);
  const auto for_shell = [](std::string_view word) {
    const auto is_plain = [](char c) {
      return std::isalnum(static_cast<unsigned char>(c)) != 0 || std::strchr("/._-", c) != nullptr;
    };
    if (std::ranges::all_of(word, is_plain)) return std::string(word);
    std::string quoted = "'";
    for (const char c : word)
      quoted += c == '\'' ? std::string_view("'\\''") : std::string_view(&c, 1);
    return quoted + "'";
  };
  const std::string winnow =
      for_shell(program.find('/') == std::string::npos ? "./" + program : program);
  const std::string folder = for_shell(data_dir.value_or("db"));
  return PrintLine(
      "\nTo query these tables yourself:\n\n{}"
      "  {} serve --data-dir {} &\n"
      "  mariadb -h 127.0.0.1 -P 9306\n"
      "  curl 127.0.0.1:9308/search -d '{}'",
      data_dir ? "" : fmt::format("  {} demo --data-dir db\n", winnow), winnow, folder,
      R"({"table": "products", "query": {"match": {"title": "boots"}}, "_source": ["title"]})");
}

}  // namespace

Result<void> DemoCommand::Run() const {
  const Result<std::unique_ptr<VectorSource>> held_out = Photos(*this, "t10k").Open();
  if (!held_out) {
    return FailWithin(held_out.error(), "the demo needs Debian's dataset-fashion-mnist");
  }
  WINNOW_ASSIGN(Queries queries, Queries::Read(**held_out));
  WINNOW_TRY(PrintLine("Fashion-MNIST (Zalando Research): product photos of 28 x 28 pixels"));
  ThreadPool one_thread(1);
  WINNOW_ASSIGN(QueryRunner runner, data_dir ? Load(*this, queries, *data_dir, one_thread)
                                             : LoadWithoutTrace(*this, queries, one_thread));
  queries.values.resize(std::min(kQueries, queries.count()) * queries.dimension);
  WINNOW_TRY(Search(runner, queries));
  return ExplainConnecting(data_dir);
}

}  // namespace winnow
