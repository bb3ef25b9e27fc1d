#include "query/cursor.h"

#include <algorithm>

#include "query/aggregator.h"
#include "query/knn.h"
#include "query/row_source.h"

namespace winnow {
namespace {

constexpr std::uint64_t kNoLimit = std::numeric_limits<std::uint64_t>::max();
// A call of Next() takes this many steps of its source, unless it has rows to give sooner.
constexpr std::size_t kStepsMax = 8;
// Batches of wide rows are short, so that a door holds little for a slow reader.
constexpr std::size_t kFirstBatchRows = 32;
constexpr std::size_t kBatchBytes = std::size_t{128} << 10;

bool Uses(const Expression& expression, std::size_t input) {
  return (expression.kind == Expression::Kind::kInput && expression.input == input) ||
         std::any_of(expression.arguments.begin(), expression.arguments.end(),
                     [&](const Expression& argument) { return Uses(argument, input); });
}

// An evaluator keeps a batch for each node. The constants of a list share one.
std::size_t CountNodes(const Expression& expression) {
  std::size_t nodes = 1;
  for (const Expression& argument : expression.arguments) {
    if (argument.kind != Expression::Kind::kConstant) nodes += CountNodes(argument);
  }
  return nodes;
}

std::size_t EvaluationBytes(const TableView& table, const Query& query) {
  constexpr std::size_t kBytesPerValue = 17;
  std::size_t nodes = query.filter ? CountNodes(*query.filter) : 0;
  for (const Aggregate& aggregate : query.aggregates) nodes += CountNodes(aggregate.argument);
  for (const SortKey& key : query.order) nodes += CountNodes(key.value);
  const std::uint64_t rows = std::min<std::uint64_t>(table.live_rows(), kBlockRows);
  std::uint64_t values = nodes * rows;
  const std::uint64_t given = query.aggregates.empty() ? query.limit.value_or(rows) : 1;
  for (const Expression& output : query.outputs) {
    values += (CountNodes(output) - 1) * std::min(given, rows);
  }
  return values * kBytesPerValue;
}

// Whether rows in the order of that input, with ties by key, need no sort.
bool IsOrderOf(std::span<const SortKey> order, std::size_t input, const Schema& schema) {
  for (const SortKey& key : order) {
    if (key.descending || key.value.kind != Expression::Kind::kInput || key.value.input != input) {
      return false;
    }
    if (std::exchange(input, schema.key) == schema.key) break;
  }
  return true;
}

class QueryCursor final : public Cursor {
 public:
  QueryCursor(TableView table, Query query, const QueryContext& context)
      : table_(std::move(table)),
        query_(std::move(query)),
        stop_(context.stop),
        memory_(context.memory, MemoryUse::kQueries),
        inputs_(table_, profile_, stop_),
        to_skip_(query_.offset),
        to_give_(query_.limit.value_or(kNoLimit)) {
    StartProfile(table_, profile_);
    outputs_.reserve(query_.outputs.size());
    for (const Expression& output : query_.outputs) outputs_.emplace_back(output);
    if (!query_.aggregates.empty()) aggregator_.emplace(query_.aggregates);
    Plan(context);
  }

  Result<void> Reserve() { return memory_.Resize(EvaluationBytes(table_, query_), "the query"); }

  Result<bool> Next(RowBatch& rows) override {
    rows.rows = 0;
    rows.columns.clear();
    if (to_give_ == 0 || ended_) return false;
    WINNOW_TRY(stop_.Check());
    if (aggregator_) return NextAggregate(rows);

    rows_.Clear();
    for (std::size_t step = 0; step < kStepsMax && rows_.size() == 0 && !ended_; ++step) {
      const std::uint64_t wanted = to_skip_ != 0 ? std::min<std::uint64_t>(to_skip_, kBlockRows)
                                                 : std::min<std::uint64_t>(to_give_, batch_rows_);
      WINNOW_ASSIGN(const bool more, source_->Next(wanted, rows_));
      ended_ = !more;
      seen_ += rows_.size();
      if (to_skip_ == 0) continue;
      to_skip_ -= rows_.size();
      rows_.Clear();
    }
    to_give_ -= rows_.size();
    inputs_.Set(rows_);
    if (rows_.size() != 0) WINNOW_TRY(Project(inputs_, rows));
    return to_give_ != 0 && !ended_;
  }

