#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "doors/http/json_input.h"

namespace winnow::http {

struct RequestedSort {
  std::string name;
  Json place;
  std::string_view direction;    // " ASC" or " DESC".
  std::string_view member = {};  // The function that picks one of a set, if any.
};

// One or an array of: "name", {"name": "desc"}, {"name": {"order": "desc", "mode": "max"}}.
Result<std::vector<RequestedSort>> ReadSortKeys(const Json& given);

}  // namespace winnow::http
