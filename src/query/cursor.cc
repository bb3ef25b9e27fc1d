#include "query/cursor.h"

#include <algorithm>

#include "expr/build.h"
#include "query/batch_pace.h"
#include "query/group_cursor.h"
#include "query/selection.h"

namespace winnow {
namespace {

constexpr std::uint64_t kNoLimit = std::numeric_limits<std::uint64_t>::max();
// A call of Next() takes this many steps of its source, unless it has rows to give sooner.
constexpr std::size_t kStepsMax = 8;
// After a wait for the disk, the columns of a page are read together. A longer batch is a scan.
constexpr std::size_t kScoutedRowsMax = 512;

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
  for (const SortKey& key : query.order) nodes += CountNodes(key.value);
  const std::uint64_t rows = std::min<std::uint64_t>(table.live_rows(), kBlockRows);
  std::uint64_t values = nodes * rows;
  const std::uint64_t given = query.limit.value_or(rows);
  for (const Expression& output : query.outputs) {
    values += (CountNodes(output) - 1) * std::min(given, rows);
  }
  return values * kBytesPerValue;
}

Result<void> CheckTextSize(const TextQuery& text, const Limits& limits, std::size_t depth,
                           std::size_t& terms) {
  if (depth > limits.nesting) {
    return Fail(ErrorCode::kInvalidInput, "the text query is past max_nesting, which is {}",
                limits.nesting);
  }
  if (++terms > limits.terms) {
    return Fail(ErrorCode::kInvalidInput, "the text query is past max_terms, which is {}",
                limits.terms);
  }
  for (const TextQuery& part : text.parts)
    WINNOW_TRY(CheckTextSize(part, limits, depth + 1, terms));
  return {};
}

// Its expressions were checked as they were read.
Result<void> CheckLimits(const Query& query, const Limits& limits) {
  for (const KnnClause& knn : query.knn) {
    if (!knn.is_step && !knn.radius) WINNOW_TRY(limits.CheckK(knn.options.k));
  }
  std::size_t terms = 0;
  if (query.text) WINNOW_TRY(CheckTextSize(query.text->query, limits, 1, terms));
  for (const TextQuery& test : query.text_tests) WINNOW_TRY(CheckTextSize(test, limits, 1, terms));
  return {};
}

class QueryCursor final : public Cursor {
 public:
  QueryCursor(TableView table, Query query, const QueryContext& context)
      : table_(std::move(table)),
        query_(std::move(query)),
        stop_(context.stop),
        tally_(context.tally),
        memory_(context.memory, MemoryUse::kQueries),
        pace_(context.memory),
        to_skip_(query_.offset),
        to_give_(query_.limit.value_or(kNoLimit)) {}
  ~QueryCursor() override {
    if (selection_ != nullptr) AddToTally(selection_->profile(), tally_);
  }

  Result<void> Start(const QueryContext& context) {
    WINNOW_TRY(memory_.Resize(EvaluationBytes(table_, query_), "the query"));
    outputs_.reserve(query_.outputs.size());
    for (const Expression& output : query_.outputs) outputs_.emplace_back(output);
    WINNOW_ASSIGN(selection_, Selection::Open(table_, query_, context));
    source_ = selection_->Ordered(query_.order, to_give_ + std::min(to_skip_, kNoLimit - to_give_));
    return {};
  }

  Result<bool> Next(RowBatch& rows) override {
    rows.rows = 0;
    rows.columns.clear();
    if (to_give_ == 0 || ended_) return false;
    WINNOW_TRY(stop_.Check());

    rows_.Clear();
    for (std::size_t step = 0; step < kStepsMax && rows_.size() == 0 && !ended_; ++step) {
      const std::uint64_t wanted = to_skip_ != 0 ? std::min<std::uint64_t>(to_skip_, kBlockRows)
                                                 : std::min<std::uint64_t>(to_give_, pace_.rows());
      WINNOW_ASSIGN(const bool more, source_->Next(wanted, rows_));
      ended_ = !more;
      seen_ += rows_.size();
      if (to_skip_ == 0) continue;
      to_skip_ -= rows_.size();
      rows_.Clear();
    }
    to_give_ -= rows_.size();
    selection_->inputs().Set(rows_);
    if (rows_.size() != 0) WINNOW_TRY(Project(selection_->inputs(), rows));
    return to_give_ != 0 && !ended_;
  }

