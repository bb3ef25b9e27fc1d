// Adding indexes to a draft, and choosing the engine's columns that serve them.
#pragma once

#include <string>
#include <string_view>

#include "sql/postgres/define/edit.h"

namespace winnow::pg::define {

// From its name, method, options, predicate, and the expressions and classes of its keys. One with
// no name gets one that ends in `label`. It becomes the draft's last.
Result<void> AddIndex(Edit& edit, Draft& draft, IndexDefinition index, std::string_view label);
// Its constraint goes too. Foreign keys that need it must have gone.
void RemoveIndex(Draft& draft, Oid index);

// For when the columns that it reads change their types: one before, and the other after.
void StopServing(Draft& draft, IndexDefinition& index);
Result<void> StartServing(Edit& edit, Draft& draft, IndexDefinition& index);
// Has its graph, if it has one, built anew under its present options.
void Rebuild(Draft& draft, const IndexDefinition& index);

bool Mentions(const IndexDefinition& index, std::string_view column);
// Whether a column of this type can be the engine's key.
bool SuitsEngineKey(SqlType type);
// The engine's column for a HiddenColumn of lexemes.
Column LexemeColumn();

}  // namespace winnow::pg::define
