#include "sql/postgres/write/modification_job.h"

#include <algorithm>

#include "sql/postgres/run/execution.h"
#include "sql/postgres/types/errors.h"
#include "sql/postgres/write/modify.h"
#include "sql/postgres/write/violations.h"

namespace winnow::pg {
namespace {

// Finds which of a table's columns are read, in subqueries too.
class ColumnUses {
 public:
  explicit ColumnUses(const Modification& modification)
      : first_(modification.row), is_read_(modification.table->columns.size()) {}

  void Add(const Term& term) {
    if (term.kind != Term::Kind::kParameter && term.slot >= first_ &&
        term.slot - first_ < is_read_.size() &&
        (term.kind == Term::Kind::kSlot || term.query != nullptr)) {
      is_read_[term.slot - first_] = true;
    }
    for (const Term& argument : term.arguments) Add(argument);
    if (term.query != nullptr) Add(*term.query);
  }

  void Add(const std::optional<Term>& term) {
    if (term) Add(*term);
  }

  void Add(const Relation& relation) {
    for (const Relation& input : relation.inputs) Add(input);
    ForEachOwnTerm(relation, [this](const Term& term) { Add(term); });
  }

  [[nodiscard]] std::vector<std::size_t> columns() const {
    std::vector<std::size_t> found;
    for (std::size_t column = 0; column < is_read_.size(); ++column) {
      if (is_read_[column]) found.push_back(column);
    }
    return found;
  }

