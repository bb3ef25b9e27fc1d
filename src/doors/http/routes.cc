#include "doors/http/routes.h"

#include "doors/http/console_files.h"
#include "doors/http/handlers.h"
#include "doors/http/reports.h"
#include "expr/format.h"
#include "sql/engine_state.h"

namespace winnow::http {
namespace {

// The page loads nothing from elsewhere, runs no script that is not one of its files, and cannot be
// put in another page's frame.
constexpr std::string_view kConsolePolicy =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'";

const ConsoleFile* ConsoleFileAt(std::string_view path) {
  constexpr std::string_view kFolder = "/console/";
  if (path != "/" && !path.starts_with(kFolder)) return nullptr;
  const std::span<const ConsoleFile> files = ConsoleFiles();
  const std::string_view name = path == "/" ? "index.html" : path.substr(kFolder.size());
  const auto found = std::ranges::find(files, name, &ConsoleFile::name);
  return found == files.end() ? nullptr : &*found;
}

void SendConsoleFile(const ConsoleFile& file, Reply& reply) {
  reply.AddHeader(kConsolePolicy);
  reply.AddHeader("Cache-Control: no-cache");
  reply.SetBody(file.name.ends_with(".js")    ? "text/javascript"
                : file.name.ends_with(".css") ? "text/css"
                : file.name.ends_with(".svg") ? "image/svg+xml"
                                              : "text/html",
                std::string(file.contents));
}

void SendHealth(const Site& site, const Identity& who, Reply& reply) {
  const std::string failure = site.engine.state().store.Status().write_failure;
  JsonWriter& json = reply.Restart(failure.empty() ? 200 : 503).Object();
  json.Key("status").String(failure.empty() ? "ok" : "read_only");
  if (!failure.empty() && who.role != Role::kNone) json.Key("error").String(failure);
}

bool IsPage(const Request& request) {
  return IsPublic(request) || request.path == "/metrics" || request.path == "/status";
}

void SendPage(const Request& request, const Site& site, const Identity& who, Reply& reply) {
  if (const ConsoleFile* file = ConsoleFileAt(request.path)) return SendConsoleFile(*file, reply);
  reply.AddHeader("Cache-Control: no-store");
  if (request.path == "/health") return SendHealth(site, who, reply);
  if (request.path == "/status") return WriteStatus(site, who, reply.json());
  reply.SetBody("text/plain; version=0.0.4", Metrics(site));
}

std::unique_ptr<Handler> HandlerOf(std::string_view path, Exchange& exchange) {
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

bool IsPublic(const Request& request) {
  return request.path == "/health" || ConsoleFileAt(request.path) != nullptr;
}

std::unique_ptr<Handler> Route(Exchange& exchange, const Site& site, const Identity& who) {
  const Request& request = exchange.request();
  Reply& reply = exchange.reply();
  const bool is_page = IsPage(request);
  if (is_page && (request.method == "GET" || request.method == "HEAD")) {
    SendPage(request, site, who, reply);
    return nullptr;
  }
  std::unique_ptr<Handler> handler = is_page ? nullptr : HandlerOf(request.path, exchange);
  if (handler == nullptr && !is_page) {
    reply.Refuse(404, fmt::format("there is no path {}; there are /search, /insert, /replace, "
                                  "/update, /delete, /bulk, /sql, /health, /metrics, /status and "
                                  "the console at /",
                                  QuotedExcerpt(request.path)));
    return nullptr;
  }
  // A page can send a GET with no Origin, but not one with a body.
  const bool takes_get = request.path.ends_with("/search") && !request.body.empty();
  if (!is_page && (request.method == "POST" || (takes_get && request.method == "GET")))
    return handler;
  reply.Refuse(405,
               fmt::format("{} takes {}", QuotedExcerpt(request.path), is_page ? "GET" : "POST"));
  reply.AddHeader(is_page ? "Allow: GET, HEAD" : "Allow: POST");
  return nullptr;
}

}  // namespace winnow::http
