#include "table/tail_codes.h"

#include "vector/distance.h"

namespace winnow {

TailCodes::TailCodes(std::shared_ptr<const Tail> tail, std::size_t place, SharedCodebook codebook,
                     const MemoryBudget& memory)
    : tail_(std::move(tail)),
      place_(place),
      codebook_(std::move(codebook)),
      memory_(memory, MemoryUse::kTails),
      chunks_(Tail::kRowsMax / Tail::kChunkRows) {}

void TailCodes::Encode(std::uint32_t rows) const {
  if (encoded_ + kGroupRows > rows) return;
  const std::scoped_lock lock(mutex_);
  EncodeLocked(rows);
}

void TailCodes::CatchUp() const {
  if (!is_behind()) return;
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) EncodeLocked(tail_->rows());
}

KnownCode TailCodes::Code(std::uint32_t row) const {
  return {Record(row), &ChunkOf(row).bounds[row % Tail::kChunkRows],
          SquaredNorm({tail_->VectorAt(place_, row), codebook_->dimension()})};
}

void TailCodes::EncodeLocked(std::uint32_t rows) const {
  const std::size_t record_bytes = codebook_->record_bytes();
  Encoder encoder(*codebook_);
  for (std::uint32_t first = encoded_; first + kGroupRows <= rows; first += kGroupRows) {
    std::unique_ptr<Chunk>& chunk = chunks_[first / Tail::kChunkRows];
    if (chunk == nullptr) {
      chunk = std::make_unique<Chunk>(
          Chunk{Buffer<std::byte>(Tail::kChunkRows * record_bytes), {}, {}});
      memory_.Set(memory_.bytes() + sizeof(Chunk) + chunk->records.size());
    }
    std::array<const float*, kGroupRows> vectors{};
    std::uint32_t present = 0;
    for (std::uint32_t i = 0; i < kGroupRows; ++i) {
      vectors[i] = tail_->VectorAt(place_, first + i);
      if (vectors[i] != nullptr) present |= std::uint32_t{1} << i;
      if (vectors[i] == nullptr) vectors[i] = codebook_->centre().data();  // Any will do.
    }
    const std::size_t at = first % Tail::kChunkRows;
    if (present != 0) {
      encoder.Encode(vectors, &chunk->records[at * record_bytes], &chunk->bounds[at]);
      float loss = 0;
      ForEachBit(std::array{std::uint64_t{present}},
                 [&](std::uint32_t i) { loss += chunk->bounds[at + i].loss(); });
      const bool fits = codebook_->origin().Covers(loss / static_cast<float>(CountBits(present)));
      chunk->trusted[at / kGroupRows] = fits ? present : 0;
    }
    encoded_ = first + kGroupRows;
  }
}

}  // namespace winnow
