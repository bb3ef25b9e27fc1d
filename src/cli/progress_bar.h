#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "winnow/import.h"

namespace winnow {

// One line on standard error, redrawn in place and erased at the end. Unless standard error is a
// terminal, it writes nothing.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { Erase(); }

  // As Progress describes.
  void Show(std::string_view stage, std::uint64_t done, std::uint64_t total);
  // Valid as long as this object is.
  Progress Callback();
  // Before other output. The next Show() draws it again.
  void Erase();

 private:
  bool enabled_;
  std::string stage_;  // Empty while nothing is drawn.
  std::chrono::steady_clock::time_point drawn_at_;
};

}  // namespace winnow
