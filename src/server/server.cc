#include "server/server.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "base/stopwatch.h"
#include "base/text.h"

namespace winnow {
namespace {

// Workers outnumber the cores, since one that waits for a disk leaves its core free.
constexpr std::size_t kWorkersPerThread = 4;

// The part of the limit on open files that is left when the store has had its share. It keeps every
// file of every segment open.
std::size_t DescriptorsForClients() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur - std::min<rlim_t>(limit.rlim_cur / 2, 16384);
}

}  // namespace

std::string LocalSocketPath(const std::string& data_dir) { return data_dir + "/winnow.sock"; }

Result<std::unique_ptr<Server>> Server::Start(Settings settings, ServerLog& log) {
  for (const std::string& warning : settings.warnings) log.Warn("{}", warning);
  WINNOW_ASSIGN(settings.threads, ResolveThreads(settings.threads));
  if (settings.memory_bytes == 0) settings.memory_bytes = DefaultMemoryBudget();
  settings.store.merge_threads = settings.threads;
  NetworkOptions& network = settings.network;
  network.workers = std::min(kThreadsMax / 4, settings.threads * kWorkersPerThread);
  network.cores = settings.threads;
  network.warn = [&log](std::string_view message) {
    log.Write(ServerLog::Level::kWarning, message);
  };
  if (const std::size_t room = DescriptorsForClients(); room < network.connections_max) {
    log.Info("the limit on open files lowers max_connections to {}", WithCommas(room));
    network.connections_max = room;
  }
  auto server = std::make_unique<Server>(std::move(settings), log);
  WINNOW_TRY(server->ReadCredentials());
  WINNOW_TRY(server->OpenStore());
  WINNOW_TRY(server->OpenDoors());
  WINNOW_TRY(server->WritePidFile());
  server->network_->Start();
  return server;
}

Server::Server(Settings settings, ServerLog& log)
    : settings_(std::move(settings)),
      log_(log),
      warn_of_client_([&log](std::string_view message) { log.WarnOfClient(message); }),
      users_(settings_.data_dir, warn_of_client_),
      system_(settings_.memory_bytes),
      runtime_(system_.get()) {
  runtime_.helper_threads = std::min(runtime_.helper_threads, settings_.threads - 1);
  runtime_.report = [&log](bool is_failure, std::string_view message) {
    log.Write(is_failure ? ServerLog::Level::kError : ServerLog::Level::kInfo, message);
  };
}

Server::~Server() = default;

Result<void> Server::ReadCredentials() {
  WINNOW_TRY(users_.Refresh());
  if (settings_.needs_users && !users_.are_required()) {
    return Fail(ErrorCode::kInvalidInput,
                "auth is on, and there is no user; add one with `winnow users add`");
  }
  if (settings_.tls_certificate.empty()) return {};
  return tls_.emplace(settings_.tls_certificate, settings_.tls_key).Load();
}

void Server::Reload() {
  for (const Result<void>& done : {log_.Open(), query_log_ ? query_log_->Open() : Result<void>(),
                                   tls_ ? tls_->Load() : Result<void>()}) {
    if (!done) log_.Warn("{}", done.error().message);
  }
}

void Server::LogSlow(const SlowStatement& slow) {
  (query_log_ ? *query_log_ : log_)
      .Info("slow: {:.3f} s, {} connection {} of {}{}{}{}: {}",
            std::chrono::duration<double>(slow.time).count(), NameOf(slow.protocol), slow.session,
            slow.user, slow.user.empty() ? "" : " at ", slow.client,
            slow.has_failed ? ", failed" : "", slow.text);
}

Result<void> Server::OpenStore() {
  FitAllocatorTo(settings_.memory_bytes);
  memory_watch_.emplace(runtime_.memory, runtime_.clock, runtime_.foreground,
                        MemoryWatch::Process());
  const Stopwatch watch;
  WINNOW_ASSIGN(store_, Store::Open(runtime_, settings_.data_dir, settings_.store));
  const auto is_listed = [](const Table& table) { return table->schema.keeper != Keeper::kSql; };
  log_.Info("winnow {} opened {} in {:.2f} s: {}, durability {}, a memory budget of {} MiB, {}",
            WINNOW_VERSION, settings_.data_dir, watch.seconds(),
            Counted(std::ranges::count_if(store_->Tables(), is_listed), "table"),
            settings_.store.durability == Durability::kSync ? "sync" : "second",
            settings_.memory_bytes >> 20, Counted(settings_.threads, "thread"));
  if (::access((settings_.data_dir + "/manticore.json").c_str(), F_OK) == 0) {
    log_.Warn("{} holds Manticore's tables, which winnow cannot read", settings_.data_dir);
  }
  return {};
}

