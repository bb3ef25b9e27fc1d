#include "query/derived_inputs.h"

#include <limits>

namespace winnow {
namespace {

void FillScores(const RowScores& scores, double absent, Type type, std::span<const RowAddress> rows,
                Batch& into) {
  into.Reset(type, rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const double* score = scores.Find(rows[i]);
    into.reals[i] = score != nullptr ? *score : absent;
  }
}

}  // namespace

Result<void> DerivedInputs::Fill(std::size_t input, std::span<const RowAddress> rows, Batch& into) {
  if (input == kDistanceInput && !query_.knn.empty()) {
    FillScores(distances, std::numeric_limits<float>::max(), Type::kFloat, rows, into);
    return {};
  }
  if (input == kFusionScoreInput && query_.fusion) {
    FillScores(fusion_scores, 0, Type::kDouble, rows, into);
    return {};
  }
  if (input == kWeightInput && text_ != nullptr) return FillWeights(rows, into);
  if (input - kFirstHighlightInput < query_.highlights.size()) {
    return FillHighlights(input - kFirstHighlightInput, rows, into);
  }
  return Fail(ErrorCode::kInvalidInput, "the query uses a score of a search that it does not make");
}

Result<void> DerivedInputs::FillWeights(std::span<const RowAddress> rows, Batch& into) {
  scores_.clear();
  for (const RowAddress row : rows) {
    const double* known = weights.Find(row);
    if (known == nullptr) break;
    scores_.push_back(*known);
  }
  const std::size_t known = scores_.size();
  scores_.resize(rows.size());
  WINNOW_TRY(text_->Score(rows.subspan(known), scores_.data() + known));
  into.Reset(WeightInput(query_.text->ranker).type, rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (into.type == Type::kDouble) {
      into.reals[i] = scores_[i];
    } else {
      into.integers[i] = static_cast<std::int64_t>(scores_[i]);
    }
  }
  return {};
}

Result<Highlighter*> DerivedInputs::HighlighterOf(std::size_t place) {
  if (const auto open = highlighters_.find(place); open != highlighters_.end()) {
    return &open->second;
  }
  const Highlight& highlight = query_.highlights[place];
  const TextQuery nothing;
  const TextQuery& query =
      highlight.query ? *highlight.query : (query_.text ? query_.text->query : nothing);
  WINNOW_ASSIGN(Highlighter highlighter,
                Highlighter::Open(query, SearchedFields(table_.schema(), {}), highlight.options));
  return &highlighters_.emplace(place, std::move(highlighter)).first->second;
}

Result<void> DerivedInputs::FillHighlights(std::size_t place, std::span<const RowAddress> rows,
                                           Batch& into) {
  const Highlight& highlight = query_.highlights[place];
  WINNOW_ASSIGN(Highlighter* const highlighter, HighlighterOf(place));
  const std::vector<std::size_t> fields = TextFields(table_.schema());
  std::vector<Highlighter::Passages> shown(rows.size(), {{}, false});
  ColumnGatherer gatherer;
  Batch texts;
  for (const std::size_t column : highlight.columns) {
    const auto field =
        static_cast<std::uint32_t>(std::ranges::find(fields, column) - fields.begin());
    WINNOW_TRY(gatherer.Read(table_, table_.schema().columns[column], rows, texts, reads_));
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (texts.nulls[i] != 0) continue;
      WINNOW_ASSIGN(Highlighter::Passages next, highlighter->Highlight(field, texts.bytes[i]));
      Highlighter::Passages& all = shown[i];
      if (next.has_match && all.has_match) {
        all.text.append(highlight.field_separator).append(next.text);
      } else if (next.has_match || (highlight.shows_unmatched && all.text.empty())) {
        all = std::move(next);
      }
    }
  }
  into.Reset(Type::kString, rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) into.bytes[i] = into.arena.Copy(shown[i].text);
  return {};
}

}  // namespace winnow
