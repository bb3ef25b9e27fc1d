#pragma once

#include <cstdint>
#include <optional>

#include "sql/postgres/types/text_search.h"
#include "text/text_query.h"

namespace winnow::pg::run {

struct TextTranslation {
  TextQuery query;              // It matches every row that the tsquery does,
  bool is_exact = true;         // and no other.
  bool may_be_refused = false;  // It is large or has a prefix, so it may pass a limit of the index.
};

// For the lexemes in that text field. Nothing if the index would rule out no row.
std::optional<TextTranslation> TranslateTsQuery(const TsQuery& query, std::uint32_t field);

}  // namespace winnow::pg::run
