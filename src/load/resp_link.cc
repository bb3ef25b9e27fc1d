#include "load/resp_link.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>
#include <system_error>

#include "base/text.h"
#include "expr/parse.h"

namespace winnow::load {
namespace {

constexpr timeval kPatience{.tv_sec = 120, .tv_usec = 0};

Failure LinkFailure(std::string_view action) {
  return Fail(ErrorCode::kSystem, "cannot {} the server: {}", action,
              errno == EAGAIN ? "it has not answered for two minutes"
                              : std::generic_category().message(errno));
}

Failure Refused(std::string_view line) {
  return Fail(ErrorCode::kInvalidInput, "the server answered: {}", Printable(line.substr(0, 300)));
}

}  // namespace

void AppendBulk(std::string_view bytes, std::string& out) {
  out.append("$").append(std::to_string(bytes.size())).append("\r\n").append(bytes).append("\r\n");
}

Result<RespLink> RespLink::Connect(const Address& address) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int code =
          ::getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found);
      code != 0) {
    return Fail(ErrorCode::kNotFound, "cannot find the host {}: {}", address.host,
                ::gai_strerror(code));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, ::freeaddrinfo);
  int cause = 0;
  for (; found != nullptr; found = found->ai_next) {
    RespLink link(::socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const int on = 1;
    ::setsockopt(link.descriptor_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
      ::setsockopt(link.descriptor_, SOL_SOCKET, option, &kPatience, sizeof kPatience);
    if (link.descriptor_ >= 0 &&
        ::connect(link.descriptor_, found->ai_addr, found->ai_addrlen) == 0) {
      if (address.user) WINNOW_TRY(link.Call({"AUTH", *address.user, address.password}));
      return link;
    }
    cause = errno;
  }
  return Fail(ErrorCode::kSystem, "cannot connect to port {} of {}: {}", address.port, address.host,
              std::generic_category().message(cause));
}

RespLink::~RespLink() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

Result<void> RespLink::Send(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return LinkFailure("write to");
    bytes.remove_prefix(std::max<ssize_t>(sent, 0));
  }
  return {};
}

Result<void> RespLink::Receive() {
  std::array<char, 16384> room;  // Filled as far as it is used.
  const ssize_t got = ::recv(descriptor_, room.data(), room.size(), 0);
  if (got == 0) return Fail(ErrorCode::kSystem, "the server closed the connection");
  if (got < 0 && errno != EINTR) return LinkFailure("read from");
  input_.append(room.data(), std::max<ssize_t>(got, 0));
  return {};
}

Result<bool> RespLink::ReceiveLine() {
  WINNOW_TRY(Receive());
  if (!input_.ends_with("\r\n")) return false;
  if (input_[0] != ':' && input_[0] != '+')
    return Refused(std::string_view(input_).substr(1, input_.size() - 3));
  input_.clear();
  return true;
}

Result<RespValue> RespLink::ReadValue(std::size_t& at, int depth) {
  constexpr int kDepthMax = 16;
  while (input_.find("\r\n", at) == std::string::npos) WINNOW_TRY(Receive());
  const char type = input_[at];
  const std::size_t end = input_.find("\r\n", at);
  RespValue value{input_.substr(at + 1, end - at - 1), {}};
  at = end + 2;
  if (type == '-') return Refused(value.text);
  if (type == '+' || type == ':') return value;
  const Result<std::int64_t> size = ParseInteger(std::exchange(value.text, {}));
  if (!size || (type != '$' && type != '*') || depth > kDepthMax) {
    return Fail(ErrorCode::kSystem,
                "the server does not speak RESP: is that the port for Valkey's clients?");
  }
  for (std::int64_t i = 0; type == '*' && i < *size; ++i) {
    WINNOW_ASSIGN(value.items.emplace_back(), ReadValue(at, depth + 1));
  }
  if (type == '*' || *size < 0) return value;
  while (input_.size() < at + *size + 2) WINNOW_TRY(Receive());
  value.text = input_.substr(at, *size);
  at += *size + 2;
  return value;
}

Result<RespValue> RespLink::Call(std::span<const std::string> words) {
  std::string request = fmt::format("*{}\r\n", words.size());
  for (const std::string& word : words) AppendBulk(word, request);
  WINNOW_TRY(Send(request));
  std::size_t at = 0;
  Result<RespValue> reply = ReadValue(at, 0);
  input_.clear();
  if (!reply) return FailWithin(reply.error(), "{}", words[0]);
  return reply;
}

Result<std::map<std::string, double>> RespLink::Info(std::initializer_list<std::string> sections) {
  std::map<std::string, double> numbers;
  for (const std::string& section : sections) {
    WINNOW_ASSIGN(const RespValue reply, Call({"INFO", section}));
    for (std::string_view rest = reply.text; !rest.empty();) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(rest.size(), line.size() + 1));
      const std::size_t colon = line.find(':');
      if (const Result<double> number = ParseDouble(line.substr(colon + 1)))
        numbers[std::string(line.substr(0, colon))] = *number;
    }
  }
  return numbers;
}

}  // namespace winnow::load
