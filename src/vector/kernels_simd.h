// The SIMD kernels, written once over an instruction set `Isa`: see kernels_x86.h for what it
// gives.
//
// Only for files that are compiled for that instruction set. They instantiate it with a type from
// an unnamed namespace, and it uses nothing from the standard library, so none of its machine code
// can be shared with the rest of the program.
#pragma once

#include "vector/kernels.h"

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array's members are such shareable code.
namespace winnow {

template <class Isa>
class SimdKernels {
 public:
  static constexpr Kernels Table(const char* name) {
    return {
        .name = name,
        .squared_l2 = SumRows<Sum::kSquaredL2>,
        .dot = SumRows<Sum::kDot>,
        .dot_and_norm = SumRowGroups<Sum::kDotAndNorm>,
        .dot_table = DotTable,
        .insert_sorted = InsertSorted,
        .one_bit = {ScoreListed<1>, ScoreRun<1>},
        .four_bit = {ScoreListed<4>, ScoreRun<4>},
        .seven_bit = {ScoreListed<7>, ScoreRun<7>},
        .eight_bit = {ScoreListed<8>, ScoreRun<8>},
    };
  }

 private:
  using Size = std::size_t;
  using Floats = typename Isa::Floats;
  using Wide = typename Isa::Wide;
  enum class Sum : std::uint8_t { kSquaredL2, kDot, kDotAndNorm };

  static constexpr Size kLanes = 8;
  static constexpr Size kGroup = kScoreGroup;

  static Size Min(Size a, Size b) { return a < b ? a : b; }

  // Calls step(at, load) for each eight elements. In the last, short step `load` pads with zeros.
  template <class Step>
  [[gnu::always_inline]] static void ForEachStep(Size dimension, Step step) {
    Size at = 0;
    for (; at + kLanes <= dimension; at += kLanes) {
      step(at, [at](const float* row) { return Isa::Load(row + at); });
    }
    if (at < dimension) {
      step(at, [=](const float* row) { return Isa::LoadFirst(row + at, dimension - at); });
    }
  }

  static void StoreFirst(typename Isa::Four values, Size count, float* out) {
    float all[kGroup];
    Isa::Store(values, all);
    for (Size i = 0; i < kGroup; ++i) {
      if (i < count) out[i] = all[i];
    }
  }

  // A short last group repeats its last row, so every row takes the same path.
  template <Sum kSum>
  static void SumRowGroups(const float* query, const float* const* rows, Size count, Size dimension,
                           float* out, float* squared_norms) {
    for (Size first = 0; first < count; first += kGroup) {
      const float* row[kGroup];
      const float* next[kGroup];
      Floats sum[kGroup] = {};
      Floats norm[kGroup] = {};
      for (Size r = 0; r < kGroup; ++r) {
        row[r] = rows[Min(first + r, count - 1)];
        next[r] = rows[Min(first + kGroup + r, count - 1)];
      }
      ForEachStep(dimension, [&](Size at, auto load) __attribute__((always_inline)) {
        const Floats q = load(query);
#pragma GCC unroll 4
        for (Size r = 0; r < kGroup; ++r) {
          __builtin_prefetch(next[r] + at);
          const Floats x = load(row[r]);
          if constexpr (kSum == Sum::kSquaredL2) {
            const Floats difference = Isa::Subtract(q, x);
            sum[r] = Isa::MulAdd(difference, difference, sum[r]);
          } else {
            sum[r] = Isa::MulAdd(q, x, sum[r]);
          }
          if constexpr (kSum == Sum::kDotAndNorm) norm[r] = Isa::MulAdd(x, x, norm[r]);
        }
      });
      StoreFirst(Isa::Fold(sum[0], sum[1], sum[2], sum[3]), count - first, out + first);
      if constexpr (kSum == Sum::kDotAndNorm) {
        StoreFirst(Isa::Fold(norm[0], norm[1], norm[2], norm[3]), count - first,
                   squared_norms + first);
      }
    }
  }

  template <Sum kSum>
  static void SumRows(const float* query, const float* const* rows, Size count, Size dimension,
                      float* out) {
    SumRowGroups<kSum>(query, rows, count, dimension, out, nullptr);
  }

  // Three rows of `a` by four of `b`: twelve sums and four operands fill AVX2's sixteen registers.
  static constexpr Size kTileRows = 3;

  static void DotTile(MatrixView a, MatrixView b, Size dimension, float* out, Size out_stride) {
    const float* left[kTileRows];
    const float* right[kGroup];
    for (Size i = 0; i < kTileRows; ++i) left[i] = a.values + Min(i, a.rows - 1) * dimension;
    for (Size j = 0; j < kGroup; ++j) right[j] = b.values + Min(j, b.rows - 1) * dimension;
    Floats sum[kTileRows][kGroup] = {};
    ForEachStep(dimension, [&](Size, auto load) __attribute__((always_inline)) {
      const Floats x[kTileRows] = {load(left[0]), load(left[1]), load(left[2])};
#pragma GCC unroll 4
      for (Size j = 0; j < kGroup; ++j) {
        const Floats y = load(right[j]);
#pragma GCC unroll 3
        for (Size i = 0; i < kTileRows; ++i) sum[i][j] = Isa::MulAdd(x[i], y, sum[i][j]);
      }
    });
#pragma GCC unroll 3
    for (Size i = 0; i < kTileRows; ++i) {
      const auto folded = Isa::Fold(sum[i][0], sum[i][1], sum[i][2], sum[i][3]);
      if (i < a.rows) StoreFirst(folded, b.rows, out + i * out_stride);
    }
  }

