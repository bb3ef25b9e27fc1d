// The pass that gives existing rows what a new definition asks of them.
#include <algorithm>

#include "sql/postgres/define/batch_pass.h"
#include "sql/postgres/define/row_passes.h"
#include "sql/postgres/tables/sequences.h"

namespace winnow::pg::define {
namespace {

class RowFill final : public BatchPass {
 public:
  RowFill(TableChange change, Context& context)
      : BatchPass(context),
        change_(std::move(change)),
        before_(*change_.before),
        after_(*change_.after),
        reads_(after_.columns.size(), change_.copies) {}

  // Says whether there is anything to do.
  Result<bool> Plan() {
    WINNOW_TRY(PlanColumns());
    WINNOW_TRY(PlanHidden());
    WINNOW_TRY(PlanConstraints());
    if (!change_.copies && computed_.empty() && hidden_.empty() && required_.empty() &&
        checks_.empty() && uniques_.empty()) {
      return false;
    }
    std::vector<bool> scanned(before_.columns.size());
    if (change_.conversion) {
      const SqlType type = after_.columns[*after_.ColumnNumbered(change_.conversion->number)].type;
      WINNOW_ASSIGN(conversion_, Formula::Open(change_.conversion->expression, before_, type,
                                               RowClause::kUsing, context_, scanned));
    }
    for (std::size_t column = 0; column < after_.columns.size(); ++column) {
      sources_.push_back(before_.ColumnNumbered(after_.columns[column].number));
      if (reads_[column] && sources_.back()) scanned[*sources_.back()] = true;
    }
    WINNOW_ASSIGN(scan_, ColumnScan::Open(before_, std::move(change_.rows), scanned, context_));
    return true;
  }

  Result<void> Write() override {
    std::vector<Table> key_tables;
    for (const Unique& unique : uniques_) {
      WINNOW_ASSIGN(key_tables.emplace_back(),
                    context_.transaction().OpenForWriting(unique.index->key_table()));
    }
    // Rows may be large, so it stops when the transaction should spill.
    for (written_ = 0; written_ < pending_.size();) {
      const Pending& row = pending_[written_++];
      WINNOW_ASSIGN(const Value key, WriteRow(row));
      for (std::size_t i = 0; i < uniques_.size(); ++i) {
        if (row.entries[i].empty()) continue;
        WINNOW_TRY(Enter(*uniques_[i].index, key_tables[i], row.entries[i], key));
      }
      if (context_.transaction().should_spill()) break;
    }
    return {};
  }

 private:
  struct Computed {
    std::size_t column;
    std::optional<Formula> formula;  // Unset: from its sequence.
  };
  struct Hidden {
    const HiddenColumn* column;
    std::optional<Formula> predicate;
    Formula formula;
  };
  struct Check {
    const ConstraintDefinition* constraint;
    Formula formula;
  };
  struct Unique {
    const IndexDefinition* index;
    std::optional<Formula> predicate;
    std::vector<Formula> keys = {};
  };
  struct Pending {
    Value key;
    std::vector<Assignment> assignments = {};
    std::vector<Row> entries = {};  // For each of uniques_: its keys, or none.
  };

  Result<Formula> Compile(std::string_view text, SqlType type, RowClause clause) {
    return Formula::Open(text, after_, type, clause, context_, reads_);
  }

  Result<std::optional<Formula>> CompilePredicate(std::string_view text) {
    if (text.empty()) return std::nullopt;
    WINNOW_ASSIGN(Formula formula, Compile(text, {TypeId::kBool}, RowClause::kPredicate));
    return std::optional(std::move(formula));
  }

  [[nodiscard]] const Column& Stored(std::size_t place) const {
    return after_.table->schema.columns[place];
  }

  Result<void> PlanColumns() {
    for (std::size_t i = 0; i < after_.columns.size(); ++i) {
      const ColumnDefinition& column = after_.columns[i];
      const std::optional<std::size_t> old = before_.ColumnNumbered(column.number);
      if (!old && !Stored(column.place).fill.is_null()) continue;
      if (column.is_not_null && (change_.copies || !old || !before_.columns[*old].is_not_null)) {
        required_.push_back(i);
        reads_[i] = true;
      }
      if (old) continue;
      const bool is_generated = !column.generated_text.empty();
      if (column.sequence) {
        computed_.push_back({i, std::nullopt});
      } else if (is_generated || !column.default_text.empty()) {
        WINNOW_ASSIGN(Formula formula,
                      Compile(is_generated ? column.generated_text : column.default_text,
                              column.type, RowClause::kGenerated));
        computed_.push_back({i, std::move(formula)});
      }
    }
    return {};
  }

