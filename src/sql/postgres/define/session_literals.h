#pragma once

#include <string>

#include "sql/postgres/tables/context.h"
#include "sql/postgres/tables/definition.h"

namespace winnow::pg::define {

// Spells out literals in kept text, which is bound again for each writer: 'now', a time with no
// zone and a regclass with no schema must go on meaning what they do in this session. Text that
// cannot be bound as `wanted` is left alone.
Result<void> FixSessionLiterals(std::string& text, const Definition& table, SqlType wanted,
                                Context& context);

}  // namespace winnow::pg::define
