#include "cli/statement_splitter.h"

#include <gmock/gmock.h>

namespace winnow {
namespace {

TEST(StatementSplitter, CutsTheSameWhereverThePiecesEnd) {
  const std::string_view script =
      "\xef\xbb\xbfSELECT ';\\';''', `a;` -- no;\n, 1--1;; # none;\r\n"
      "/* ; */ SELECT 'é\\G'\\G SELECT 2/*/;*/\\g--it's\n---;\nSELECT \"3\n;\"\n";
  for (std::size_t piece = 1; piece <= script.size(); ++piece) {
    StatementSplitter splitter;
    std::vector<std::string> found;
    for (std::size_t at = 0; at < script.size(); at += piece) {
      splitter.Add(script.substr(at, piece));
      if (at + piece >= script.size()) splitter.End();
      while (const auto one = splitter.Next()) {
        found.push_back(
            fmt::format("{}:{} {} {}", one->line, one->column, one->vertical, one->text));
      }
    }
    ASSERT_THAT(found, testing::ElementsAre("1:1 false SELECT ';\\';''', `a;` -- no;\n, 1--1",
                                            "3:9 true SELECT 'é\\G'", "3:24 false SELECT 2/*/;*/",
                                            "5:1 false SELECT \"3\n;\"\n"))
        << piece;
  }
}

TEST(StatementSplitter, KnowsPostgresQuotesAndComments) {
  const std::string_view script =
      "SELECT '\\', E'\\';', $a$;$$$a$ --;\n;; /* /* ; */ ; */\r\n SELECT 1 # 2; -- end";
  for (std::size_t piece = 1; piece <= script.size(); ++piece) {
    StatementSplitter splitter(Dialect::kPostgres);
    std::vector<std::string> found;
    for (std::size_t at = 0; at < script.size(); at += piece) {
      splitter.Add(script.substr(at, piece));
      if (at + piece >= script.size()) splitter.End();
      while (const auto one = splitter.Next()) {
        found.push_back(fmt::format("{}:{} {}", one->line, one->column, one->text));
      }
    }
    ASSERT_THAT(found, testing::ElementsAre("1:1 SELECT '\\', E'\\';', $a$;$$$a$ --;\n",
                                            "3:2 SELECT 1 # 2"))
        << piece;
  }
}

}  // namespace
}  // namespace winnow
