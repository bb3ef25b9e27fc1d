// The inner loops of vector search, in one table for each instruction set.
//
// Float kernels sum in one order: element i goes into lane i % 8 by a fused multiply-add, and the
// lanes fold as ((0 + 4) + (2 + 6)) + ((1 + 5) + (3 + 7)). So a distance has the same bits whatever
// batch it is in, and on whatever processor. Code kernels sum integers, and agree exactly too.
//
// This header is included by files that are compiled for one instruction set. It must define no
// function, or the linker might hand their copy of it to a processor that cannot run it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace winnow {

// A code is stored as a record of a multiple of 32 bytes: packed fields, then RecordFactors.
// With B bytes of fields, axis a is in byte a % B, as that byte's field number a / B counting from
// the low bits. So masking a vector of bytes gives a run of consecutive axes.
inline constexpr std::size_t kRecordUnitBytes = 32;

struct RecordFactors {
  float scale;
  float offset;
};

// What a record is scored against:
//   score = offset_weight * offset + step * scale * (sum of weight * field - bias)
struct CodeWeights {
  // For each field of a byte, `record_bytes` weights, zero where the factors lie. They are int8 in
  // [-127, 127], but for 8-bit fields int16, small enough that the sum fits an int32, with those of
  // the even bytes first and those of the odd bytes after.
  const void* weights;
  std::size_t record_bytes;
  float bias;
  float step;
  float offset_weight;
};

// Code kernels work on this many records at once, and write as many scores: `scores` needs room
// for `count` rounded up to a multiple of it.
inline constexpr std::size_t kScoreGroup = 4;

// While it scores a record, a kernel prefetches the one this far down its list.
inline constexpr std::size_t kListAhead = 32;

// Sorted arrays are padded to a multiple of this.
inline constexpr std::size_t kSortGroup = 8;

// The queries that one pass over a list can serve.
inline constexpr std::size_t kTableRows = 4;

// Records by number. The first `count` are scored; the rest of the `known` are only prefetched.
struct RecordList {
  const std::uint32_t* numbers;
  std::size_t count;
  std::size_t known;
};

struct CodeKernels {
  // The caller prefetches the first kListAhead, since it knows them earlier.
  void (*score_listed)(const CodeWeights& query, const std::byte* records, RecordList list,
                       float* scores);
  // Scores the first `count` records.
  void (*score_run)(const CodeWeights& query, const std::byte* records, std::size_t count,
                    float* scores);
  // Scores records that are in the cache against kTableRows queries of one layout. Those of query
  // i go to scores + i * count, and `count` is a multiple of kScoreGroup.
  void (*score_table)(const CodeWeights* const* queries, const std::byte* records,
                      const std::uint32_t* numbers, std::size_t count, float* scores);
};

// out[i] = f(query, rows[i]).
using RowsKernel = void (*)(const float* query, const float* const* rows, std::size_t count,
                            std::size_t dimension, float* out);

// Rows of floats that lie one after another.
struct MatrixView {
  const float* values;
  std::size_t rows;
};

struct Kernels {
  const char* name;

  RowsKernel squared_l2;
  RowsKernel dot;
  // Also gives each row's dot product with itself.
  void (*dot_and_norm)(const float* query, const float* const* rows, std::size_t count,
                       std::size_t dimension, float* dots, float* squared_norms);
  // out[i * out_stride + j] = dot(a[i], b[j]): a matrix product.
  void (*dot_table)(MatrixView a, MatrixView b, std::size_t dimension, float* out,
                    std::size_t out_stride);

  // Inserts each of `fresh` into `sorted`, whose largest value then drops out. `size` is a multiple
  // of kSortGroup, and no value is NaN.
  void (*insert_sorted)(const double* fresh, std::size_t count, double* sorted, std::size_t size);

  // Writes the weights that a 4-bit record stands for, 2 * field - 15, and returns their sum.
  int (*unpack_four_bit)(const std::byte* record, std::size_t record_bytes, std::int8_t* weights);

  CodeKernels one_bit;
  CodeKernels four_bit;
  CodeKernels seven_bit;  // One field a byte. A projection's rows are stored so.
  CodeKernels eight_bit;
};

// The plain twin that the others are tested against, and the fallback for old processors.
const Kernels& ScalarKernels();
#if defined(__x86_64__)
const Kernels& Avx2Kernels();
const Kernels& Avx512VnniKernels();
#elif defined(__aarch64__)
const Kernels& NeonKernels();
#endif

}  // namespace winnow
