#include "server/settings.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/ascii.h"
#include "base/memory_budget.h"
#include "base/thread_pool.h"
#include "expr/format.h"
#include "server/foreign_keys.h"
#include "server/quantities.h"
#include "sql/words.h"

namespace winnow {
namespace {

constexpr std::array<std::string_view, 3> kOtherProtocols = {"", "sphinx", "replication"};

// What to warn of, if anything.
using Remark = Result<std::string>;

bool TakeSuffix(std::string& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.resize(text.size() - suffix.size());
  return true;
}

std::vector<ListenAddress>* AddressesOf(std::string_view protocol, Settings& settings) {
  if (protocol == "mysql" || protocol == "mysql41") return &settings.mysql;
  if (protocol == "http" || protocol == "https") return &settings.http;
  if (protocol == "valkey") return &settings.valkey;
  return protocol == "postgres" ? &settings.postgres : nullptr;
}

// [host:]port[:protocol] or /path[:protocol], where the protocol may end in _vip and _readonly.
Remark AddListener(std::string_view value, Settings& settings) {
  std::string_view place = value;
  std::string protocol;
  if (const std::size_t colon = value.rfind(':'); colon != std::string_view::npos) {
    const std::string_view last = TrimBlanks(value.substr(colon + 1));
    if (last.empty() || last[0] < '0' || last[0] > '9') {
      protocol = Lower(last);
      place = TrimBlanks(value.substr(0, colon));
    }
  }
  const bool read_only = TakeSuffix(protocol, "_readonly");
  const bool unlimited = TakeSuffix(protocol, "_vip");
  if (std::ranges::count(kOtherProtocols, protocol) > 0 && !place.empty()) {
    return fmt::format(
        "{} is not served: only listeners that end in :mysql, :http, :https, :valkey or :postgres "
        "are",
        value);
  }
  std::vector<ListenAddress>* const addresses = AddressesOf(protocol, settings);
  if (addresses == nullptr) {
    return Fail(ErrorCode::kInvalidInput, "{} is not like 127.0.0.1:9306:mysql or /path:mysql",
                QuotedExcerpt(value));
  }
  if (read_only) return Fail(ErrorCode::kUnsupported, "a read-only listener is not supported");
  if (place.starts_with('/')) {
    addresses->push_back({{}, 0, std::string(place), unlimited, protocol == "https"});
    return {};
  }
  const std::size_t port_at = place.rfind(':') + 1;
  WINNOW_ASSIGN(const std::uint64_t port, ParseCount(TrimBlanks(place.substr(port_at)), 1, 65535));
  std::string_view host = port_at == 0 ? "" : TrimBlanks(place.substr(0, port_at - 1));
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  addresses->push_back({std::string(host.empty() ? kLoopback : host),
                        static_cast<std::uint16_t>(port),
                        {},
                        unlimited,
                        protocol == "https"});
  if (!host.empty()) return {};
  return fmt::format("with no host, port {0} is on loopback only; 0.0.0.0:{0} is on every address",
                     port);
}

Remark SetText(std::string_view value, std::string& target) {
  if (value.empty()) return Fail(ErrorCode::kInvalidInput, "it has no value");
  if (value.starts_with('"') || value.starts_with('\'')) {
    return Fail(ErrorCode::kInvalidInput, "write the value without quotes");
  }
  target = value;
  return {};
}

// These are habits from other kinds of file, and would name some other place than was meant.
Remark SetPath(std::string_view value, std::string& target) {
  if (value.starts_with('~') || value.find('$') != std::string_view::npos) {
    return Fail(ErrorCode::kInvalidInput, "~ and $ are not expanded; write the path in full");
  }
  if (value.ends_with(';') || value.find(" //") != std::string_view::npos ||
      value.find(" =") != std::string_view::npos || value.starts_with('=')) {
    return Fail(ErrorCode::kInvalidInput,
                "a path runs to the end of its line, with no ; after it and only # for a comment");
  }
  return SetText(value, target);
}

template <class Parsed, class Target>
Remark Set(const Result<Parsed>& parsed, Target& target) {
  if (!parsed) return Fail(parsed.error());
  target = *parsed;
  return {};
}

Remark SetLog(std::string_view value, Settings& settings) {
  if (value == "syslog") return "syslog is not supported; the log goes to standard error";
  return SetPath(value, settings.log);
}

Remark SetDurability(std::string_view value, Settings& settings) {
  WINNOW_ASSIGN(const std::uint64_t mode, ParseCount(value, 0, 3));
  settings.store.durability = mode == 1 ? Durability::kSync : Durability::kSecond;
  return mode == 0 ? "0 acts as 2: the log is written at each commit, and synced each second" : "";
}

Result<Access> ParseAccess(std::string_view value) {
  const std::string mode = Lower(value);
  if (mode == "mmap") return Access::kMapped;
  if (mode == "file") return Access::kCached;
  return Fail(ErrorCode::kInvalidInput, "{} is neither mmap nor file", QuotedExcerpt(value));
}

Result<TlsDemand> ParseTlsDemand(std::string_view value) {
  const std::string word = Lower(value);
  if (word == "never") return TlsDemand::kNobody;
  if (word == "remote") return TlsDemand::kRemote;
  if (word == "always") return TlsDemand::kEveryone;
  return Fail(ErrorCode::kInvalidInput, "{} is not never, remote or always", QuotedExcerpt(value));
}

// A bare number is of milliseconds, as the key says.
Result<Duration> ParseSlowTime(std::string_view value) {
  const Result<std::uint64_t> count = ParseCount(value, 0, std::uint64_t{1} << 32);
  return count ? Result<Duration>(std::chrono::milliseconds(*count)) : ParseDuration(value);
}

// These two give nothing for a key that is not theirs.
std::optional<Remark> ApplyToAccess(std::string_view key, std::string_view value,
                                    Settings& settings) {
  if (key == "auth") return Set(ParseSwitch(value), settings.needs_users);
  if (key == "allow_anyone_without_password")
    return Set(ParseSwitch(value), settings.allows_anyone);
  if (key == "ssl_cert") return SetPath(value, settings.tls_certificate);
  if (key == "ssl_key") return SetPath(value, settings.tls_key);
  if (key == "ssl_required") return Set(ParseTlsDemand(value), settings.tls_demand);
  if (key == "backup_dir") return SetPath(value, settings.sql.backup_dir);
  if (key == "stopwords_dir") return SetPath(value, settings.sql.stopwords_dir);
  if (key != "http_hosts") return std::nullopt;
  settings.http_hosts = sql::SplitList(value);
  return Remark();
}

std::optional<Remark> ApplyToLimits(std::string_view key, std::string_view value,
                                    Settings& settings) {
  constexpr Limits kMost;
  Limits& limits = settings.store.limits;
  NetworkOptions& network = settings.network;
  if (key == "max_nesting") return Set(ParseCount(value, 16, kMost.nesting), limits.nesting);
  if (key == "max_terms") return Set(ParseCount(value, 100, kMost.terms), limits.terms);
  if (key == "max_dimensions")
    return Set(ParseCount(value, 1, kMost.dimensions), limits.dimensions);
  if (key == "max_k") return Set(ParseCount(value, 1, kMost.k), limits.k);
  if (key == "max_query_time") return Set(ParseDuration(value), limits.query_time);
  if (key == "max_query_memory")
    return Set(ParseBytes(value, 1 << 20, std::uint64_t{1} << 48), limits.query_bytes);
  if (key == "memory_limit") return Set(ParseMemoryBudget(value), settings.memory_bytes);
  if (key == "lock_wait_timeout") return Set(ParseDuration(value), settings.store.lock_wait_max);
  if (key == "network_timeout") return Set(ParseDuration(value), network.handshake_time_max);
  if (key == "idle_transaction_timeout") return Set(ParseDuration(value), network.patience.holding);
  if (key == "stalled_request_timeout")
    return Set(ParseDuration(value), network.patience.receiving);
  if (key == "max_packet_size") {
    return Set(ParseBytes(value, 1 << 10, 1 << 30), settings.sql.request_bytes_max);
  }
  if (key != "max_connections") return std::nullopt;
  constexpr std::uint64_t kConnectionsMax = 1 << 20;
  Remark remark = Set(ParseCount(value, 0, kConnectionsMax), network.connections_max);
  // 0: as many as there are descriptors for.
  if (network.connections_max == 0) network.connections_max = kConnectionsMax;
  return remark;
}

Remark Apply(std::string_view section, const ConfigEntry& entry, Settings& settings) {
  const std::string_view key = section == "searchd" ? std::string_view(entry.key) : "";
  const std::string_view value = entry.value;
  if (key == "listen") return AddListener(value, settings);
  if (key == "data_dir") return SetPath(value, settings.data_dir);
  if (key == "log") return SetLog(value, settings);
  if (key == "pid_file") return SetPath(value, settings.pid_file);
  if (key == "mysql_version_string") return SetText(value, settings.sql.version);
  if (key == "binlog_flush") return SetDurability(value, settings);
  if (key == "auto_optimize") return Set(ParseSwitch(value), settings.store.merges);
  if (key == "threads") return Set(ParseCount(value, 0, kThreadsMax), settings.threads);
  if (key == "access_columnar_attrs") return Set(ParseAccess(value), settings.store.access);
  if (key == "query_log")
    return value == "syslog" ? SetLog(value, settings) : SetPath(value, settings.query_log);
  if (key == "query_log_min_msec") return Set(ParseSlowTime(value), settings.sql.watch.slow_time);
  if (std::optional<Remark> remark = ApplyToAccess(key, value, settings)) return *remark;
  if (std::optional<Remark> remark = ApplyToLimits(key, value, settings)) return *remark;
  WINNOW_TRY(CheckIgnorable(section, entry));
  return "has no effect in winnow";
}

Result<void> ApplySection(const ConfigSection& section, std::string_view name, Settings& settings) {
  std::map<std::string_view, std::size_t> lines;
  for (const ConfigEntry& entry : section.entries) {
    const std::string place = fmt::format("{}, line {}: {}", name, entry.line, entry.key);
    if (const auto [first, is_new] = lines.emplace(entry.key, entry.line);
        is_new && entry.key == "listen") {
      settings.mysql.clear();
      settings.http.clear();
      settings.valkey.clear();
      settings.postgres.clear();
    } else if (!is_new && entry.key != "listen") {
      return Fail(ErrorCode::kInvalidInput, "{}: line {} has set it already", place, first->second);
    }
    const Remark remark = Apply(section.type, entry, settings);
    if (!remark) return FailWithin(remark.error(), "{}", place);
    if (!remark->empty()) settings.warnings.push_back(fmt::format("{}: {}", place, *remark));
  }
  return {};
}

void ApplyAddressFlags(const ServerFlags& flags, std::optional<ServerFlags::Port> port,
                       std::vector<ListenAddress>& addresses) {
  const auto is_tcp = [](const ListenAddress& address) { return address.path.empty(); };
  if (port) {
    const auto first = std::ranges::find_if(addresses, is_tcp);
    const std::string host = first == addresses.end() ? std::string(kLoopback) : first->host;
    const bool needs_tls = first != addresses.end() && first->needs_tls;
    std::erase_if(addresses, is_tcp);
    if (!port->is_off) addresses.push_back({host, port->number, {}, false, needs_tls});
  }
  if (!flags.bind) return;
  std::vector<ListenAddress> moved;
  for (ListenAddress& address : addresses) {
    if (is_tcp(address)) address.host = *flags.bind;
    const auto same = [&](const ListenAddress& other) {
      return other.port == address.port && other.path == address.path;
    };
    if (std::ranges::none_of(moved, same)) moved.push_back(std::move(address));
  }
  addresses = std::move(moved);
}

}  // namespace

SqlOptions DefaultSqlOptions() {
  // Drivers choose their features by the number in front.
  return {.version = "8.0.36-winnow-" WINNOW_VERSION};
}

Result<std::uint64_t> ParseMemoryBudget(std::string_view text) {
  return ParseBytes(text, kMemoryBudgetMin, std::uint64_t{1} << 48);
}

Result<Settings> SettingsOf(const std::vector<ConfigSection>& sections, std::string_view name) {
  Settings settings;
  bool has_searchd = false;
  for (const ConfigSection& section : sections) {
    const std::string place = fmt::format("{}, line {}", name, section.line);
    if (section.type == "searchd" && std::exchange(has_searchd, true)) {
      return Fail(ErrorCode::kInvalidInput, "{}: there is a searchd section already", place);
    }
    if (section.type == "searchd" || section.type == "common") {
      WINNOW_TRY(ApplySection(section, name, settings));
    } else if (section.type == "indexer" || section.type == "source") {
      settings.warnings.push_back(
          fmt::format("{}: {}: has no effect in winnow", place, section.type));
    } else if (section.type == "table" || section.type == "index") {
      return Fail(ErrorCode::kUnsupported,
                  "{}: a table cannot be defined in this file; use CREATE TABLE", place);
    } else {
      return Fail(ErrorCode::kInvalidInput, "{}: unknown section '{}'", place, section.type);
    }
  }
  if (!has_searchd) return Fail(ErrorCode::kInvalidInput, "{} has no searchd section", name);
  return settings;
}

Result<Settings> ResolveSettings(const ServerFlags& flags) {
  Settings settings;
  if (flags.config) {
    WINNOW_ASSIGN(const std::vector<ConfigSection> sections, ReadConfig(*flags.config));
    WINNOW_ASSIGN(settings, SettingsOf(sections, *flags.config));
  }
  settings.data_dir = flags.data_dir.value_or(settings.data_dir);
  settings.store.durability = flags.durability.value_or(settings.store.durability);
  settings.memory_bytes = flags.memory_bytes.value_or(settings.memory_bytes);
  settings.threads = flags.threads.value_or(settings.threads);
  settings.tls_certificate = flags.tls_certificate.value_or(settings.tls_certificate);
  settings.tls_key = flags.tls_key.value_or(settings.tls_key);
  settings.allows_anyone |= flags.allows_anyone;
  if (flags.bind && flags.bind->empty()) return Fail(ErrorCode::kInvalidInput, "--bind is empty");
  ApplyAddressFlags(flags, flags.mysql_port, settings.mysql);
  ApplyAddressFlags(flags, flags.http_port, settings.http);
  ApplyAddressFlags(flags, flags.valkey_port, settings.valkey);
  ApplyAddressFlags(flags, flags.postgres_port, settings.postgres);
  if (settings.data_dir.empty()) {
    return Fail(ErrorCode::kInvalidInput,
                "name the database's folder, with --data-dir or with data_dir in a --config file");
  }
  const bool wants_tls = settings.tls_demand == TlsDemand::kEveryone ||
                         !settings.tls_certificate.empty() || !settings.tls_key.empty() ||
                         std::ranges::any_of(settings.http, &ListenAddress::needs_tls);
  if (wants_tls && (settings.tls_certificate.empty() || settings.tls_key.empty())) {
    return Fail(ErrorCode::kInvalidInput,
                "TLS needs both ssl_cert and ssl_key, or --tls-cert and --tls-key");
  }
  return settings;
}

}  // namespace winnow
