#include <algorithm>

#include "query/knn.h"
#include "query/row_source.h"

namespace winnow {
namespace {

// Whether the rows that pass it are the nearest ones, so that a wider search would add none.
bool IsUpperBound(const Expression* condition) {
  return condition->kind == Expression::Kind::kCompare &&
         condition->arguments[0].kind == Expression::Kind::kInput &&
         condition->arguments[0].input == kDistanceInput &&
         condition->arguments[1].kind == Expression::Kind::kConstant &&
         (condition->comparison == Comparison::kLess ||
          condition->comparison == Comparison::kLessEqual);
}

class Search final : public RowSource {
 public:
  Search(Matcher& matcher, const KnnClause& knn, std::vector<const Expression*> conditions,
         RowInputs& inputs, RowScores& distances, const QueryContext& context)
      : matcher_(matcher),
        knn_(knn),
        conditions_(std::move(conditions)),
        inputs_(inputs),
        distances_(distances),
        searchers_(context.searchers),
        memory_(context.memory, MemoryUse::kQueries),
        options_(knn.options) {
    std::stable_partition(conditions_.begin(), conditions_.end(), IsUpperBound);
  }

  Result<bool> Next(std::size_t wanted, Rows& rows) override {
    if (!complete_) {
      WINNOW_TRY(Attempt());
      if (!complete_) return true;
    }
    const std::size_t end = std::min(found_.size(), given_ + wanted);
    for (; given_ < end; ++given_) rows.addresses.push_back(found_.addresses[given_]);
    return given_ < found_.size();
  }

  [[nodiscard]] std::optional<MatchCount> total() const override {
    return complete_ ? std::optional(MatchCount{found_.size(), true}) : std::nullopt;
  }

 private:
  // A condition on the distance can only be tested afterwards. If it leaves too few rows, and
  // farther ones might pass, the next attempt searches for more.
  Result<void> Attempt() {
    // As the peers' clients expect.
    if (options_.ef) options_.ef = std::max(*options_.ef, options_.k);
    WINNOW_TRY(Find());
    bool exhausted = found_.size() < options_.k;
    const std::size_t wanted = knn_.radius ? std::size_t{kKMax} + 1 : knn_.options.k;
    for (const Expression* condition : conditions_) {
      const std::size_t before = found_.size();
      Evaluator evaluator(*condition);
      WINNOW_TRY(KeepWhere(evaluator, inputs_, found_));
      exhausted |= found_.size() < before && IsUpperBound(condition);
    }
    complete_ = exhausted || found_.size() >= wanted;
    if (complete_) {
      found_.addresses.resize(std::min(found_.size(), wanted));
      return {};
    }
    if (options_.k == kKMax && knn_.radius) {
      return Fail(ErrorCode::kInvalidInput,
                  "{} rows or more are within the distance, and that is the limit of a search",
                  kKMax);
    }
    if (options_.k == kKMax) {
      return Fail(ErrorCode::kInvalidInput,
                  "fewer than {} of the nearest {} rows pass the condition on the distance, and "
                  "that is the limit of a search",
                  knn_.options.k, kKMax);
    }
    options_.k = std::min(4 * options_.k + 16, kKMax);
    return {};
  }

  Result<void> Find() {
    // Beams, candidates and answers. A large search's memory is not worth keeping in the pool.
    constexpr std::size_t kBytesPerCandidate = 64;
    constexpr std::size_t kPooledBytesMax = std::size_t{1} << 20;
    const double candidates =
        std::max(options_.k * options_.oversampling.value_or(kOversamplingDefault),
                 static_cast<double>(options_.ef.value_or(0)));
    const auto rows = static_cast<double>(matcher_.table().live_rows());
    WINNOW_TRY(
        memory_.Resize(static_cast<std::size_t>(std::min(candidates, rows)) * kBytesPerCandidate,
                       "the KNN search"));
    std::unique_ptr<Knn> knn = searchers_.Take();
    const Column& column = matcher_.table().schema().columns[knn_.column];
    const SearchWork before = WorkSoFar();
    WINNOW_ASSIGN(const auto nearest,
                  knn->Search(matcher_, column, knn_.vector, options_, knn_.metric));
    searchers_.AddWork(WorkBetween(before, WorkSoFar()));
    found_.Clear();
    found_.addresses.reserve(nearest.size());
    std::vector<RowScores::Entry> distances;
    distances.reserve(nearest.size());
    for (const NearRow& row : nearest) {
      if (knn_.radius && knn_.distance_offset + row.distance > *knn_.radius) break;
      found_.addresses.push_back(row.address);
      distances.push_back({row.address, knn_.distance_offset + row.distance});
    }
    distances_.Assign(std::move(distances));
    if (memory_.bytes() <= kPooledBytesMax) searchers_.Return(std::move(knn));
    memory_.Set(found_.size() * (sizeof(RowAddress) + sizeof(RowScores::Entry)));
    return {};
  }

  // The profile holds that of earlier attempts too, and of the other searches of a fusion.
  [[nodiscard]] SearchWork WorkSoFar() const {
    SearchWork total;
    for (std::uint32_t part = 0; part < matcher_.table().parts.size(); ++part) {
      total += matcher_.profile(part).search;
    }
    return total;
  }

  Matcher& matcher_;
  const KnnClause& knn_;
  std::vector<const Expression*> conditions_;
  RowInputs& inputs_;
  RowScores& distances_;
  KnnPool& searchers_;
  Reservation memory_;
  SearchOptions options_;
  Rows found_;
  bool complete_ = false;
  std::size_t given_ = 0;
};

}  // namespace

std::unique_ptr<RowSource> SearchRows(Matcher& matcher, const KnnClause& knn,
                                      std::vector<const Expression*> conditions, RowInputs& inputs,
                                      RowScores& distances, const QueryContext& context) {
  return std::make_unique<Search>(matcher, knn, std::move(conditions), inputs, distances, context);
}

}  // namespace winnow
