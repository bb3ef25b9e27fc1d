#include "doors/http/admission.h"

#include <algorithm>

#include "access/crypto.h"
#include "base/ascii.h"
#include "doors/http/routes.h"
#include "expr/format.h"

namespace winnow::http {
namespace {

Admission TurnAway(int status, std::string reason) { return {{}, {{status, std::move(reason)}}}; }

// A site can point its own name at this machine, and its pages then count as this server's. It
// cannot do that with an address.
bool IsOwnHost(std::string_view host, std::span<const std::string> hosts) {
  if (host.starts_with('[')) return true;
  const std::string_view name = host.substr(0, host.rfind(':'));
  return name.find_first_not_of("0123456789.") == std::string_view::npos ||
         SameWord(name, "localhost") ||
         std::ranges::any_of(hosts, [&](const std::string& own) { return SameWord(name, own); });
}

// Any web page can make a browser send a POST to this machine, but not without naming the page's
// origin. The scheme may be that of a proxy.
bool IsFromAnotherOrigin(const Request& request) {
  return request.origin && !SameWord(*request.origin, "http://" + request.host) &&
         !SameWord(*request.origin, "https://" + request.host);
}

Admission LogIn(std::string_view authorization, const Peer& peer, Users& users) {
  constexpr std::string_view kScheme = "Basic ";
  std::optional<std::string> pair;
  if (SameWord(authorization.substr(0, kScheme.size()), kScheme)) {
    pair = crypto::FromBase64(authorization.substr(authorization.rfind(' ') + 1));
  }
  const std::size_t colon = pair ? pair->find(':') : std::string::npos;
  if (colon == std::string::npos) return TurnAway(401, "log in with HTTP's Basic authentication");
  const std::string_view name = std::string_view(*pair).substr(0, colon);
  const std::string_view password = std::string_view(*pair).substr(colon + 1);
  std::optional<Identity> proved = users.Recognize(name, password);
  if (!proved) proved = users.Verify(name, password, "HTTP client " + peer.name());
  return proved ? Admission{std::move(*proved)} : TurnAway(401, "wrong user or password");
}

}  // namespace

Admission Admit(const Request& request, const Peer& peer, Users& users,
                std::span<const std::string> hosts) {
  if (peer.tls() == Tls::kRequired)
    return TurnAway(403, fmt::format("{}: use https", kTlsIsRequired));
  if (IsFromAnotherOrigin(request)) {
    return TurnAway(
        403, fmt::format("requests from other web pages are refused, and this has the Origin {}",
                         QuotedExcerpt(*request.origin)));
  }
  // With users, a page that passes for this server's still lacks a password.
  if (users.are_required()) {
    if (!request.authorization && IsPublic(request)) return {};
    return LogIn(request.authorization.value_or(""), peer, users);
  }
  // From other machines come programs that know the server by any name, and send no Origin. Nor
  // does a page's GET of its own origin, and /status has the text of statements.
  if ((request.origin || peer.nearness() == Nearness::kLoopback || request.path == "/status") &&
      !IsOwnHost(request.host, hosts)) {
    return TurnAway(403, fmt::format("a server with no users answers only to localhost, an address "
                                     "or one of its http_hosts, and this has the Host {}",
                                     QuotedExcerpt(request.host)));
  }
  return {Identity::Anyone()};
}

}  // namespace winnow::http
