#include "sql/postgres/row_feed.h"

#include <algorithm>
#include <deque>

namespace winnow::pg {
namespace {

// Its bytes still point into `from`.
void Slice(const Batch& from, std::size_t begin, std::size_t count, Batch& to) {
  to.Reset(from.type, count);
  const auto copy = [&](const auto& source, auto& target) {
    std::copy_n(source.begin() + static_cast<std::ptrdiff_t>(begin), count, target.begin());
  };
  copy(from.nulls, to.nulls);
  switch (HoldingOf(from.type)) {
    case Holding::kInteger:
      return copy(from.integers, to.integers);
    case Holding::kReal:
      return copy(from.reals, to.reals);
    case Holding::kBytes:
      return copy(from.bytes, to.bytes);
  }
}

RowBatch PointAt(const std::vector<Batch>& columns, std::size_t count) {
  RowBatch rows{count, {}};
  for (const Batch& column : columns) rows.columns.push_back(&column);
  return rows;
}

class TextList final : public Job {
 public:
  explicit TextList(std::vector<Row> rows) : rows_(std::move(rows)), columns_(rows_[0].size()) {}

  Result<Need> Advance(RowBatch& rows) override {
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      columns_[column].Reset(Type::kString, rows_.size());
      for (std::size_t i = 0; i < rows_.size(); ++i) columns_[column].Point(i, rows_[i][column]);
    }
    rows = PointAt(columns_, rows_.size());
    return Need::kNothing;
  }

 private:
  std::vector<Row> rows_;
  std::vector<Batch> columns_;
};

class HeldRows final : public Job {
 public:
  HeldRows(std::unique_ptr<Job> job, const MemoryBudget& memory)
      : job_(std::move(job)), memory_(memory, MemoryUse::kQueries) {}

  Result<Need> Advance(RowBatch& rows) override {
    if (!has_ended_) {
      RowBatch given;
      WINNOW_ASSIGN(const Need need, job_->Advance(given));
      if (given.rows != 0) WINNOW_TRY(Keep(given));
      if (need != Need::kNothing) return need;
      has_ended_ = true;
    }
    if (next_ == kept_.size()) return Need::kNothing;
    const std::vector<Batch>& columns = kept_[next_++];
    rows = PointAt(columns, columns[0].size());
    return next_ == kept_.size() ? Need::kNothing : Need::kTurn;
  }

  Result<void> Write() override { return job_->Write(); }
  void Wait(const Done& done) override { job_->Wait(done); }
  [[nodiscard]] std::uint64_t rows_written() const override { return job_->rows_written(); }

 private:
  Result<void> Keep(const RowBatch& given) {
    std::vector<Batch>& columns = kept_.emplace_back(given.columns.size());
    std::size_t bytes = memory_.bytes();
    for (std::size_t i = 0; i < columns.size(); ++i) {
      Batch& column = columns[i];
      Slice(*given.columns[i], 0, given.rows, column);
      for (std::size_t row = 0; row < given.rows && HoldingOf(column.type) == Holding::kBytes;
           ++row) {
        column.bytes[row] = column.arena.Copy(column.nulls[row] != 0 ? "" : column.bytes[row]);
      }
      bytes += sizeof(Batch) + given.rows * (1 + sizeof(std::string_view)) + column.arena.bytes();
    }
    return memory_.Resize(bytes, "RETURNING");
  }

  std::unique_ptr<Job> job_;
  Reservation memory_;
  std::deque<std::vector<Batch>> kept_;
  std::size_t next_ = 0;
  bool has_ended_ = false;
};

}  // namespace

Result<void> RowFeed::Advance() {
  rows_.rows = taken_ = 0;
  Result<Job::Need> need = job_->Advance(rows_);
  if (!need) rows_.rows = 0;
  WINNOW_ASSIGN(need_, std::move(need));
  return {};
}

RowBatch RowFeed::Take(std::uint64_t rows_max) {
  const std::size_t begin = taken_;
  const std::size_t count = std::min<std::uint64_t>(rows_max, rows_.rows - begin);
  taken_ += count;
  if (count == 0) return {};
  if (begin == 0) return {count, rows_.columns};
  rest_.resize(rows_.columns.size());
  for (std::size_t i = 0; i < rest_.size(); ++i) Slice(*rows_.columns[i], begin, count, rest_[i]);
  return PointAt(rest_, count);
}

std::unique_ptr<Job> ListTexts(std::vector<Row> rows) {
  return std::make_unique<TextList>(std::move(rows));
}

std::unique_ptr<Job> HoldRowsBack(std::unique_ptr<Job> job, const MemoryBudget& memory) {
  return std::make_unique<HeldRows>(std::move(job), memory);
}

}  // namespace winnow::pg
