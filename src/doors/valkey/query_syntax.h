// The query language of FT.SEARCH and FT.AGGREGATE.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "keyspace/tags.h"

namespace winnow::valkey {

inline constexpr std::size_t kQueryBytesMax = std::size_t{1} << 20;
inline constexpr std::size_t kQueryDepthMax = 48;
inline constexpr std::size_t kQueryTermsMax = 4096;

using QueryParameters = std::map<std::string_view, std::string_view>;

// Of a vector field, from the query's vector.
struct VectorClause {
  const keyspace::Field* field = nullptr;
  std::vector<float> vector;
  std::string alias;  // Of the distance.
  std::optional<std::int64_t> ef;
  bool is_exact = false;
};

struct QueryNode {
  enum class Kind : std::uint8_t {
    kAll,
    kAnd,
    kOr,
    kNot,
    kOptional,  // Its one part only adds to the score.
    kWords,
    kTags,
    kRange,
    kMissing,
    kWithin,  // `high` of a vector.
  };

  Kind kind = Kind::kAll;
  std::vector<QueryNode> parts = {};
  const keyspace::Field* field = nullptr;
  TextQuery words = {};
  keyspace::WantedTags tags = {};
  double low = 0;
  double high = 0;
  bool excludes_low = false;
  bool excludes_high = false;
  VectorClause near = {};

  // Its attributes, which hold for all within it.
  double weight = 1;
  std::optional<std::int64_t> slop = {};
  std::optional<bool> in_order = {};
};

struct ParsedQuery {
  QueryNode filter;
  std::optional<VectorClause> knn;
  std::int64_t k = 0;
};

// It points into `index`.
Result<ParsedQuery> ParseQuery(std::string_view text, const keyspace::Index& index,
                               const QueryParameters& parameters, const Limits& limits);

}  // namespace winnow::valkey