  Result<void> PlanHidden() {
    for (const HiddenColumn& hidden : after_.hidden) {
      if (!change_.copies && before_.table->schema.Find(Stored(hidden.place).id)) continue;
      WINNOW_ASSIGN(std::optional<Formula> predicate, CompilePredicate(hidden.predicate));
      WINNOW_ASSIGN(Formula formula, Compile(hidden.expression, hidden.type, RowClause::kIndex));
      hidden_.push_back({&hidden, std::move(predicate), std::move(formula)});
    }
    return {};
  }

  Result<void> PlanConstraints() {
    for (const ConstraintDefinition& constraint : after_.constraints) {
      if (constraint.kind != ConstraintDefinition::Kind::kCheck) continue;
      if (!change_.conversion && !IsNewIn(before_, constraint)) continue;
      WINNOW_ASSIGN(Formula formula,
                    Compile(constraint.check_text, {TypeId::kBool}, RowClause::kCheck));
      checks_.push_back({&constraint, std::move(formula)});
    }
    for (const IndexDefinition& index : after_.indexes) {
      if (!index.has_key_table() || (!change_.copies && before_.FindIndex(index.oid))) continue;
      WINNOW_ASSIGN(std::optional<Formula> predicate, CompilePredicate(index.predicate));
      uniques_.push_back({&index, std::move(predicate)});
      for (const IndexKey& key : index.keys) {
        WINNOW_ASSIGN(Formula formula, Compile(key.expression, {}, RowClause::kIndex));
        uniques_.back().keys.push_back(std::move(formula));
      }
    }
    return {};
  }

  Result<bool> ReadBatch() override {
    pending_.erase(pending_.begin(), pending_.begin() + static_cast<std::ptrdiff_t>(written_));
    if (!pending_.empty()) return true;
    if (!has_more_) return false;
    std::vector<Row> rows;
    WINNOW_ASSIGN(has_more_, scan_->Next(rows));
    for (Row& old : rows) {
      Pending& pending = pending_.emplace_back(Pending{old.back()});
      WINNOW_ASSIGN(Row row, NewRow(std::move(old)));
      WINNOW_TRY(CheckRow(row));
      for (Unique& unique : uniques_) {
        WINNOW_ASSIGN(pending.entries.emplace_back(), EntryOf(unique, row));
      }
      WINNOW_ASSIGN(pending.assignments, AssignmentsOf(std::move(row)));
    }
    return true;
  }

  Result<Row> NewRow(Row old) {
    Value converted;
    if (conversion_) {
      WINNOW_ASSIGN(converted, conversion_->Of(old));
    }
    Row row;
    row.reserve(sources_.size());
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      row.push_back(sources_[i] ? std::move(old[*sources_[i]])
                                : Value(Stored(after_.columns[i].place).fill));
    }
    if (conversion_) row[*after_.ColumnNumbered(change_.conversion->number)] = std::move(converted);
    for (auto& [column, formula] : computed_) {
      if (formula) {
        WINNOW_ASSIGN(row[column], formula->Of(row));
      } else {
        WINNOW_ASSIGN(const std::int64_t next,
                      NextValue(context_, *after_.columns[column].sequence));
        row[column] = Value::Int(next);
      }
    }
    return row;
  }

  Result<void> CheckRow(const Row& row) {
    for (const std::size_t column : required_) {
      if (!row[column].is_null()) continue;
      const std::string& name = after_.columns[column].name;
      return Raise(
          {.state = "23502", .schema = after_.schema, .table = after_.name, .column = name},
          fmt::format(R"(column "{}" of relation "{}" contains null values)", name, after_.name));
    }
    for (auto& [constraint, formula] : checks_) {
      WINNOW_ASSIGN(const Value holds, formula.Of(row));
      if (holds != Value::Bool(false)) continue;
      return Raise(Violation("23514", constraint->name, {}),
                   fmt::format(R"(check constraint "{}" of relation "{}" is violated by some row)",
                               constraint->name, after_.name));
    }
    return {};
  }

  static Result<bool> Covers(std::optional<Formula>& predicate, const Row& row) {
    if (!predicate) return true;
    WINNOW_ASSIGN(const Value holds, predicate->Of(row));
    return holds == Value::Bool(true);
  }

