#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/stop_signal.h"
#include "query/filter.h"

namespace winnow {

// The conditions that must all hold for `filter` to.
std::vector<const Expression*> Conjuncts(const Expression& filter);

// Which rows a query is about: those that are live, have one of its keys if it names any, and pass
// its conditions. It counts that work in the profile.
class Matcher {
 public:
  // All that is passed by reference must outlive it. Without `keys`, which may be null, it takes
  // those of a condition that lists some.
  Matcher(const TableView& table, std::span<const Expression* const> conditions,
          const std::vector<Value>* keys, QueryProfile& profile, const StopSignal& stop);

  [[nodiscard]] const TableView& table() const { return table_; }
  [[nodiscard]] PartProfile& profile(std::uint32_t part) const { return profile_[part]; }
  [[nodiscard]] const StopSignal& stop() const { return stop_; }

  [[nodiscard]] bool has_keys() const { return keys_.has_value(); }
  // Null if there are no conditions.
  [[nodiscard]] const Filter* filter() const { return filter_ ? &*filter_ : nullptr; }
  [[nodiscard]] bool MatchesAll(std::uint32_t part) const {
    return !keys_ && !filter_ && table_.parts[part].live_rows() == table_.parts[part].rows();
  }

  // Appends a part's matches, ascending, a block at a time from 0. Says whether there are more.
  Result<bool> NextBlock(std::uint32_t part, std::uint32_t block, std::vector<std::uint32_t>& rows);
  // Removes the rows that do not match. They may be in any order, which is kept.
  Result<void> Keep(std::uint32_t part, std::vector<std::uint32_t>& rows);

 private:
  Result<void> FindKeys();
  Result<void> KeepPassing(std::uint32_t part, std::vector<std::uint32_t>& rows);

  const TableView& table_;
  QueryProfile& profile_;
  const StopSignal& stop_;
  std::optional<Filter> filter_;
  std::optional<std::vector<Value>> keys_;
  std::vector<std::vector<std::uint32_t>> keyed_rows_;  // By part, once the keys have been found.
  std::vector<std::uint64_t> mask_;
  std::vector<std::uint32_t> listed_;
};

}  // namespace winnow
