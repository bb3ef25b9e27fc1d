#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "base/result.h"

namespace spdlog {
class logger;
}

namespace winnow {

// The server's log: for each event one line, whatever its message holds. Any thread may use it.
class ServerLog {
 public:
  enum class Level : std::uint8_t { kInfo, kWarning, kError };

  // It appends to `path`, or writes to standard error if that is empty.
  explicit ServerLog(std::string path) : path_(std::move(path)) {}

  // First, and again when the file has been renamed.
  Result<void> Open();
  void Write(Level level, std::string_view message);

  // For what a stranger can cause again and again. Past a few in a second, it only counts them.
  void WarnOfClient(std::string_view message);

  template <class... Args>
  void Info(fmt::format_string<Args...> format, Args&&... args) {
    Write(Level::kInfo, fmt::format(format, std::forward<Args>(args)...));
  }
  template <class... Args>
  void Warn(fmt::format_string<Args...> format, Args&&... args) {
    Write(Level::kWarning, fmt::format(format, std::forward<Args>(args)...));
  }

 private:
  const std::string path_;
  std::mutex mutex_;
  std::shared_ptr<spdlog::logger> logger_;
  std::chrono::steady_clock::time_point second_ends_;
  std::uint64_t in_second_ = 0;
  std::uint64_t left_out_ = 0;
};

}  // namespace winnow
