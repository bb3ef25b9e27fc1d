#pragma once

#include <span>
#include <string>
#include <vector>

#include "doors/http/json_input.h"
#include "doors/http/sql_text.h"

namespace winnow::http {

struct FieldHighlight {
  std::string field;
  Sql call;  // Of HIGHLIGHT().
};

// From a search's "highlight". `all_fields` are for one that names none.
Result<std::vector<FieldHighlight>> PlanHighlights(const Json& given,
                                                   std::span<const std::string> all_fields);

}  // namespace winnow::http
