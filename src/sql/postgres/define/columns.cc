#include "sql/postgres/define/columns.h"

#include <algorithm>
#include <array>

#include "sql/postgres/bind/bind.h"
#include "sql/postgres/define/constraints.h"
#include "sql/postgres/define/expression_text.h"
#include "sql/postgres/define/indexes.h"
#include "sql/postgres/define/names.h"
#include "sql/postgres/define/sequence_options.h"
#include "sql/postgres/define/session_literals.h"
#include "sql/postgres/functions/resolve.h"
#include "sql/postgres/run/row_evaluator.h"
#include "sql/postgres/syntax/parser.h"

namespace winnow::pg::define {
namespace {

constexpr std::int16_t kColumnNumberMax = 1600;

Result<void> CheckColumnName(const Draft& draft, std::string_view name) {
  constexpr std::array<std::string_view, 6> kSystemNames = {"tableoid", "xmin", "cmin",
                                                            "xmax",     "cmax", "ctid"};
  if (std::ranges::count(kSystemNames, name) != 0) {
    return Raise("42701", "column name \"{}\" conflicts with a system column name", name);
  }
  if (!draft.table.FindColumn(name)) return {};
  if (draft.before == nullptr)
    return Raise("42701", "column \"{}\" specified more than once", name);
  return Raise("42701", R"(column "{}" of relation "{}" already exists)", name, draft.table.name);
}

// Gives it an engine's column of its type, and any hidden one that goes with that.
Result<void> Store(Draft& draft, std::size_t position) {
  ColumnDefinition& column = draft.table.columns[position];
  if (column.type.id == TypeId::kUnknown || column.type.id == TypeId::kVoid) {
    return Raise("42P16", "column \"{}\" has pseudo-type {}", column.name, NameOf(column.type));
  }
  Column stored;
  stored.type = HeldAs(column.type);
  if (stored.type == Type::kVector && column.type.modifier > 0) {
    // Most indexes are for cosine, and can then keep these codes.
    stored.index = VectorIndex{.dimension = static_cast<std::uint32_t>(column.type.modifier),
                               .metric = Metric::kCosine,
                               .has_graph = false};
  }
  column.place = draft.AddStored(std::move(stored));
  if (column.type.Is(TypeId::kTsvector)) {
    draft.table.hidden.push_back({HiddenColumn::Kind::kLexemes, draft.AddStored(LexemeColumn()),
                                  QuoteIdentifier(column.name), column.type, position});
  }
  return {};
}

Result<void> AddSequence(Edit& edit, Draft& draft, const ColumnSyntax& written, bool is_serial) {
  ColumnDefinition& column = draft.table.columns.back();
  if (is_serial && (written.default_value || written.generated ||
                    written.identity != ColumnSyntax::Identity::kNone)) {
    return Raise("42601", R"(multiple default values specified for column "{}" of table "{}")",
                 column.name, draft.table.name);
  }
  WINNOW_ASSIGN(SequenceDefinition sequence, SequenceOf(column.type, written.identity_options));
  WINNOW_ASSIGN(sequence.name, ChooseName(edit, draft.table, {column.name}, "seq", true));
  WINNOW_ASSIGN(sequence.oid, edit.NewOid());
  if (is_serial) {
    column.default_text = NextValueText(draft.table.schema, sequence);
  } else {
    column.identity = written.identity == ColumnSyntax::Identity::kAlways ? Identity::kAlways
                                                                          : Identity::kByDefault;
  }
  column.sequence = std::move(sequence);
  column.defaults_to_sequence = true;
  column.is_not_null = true;
  return {};
}

Result<void> Declare(Edit& edit, Draft& draft, const ColumnSyntax& written) {
  const std::optional<TypeId> serial = SerialType(written.type);
  if (serial && written.type.is_array) return Raise("0A000", "array of serial is not implemented");
  WINNOW_ASSIGN(const SqlType type, serial ? SqlType{*serial} : ResolveType(written.type));
  WINNOW_TRY(CheckCollation(written.collation));
  WINNOW_TRY(AddBareColumn(draft, written.name.name, type));
  ColumnDefinition& column = draft.table.columns.back();
  column.is_not_null = written.is_not_null;
  if (written.generated) column.generated_text = KeptText(*written.generated, edit.source());
  if (!written.storage.empty()) WINNOW_TRY(SetStorage(column, written.storage));
  if (!serial && written.identity == ColumnSyntax::Identity::kNone) return {};
  return AddSequence(edit, draft, written, serial.has_value());
}

Result<void> CheckGenerated(Edit& edit, const Definition& table, const ColumnDefinition& column,
                            const Node& expression) {
  WINNOW_ASSIGN(const BoundTerm bound, BindOverRow(expression, table, column.type, edit.context(),
                                                   RowClause::kGenerated, column.name));
  for (const std::size_t read : bound.columns) {
    if (table.columns[read].generated_text.empty()) continue;
    return Raise("42P17", "cannot use generated column \"{}\" in column generation expression",
                 table.columns[read].name);
  }
  if (!bound.is_immutable) return Raise("42P17", "generation expression is not immutable");
  return {};
}

// A default that is the same for all the rows that are there need be written to none of them.
Result<void> FillWithDefault(Edit& edit, Draft& draft, const ColumnDefinition& column) {
  Column& stored = draft.stored[column.place];
  if (draft.before == nullptr || column.default_text.empty() || stored.type == Type::kVector)
    return {};
  WINNOW_ASSIGN(const BoundTerm bound, BindOverRow(column.default_text, draft.table, column.type,
                                                   edit.context(), RowClause::kDefault));
  if (IsVolatileTerm(bound.term)) return {};
  WINNOW_ASSIGN(stored.fill, EvaluateConstant(bound.term, edit.context()));
  return {};
}

// Only one that the columns' old keys still suit.
Result<void> CheckReferencesKeep(Edit& edit, const Draft& draft, std::size_t column, SqlType type,
                                 bool converts) {
  const ColumnDefinition& changed = draft.table.columns[column];
  if (!converts && HaveSameKeys(changed.type, type)) return {};
  bool is_used = std::ranges::any_of(draft.table.constraints, [&](const auto& constraint) {
    return !constraint.parent.empty() && std::ranges::count(constraint.columns, column) != 0;
  });
  WINNOW_ASSIGN(const std::vector<Reference> references, ReferencesTo(edit, draft));
  for (const Reference& reference : references) {
    is_used |= std::ranges::count(reference.foreign_key->parent_numbers, changed.number) != 0;
  }
  if (is_used) return Unsupported("converting a column that a foreign key uses");
  return {};
}

Result<void> CheckConvertible(Edit& edit, const Definition& table, const ColumnDefinition& column,
                              SqlType type, const Node* conversion) {
  const bool casts =
      column.type == type || FindCast(column.type, type, CastContext::kAssignment) != nullptr;
  if (conversion != nullptr) {
    WINNOW_TRY(
        BindOverRow(*conversion, table, type, edit.context(), RowClause::kUsing, column.name));
  } else if (!casts) {
    return Raise("42804", "column \"{}\" cannot be cast automatically to type {}", column.name,
                 NameOf(type.unmodified()));
  }
  if (!casts && !column.default_text.empty()) {
    return Raise("42804", "default for column \"{}\" cannot be cast automatically to type {}",
                 column.name, NameOf(type.unmodified()));
  }
  if (!column.generated_text.empty()) return Unsupported("changing a generated column's type");
  for (const ColumnDefinition& other : table.columns) {
    if (!Mentions(other.generated_text, column.name)) continue;
    return Raise("0A000", "cannot alter type of a column used by a generated column");
  }
  return {};
}

// Nothing may name the column any more.
void CloseGap(Definition& table, std::size_t gone) {
  const auto shift = [&](std::size_t& column) { column -= column > gone ? 1 : 0; };
  table.columns.erase(table.columns.begin() + static_cast<std::ptrdiff_t>(gone));
  if (table.key) shift(*table.key);
  for (HiddenColumn& hidden : table.hidden) {
    if (hidden.column) shift(*hidden.column);
  }
  for (IndexDefinition& index : table.indexes) {
    std::ranges::for_each(index.included, shift);
    for (IndexKey& key : index.keys) {
      if (key.column) shift(*key.column);
    }
  }
  for (ConstraintDefinition& constraint : table.constraints) {
    std::ranges::for_each(constraint.columns, shift);
  }
}

}  // namespace

Result<void> AddBareColumn(Draft& draft, const std::string& name, SqlType type) {
  Definition& table = draft.table;
  if (table.columns.size() + 1 >= kColumnsMax || table.last_number == kColumnNumberMax) {
    return Raise("54011", "tables can have at most {} columns",
                 table.last_number == kColumnNumberMax ? kColumnNumberMax : kColumnsMax - 1);
  }
  WINNOW_TRY(CheckColumnName(draft, name));
  table.columns.push_back({.name = name, .type = type, .number = ++table.last_number});
  return Store(draft, table.columns.size() - 1);
}

Result<void> AddColumns(Edit& edit, Draft& draft, std::span<const ColumnSyntax> columns) {
  std::size_t position = draft.table.columns.size();
  for (const ColumnSyntax& written : columns) WINNOW_TRY(Declare(edit, draft, written));
  for (const ColumnSyntax& written : columns) {
    ColumnDefinition& column = draft.table.columns[position];
    WINNOW_TRY(FixSessionLiterals(column.generated_text, draft.table, column.type, edit.context()));
    if (written.generated)
      WINNOW_TRY(CheckGenerated(edit, draft.table, column, *written.generated));
    if (written.default_value) {
      WINNOW_TRY(SetDefault(edit, draft, position, *written.default_value));
      WINNOW_TRY(FillWithDefault(edit, draft, column));
    }
    ++position;
  }
  return {};
}

Result<void> SetDefault(Edit& edit, Draft& draft, std::size_t column, const Node& value) {
  ColumnDefinition& changed = draft.table.columns[column];
  WINNOW_TRY(BindOverRow(value, draft.table, changed.type, edit.context(), RowClause::kDefault,
                         changed.name));
  changed.default_text = value.kind == NodeKind::kNull ? "" : KeptText(value, edit.source());
  changed.defaults_to_sequence = false;
  return FixSessionLiterals(changed.default_text, draft.table, changed.type, edit.context());
}

Result<void> SetStorage(ColumnDefinition& column, std::string_view storage) {
  constexpr std::array<std::pair<std::string_view, char>, 5> kStorages = {
      {{"default", 0}, {"plain", 'p'}, {"external", 'e'}, {"extended", 'x'}, {"main", 'm'}}};
  for (const auto& [name, toast] : kStorages) {
    if (name != storage) continue;
    if (toast != 0 && toast != 'p' && !column.type.is_array && InfoOf(column.type.id).length > 0) {
      return Raise("0A000", "column data type {} can only have storage PLAIN", NameOf(column.type));
    }
    column.toast = toast;
    return {};
  }
  return Raise("22023", "invalid storage type \"{}\"", storage);
}

Result<void> RenameColumn(Draft& draft, std::size_t column, const std::string& new_name) {
  Definition& table = draft.table;
  WINNOW_TRY(CheckColumnName(draft, new_name));
  const std::string old_name = std::exchange(table.columns[column].name, new_name);
  std::vector<std::string*> texts;
  texts.reserve(table.columns.size());
  for (ColumnDefinition& other : table.columns) texts.push_back(&other.generated_text);
  for (ConstraintDefinition& each : table.constraints) texts.push_back(&each.check_text);
  for (HiddenColumn& hidden : table.hidden) {
    texts.insert(texts.end(), {&hidden.expression, &hidden.predicate});
  }
  for (IndexDefinition& index : table.indexes) {
    texts.push_back(&index.predicate);
    for (IndexKey& key : index.keys) texts.push_back(&key.expression);
  }
  for (std::string* text : texts) WINNOW_TRY(RenameIn(*text, old_name, new_name));
  return {};
}

Result<void> ChangeColumnType(Edit& edit, Draft& draft, std::size_t column, const TypeName& type,
                              const Node* conversion) {
  Definition& table = draft.table;
  ColumnDefinition& changed = table.columns[column];
  WINNOW_ASSIGN(const SqlType wanted, ResolveType(type));
  if (conversion == nullptr && wanted == changed.type) return {};
  WINNOW_TRY(CheckConvertible(edit, table, changed, wanted, conversion));
  WINNOW_TRY(CheckReferencesKeep(edit, draft, column, wanted, conversion != nullptr));
  if (changed.identity != Identity::kNone)
    WINNOW_TRY(ChangeSequenceType(*changed.sequence, wanted));
  if (!HaveSameKeys(wanted, {TypeId::kInt8})) changed.defaults_to_sequence = false;
  draft.conversion = {changed.number, conversion != nullptr ? KeptText(*conversion, edit.source())
                                                            : QuoteIdentifier(changed.name)};
  if (table.key == column && !SuitsEngineKey(wanted)) table.key.reset();
  for (IndexDefinition& index : table.indexes) {
    index.is_engine_key &= table.key.has_value();
    StopServing(draft, index);
  }
  std::erase_if(table.hidden, [&](const HiddenColumn& hidden) { return hidden.column == column; });
  changed.type = wanted;
  WINNOW_TRY(Store(draft, column));
  for (IndexDefinition& index : table.indexes) WINNOW_TRY(StartServing(edit, draft, index));
  for (const ConstraintDefinition& constraint : table.constraints) {
    if (constraint.check_text.empty()) continue;
    WINNOW_TRY(WithoutPosition(BindOverRow(constraint.check_text, table, {TypeId::kBool},
                                           edit.context(), RowClause::kCheck)));
  }
  return {};
}

Result<void> RemoveColumn(Edit& edit, Draft& draft, std::size_t column, Dependents& dependents) {
  Definition& table = draft.table;
  const std::string name = table.columns[column].name;
  const std::int16_t number = table.columns[column].number;
  const std::string described = DescribeColumn(edit, table, column);
  // A generated column reads no other, so this recurses only once.
  for (std::size_t other = table.columns.size(); other-- > 0;) {
    if (!Mentions(table.columns[other].generated_text, name)) continue;
    dependents.Add(DescribeColumn(edit, table, other), described);
    WINNOW_TRY(RemoveColumn(edit, draft, other, dependents));
  }
  const std::size_t gone = *table.ColumnNumbered(number);
  WINNOW_TRY(RemoveConstraints(edit, draft, [&](const ConstraintDefinition& constraint) {
    return std::ranges::count(constraint.columns, gone) != 0;
  }));
  for (std::size_t i = table.indexes.size(); i-- > 0;) {
    const IndexDefinition& index = table.indexes[i];
    if (!Mentions(index, name) && std::ranges::count(index.included, gone) == 0) continue;
    const auto needs_it = [&](const ConstraintDefinition& key) { return key.index == index.oid; };
    WINNOW_TRY(RemoveReferences(edit, draft, needs_it, described, dependents));
    RemoveIndex(draft, index.oid);
  }
  std::erase_if(table.hidden, [&](const HiddenColumn& hidden) { return hidden.column == gone; });
  CloseGap(table, gone);
  return {};
}

Result<void> CheckCollation(std::string_view name) {
  if (name.empty() || name == "default" || name == "C" || name == "POSIX" || name == "ucs_basic") {
    return {};
  }
  return Unsupported(fmt::format("collation \"{}\"", name));
}

}  // namespace winnow::pg::define
