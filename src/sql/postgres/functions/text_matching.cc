// Matching, ranking and editing tsvector and tsquery.
#include "sql/postgres/functions/text_matching.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>
#include <set>

#include "sql/postgres/functions/builtin.h"
#include "sql/postgres/types/array.h"
#include "sql/postgres/types/text_search.h"

namespace winnow::pg::builtin {
namespace {

const TsQuery& CachedQuery(In in, std::size_t place) {
  auto& [bytes, query] = in.scratch.Get<std::pair<std::optional<std::string>, TsQuery>>();
  if (bytes != in.bytes(place)) {
    query = UnpackTsQuery(in.bytes(place));
    bytes = in.bytes(place);
  }
  return query;
}

// Calls visit(position) wherever `sought` is. A lexeme with no positions is once at position 0.
template <class Visit>
void ForEachOccurrence(std::string_view vector, const TsQuery& sought, Visit visit) {
  for (TsVectorReader reader(vector); reader.Next();) {
    if (reader.lexeme() < sought.lexeme) continue;
    if (sought.is_prefix ? !reader.lexeme().starts_with(sought.lexeme)
                         : reader.lexeme() != sought.lexeme) {
      return;
    }
    if (reader.position_count() == 0) visit(LexemePosition());
    for (std::size_t i = 0; i < reader.position_count(); ++i) {
      const LexemePosition at = reader.position(i);
      if (sought.weights == 0 || (sought.weights >> at.weight & 1) != 0) visit(at);
    }
  }
}

// Where the matches of part of a phrase end.
struct PhraseEnds {
  std::vector<int> positions;  // Ascending.
  bool is_complement = false;  // It matches everywhere but there.
  int width = 0;               // From a match's start to its end.

