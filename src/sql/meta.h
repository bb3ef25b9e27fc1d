#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "query/cursor.h"

namespace winnow::sql {

struct Context;

// `query`, about the same rows as `source`.
Query OverRowsOf(const Query& source, Query query);
// Gives one row: how many `source` keeps.
Query CountOf(const Query& source);

// What a text search leaves uncounted until SHOW META asks, since counting may cost far more than
// its first page did. It keeps no rows alive, so an idle connection holds back no memory or files.
class DeferredCounts {
 public:
  DeferredCounts(const TableView& table, const Query& query, bool wants_total);

  // Unset if it is not wanted, or the table has since been dropped or altered.
  Result<std::optional<std::uint64_t>> CountMatches(const Context& context) const;
  Result<std::vector<KeywordCount>> CountKeywords(const Context& context) const;

 private:
  // The search's own snapshot, unless a flush or a merge has ended that, and then the latest.
  [[nodiscard]] std::optional<TableView> View(const Context& context) const;

  TableView table_;  // Without its pins.
  std::vector<std::weak_ptr<const void>> pins_;
  Query rows_;
  bool wants_total_;
};

// Of the latest SELECT from a table.
struct Meta {
  std::uint64_t rows_sent = 0;
  MatchCount found{0, true};
  Duration time{};
  std::size_t facets = 0;
  std::optional<DeferredCounts> deferred = {};
};

}  // namespace winnow::sql
