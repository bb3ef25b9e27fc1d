#include "cli/progress_bar.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <tuple>

#include "base/text.h"

namespace winnow {
namespace {

constexpr std::chrono::milliseconds kRedrawInterval(100);
constexpr std::size_t kBarColumns = 30;

// A line that wrapped could not be redrawn.
void Draw(std::string line) {
  winsize window{};
  if (::ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0) {
    line.resize(std::min<std::size_t>(line.size(), window.ws_col - 1));
  }
  std::ignore = std::fputs(fmt::format("\r{}\x1b[K", line).c_str(), stderr);
}

}  // namespace

ProgressBar::ProgressBar() : enabled_(::isatty(STDERR_FILENO) != 0) {}

void ProgressBar::Show(std::string_view stage, std::uint64_t done, std::uint64_t total) {
  if (!enabled_) return;
  const auto now = std::chrono::steady_clock::now();
  if (stage == stage_ && now - drawn_at_ < kRedrawInterval) return;
  stage_ = stage;
  drawn_at_ = now;
  if (total == 0) return Draw(fmt::format("{:<15}{}", stage, WithCommas(done)));
  done = std::min(done, total);
  const std::string bar(kBarColumns * done / total, '#');
  Draw(fmt::format("{:<15}[{:<{}}] {:3}%", stage, bar, kBarColumns, 100 * done / total));
}

Progress ProgressBar::Callback() {
  return [this](std::string_view stage, std::uint64_t done, std::uint64_t total) {
    Show(stage, done, total);
  };
}

void ProgressBar::Erase() {
  if (!stage_.empty()) Draw("");
  stage_.clear();
}

}  // namespace winnow
