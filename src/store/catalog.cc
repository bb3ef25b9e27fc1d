#include "store/catalog.h"

#include "base/text.h"

namespace winnow {

SharedTable Catalog::Find(TableId id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second;
}

SharedTable Catalog::Find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : Find(found->second);
}

std::vector<Table> Catalog::Definitions() const {
  std::vector<Table> definitions;
  definitions.reserve(by_name_.size());
  for (const auto& [name, id] : by_name_) definitions.push_back(Find(id)->definition);
  return definitions;
}

void Catalog::Set(SharedTable table) {
  const TableDefinition& definition = *table->definition;
  if (const SharedTable old = Find(definition.id); !old || old->definition != table->definition) {
    Remove(definition.id);
    NoteId(definition.id);
    if (definition.schema.keeper != Keeper::kInner) by_name_[definition.name] = definition.id;
  }
  by_id_[definition.id] = std::move(table);
}

void Catalog::Remove(TableId id) {
  ++revision_;
  const auto removed = by_id_.extract(id);
  if (removed && removed.mapped()->definition->schema.keeper != Keeper::kInner) {
    by_name_.erase(removed.mapped()->definition->name);
  }
}

Failure Catalog::NoSuchTable(std::string_view name) const {
  constexpr std::size_t kListedMax = 8;
  std::string known;
  std::size_t listed = 0;
  for (const auto& [other, id] : by_name_) {
    if (other == name || Find(id)->definition->schema.keeper == Keeper::kSql) continue;
    known += listed == 0 ? "; it has " : ", ";
    if (++listed > kListedMax) {
      known += "and more";
      break;
    }
    known += fmt::format("'{}'", other);
  }
  return Fail(ErrorCode::kNotFound, "the database has no table '{}'{}",
              Printable(name.substr(0, 2 * kNameBytesMax)), known);
}

}  // namespace winnow
