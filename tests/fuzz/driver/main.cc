// libFuzzer's entry point. WINNOW_FUZZ names the target.
#include <fmt/format.h>

#include <cstdlib>

#include "fuzz/targets.h"

// NOLINTNEXTLINE(bugprone-exception-escape): that is how a fault is reported.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace winnow::fuzz;
  const char* const name = std::getenv("WINNOW_FUZZ");
  const Target* const target = FindTarget(name != nullptr ? name : "");
  if (target == nullptr) throw std::runtime_error("WINNOW_FUZZ names no target");
  static const auto sandbox = std::make_unique<Sandbox>(std::chrono::milliseconds(200));
  const std::string reply = target->Try(*sandbox, {reinterpret_cast<const char*>(data), size});
  if (std::getenv("WINNOW_FUZZ_SHOW") != nullptr) fmt::print("{}\n", reply);
  return 0;
}
