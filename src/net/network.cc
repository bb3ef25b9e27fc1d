#include "net/network.h"

#include <sys/socket.h>
#include <unistd.h>

#include <unordered_map>

#include "base/text.h"
#include "net/connection.h"
#include "net/listener.h"

namespace winnow {
namespace {

// How soon a time limit, a vanished client or a lack of free workers is noticed. Looking now and
// then costs a request nothing, where timers and a second read would cost it system calls.
constexpr std::chrono::milliseconds kWatchPeriod{50};

}  // namespace

struct Network::State final : Connection::Owner {
  State(NetworkOptions given, MemoryBudget budget)
      : options(std::move(given)),
        memory(std::move(budget)),
        workers(options.workers, options.cores) {}

  void Admit(Accepted client, Door& door, bool unlimited);
  void Warn(std::string_view message) override { options.warn(message); }
  bool Keep(std::size_t bytes_before, std::size_t bytes) override;
  void Forget(const Connection& connection) override;
  void Watch();

  const NetworkOptions options;
  const MemoryBudget memory;
  std::vector<std::unique_ptr<Listener>> listeners;

  std::mutex mutex;
  std::condition_variable changed;
  std::unordered_map<const Connection*, std::shared_ptr<Connection>> connections;
  bool stopping = false;
  std::atomic<std::uint64_t> refusals = 0;
  std::atomic<std::size_t> kept_bytes = 0;
  Connection::Time quiet_until;  // Of refusals, so that a flood of clients does not flood the log.

  Workers workers;
  std::jthread watcher;
};

void Network::State::Admit(Accepted client, Door& door, bool unlimited) {
  const Connection::Time now = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex);
  if (connections.size() >= options.connections_max && !unlimited) {
    ++refusals;
    const bool quiet = now < quiet_until;
    if (!quiet) quiet_until = now + std::chrono::minutes(1);
    lock.unlock();
    const std::string reason = fmt::format("too many connections: max_connections is {}",
                                           WithCommas(options.connections_max));
    if (!quiet) options.warn(fmt::format("refused {}: {}", client.name, reason));
    const std::string refusal = door.Refusal(reason);
    ::send(client.socket, refusal.data(), refusal.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    ::close(client.socket);
    return;
  }
  const auto connection = std::make_shared<Connection>(*this, workers, std::move(client),
                                                       now + options.handshake_time_max, memory);
  connections.emplace(connection.get(), connection);
  lock.unlock();
  connection->Start(door);
}

bool Network::State::Keep(std::size_t bytes_before, std::size_t bytes) {
  constexpr std::size_t kBudgetDivisor = 32;
  const std::size_t total = kept_bytes += bytes - bytes_before;
  if (total <= memory.limit() / kBudgetDivisor) return true;
  kept_bytes -= bytes;
  return false;
}

void Network::State::Forget(const Connection& connection) {
  const std::scoped_lock lock(mutex);
  connections.erase(&connection);
  if (stopping && connections.empty()) changed.notify_all();
}

void Network::State::Watch() {
  std::vector<std::shared_ptr<Connection>> watched;
  std::unique_lock lock(mutex);
  while (!stopping || !connections.empty()) {
    const bool stop = stopping;
    const Connection::Time now = std::chrono::steady_clock::now();
    for (const auto& [key, connection] : connections) {
      if (connection->NeedsWatching(now, options.patience) || stop) watched.push_back(connection);
    }
    lock.unlock();
    for (const auto& connection : watched) connection->Inspect(now, options.patience, stop);
    watched.clear();
    for (const auto& listener : listeners) listener->Accept();
    workers.Relieve();
    lock.lock();
    changed.wait_for(lock, kWatchPeriod,
                     [&] { return stopping && (!stop || connections.empty()); });
  }
}

Network::Network(NetworkOptions options, MemoryBudget memory)
    : state_(std::make_unique<State>(std::move(options), std::move(memory))) {}

Network::~Network() {
  for (const auto& listener : state_->listeners) listener->Close();
  {
    const std::scoped_lock lock(state_->mutex);
    state_->stopping = true;
    state_->changed.notify_all();
  }
  if (state_->watcher.joinable()) state_->watcher.join();
}

Result<Listening> Network::Listen(const ListenAddress& address, Door& door) {
  const auto admit = [state = state_.get(), &door, unlimited = address.unlimited](Accepted client) {
    state->Admit(std::move(client), door, unlimited);
  };
  auto listener =
      std::make_unique<Listener>(state_->workers, Listener::Calls{admit, state_->options.warn});
  WINNOW_ASSIGN(Listening listening, listener->Open(address));
  state_->listeners.push_back(std::move(listener));
  return listening;
}

std::uint64_t Network::refusals() const { return state_->refusals; }

void Network::Start() {
  state_->workers.Start();
  state_->watcher = std::jthread([state = state_.get()] { state->Watch(); });
}

}  // namespace winnow