 private:
  Slot first_;
  ColumnSet is_read_;
};

Row CopyOfRow(const RowBatch& rows, std::size_t i) {
  Row row;
  row.reserve(rows.columns.size());
  for (const Batch* column : rows.columns) row.push_back(column->Get(i));
  return row;
}

const Modification& ModificationOf(const Bound& bound) {
  return *bound.modification;  // NOLINT(bugprone-unchecked-optional-access)
}

}  // namespace

ModificationJob::ModificationJob(std::shared_ptr<const Bound> statement,
                                 std::vector<Value> parameters, Context& session)
    : WritingJob(ModificationOf(*statement).table, session),
      bound_(std::move(statement)),
      modification_(ModificationOf(*bound_)),
      parameters_(std::move(parameters)),
      memory_(session.for_queries().memory, MemoryUse::kQueries) {}

std::size_t ModificationJob::Ask(Slot slot) {
  const auto known = static_cast<std::size_t>(std::ranges::find(asked_, slot) - asked_.begin());
  if (known == asked_.size()) asked_.push_back(slot);
  for (Feed& feed : feeds_) feed.is_sole_reader &= feed.value != known;
  return known;
}

Result<RowEvaluator> ModificationJob::Compile(const Term& term) {
  ColumnUses uses(modification_);
  uses.Add(term);
  for (const std::size_t column : uses.columns()) target().Want(column);
  slots_.resize(bound_->slot_types.size());
  return RowEvaluator::Open(term, execution_);
}

std::vector<std::size_t> ModificationJob::ColumnsOfSource() const {
  ColumnUses uses(modification_);
  uses.Add(bound_->relation);
  for (const ColumnValue& assignment : modification_.assignments) uses.Add(assignment.value);
  return uses.columns();
}

Result<void> ModificationJob::Begin() {
  WINNOW_ASSIGN(execution_, StartExecution(bound_, parameters_, context()));
  // It may have waited for its own table since it was bound.
  for (const SharedDefinition& table : bound_->tables) {
    if (context().isolation() == Isolation::kReadCommitted &&
        execution_->ViewOf(*table).definition != table->table)
      return StaleDefinition(*table);
  }
  if (context().isolation() == Isolation::kRepeatableRead &&
      (modification_.kind != Modification::Kind::kInsert || modification_.on_conflict)) {
    WINNOW_ASSIGN(snapshot_, context().transaction().Read(definition().stored_name()));
  }
  for (const ColumnValue& assignment : modification_.assignments) {
    Feed feed{assignment.column};
    const std::size_t known = asked_.size();
    if (assignment.value) feed.value = Ask(assignment.value->slot);
    feed.is_sole_reader = asked_.size() > known;
    if (assignment.is_default) feed.is_default = Ask(*assignment.is_default);
    feeds_.push_back(feed);
  }
  for (const Slot slot : modification_.returning_reads) returning_reads_.push_back(Ask(slot));
  for (const Term& term : modification_.returning) {
    WINNOW_ASSIGN(RowEvaluator evaluator, Compile(term));
    returning_.push_back(std::move(evaluator));
  }
  WINNOW_TRY(Plan());
  WINNOW_ASSIGN(source_, OpenRelation(execution_, bound_->relation, asked_));
  return {};
}

Result<Job::Need> ModificationJob::Fetch() {
  RowBatch rows;
  WINNOW_ASSIGN(const Need need, source_->Advance(rows));
  std::vector<Row> batch;
  batch.reserve(rows.rows);
  for (std::size_t i = 0; i < rows.rows; ++i) batch.push_back(CopyOfRow(rows, i));
  Take(std::move(batch), need == Need::kNothing);
  return Need::kTurn;
}

Result<Job::Need> ModificationJob::Advance(RowBatch& rows) {
  WINNOW_ASSIGN(const Need need, WritingJob::Advance(rows));
  given_ = std::exchange(returned_, {});
  if (given_.empty()) return need;
  rows.rows = given_.size();
  output_.resize(returning_.size());
  for (std::size_t column = 0; column < output_.size(); ++column) {
    output_[column].Reset(HeldAs(bound_->columns[column].type), rows.rows);
    for (std::size_t i = 0; i < rows.rows; ++i) output_[column].Point(i, given_[i][column]);
    rows.columns.push_back(&output_[column]);
  }
  return need;
}

Result<std::optional<Row>> ModificationJob::FirstRowOf(const Relation& relation) {
  WINNOW_ASSIGN(const std::unique_ptr<Job> job, OpenRelation(execution_, relation, asked_));
  for (Need need = Need::kTurn; need != Need::kNothing;) {
    WINNOW_TRY(context().for_queries().stop.Check());
    RowBatch rows;
    WINNOW_ASSIGN(need, job->Advance(rows));
    if (rows.rows > 0) return CopyOfRow(rows, 0);
  }
  return std::nullopt;
}

std::optional<Value> ModificationJob::TakeValue(const Feed& feed, Row& source) {
  if (!feed.value || (feed.is_default && source[*feed.is_default] == Value::Bool(true))) return {};
  if (feed.is_sole_reader) return std::move(source[*feed.value]);
  return source[*feed.value];
}

void ModificationJob::Lend(Slot first, Row& values) {
  slots_.resize(bound_->slot_types.size());
  std::swap_ranges(values.begin(), values.end(), slots_.begin() + first);
}

Result<void> ModificationJob::Report(Row& values, const Row& source) {
  CountRow();
  if (returning_.empty()) return {};
  for (std::size_t i = 0; i < returning_reads_.size(); ++i) {
    slots_[modification_.returning_reads[i]] = source[returning_reads_[i]];
  }
  Lend(modification_.row, values);
  Row& returned = returned_.emplace_back();
  for (RowEvaluator& evaluator : returning_) {
    WINNOW_ASSIGN(returned.emplace_back(), evaluator.Evaluate(slots_));
  }
  Lend(modification_.row, values);
  return {};
}

Result<void> ModificationJob::NoteWritten(const Value& key) {
  constexpr std::size_t kEntryBytes = 96;
  if (!keys_.insert(key).second) return {};
  return memory_.Resize(memory_.bytes() + kEntryBytes + key.bytes().size(), "the statement");
}

Result<void> ModificationJob::CheckUnchanged(const Value& key) {
  if (!snapshot_ || WasWritten(key)) return {};
  WINNOW_ASSIGN(const std::optional<Row> newest,
                context().transaction().ReadRow(definition().table, key, {}));
  if (!newest) return Raise("40001", "could not serialize access due to concurrent delete");
  WINNOW_ASSIGN(const std::optional<RowAddress> address, snapshot_->FindKey(key));
  if (address) {
    WINNOW_ASSIGN(const Row seen, snapshot_->ReadRow(*address));
    if (seen == *newest) return {};
  }
  return Raise("40001", "could not serialize access due to concurrent update");
}

Result<std::unique_ptr<Job>> OpenModification(std::shared_ptr<const Bound> bound,
                                              std::vector<Value> parameters, Context& context) {
  const bool inserts = ModificationOf(*bound).kind == Modification::Kind::kInsert;
  return (inserts ? NewInsertJob : NewChangeJob)(std::move(bound), std::move(parameters), context);
}

}  // namespace winnow::pg
