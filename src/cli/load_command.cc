#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <thread>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/password.h"
#include "server/signals.h"

namespace winnow {
namespace {

std::string Rate(double rate) { return WithCommas(static_cast<std::uint64_t>(std::llround(rate))); }

std::string JsonOfRung(const load::Rung& rung) {
  const auto or_null = [](std::optional<double> number) {
    return number ? fmt::format("{:.2f}", *number) : "null";
  };
  return fmt::format(
      R"({{"rate":{:.0f},"completed_rate":{:.0f},"p50_ms":{:.4f},"p99_ms":{:.4f},)"
      R"("generator_share":{:.2f},"backlog_grows":{},"seconds":{:.1f},"merges":{},"server_cpu_us":{}}})",
      rung.rate, rung.completed_rate, rung.p50_ms, rung.p99_ms, rung.generator_share,
      rung.backlog_grows, rung.seconds, or_null(rung.merges), or_null(rung.server_cpu_us));
}

std::string JsonOfRungs(const std::vector<load::Rung>& rungs) {
  std::vector<std::string> all(rungs.size());
  std::ranges::transform(rungs, all.begin(), JsonOfRung);
  return fmt::format("[{}]", fmt::join(all, ","));
}

std::string LineOfRung(const load::Rung& rung) {
  std::string line =
      fmt::format("  {:>9} a second: {:>9} done, p50 {:.3f} ms, p99 {:.3f} ms", Rate(rung.rate),
                  Rate(rung.completed_rate), rung.p50_ms, rung.p99_ms);
  if (rung.seconds != 0) line += fmt::format(", over {:.0f} s", rung.seconds);
  if (rung.merges) line += " and " + Counted(static_cast<std::uint64_t>(*rung.merges), "merge");
  if (rung.server_cpu_us)
    line += fmt::format(", {:.1f} us of the server's CPU a write", *rung.server_cpu_us);
  return line + (rung.backlog_grows ? "; the backlog grows" : "");
}

Result<void> ClimbRow(const LoadCommand& command, const load::IndexSet& row,
                      load::Experiment& experiment) {
  WINNOW_ASSIGN(
      const load::Climb climb, experiment.ClimbLadder([&](const load::Rung& rung, bool holds) {
        if (!command.as_json)
          std::ignore =
              PrintLine("{}{}", LineOfRung(rung), holds || rung.backlog_grows ? "" : "; too slow");
      }));
  if (command.as_json) {
    return PrintLine(
        R"({{"row":"{}","peak":{:.0f},"generator_was_limit":{},"sustainable":{},"rungs":{},"long_runs":{}}})",
        row.name, climb.peak, climb.generator_was_limit,
        climb.sustainable ? JsonOfRung(*climb.sustainable) : "null", JsonOfRungs(climb.rungs),
        JsonOfRungs(climb.long_runs));
  }
  if (climb.sustainable && climb.sustainable->merges.value_or(3) < 3) {
    WINNOW_TRY(
        PrintLine("  That run met under three merges; a larger --long-seconds would be surer"));
  }
  return PrintLine(
      "{}: sustainable {}, peak {} writes a second{}", row.description,
      climb.sustainable ? Rate(climb.sustainable->rate) : "at none of these rates",
      Rate(climb.peak),
      climb.generator_was_limit ? ". This generator was the limit: the server may take more" : "");
}

Result<void> RunRow(const LoadCommand& command, const load::IndexSet& row,
                    load::Experiment& experiment) {
  if (!command.as_json)
    WINNOW_TRY(PrintLine("{}, over {}:", row.description, Counted(command.options.keys, "key")));
  if (!command.reuses) WINNOW_TRY(experiment.SetUp(row));
  if (!command.rate) return ClimbRow(command, row, experiment);
  const double seconds = command.options.seconds;
  WINNOW_ASSIGN(const load::Rung rung, experiment.RunFor(*command.rate, seconds, command.settles));
  return PrintLine("{}", command.as_json ? JsonOfRung(rung) : LineOfRung(rung));
}

Result<void> CheckLoad(const LoadCommand& command) {
  const load::LoadOptions& options = command.options;
  const auto within = [](std::string_view flag, double value, double least,
                         double most) -> Result<void> {
    if (value >= least && value <= most) return {};
    return Fail(ErrorCode::kInvalidInput, "{} is {}, and must be from {} to {}", flag, value, least,
                most);
  };
  WINNOW_TRY(within("--keys", static_cast<double>(options.keys), 1, 1e10));
  WINNOW_TRY(within("--connections", static_cast<double>(options.connections), 1, 1e5));
  WINNOW_TRY(within("--rate", command.rate.value_or(1), 1, 1e7));
  WINNOW_TRY(within("--start-rate", options.start_rate, 1, 1e7));
  WINNOW_TRY(within("--max-rate", options.rate_max, options.start_rate, 1e7));
  WINNOW_TRY(within("--seconds", options.seconds, 0.01, 3600));
  WINNOW_TRY(within("--long-seconds", options.long_seconds, 0.01, 3600));
  if (options.prefix.empty()) return Fail(ErrorCode::kInvalidInput, "--prefix is empty");
  if (command.reuses && command.rows.size() != 1) {
    return Fail(ErrorCode::kInvalidInput,
                "--reuse needs the one --row that an earlier run has kept");
  }
  return {};
}

}  // namespace

Result<void> LoadCommand::Run() const {
  WINNOW_TRY(CheckLoad(*this));
  std::atomic<bool> stop = false;
  load::LoadOptions logged_in = options;
  if (logged_in.address.user) logged_in.address.password = ReadPassword();
  WINNOW_ASSIGN(const auto experiment, load::Experiment::Connect(logged_in, stop));
  const SignalQueue signals{SIGINT, SIGTERM, SIGUSR1};
  std::jthread listener([&] { stop = signals.Wait() != 0; });
  Result<void> done;
  for (const load::IndexSet& row : load::IndexSets()) {
    if (done && (rows.empty() || std::ranges::count(rows, row.name) != 0))
      done = RunRow(*this, row, *experiment);
  }
  ::pthread_kill(listener.native_handle(), SIGUSR1);
  const Result<void> cleared = keeps ? Result<void>() : experiment->TearDown();
  return done ? cleared : done;
}

}  // namespace winnow
