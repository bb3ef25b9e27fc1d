#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/stop_signal.h"
#include "query/filter.h"

namespace winnow {

// The conditions that must all hold for `filter` to.
std::vector<const Expression*> Conjuncts(const Expression& filter);

// Which rows a query is about: those that are live, have one of its keys if it names any, match
// its text and pass its conditions. It counts that work in the profile.
class Matcher {
 public:
  // All that is passed by reference must outlive it. Without `keys`, which may be null, it takes
  // those of a condition that lists some.
  Matcher(const TableView& table, std::span<const Expression* const> conditions,
          const std::vector<Value>* keys, QueryProfile& profile, const StopSignal& stop,
          TableText* text = nullptr, std::span<TableText* const> text_tests = {});

  [[nodiscard]] const TableView& table() const { return table_; }
  [[nodiscard]] PartProfile& profile(std::uint32_t part) const { return profile_[part]; }
  [[nodiscard]] PartStreams streams() const { return StreamsOf(profile_); }
  [[nodiscard]] const StopSignal& stop() const { return stop_; }

  [[nodiscard]] bool has_keys() const { return keys_.has_value(); }
  // Null if there are no conditions.
  [[nodiscard]] const Filter* filter() const { return filter_ ? &*filter_ : nullptr; }
  [[nodiscard]] bool only_filters() const { return !keys_ && text_ == nullptr; }
  // Whether every live row matches.
  [[nodiscard]] bool keeps_all() const { return only_filters() && !filter_; }
  [[nodiscard]] bool MatchesAll(std::uint32_t part) const {
    return keeps_all() && table_.parts[part].live_rows() == table_.parts[part].rows();
  }

  // Appends a part's matches, ascending, a block at a time from 0. Says whether there are more.
  Result<bool> NextBlock(std::uint32_t part, std::uint32_t block, std::vector<std::uint32_t>& rows);
  // A bit for each row of the block that matches. It is a prefix of `room`.
  Result<Words> MatchBlock(std::uint32_t part, std::uint32_t block,
                           std::span<std::uint64_t, kBlockWords> room);
  // Removes the rows that do not match. They may be in any order, which is kept.
  Result<void> Keep(std::uint32_t part, std::vector<std::uint32_t>& rows);
  Result<void> KeepButForText(std::uint32_t part, std::vector<std::uint32_t>& rows);

 private:
  void NotePlan(std::uint32_t part);
  Result<void> KeepKeyed(std::uint32_t part, std::vector<std::uint32_t>& rows);
  Result<void> FindKeys();
  Result<void> KeepPassing(std::uint32_t part, std::vector<std::uint32_t>& rows);

  const TableView& table_;
  QueryProfile& profile_;
  const StopSignal& stop_;
  TableText* text_;
  std::optional<Filter> filter_;
  std::optional<std::vector<Value>> keys_;
  std::vector<std::vector<std::uint32_t>> keyed_rows_;  // By part, once the keys have been found.
  std::vector<std::uint64_t> mask_;
  std::vector<std::uint32_t> listed_;
};

}  // namespace winnow
