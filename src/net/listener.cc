#include "net/listener.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "net/unix_socket.h"

namespace winnow {
namespace {

Failure LastCause() {
  return Fail(ErrorCode::kSystem, "{}", std::generic_category().message(errno));
}

bool IsLoopback(std::string_view name) {
  return name.starts_with("127.") || name.starts_with("[::1]") || name.starts_with("[::ffff:127.");
}

struct SocketAddress {
  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }

  std::string name() {
    if (storage.ss_family == AF_UNIX) return "localhost";
    std::array<char, NI_MAXHOST> host{};
    std::array<char, NI_MAXSERV> port{};
    ::getnameinfo(get(), size, host.data(), host.size(), port.data(), port.size(),
                  NI_NUMERICHOST | NI_NUMERICSERV);
    if (storage.ss_family == AF_INET6) return fmt::format("[{}]:{}", host.data(), port.data());
    return fmt::format("{}:{}", host.data(), port.data());
  }

  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
};

}  // namespace

Listener::~Listener() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

Result<Listening> Listener::Open(const ListenAddress& address) {
  knows_owner_ = address.knows_owner;
  const bool is_tcp = address.path.empty();
  Result<Listening> listening =
      is_tcp ? OpenTcp(address.host, address.port) : OpenUnix(address.path);
  if (listening && ::listen(descriptor_, SOMAXCONN) != 0) listening = LastCause();
  if (listening) return listening;
  return FailWithin(
      listening.error(), "cannot listen on {}",
      is_tcp ? fmt::format("port {} of {}", address.port, address.host) : address.path);
}

Result<Listening> Listener::OpenTcp(const std::string& host, std::uint16_t port) {
  addrinfo hints{};
  hints.ai_flags = AI_NUMERICSERV;
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int code = ::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found);
      code != 0) {
    return Fail(ErrorCode::kSystem, "{}", ::gai_strerror(code));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, ::freeaddrinfo);
  while (found != nullptr && found->ai_family != AF_INET) found = found->ai_next;
  if (found == nullptr) found = owner.get();

  descriptor_ = ::socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (descriptor_ < 0) return LastCause();
  // Accepted sockets inherit the last two.
  const int on = 1;
  ::setsockopt(descriptor_, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  ::setsockopt(descriptor_, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
  ::setsockopt(descriptor_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  SocketAddress bound;
  if (::bind(descriptor_, found->ai_addr, found->ai_addrlen) != 0 ||
      ::getsockname(descriptor_, bound.get(), &bound.size) != 0) {
    return LastCause();
  }
  const std::string name = bound.name();
  return Listening{name, IsLoopback(name)};
}

Result<Listening> Listener::OpenUnix(const std::string& path) {
  // What a killed server left, and nothing else.
  if (struct stat status{}; ::lstat(path.c_str(), &status) == 0 && S_ISSOCK(status.st_mode)) {
    const Result<UnixClient> owner = UnixClient::Connect(path);
    if (!owner && owner.error().code == ErrorCode::kNotFound) ::unlink(path.c_str());
  }
  WINNOW_ASSIGN(const UnixAddress address, UnixAddress::Of(path));
  sockaddr_un name{.sun_family = AF_UNIX, .sun_path = {}};
  address.path.copy(name.sun_path, sizeof name.sun_path - 1);
  descriptor_ = ::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (descriptor_ < 0 ||
      ::bind(descriptor_, reinterpret_cast<const sockaddr*>(&name), sizeof name) != 0)
    return LastCause();
  path_ = path;
  return Listening{path, true};
}

void Listener::Accept() {
  const std::scoped_lock lock(mutex_);
  if (descriptor_ < 0 || std::exchange(is_accepting_, true)) return;
  workers_.PostWork([this](Workers::Seat& /*seat*/) { TakeClients(); });
}

void Listener::TakeClients() {
  const std::scoped_lock lock(mutex_);
  try {
    while (descriptor_ >= 0) {
      SocketAddress from;
      const int socket = ::accept4(descriptor_, from.get(), &from.size, SOCK_CLOEXEC);
      if (socket >= 0) {
        is_failing_ = false;
        std::string name = from.name();
        const Nearness nearness = NearnessOf(socket, name);
        calls_.admit({socket, std::move(name), nearness});
      } else if (errno == EAGAIN) {
        return workers_.Await(descriptor_, Workers::Wanted::kInput,
                              [this](Workers::Seat& /*seat*/) { TakeClients(); });
      } else if (errno != ECONNABORTED && errno != EINTR) {
        throw std::system_error(errno, std::generic_category());
      }
    }
  } catch (const std::exception& error) {
    // Out of descriptors, most likely. Trying again at once would spin, so the watcher does.
    is_accepting_ = false;
    if (!std::exchange(is_failing_, true))
      calls_.warn(fmt::format("cannot accept connections: {}", error.what()));
  }
}

Nearness Listener::NearnessOf(int socket, std::string_view name) const {
  if (path_.empty()) return IsLoopback(name) ? Nearness::kLoopback : Nearness::kRemote;
  ucred client{};
  socklen_t size = sizeof client;
  const bool is_owner = knows_owner_ &&
                        ::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &client, &size) == 0 &&
                        (client.uid == 0 || client.uid == ::geteuid());
  return is_owner ? Nearness::kOwner : Nearness::kUnixSocket;
}

void Listener::Close() {
  const std::scoped_lock lock(mutex_);
  workers_.Ignore(descriptor_);
  ::close(std::exchange(descriptor_, -1));
  if (!path_.empty()) ::unlink(path_.c_str());
}

}  // namespace winnow
