#include "sql/postgres/define/define.h"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "sql/postgres/define/names.h"
#include "sql/postgres/define/statements.h"

namespace winnow::pg {
namespace {

using DefiningStep = std::function<Result<void>(define::Edit&)>;

// Leaves one segment, where their size allows, with its graphs. The table may have gone meanwhile.
void OptimizeTable(Store& store, const std::string& stored_name, Done done) {
  store.Optimize(stored_name, 1, [done = std::move(done)](const Result<void>& result) {
    done(!result && result.error().code == ErrorCode::kNotFound ? Result<void>() : result);
  });
}

// Writes each step, and then runs the passes over rows that it leaves.
class DefiningJob final : public Job {
 public:
  DefiningJob(std::shared_ptr<const Statement> statement, std::vector<DefiningStep> steps,
              Context& context)
      : statement_(std::move(statement)), steps_(std::move(steps)), context_(context) {}

  Result<Need> Advance(RowBatch& rows) override {
    rows.rows = 0;
    if (written_) TakeSequel();
    while (!passes_.empty()) {
      WINNOW_ASSIGN(const Need need, passes_.front()->Advance(rows));
      if (need != Need::kNothing) return need;
      rows_written_ += passes_.front()->rows_written();
      passes_.pop_front();
    }
    if (std::exchange(has_tried_, false)) return Need::kWait;
    return next_ < steps_.size() ? Need::kWrite : Need::kNothing;
  }

  Result<void> Write() override {
    if (!passes_.empty()) return passes_.front()->Write();
    if (std::exchange(has_tried_, true)) return TakeLocks();
    WINNOW_ASSIGN(written_, TryStep());
    return {};
  }

  void Wait(const Done& done) override {
    passes_.empty() ? context_.transaction().PrepareToRead(done) : passes_.front()->Wait(done);
  }
  [[nodiscard]] std::uint64_t rows_written() const override { return rows_written_; }

 private:
  Result<define::Sequel> TryStep() {
    define::Edit edit(context_, *statement_->source);
    WINNOW_TRY(steps_[next_](edit));
    return edit.Save();
  }

  // For a step that has waited for a lock. Names are looked up as readers see them, which may be
  // without the commit that it waited for, so it is tried again once that has been published.
  Result<void> TakeLocks() {
    Transaction& transaction = context_.transaction();
    const std::size_t mark = transaction.Mark();
    const Result<define::Sequel> tried = TryStep();
    if (!tried && transaction.met_lock()) return Fail(tried.error());
    transaction.RollBackTo(mark);
    return {};
  }

  void TakeSequel() {
    for (Error& notice : written_->notices) context_.Notify("NOTICE", std::move(notice));
    for (const std::string& table : written_->optimized) {
      context_.AfterCommit([&store = context_.store(), table](Done done) {
        OptimizeTable(store, table, std::move(done));
      });
    }
    passes_ = std::move(written_->passes);
    written_.reset();
    has_tried_ = false;
    ++next_;
  }

  const std::shared_ptr<const Statement> statement_;
  const std::vector<DefiningStep> steps_;
  Context& context_;
  std::size_t next_ = 0;
  bool has_tried_ = false;
  std::optional<define::Sequel> written_;  // Of step next_.
  std::list<std::unique_ptr<Job>> passes_;
  std::uint64_t rows_written_ = 0;
};

class VacuumJob final : public Job {
 public:
  VacuumJob(Store& store, std::vector<std::string> tables)
      : store_(store), tables_(std::move(tables)) {}

  Result<Need> Advance(RowBatch& rows) override {
    rows.rows = 0;
    return next_ < tables_.size() ? Need::kWait : Need::kNothing;
  }
  void Wait(const Done& done) override { OptimizeTable(store_, tables_[next_++], done); }

