#include "doors/http/reply.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "net/door.h"

namespace winnow::http {
namespace {

std::string_view PhraseOf(int status) {
  using Phrase = std::pair<int, std::string_view>;
  constexpr std::array<Phrase, 13> kPhrases = {{
      {200, "OK"},
      {400, "Bad Request"},
      {401, "Unauthorized"},
      {403, "Forbidden"},
      {404, "Not Found"},
      {405, "Method Not Allowed"},
      {409, "Conflict"},
      {413, "Content Too Large"},
      {415, "Unsupported Media Type"},
      {417, "Expectation Failed"},
      {431, "Request Header Fields Too Large"},
      {501, "Not Implemented"},
      {503, "Service Unavailable"},
  }};
  const auto* const found = std::ranges::find(kPhrases, status, &Phrase::first);
  return found == kPhrases.end() ? "Internal Server Error" : found->second;
}

}  // namespace

int StatusOf(const Error& error) {
  using enum ErrorCode;
  if (error.code == kInvalidInput || error.code == kUnsupported) return 400;
  if (error.code == kExists || error.code == kConflict) return 409;
  if (error.code == kDenied) return 403;
  return error.code == kNoRoom ? 503 : 500;
}

JsonWriter& Reply::Restart(int status) {
  status_ = status;
  json_ = {};
  return json_;
}

void Reply::SetBody(std::string_view type, std::string text) {
  type_ = type;
  json_.text() = std::move(text);
}

void Reply::Refuse(int status, std::string_view reason) {
  if (!is_streamed_) Restart(status).Object();
  while (json_.unclosed().size() > 1) json_.Close();
  if (json_.unclosed() == "]") json_.Object();
  json_.Key("error").String(reason);
  is_cut_short_ = is_streamed_;
  if (is_cut_short_) keeps_alive_ = false;
}

void Reply::WriteHead(std::string& out) const {
  fmt::format_to(std::back_inserter(out), "HTTP/1.1 {} {}\r\n", status_, PhraseOf(status_));
  out.append("Content-Type: ").append(type_).append("; charset=UTF-8\r\n");
  out.append("X-Content-Type-Options: nosniff\r\n").append(headers_);
  if (status_ == 401) out += "WWW-Authenticate: Basic realm=\"winnow\", charset=\"UTF-8\"\r\n";
  if (!keeps_alive_) out += "Connection: close\r\n";
  if (keeps_alive_ && is_version_10_) out += "Connection: keep-alive\r\n";
}

void Reply::WritePiece(std::string& out) {
  std::string& text = json_.text();
  if (text.empty()) return;
  if (!is_version_10_) fmt::format_to(std::back_inserter(out), "{:x}\r\n", text.size());
  out += text;
  if (!is_version_10_) out += "\r\n";
  text.clear();
}

void Reply::Flush(std::string& out) {
  if (json_.text().size() < Turn::kOutputBytes || !has_body_) return;
  if (!std::exchange(is_streamed_, true)) {
    if (is_version_10_) keeps_alive_ = false;  // It has no other way to mark the end.
    WriteHead(out);
    out += is_version_10_ ? "\r\n" : "Transfer-Encoding: chunked\r\n\r\n";
  }
  WritePiece(out);
}

void Reply::Finish(std::string& out) {
  while (!json_.unclosed().empty()) json_.Close();
  if (is_streamed_) {
    WritePiece(out);
    if (!is_version_10_ && !is_cut_short_) out += "0\r\n\r\n";
    return;
  }
  WriteHead(out);
  fmt::format_to(std::back_inserter(out), "Content-Length: {}\r\n\r\n", json_.text().size());
  if (has_body_) out += json_.text();
}

}  // namespace winnow::http