  // A block of `a` stays in the second-level cache while `b` passes by, four rows at a time.
  static void DotTable(MatrixView a, MatrixView b, Size dimension, float* out, Size out_stride) {
    constexpr Size kBlockFloats = Size{48} * 1024;
    const Size block_rows = kTileRows * (1 + kBlockFloats / (kTileRows * dimension));
    for (Size block = 0; block < a.rows; block += block_rows) {
      const Size block_end = Min(block + block_rows, a.rows);
      for (Size j = 0; j < b.rows; j += kGroup) {
        for (Size i = block; i < block_end; i += kTileRows) {
          DotTile({a.values + i * dimension, block_end - i}, {b.values + j * dimension, b.rows - j},
                  dimension, out + i * out_stride + j, out_stride);
        }
      }
    }
  }

  // With no search and no branch: each place takes the middle one of its old value, the old value
  // before it, and the new one.
  static void InsertSorted(const double* fresh, Size count, double* sorted, Size size) {
    for (Size i = 0; i < count; ++i) {
      const auto value = Isa::Repeat(fresh[i]);
      auto last = Isa::Repeat(-__builtin_inf());
#pragma GCC unroll 2
      for (Size at = 0; at < size; at += kGroup) {
        const auto old = Isa::Load(sorted + at);
        Isa::Store(Isa::Clamp(value, Isa::ShiftIn(last, old), old), sorted + at);
        last = old;
      }
    }
  }

  // The records that are being scored, and those that are prefetched meanwhile. Spreading the
  // prefetches through the arithmetic lets the two overlap.
  struct Group {
    const std::byte* record[kGroup];
    const std::byte* ahead[kGroup];
  };

  // Fields of up to seven bits. Products gather in Isa::Narrow for as long as they cannot overflow
  // 16 bits: each lane takes two products a field.
  template <unsigned kBits>
  [[gnu::always_inline]] static void SumFields(const CodeWeights& query, const Group& group,
                                               Wide* sum) {
    constexpr Size kFields = 8 / kBits;
    constexpr Size kUnitsMax = 32767 / (kFields * 2 * 127 * ((1U << kBits) - 1));
    const auto* weights = static_cast<const std::byte*>(query.weights);
    const Size bytes = query.record_bytes;
    for (Size at = 0; at < bytes;) {
      typename Isa::Narrow part[kGroup] = {};
      const Size end = kUnitsMax == 1 ? at + 1 : Min(at + kUnitsMax * kRecordUnitBytes, bytes);
      for (; at < end; at += kRecordUnitBytes) {
#pragma GCC unroll 4
        for (Size r = 0; r < kGroup; ++r) {
          __builtin_prefetch(group.ahead[r] + at);
          auto packed = Isa::LoadBytes(group.record[r] + at);
#pragma GCC unroll 8
          for (Size field = 0; field < kFields; ++field) {
            const auto values = kFields == 1 ? packed : Isa::template LowBits<kBits>(packed);
            part[r] =
                Isa::MulAddBytes(values, Isa::LoadBytes(weights + field * bytes + at), part[r]);
            packed = Isa::template ShiftDown<kBits>(packed);
          }
        }
      }
#pragma GCC unroll 4
      for (Size r = 0; r < kGroup; ++r) sum[r] = Isa::Widen(part[r], sum[r]);
    }
  }

  [[gnu::always_inline]] static void SumWholeBytes(const CodeWeights& query, const Group& group,
                                                   Wide* sum) {
    const auto* weights = static_cast<const std::byte*>(query.weights);
    for (Size at = 0; at < query.record_bytes; at += kRecordUnitBytes) {
      const auto even = Isa::LoadBytes(weights + at);
      const auto odd = Isa::LoadBytes(weights + query.record_bytes + at);
#pragma GCC unroll 4
      for (Size r = 0; r < kGroup; ++r) {
        __builtin_prefetch(group.ahead[r] + at);
        sum[r] = Isa::MulAddPairs(Isa::LoadBytes(group.record[r] + at), even, odd, sum[r]);
      }
    }
  }

  // `record_at` takes any number below `known`.
  template <unsigned kBits, class RecordAt>
  [[gnu::always_inline]] static void Score(const CodeWeights query, Size count, Size known,
                                           Size ahead, float* scores, RecordAt record_at) {
    for (Size first = 0; first < count; first += kGroup) {
      Group group;
      Wide sum[kGroup] = {};
#pragma GCC unroll 4
      for (Size r = 0; r < kGroup; ++r) {
        group.record[r] = record_at(Min(first + r, count - 1));
        group.ahead[r] = record_at(Min(first + r + ahead, known - 1));
      }
      if constexpr (kBits == 8) {
        SumWholeBytes(query, group, sum);
      } else {
        SumFields<kBits>(query, group, sum);
      }
      const auto sums = Isa::Fold(sum[0], sum[1], sum[2], sum[3]);
      Isa::Store(Isa::ApplyFactors(query, sums, group.record), scores + first);
    }
  }

  template <unsigned kBits>
  static void ScoreListed(const CodeWeights& query, const std::byte* records, RecordList list,
                          float* scores) {
    const Size bytes = query.record_bytes;
    Score<kBits>(query, list.count, list.known, kListAhead, scores,
                 [=](Size i) { return records + list.numbers[i] * bytes; });
  }

  // Reading four records side by side hides the run from the hardware's prefetcher.
  template <unsigned kBits>
  static void ScoreRun(const CodeWeights& query, const std::byte* records, Size count,
                       float* scores) {
    constexpr Size kAheadBytes = 3072;
    const Size bytes = query.record_bytes;
    Score<kBits>(query, count, count, kGroup * (1 + kAheadBytes / (kGroup * bytes)), scores,
                 [=](Size i) { return records + i * bytes; });
  }
};

}  // namespace winnow
// NOLINTEND(modernize-avoid-c-arrays)
