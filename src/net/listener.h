#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "net/connection.h"
#include "net/network.h"
#include "net/workers.h"

namespace winnow {

// A socket that clients connect to. Any thread may use it.
class Listener {
 public:
  struct Calls {
    std::function<void(Accepted client)> admit;  // It takes over the socket.
    std::function<void(std::string_view message)> warn;
  };

  // It must outlive the threads of `workers`.
  Listener(Workers& workers, Calls calls) : workers_(workers), calls_(std::move(calls)) {}
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  Result<Listening> Open(const ListenAddress& address);
  // Does nothing if it is accepting already.
  void Accept();
  void Close();

 private:
  // These two fail with just the cause.
  Result<Listening> OpenTcp(const std::string& host, std::uint16_t port);
  Result<Listening> OpenUnix(const std::string& path);
  void TakeClients();
  [[nodiscard]] Nearness NearnessOf(int socket, std::string_view name) const;

  Workers& workers_;
  const Calls calls_;
  std::string path_;
  bool knows_owner_ = false;

  std::mutex mutex_;
  int descriptor_ = -1;
  bool is_accepting_ = false;
  bool is_failing_ = false;
};

}  // namespace winnow
