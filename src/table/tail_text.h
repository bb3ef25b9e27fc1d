#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "table/tail.h"
#include "text/memory_index.h"

namespace winnow {

// The words of a tail's text fields. Rows are indexed after they have been committed, or by the
// first reader who needs them, so that no writer waits for another's text. Any thread may use it.
class TailText {
 public:
  TailText(std::shared_ptr<const Tail> tail, MemoryBudget memory)
      : tail_(std::move(tail)), memory_(std::move(memory)) {}

  // Of just the first `rows`. Null if the column is younger than the tail.
  Result<std::shared_ptr<const FieldIndex>> Find(ColumnId column, std::uint32_t rows) const;
  // Indexes the newest rows, unless they are few or another thread is at it. `indexed` is told of
  // each column once that is done.
  void CatchUp(const std::function<void(ColumnId)>& indexed) const;
  [[nodiscard]] bool is_behind() const { return tail_->rows() >= caught_up_ + kRowsMin; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  static constexpr std::uint32_t kRowsMin = 32;

  Result<const MemoryIndex*> IndexLocked(const Column& column, std::uint32_t rows) const;

  const std::shared_ptr<const Tail> tail_;
  const MemoryBudget memory_;

  mutable std::mutex mutex_;
  mutable std::map<ColumnId, std::shared_ptr<MemoryIndex>> fields_;
  mutable std::atomic<std::uint32_t> caught_up_ = 0;
  mutable std::atomic<std::size_t> bytes_ = 0;
};

}  // namespace winnow
