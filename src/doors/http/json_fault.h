#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace winnow::http {

// What is wrong with `text` as JSON, and where: "doc.title: ... at byte 31". ParseJson() is much
// faster, but knows no place.
std::optional<std::string> FindJsonFault(std::string_view text);

}  // namespace winnow::http
