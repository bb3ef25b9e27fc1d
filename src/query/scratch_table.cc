#include "query/scratch_table.h"

#include "base/text.h"

namespace winnow {

ScratchTable::ScratchTable(std::span<const Type> types, const MemoryBudget& memory)
    : memory_(memory) {
  auto definition = std::make_shared<TableDefinition>();
  Schema& schema = definition->schema;
  schema.key = types.size();
  schema.columns.resize(types.size() + 1);
  for (Column& column : schema.columns) {
    if (schema.last_column_id < types.size()) column.type = types[schema.last_column_id];
    column.id = ++schema.last_column_id;
  }
  table_->definition = std::move(definition);
}

Result<void> ScratchTable::Add(Row row) {
  if (rows_ % Tail::kRowsMax == 0) {
    Part& part = table_->parts.emplace_back();
    part.tail = std::make_shared<Tail>(table_->definition, memory_);
    part.changes = std::make_shared<Changes>(memory_);
  }
  Tail& tail = *table_->parts.back().tail;
  const std::uint64_t hash = Hash(row.emplace_back(Value::Int(rows_++)));
  tail.Append(row, hash, 1);
  constexpr std::size_t kAlwaysAllowedBytes = std::size_t{1} << 20;
  if (tail.bytes() < kAlwaysAllowedBytes || memory_.room() > memory_.limit() / 4) return {};
  return Fail(ErrorCode::kNoRoom, "the rows between two steps do not fit the memory budget of {}",
              ByteSize(memory_.limit()));
}

}  // namespace winnow
