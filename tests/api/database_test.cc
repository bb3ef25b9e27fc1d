// The public API, on a real disk.
#include "winnow/database.h"

#include <thread>

#include "support/temporary_folder.h"
#include "support/test_table.h"

namespace winnow {
namespace {

std::vector<Neighbor> Search(Searcher& searcher, std::span<const float> query) {
  const std::span<const Neighbor> found = Must(searcher.Search(query));
  return {found.begin(), found.end()};
}

TEST(Database, ReportsProgressAndASearcherOutlivesIt) {
  const TemporaryFolder folder;
  const Vectors rows = LowRank(2500, 40, 5, 1);
  std::vector<std::string> finished;
  ImportedRows imported;
  Searcher searcher = [&] {
    Database database = Must(Database::Open(folder / "db"));
    MemorySource source(rows);
    imported = Must(
        database.Import("t", source, {}, [&](auto stage, std::uint64_t done, std::uint64_t total) {
          if (done == total) finished.emplace_back(stage);
        }));
    return Must(database.NewSearcher("t"));
  }();
  EXPECT_EQ(finished,
            (std::vector<std::string>{"reading", "choosing codes", "encoding", "linking"}));
  EXPECT_EQ(Search(searcher, rows[9])[0], (Neighbor{9, 0}));
  EXPECT_GT(searcher.work().codes_scored, 0);

  const TableInfo table = searcher.table();
  EXPECT_EQ(table.rows, 2500);
  EXPECT_EQ(table.index_bytes, imported.index_bytes);
  EXPECT_EQ(table.raw_bytes, 2500 * 40 * 4);
  EXPECT_EQ(table.index_bytes, std::filesystem::file_size(folder / "db/000002.codes") +
                                   std::filesystem::file_size(folder / "db/000003.graph"));
}

TEST(ThreadedDatabase, SearchesAgreeWhileAnImportGoesOn) {
  const TemporaryFolder folder;
  const Vectors rows = LowRank(2500, 40, 5, 1);
  Database database = Must(Database::Open(folder / "db", {.threads = 2}));
  const auto import = [&](std::string_view table) {
    MemorySource source(rows);
    Must(database.Import(table, source));
  };
  import("t");
  std::array<std::vector<Neighbor>, 3> answers;
  {
    std::vector<std::jthread> threads;
    threads.emplace_back(import, "u");
    threads.emplace_back(import, "u");
    for (std::vector<Neighbor>& all : answers) {
      threads.emplace_back([&] {
        Searcher searcher = Must(database.NewSearcher("t"));
        for (std::size_t q = 0; q < 200; ++q) {
          std::ranges::copy(Search(searcher, rows[q]), std::back_inserter(all));
        }
      });
    }
  }
  EXPECT_EQ(answers[0].size(), 2000);
  EXPECT_EQ(answers[0], answers[1]);
  EXPECT_EQ(answers[0], answers[2]);
  EXPECT_EQ(Must(database.NewSearcher("u")).table().rows, 5000);
}

}  // namespace
}  // namespace winnow
