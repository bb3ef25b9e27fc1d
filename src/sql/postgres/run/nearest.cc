// A search finds only rows whose distance is a number. Those with NULL, and zero vectors under
// cosine, which have NaN, are given by a scan before it or after it, as the order puts them.
//
// With a limit, and no more keys to the order, one search gives the rows. Otherwise searches in
// growing rounds list keys, and those of them that are new are then fetched in the full order.
#include "sql/postgres/run/nearest.h"

#include <cmath>
#include <set>

#include "expr/build.h"
#include "query/knn.h"
#include "query/vector_gaps.h"
#include "sql/postgres/types/vectors.h"
#include "vector/distance.h"

namespace winnow::pg::run {
namespace {

// What postgres_fdw fetches at a time.
constexpr std::uint64_t kFirstRoundRows = 100;
constexpr std::uint64_t kSpareRows = 4;  // To see where the last rows that are wanted stop tying.
constexpr std::uint64_t kRoundGrowth = 4;

class NearestScan final : public Operator {
 public:
  NearestScan(const SharedScope& scope, std::unique_ptr<TableQuery> table, const NearestPlan& plan)
      : Operator(scope, table->request().slots),
        table_(std::move(table)),
        plan_(plan),
        to_give_(table_->request().limit.value_or(kAllRows)) {}

  Result<void> Start() {
    const Request& request = table_->request();
    const bool is_strict = !request.is_limited() && execution().context().search().iteration ==
                                                        SearchSettings::Iteration::kStrict;
    // The engine breaks ties by its key. Under cosine, rows that tie there may differ in SQL.
    needs_ties_ = plan_.metric == Metric::kCosine
                      ? is_strict || request.order.size() > 1
                      : request.order.size() > 1 && !IsByKey(request.order[1]);
    if (request.limit) WINNOW_TRY(execution().queries().limits.CheckK(*request.limit));
    is_direct_ = request.limit && !needs_ties_;
    if (is_direct_) return TakeBounds();
    round_ = std::make_unique<Rounds>(execution().queries().memory);
    round_->is_strict = is_strict;
    round_->k = kFirstRoundRows + (needs_ties_ ? kSpareRows : 0);
    if (request.limit) round_->k = *request.limit + kSpareRows;
    if (!request.limit && request.expected)
      round_->k = std::min<std::uint64_t>(*request.expected, kKMax) * 2 + kSpareRows;
    round_->k = std::min<std::uint64_t>(round_->k, kKMax);
    // A row that a walk finds late could be neither given nor left out.
    if (!request.limit && request.expected && !request.is_relaxed) plan_.options.exact = true;
    return {};
  }

 private:
  enum class Phase : std::uint8_t { kBefore, kSearch, kListing, kRest, kAfter, kEnd };

  struct Found {
    Value key;
    double distance;
  };
  struct Rounds {
    explicit Rounds(const MemoryBudget& budget) : memory(budget, MemoryUse::kQueries) {}

    std::uint64_t k = 0;
    std::uint64_t count = 0;
    bool is_strict = false;
    double farthest = -std::numeric_limits<double>::infinity();  // Of the rows given.
    std::vector<Found> found;
    std::set<Value> seen;
    Reservation memory;
  };

  [[nodiscard]] const Column& column() const {
    return table_->view().schema().columns[plan_.place];
  }
  [[nodiscard]] Expression KeyInput() const {
    const Schema& schema = table_->view().schema();
    return Expression::Input(schema.key, schema.key_column().type);
  }

  [[nodiscard]] bool IsByKey(const plan::SortKey& key) const {
    const std::optional<std::size_t> by = table_->ColumnOf(TermOfSlot(*scope(), key.slot));
    return by && by == table_->table().key && !key.is_descending;
  }

  // As a prefilter, a bound on the distance would read every vector.
  Result<void> TakeBounds() {
    Conditions others;
    for (const Term* condition : table_->request().conditions) {
      WINNOW_ASSIGN(const bool is_bound, BoundsDistance(*table_, plan_, *condition));
      (is_bound ? bounds_ : others).push_back(condition);
    }
    table_->request().conditions = std::move(others);
    return {};
  }

  Result<bool> Step(RowBatch& rows) override {
    while (cursor_ == nullptr || has_cursor_ended_) {
      if (phase_ == Phase::kEnd || to_give_ == 0) return false;
      WINNOW_TRY(Advance());
    }
    WINNOW_ASSIGN(const bool more, cursor_->Next(rows));
    has_cursor_ended_ = !more;
    if (phase_ == Phase::kListing) {
      for (std::size_t i = 0; i < rows.rows; ++i) {
        round_->found.push_back({rows.columns[0]->Get(i), rows.columns[1]->reals[i]});
      }
      rows.rows = 0;
      return true;
    }
    to_give_ -= rows.rows;
    if (!bounds_.empty() && rows.rows != 0) {
      RowBatch all = std::exchange(rows, {});
      ListTrueRows(*all.columns.back(), places_);
      all.columns.pop_back();
      gatherer_.Keep(all, places_, rows);
    }
    return to_give_ != 0;
  }