  [[nodiscard]] const QueryProfile& profile() const override { return profile_; }

  [[nodiscard]] MatchCount matches() const override {
    if (aggregator_) return {1, true};
    const std::optional<std::uint64_t> total = source_->total();
    return {total.value_or(seen_), total || ended_};
  }

 private:
  void Plan(const QueryContext& context) {
    const Schema& schema = table_.schema();
    const std::size_t distance = schema.columns.size();
    std::vector<const Expression*> plain;
    std::vector<const Expression*> of_distance;
    if (query_.filter) {
      for (const Expression* condition : Conjuncts(*query_.filter)) {
        (query_.knn && Uses(*condition, distance) ? of_distance : plain).push_back(condition);
      }
    }
    matcher_.emplace(table_, plain, query_.keys ? &*query_.keys : nullptr, profile_, stop_);
    const bool sorts =
        !aggregator_ && !IsOrderOf(query_.order, query_.knn ? distance : schema.key, schema);
    if (query_.knn) {
      source_ = SearchRows(*matcher_, *query_.knn, std::move(of_distance), inputs_, context);
    } else {
      source_ = sorts || aggregator_ ? ScanRows(*matcher_) : ScanRowsByKey(*matcher_);
    }
    if (!sorts) return;
    const std::uint64_t needed = to_give_ + std::min(to_skip_, kNoLimit - to_give_);
    source_ = SortRows(std::move(source_), schema, query_.order, needed, inputs_, context.memory);
  }

  Result<bool> NextAggregate(RowBatch& rows) {
    if (aggregator_->only_counts_rows() && !query_.knn && !query_.filter && !query_.keys) {
      aggregator_->Count(table_.live_rows());
      ended_ = true;
    }
    for (std::size_t step = 0; step < kStepsMax && !ended_; ++step) {
      rows_.Clear();
      WINNOW_ASSIGN(const bool more, source_->Next(kBlockRows, rows_));
      ended_ = !more;
      inputs_.Set(rows_);
      if (rows_.size() != 0) WINNOW_TRY(aggregator_->Add(inputs_));
    }
    if (ended_ && to_skip_ == 0) WINNOW_TRY(Project(*aggregator_, rows));
    return !ended_;
  }

  Result<void> Project(Inputs& inputs, RowBatch& rows) {
    std::size_t bytes = 1;
    for (Evaluator& output : outputs_) {
      WINNOW_ASSIGN(const Batch* values, output.Evaluate(inputs));
      rows.columns.push_back(values);
      bytes += values->size() * sizeof(double);
      if (HoldingOf(values->type) != Holding::kBytes) continue;
      for (const std::string_view value : values->bytes) bytes += value.size();
    }
    rows.rows = inputs.rows();
    batch_rows_ = std::clamp<std::size_t>(rows.rows * kBatchBytes / bytes, 1,
                                          std::min<std::size_t>(4 * batch_rows_, kBlockRows));
    return {};
  }

  const TableView table_;
  const Query query_;
  const StopSignal& stop_;
  Reservation memory_;
  QueryProfile profile_;
  RowInputs inputs_;
  std::optional<Matcher> matcher_;
  std::unique_ptr<RowSource> source_;
  std::optional<Aggregator> aggregator_;
  std::vector<Evaluator> outputs_;
  Rows rows_;
  std::size_t batch_rows_ = kFirstBatchRows;
  std::uint64_t to_skip_;
  std::uint64_t to_give_;
  std::uint64_t seen_ = 0;
  bool ended_ = false;
};

}  // namespace

Result<std::unique_ptr<Cursor>> Cursor::Open(TableView table, Query query,
                                             const QueryContext& context) {
  if (query.knn) {
    WINNOW_TRY(CheckSearchOptions(query.knn->options));
    WINNOW_TRY(CheckQueryVector(table.schema().columns[query.knn->column], query.knn->vector));
  }
  for (const SortKey& key : query.order) {
    if (key.value.type <= Type::kString) continue;
    return Fail(ErrorCode::kInvalidInput, "rows cannot be ordered by a {}", NameOf(key.value.type));
  }
  auto cursor = std::make_unique<QueryCursor>(std::move(table), std::move(query), context);
  WINNOW_TRY(cursor->Reserve());
  return cursor;
}

}  // namespace winnow
