// A line of seeds/TARGET.txt is an input, and then perhaps a tab and a part of its reply. In both,
// \xHH is a byte.
#include <gmock/gmock.h>

#include <fstream>

#include "fuzz/targets.h"

namespace winnow::fuzz {
namespace {

std::string Unescaped(std::string text) {
  for (std::size_t at = 0; (at = text.find("\\x", at)) != std::string::npos; ++at)
    text.replace(at, 4, 1, static_cast<char>(std::stoi(text.substr(at + 2, 2), nullptr, 16)));
  return text;
}

class Seeds : public testing::TestWithParam<Target> {};

TEST_P(Seeds, GetTheirReplies) {
  Sandbox sandbox(std::chrono::minutes(2));
  std::ifstream file(fmt::format("{}/tests/fuzz/seeds/{}.txt", WINNOW_SOURCE_DIR, GetParam().name));
  std::size_t expectations = 0;
  for (std::string line; std::getline(file, line);) {
    const std::size_t tab = line.find('\t');
    const std::string reply = GetParam().Try(sandbox, Unescaped(line.substr(0, tab)));
    if (tab == std::string::npos) continue;
    EXPECT_THAT(reply, testing::HasSubstr(Unescaped(line.substr(tab + 1)))) << line;
    ++expectations;
  }
  EXPECT_GT(expectations, 0);
}

INSTANTIATE_TEST_SUITE_P(Fuzz, Seeds, testing::ValuesIn(Targets().begin(), Targets().end()),
                         [](const auto& test) { return std::string(test.param.name); });

}  // namespace
}  // namespace winnow::fuzz
