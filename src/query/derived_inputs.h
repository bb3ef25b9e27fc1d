#pragma once

#include <map>
#include <span>

#include "query/row_scores.h"
#include "query/table_text.h"
#include "text/highlighter.h"

namespace winnow {

// The inputs of a row that are not columns. What a search has not left here is computed on demand.
// One for each thread.
class DerivedInputs {
 public:
  // All must outlive it. `text` is null if the query has no text clause.
  DerivedInputs(const TableView& table, const Query& query, TableText* text, PartStreams reads)
      : table_(table), query_(query), text_(text), reads_(std::move(reads)) {}

  Result<void> Fill(std::size_t input, std::span<const RowAddress> rows, Batch& into);

  RowScores distances;
  RowScores weights;
  RowScores fusion_scores;

 private:
  Result<void> FillWeights(std::span<const RowAddress> rows, Batch& into);
  Result<void> FillHighlights(std::size_t place, std::span<const RowAddress> rows, Batch& into);
  Result<Highlighter*> HighlighterOf(std::size_t place);

  const TableView& table_;
  const Query& query_;
  TableText* text_;
  PartStreams reads_;
  std::vector<double> scores_;
  std::map<std::size_t, Highlighter> highlighters_;  // By place in the query.
};

}  // namespace winnow
