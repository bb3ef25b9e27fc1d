#pragma once

#include <string_view>

#include "sql/postgres/types/text_search.h"

namespace winnow::pg::builtin {

// tsvector @@ tsquery.
bool VectorMatches(std::string_view vector, const TsQuery& query);

}  // namespace winnow::pg::builtin
