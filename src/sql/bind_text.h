// What SQL says of text fields: their names, HIGHLIGHT() and CALL KEYWORDS.
#pragma once

#include "sql/binder.h"
#include "sql/listing.h"
#include "sql/match_syntax.h"

namespace winnow::sql {

// Its place among TextFields().
Result<std::size_t> FieldNamed(const Schema& schema, std::string_view name);
// It fills in what `rules` say of the table.
Result<TextQuery> ParseMatchOn(const Schema& schema, std::string_view text, MatchRules rules);

// HIGHLIGHT([{options}] [, 'fields'] [, 'query'])
Result<Highlight> BindHighlight(Binder& binder, const Node& call);

Result<Listing> RunKeywords(const Context& context, const CallKeywords& call);

}  // namespace winnow::sql
