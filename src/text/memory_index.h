#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "base/memory_budget.h"
#include "text/analyzer.h"
#include "text/field_index.h"
#include "text/growing_postings.h"

namespace winnow {

// One text field of a tail. One thread adds rows while any threads take views and read them.
class MemoryIndex : public std::enable_shared_from_this<MemoryIndex> {
 public:
  static Result<std::shared_ptr<MemoryIndex>> Create(const AnalyzerOptions& options,
                                                     const MemoryBudget& budget);
  MemoryIndex(Analyzer analyzer, const MemoryBudget& budget);

  // The next rows. After a failure, only the rows that there were before may be viewed.
  Result<void> Add(std::span<const std::string_view> texts);

  [[nodiscard]] std::uint32_t rows() const { return rows_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  // Just the first `rows` of rows(), statistics included, whatever is added later. It keeps this
  // index alive.
  [[nodiscard]] std::shared_ptr<const FieldIndex> View(std::uint32_t rows) const;

 private:
  class Reader;
  class Walker;

  struct Occurrence {
    std::uint32_t term;
    std::uint32_t row;
    std::uint32_t position;
  };

  static constexpr std::uint32_t kRowsPerSum = 256;

  std::uint32_t NumberOf(std::string_view term);
  void ApplyPending();
  void AddLength(std::uint32_t length);

  // Only the adding thread uses these. It analyses rows without the lock, and then applies them.
  Analyzer analyzer_;
  std::vector<Occurrence> pending_;
  std::vector<std::uint32_t> pending_lengths_;
  Reservation reservation_;
  bool has_failed_ = false;

  // The adding thread changes these under the lock, and other threads read them under it.
  mutable std::mutex mutex_;
  TermTable terms_;
  std::vector<GrowingPostings> postings_;  // By term. Those of pending_ may have none yet.
  PostingStore store_;
  // It is copied to grow, so that a view can keep the one that it saw.
  std::shared_ptr<std::vector<std::uint32_t>> lengths_;
  std::vector<std::uint64_t> words_before_{0};  // Every kRowsPerSum rows.
  std::uint64_t words_ = 0;

  std::atomic<std::uint32_t> rows_ = 0;
  std::atomic<std::size_t> bytes_ = 0;
};

}  // namespace winnow
