#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "base/guarded.h"
#include "sql/session.h"

namespace winnow {

// A place in a statement's results, for one who takes a row at a time and may pause after any. As
// its stream, it must be destroyed before its session is, or runs another statement.
class ResultReader {
 public:
  explicit ResultReader(std::unique_ptr<RowStream> stream) : stream_(std::move(stream)) {}

  [[nodiscard]] const std::vector<ResultColumn>& columns() const { return stream_->columns(); }

  // If no row is at hand and more may come, does a bounded step of work, which may give none.
  Result<void> Fill() {
    if (has_row() || !has_more_) return {};
    batch_.rows = row_ = 0;
    WINNOW_ASSIGN(has_more_, Guarded([&] { return stream_->Next(batch_); }));
    return {};
  }
  // Whether Fill() may give rows beyond those at hand.
  [[nodiscard]] bool has_more() const { return has_more_; }

  // True once for each result, when its first row or its end has come. Columns that wait for that
  // leave an early failure as an error and nothing else.
  bool TakeHeading() { return (has_row() || !has_more_) && !std::exchange(is_headed_, true); }

  // The row at hand is row() of batch().
  [[nodiscard]] bool has_row() const { return row_ < batch_.rows; }
  [[nodiscard]] const RowBatch& batch() const { return batch_; }
  [[nodiscard]] std::size_t row() const { return row_; }
  void NextRow() { ++row_; }

  [[nodiscard]] bool has_next_set() const { return stream_->has_next_set(); }
  // Once this one has no row and no more.
  Result<void> NextSet() {
    WINNOW_TRY(Guarded([&] { return stream_->NextSet(); }));
    *this = ResultReader(std::move(stream_));
    return {};
  }

 private:
  std::unique_ptr<RowStream> stream_;
  RowBatch batch_;
  std::size_t row_ = 0;
  bool has_more_ = true;
  bool is_headed_ = false;
};

}  // namespace winnow
