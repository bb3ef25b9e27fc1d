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
        .dot_and_norm = SumInGroups<Sum::kDotAndNorm>,
        .dot_table = DotTable,
        .insert_sorted = InsertSorted,
        .unpack_four_bit = UnpackFourBit,
        .one_bit = {ScoreListed<1>, ScoreRun<1>, ScoreTable<1>},
        .four_bit = {ScoreListed<4>, ScoreRun<4>, ScoreTable<4>},
        .seven_bit = {ScoreListed<7>, ScoreRun<7>, ScoreTable<7>},
        .eight_bit = {ScoreListed<8>, ScoreRun<8>, ScoreTable<8>},
    };
  }

 private:
  using Size = std::size_t;
  using Floats = typename Isa::Floats;
  using Wide = typename Isa::Wide;
  enum class Sum : std::uint8_t { kSquaredL2, kDot, kDotAndNorm };

  static constexpr Size kLanes = 8;
  static constexpr Size kGroup = kScoreGroup;

  static constexpr Size kLineBytes = 64;
  static constexpr Size kPackedBytes = sizeof(typename Isa::Packed);

  static Size Min(Size a, Size b) { return a < b ? a : b; }

  // As Prefetch() in base/buffer.h.
  static void PrefetchLine(const void* address) { __builtin_prefetch(address, 0, 2); }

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

  // Spare places repeat the last row, so every row takes the same path.
  template <Sum kSum, Size kRows>
  static void SumGroup(const float* query, const float* const* rows, Size count, Size dimension,
                       float* out, float* squared_norms) {
    const float* row[kRows];
    Floats sum[kRows] = {};
    Floats norm[kRows] = {};
#pragma GCC unroll 12
    for (Size r = 0; r < kRows; ++r) row[r] = rows[Min(r, count - 1)];
    ForEachStep(dimension, [&](Size, auto load) __attribute__((always_inline)) {
      const Floats q = load(query);
#pragma GCC unroll 12
      for (Size r = 0; r < kRows; ++r) {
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
#pragma GCC unroll 3
    for (Size r = 0; r < kRows; r += kGroup) {
      StoreFirst(Isa::Fold(sum[r], sum[r + 1], sum[r + 2], sum[r + 3]), count - r, out + r);
      if constexpr (kSum == Sum::kDotAndNorm) {
        StoreFirst(Isa::Fold(norm[r], norm[r + 1], norm[r + 2], norm[r + 3]), count - r,
                   squared_norms + r);
      }
    }
  }

  // Each row is a stream for the hardware's prefetcher, and it takes a dozen to fill the memory's
  // bandwidth. So groups are as large as the registers allow, and no small one is left over.
  template <Sum kSum>
  static void SumInGroups(const float* query, const float* const* rows, Size count, Size dimension,
                          float* out, float* squared_norms) {
    constexpr Size kMost = (kSum == Sum::kDotAndNorm && Isa::kRegisters < 32 ? 2 : 3) * kGroup;
    for (Size first = 0, size = 0; first < count; first += size) {
      const Size left = count - first;
      size = Min(left, left > kMost && left <= 4 * kGroup ? 2 * kGroup : kMost);
      for (Size r = first + size; r < Min(first + size + kMost, count); ++r) PrefetchLine(rows[r]);
      const auto group = size <= kGroup       ? SumGroup<kSum, kGroup>
                         : size <= 2 * kGroup ? SumGroup<kSum, 2 * kGroup>
                                              : SumGroup<kSum, kMost>;
      group(query, rows + first, size, dimension, out + first, squared_norms + first);
    }
  }

  template <Sum kSum>
  static void SumRows(const float* query, const float* const* rows, Size count, Size dimension,
                      float* out) {
    SumInGroups<kSum>(query, rows, count, dimension, out, out);
  }

  // Rows of `a`, by four of `b`: the sums and their operands fill the registers.
  static constexpr Size kTileRows = Isa::kRegisters < 32 ? 3 : 6;

  static void DotTile(MatrixView a, MatrixView b, Size dimension, float* out, Size out_stride) {
    const float* left[kTileRows];
    const float* right[kGroup];
    for (Size i = 0; i < kTileRows; ++i) left[i] = a.values + Min(i, a.rows - 1) * dimension;
    for (Size j = 0; j < kGroup; ++j) right[j] = b.values + Min(j, b.rows - 1) * dimension;
    Floats sum[kTileRows][kGroup] = {};
    ForEachStep(dimension, [&](Size, auto load) __attribute__((always_inline)) {
      Floats x[kTileRows];
#pragma GCC unroll 6
      for (Size i = 0; i < kTileRows; ++i) x[i] = load(left[i]);
#pragma GCC unroll 4
      for (Size j = 0; j < kGroup; ++j) {
        const Floats y = load(right[j]);
#pragma GCC unroll 6
        for (Size i = 0; i < kTileRows; ++i) sum[i][j] = Isa::MulAdd(x[i], y, sum[i][j]);
      }
    });
#pragma GCC unroll 6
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
      for (Size at = 0; at < size; at += sizeof value / sizeof(double)) {
        const auto old = Isa::LoadDoubles(sorted + at);
        Isa::StoreDoubles(Isa::Clamp(value, Isa::ShiftIn(last, old), old), sorted + at);
        last = old;
      }
    }
  }

  // Stores are as wide as the loads that will follow, or those would wait for them.
  static int UnpackFourBit(const std::byte* record, Size bytes, std::int8_t* weights) {
    using Bytes = typename Isa::Bytes;
    using Packed = typename Isa::Packed;
    Bytes places{};
#pragma GCC unroll 64
    for (Size i = 0; i < kPackedBytes; ++i) places[i] = static_cast<std::uint8_t>(i);
    Wide sum{};
    ForEachPacked(0, bytes, [&](Size at, auto load) __attribute__((always_inline)) {
      const auto field_bytes = Min(bytes - sizeof(RecordFactors) - at, kPackedBytes);
      const auto is_field = Bytes(places < static_cast<std::uint8_t>(field_bytes));
      const auto packed = __builtin_bit_cast(Bytes, load(record));
      const Bytes fields[] = {packed & 15, packed >> 4};
      Bytes both{};
      for (Size field = 0; field < 2; ++field) {
        const Bytes centred = (fields[field] + fields[field] - 15) & is_field;
        if (at + kPackedBytes <= bytes) {
          __builtin_memcpy(weights + field * bytes + at, &centred, kPackedBytes);
        } else {
          __builtin_memcpy(weights + field * bytes + at, &centred, kRecordUnitBytes);
        }
        both += centred;
      }
      const auto ones = __builtin_bit_cast(Packed, Bytes{} + 1);
      const typename Isa::Narrow none{};
      sum = Isa::Widen(Isa::MulAddBytes(ones, __builtin_bit_cast(Packed, both), none), sum);
    });
    return static_cast<int>(Isa::Fold(sum, sum, sum, sum)[0]);
  }

  // The records that are being scored, and those that are prefetched meanwhile. Spreading the
  // prefetches through the arithmetic lets the two overlap.
  struct Group {
    const std::byte* record[kGroup];
    const std::byte* ahead[kGroup];
  };

  // Calls step(at, load) for each Isa::Packed of those bytes. If only a unit is left for the last,
  // `load` pads it with zeros.
  template <class Step>
  [[gnu::always_inline]] static void ForEachPacked(Size at, Size end, Step step) {
    for (; at + kPackedBytes <= end; at += kPackedBytes) {
      step(at, [at](const std::byte* bytes) { return Isa::LoadBytes(bytes + at); });
    }
    if constexpr (kPackedBytes > kRecordUnitBytes) {
      if (at < end) step(at, [at](const std::byte* bytes) { return Isa::LoadUnit(bytes + at); });
    }
  }

  // Several queries mean a table, whose records need no prefetching.
  template <Size kQueries>
  [[gnu::always_inline]] static void PrefetchAhead(const Group& group, Size at) {
    if (kQueries > 1 || at % kLineBytes != 0) return;
#pragma GCC unroll 4
    for (Size r = 0; r < kGroup; ++r) PrefetchLine(group.ahead[r] + at);
  }

  // Fields of up to seven bits. Products gather in Isa::Narrow for as long as they cannot overflow
  // it: each lane of 16 bits takes two products a field.
  template <unsigned kBits, Size kQueries>
  [[gnu::always_inline]] static void SumFields(const CodeWeights* queries, const Group& group,
                                               Wide (*sum)[kGroup]) {
    constexpr Size kFields = 8 / kBits;
    constexpr Size kRunBytes = kPackedBytes * (32767 / (kFields * 2 * 127 * ((1U << kBits) - 1)));
    const Size bytes = queries->record_bytes;
    Size end = 0;
    do {
      const Size begin = end;
      end = Isa::kNarrowBits > 16 ? bytes : Min(begin + kRunBytes, bytes);
      typename Isa::Narrow part[kQueries][kGroup] = {};
      ForEachPacked(begin, end, [&](Size at, auto load) __attribute__((always_inline)) {
        PrefetchAhead<kQueries>(group, at);
#pragma GCC unroll 4
        for (Size r = 0; r < kGroup; ++r) {
          auto packed = load(group.record[r]);
#pragma GCC unroll 8
          for (Size field = 0; field < kFields; ++field) {
            const auto values = kFields == 1 ? packed : Isa::template LowBits<kBits>(packed);
#pragma GCC unroll 4
            for (Size q = 0; q < kQueries; ++q) {
              const auto* weights = static_cast<const std::byte*>(queries[q].weights);
              part[q][r] = Isa::MulAddBytes(values, load(weights + field * bytes), part[q][r]);
            }
            packed = Isa::template ShiftDown<kBits>(packed);
          }
        }
      });
#pragma GCC unroll 16
      for (Size i = 0; i < kQueries * kGroup; ++i) {
        Wide& total = sum[i / kGroup][i % kGroup];
        total = Isa::Widen(part[i / kGroup][i % kGroup], total);
      }
    } while (end < bytes);
  }

  template <Size kQueries>
  [[gnu::always_inline]] static void SumWholeBytes(const CodeWeights* queries, const Group& group,
                                                   Wide (*sum)[kGroup]) {
    const Size bytes = queries->record_bytes;
    ForEachPacked(0, bytes, [&](Size at, auto load) __attribute__((always_inline)) {
      PrefetchAhead<kQueries>(group, at);
#pragma GCC unroll 4
      for (Size r = 0; r < kGroup; ++r) {
        const auto packed = load(group.record[r]);
#pragma GCC unroll 4
        for (Size q = 0; q < kQueries; ++q) {
          const auto* weights = static_cast<const std::byte*>(queries[q].weights);
          sum[q][r] = Isa::MulAddPairs(packed, load(weights), load(weights + bytes), sum[q][r]);
        }
      }
    });
  }

  // `record_at` takes any number below `known`. Each query has `count` places in `scores`.
  template <unsigned kBits, Size kQueries, class RecordAt>
  [[gnu::always_inline]] static void Score(const CodeWeights (&queries)[kQueries], Size count,
                                           Size known, Size ahead, float* scores,
                                           RecordAt record_at) {
    for (Size first = 0; first < count; first += kGroup) {
      Group group;
      Wide sum[kQueries][kGroup] = {};
#pragma GCC unroll 4
      for (Size r = 0; r < kGroup; ++r) {
        group.record[r] = record_at(Min(first + r, count - 1));
        group.ahead[r] = record_at(Min(first + r + ahead, known - 1));
      }
      if constexpr (kBits == 8) {
        SumWholeBytes<kQueries>(queries, group, sum);
      } else {
        SumFields<kBits, kQueries>(queries, group, sum);
      }
#pragma GCC unroll 4
      for (Size q = 0; q < kQueries; ++q) {
        const auto sums = Isa::Fold(sum[q][0], sum[q][1], sum[q][2], sum[q][3]);
        Isa::Store(Isa::ApplyFactors(queries[q], sums, group.record), scores + q * count + first);
      }
    }
  }

  template <unsigned kBits>
  static void ScoreListed(const CodeWeights& query, const std::byte* records, RecordList list,
                          float* scores) {
    const Size bytes = query.record_bytes;
    Score<kBits, 1>({query}, list.count, list.known, kListAhead, scores,
                    [=](Size i) { return records + list.numbers[i] * bytes; });
  }

  // Reading four records side by side hides the run from the hardware's prefetcher.
  template <unsigned kBits>
  static void ScoreRun(const CodeWeights& query, const std::byte* records, Size count,
                       float* scores) {
    constexpr Size kAheadBytes = 4096;
    const Size bytes = query.record_bytes;
    Score<kBits, 1>({query}, count, count, kGroup * (1 + kAheadBytes / (kGroup * bytes)), scores,
                    [=](Size i) { return records + i * bytes; });
  }

  // A record is unpacked once for as many queries as have room in the registers.
  template <unsigned kBits>
  static void ScoreTable(const CodeWeights* const* queries, const std::byte* records,
                         const std::uint32_t* numbers, Size count, float* scores) {
    constexpr Size kQueries = Isa::kRegisters < 32 ? 2 : 4;
    const Size bytes = queries[0]->record_bytes;
    for (Size first = 0; first < kTableRows; first += kQueries) {
      CodeWeights some[kQueries];
#pragma GCC unroll 4
      for (Size q = 0; q < kQueries; ++q) {
        some[q] = *queries[first + q];
        some[q].record_bytes = bytes;  // So that the compiler knows them to be equal.
      }
      Score<kBits>(some, count, count, 0, scores + first * count,
                   [=](Size i) { return records + numbers[i] * bytes; });
    }
  }
};

}  // namespace winnow
// NOLINTEND(modernize-avoid-c-arrays)