  // Opens the next cursor, if the next phase needs one.
  Result<void> Advance() {
    switch (phase_) {
      case Phase::kBefore:
        phase_ = Phase::kSearch;
        return OpenUnranked(true);
      case Phase::kSearch:
        phase_ = is_direct_ ? Phase::kAfter : Phase::kListing;
        return is_direct_ ? OpenDirect() : OpenRound();
      case Phase::kListing:
        return OpenListed();
      case Phase::kRest:
        phase_ = Phase::kAfter;
        return OpenRest();
      default:
        phase_ = Phase::kEnd;
        return OpenUnranked(false);
    }
  }

  Result<void> Run(Query query) {
    if (cursor_ != nullptr) table_->Count(*std::exchange(cursor_, nullptr));
    WINNOW_ASSIGN(cursor_, table_->Open(std::move(query)));
    has_cursor_ended_ = false;
    return {};
  }

  Result<void> RunSelected(Expression condition) {
    WINNOW_ASSIGN(Query query, table_->Selected(build::List(std::move(condition))));
    query.limit = to_give_;
    return Run(std::move(query));
  }

  // Whether the row's vector is NULL or zero, as far as those are asked about.
  Expression IsUnranked(bool if_null, bool if_zero, bool otherwise = false) {
    return CallForRows(
        *scope(), Type::kBool, build::List(Expression::Input(plan_.place, Type::kVector)), false,
        [=, is_cosine = plan_.metric == Metric::kCosine,
         scratch = std::vector<float>()](std::span<const Datum> vector) mutable {
          if (vector[0].is_null) return Value::Bool(if_null);
          const bool is_zero =
              is_cosine && HasNoDirection(SquaredNorm(FloatsOf(vector[0].bytes, scratch)));
          return Value::Bool(is_zero ? if_zero : otherwise);
        });
  }
  Expression IsRanked() { return IsUnranked(false, false, true); }

  Result<void> OpenUnranked(bool is_before) {
    const plan::SortKey& key = table_->request().order[0];
    const bool wants_nulls = key.nulls_first == is_before;
    const bool wants_zeros = key.is_descending == is_before && plan_.metric == Metric::kCosine;
    if (!bounds_.empty() || (!wants_nulls && !wants_zeros)) return {};
    const VectorGaps gaps = FindVectorGaps(table_->view(), column());
    if (wants_zeros && gaps.has_zeros) return RunSelected(IsUnranked(wants_nulls, true));
    if (!wants_nulls || !gaps.has_nulls) return {};
    return RunSelected(CallForm(Function::Form::kIsNull, Type::kBool,
                                build::List(Expression::Input(plan_.place, Type::kVector))));
  }

  Result<Query> SearchFor(std::uint64_t k) {
    std::vector<Expression> more;
    if (plan_.metric == Metric::kCosine) {
      // The engine puts a zero vector at 1, so only those at 1 are read again.
      WINNOW_ASSIGN(Expression is_elsewhere, build::Compare(Comparison::kNotEqual, DistanceInput(),
                                                            Expression::Constant(Value::Float(1))));
      WINNOW_ASSIGN(more.emplace_back(),
                    build::Or(build::List(std::move(is_elsewhere), IsRanked())));
    }
    WINNOW_ASSIGN(Query query, table_->Filtered(std::move(more)));
    const std::span<const float> vector = plan_.vector->floats();
    KnnClause knn{plan_.place, {vector.begin(), vector.end()}, plan_.options};
    knn.options.k = static_cast<std::uint32_t>(std::min(k, table_->view().live_rows() + 1));
    knn.metric = plan_.metric;
    query.knn.push_back(std::move(knn));
    return query;
  }

  // The routine's value, from the engine's. Under cosine the engine's has too few digits.
  std::optional<Expression> MeasuredDistance() {
    if (plan_.metric == Metric::kCosine) return std::nullopt;
    return CallForRows(
        *scope(), Type::kDouble, build::List(DistanceInput()), true,
        [meaning = plan_.order.call->routine->meaning](std::span<const Datum> measured) {
          if (meaning == Meaning::kL2Distance) return Value::Double(std::sqrt(measured[0].real));
          const double product = 0.0 - measured[0].real;
          return Value::Double(meaning == Meaning::kInnerProduct ? product : -product);
        });
  }

