#pragma once

#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "doors/http/door.h"
#include "doors/mysql/door.h"
#include "doors/postgres/door.h"
#include "doors/valkey/door.h"
#include "net/network.h"
#include "net/tls.h"
#include "server/log.h"
#include "server/settings.h"
#include "store/store.h"
#include "watch/memory_watch.h"
#include "watch/watchdog.h"

namespace winnow {

// Where the server of a data folder listens for this machine's commands, in MySQL's protocol.
std::string LocalSocketPath(const std::string& data_dir);

// A store and its doors.
class Server {
 public:
  // Returns when clients can connect. `log` must outlive the server.
  static Result<std::unique_ptr<Server>> Start(Settings settings, ServerLog& log);
  Server(Settings settings, ServerLog& log);
  // Without Stop(), it leaves the folder as a crash of the process would.
  ~Server();

  // Opens the logs again and reads the certificate, for after those have been replaced.
  void Reload();
  // Cancels statements, rolls transactions back, and makes every commit durable. Once.
  Result<void> Stop();

  // Those of the settings, as they were bound.
  [[nodiscard]] const std::vector<std::string>& mysql_addresses() const { return mysql_addresses_; }
  [[nodiscard]] const std::vector<std::string>& http_addresses() const { return http_addresses_; }
  [[nodiscard]] const std::vector<std::string>& valkey_addresses() const {
    return valkey_addresses_;
  }
  [[nodiscard]] const std::vector<std::string>& postgres_addresses() const {
    return postgres_addresses_;
  }

 private:
  Result<void> ReadCredentials();
  Result<void> OpenStore();
  Result<void> OpenDoors();
  Result<std::vector<std::string>> Listen(const std::vector<ListenAddress>& addresses, Door& door,
                                          std::string_view protocol);
  Result<void> CheckExposure(const std::string& address);
  void LogSlow(const SlowStatement& slow);
  Result<void> WritePidFile();

  const Settings settings_;
  ServerLog& log_;
  const Users::Warn warn_of_client_;
  std::optional<ServerLog> query_log_;
  Users users_;
  std::optional<TlsContext> tls_;
  SystemRuntime system_;
  Runtime runtime_;
  std::optional<MemoryWatch> memory_watch_;
  std::unique_ptr<Store> store_;
  std::unique_ptr<SqlEngine> engine_;
  std::unique_ptr<keyspace::Keyspace> keyspace_;
  std::unique_ptr<mysql::MysqlDoor> mysql_;
  std::unique_ptr<http::HttpDoor> http_;
  std::unique_ptr<valkey::ValkeyDoor> valkey_;
  std::unique_ptr<postgres::PostgresDoor> postgres_;
  std::list<TlsDoor> tunnels_;
  std::unique_ptr<Watchdog> watchdog_;
  std::optional<Network> network_;
  std::vector<std::string> mysql_addresses_;
  std::vector<std::string> http_addresses_;
  std::vector<std::string> valkey_addresses_;
  std::vector<std::string> postgres_addresses_;
};

}  // namespace winnow
