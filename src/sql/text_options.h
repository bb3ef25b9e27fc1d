// The options of a table or a column that say how text becomes words. They are kept as notes.
#pragma once

#include "sql/syntax.h"

namespace winnow::sql {

bool IsTextOption(std::string_view name);
// Fails, naming it, unless it is such an option with a value that is supported.
Result<void> CheckTextOption(const Property& property);

// Gives each indexed field the analyzer of its own options, and else of the table's. Unless `anew`,
// those that have one keep it.
Result<void> ResolveAnalyzers(Schema& schema, bool anew);

// Whether some field asks for prefixes or infixes, which makes ? and % wildcards.
bool HasSingleWildcards(const Schema& schema);

}  // namespace winnow::sql
