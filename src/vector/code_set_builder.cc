#include "vector/code_set_builder.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "vector/cell_tree.h"
#include "vector/distance.h"
#include "vector/distinct_rows.h"

namespace winnow {
namespace {

// Returns the nodes that are still to be encoded.
std::vector<std::uint32_t> CopyKnownCodes(std::span<const std::uint32_t> rows,
                                          const FindCode& find_code, CodeSet& codes) {
  const Codebook& codebook = *codes.codebook;
  const std::size_t bytes = codebook.record_bytes();
  const bool may_be_known = find_code && !codebook.holds_floats();
  std::vector<std::uint32_t> unknown;
  for (std::uint32_t node = 0; node < rows.size(); ++node) {
    const KnownCode known = may_be_known ? find_code(codebook, rows[node]) : KnownCode();
    if (known.record == nullptr) {
      unknown.push_back(node);
      continue;
    }
    std::memcpy(&codes.records[node * bytes], known.record, bytes);
    codes.bounds[node] = *known.bounds;
    codes.squared_norms[node] = known.squared_norm;
  }
  return unknown;
}

Result<void> EncodeRows(const VectorScan& column, std::span<const std::uint32_t> rows,
                        const FindCode& find_code, ThreadPool& pool, const Progress& progress,
                        CodeSet& codes) {
  const Codebook& codebook = *codes.codebook;
  const std::size_t bytes = codebook.record_bytes();
  codes.records = Buffer<std::byte>(rows.size() * bytes);
  codes.bounds = Buffer<CodeBounds>(codebook.holds_floats() ? 0 : rows.size());
  codes.squared_norms = Buffer<float>(codes.bounds.size());
  const std::vector<std::uint32_t> nodes = CopyKnownCodes(rows, find_code, codes);
  std::vector<std::uint32_t> wanted(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) wanted[i] = rows[nodes[i]];

  struct Worker {
    Encoder encoder;
    Buffer<std::byte> records;
    std::array<CodeBounds, VectorScan::kChunkRows> bounds;
  };
  std::vector<Worker> workers;
  workers.reserve(pool.threads());
  for (std::size_t thread = 0; thread < pool.threads(); ++thread) {
    workers.push_back({Encoder(codebook), Buffer<std::byte>(VectorScan::kChunkRows * bytes), {}});
  }
  WINNOW_TRY(column.ForEach(wanted, pool, [&](ThreadPool::Chunk chunk, auto vectors) {
    if (chunk.thread == 0) progress("encoding", chunk.begin, wanted.size());
    Worker& worker = workers[chunk.thread];
    worker.encoder.Encode(vectors, worker.records.data(), worker.bounds.data());
    for (std::size_t i = 0; i < vectors.size(); ++i) {
      const std::uint32_t node = nodes[chunk.begin + i];
      std::memcpy(&codes.records[node * bytes], &worker.records[i * bytes], bytes);
      if (codebook.holds_floats()) continue;
      codes.bounds[node] = worker.bounds[i];
      codes.squared_norms[node] = SquaredNorm({vectors[i], codebook.dimension()});
    }
  }));
  progress("encoding", wanted.size(), wanted.size());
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

void ListRows(const DistinctRows& distinct, std::span<const std::uint32_t> order, std::size_t rows,
              CodeSet& codes) {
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

Result<CodeSet> BuildCodeSet(const VectorScan& column, const CodebookRequest& request,
                             const FindCode& find_code, ThreadPool& pool,
                             const Progress& progress) {
  progress("choosing codes", 0, 1);
  WINNOW_ASSIGN(const DistinctRows distinct, FindDistinctRows(column, pool));
  CodeSet codes;
  WINNOW_ASSIGN(codes.codebook, ChooseCodebook(column, distinct.firsts, request, pool));
  progress("choosing codes", 1, 1);
  WINNOW_TRY(EncodeRows(column, distinct.firsts, find_code, pool, progress, codes));

  const CellTree tree = BuildCellTree(NodeMetric(codes), pool);
  Permute(codes.records, tree.order);
  Permute(std::as_writable_bytes(std::span(codes.bounds)), tree.order);
  Permute(std::as_writable_bytes(std::span(codes.squared_norms)), tree.order);
  ListRows(distinct, tree.order, column.count(), codes);
  codes.IndexRows(column.rows());
  codes.cells = Buffer<Cell>(tree.cells.size());
  std::copy(tree.cells.begin(), tree.cells.end(), codes.cells.begin());
  return codes;
}

}  // namespace winnow
