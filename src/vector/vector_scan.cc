#include "vector/vector_scan.h"

#include <array>

namespace winnow {

Result<void> VectorScan::ForEach(std::span<const std::uint32_t> rows, ThreadPool& pool,
                                 const ChunkBody& body) const {
  std::vector<ReadStream> reads(pool.threads(), ReadStream(options_));
  return pool.TryEach(rows.size(), kChunkRows, [&](ThreadPool::Chunk chunk) -> Result<void> {
    std::array<const float*, kChunkRows> vectors{};
    Arena copies;
    const std::size_t count = chunk.end - chunk.begin;
    WINNOW_TRY(column_.Keep(reads[chunk.thread], rows.subspan(chunk.begin, count), vectors.data(),
                            copies));
    body(chunk, {vectors.data(), count});
    return {};
  });
}

}  // namespace winnow
