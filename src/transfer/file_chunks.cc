#include "transfer/file_chunks.h"

#include "base/text.h"
#include "vector/distance.h"

namespace winnow::transfer {

Result<void> JoinedVectors::Read(std::size_t rows, Batch& into) {
  const std::size_t dimension = source_.dimension();
  into.Reset(Type::kVector, rows);
  const std::span values(
      reinterpret_cast<float*>(into.arena.Allocate(rows * dimension * sizeof(float))),
      rows * dimension);
  for (std::size_t row = 0; row < rows;) {
    WINNOW_ASSIGN(const std::size_t got, source_.Read(values.subspan(row * dimension)));
    if (got == 0) {
      return Fail(ErrorCode::kInvalidInput, "{} has {}, and {} has more rows", source_.name(),
                  Counted(rows_read_, "vector"), rows_name_);
    }
    for (const std::size_t end = row + got; row < end; ++row, ++rows_read_) {
      const std::span<const float> vector = values.subspan(row * dimension, dimension);
      if (const Result<void> checked = CheckValues(vector); !checked)
        return FailWithin(checked.error(), "{}, row {}", source_.name(), rows_read_);
      into.bytes[row] = AsText(AsBytes(vector));
    }
  }
  return {};
}

Result<void> JoinedVectors::Finish() {
  std::vector<float> one(source_.dimension());
  WINNOW_ASSIGN(const std::size_t more, source_.Read(one));
  if (more == 0) return {};
  return Fail(ErrorCode::kInvalidInput, "{} has {}, and {} has more vectors", rows_name_,
              Counted(rows_read_, "row"), source_.name());
}

Result<RowChunk> FileChunks::Parse(TextBlock& block, Records& records) const {
  WINNOW_TRY(file_.Split(block, records));
  RowChunk chunk{std::vector<Batch>(plan_.schema.columns.size()), records.lines};
  for (const auto& [place, reader] : plan_.readers)
    WINNOW_TRY(reader.Read(records, file_.name(), chunk.columns[place]));
  const Batch& keys = chunk.columns[plan_.schema.key];
  for (std::size_t row = 0; row < keys.bytes.size(); ++row) {
    if (keys.bytes[row].size() <= kKeyBytesMax) continue;
    return AtCell({ErrorCode::kInvalidInput, "a key has at most 64 KiB"}, file_.name(),
                  records.lines[row], plan_.schema.key_column().name);
  }
  return chunk;
}

void FileChunks::ReadRound(ThreadPool& pool) {
  // A block's cells fit the second-level cache. Joined vectors are far larger than their rows.
  const std::size_t block_bytes = std::size_t{vectors_ != nullptr ? 16U : 192U} << 10;
  constexpr std::size_t kBlocksForEachThread = 8;
  records_.resize(pool.threads());
  pool.ForEach(kBlocksForEachThread * pool.threads(), 1, [&](ThreadPool::Chunk turn) {
    std::unique_lock lock(mutex_);
    if (has_ended_) return;
    Result<std::optional<TextBlock>> block = file_.NextBlock(block_bytes);
    has_ended_ = !block || !*block;
    if (!block) ready_.emplace_back(Fail(block.error()));
    if (has_ended_) return;
    bytes_ += (*block)->text.size();
    Result<RowChunk>& chunk = ready_.emplace_back();
    lock.unlock();
    Records records = std::move(records_[turn.thread]);  // Neighbours would share a cache line.
    chunk = Parse(**block, records);
    records_[turn.thread] = std::move(records);
  });
  const std::uint64_t size = file_.stream().size().value_or(0);
  if (progress_) progress_("reading", bytes_ >> 10, (size == 0 ? 0 : std::max(size, bytes_)) >> 10);
}

Result<std::optional<RowChunk>> FileChunks::Next(ThreadPool& pool) {
  if (ready_.empty() && !has_ended_) ReadRound(pool);
  if (ready_.empty()) {
    if (vectors_ != nullptr) WINNOW_TRY(vectors_->Finish());
    return std::nullopt;
  }
  WINNOW_ASSIGN(RowChunk chunk, std::move(ready_.front()));
  ready_.pop_front();
  if (vectors_ != nullptr)
    WINNOW_TRY(vectors_->Read(chunk.rows(), chunk.columns[*plan_.joined_place]));
  return chunk;
}

}  // namespace winnow::transfer
