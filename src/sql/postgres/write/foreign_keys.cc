#include "sql/postgres/write/foreign_keys.h"

#include <algorithm>

#include "sql/postgres/tables/definitions.h"
#include "sql/postgres/types/codec.h"
#include "sql/postgres/types/errors.h"
#include "sql/postgres/types/order.h"
#include "sql/postgres/write/violations.h"

namespace winnow::pg {
namespace {

// Deletes end when the rows do, but updates could go round a cycle of tables for ever.
constexpr std::size_t kCascadeDepthMax = 1000;
constexpr std::size_t kKeysPerSearchMax = 65536;

// Gives the engine's key and then the referring columns, of at least the rows that refer to `keys`.
template <class LostKeys>
Query QueryForChildren(const Definition& child, const Reference& reference, const LostKeys& keys) {
  const Schema& schema = child.table->schema;
  const auto input = [&](std::size_t place) {
    return Expression::Input(place, schema.columns[place].type);
  };
  Query query;
  query.outputs.push_back(input(schema.key));
  for (const std::size_t column : reference.columns()) {
    query.outputs.push_back(input(child.columns[column].place));
  }
  const Expression& first = query.outputs[1];
  if (!OrdersAsHeld(reference.index().keys[0].type) ||
      (first.type != Type::kInt && first.type != Type::kString)) {
    return query;
  }
  Expression among;
  among.kind = Expression::Kind::kIn;
  among.type = Type::kBool;
  among.arguments.push_back(first);
  for (const auto& [bytes, lost] : keys) {
    const Value& value = lost.entry.values[0];
    if (!value.is_null()) among.arguments.push_back(Expression::Constant(value));
  }
  if (among.arguments.size() > 1) query.filter = std::move(among);
  return query;
}

Result<Value> ConvertKey(const Value& value, SqlType from, SqlType to, const Context& context) {
  if (value.is_null() || from == to) return value;
  std::string text;
  AppendText(from, Datum::Of(value), context, text);
  return FromText(to, text, context);
}

}  // namespace

Result<TargetTable*> ForeignKeys::Open(SharedDefinition definition) {
  const TableId id = definition->table->id;
  if (const auto known = tables_.find(id); known != tables_.end()) return known->second.get();
  auto table = std::make_unique<TargetTable>(std::move(definition), context_, duties_);
  WINNOW_TRY(table->Open());
  return tables_.emplace(id, std::move(table)).first->second.get();
}

bool ForeignKeys::is_settled() const {
  return !has_actions() && checks_.empty() && duties_.orphans.empty();
}

bool ForeignKeys::has_actions() const {
  return !found_.empty() || !actions_.empty() || !duties_.lost.empty();
}

Result<void> ForeignKeys::Step() {
  if (!found_.empty()) {
    WINNOW_TRY(Visit(found_.front()));
    found_.pop_front();
    return {};
  }
  if (!actions_.empty()) return Start(actions_);
  if (!duties_.lost.empty()) return PlanSearches();
  if (!checks_.empty()) return Start(checks_);
  WINNOW_TRY(CheckOrphan(duties_.orphans.front()));
  duties_.orphans.pop_front();
  return {};
}

Result<std::vector<ForeignKeys::Search>> ForeignKeys::SearchesFor(const KeyDuties::Lost& lost) {
  std::vector<Search> searches;
  for (const std::string& name : lost.parent->definition().children) {
    WINNOW_ASSIGN(const Table table, context_.transaction().OpenForWriting(name));
    WINNOW_ASSIGN(SharedDefinition definition, context_.definitions().Of(table));
    WINNOW_ASSIGN(TargetTable* const child, Open(std::move(definition)));
    for (const ConstraintDefinition& constraint : child->definition().constraints) {
      if (constraint.kind != ConstraintDefinition::Kind::kForeign ||
          constraint.index != lost.index->oid) {
        continue;
      }
      WINNOW_ASSIGN(const Reference* reference, child->ReferenceOf(constraint));
      searches.push_back(
          {child, reference, lost.successor ? constraint.on_update : constraint.on_delete});
    }
  }
  return searches;
}

// Takes the oldest of the lost keys, with others that need the same searches.
Result<void> ForeignKeys::PlanSearches() {
  std::deque<KeyDuties::Lost>& queue = duties_.lost;
  WINNOW_ASSIGN(std::vector<Search> searches, SearchesFor(queue.front()));
  const IndexDefinition* index = queue.front().index;
  const bool is_update = queue.front().successor.has_value();
  const auto keys = std::make_shared<LostKeys>();
  std::vector<KeyDuties::Lost> others;
  for (std::size_t i = 0; i < kKeysPerSearchMax && !queue.empty(); ++i, queue.pop_front()) {
    KeyDuties::Lost& lost = queue.front();
    if (lost.index != index || lost.successor.has_value() != is_update ||
        keys->contains(lost.entry.bytes)) {
      others.push_back(std::move(lost));
    } else {
      std::string bytes = lost.entry.bytes;
      keys->emplace(std::move(bytes), std::move(lost));
    }
  }
  queue.insert(queue.begin(), std::make_move_iterator(others.begin()),
               std::make_move_iterator(others.end()));
  for (Search& search : searches) {
    search.keys = keys;
    if (search.action != KeyAction::kNoAction) actions_.push_back(search);
    // A default may be the very key that has gone.
    if (search.action == KeyAction::kSetDefault) search.action = KeyAction::kNoAction;
    if (search.action == KeyAction::kNoAction) checks_.push_back(search);
  }
  return {};
}

// No other transaction can add such a row meanwhile, since the keys' tokens are ours.
Result<void> ForeignKeys::Start(std::deque<Search>& queue) {
  current_ = std::move(queue.front());
  queue.pop_front();
  const Definition& child = current_.child->definition();
  const Reference& reference = *current_.reference;
  WINNOW_ASSIGN(TableView view, context_.transaction().ReadNewest(child.table));
  WINNOW_ASSIGN(const auto cursor,
                Cursor::Open(std::move(view), QueryForChildren(child, reference, *current_.keys),
                             context_.for_queries()));
  Row row(child.columns.size());
  return cursor->ForEachRow([&](const auto& columns, std::size_t i) -> Result<void> {
    for (std::size_t part = 0; part < reference.columns().size(); ++part) {
      row[reference.columns()[part]] = columns[part + 1]->Get(i);
    }
    const std::optional<std::string> target = reference.TargetOf(row);
    if (!target || !current_.keys->contains(*target)) return {};
    return duties_.Charge(sizeof(Value) + found_.emplace_back(columns[0]->Get(i)).bytes().size());
  });
}

Result<void> ForeignKeys::Visit(const Value& key) {
  const Reference& reference = *current_.reference;
  WINNOW_ASSIGN(const std::optional<TargetRow> row, current_.child->LockRow(key));
  if (!row) return {};
  const std::optional<std::string> target = reference.TargetOf(row->values);
  if (!target) return {};
  const auto lost = current_.keys->find(*target);
  if (lost == current_.keys->end()) return {};

  if (current_.action == KeyAction::kNoAction) {
    WINNOW_ASSIGN(const bool is_back, reference.Hold(row->values, *target, context_.transaction()));
    if (is_back) return {};
  }
  if (current_.action == KeyAction::kNoAction || current_.action == KeyAction::kRestrict) {
    return StillReferenced(current_.child->definition(), reference.constraint(), reference.parent(),
                           row->values, current_.action == KeyAction::kRestrict, context_);
  }
  if (current_.action == KeyAction::kCascade && !lost->second.successor) {
    duties_.depth = lost->second.depth;
    return current_.child->Delete(*row);
  }
  return Repoint(*row, lost->second);
}

Result<void> ForeignKeys::Repoint(const TargetRow& row, const KeyDuties::Lost& lost) {
  const Reference& reference = *current_.reference;
  TargetTable& child = *current_.child;
  duties_.depth = lost.depth + 1;
  if (duties_.depth > kCascadeDepthMax) {
    return Raise("54001", R"(foreign key "{}" cascades through more than {} updates)",
                 reference.constraint().name, kCascadeDepthMax);
  }
  std::vector<Assignment> changes;
  for (const std::size_t column : reference.columns()) {
    const std::size_t part = changes.size();
    Value value;
    if (current_.action == KeyAction::kSetDefault) {
      WINNOW_ASSIGN(value, child.DefaultOf(column));
    } else if (current_.action == KeyAction::kCascade && lost.successor) {
      WINNOW_ASSIGN(value, ConvertKey((*lost.successor)[part], lost.index->keys[part].type,
                                      child.definition().columns[column].type, context_));
    }
    changes.push_back({column, std::move(value)});
  }
  WINNOW_ASSIGN(TargetRow revised, child.Revise(row, std::move(changes)));
  WINNOW_TRY(child.Claim(revised, &row));
  return child.Update(row, std::move(revised));
}

Result<void> ForeignKeys::CheckOrphan(const KeyDuties::Orphan& orphan) {
  const Reference& reference = *orphan.reference;
  const std::string target = reference.TargetOf(orphan.values).value_or("");
  WINNOW_ASSIGN(const bool is_held, reference.Hold(orphan.values, target, context_.transaction()));
  if (is_held) return {};
  return ParentMissing(reference.parent(), reference.constraint(), reference.parent(),
                       orphan.values, context_);
}

}  // namespace winnow::pg
