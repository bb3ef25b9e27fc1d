#include "server/server.h"

#include <malloc.h>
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
  WINNOW_TRY(server->OpenStore());
  WINNOW_TRY(server->OpenDoors());
  WINNOW_TRY(server->WritePidFile());
  server->network_->Start();
  return server;
}

Server::Server(Settings settings, ServerLog& log)
    : settings_(std::move(settings)),
      log_(log),
      system_(settings_.memory_bytes),
      runtime_(system_.get()) {
  runtime_.helper_threads = std::min(runtime_.helper_threads, settings_.threads - 1);
  runtime_.report = [&log](bool is_failure, std::string_view message) {
    log.Write(is_failure ? ServerLog::Level::kError : ServerLog::Level::kInfo, message);
  };
}

Server::~Server() = default;

Result<void> Server::OpenStore() {
  // Left to itself, the allocator lets each thread keep up to 64 MB that a query has freed, where
  // neither the memory budget nor ReleaseFreeHeap() reaches it.
  ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 2 << 20);
  ::mallopt(M_MXFAST, 0);  // Its lists of small blocks are swept at every allocation of a vector.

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

Result<std::vector<std::string>> Server::Listen(const std::vector<ListenAddress>& addresses,
                                                Door& door, std::string_view protocol) {
  std::vector<std::string> bound;
  for (const ListenAddress& address : addresses) {
    WINNOW_ASSIGN(Listening listening, network_->Listen(address, door));
    log_.Info("listening for {} clients on {}", protocol, listening.address);
    if (!listening.is_local) {
      log_.Warn(
          "{} is open beyond this machine, and there are no passwords: anyone who can reach it "
          "can read, change and delete all the data",
          listening.address);
    }
    bound.push_back(std::move(listening.address));
  }
  return bound;
}

Result<void> Server::OpenDoors() {
  engine_ = std::make_unique<SqlEngine>(*store_, settings_.sql);
  mysql_ =
      std::make_unique<mysql::MysqlDoor>(*engine_, settings_.sql, runtime_.memory, runtime_.clock);
  http_ = std::make_unique<http::HttpDoor>(*engine_, settings_.sql.request_bytes_max,
                                           runtime_.memory, runtime_.clock);
  keyspace_ = std::make_unique<keyspace::Keyspace>(*store_, settings_.threads);
  valkey_ = std::make_unique<valkey::ValkeyDoor>(
      *keyspace_, valkey::DoorOptions{settings_.sql.request_bytes_max,
                                      settings_.network.connections_max, settings_.threads});
  postgres_ = std::make_unique<postgres::PostgresDoor>(*engine_, settings_.sql.request_bytes_max,
                                                       runtime_.memory);
  network_ = std::make_unique<Network>(settings_.network);
  WINNOW_ASSIGN(mysql_addresses_, Listen(settings_.mysql, *mysql_, "MySQL"));
  WINNOW_ASSIGN(http_addresses_, Listen(settings_.http, *http_, "HTTP"));
  WINNOW_ASSIGN(valkey_addresses_, Listen(settings_.valkey, *valkey_, "Valkey"));
  WINNOW_ASSIGN(postgres_addresses_, Listen(settings_.postgres, *postgres_, "PostgreSQL"));
  const ListenAddress local{{}, 0, LocalSocketPath(settings_.data_dir), true};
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
