#pragma once

#include "doors/valkey/arguments.h"
#include "doors/valkey/query_syntax.h"

namespace winnow::valkey {

// The options that FT.SEARCH, FT.AGGREGATE and FT.EXPLAIN share.
struct QueryOptions {
  // Says whether one was next.
  Result<bool> Take(Arguments& rest);
  // For a search whose scores matter. Some clients name a scorer whether or not they do.
  [[nodiscard]] Result<void> CheckScorer() const;

  QueryParameters parameters;
  std::optional<std::int64_t> timeout_ms;
  std::int64_t dialect = 2;
  bool is_verbatim = false;
  std::int64_t slop = -1;  // None.
  bool in_order = false;
  Strings in_fields;
  std::string_view scorer = "BM25STD";
};

}  // namespace winnow::valkey
