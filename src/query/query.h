// What every door asks of one table.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "expr/expression.h"
#include "table/schema.h"
#include "text/text_query.h"
#include "winnow/options.h"

namespace winnow {

// Keeps the options.k nearest of the rows that have a vector and pass the rest of the query.
struct KnnClause {
  std::size_t column;  // In the schema. It has an index.
  std::vector<float> vector;
  SearchOptions options;
  // What DistanceInput() adds to a distance, as a float, for doors that define it otherwise.
  float distance_offset = 0;
  double fusion_weight = 1;
  // If set, it keeps all that are no farther, and options.k is only how many to look for first.
  std::optional<double> radius = {};
  // Unset: the index's. Under any other the search is exact, and still pruned by the codes.
  std::optional<Metric> metric = {};
  // It is one of a series with ever more rows, so Limits::k is about what that series is for.
  bool is_step = false;
};

// Keeps the rows whose text matches. Its fields are those of TextFields().
struct TextClause {
  TextQuery query;
  Ranker ranker = Ranker::kOkapi;
  std::vector<double> field_weights;  // Empty: all are 1.
  double fusion_weight = 1;
  bool only_scores = false;  // It keeps the others too, with a weight of 0.
};

// Reciprocal rank fusion. The text clause and each KNN clause are searched apart, each under the
// filter, and a row that any of them finds is kept. It scores weight / (rank_constant + rank) for
// each, with ranks from 1.
struct Fusion {
  double rank_constant = 60;
  std::uint32_t text_rows = 0;  // How many of the best the text clause finds.
};

// The passages of some text fields where a query matches.
struct Highlight {
  std::vector<std::size_t> columns;  // Of TextFields().
  std::optional<TextQuery> query;    // Unset: the text clause's.
  HighlightOptions options;
  std::string field_separator;
  // If no field has a match: the start of the first, or else nothing.
  bool shows_unmatched = true;
};

// Over the rows of a group. NULLs are left out, and all but the counts are NULL of nothing.
struct Aggregate {
  enum class Kind : std::uint8_t {
    kCountRows,
    kCount,
    kCountDistinct,  // Of a set, it counts the members.
    kSum,
    kAverage,
    kDeviation,  // The standard deviation of a sample, and 0 of one value.
    kMin,
    kMax,
    kConcat,  // Of strings, with commas, in the order of the rows' keys.
  };

  Kind kind;
  Expression argument;  // Sums, averages and deviations take numbers. Not used by kCountRows.
  Collation collation = Collation::kBinary;

  // A sum of integers is an integer, and an error if that overflows. Other sums are doubles.
  [[nodiscard]] Type type() const;
};

// Strings order by their bytes, and JSON, sets and vectors cannot be ordered.
struct SortKey {
  Expression value;
  bool descending = false;
  bool nulls_first = true;
};

// A number, a string, JSON (by its text) or a set. A row is in a group for each member of a set,
// and with an empty one in that of NULL. Of strings that the collation makes equal, the group shows
// the least by bytes.
struct GroupKey {
  Expression value;
  Collation collation = Collation::kBinary;

  [[nodiscard]] Type type() const { return value.type == Type::kIntSet ? Type::kInt : value.type; }
};

// With no keys there is just one group, even of no rows.
struct Grouping {
  std::vector<GroupKey> keys;
  std::vector<Aggregate> aggregates;
  // A group gives a row for each of its first so many under `within`, with ties by key.
  std::uint32_t rows_per_group = 1;
  std::vector<SortKey> within;
  std::optional<Expression> having;  // A bool.
};

// In its expressions, an input is the column at that place in the schema, or one of those below.
// With `grouping`, `having`, `order` and `outputs` may also use GroupInput(), and any other input
// there is of a row that the group gives, which a grouping with no keys does not allow.
struct Query {
  std::optional<Expression> filter;        // A bool. It may use the distance and the weight.
  std::optional<std::vector<Value>> keys;  // Only rows with these, which are of the key's type.
  std::optional<TextClause> text;
  std::vector<TextQuery> text_tests;  // For `filter`, by TextTestInput().
  std::vector<KnnClause> knn;         // More than one need `fusion`.
  std::optional<Fusion> fusion;
  std::optional<Grouping> grouping;
  // Ties break by key, so with no order rows come by key. But with no order, a fusion gives its
  // highest scores first, or else a KNN clause its nearest rows. Ties of groups break by their
  // keys, ascending and with NULL first, and then by `within`.
  std::vector<SortKey> order;
  std::uint64_t offset = 0;
  std::optional<std::uint64_t> limit;
  std::vector<Highlight> highlights;
  std::vector<Expression> outputs;
};

// The numbers of the inputs that are not columns.
inline constexpr std::size_t kDistanceInput = kColumnsMax;
inline constexpr std::size_t kWeightInput = kColumnsMax + 1;
inline constexpr std::size_t kFusionScoreInput = kColumnsMax + 2;
inline constexpr std::size_t kFirstHighlightInput = kColumnsMax + 3;
inline constexpr std::size_t kFirstTextTestInput = std::size_t{1} << 19;
inline constexpr std::size_t kFirstGroupInput = std::size_t{1} << 20;

// From the vector of the KNN clause. In a fusion it is the least of those that found the row, or
// the largest float.
inline Expression DistanceInput() { return Expression::Input(kDistanceInput, Type::kFloat); }
// The text clause's score, or 0 for a row of a fusion that it does not match.
inline Expression WeightInput(Ranker ranker) {
  return Expression::Input(kWeightInput, ranker == Ranker::kOkapi ? Type::kDouble : Type::kInt);
}
inline Expression FusionScoreInput() { return Expression::Input(kFusionScoreInput, Type::kDouble); }
inline Expression HighlightInput(std::size_t place) {
  return Expression::Input(kFirstHighlightInput + place, Type::kString);
}
// Whether the row matches. In a filter it may be under AND, OR and NOT only, and not in a condition
// that also uses a distance or a weight.
inline Expression TextTestInput(std::size_t place) {
  return Expression::Input(kFirstTextTestInput + place, Type::kBool);
}
constexpr bool IsTextTest(std::size_t input) {
  return input >= kFirstTextTestInput && input < kFirstGroupInput;
}
// The grouping's keys, and then its aggregates.
inline Expression GroupInput(std::size_t place, Type type) {
  return Expression::Input(kFirstGroupInput + place, type);
}

}  // namespace winnow
