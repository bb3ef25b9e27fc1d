#include "sql/postgres/run/execution.h"

#include <algorithm>

#include "sql/postgres/catalog/catalog.h"
#include "sql/postgres/tables/definition.h"
#include "sql/postgres/types/errors.h"

namespace winnow::pg {
namespace {

bool HasPlacesOf(const Schema& read, const Schema& bound) {
  const auto same = [](const Column& left, const Column& right) {
    return left.id == right.id && left.type == right.type;
  };
  return read.key == bound.key && read.columns.size() >= bound.columns.size() &&
         std::equal(bound.columns.begin(), bound.columns.end(), read.columns.begin(), same);
}

}  // namespace

Result<void> Execution::ReadTables() {
  if (bound_->tables.empty()) return {};
  std::vector<std::string> names;
  names.reserve(bound_->tables.size());
  for (const SharedDefinition& table : bound_->tables) names.push_back(table->stored_name());
  WINNOW_ASSIGN(views_, context_.Read(names));
  for (std::size_t i = 0; i < views_.size(); ++i) {
    const Definition& table = *bound_->tables[i];
    if (views_[i].definition == table.table) continue;
    if (HasPlacesOf(views_[i].schema(), table.table->schema)) continue;
    return Raise("40001", "could not serialize access due to concurrent change of table \"{}\"",
                 table.name);
  }
  return {};
}

const TableView& Execution::ViewOf(const Definition& table) const {
  std::size_t place = 0;
  while (bound_->tables[place]->stored_name() != table.stored_name()) ++place;
  return views_[place];
}

Result<const std::vector<Row>*> Execution::RowsOf(const VirtualTable& table) {
  if (const auto listed = virtual_rows_.find(&table); listed != virtual_rows_.end()) {
    return &listed->second;
  }
  WINNOW_ASSIGN(std::vector<Row> rows, table.Rows(context_));
  return &virtual_rows_.emplace(&table, std::move(rows)).first->second;
}

namespace run {

SharedScope Scope::Within(SharedScope outer) {
  auto inner = std::make_shared<Scope>(outer->execution_);
  inner->outer_ = std::move(outer);
  return inner;
}

const Value* Scope::ValueOf(Slot slot) const {
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer_.get()) {
    const auto found = scope->values_.find(slot);
    if (found != scope->values_.end()) return &found->second;
  }
  return nullptr;
}

const Term* Scope::DefinitionOf(Slot slot) const {
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer_.get()) {
    for (const auto& [defined, term] : scope->definitions_) {
      if (defined == slot) return ValueOf(slot) == nullptr ? term : nullptr;
    }
  }
  return nullptr;
}

void Scope::SetWorkTable(std::uint32_t number, std::shared_ptr<const RowStore> rows) {
  work_number_ = number;
  work_rows_ = std::move(rows);
}

std::shared_ptr<const RowStore> Scope::WorkTable(std::uint32_t number) const {
  if (work_rows_ != nullptr && work_number_ == number) return work_rows_;
  return outer_ == nullptr ? nullptr : outer_->WorkTable(number);
}

}  // namespace run
}  // namespace winnow::pg
