#include "fuzz/framing.h"

#include <fmt/format.h>

namespace winnow::fuzz {
namespace {

using namespace std::string_literals;

std::string BigEndian(std::size_t number) {
  return {static_cast<char>(number >> 24), static_cast<char>(number >> 16),
          static_cast<char>(number >> 8), static_cast<char>(number)};
}

}  // namespace

std::string MysqlPacket(std::string_view payload, char number) {
  const std::string length = BigEndian(payload.size());
  return std::string{length[3], length[2], length[1], number}.append(payload);
}

std::string MysqlLogin() {
  // Protocol 4.1, with several statements and results to a query.
  const std::string head = "\x00\x82\x0b\x00\x00\x00\x00\x01\x2d"s + std::string(23, '\0');
  return MysqlPacket(head + "user\0\0mysql_native_password\0"s, 1);
}

std::string MysqlQuery(std::string_view sql) {
  return MysqlLogin() + MysqlPacket("\x03"s.append(sql));
}

std::string PostgresMessage(std::string_view typed_body) {
  if (typed_body.empty()) return {};
  return (typed_body[0] + BigEndian(typed_body.size() + 3)).append(typed_body.substr(1));
}

std::string PostgresLogin() { return PostgresMessage(" \0\3\0\0user\0winnow\0\0"s).substr(1); }

std::string PostgresQuery(std::string_view sql) {
  return PostgresLogin() + PostgresMessage("Q"s.append(sql) + '\0');
}

std::string HttpRequest(std::string_view words) {
  const std::size_t end = std::min(words.find(' ', words.find(' ') + 1), words.size());
  return fmt::format("{} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n{}",
                     words.substr(0, end), words.size() - end, words.substr(end));
}

std::string RespCommand(std::span<const std::string_view> words) {
  std::string command = fmt::format("*{}\r\n", words.size());
  for (const std::string_view word : words)
    command += fmt::format("${}\r\n{}\r\n", word.size(), word);
  return command;
}

}  // namespace winnow::fuzz
