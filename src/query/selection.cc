#include "query/selection.h"

#include <algorithm>
#include <list>

#include "query/knn.h"

namespace winnow {
namespace {

// Past this, pruning saves little, and a sort works in shorter steps.
constexpr std::uint64_t kBestTextRowsMax = 100'000;

bool UsesDerivedInput(const Expression& expression) {
  return (expression.kind == Expression::Kind::kInput && expression.input >= kColumnsMax &&
          !IsTextTest(expression.input)) ||
         std::ranges::any_of(expression.arguments, UsesDerivedInput);
}

bool UsesWeight(const Expression& expression) {
  return (expression.kind == Expression::Kind::kInput && expression.input == kWeightInput) ||
         std::ranges::any_of(expression.arguments, UsesWeight);
}

bool NeedsRanker(const Query& query) {
  const auto any = [](const auto& list, auto member) {
    return std::ranges::any_of(list, UsesWeight, member);
  };
  const std::optional<Grouping>& groups = query.grouping;
  return query.fusion || (query.filter && UsesWeight(*query.filter)) ||
         any(query.order, &SortKey::value) || any(query.outputs, std::identity()) ||
         (groups &&
          (any(groups->keys, &GroupKey::value) || any(groups->aggregates, &Aggregate::argument) ||
           any(groups->within, &SortKey::value) ||
           (groups->having && UsesWeight(*groups->having))));
}

bool SortsBy(const SortKey& key, std::size_t input, bool descending) {
  return key.value.kind == Expression::Kind::kInput && key.value.input == input &&
         key.descending == descending;
}

using SharedSearch = std::shared_ptr<const TextSearch>;

class PlannedSelection final : public Selection {
 public:
  PlannedSelection(const TableView& table, const Query& query, QueryContext context,
                   SharedSearch search, std::vector<SharedSearch> tests, QueryProfile profile)
      : table_(table),
        query_(query),
        context_(std::move(context)),
        search_(std::move(search)),
        tests_(std::move(tests)),
        profile_(std::move(profile)) {
    for (const SharedSearch& test : tests_) {
      testers_.push_back(&test_texts_.emplace_back(test, profile_, context_.stop));
    }
    if (search_ != nullptr) text_.emplace(search_, profile_, context_.stop);
    TableText* const text = text_ ? &*text_ : nullptr;
    derived_.emplace(table, query, text, StreamsOf(profile_));
    inputs_.emplace(table, profile_, context_.stop, &*derived_);
    std::vector<const Expression*> plain;
    if (query.filter) {
      for (const Expression* condition : Conjuncts(*query.filter)) {
        (UsesDerivedInput(*condition) ? late_ : plain).push_back(condition);
      }
    }
    matcher_.emplace(table, plain, query.keys ? &*query.keys : nullptr, profile_, context_.stop,
                     query.fusion || (text_ && query.text->only_scores) ? nullptr : text, testers_);
  }

  [[nodiscard]] bool is_searched() const override {
    return !query_.knn.empty() || query_.fusion || !late_.empty();
  }
  [[nodiscard]] bool keeps_all() const override { return !is_searched() && matcher_->keeps_all(); }
  [[nodiscard]] std::unique_ptr<Selection> Fork() const override {
    QueryProfile profile;
    StartProfile(table_, profile);
    return std::make_unique<PlannedSelection>(table_, query_, context_, search_, tests_,
                                              std::move(profile));
  }

  Matcher& matcher() override { return *matcher_; }
  RowInputs& inputs() override { return *inputs_; }
  QueryProfile& profile() override { return profile_; }

  [[nodiscard]] std::vector<KeywordCount> keywords() const override {
    std::vector<KeywordCount> all;
    if (search_ == nullptr) return all;
    QueryProfile uncounted;
    StartProfile(table_, uncounted);
    for (const Keyword& word : search_->keywords(StreamsOf(uncounted))) {
      all.push_back({word.word, word.rows, word.occurrences});
    }
    return all;
  }

  std::unique_ptr<RowSource> Unordered() override {
    if (query_.fusion) return Late(Fuse());
    if (query_.knn.empty()) return Late(ScanRows(*matcher_));
    return SearchRows(*matcher_, query_.knn[0], late_, *inputs_, derived_->distances, context_);
  }

  std::unique_ptr<RowSource> Ordered(std::span<const SortKey> order,
                                     std::uint64_t needed) override {
    // Ties break by key anyway, and no later sort key matters.
    const std::size_t key = table_.schema().key;
    order = {order.begin(), std::ranges::find_if(order, [&](const SortKey& by) {
               return SortsBy(by, key, false) && (&by != order.data() || query_.knn.empty());
             })};
    if (query_.fusion) {
      const bool is_best_first =
          query_.order.empty() || (order.size() == 1 && SortsBy(order[0], kFusionScoreInput, true));
      return is_best_first ? Ranked(Unordered(), derived_->fusion_scores, needed)
                           : Sorted(Unordered(), order, needed);
    }
    if (!query_.knn.empty()) {
      const bool is_nearest_first =
          order.empty() || (order.size() == 1 && SortsBy(order[0], kDistanceInput, false));
      return is_nearest_first ? Unordered() : Sorted(Unordered(), order, needed);
    }
    if (order.empty()) return Late(ScanRowsByKey(*matcher_));
    // Under kNone all rows tie, and with a second sort key the best would be all of them.
    if (text_ && !query_.text->only_scores && late_.empty() && !matcher_->has_keys() &&
        needed <= kBestTextRowsMax && SortsBy(order[0], kWeightInput, true) &&
        (order.size() == 1 || query_.text->ranker != Ranker::kNone)) {
      return BestOfText(order, needed);
    }
    return Sorted(Unordered(), order, needed);
  }

