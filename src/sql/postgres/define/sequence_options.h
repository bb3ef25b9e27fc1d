// The sequences of serial and identity columns.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "sql/postgres/syntax/definition_tree.h"
#include "sql/postgres/tables/definition.h"

namespace winnow::pg::define {

// The integer type for which serial, bigserial or their like stands.
std::optional<TypeId> SerialType(const TypeName& name);

// With no name and no oid.
Result<SequenceDefinition> SequenceOf(SqlType type, std::span<const OptionSyntax> options);
// Limits that were those of the old type become those of the new.
Result<void> ChangeSequenceType(SequenceDefinition& sequence, SqlType type);

// The default of a serial column.
std::string NextValueText(std::string_view schema, const SequenceDefinition& sequence);

}  // namespace winnow::pg::define