  static Result<Row> EntryOf(Unique& unique, const Row& row) {
    WINNOW_ASSIGN(const bool is_covered, Covers(unique.predicate, row));
    Row entry;
    if (!is_covered) return entry;
    for (Formula& key : unique.keys) {
      WINNOW_ASSIGN(entry.emplace_back(), key.Of(row));
      if (entry.back().is_null() && !unique.index->nulls_are_equal) return Row();
    }
    return entry;
  }

  // What the engine does not yet hold. NULL is what it has in a new column.
  Result<std::vector<Assignment>> AssignmentsOf(Row row) {
    std::vector<Assignment> assignments;
    for (auto& [column, predicate, formula] : hidden_) {
      WINNOW_ASSIGN(const bool is_covered, Covers(predicate, row));
      if (!is_covered) continue;
      WINNOW_ASSIGN(Value value, formula.Of(row));
      assignments.push_back({column->place, StoredForm(*column, std::move(value))});
    }
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (change_.copies || std::ranges::count(computed_, i, &Computed::column) != 0) {
        assignments.push_back({after_.columns[i].place, std::move(row[i])});
      }
    }
    std::erase_if(assignments, [](const Assignment& each) { return each.value.is_null(); });
    return assignments;
  }

  // Gives the row's key.
  Result<Value> WriteRow(const Pending& pending) {
    Transaction& transaction = context_.transaction();
    if (!change_.copies) {
      if (pending.assignments.empty()) return pending.key;
      WINNOW_TRY(transaction.Update(after_.table, pending.key, pending.assignments));
      return pending.key;
    }
    Row row(after_.table->schema.columns.size());
    for (const auto& [place, value] : pending.assignments) row[place] = value;
    WINNOW_ASSIGN(InsertedRow inserted,
                  transaction.Insert(after_.table, std::move(row), IfKeyExists::kSkip));
    if (inserted.existed) return Duplicated(*after_.primary_key(), {inserted.key});
    return std::move(inserted.key);
  }

  Result<void> Enter(const IndexDefinition& index, const Table& key_table, const Row& entry,
                     const Value& key) {
    Value ordered = OrderKeyOf(index.keys, entry);
    if (ordered.bytes().size() > kKeyBytesMax) {
      return Raise("54000", "index row size {} exceeds maximum {} for index \"{}\"",
                   ordered.bytes().size(), kKeyBytesMax, index.name);
    }
    WINNOW_ASSIGN(
        const InsertedRow inserted,
        context_.transaction().Insert(key_table, {std::move(ordered), key}, IfKeyExists::kSkip));
    if (inserted.existed) return Duplicated(index, entry);
    return {};
  }

  [[nodiscard]] Diagnosis Violation(const char* state, const std::string& constraint,
                                    std::string detail) const {
    return {.state = state,
            .detail = std::move(detail),
            .schema = after_.schema,
            .table = after_.name,
            .constraint = constraint};
  }

  [[nodiscard]] Failure Duplicated(const IndexDefinition& index, const Row& entry) const {
    return Raise(Violation("23505", index.name,
                           DescribeKey(index.keys, entry, context_) + " is duplicated."),
                 fmt::format("could not create unique index \"{}\"", index.name));
  }

  TableChange change_;
  const Definition& before_;
  const Definition& after_;
  std::vector<bool> reads_;                          // For each column of after_.
  std::vector<std::optional<std::size_t>> sources_;  // Likewise: its column in before_.
  std::optional<Formula> conversion_;
  std::vector<Computed> computed_;
  std::vector<Hidden> hidden_;
  std::vector<std::size_t> required_;  // Columns that may not be NULL.
  std::vector<Check> checks_;
  std::vector<Unique> uniques_;
  std::optional<ColumnScan> scan_;
  bool has_more_ = true;
  std::vector<Pending> pending_;
  std::size_t written_ = 0;  // Of those.
};

}  // namespace

bool IsNewIn(const Definition& before, const ConstraintDefinition& constraint) {
  return std::ranges::count(before.constraints, constraint.oid, &ConstraintDefinition::oid) == 0;
}

Result<std::unique_ptr<Job>> OpenRowFill(TableChange change, Context& context) {
  auto fill = std::make_unique<RowFill>(std::move(change), context);
  WINNOW_ASSIGN(const bool is_needed, fill->Plan());
  if (!is_needed) return nullptr;
  return fill;
}

}  // namespace winnow::pg::define
