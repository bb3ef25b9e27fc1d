#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/memory_budget.h"
#include "base/result.h"
#include "net/door.h"

namespace winnow {

// How long a client may keep its conversation waiting.
struct Patience {
  Duration holding = std::chrono::hours(8);  // See Conversation::is_holding().
  Duration receiving = std::chrono::seconds(60);
};

struct NetworkOptions {
  std::size_t workers = 8;
  std::size_t cores = 2;
  std::size_t connections_max = 10'000;
  Duration handshake_time_max = std::chrono::seconds(10);  // Until Peer::Admit().
  Patience patience = {};
  std::function<void(std::string_view message)> warn;  // On any thread.
};

struct ListenAddress {
  std::string host;        // A name or a numeric address.
  std::uint16_t port = 0;  // 0: any that is free.
  std::string path;        // Of a Unix socket, in place of those two.
  bool unlimited = false;  // Its clients are let in past `connections_max`.
  bool needs_tls = false;
  bool knows_owner = false;  // See Nearness::kOwner.
};

struct Listening {
  std::string address;  // "127.0.0.1:9306", "[::1]:9306" or the path.
  bool is_local;        // Only this machine can reach it.
};

// Every door's listeners and connections, and the threads that serve them. A connection that waits,
// for its client or for a commit, holds no thread.
class Network {
 public:
  // `memory` counts the large replies that wait for their clients.
  Network(NetworkOptions options, MemoryBudget memory);
  // Stops listening, interrupts every conversation, and waits until each has been destroyed.
  ~Network();

  // Before Start(). `door` must outlive the network.
  Result<Listening> Listen(const ListenAddress& address, Door& door);
  void Start();

  [[nodiscard]] std::uint64_t refusals() const;  // For too many connections.

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace winnow
