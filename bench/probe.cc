#include "probe.h"

#include <fmt/format.h>

#include <iostream>

#include "cli/output.h"

namespace winnow {
namespace {

// A line for each vector, in the fewest digits that give its floats back. Python takes minutes.
Result<void> PrintVectors(const transfer::VectorFile& file) {
  WINNOW_ASSIGN(const auto source, file.Open());
  std::vector<float> vector(source->dimension());
  for (;;) {
    WINNOW_ASSIGN(const std::size_t rows, source->Read(vector));
    if (rows == 0) return {};
    WINNOW_TRY(PrintLine("{}", fmt::join(vector, ",")));
  }
}

Result<void> Run(const std::vector<std::string>& words) {
  const transfer::VectorFile file{words.back(), std::nullopt};
  if (words.size() == 5 && words[1] == "api") return ProbeApi(words[2], words[3], file);
  if (words.size() == 5 && words[1] == "cold") return ProbeCold(words[2], words[3], file);
  if (words.size() == 5 && words[1] == "rescoring") return ProbeRescoring(words[2], words[3], file);
  if (words.size() == 5 && words[1] == "repeat") {
    return RepeatSegment(words[2], words[3], std::stoul(words[4]));
  }
  if (words.size() == 4 && words[1] == "sql") return ProbeSql(words[2], file);
  if (words.size() == 3 && words[1] == "sql") return ProbeSql(words[2], std::nullopt);
  if (words.size() == 3 && words[1] == "text") return PrintVectors(file);
  return Fail(ErrorCode::kInvalidInput,
              "usage: api|cold|rescoring DATA_DIR TABLE VECTORS | repeat DATA_DIR TABLE COPIES | "
              "sql DATA_DIR [VECTORS] | text VECTORS");
}

}  // namespace
}  // namespace winnow

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): a crash ends the benchmark.
  const winnow::Result<void> done = winnow::Run({argv, argv + argc});
  if (!done) std::cerr << "winnow_probe: " << done.error().message << '\n';
  return done ? 0 : 1;
}
