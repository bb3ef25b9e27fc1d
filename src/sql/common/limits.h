// What one statement may hold. docs/limits.md lists these.
#pragma once

#include <cstddef>

#include "base/limits.h"

namespace winnow::sql {

// The most that the settings of these two may be. Aliases count as expanded, and a chain of ANDs or
// of ORs is one level.
inline constexpr std::size_t kDepthMax = Limits().nesting;
inline constexpr std::size_t kTermsMax = Limits().terms;
// Those and all other nodes of the syntax tree, as in VALUES and IN. A list of numbers is one.
inline constexpr std::size_t kValuesMax = std::size_t{1} << 22;
inline constexpr std::size_t kListNumbersMax = std::size_t{1} << 20;
// Result columns, sort keys, assignments, options: the members of any other list.
inline constexpr std::size_t kItemsMax = 4096;
inline constexpr std::size_t kFacetsMax = 64;
inline constexpr std::size_t kRowsPerGroupMax = 10'000;
inline constexpr std::size_t kParametersMax = 65'535;
inline constexpr std::size_t kStatementBytesMax = std::size_t{1} << 30;
// Of the constants in a statement's expressions, aliases expanded.
inline constexpr std::size_t kConstantBytesMax = std::size_t{512} << 20;
inline constexpr std::size_t kSavepointsMax = 4096;

}  // namespace winnow::sql