 private:
  Store& store_;
  const std::vector<std::string> tables_;
  std::size_t next_ = 0;
};

// No statistics are kept, so ANALYZE only looks for its tables.
Result<std::unique_ptr<Job>> OpenVacuum(const Vacuum& vacuum, Context& context) {
  std::vector<SharedDefinition> tables;
  for (const QualifiedName& name : vacuum.tables) {
    WINNOW_ASSIGN(const NamedRelation found,
                  define::GetRelation(context, name, NamedRelation::Kind::kTable));
    tables.push_back(found.table);
  }
  if (tables.empty()) {
    WINNOW_ASSIGN(tables, AllDefinitions(context));
  }
  std::vector<std::string> optimized;
  for (const SharedDefinition& table : tables) {
    if (!vacuum.is_analyze_only) optimized.push_back(table->stored_name());
  }
  return std::make_unique<VacuumJob>(context.store(), std::move(optimized));
}

template <class Body>
std::vector<DefiningStep> StepsOfBody(const Body& body) {
  if constexpr (requires(define::Edit& edit) { define::Apply(edit, body); }) {
    return {[&body](define::Edit& edit) { return define::Apply(edit, body); }};
  }
  return {};
}

std::vector<DefiningStep> StepsOfBody(const AlterTable& body) {
  std::vector<DefiningStep> steps;
  steps.reserve(body.actions.size());
  for (const AlterAction& action : body.actions) {
    steps.emplace_back(
        [&body, &action](define::Edit& edit) { return define::Apply(edit, body, action); });
  }
  return steps;
}

// Empty unless it is a definition.
std::string_view DefiningTag(const Statement& statement) {
  if (statement.As<CreateTable>() != nullptr) return "CREATE TABLE";
  if (statement.As<CreateIndex>() != nullptr) return "CREATE INDEX";
  if (statement.As<CreateSchema>() != nullptr) return "CREATE SCHEMA";
  if (statement.As<CreateExtension>() != nullptr) return "CREATE EXTENSION";
  if (statement.As<AlterExtension>() != nullptr) return "ALTER EXTENSION";
  if (statement.As<TruncateTables>() != nullptr) return "TRUNCATE TABLE";
  if (statement.As<CommentOn>() != nullptr) return "COMMENT";
  if (statement.As<Reindex>() != nullptr) return "REINDEX";
  if (const auto* create = statement.As<CreateTableAs>()) {
    return create->has_data ? "SELECT" : "CREATE TABLE AS";
  }
  if (const auto* alter = statement.As<AlterTable>()) {
    return alter->is_index ? "ALTER INDEX" : "ALTER TABLE";
  }
  if (const auto* drop = statement.As<DropObjects>()) {
    constexpr std::array<std::string_view, 4> kTags = {"DROP TABLE", "DROP INDEX", "DROP SCHEMA",
                                                       "DROP EXTENSION"};
    return kTags[static_cast<std::size_t>(drop->kind)];
  }
  if (const auto* vacuum = statement.As<Vacuum>()) {
    return vacuum->is_analyze_only ? "ANALYZE" : "VACUUM";
  }
  return {};
}

}  // namespace

bool IsDefinition(const Statement& statement) { return !DefiningTag(statement).empty(); }

std::string TagOf(const Statement& statement) { return std::string(DefiningTag(statement)); }

std::string_view NameIfOutsideBlocks(const Statement& statement) {
  if (const auto* vacuum = statement.As<Vacuum>()) return vacuum->is_analyze_only ? "" : "VACUUM";
  if (const auto* create = statement.As<CreateIndex>()) {
    return create->is_concurrent ? "CREATE INDEX CONCURRENTLY" : "";
  }
  if (const auto* drop = statement.As<DropObjects>()) {
    return drop->is_concurrent ? "DROP INDEX CONCURRENTLY" : "";
  }
  const auto* reindex = statement.As<Reindex>();
  return reindex != nullptr && reindex->is_concurrent ? "REINDEX CONCURRENTLY" : "";
}

Result<std::unique_ptr<Job>> OpenDefinition(std::shared_ptr<const Statement> statement,
                                            Context& context) {
  if (const auto* vacuum = statement->As<Vacuum>()) return OpenVacuum(*vacuum, context);
  std::vector<DefiningStep> steps =
      std::visit([](const auto& body) { return StepsOfBody(body); }, statement->body);
  return std::make_unique<DefiningJob>(std::move(statement), std::move(steps), context);
}

}  // namespace winnow::pg
