#include "sql/postgres/define/indexes.h"

#include <algorithm>

#include "sql/postgres/bind/bind.h"
#include "sql/postgres/define/expression_text.h"
#include "sql/postgres/define/index_methods.h"
#include "sql/postgres/define/names.h"
#include "sql/postgres/define/session_literals.h"
#include "sql/postgres/define/storage_options.h"
#include "sql/postgres/syntax/parser.h"

namespace winnow::pg::define {
namespace {

// Gives what the key adds to the index's default name.
Result<std::string> BindKey(Edit& edit, const Definition& table, IndexKey& key) {
  WINNOW_TRY(FixSessionLiterals(key.expression, table, {}, edit.context()));
  WINNOW_ASSIGN(
      const BoundTerm bound,
      WithoutPosition(BindOverRow(key.expression, table, {}, edit.context(), RowClause::kIndex)));
  if (!bound.is_immutable) {
    return Raise("42P17", "functions in index expression must be marked IMMUTABLE");
  }
  key.type = bound.term.type;
  key.column.reset();
  if (bound.term.kind == Term::Kind::kSlot && table.columns[bound.term.slot].type == key.type) {
    key.column = bound.term.slot;
    key.expression = QuoteIdentifier(table.columns[bound.term.slot].name);
  }
  return bound.name.empty() || bound.name == "?column?" ? "expr" : bound.name;
}

Result<std::vector<std::string>> BindIndex(Edit& edit, const Definition& table,
                                           IndexDefinition& index) {
  if (!index.predicate.empty()) {
    WINNOW_TRY(FixSessionLiterals(index.predicate, table, {TypeId::kBool}, edit.context()));
    WINNOW_ASSIGN(const BoundTerm bound,
                  WithoutPosition(BindOverRow(index.predicate, table, {TypeId::kBool},
                                              edit.context(), RowClause::kPredicate)));
    if (!bound.is_immutable) {
      return Raise("42P17", "functions in index predicate must be marked IMMUTABLE");
    }
  }
  std::vector<std::string> names;
  for (IndexKey& key : index.keys) {
    WINNOW_ASSIGN(const std::string stem, BindKey(edit, table, key));
    std::string name = stem;
    for (int number = 1; std::ranges::count(names, name) != 0; ++number) {
      name = stem + std::to_string(number);
    }
    names.push_back(std::move(name));
  }
  for (const std::size_t column : index.included) names.push_back(table.columns[column].name);
  WINNOW_TRY(CheckIndex(index));
  return names;
}

// Null if there is none.
const IndexDefinition* OtherServedAt(const Draft& draft, std::size_t place, Oid except) {
  for (const IndexDefinition& other : draft.table.indexes) {
    if (other.place == place && other.oid != except) return &other;
  }
  return nullptr;
}

std::size_t AddHidden(Draft& draft, const IndexDefinition& index, HiddenColumn::Kind kind,
                      Column stored) {
  const IndexKey& key = index.keys[0];
  const std::size_t place = draft.AddStored(std::move(stored));
  draft.table.hidden.push_back(
      {kind, place, key.expression, key.type, key.column, index.predicate, index.oid});
  return place;
}

std::size_t PlaceForGraph(Draft& draft, const IndexDefinition& index) {
  const IndexKey& key = index.keys[0];
  if (key.column && index.predicate.empty()) {
    const std::size_t own = draft.table.columns[*key.column].place;
    if (OtherServedAt(draft, own, index.oid) == nullptr) return own;
  }
  Column stored;
  stored.type = Type::kVector;
  stored.is_inner = true;
  stored.index = VectorIndex{.dimension = static_cast<std::uint32_t>(key.type.modifier)};
  return AddHidden(draft, index, HiddenColumn::Kind::kVector, std::move(stored));
}

std::size_t PlaceForLexemes(Draft& draft, const IndexDefinition& index) {
  const IndexKey& key = index.keys[0];
  for (const HiddenColumn& hidden : draft.table.hidden) {
    if (key.column && hidden.index == 0 && hidden.column == key.column) return hidden.place;
  }
  return AddHidden(draft, index, HiddenColumn::Kind::kLexemes, LexemeColumn());
}

// Applications that name no index make the same one at each start, and it needs no second graph.
std::optional<std::size_t> PlaceOfTwin(const Draft& draft, const IndexDefinition& index) {
  for (const IndexDefinition& other : draft.table.indexes) {
    if (other.place && other.keys[0].expression == index.keys[0].expression &&
        other.predicate == index.predicate && other.options == index.options &&
        GraphMetricOf(other) == GraphMetricOf(index)) {
      return other.place;
    }
  }
  return std::nullopt;
}

void Serve(Draft& draft, IndexDefinition& index) {
  const bool is_inverted = index.method == IndexMethod::kGin || index.method == IndexMethod::kGist;
  const bool is_of_text =
      is_inverted && index.keys.size() == 1 && index.keys[0].type.Is(TypeId::kTsvector);
  if (!is_of_text && !GraphMetricOf(index)) return;
  index.place = PlaceOfTwin(draft, index);
  if (index.place) return;
  index.place = is_of_text ? PlaceForLexemes(draft, index) : PlaceForGraph(draft, index);
  Rebuild(draft, index);
}

}  // namespace

Result<void> AddIndex(Edit& edit, Draft& draft, IndexDefinition index, std::string_view label) {
  WINNOW_ASSIGN(std::vector<std::string> columns, BindIndex(edit, draft.table, index));
  if (index.name.empty()) {
    if (index.is_primary) columns.clear();
    WINNOW_ASSIGN(index.name, ChooseName(edit, draft.table, columns, label, true));
  } else {
    WINNOW_TRY(ClaimName(edit, draft.table.schema, index.name));
  }
  WINNOW_ASSIGN(index.oid, edit.NewOid());
  Serve(draft, index);
  draft.table.indexes.push_back(std::move(index));
  return {};
}

void RemoveIndex(Draft& draft, Oid index) {
  Definition& table = draft.table;
  const auto removed = std::ranges::find(table.indexes, index, &IndexDefinition::oid);
  if (removed == table.indexes.end()) return;
  StopServing(draft, *removed);
  if (removed->is_engine_key) table.key.reset();
  table.indexes.erase(removed);
  std::erase_if(table.constraints, [&](const ConstraintDefinition& constraint) {
    return constraint.index == index && constraint.kind != ConstraintDefinition::Kind::kForeign;
  });
}

void StopServing(Draft& draft, IndexDefinition& index) {
  if (!index.place) return;
  const std::size_t place = *index.place;
  index.place.reset();
  if (const IndexDefinition* twin = OtherServedAt(draft, place, index.oid)) {
    for (HiddenColumn& hidden : draft.table.hidden) {
      if (hidden.index == index.oid) hidden.index = twin->oid;
    }
    return;
  }
  std::erase_if(draft.table.hidden, [&](const auto& hidden) { return hidden.index == index.oid; });
  if (std::optional<VectorIndex>& vectors = draft.stored[place].index) {
    vectors->has_graph = false;
    ++vectors->generation;
  }
}

Result<void> StartServing(Edit& edit, Draft& draft, IndexDefinition& index) {
  WINNOW_TRY(BindIndex(edit, draft.table, index));
  Serve(draft, index);
  return {};
}

void Rebuild(Draft& draft, const IndexDefinition& index) {
  const std::optional<Metric> metric = GraphMetricOf(index);
  if (!metric) return;
  const VectorIndex usual;
  VectorIndex& vectors = *draft.stored[*index.place].index;
  vectors.metric = *metric;
  vectors.m = IntegerOption(index.options, "m").value_or(usual.m);
  vectors.ef_construction =
      IntegerOption(index.options, "ef_construction").value_or(usual.ef_construction);
  vectors.has_graph = true;
  ++vectors.generation;
  draft.awaits_graphs = true;
}

bool Mentions(const IndexDefinition& index, std::string_view column) {
  return Mentions(index.predicate, column) ||
         std::ranges::any_of(index.keys,
                             [&](const IndexKey& key) { return Mentions(key.expression, column); });
}

bool SuitsEngineKey(SqlType type) {
  using enum TypeId;
  return std::ranges::any_of(std::array{kInt2, kInt4, kInt8, kText, kVarchar, kUuid},
                             [&](TypeId id) { return type.Is(id); });
}

Column LexemeColumn() {
  Column stored;
  stored.type = Type::kString;
  stored.is_text = true;
  stored.is_inner = true;
  stored.analyzer.emplace().reads_lexemes = true;
  return stored;
}

}  // namespace winnow::pg::define