  void Shift(int by) {
    for (int& position : positions) position += by;
  }
  [[nodiscard]] bool matches() const { return is_complement || !positions.empty(); }
};

PhraseEnds CommonEnds(const PhraseEnds& left, const PhraseEnds& right) {
  if (left.is_complement && !right.is_complement) return CommonEnds(right, left);
  PhraseEnds both{{}, left.is_complement};
  const auto out = std::back_inserter(both.positions);
  if (left.is_complement) {
    std::ranges::set_union(left.positions, right.positions, out);
  } else if (right.is_complement) {
    std::ranges::set_difference(left.positions, right.positions, out);
  } else {
    std::ranges::set_intersection(left.positions, right.positions, out);
  }
  return both;
}

// `lacks_positions` is set if a lexeme that it needs has none.
PhraseEnds EndsOfPhrase(std::string_view vector, const TsQuery& query, bool& lacks_positions) {
  if (query.kind == TsQuery::Kind::kLexeme) {
    std::set<int> found;
    ForEachOccurrence(vector, query, [&](LexemePosition at) { found.insert(at.position); });
    lacks_positions = lacks_positions || found.contains(0);
    return {{found.begin(), found.end()}};
  }
  PhraseEnds left = EndsOfPhrase(vector, query.children[0], lacks_positions);
  if (query.kind == TsQuery::Kind::kNot) {
    left.is_complement = !left.is_complement;
    return left;
  }
  PhraseEnds right = EndsOfPhrase(vector, query.children[1], lacks_positions);
  const bool is_phrase = query.kind == TsQuery::Kind::kPhrase;
  const int width =
      is_phrase ? left.width + query.distance + right.width : std::max(left.width, right.width);
  left.Shift(width - left.width);
  if (!is_phrase) right.Shift(width - right.width);
  // A union is the complement of what the complements have in common.
  const bool is_union = query.kind == TsQuery::Kind::kOr;
  left.is_complement = left.is_complement != is_union;
  right.is_complement = right.is_complement != is_union;
  PhraseEnds ends = CommonEnds(left, right);
  ends.is_complement = ends.is_complement != is_union;
  ends.width = ends.matches() ? width : 0;
  return ends;
}

template <std::size_t kVector>
Out MatchText(In in) {
  return Value::Bool(VectorMatches(in.bytes(kVector), CachedQuery(in, 1 - kVector)));
}

using LabelWeights = std::array<double, 4>;  // Of D, C, B and A.
constexpr LabelWeights kDefaultLabelWeights = {0.1F, 0.2F, 0.4F, 1};

// BM25 where every word is as rare, and every row as long, as any other. A word of the default
// weight counts once.
double ScoreOfQuery(std::string_view vector, const TsQuery& query, const LabelWeights& weights) {
  constexpr double kSaturation = 1.2;
  double sum = 0;
  if (query.kind == TsQuery::Kind::kLexeme) {
    ForEachOccurrence(vector, query, [&](LexemePosition at) { sum += weights[at.weight]; });
    const double count = sum / kDefaultLabelWeights[0];
    return count * (kSaturation + 1) / (count + kSaturation);
  }
  if (query.kind == TsQuery::Kind::kNot) return 0;
  for (const TsQuery& child : query.children) sum += ScoreOfQuery(vector, child, weights);
  return sum;
}

Result<LabelWeights> LabelWeightsOf(In in) {
  LabelWeights weights = kDefaultLabelWeights;
  if (!in.types[0].is_array) return weights;
  const ArrayView given(in.types[0], in.bytes(0));
  if (given.size() < weights.size()) return Raise("2202E", "array of weight is too short");
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (given[i].is_null) return Raise("22004", "array of weight must not contain nulls");
    if (given[i].real > 1) return Raise("22023", "weight out of range");
    if (given[i].real >= 0) weights[i] = given[i].real;
  }
  return weights;
}

Out RankText(In in) {
  WINNOW_ASSIGN(const LabelWeights weights, LabelWeightsOf(in));
  const std::size_t first = in.types[0].is_array ? 1 : 0;
  double score = ScoreOfQuery(in.bytes(first), CachedQuery(in, first + 1), weights);
  const std::int64_t normalization = in.size() > first + 2 ? in.integer(first + 2) : 0;
  if ((normalization & 4) != 0) return Unsupported("normalization 4 of a rank");
  if (normalization == 0 || score == 0) return Value::Float(static_cast<float>(score));
  TsVectorReader reader(in.bytes(first));
  const auto distinct = static_cast<double>(reader.size());
  double length = 0;
  while (reader.Next()) length += std::max(1.0, static_cast<double>(reader.position_count()));
  if ((normalization & 1) != 0) score /= std::log2(length + 1);
  if ((normalization & 2) != 0) score /= length;
  if ((normalization & 8) != 0) score /= distinct;
  if ((normalization & 16) != 0) score /= std::log2(distinct + 1);
  if ((normalization & 32) != 0) score /= score + 1;
  return Value::Float(static_cast<float>(score));
}

// Adds each lexeme at the positions that `change` makes of its own.
template <class Change>
void CopyLexemes(std::string_view vector, TsVectorBuilder& out, Change change) {
  for (TsVectorReader reader(vector); reader.Next();) {
    if (reader.position_count() == 0) out.Add(reader.lexeme());
    for (std::size_t i = 0; i < reader.position_count(); ++i) {
      LexemePosition at = reader.position(i);
      change(at);
      out.Add(reader.lexeme(), at.position, at.weight);
    }
  }
}

Out SetLexemeWeights(In in) {
  const char label = in.bytes(1).empty() ? '\0' : in.bytes(1)[0];
  const std::size_t place = std::string_view("DCBAdcba").find(label);
  if (place == std::string_view::npos) return Raise("XX000", "unrecognized weight: {}", int{label});
  TsVectorBuilder vector;
  CopyLexemes(in.bytes(0), vector, [&](LexemePosition& at) { at.weight = place % 4; });
  return vector.Finish();
}

Out StripPositions(In in) {
  TsVectorBuilder vector;
  CopyLexemes(in.bytes(0), vector, [](LexemePosition& at) { at = {}; });
  return vector.Finish();
}

Out JoinTextVectors(In in) {
  TsVectorBuilder vector;
  std::uint16_t last = 0;
  CopyLexemes(in.bytes(0), vector, [&](LexemePosition& at) { last = std::max(last, at.position); });
  CopyLexemes(in.bytes(1), vector, [&](LexemePosition& at) { at.position += last; });
  return vector.Finish();
}

Out CountLexemes(In in) { return Count(TsVectorReader(in.bytes(0)).size()); }

Out LexemesToArray(In in) {
  ArrayBuilder array(in.result);
  for (TsVectorReader reader(in.bytes(0)); reader.Next();) array.Add(BytesDatum(reader.lexeme()));
  return array.Finish();
}

Out ArrayToLexemes(In in) {
  TsVectorBuilder vector;
  for (const Datum lexeme : ArrayView(in.types[0], in.bytes(0))) {
    if (lexeme.is_null) return Raise("22004", "lexeme array may not contain nulls");
    if (lexeme.bytes.empty()) return Raise("2200F", "lexeme array may not contain empty strings");
    vector.Add(lexeme.bytes);
  }
  return vector.Finish();
}

template <TsQuery::Kind kKind>
Out JoinTextQueries(In in) {
  const std::int64_t distance = in.size() > 2 ? in.integer(2) : 1;
  if (distance < 0 || std::cmp_greater(distance, kPhraseDistanceMax)) {
    return Raise(
        "22023",
        "distance in phrase operator must be an integer value between zero and {} inclusive",
        kPhraseDistanceMax);
  }
  WINNOW_ASSIGN(const TsQuery joined,
                JoinTsQueries(kKind, UnpackTsQuery(in.bytes(0)), UnpackTsQuery(in.bytes(1)),
                              static_cast<std::uint16_t>(distance)));
  return PackTsQuery(joined);
}

Out NegateTextQuery(In in) {
  TsQuery negation{TsQuery::Kind::kNot};
  negation.children.push_back(UnpackTsQuery(in.bytes(0)));
  return negation.children[0].kind == TsQuery::Kind::kEmpty ? FirstArgument(in)
                                                            : PackTsQuery(negation);
}

std::size_t NodesOfQuery(const TsQuery& query) {
  std::size_t nodes = query.kind == TsQuery::Kind::kEmpty ? 0 : 1;
  for (const TsQuery& child : query.children) nodes += NodesOfQuery(child);
  return nodes;
}

Out CountQueryNodes(In in) { return Count(NodesOfQuery(UnpackTsQuery(in.bytes(0)))); }

constexpr auto kTextMatchingRoutines = std::to_array<Routine>({
    {"@@", "tsvector tsquery -> bool", MatchText<0>, Meaning::kTextMatch},
    {"@@", "tsquery tsvector -> bool", MatchText<1>, Meaning::kTextMatch},
    {"ts_rank", "tsvector tsquery -> float4", RankText, Meaning::kRank},
    {"ts_rank", "tsvector tsquery int4 -> float4", RankText, Meaning::kRank},
    {"ts_rank", "float4[] tsvector tsquery -> float4", RankText, Meaning::kRank},
    {"ts_rank", "float4[] tsvector tsquery int4 -> float4", RankText, Meaning::kRank},
    {"ts_rank_cd", "tsvector tsquery -> float4", RankText, Meaning::kRank},
    {"ts_rank_cd", "tsvector tsquery int4 -> float4", RankText, Meaning::kRank},
    {"ts_rank_cd", "float4[] tsvector tsquery -> float4", RankText, Meaning::kRank},
    {"ts_rank_cd", "float4[] tsvector tsquery int4 -> float4", RankText, Meaning::kRank},
    {"setweight", "tsvector char -> tsvector", SetLexemeWeights},
    {"strip", "tsvector -> tsvector", StripPositions},
    {"||", "tsvector tsvector -> tsvector", JoinTextVectors},
    {"length", "tsvector -> int4", CountLexemes},
    {"tsvector_to_array", "tsvector -> text[]", LexemesToArray},
    {"array_to_tsvector", "text[] -> tsvector", ArrayToLexemes},
    {"&&", "tsquery tsquery -> tsquery", JoinTextQueries<TsQuery::Kind::kAnd>},
    {"||", "tsquery tsquery -> tsquery", JoinTextQueries<TsQuery::Kind::kOr>},
    {"<->", "tsquery tsquery -> tsquery", JoinTextQueries<TsQuery::Kind::kPhrase>},
    {"tsquery_phrase", "tsquery tsquery -> tsquery", JoinTextQueries<TsQuery::Kind::kPhrase>},
    {"tsquery_phrase", "tsquery tsquery int4 -> tsquery", JoinTextQueries<TsQuery::Kind::kPhrase>},
    {"!!", "tsquery -> tsquery", NegateTextQuery},
    {"numnode", "tsquery -> int4", CountQueryNodes},
});

}  // namespace

bool VectorMatches(std::string_view vector, const TsQuery& query) {
  const auto matches = [&](const TsQuery& child) { return VectorMatches(vector, child); };
  bool flag = false;
  switch (query.kind) {
    case TsQuery::Kind::kLexeme:
      ForEachOccurrence(vector, query, [&](LexemePosition) { flag = true; });
      return flag;
    case TsQuery::Kind::kNot:
      return !matches(query.children[0]);
    case TsQuery::Kind::kAnd:
      return std::ranges::all_of(query.children, matches);
    case TsQuery::Kind::kPhrase:
      return EndsOfPhrase(vector, query, flag).matches() && !flag;
    default:
      return std::ranges::any_of(query.children, matches);
  }
}

Family TextMatchingRoutines() { return kTextMatchingRoutines; }

}  // namespace winnow::pg::builtin
