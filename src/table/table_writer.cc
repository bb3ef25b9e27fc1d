#include "table/table_writer.h"

#include "table/tail_text.h"

namespace winnow {

void TableWriter::NoteValue(std::size_t column, const Value& value) const {
  if (column == table_->definition->schema.expiry && value.integer() != kNever) {
    table_->activity->has_expiries = true;
  }
}

Result<std::optional<RowAddress>> TableWriter::Find(const Value& key, std::uint64_t hash) {
  table_->activity->last_write = sequence_;
  return table_->Find(key, hash, sequence_, known_);
}

Result<void> TableWriter::Put(const Row& row) {
  const Value& key = row[table_->definition->schema.key];
  const std::uint64_t hash = Hash(key);
  WINNOW_TRY(Delete(key, hash));
  if (!table_->tail_open) {
    auto next = std::make_shared<LiveTable>(*table_);
    Part& part = next->parts.emplace_back();
    part.tail = std::make_shared<Tail>(next->definition, limits_->memory);
    part.changes = std::make_shared<Changes>(limits_->memory);
    if (!TextFields(next->definition->schema).empty()) {
      part.tail_text = std::make_shared<const TailText>(part.tail, limits_->memory);
    }
    next->tail_open = true;
    next->RefreshTailCodes(limits_->memory);
    table_ = std::move(next);
  }
  Tail& tail = *table_->parts.back().tail;
  if (const auto expiry = tail.schema().expiry) NoteValue(*expiry, row[*expiry]);
  tail.Append(row, hash, sequence_);
  if (key.type() == Type::kInt) table_->activity->NoteKey(key.integer());
  // A large batch fills few tails, since each of its keys is looked for in all of them.
  const bool has_room = tail.SequenceOf(0) == sequence_ && tail.rows() < Tail::kRowsMax &&
                        tail.bytes() < limits_->BytesFor(tail.schema());
  if (!has_room && table_->Fullness(table_->parts.back(), *limits_) >= 1) {
    auto next = std::make_shared<LiveTable>(*table_);
    next->tail_open = false;
    table_ = std::move(next);
  }
  return {};
}

Result<bool> TableWriter::Delete(const Value& key) { return Delete(key, Hash(key)); }

Result<bool> TableWriter::Delete(const Value& key, std::uint64_t hash) {
  WINNOW_ASSIGN(const std::optional<RowAddress> found, Find(key, hash));
  if (found) table_->parts[found->part].changes->Add({sequence_, found->row, Change::kDelete, {}});
  return found.has_value();
}

Result<bool> TableWriter::Patch(const Value& key, std::span<const Assignment> assignments) {
  WINNOW_ASSIGN(const std::optional<RowAddress> found, Find(key, Hash(key)));
  if (!found) return false;
  for (const auto& [column, value] : assignments) {
    NoteValue(column, value);
    table_->parts[found->part].changes->Add(
        {sequence_, found->row, table_->definition->schema.columns[column].id, value});
  }
  return true;
}

}  // namespace winnow
