// What operators keep of their input. Each of these counts its memory when it is told to: after a
// batch. `purpose` is as for Reservation::Resize(), and is a literal.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sql/postgres/run/operator.h"

namespace winnow::pg::run {

class RowStore {
 public:
  RowStore(const Execution& execution, std::span<const Slot> layout, std::string_view purpose);
  RowStore(const RowStore&) = delete;
  RowStore& operator=(const RowStore&) = delete;
  ~RowStore() = default;

  // From the first of `columns`, which may be more than it has.
  void Add(std::span<const Batch* const> columns, std::size_t row);
  // `other_bytes` are for what its owner keeps beside it.
  Result<void> Account(std::size_t other_bytes = 0);

  [[nodiscard]] std::size_t size() const { return rows_.rows(); }
  [[nodiscard]] const std::vector<const Batch*>& columns() const { return columns_; }
  // How many of its rows make a batch.
  [[nodiscard]] std::size_t step_rows() const;

 private:
  BatchMaker rows_;
  std::vector<const Batch*> columns_;
  Reservation memory_;
  std::string_view purpose_;
};

// Packs some columns of a row as bytes that compare as the row does.
class KeyPacker {
 public:
  KeyPacker() = default;
  // Of `slots`, in batches of that layout.
  KeyPacker(const Execution& execution, std::span<const Slot> layout, std::span<const Slot> slots);

  void AddColumn(std::size_t column, SqlType type, bool is_descending = false,
                 bool nulls_first = false);
  // Valid until the next call.
  std::string_view Pack(std::span<const Batch* const> columns, std::size_t row,
                        std::string_view prefix = {});

 private:
  struct Part {
    std::size_t column;
    SqlType type;
    bool is_descending;
    bool nulls_first;
  };

  std::vector<Part> parts_;
  std::string packed_;
};

// Numbers distinct keys from 0.
class KeyNumbers {
 public:
  KeyNumbers(const Execution& execution, std::string_view purpose)
      : memory_(execution.queries().memory, MemoryUse::kQueries), purpose_(purpose) {}

  // Its number, and whether it is new.
  std::pair<std::uint32_t, bool> Add(std::string_view key);
  [[nodiscard]] std::optional<std::uint32_t> Find(std::string_view key) const;
  Result<void> Account();

 private:
  std::unordered_map<std::string_view, std::uint32_t> numbers_;
  Arena keys_;
  Reservation memory_;
  std::string_view purpose_;
};

// Sorts rows, which are numbered from 0 as they come, by their keys and then by their numbers. It
// sorts runs as they fill and merges them as they leave, so that no one step is long.
class KeySorter {
 public:
  struct Entry {
    std::string_view key;
    std::uint32_t row;

    friend auto operator<=>(const Entry&, const Entry&) = default;
  };

  void Add(std::string_view key);
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] std::size_t bytes() const {
    return keys_.bytes() + entries_.capacity() * sizeof(Entry);
  }

  // Keeps the first `count` of more than that, and gives their numbers, ascending. They are then
  // numbered from 0 again.
  std::vector<std::uint32_t> KeepFirst(std::size_t count);
  // Whether a row with that key would come after those that KeepFirst() kept.
  [[nodiscard]] bool Rejects(std::string_view key) const { return cutoff_ && key >= *cutoff_; }

  // After the last Add(). Null at the end.
  const Entry* Next();

 private:
  struct Run {
    std::size_t next;
    std::size_t end;
  };

  void EndRun();

  std::vector<Entry> entries_;
  Arena keys_;
  std::vector<Run> runs_;  // A heap.
  std::size_t sorted_ = 0;
  std::optional<std::string> cutoff_;
};

}  // namespace winnow::pg::run
