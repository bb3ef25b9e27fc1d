// What a server is told to do, by its configuration file and its flags.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "net/network.h"
#include "net/tls.h"
#include "server/config_file.h"
#include "sql/session.h"
#include "store/store_options.h"

namespace winnow {

inline constexpr std::uint16_t kMysqlPort = 9306;
inline constexpr std::uint16_t kHttpPort = 9308;
inline constexpr std::uint16_t kValkeyPort = 9379;
inline constexpr std::uint16_t kPostgresPort = 9432;
inline constexpr std::string_view kLoopback = "127.0.0.1";

SqlOptions DefaultSqlOptions();
Result<std::uint64_t> ParseMemoryBudget(std::string_view text);

struct Settings {
  std::string data_dir;
  std::vector<ListenAddress> mysql = {{std::string(kLoopback), kMysqlPort, {}}};
  std::vector<ListenAddress> http = {{std::string(kLoopback), kHttpPort, {}}};
  std::vector<ListenAddress> valkey = {{std::string(kLoopback), kValkeyPort, {}}};
  std::vector<ListenAddress> postgres = {{std::string(kLoopback), kPostgresPort, {}}};
  std::string log;        // Empty: standard error.
  std::string query_log;  // Of slow statements. Empty: they go to the other.
  std::string pid_file;
  std::string tls_certificate;  // With neither of these two, there is no TLS.
  std::string tls_key;
  TlsDemand tls_demand = TlsDemand::kRemote;
  bool needs_users = false;
  bool allows_anyone = false;  // Beyond loopback, with no users.
  std::vector<std::string> http_hosts;
  std::size_t threads = 0;       // 0: one for each core.
  std::size_t memory_bytes = 0;  // 0: DefaultMemoryBudget().
  NetworkOptions network;
  StoreOptions store;
  SqlOptions sql = DefaultSqlOptions();

  std::vector<std::string> warnings;  // For the log: what the file asks for and will not get.
};

// Each one that is set overrides the file.
struct ServerFlags {
  struct Port {
    bool is_off;
    std::uint16_t number;  // 0: any that is free.
  };

  std::optional<std::string> config;
  std::optional<std::string> data_dir;
  std::optional<std::string> bind;
  std::optional<Port> mysql_port;
  std::optional<Port> http_port;
  std::optional<Port> valkey_port;
  std::optional<Port> postgres_port;
  std::optional<Durability> durability;
  std::optional<std::size_t> memory_bytes;
  std::optional<std::size_t> threads;
  std::optional<std::string> tls_certificate;
  std::optional<std::string> tls_key;
  bool allows_anyone = false;
};

// Errors and warnings start with "`name`, line N".
Result<Settings> SettingsOf(const std::vector<ConfigSection>& sections, std::string_view name);

// Reads the file that `flags` name, if any, and applies them.
Result<Settings> ResolveSettings(const ServerFlags& flags);

}  // namespace winnow
