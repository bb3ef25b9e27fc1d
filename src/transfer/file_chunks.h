#pragma once

#include <deque>
#include <mutex>

#include "table/row_load.h"
#include "transfer/import_plan.h"

namespace winnow::transfer {

// The vectors of a second file, one for each row of the first.
class JoinedVectors {
 public:
  JoinedVectors(VectorSource& source, std::string rows_name)
      : source_(source), rows_name_(std::move(rows_name)) {}

  Result<void> Read(std::size_t rows, Batch& into);
  [[nodiscard]] std::size_t dimension() const { return source_.dimension(); }
  // Fails if any are left.
  Result<void> Finish();

 private:
  VectorSource& source_;
  const std::string rows_name_;
  std::uint64_t rows_read_ = 0;
};

// A file's rows, as its plan types them. Threads take turns to cut a block off the file, and parse
// their blocks side by side.
class FileChunks final : public ChunkSource {
 public:
  // `vectors` is null unless the plan joins them. All must outlive it.
  FileChunks(RecordFile& file, const ImportPlan& plan, JoinedVectors* vectors,
             const Progress& progress)
      : file_(file), plan_(plan), vectors_(vectors), progress_(progress) {}

  [[nodiscard]] std::string name() const override { return file_.name(); }
  Result<std::optional<RowChunk>> Next(ThreadPool& pool) override;

 private:
  void ReadRound(ThreadPool& pool);
  Result<RowChunk> Parse(TextBlock& block, Records& records) const;

  RecordFile& file_;
  const ImportPlan& plan_;
  JoinedVectors* const vectors_;
  const Progress& progress_;
  std::vector<Records> records_;  // For each thread.

  std::mutex mutex_;
  std::deque<Result<RowChunk>> ready_;  // In the file's order, so its first fault is the one told.
  std::uint64_t bytes_ = 0;
  bool has_ended_ = false;
};

}  // namespace winnow::transfer