  [[nodiscard]] const QueryProfile& profile() const override { return selection_->profile(); }
  [[nodiscard]] std::vector<KeywordCount> keywords() const override {
    return selection_->keywords();
  }

  [[nodiscard]] MatchCount matches() const override {
    return source_->total().value_or(MatchCount{seen_, ended_});
  }

 private:
  Result<void> Project(RowInputs& inputs, RowBatch& rows) {
    bool may_scout = rows_.size() <= kScoutedRowsMax;
    for (Evaluator& output : outputs_) {
      if (may_scout && inputs.waits() != waits_) {
        std::vector<std::size_t> wanted;
        for (const Expression& later : std::span(query_.outputs).subspan(rows.columns.size())) {
          ListInputs(later, wanted);
        }
        if (wanted.size() > 1) inputs.Scout(wanted);
        may_scout = false;
      }
      WINNOW_ASSIGN(const Batch* values, output.Evaluate(inputs));
      rows.columns.push_back(values);
    }
    waits_ = inputs.waits();
    rows.rows = inputs.rows();
    return pace_.Note(rows);
  }

  const TableView table_;
  const Query query_;
  const StopSignal& stop_;
  ReadTally* const tally_;
  Reservation memory_;
  std::unique_ptr<Selection> selection_;
  std::unique_ptr<RowSource> source_;
  std::vector<Evaluator> outputs_;
  Rows rows_;
  BatchPace pace_;
  std::uint64_t to_skip_;
  std::uint64_t to_give_;
  std::uint64_t seen_ = 0;
  std::uint64_t waits_ = 0;  // Before this batch.
  bool ended_ = false;
};

}  // namespace

Result<std::unique_ptr<Cursor>> Cursor::Open(TableView table, Query query,
                                             const QueryContext& context) {
  WINNOW_TRY(CheckLimits(query, context.limits));
  for (const SortKey& key : query.order) {
    if (key.value.type <= Type::kString) continue;
    return Fail(ErrorCode::kInvalidInput, "rows cannot be ordered by a {}", NameOf(key.value.type));
  }
  if (table.expired_by) {
    WINNOW_ASSIGN(
        Expression lives,
        build::Compare(Comparison::kGreater, Expression::Input(*table.schema().expiry, Type::kInt),
                       Expression::Constant(Value::Int(*table.expired_by))));
    std::vector<Expression> terms = build::List(std::move(lives));
    if (query.filter) terms.push_back(std::move(*query.filter));
    WINNOW_ASSIGN(query.filter, build::And(std::move(terms)));
  }
  if (query.grouping) return OpenGroupCursor(std::move(table), std::move(query), context);
  auto cursor = std::make_unique<QueryCursor>(std::move(table), std::move(query), context);
  WINNOW_TRY(cursor->Start(context));
  return cursor;
}

Result<std::uint64_t> CountRows(TableView table, Query query, const QueryContext& context) {
  if (!query.filter && !query.keys && !query.text && query.knn.empty() && !table.expired_by) {
    return table.live_rows();
  }
  query.grouping.emplace().aggregates = {{Aggregate::Kind::kCountRows, {}}};
  query.order.clear();
  query.offset = 0;
  query.limit.reset();
  query.outputs = {GroupInput(0, Type::kInt)};
  WINNOW_ASSIGN(const auto cursor, Cursor::Open(std::move(table), std::move(query), context));
  std::uint64_t count = 0;
  WINNOW_TRY(cursor->ForEachRow([&](const auto& columns, std::size_t i) {
    count = columns[0]->integers[i];
    return Result<void>();
  }));
  return count;
}

}  // namespace winnow
