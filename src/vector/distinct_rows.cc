#include "vector/distinct_rows.h"

#include <bit>
#include <cstring>

namespace winnow {

Result<DistinctRows> FindDistinctRows(const VectorScan& column, ThreadPool& pool) {
  const std::size_t rows = column.rows();
  const std::size_t bytes = column.dimension() * sizeof(float);
  const std::vector<std::uint32_t> all = column.PresentRows();
  std::vector<std::uint64_t> hashes(rows);
  WINNOW_TRY(column.ForEach(all, pool, [&](ThreadPool::Chunk chunk, auto vectors) {
    for (std::size_t i = 0; i < vectors.size(); ++i) {
      hashes[all[chunk.begin + i]] = Hash(std::as_bytes(std::span(vectors[i], column.dimension())));
    }
  }));

  // Open addressing; a slot holds one more than the latest row of a group.
  DistinctRows distinct{.firsts = {}, .next_copy = std::vector<std::uint32_t>(rows)};
  std::vector<std::uint32_t> slots(std::bit_ceil(2 * rows));
  for (const std::uint32_t row : all) {
    std::size_t slot = hashes[row] & (slots.size() - 1);
    for (; slots[slot] != 0; slot = (slot + 1) & (slots.size() - 1)) {
      const std::array pair = {slots[slot] - 1, row};
      if (hashes[pair[0]] != hashes[row]) continue;
      std::array<const float*, 2> vectors{};
      Arena copies;
      WINNOW_TRY(column.Keep(pair, vectors.data(), copies));
      if (std::memcmp(vectors[0], vectors[1], bytes) == 0) break;
    }
    if (slots[slot] == 0) {
      distinct.firsts.push_back(row);
    } else {
      distinct.next_copy[slots[slot] - 1] = row;
    }
    slots[slot] = row + 1;
  }
  return distinct;
}

}  // namespace winnow
