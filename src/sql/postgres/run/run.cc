#include "sql/postgres/run/run.h"

#include <array>

#include "sql/postgres/run/planner.h"
#include "sql/postgres/tables/definition.h"
#include "sql/postgres/types/errors.h"

namespace winnow::pg {
namespace {

class QueryJob final : public Job {
 public:
  explicit QueryJob(run::OwnedOperator rows) : rows_(std::move(rows)) {}

  Result<Need> Advance(RowBatch& rows) override {
    WINNOW_ASSIGN(const bool more, rows_->Next(rows));
    return more ? Need::kTurn : Need::kNothing;
  }

 private:
  run::OwnedOperator rows_;
};

class ExplainJob final : public Job {
 public:
  ExplainJob(std::shared_ptr<Execution> execution, run::OwnedOperator rows, std::int64_t start)
      : execution_(std::move(execution)), rows_(std::move(rows)), start_(start) {}

  Result<Need> Advance(RowBatch& rows) override {
    const run::Explainer& explainer = *execution_->explainer();
    if (explainer.analyzes()) {
      WINNOW_ASSIGN(const bool more, rows_->Next(rows));
      rows = {};
      if (more) return Need::kTurn;
    }
    const std::int64_t microseconds = execution_->context().clock_time() - start_;
    lines_ = explainer.Lines(Root());
    if (explainer.analyzes()) {
      lines_.push_back(
          fmt::format("Execution Time: {:.3f} ms", static_cast<double>(microseconds) / 1000));
    }
    column_.Reset(Type::kString, lines_.size());
    std::ranges::copy(lines_, column_.bytes.begin());
    rows = {lines_.size(), {&column_}};
    return Need::kNothing;
  }

 private:
  [[nodiscard]] run::Explanation Root() const {
    constexpr std::array kVerbs = {"Insert", "Update", "Delete"};
    const std::optional<Modification>& change = execution_->bound().modification;
    if (!change) return rows_->Explain();
    return {fmt::format("{} on {}", kVerbs[static_cast<std::size_t>(change->kind)],
                        change->table->name),
            {},
            {rows_->Explain()}};
  }

  std::shared_ptr<Execution> execution_;
  run::OwnedOperator rows_;
  std::int64_t start_;
  std::vector<std::string> lines_;
  Batch column_;
};

Result<std::unique_ptr<Job>> OpenJob(std::shared_ptr<Execution> execution, const Relation& relation,
                                     run::Request request) {
  WINNOW_ASSIGN(run::OwnedOperator rows,
                run::OpenRows(std::make_shared<run::Scope>(std::move(execution)), relation,
                              std::move(request)));
  return std::make_unique<QueryJob>(std::move(rows));
}

}  // namespace

Result<std::shared_ptr<Execution>> StartExecution(std::shared_ptr<const Bound> bound,
                                                  std::span<const Value> parameters,
                                                  Context& context) {
  auto execution = std::make_shared<Execution>(std::move(bound), parameters, context);
  WINNOW_TRY(execution->ReadTables());
  return execution;
}

Result<std::unique_ptr<Job>> OpenRelation(std::shared_ptr<Execution> execution,
                                          const Relation& relation,
                                          std::span<const std::uint32_t> slots) {
  return OpenJob(std::move(execution), relation, {{slots.begin(), slots.end()}});
}

Result<std::unique_ptr<Job>> OpenQuery(std::shared_ptr<const Bound> bound,
                                       std::span<const Value> parameters, Context& context,
                                       RunOptions options) {
  const Bound& query = *bound;
  WINNOW_ASSIGN(auto execution, StartExecution(std::move(bound), parameters, context));
  return OpenJob(std::move(execution), query.relation,
                 {.slots = query.outputs, .is_cursor = options.is_cursor});
}

Result<std::unique_ptr<Job>> Explain(std::shared_ptr<const Bound> bound,
                                     std::span<const Value> parameters, Context& context,
                                     bool analyze) {
  const Bound& query = *bound;
  if (analyze && query.modification)
    return Unsupported("EXPLAIN ANALYZE of a statement that writes");
  const std::int64_t start = context.clock_time();
  WINNOW_ASSIGN(auto execution, StartExecution(std::move(bound), parameters, context));
  execution->StartExplaining(analyze);
  WINNOW_ASSIGN(run::OwnedOperator rows, run::OpenRows(std::make_shared<run::Scope>(execution),
                                                       query.relation, {query.outputs}));
  return std::make_unique<ExplainJob>(std::move(execution), std::move(rows), start);
}

}  // namespace winnow::pg
