#include <fmt/format.h>

#include <tuple>

#include "cli/commands.h"
#include "cli/output.h"
#include "server/server.h"
#include "server/signals.h"

namespace winnow {
namespace {

Result<void> Serve(const Settings& settings, const SignalQueue& signals, ServerLog& log) {
  WINNOW_ASSIGN(const std::unique_ptr<Server> server, Server::Start(settings, log));
  std::vector<std::string> addresses = server->mysql_addresses();
  if (addresses.empty()) addresses.push_back(LocalSocketPath(settings.data_dir));
  std::string ready = fmt::format("MySQL on {}", fmt::join(addresses, ", "));
  if (!server->http_addresses().empty()) {
    ready += fmt::format("; HTTP on {}", fmt::join(server->http_addresses(), ", "));
  }
  if (!server->valkey_addresses().empty()) {
    ready += fmt::format("; Valkey on {}", fmt::join(server->valkey_addresses(), ", "));
  }
  if (!server->postgres_addresses().empty()) {
    ready += fmt::format("; PostgreSQL on {}", fmt::join(server->postgres_addresses(), ", "));
  }
  // Whoever started the server may not be listening, and it serves all the same.
  std::ignore = PrintLine("winnow is ready: {}", ready);
  int signal = 0;
  while ((signal = signals.Wait()) == SIGUSR1 || signal == SIGHUP) {
    server->Reload();
  }
  log.Info("stopping on {}", signal == SIGINT ? "SIGINT" : "SIGTERM");
  WINNOW_TRY(server->Stop());
  log.Info("stopped");
  return {};
}

}  // namespace

Result<void> ServeCommand::Run() const {
  WINNOW_ASSIGN(const Settings settings, ResolveSettings(flags));
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  ServerLog log(settings.log);
  WINNOW_TRY(log.Open());
  const SignalQueue signals{SIGTERM, SIGINT, SIGUSR1, SIGHUP};
  Result<void> served = Serve(settings, signals, log);
  // The caller writes it to standard error.
  if (!served && !settings.log.empty()) log.Write(ServerLog::Level::kError, served.error().message);
  return served;
}

}  // namespace winnow
