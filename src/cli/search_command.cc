#include <algorithm>
#include <cmath>
#include <filesystem>
#include <iterator>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/progress_bar.h"
#include "cli/query_batch.h"
#include "cli/truth.h"
#include "query/knn.h"

namespace winnow {
namespace {

bool IsSameFile(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code missing;
  return std::filesystem::equivalent(a, b, missing);
}

Result<Output> CreateOut(const std::string& path, const SearchCommand& command) {
  if (path == "-") {
    return Fail(ErrorCode::kInvalidInput, "--out needs a file; without it, rows are printed");
  }
  if (IsSameFile(path, command.queries.path) || IsSameFile(path, command.truth.value_or(""))) {
    return Fail(ErrorCode::kInvalidInput, "--out would overwrite {}, which is an input", path);
  }
  std::error_code missing;
  const auto place = std::filesystem::weakly_canonical(std::filesystem::absolute(path), missing);
  if (IsSameFile(place.parent_path(), command.data_dir) && place.extension() != ".ivecs") {
    return Fail(ErrorCode::kInvalidInput, "--out {} is in the data folder, so must end in .ivecs",
                path);
  }
  return Output::Create(path);
}

Result<Queries> ReadQueries(const transfer::VectorFile& file, std::string_view table,
                            std::size_t dimension) {
  WINNOW_ASSIGN(const std::unique_ptr<VectorSource> source, file.Open("test"));
  if (source->dimension() != dimension) {
    return Fail(ErrorCode::kInvalidInput, "{}, row 0: its dimension is {}, and that of '{}' is {}",
                source->name(), source->dimension(), table, dimension);
  }
  return Queries::Read(*source);
}

// Distances are written so that they read back equal.
Result<void> PrintRows(std::size_t first, std::span<const Answer> answers) {
  std::string text = first == 0 ? "query\tid\tdistance\n" : "";
  for (std::size_t i = 0; i < answers.size(); ++i) {
    for (const auto& [id, distance] : answers[i]) {
      fmt::format_to(std::back_inserter(text), "{}\t{}\t{}\n", first + i, id, distance);
    }
  }
  return Output::Standard().Write(AsBytes(text));
}

}  // namespace

Result<void> SearchCommand::Run() const {
  WINNOW_TRY(CheckSearchOptions(options));
  WINNOW_ASSIGN(const std::size_t thread_count, ResolveThreads(threads));
  WINNOW_ASSIGN(Database database, Database::Open(data_dir, {.read_only = true}));
  ThreadPool pool(thread_count);
  WINNOW_ASSIGN(QueryRunner runner, QueryRunner::Make(database, table, pool));
  const TableInfo info = runner.table();
  WINNOW_ASSIGN(const Queries batch, ReadQueries(queries, table, info.dimension));

  std::optional<Truth> graded;
  if (truth) {
    const std::size_t depth = std::min<std::uint64_t>(options.k, info.rows);
    WINNOW_ASSIGN(graded, Truth::Read(*truth, batch.count(), depth, info.rows));
  }
  std::optional<Output> ids;
  if (out) {
    WINNOW_ASSIGN(ids, CreateOut(*out, *this));
  }

  ProgressBar bar;
  const auto take = [&](std::size_t first, std::span<const Answer> answers) -> Result<void> {
    if (graded) graded->Grade(first, answers);
    if (ids) {
      WINNOW_ASSIGN(const ByteWriter rows, ToIvecs(answers));
      WINNOW_TRY(ids->Write(rows.bytes()));
    } else if (!graded) {
      bar.Erase();
      WINNOW_TRY(PrintRows(first, answers));
    }
    bar.Show("searching", first + answers.size(), batch.count());
    return {};
  };
  WINNOW_ASSIGN(const double seconds, runner.Run(batch, options, take));
  bar.Erase();
  if (!ids && !graded) return {};

  const auto rate = std::llround(static_cast<double>(batch.count()) / seconds);
  WINNOW_TRY(PrintLine("searched {} in {:.3f} s on {}: {} queries a second",
                       Counted(batch.count(), "query", "queries"), seconds,
                       Counted(thread_count, "thread"), WithCommas(rate)));
  if (graded) return PrintLine("recall@{}: {:.4f}", options.k, graded->recall());
  return {};
}

}  // namespace winnow