  Result<void> OpenDirect() {
    WINNOW_ASSIGN(Query query, SearchFor(to_give_));
    const auto is_column = [&](Slot slot) { return scope()->DefinitionOf(slot) == nullptr; };
    if (!bounds_.empty() || !std::ranges::all_of(layout(), is_column)) {
      table_->Substitute(*plan_.order.call, MeasuredDistance());
      if (plan_.target->kind == Term::Kind::kCall) {
        table_->Substitute(*plan_.target, Expression::Constant(*plan_.vector));
      }
    }
    WINNOW_ASSIGN(query.outputs, table_->LowerSlots(layout()));
    if (!bounds_.empty()) {
      WINNOW_ASSIGN(query.outputs.emplace_back(), table_->LowerAll(bounds_));
    }
    // Whoever sees the distances must see them in order, to their last digit.
    if (plan_.metric == Metric::kCosine && table_->HasMet(*plan_.order.call)) {
      WINNOW_TRY(table_->AddOrder(query));
    }
    table_->ForgetSubstitutes();
    return Run(std::move(query));
  }

  Result<void> OpenRound() {
    WINNOW_ASSIGN(Query query, SearchFor(round_->k));
    query.knn[0].is_step = true;
    // All that comes after the last round must be farther than what that found.
    if (round_->k == kKMax) query.knn[0].options.exact = true;
    query.outputs = build::List(KeyInput(), DistanceInput());
    round_->found.clear();
    ++round_->count;
    return Run(std::move(query));
  }

  Result<void> OpenListed() {
    constexpr std::size_t kBytesPerKey = 4 * sizeof(Found);
    Rounds& round = *round_;
    WINNOW_TRY(round.memory.Resize(round.found.size() * kBytesPerKey, "the KNN search"));
    const bool is_exhausted = round.found.size() < round.k;
    phase_ = is_exhausted ? Phase::kAfter : round.k == kKMax ? Phase::kRest : Phase::kSearch;
    round.k = std::min<std::uint64_t>(round.k * kRoundGrowth, kKMax);
    if (needs_ties_ && !is_exhausted) {
      const double last = round.found.back().distance;
      while (!round.found.empty() && round.found.back().distance == last) round.found.pop_back();
    }
    if (table_->request().limit && phase_ == Phase::kSearch && round.found.size() < to_give_)
      return {};

    std::vector<Value> keys;
    for (Found& row : round.found) {
      if (!round.seen.insert(row.key).second) continue;
      if (round.is_strict && row.distance < round.farthest) continue;
      round.farthest = row.distance;
      keys.push_back(std::move(row.key));
    }
    if (keys.empty()) return {};
    WINNOW_ASSIGN(Query query, table_->Selected());
    query.keys = std::move(keys);
    query.limit = to_give_;
    return Run(std::move(query));
  }

  // What lies beyond the largest search.
  Result<void> OpenRest() {
    Expression is_new = CallForRows(*scope(), Type::kBool, build::List(KeyInput()), true,
                                    [this, type = KeyInput().type](std::span<const Datum> key) {
                                      return Value::Bool(!round_->seen.contains(key[0].Copy(type)));
                                    });
    WINNOW_ASSIGN(Expression is_left, build::And(build::List(std::move(is_new), IsRanked())));
    return RunSelected(std::move(is_left));
  }

  [[nodiscard]] Explanation Describe(const Explainer& explainer) const override {
    std::string search =
        plan_.options.exact ? "Search: exact, pruned by codes" : "Search: approximate";
    if (plan_.options.ef && !plan_.options.exact)
      search += fmt::format(", ef {}", *plan_.options.ef);
    if (!table_->request().limit) search += ", in growing rounds";
    std::vector<std::string> details = {std::move(search)};
    if (!bounds_.empty()) details.push_back("Distance Bound: " + explainer.Print(bounds_));
    if (round_ != nullptr && explainer.analyzes())
      details.push_back(fmt::format("Rounds: {}", round_->count));
    std::string title = plan_.options.exact ? table_->TitleOf("Exact Scan", nullptr)
                                            : table_->TitleOf("Index Scan", plan_.index);
    return table_->Describe(explainer, std::move(title), std::move(details), cursor_.get());
  }

  std::unique_ptr<TableQuery> table_;
  NearestPlan plan_;
  std::uint64_t to_give_;
  bool needs_ties_ = false;
  bool is_direct_ = false;
  Conditions bounds_;
  std::unique_ptr<Rounds> round_;
  Phase phase_ = Phase::kBefore;
  std::unique_ptr<Cursor> cursor_;
  bool has_cursor_ended_ = false;
  std::vector<std::uint32_t> places_;
  Gatherer gatherer_;
};

}  // namespace

Result<OwnedOperator> OpenNearest(const SharedScope& scope, std::unique_ptr<TableQuery> table,
                                  const NearestPlan& plan) {
  auto scan = std::make_unique<NearestScan>(scope, std::move(table), plan);
  WINNOW_TRY(scan->Start());
  return scan;
}

}  // namespace winnow::pg::run
