#include "vector/code_set_builder.h"

#include <algorithm>
#include <cstring>

#include "vector/cell_tree.h"
#include "vector/codebook_choice.h"
#include "vector/distinct_rows.h"

namespace winnow {
namespace {

Result<void> EncodeRows(const VectorColumn& column, std::span<const std::uint32_t> rows,
                        ThreadPool& pool, const Progress& progress, CodeSet& codes) {
  const Codebook& codebook = *codes.codebook;
  codes.records = Buffer<std::byte>(rows.size() * codebook.record_bytes());
  codes.bounds = Buffer<CodeBounds>(codebook.holds_floats() ? 0 : rows.size());
  std::vector<Encoder> encoders;
  encoders.reserve(pool.threads());
  for (std::size_t thread = 0; thread < pool.threads(); ++thread) encoders.emplace_back(codebook);
  WINNOW_TRY(column.ForEach(rows, pool, [&](ThreadPool::Chunk chunk, auto vectors) {
    if (chunk.thread == 0) progress("encoding", chunk.begin, rows.size());
    encoders[chunk.thread].Encode(vectors, &codes.records[chunk.begin * codebook.record_bytes()],
                                  codebook.holds_floats() ? nullptr : &codes.bounds[chunk.begin]);
  }));
  progress("encoding", rows.size(), rows.size());
  return {};
}

// Moves element order[i] to place i, without a second copy of the array.
void Permute(std::span<std::byte> array, std::span<const std::uint32_t> order) {
  const std::size_t bytes = array.size() / order.size();
  if (bytes == 0) return;
  std::vector<bool> placed(order.size());
  std::vector<std::byte> held(bytes);
  for (std::size_t start = 0; start < order.size(); ++start) {
    if (placed[start]) continue;
    std::memcpy(held.data(), &array[start * bytes], bytes);
    std::size_t place = start;
    for (; order[place] != start; place = order[place]) {
      Prefetch(&array[order[order[place]] * bytes], bytes);
      std::memcpy(&array[place * bytes], &array[order[place] * bytes], bytes);
      placed[place] = true;
    }
    std::memcpy(&array[place * bytes], held.data(), bytes);
    placed[place] = true;
  }
}

void ListRows(const DistinctRows& distinct, std::span<const std::uint32_t> order, CodeSet& codes) {
  const std::size_t rows = distinct.next_copy.size();
  const bool has_copies = order.size() != rows;
  codes.rows = Buffer<std::uint32_t>(rows);
  codes.row_starts = Buffer<std::uint32_t>(has_copies ? order.size() + 1 : 0);
  std::uint32_t listed = 0;
  for (std::size_t node = 0; node < order.size(); ++node) {
    std::uint32_t row = distinct.firsts[order[node]];
    do {
      codes.rows[listed++] = row;
      row = distinct.next_copy[row];
    } while (row != 0);
    if (has_copies) codes.row_starts[node + 1] = listed;
  }
}

}  // namespace

Result<CodeSet> BuildCodeSet(const VectorColumn& column, Metric metric, Quantization quantization,
                             std::shared_ptr<const Codebook> current, ThreadPool& pool,
                             const Progress& progress) {
  progress("choosing codes", 0, 1);
  WINNOW_ASSIGN(const DistinctRows distinct, FindDistinctRows(column, pool));
  CodeSet codes;
  WINNOW_ASSIGN(codes.codebook, ChooseCodebook(column, distinct.firsts, metric, quantization,
                                               std::move(current), pool));
  progress("choosing codes", 1, 1);
  WINNOW_TRY(EncodeRows(column, distinct.firsts, pool, progress, codes));

  const CellTree tree = BuildCellTree(NodeMetric(codes), pool);
  Permute(codes.records, tree.order);
  Permute(std::as_writable_bytes(std::span(codes.bounds)), tree.order);
  ListRows(distinct, tree.order, codes);
  codes.cells = Buffer<Cell>(tree.cells.size());
  std::copy(tree.cells.begin(), tree.cells.end(), codes.cells.begin());
  return codes;
}

}  // namespace winnow
