#include "net/unix_socket.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace winnow {
namespace {

constexpr std::size_t kPathBytesMax = sizeof(sockaddr_un::sun_path) - 1;

std::string Cause() { return std::generic_category().message(errno); }

Failure Lost(std::string_view cause) {
  return Fail(ErrorCode::kSystem, "lost the connection to the server: {}", cause);
}

}  // namespace

Result<UnixAddress> UnixAddress::Of(const std::string& path) {
  if (path.size() <= kPathBytesMax) return UnixAddress{path, OwnedDescriptor()};
  const std::size_t name_at = path.rfind('/') + 1;
  const std::string folder_path = path.substr(0, name_at) + ".";
  OwnedDescriptor folder(::open(folder_path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (folder.get() < 0) {
    return Fail(ErrorCode::kSystem, "cannot open the folder of {}: {}", path, Cause());
  }
  std::string brief = fmt::format("/proc/self/fd/{}/{}", folder.get(), path.substr(name_at));
  if (brief.size() > kPathBytesMax) {
    return Fail(ErrorCode::kInvalidInput, "{} is too long a name for a socket", path);
  }
  return UnixAddress{std::move(brief), std::move(folder)};
}

Result<UnixClient> UnixClient::Connect(const std::string& path) {
  WINNOW_ASSIGN(const UnixAddress where, UnixAddress::Of(path));
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  where.path.copy(address.sun_path, kPathBytesMax);
  OwnedDescriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (socket.get() < 0 ||
      ::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    const bool absent = errno == ENOENT || errno == ECONNREFUSED;
    return Fail(absent ? ErrorCode::kNotFound : ErrorCode::kSystem, "cannot connect to {}: {}",
                path, Cause());
  }
  return UnixClient(std::move(socket));
}

Result<void> UnixClient::Send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno == EINTR) continue;
    if (sent < 0) return Lost(Cause());
    bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
  return {};
}

Result<std::size_t> UnixClient::Receive(std::span<char> into) {
  for (;;) {
    const ssize_t got = ::recv(socket_.get(), into.data(), into.size(), 0);
    if (got > 0) return static_cast<std::size_t>(got);
    if (got == 0) return Lost("it closed the socket");
    if (errno != EINTR) return Lost(Cause());
  }
}

}  // namespace winnow