 private:
  std::unique_ptr<RowSource> Late(std::unique_ptr<RowSource> source) {
    if (late_.empty()) return source;
    return FilterRows(std::move(source), late_, *inputs_);
  }

  std::unique_ptr<RowSource> Sorted(std::unique_ptr<RowSource> source,
                                    std::span<const SortKey> order, std::uint64_t needed) {
    return SortRows(std::move(source), table_.schema(), order, needed, *inputs_, context_.memory);
  }

  std::unique_ptr<RowSource> Ranked(std::unique_ptr<RowSource> source, const RowScores& scores,
                                    std::uint64_t needed) {
    return RankRows(std::move(source), table_, scores, needed, *inputs_, context_.memory);
  }

  // `order` is by weight, and then by anything. An empty one is by weight alone.
  std::unique_ptr<RowSource> BestOfText(std::span<const SortKey> order, std::uint64_t needed) {
    const BestRows wanted{std::max<std::size_t>(needed, 1), order.size() > 1};
    auto best = BestTextRows(*matcher_, *text_, wanted, derived_->weights, context_.memory);
    return order.size() > 1 ? Sorted(std::move(best), order, needed)
                            : Ranked(std::move(best), derived_->weights, needed);
  }

  std::unique_ptr<RowSource> Fuse() {
    std::vector<FusionLeg> legs;
    if (text_) {
      legs.push_back({BestOfText({}, query_.fusion->text_rows), query_.text->fusion_weight});
    }
    for (const KnnClause& knn : query_.knn) {
      legs.push_back({SearchRows(*matcher_, knn, {}, *inputs_, derived_->distances, context_),
                      knn.fusion_weight});
    }
    return FuseRows(std::move(legs), query_.fusion->rank_constant, *derived_, context_.memory);
  }

  const TableView& table_;
  const Query& query_;
  const QueryContext context_;
  const SharedSearch search_;
  const std::vector<SharedSearch> tests_;
  QueryProfile profile_;
  std::list<TableText> test_texts_;
  std::vector<TableText*> testers_;
  std::optional<TableText> text_;
  std::optional<DerivedInputs> derived_;
  std::optional<RowInputs> inputs_;
  std::optional<Matcher> matcher_;
  std::vector<const Expression*> late_;  // Conditions on what only a search can tell.
};

Result<void> CheckSearches(const Schema& schema, const Query& query) {
  for (const KnnClause& knn : query.knn) {
    WINNOW_TRY(CheckSearchOptions(knn.options));
    WINNOW_TRY(CheckQueryVector(schema.columns[knn.column], knn.vector));
  }
  if (!query.fusion) {
    if (query.knn.size() <= 1) return {};
    return Fail(ErrorCode::kInvalidInput, "several KNN searches need a fusion");
  }
  if (!query.text && query.knn.empty()) {
    return Fail(ErrorCode::kInvalidInput, "a fusion needs a text or a KNN search");
  }
  if (query.text && (query.fusion->text_rows == 0 || query.fusion->text_rows > kKMax)) {
    return Fail(ErrorCode::kInvalidInput, "a fusion takes 1 to {} rows of its text search", kKMax);
  }
  return {};
}

}  // namespace

Result<std::unique_ptr<Selection>> Selection::Open(const TableView& table, const Query& query,
                                                   const QueryContext& context) {
  WINNOW_TRY(CheckSearches(table.schema(), query));
  QueryProfile profile;
  StartProfile(table, profile);
  SharedSearch search;
  if (query.text) {
    // Manticore's rankers count each word's rows over all fields, which takes a pass of postings.
    const Ranker ranker = NeedsRanker(query) ? query.text->ranker : Ranker::kNone;
    WINNOW_ASSIGN(search, OpenTextSearch(table, *query.text, ranker, context.memory,
                                         StreamsOf(profile), context.stop));
  }
  std::vector<SharedSearch> tests;
  for (const TextQuery& test : query.text_tests) {
    WINNOW_ASSIGN(tests.emplace_back(),
                  OpenTextSearch(table, {test, Ranker::kNone, {}}, Ranker::kNone, context.memory,
                                 StreamsOf(profile), context.stop));
  }
  return std::make_unique<PlannedSelection>(table, query, context, std::move(search),
                                            std::move(tests), std::move(profile));
}

}  // namespace winnow
