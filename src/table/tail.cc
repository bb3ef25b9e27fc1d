#include "table/tail.h"

#include <algorithm>

namespace winnow {
namespace {

std::string_view BytesAt(const char* cell) {
  const auto length = LoadUnaligned<std::uint64_t>(reinterpret_cast<const std::byte*>(cell));
  return {cell + sizeof length, length};
}

}  // namespace

Tail::Tail(Table table, const MemoryBudget& memory)
    : table_(std::move(table)),
      chunks_(kRowsMax / kChunkRows),
      memory_(memory, MemoryUse::kTails),
      buckets_(64, kNoRow) {}

void Tail::Append(const Row& row, std::uint64_t hash, Sequence sequence) {
  const std::uint32_t number = rows_.load(std::memory_order_relaxed);
  std::unique_ptr<Chunk>& chunk = chunks_[number / kChunkRows];
  if (chunk == nullptr) {
    chunk = std::make_unique<Chunk>();
    chunk->cells.resize(row.size() * kChunkRows);
    chunk->nulls.resize(row.size() * kChunkRows);
  }
  for (std::size_t place = 0; place < row.size(); ++place) {
    const Value& value = row[place];
    const std::size_t at = place * kChunkRows + number % kChunkRows;
    chunk->nulls[at] = value.is_null() ? 1 : 0;
    if (HoldingOf(value.type()) != Holding::kBytes) {
      chunk->cells[at].number = value.integer();  // A real's bits too.
      continue;
    }
    const std::uint64_t length = value.bytes().size();
    char* copy = arena_.Allocate(sizeof length + length);
    std::memcpy(copy, &length, sizeof length);
    std::memcpy(copy + sizeof length, value.bytes().data(), length);
    chunk->cells[at].bytes = copy;
  }
  chunk->sequences[number % kChunkRows] = sequence;
  if (number != 0 && CompareKey(number - 1, row[schema().key]) != std::strong_ordering::less) {
    keys_ascend_ = false;
  }
  IndexKey(hash);

  const std::size_t row_bytes =
      row.size() * (sizeof(Cell) + 1) + sizeof(Sequence) + sizeof(KeyLink) + sizeof number;
  bytes_ = arena_.bytes() + (number + 1) * row_bytes;
  memory_.Set(arena_.bytes() + RoundUp(number + 1, kChunkRows) * row_bytes);
  rows_.store(number + 1, std::memory_order_release);
}

void Tail::IndexKey(std::uint64_t hash) {
  const std::scoped_lock lock(keys_mutex_);
  links_.push_back({hash, kNoRow});
  auto row = static_cast<std::uint32_t>(links_.size() - 1);
  if (links_.size() > buckets_.size()) {
    buckets_.assign(4 * buckets_.size(), kNoRow);
    row = 0;
  }
  for (; row < links_.size(); ++row) {
    links_[row].previous = std::exchange(buckets_[links_[row].hash & (buckets_.size() - 1)], row);
  }
}

std::uint32_t Tail::RowsAt(Sequence at) const {
  std::uint32_t end = rows();
  if (end == 0 || SequenceOf(end - 1) <= at) return end;
  for (std::uint32_t begin = 0; begin < end;) {
    const std::uint32_t middle = begin + (end - begin) / 2;
    if (SequenceOf(middle) <= at) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return end;
}

std::strong_ordering Tail::CompareKey(std::uint32_t row, const Value& key) const {
  const Cell cell = chunks_[row / kChunkRows]->cells[schema().key * kChunkRows + row % kChunkRows];
  return key.type() == Type::kInt ? cell.number <=> key.integer()
                                  : BytesAt(cell.bytes) <=> key.bytes();
}

std::optional<std::uint32_t> Tail::FindKey(const Value& key, std::uint64_t hash,
                                           std::uint32_t rows) const {
  const std::scoped_lock lock(keys_mutex_);
  for (std::uint32_t row = buckets_[hash & (buckets_.size() - 1)]; row != kNoRow;
       row = links_[row].previous) {
    if (row < rows && links_[row].hash == hash && std::is_eq(CompareKey(row, key))) return row;
  }
  return std::nullopt;
}

void Tail::Read(const Column& column, std::span<const std::uint32_t> rows, Batch& into,
                std::uint64_t& bytes_read) const {
  const std::optional<std::size_t> place = schema().Find(column.id);
  if (!place) {
    for (std::size_t i = 0; i < rows.size(); ++i) into.Point(i, column.fill);
    return;
  }
  const auto read = [&](auto store) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const Chunk& chunk = *chunks_[rows[i] / kChunkRows];
      const std::size_t at = *place * kChunkRows + rows[i] % kChunkRows;
      into.nulls[i] = chunk.nulls[at];
      if (chunk.nulls[at] == 0) store(i, chunk.cells[at]);
    }
  };
  bytes_read += rows.size() * sizeof(Cell);
  switch (HoldingOf(column.type)) {
    case Holding::kInteger:
      return read([&](std::size_t i, Cell cell) { into.integers[i] = cell.number; });
    case Holding::kReal:
      return read(
          [&](std::size_t i, Cell cell) { into.reals[i] = std::bit_cast<double>(cell.number); });
    case Holding::kBytes:
      return read([&](std::size_t i, Cell cell) {
        into.bytes[i] = BytesAt(cell.bytes);
        bytes_read += into.bytes[i].size();
      });
  }
}

const float* Tail::VectorAt(std::size_t place, std::uint32_t row) const {
  const Chunk& chunk = *chunks_[row / kChunkRows];
  const std::size_t at = place * kChunkRows + row % kChunkRows;
  if (chunk.nulls[at] != 0) return nullptr;
  return reinterpret_cast<const float*>(chunk.cells[at].bytes + sizeof(std::uint64_t));
}

}  // namespace winnow
