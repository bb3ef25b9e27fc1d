#include "doors/http/routes.h"

#include "doors/http/handlers.h"
#include "expr/format.h"
#include "sql/words.h"

namespace winnow::http {
namespace {

class HealthHandler final : public Handler {
 public:
  using Handler::Handler;

  Result<void> Start() override {
    return exchange_.Run(Sql("SHOW STATUS LIKE 'write_failure'"), [this](const Effect& status) {
      const std::string_view failure = status.rows[0][1].bytes();
      JsonWriter& json = exchange_.reply().Restart(failure.empty() ? 200 : 503).Object();
      json.Key("status").String(failure.empty() ? "ok" : "read_only");
      if (!failure.empty()) json.Key("error").String(failure);
      return Result<void>();
    });
  }
};

// Any web page can make a browser send a POST to this machine, but not without naming the page's
// origin. One that equals the Host proves nothing, since a site can point its own name here.
bool IsFromAnotherSite(const Request& request) {
  if (!request.origin) return false;
  const std::string_view host = request.host;
  const std::string_view name = host.substr(0, host.ends_with(']') ? host.size() : host.rfind(':'));
  return *request.origin != "http://" + request.host ||
         !sql::IsOneOf(name, {"localhost", "127.0.0.1", "[::1]"});
}

std::unique_ptr<Handler> HandlerOf(std::string_view path, Exchange& exchange) {
  if (path == "/health") return std::make_unique<HealthHandler>(exchange);
  if (path == "/sql") return NewSqlHandler(exchange);
  constexpr std::string_view kUpdate = "/_update/";
  if (const std::size_t at = path.find(kUpdate, 1); at != std::string_view::npos) {
    return NewPartialReplaceHandler(exchange, PercentDecoded(path.substr(1, at - 1)),
                                    PercentDecoded(path.substr(at + kUpdate.size())));
  }
  if (path.starts_with("/json/")) path.remove_prefix(std::string_view("/json").size());
  if (path == "/search") return NewSearchHandler(exchange);
  if (path == "/bulk") return NewBulkHandler(exchange);
  const std::optional<Verb> verb = path.starts_with('/') ? VerbNamed(path.substr(1)) : std::nullopt;
  return verb ? NewWriteHandler(exchange, *verb) : nullptr;
}

}  // namespace

std::unique_ptr<Handler> Route(Exchange& exchange) {
  const Request& request = exchange.request();
  Reply& reply = exchange.reply();
  if (IsFromAnotherSite(request)) {
    reply.Refuse(403, fmt::format("requests from web pages are refused, and this has the Origin {}",
                                  QuotedExcerpt(*request.origin)));
    return nullptr;
  }
  std::unique_ptr<Handler> handler = HandlerOf(request.path, exchange);
  if (handler == nullptr) {
    reply.Refuse(404, fmt::format("there is no path {}; there are /search, /insert, /replace, "
                                  "/update, /delete, /bulk, /sql and /health",
                                  QuotedExcerpt(request.path)));
    return nullptr;
  }
  // A page can send a GET with no Origin, but not one with a body.
  const bool is_health = request.path == "/health";
  const bool takes_get = is_health || (request.path.ends_with("/search") && !request.body.empty());
  if (request.method == (is_health ? "HEAD" : "POST") || (takes_get && request.method == "GET")) {
    return handler;
  }
  reply.Refuse(405,
               fmt::format("{} takes {}", QuotedExcerpt(request.path), is_health ? "GET" : "POST"));
  reply.Allow(is_health ? "GET, HEAD" : "POST");
  return nullptr;
}

}  // namespace winnow::http
