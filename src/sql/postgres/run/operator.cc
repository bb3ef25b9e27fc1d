#include "sql/postgres/run/operator.h"

#include <numeric>

namespace winnow::pg::run {

Result<bool> Operator::Next(RowBatch& rows) {
  rows.rows = 0;
  rows.columns.clear();
  if (has_ended_) return false;
  WINNOW_TRY(stop().Check());
  WINNOW_ASSIGN(const bool more, Step(rows));
  has_ended_ = !more;
  rows_given_ += rows.rows;
  return more;
}

Explanation Operator::Explain() const {
  Explanation explanation = Describe(*execution().explainer());
  explanation.rows = rows_given_;
  return explanation;
}

Evaluators::Evaluators(std::vector<Expression> expressions) : expressions_(std::move(expressions)) {
  evaluators_.reserve(expressions_.size());
  for (const Expression& expression : expressions_) evaluators_.emplace_back(expression);
}

Result<void> Evaluators::Evaluate(const RowBatch& rows, const StopSignal& stop, RowBatch& values) {
  BatchInputs inputs(rows, stop);
  values.columns.resize(evaluators_.size());
  for (std::size_t i = 0; i < evaluators_.size(); ++i) {
    WINNOW_ASSIGN(values.columns[i], evaluators_[i].Evaluate(inputs));
  }
  values.rows = rows.rows;
  return {};
}

void Gatherer::Gather(std::span<const Batch* const> from, std::span<const std::uint32_t> places,
                      RowBatch& rows) {
  columns_.resize(from.size());
  for (std::size_t i = 0; i < from.size(); ++i) {
    Batch& column = columns_[i];
    column.Reset(from[i]->type, places.size());
    for (std::size_t row = 0; row < places.size(); ++row) {
      PointAt(places[row] == kNoRow ? Datum() : Datum::Of(*from[i], places[row]), column, row);
    }
    rows.columns.push_back(&column);
  }
  rows.rows = places.size();
}

void Gatherer::GatherRange(std::span<const Batch* const> from, std::size_t begin, std::size_t end,
                           RowBatch& rows) {
  range_.resize(end - begin);
  std::iota(range_.begin(), range_.end(), static_cast<std::uint32_t>(begin));
  Gather(from, range_, rows);
}

void Gatherer::Keep(const RowBatch& from, std::span<const std::uint32_t> places, RowBatch& rows) {
  if (places.size() == from.rows) {
    rows = from;
  } else if (!places.empty()) {
    Gather(from.columns, places, rows);
  }
}

BatchMaker::BatchMaker(const Execution& execution, std::span<const Slot> layout)
    : columns_(layout.size()) {
  for (std::size_t i = 0; i < layout.size(); ++i)
    columns_[i].type = HeldAs(execution.TypeOf(layout[i]));
}

void BatchMaker::Clear() {
  for (Batch& column : columns_) column.Reset(column.type, 0);
  rows_ = 0;
  bytes_ = 0;
}

void BatchMaker::Point(std::size_t column, const Datum& value) {
  Batch& batch = columns_[column];
  batch.nulls.push_back(value.is_null ? 1 : 0);
  bytes_ += 1 + sizeof(std::string_view) + value.bytes.size();
  switch (HoldingOf(batch.type)) {
    case Holding::kInteger:
      return batch.integers.push_back(value.integer);
    case Holding::kReal:
      return batch.reals.push_back(value.real);
    case Holding::kBytes:
      return batch.bytes.push_back(value.bytes);
  }
}

void BatchMaker::Copy(std::size_t column, const Datum& value) {
  Datum copy = value;
  if (!value.bytes.empty()) copy.bytes = columns_[column].arena.Copy(value.bytes);
  Point(column, copy);
}

void BatchMaker::Give(RowBatch& rows) const {
  for (const Batch& column : columns_) rows.columns.push_back(&column);
  rows.rows = rows_;
}

void PointAt(const Datum& value, Batch& batch, std::size_t row) {
  batch.nulls[row] = value.is_null ? 1 : 0;
  switch (HoldingOf(batch.type)) {
    case Holding::kInteger:
      batch.integers[row] = value.integer;
      return;
    case Holding::kReal:
      batch.reals[row] = value.real;
      return;
    case Holding::kBytes:
      batch.bytes[row] = value.bytes;
      return;
  }
}

void ListTrueRows(const Batch& truth, std::vector<std::uint32_t>& places) {
  places.clear();
  for (std::uint32_t row = 0; row < truth.size(); ++row) {
    if (IsTrueAt(truth, row)) places.push_back(row);
  }
}

}  // namespace winnow::pg::run
