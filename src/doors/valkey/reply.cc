#include "doors/valkey/reply.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.h"
#include "expr/format.h"

namespace winnow::valkey {

void Reply::Line(char type, std::int64_t number) {
  std::array<char, 24> line{type};
  char* end = std::to_chars(&line[1], &line[line.size() - 2], number).ptr;
  *end++ = '\r';
  *end++ = '\n';
  out_.append(line.data(), end);
}

void Reply::Simple(std::string_view text) {
  if (std::ranges::any_of(text, [](char c) { return c < ' ' || c > '~'; })) return Bulk(text);
  out_.append("+").append(text).append("\r\n");
}

void Reply::Bulk(std::string_view bytes) {
  if (out_.size() > kReplyBytesMax) return;
  Line('$', std::ssize(bytes));
  out_.append(bytes).append("\r\n");
}

void Reply::Real(double value) {
  std::string text;
  AppendShortest(value, text);
  if (!dialect_.wants_maps()) return Bulk(text);
  out_.append(",").append(text).append("\r\n");
}

void Reply::Verbatim(std::string_view text) {
  constexpr std::string_view kFormat = "txt:";
  if (!dialect_.is_resp3) return Bulk(text);
  Line('=', std::ssize(kFormat) + std::ssize(text));
  out_.append(kFormat).append(text).append("\r\n");
}

void Reply::Error(std::string_view message, bool is_bare) {
  constexpr std::array<std::string_view, 7> kCodes = {
      "ERR ", "WRONGTYPE ", "EXECABORT ", "NOPROTO ", "WRONGPASS ", "NOAUTH ", "NOPERM "};
  is_bare |= std::ranges::any_of(kCodes, [&](auto code) { return message.starts_with(code); });
  out_.append(is_bare ? "-" : "-ERR ").append(Printable(message)).append("\r\n");
}

void Reply::Error(const winnow::Error& error, bool is_bare) {
  const bool lacks_code = error.code == ErrorCode::kDenied && !error.message.starts_with("NOAUTH ");
  Error(lacks_code ? "NOPERM " + error.message : error.message, is_bare);
}

Result<void> Reply::CheckSize() const {
  if (out_.size() <= kReplyBytesMax) return {};
  return Fail(ErrorCode::kNoRoom, "the reply would pass the limit of {} MiB", kReplyBytesMax >> 20);
}

}  // namespace winnow::valkey
