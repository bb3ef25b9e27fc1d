#pragma once

#include <algorithm>
#include <vector>

#include "table/table_view.h"

namespace winnow {

// A number that a search has found for each of some rows, such as its distance.
class RowScores {
 public:
  struct Entry {
    RowAddress address;
    double score;
  };

  // Of entries for one row, combine(a, b) makes one, in the order given.
  template <class Combine>
  void Assign(std::vector<Entry> entries, Combine combine) {
    const auto rank = [](const Entry& entry) { return Rank(entry.address); };
    if (!std::ranges::is_sorted(entries, {}, rank)) std::ranges::stable_sort(entries, {}, rank);
    entries_.clear();
    entries_.reserve(entries.size());
    for (const Entry& entry : entries) {
      if (!entries_.empty() && Rank(entries_.back().address) == Rank(entry.address)) {
        entries_.back().score = combine(entries_.back().score, entry.score);
      } else {
        entries_.push_back(entry);
      }
    }
  }
  // No row may come twice.
  void Assign(std::vector<Entry> entries) {
    entries_ = std::move(entries);
    std::ranges::sort(entries_, {}, [](const Entry& entry) { return Rank(entry.address); });
  }

  // Or null.
  [[nodiscard]] const double* Find(RowAddress address) const {
    const auto found = std::ranges::lower_bound(
        entries_, Rank(address), {}, [](const Entry& entry) { return Rank(entry.address); });
    return found != entries_.end() && Rank(found->address) == Rank(address) ? &found->score
                                                                            : nullptr;
  }
  // By part and row.
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

 private:
  static std::uint64_t Rank(RowAddress address) {
    return std::uint64_t{address.part} << 32 | address.row;
  }

  std::vector<Entry> entries_;
};

}  // namespace winnow
