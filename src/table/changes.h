#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "base/memory_budget.h"
#include "expr/batch.h"
#include "table/generation.h"

namespace winnow {

struct Change {
  static constexpr ColumnId kDelete = 0;

  Sequence sequence;
  std::uint32_t row;
  ColumnId column;  // Or kDelete.
  Value value;
};

// The deletes and patches of one segment or tail: a generation, and the changes made since. Each
// reader names a sequence number, no older than the generation, and sees the changes up to that.
//
// Any thread may read while one adds. A query holds the lock for one batch of rows at most, and
// none is taken until something has been added.
class Changes {
 public:
  explicit Changes(const MemoryBudget& memory,
                   std::shared_ptr<const Generation> base = std::make_shared<const Generation>());

  // Sequence numbers must not go down, and the row must not be deleted already.
  void Add(Change change);

  [[nodiscard]] std::size_t CountDeleted(Sequence at) const;
  // Clears the bits of deleted rows in `mask`, which starts at `first_row`, a multiple of 64.
  void RemoveDeleted(Sequence at, std::uint32_t first_row, Words mask) const;
  void RemoveDeleted(Sequence at, std::vector<std::uint32_t>& rows) const;
  [[nodiscard]] bool IsDeleted(Sequence at, std::uint32_t row) const;

  // Puts patched values in `values`, which holds that column of `rows`. They point into this
  // object.
  void ApplyPatches(Sequence at, ColumnId column, std::span<const std::uint32_t> rows,
                    Batch& values) const;
  // Appends each row from `begin` to `end` that may have a patch in that column, maybe twice.
  void ListPatched(ColumnId column, std::uint32_t begin, std::uint32_t end,
                   std::vector<std::uint32_t>& rows) const;

  // Everything up to `at`. It is base() itself if nothing was added by then.
  [[nodiscard]] std::shared_ptr<const Generation> Freeze(Sequence at) const;
  // What was added later than `sequence`, in order.
  [[nodiscard]] std::vector<Change> After(Sequence sequence) const;

  [[nodiscard]] const std::shared_ptr<const Generation>& base() const { return base_; }
  // The memory of what was added.
  [[nodiscard]] std::size_t added_bytes() const { return added_bytes_; }

 private:
  struct Deletion {
    Sequence sequence;
    std::uint32_t row;
  };

  // These need mutex_.
  [[nodiscard]] std::span<const Deletion> DeletionsAfter(Sequence at, std::size_t stretch) const;
  [[nodiscard]] bool IsAddedDeletion(Sequence at, std::uint32_t row) const;
  [[nodiscard]] static const Change* Latest(std::span<const Change* const> versions, Sequence at);

  const std::shared_ptr<const Generation> base_;
  std::atomic<std::size_t> added_bytes_ = 0;

  mutable std::mutex mutex_;
  Reservation memory_;
  std::deque<Change> added_;
  std::vector<Sequence> deleted_at_;
  // By stretch of rows, so that a reader of an old snapshot looks at few of the later ones.
  std::vector<std::vector<Deletion>> deletions_;
  Bitset deleted_;
  std::map<ColumnId, std::map<std::uint32_t, std::vector<const Change*>>> patches_;
};

}  // namespace winnow
