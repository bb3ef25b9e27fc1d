#include "server/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/text.h"

namespace winnow {

Result<void> ServerLog::Open() {
  spdlog::sink_ptr sink;
  try {
    if (path_.empty()) {
      sink = std::make_shared<spdlog::sinks::stderr_sink_st>();
    } else {
      sink = std::make_shared<spdlog::sinks::basic_file_sink_st>(path_);
    }
  } catch (const spdlog::spdlog_ex& error) {
    return Fail(ErrorCode::kSystem, "cannot open the log: {}", error.what());
  }
  auto logger = std::make_shared<spdlog::logger>("", std::move(sink));
  logger->set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l: %v", spdlog::pattern_time_type::utc);
  logger->flush_on(spdlog::level::info);
  const std::scoped_lock lock(mutex_);
  logger_ = std::move(logger);
  return {};
}

void ServerLog::WarnOfClient(std::string_view message) {
  constexpr std::uint64_t kPerSecondMax = 10;
  const auto now = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex_);
  if (now >= second_ends_) {
    second_ends_ = now + std::chrono::seconds(1);
    in_second_ = 0;
  }
  if (++in_second_ > kPerSecondMax) {
    ++left_out_;
    return;
  }
  const std::uint64_t left_out = std::exchange(left_out_, 0);
  lock.unlock();
  Warn("{}{}", message,
       left_out == 0 ? "" : fmt::format(" ({} before it left out)", Counted(left_out, "warning")));
}

void ServerLog::Write(Level level, std::string_view message) {
  const auto theirs = level == Level::kInfo      ? spdlog::level::info
                      : level == Level::kWarning ? spdlog::level::warn
                                                 : spdlog::level::err;
  const std::string line = Printable(message);
  const std::scoped_lock lock(mutex_);
  logger_->log(theirs, spdlog::string_view_t(line));
}

}  // namespace winnow
