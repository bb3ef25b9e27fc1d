// Parts of a query in MATCH's syntax. Each is one operand, in parentheses.
#pragma once

#include <string>
#include <string_view>

#include "doors/http/json_input.h"

namespace winnow::http {

// `fields` is like "title,body", "!title", "*" or "_all". `given` is the words, or an object that
// has them as its "query". The result is empty if there are none.
Result<std::string> MatchOfWords(std::string_view fields, const Json& given, bool is_phrase);

// Whether `text`, in MATCH's syntax, stays within the parentheses that are put around it.
bool IsSelfContained(std::string_view text);

}  // namespace winnow::http
