// A client's side of each protocol, as far as it takes to get an input past the framing.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace winnow::fuzz {

std::string MysqlLogin();
std::string MysqlPacket(std::string_view payload, char number = 0);
// With the login in front.
std::string MysqlQuery(std::string_view sql);

std::string PostgresLogin();
// The first byte is the type.
std::string PostgresMessage(std::string_view typed_body);
// With the login in front.
std::string PostgresQuery(std::string_view sql);

// Of "METHOD PATH BODY".
std::string HttpRequest(std::string_view words);

std::string RespCommand(std::span<const std::string_view> words);

}  // namespace winnow::fuzz
