#include "table/tail_text.h"

#include <algorithm>
#include <numeric>

#include "base/guarded.h"

namespace winnow {

Result<std::shared_ptr<const FieldIndex>> TailText::Find(ColumnId column,
                                                         std::uint32_t rows) const {
  const std::optional<std::size_t> place = tail_->schema().Find(column);
  if (!place) return nullptr;
  const std::scoped_lock lock(mutex_);
  WINNOW_ASSIGN(const MemoryIndex* index, IndexLocked(tail_->schema().columns[*place], rows));
  return index->View(rows);
}

void TailText::CatchUp(const std::function<void(ColumnId)>& indexed) const {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || !is_behind()) return;
  const std::uint32_t rows = tail_->rows();
  for (const Column& column : tail_->schema().columns) {
    if (!column.analyzer) continue;
    // Whoever needs the words will try again, and report the failure.
    if (!Guarded([&] { return IndexLocked(column, rows); })) return;
    indexed(column.id);
  }
  caught_up_ = rows;
}

Result<const MemoryIndex*> TailText::IndexLocked(const Column& column, std::uint32_t rows) const {
  // It is taken out meanwhile, so that a failure leaves no half-indexed row.
  std::shared_ptr<MemoryIndex> index = std::move(fields_[column.id]);
  if (index == nullptr) {
    WINNOW_ASSIGN(index, MemoryIndex::Create(*column.analyzer, memory_));
  }
  std::vector<std::uint32_t> numbers;
  Batch texts;
  std::uint64_t bytes_read = 0;
  while (index->rows() < rows) {
    numbers.resize(std::min(rows - index->rows(), Tail::kChunkRows));
    std::iota(numbers.begin(), numbers.end(), index->rows());
    texts.Reset(Type::kString, numbers.size());
    tail_->Read(column, numbers, texts, bytes_read);
    for (std::size_t i = 0; i < texts.size(); ++i) {
      if (texts.nulls[i] != 0) texts.bytes[i] = {};
    }
    WINNOW_TRY(index->Add(texts.bytes));
  }
  const MemoryIndex* indexed = (fields_[column.id] = std::move(index)).get();
  if (bytes_read == 0) return indexed;
  std::size_t bytes = 0;
  for (const auto& [id, field] : fields_) bytes += field != nullptr ? field->bytes() : 0;
  bytes_ = bytes;
  return indexed;
}

}  // namespace winnow
