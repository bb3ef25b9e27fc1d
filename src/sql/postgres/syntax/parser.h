// Parses PostgreSQL's dialect. Errors have a position. What PostgreSQL has and the tree cannot
// hold gives 0A000. No tree is deeper than kDepthMax of sql/common/limits.h, counting expressions,
// subqueries, joins and set operations together, so code that walks one may recurse.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "sql/postgres/syntax/tree.h"

namespace winnow::pg {

inline constexpr std::size_t kIdentifierBytesMax = 63;

// Empty statements are left out. `text` is valid UTF-8.
Result<std::vector<std::shared_ptr<const Statement>>> ParseStatements(std::string_view text,
                                                                      std::size_t depth_max);

Result<Node> ParseExpression(std::string_view text);
Result<TypeName> ParseTypeName(std::string_view text);
// As regclass reads one: `t`, `s.t`, `"My Table"`. A keyword needs no quotes. Fails with 42602.
Result<QualifiedName> ParseQualifiedName(std::string_view text);

// As quote_ident() does: in quotes only if it needs them.
std::string QuoteIdentifier(std::string_view name);

// The bytes up to and including the first semicolon outside quotes, comments and brackets.
std::optional<std::size_t> CompleteStatementLength(std::string_view text);

}  // namespace winnow::pg
