// The options of WITH (...), SET (...) and RESET (...).
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "sql/postgres/syntax/definition_tree.h"
#include "sql/postgres/tables/definition.h"

namespace winnow::pg::define {

// Adds or replaces those given, which must suit an index of that method, or with none, a table.
Result<void> SetOptions(std::span<const OptionSyntax> given, std::optional<IndexMethod> method,
                        StorageOptions& options);
void ResetOptions(std::span<const OptionSyntax> given, StorageOptions& options);

std::optional<std::uint32_t> IntegerOption(const StorageOptions& options, std::string_view name);

}  // namespace winnow::pg::define
