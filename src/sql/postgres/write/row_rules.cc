#include "sql/postgres/write/row_rules.h"

#include <algorithm>

#include "sql/postgres/tables/sequences.h"
#include "sql/postgres/types/errors.h"
#include "sql/postgres/types/order.h"
#include "sql/postgres/write/violations.h"

namespace winnow::pg {
namespace {

bool HasAllColumns(const ColumnSet& set) {
  return std::find(set.begin(), set.end(), false) == set.end();
}

}  // namespace

Result<RowRules::OwnedFormula> RowRules::CompileText(std::string_view text, SqlType type,
                                                     RowClause clause) {
  if (text.empty()) return OwnedFormula();
  auto formula = std::make_unique<Formula>();
  WINNOW_ASSIGN(formula->bound, BindOverRow(text, table_, type, context_, clause));
  WINNOW_ASSIGN(formula->evaluator, RowEvaluator::Open(formula->bound.term, context_));
  for (const std::size_t column : formula->bound.columns) read_[column] = true;
  return formula;
}

Result<void> RowRules::CompileIndex(const IndexDefinition& index, Partial& compiled) {
  WINNOW_ASSIGN(compiled.predicate,
                CompileText(index.predicate, {TypeId::kBool}, RowClause::kPredicate));
  for (const IndexKey& key : index.keys) {
    OwnedFormula& part = compiled.parts.emplace_back();
    if (key.column) {
      read_[*key.column] = true;
    } else {
      WINNOW_ASSIGN(part, CompileText(key.expression, key.type, RowClause::kIndex));
    }
  }
  return {};
}

Result<void> RowRules::Compile() {
  read_.assign(table_.columns.size(), false);
  defaults_.resize(table_.columns.size());
  sequences_.resize(table_.columns.size());
  for (const ColumnDefinition& column : table_.columns) {
    WINNOW_ASSIGN(generated_.emplace_back(),
                  CompileText(column.generated_text, column.type, RowClause::kGenerated));
  }
  for (const ConstraintDefinition& constraint : table_.constraints) {
    for (const std::size_t column : constraint.columns) read_[column] = true;
    if (constraint.kind != ConstraintDefinition::Kind::kCheck) continue;
    WINNOW_ASSIGN(checks_.emplace_back(&constraint, nullptr).second,
                  CompileText(constraint.check_text, {TypeId::kBool}, RowClause::kCheck));
  }
  std::sort(checks_.begin(), checks_.end(),
            [](const auto& a, const auto& b) { return a.first->name < b.first->name; });
  for (const HiddenColumn& hidden : table_.hidden) {
    Partial& compiled = hidden_.emplace_back();
    WINNOW_ASSIGN(compiled.predicate,
                  CompileText(hidden.predicate, {TypeId::kBool}, RowClause::kPredicate));
    OwnedFormula& part = compiled.parts.emplace_back();
    if (!hidden.column) {
      WINNOW_ASSIGN(part, CompileText(hidden.expression, hidden.type, RowClause::kIndex));
    } else if (compiled.predicate != nullptr) {
      read_[*hidden.column] = true;
    }
  }
  for (const IndexDefinition& index : table_.indexes) {
    Partial& compiled = indexes_.emplace_back();
    if (index.is_unique) WINNOW_TRY(CompileIndex(index, compiled));
  }
  return {};
}

bool RowRules::DependsOn(const OwnedFormula& formula, const ColumnSet& changed) {
  if (formula == nullptr) return false;
  const auto is_changed = [&](std::size_t column) -> bool { return changed[column]; };
  return std::ranges::any_of(formula->bound.columns, is_changed) || HasAllColumns(changed);
}

Result<Value> RowRules::Compute(Formula& formula, const Row& row) {
  return formula.evaluator->Evaluate(row);
}

Result<bool> RowRules::Covers(const Partial& partial, const Row& row) {
  if (partial.predicate == nullptr) return true;
  WINNOW_ASSIGN(const Value verdict, Compute(*partial.predicate, row));
  return verdict == Value::Bool(true);
}

Result<Value> RowRules::DefaultOf(std::size_t column) {
  const ColumnDefinition& declared = table_.columns[column];
  if (declared.sequence &&
      (declared.defaults_to_sequence || declared.identity != Identity::kNone)) {
    if (sequences_[column] == 0) {
      WINNOW_ASSIGN(sequences_[column], SequenceTableId(context_, *declared.sequence));
    }
    WINNOW_ASSIGN(const std::int64_t next,
                  NextValue(context_, *declared.sequence, sequences_[column]));
    return Value::Int(next);
  }
  if (declared.default_text.empty()) return Value();
  if (defaults_[column] == nullptr) {
    WINNOW_ASSIGN(defaults_[column],
                  CompileText(declared.default_text, declared.type, RowClause::kDefault));
  }
  return Compute(*defaults_[column], {});
}

Result<void> RowRules::Generate(Row& row, ColumnSet& changed) {
  for (std::size_t column = 0; column < generated_.size(); ++column) {
    if (!DependsOn(generated_[column], changed)) continue;
    WINNOW_ASSIGN(row[column], Compute(*generated_[column], row));
    changed[column] = true;
  }
  return {};
}

Result<void> RowRules::Check(const Row& row, const ColumnSet& changed) {
  for (std::size_t column = 0; column < row.size(); ++column) {
    if (changed[column] && row[column].is_null() && table_.columns[column].is_not_null) {
      return NullViolation(table_, column, row, context_);
    }
  }
  for (const auto& [constraint, formula] : checks_) {
    WINNOW_ASSIGN(const Value verdict, Compute(*formula, row));
    if (verdict == Value::Bool(false)) return CheckViolation(table_, *constraint, row, context_);
  }
  return {};
}

Result<void> RowRules::AddHidden(const Row& row, const ColumnSet& changed,
                                 std::vector<Assignment>& values) {
  for (std::size_t i = 0; i < hidden_.size(); ++i) {
    const HiddenColumn& hidden = table_.hidden[i];
    const Partial& compiled = hidden_[i];
    const bool is_changed =
        hidden.column ? changed[*hidden.column] : DependsOn(compiled.parts[0], changed);
    if (!is_changed && !DependsOn(compiled.predicate, changed)) continue;
    WINNOW_ASSIGN(const bool is_covered, Covers(compiled, row));
    Value value;
    if (is_covered && hidden.column) {
      value = row[*hidden.column];
    } else if (is_covered) {
      WINNOW_ASSIGN(value, Compute(*compiled.parts[0], row));
    }
    if (!value.is_null()) value = StoredForm(hidden, std::move(value));
    values.push_back({hidden.place, std::move(value)});
  }
  return {};
}

Result<std::optional<UniqueEntry>> RowRules::EntryOf(std::size_t index, const Row& row) {
  const IndexDefinition& declared = table_.indexes[index];
  WINNOW_ASSIGN(const bool is_covered, Covers(indexes_[index], row));
  if (!is_covered) return std::nullopt;
  UniqueEntry entry;
  for (std::size_t i = 0; i < declared.keys.size(); ++i) {
    const IndexKey& key = declared.keys[i];
    Value& value = entry.values.emplace_back();
    if (key.column) {
      value = row[*key.column];
    } else {
      WINNOW_ASSIGN(value, Compute(*indexes_[index].parts[i], row));
    }
    if (value.is_null() && !declared.nulls_are_equal) return std::nullopt;
    AppendOrderKey(key.type, Datum::Of(value), entry.bytes);
  }
  if (entry.bytes.size() > kKeyBytesMax) {
    return Raise("54000", R"(index row size {} exceeds maximum {} for index "{}")",
                 entry.bytes.size(), kKeyBytesMax, declared.name);
  }
  return entry;
}

Result<UniqueEntries> RowRules::EntriesOf(const Row& row) {
  UniqueEntries entries(table_.indexes.size());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const IndexDefinition& index = table_.indexes[i];
    if (!index.is_unique || (index.is_engine_key && table_.children.empty())) continue;
    WINNOW_ASSIGN(entries[i], EntryOf(i, row));
  }
  return entries;
}

}  // namespace winnow::pg