Result<void> Server::CheckExposure(const std::string& address) {
  if (users_.are_required()) {
    if (!tls_)
      log_.Warn(
          "{} is open beyond this machine with no TLS, so passwords and data can be overheard",
          address);
    return {};
  }
  if (!settings_.allows_anyone) {
    return Fail(ErrorCode::kDenied,
                "{} would be open beyond this machine, and there is no user; add one with `winnow "
                "users add`, or pass --allow-anyone-without-password",
                address);
  }
  log_.Warn(
      "{} is open beyond this machine, and there are no passwords: anyone who can reach it "
      "can read, change and delete all the data",
      address);
  return {};
}

// Nobody is accepted until the network starts.
Result<std::vector<std::string>> Server::Listen(const std::vector<ListenAddress>& addresses,
                                                Door& door, std::string_view protocol) {
  std::vector<std::string> bound;
  for (const ListenAddress& address : addresses) {
    const TlsDemand demand = address.needs_tls ? TlsDemand::kEveryone : settings_.tls_demand;
    Door& outermost = tls_ ? tunnels_.emplace_back(door, *tls_, demand, warn_of_client_) : door;
    WINNOW_ASSIGN(Listening listening, network_->Listen(address, outermost));
    if (!listening.is_local) WINNOW_TRY(CheckExposure(listening.address));
    log_.Info("listening for {} clients on {}", protocol, listening.address);
    bound.push_back(std::move(listening.address));
  }
  return bound;
}

Result<void> Server::OpenDoors() {
  if (!settings_.query_log.empty()) WINNOW_TRY(query_log_.emplace(settings_.query_log).Open());
  SqlOptions sql = settings_.sql;
  sql.watch.on_slow = [this](const SlowStatement& slow) { LogSlow(slow); };
  engine_ = std::make_unique<SqlEngine>(*store_, sql);
  keyspace_ = std::make_unique<keyspace::Keyspace>(*store_, settings_.threads);
  mysql_ =
      std::make_unique<mysql::MysqlDoor>(*engine_, users_, sql, runtime_.memory, runtime_.clock);
  const Network& network = network_.emplace(settings_.network, runtime_.memory);
  const http::Site site{*engine_, users_, settings_.http_hosts,
                        [this] { return keyspace_->Headroom(); },
                        [&network] { return network.refusals(); }};
  http_ = std::make_unique<http::HttpDoor>(site, sql.request_bytes_max, runtime_.memory,
                                           runtime_.clock);
  valkey_ = std::make_unique<valkey::ValkeyDoor>(
      *keyspace_, engine_->sessions(), users_,
      valkey::DoorOptions{sql.request_bytes_max, settings_.network.connections_max,
                          settings_.threads});
  postgres_ = std::make_unique<postgres::PostgresDoor>(*engine_, users_, sql.request_bytes_max,
                                                       runtime_.memory);
  watchdog_ =
      std::make_unique<Watchdog>(engine_->sessions(), users_, runtime_.foreground, warn_of_client_);
  WINNOW_ASSIGN(mysql_addresses_, Listen(settings_.mysql, *mysql_, "MySQL"));
  WINNOW_ASSIGN(http_addresses_, Listen(settings_.http, *http_, "HTTP"));
  WINNOW_ASSIGN(valkey_addresses_, Listen(settings_.valkey, *valkey_, "Valkey"));
  WINNOW_ASSIGN(postgres_addresses_, Listen(settings_.postgres, *postgres_, "PostgreSQL"));
  const ListenAddress local{.host = {},
                            .path = LocalSocketPath(settings_.data_dir),
                            .unlimited = true,
                            .knows_owner = true};
  if (const Result<Listening> listening = network_->Listen(local, *mysql_); !listening) {
    if (mysql_addresses_.empty()) return Fail(listening.error());
    log_.Warn("`winnow sql` will not reach this server: {}", listening.error().message);
  }
  return {};
}

Result<void> Server::WritePidFile() {
  if (settings_.pid_file.empty()) return {};
  std::FILE* const file = std::fopen(settings_.pid_file.c_str(), "we");
  const bool written = file != nullptr && std::fprintf(file, "%d\n", ::getpid()) > 0;
  if (file == nullptr || std::fclose(file) != 0 || !written) {
    return Fail(ErrorCode::kSystem, "cannot write the pid_file {}: {}", settings_.pid_file,
                std::generic_category().message(errno));
  }
  return {};
}

Result<void> Server::Stop() {
  network_.reset();
  watchdog_.reset();
  mysql_.reset();
  http_.reset();
  valkey_.reset();
  postgres_.reset();
  keyspace_.reset();
  const Result<void> settled = engine_->Settle();
  engine_.reset();
  const Result<void> closed = store_->Close();
  // While the folder is still locked, so that it cannot be the next server's.
  if (!settings_.pid_file.empty()) ::unlink(settings_.pid_file.c_str());
  store_.reset();
  return closed ? settled : closed;
}

}  // namespace winnow
