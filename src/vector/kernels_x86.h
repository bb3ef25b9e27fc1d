// What kernels_simd.h needs of an instruction set, on 256-bit x86 registers.
#pragma once

#include <immintrin.h>

#include "vector/kernels.h"

namespace winnow {

// `Self` is the including file's own type, which keeps these functions private to that file.
template <class Self>
struct X86Isa {
  using Floats = __m256;                                // Eight floats.
  using Four = __m128;                                  // Four.
  using Doubles = __m256d;                              // Four.
  using Packed = __m256i;                               // 32 bytes.
  using Bytes [[gnu::vector_size(32)]] = std::uint8_t;  // The same, for the compiler's operators.
  using Narrow = __m256i;                               // Partial sums of at least 16 bits.
  using Wide = __m256i;                                 // Partial sums of 32 bits.

  static constexpr std::size_t kRegisters = 16;  // Of 256 bits.
  static constexpr std::size_t kNarrowBits = 16;

  static Floats Load(const float* from) { return _mm256_loadu_ps(from); }
  static Floats LoadFirst(const float* from, std::size_t count) {
    const __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    return _mm256_maskload_ps(
        from, _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(count)), lanes));
  }
  static void Store(Four values, float* to) { _mm_storeu_ps(to, values); }
  static Floats Subtract(Floats a, Floats b) { return _mm256_sub_ps(a, b); }
  static Floats MulAdd(Floats a, Floats b, Floats sum) { return _mm256_fmadd_ps(a, b, sum); }

  // The total of each argument, in the order that kernels.h fixes.
  static Four Fold(Floats a, Floats b, Floats c, Floats d) {
    const auto halve = [](Floats v) {
      return _mm_add_ps(_mm256_castps256_ps128(v), _mm256_extractf128_ps(v, 1));
    };
    const auto pair = [](Four x, Four y) {
      return _mm_add_ps(_mm_movelh_ps(x, y), _mm_movehl_ps(y, x));
    };
    return _mm_hadd_ps(pair(halve(a), halve(b)), pair(halve(c), halve(d)));
  }

  static Doubles LoadDoubles(const double* from) { return _mm256_loadu_pd(from); }
  static void StoreDoubles(Doubles values, double* to) { _mm256_storeu_pd(to, values); }
  static Doubles Repeat(double value) { return _mm256_set1_pd(value); }
  static Doubles Clamp(Doubles values, Doubles low, Doubles high) {
    return _mm256_max_pd(low, _mm256_min_pd(values, high));
  }
  // The last of `before`, then the first three of `values`.
  static Doubles ShiftIn(Doubles before, Doubles values) {
    return _mm256_shuffle_pd(_mm256_permute2f128_pd(before, values, 0x21), values, 0b0101);
  }

  static Packed LoadBytes(const std::byte* from) {
    return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from));
  }
  template <unsigned kBits>
  static Packed LowBits(Packed bytes) {
    return _mm256_and_si256(bytes, _mm256_set1_epi8((1 << kBits) - 1));
  }
  // May shift other bits in at the top of a byte.
  template <unsigned kBits>
  static Packed ShiftDown(Packed bytes) {
    return _mm256_srli_epi16(bytes, kBits);
  }

  // Adds the products of bytes below 128 and signed bytes, at most two to a lane.
  static Narrow MulAddBytes(Packed values, Packed weights, Narrow sum) {
    return _mm256_add_epi16(sum, _mm256_maddubs_epi16(values, weights));
  }
  static Wide Widen(Narrow part, Wide sum) {
    return _mm256_add_epi32(sum, _mm256_madd_epi16(part, _mm256_set1_epi16(1)));
  }
  // Adds the products of the even and the odd unsigned bytes with their int16 weights.
  static Wide MulAddPairs(Packed bytes, Packed even, Packed odd, Wide sum) {
    const __m256i low = _mm256_madd_epi16(_mm256_and_si256(bytes, _mm256_set1_epi16(0xff)), even);
    const __m256i high = _mm256_madd_epi16(_mm256_srli_epi16(bytes, 8), odd);
    return _mm256_add_epi32(sum, _mm256_add_epi32(low, high));
  }

  static Four Fold(Wide a, Wide b, Wide c, Wide d) {
    const auto pair = [](Wide x, Wide y) {
      return _mm256_add_epi32(_mm256_unpacklo_epi32(x, y), _mm256_unpackhi_epi32(x, y));
    };
    const Wide ab = pair(a, b);
    const Wide cd = pair(c, d);
    const Wide all = _mm256_add_epi32(_mm256_unpacklo_epi64(ab, cd), _mm256_unpackhi_epi64(ab, cd));
    return _mm_cvtepi32_ps(
        _mm_add_epi32(_mm256_castsi256_si128(all), _mm256_extracti128_si256(all, 1)));
  }

  // The formula of CodeWeights, for four records.
  static Four ApplyFactors(const CodeWeights& query, Four sums, const std::byte* const* record) {
    const auto factors = [&](std::size_t r) {
      const std::byte* at = record[r] + query.record_bytes - sizeof(RecordFactors);
      return _mm_castsi128_ps(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(at)));
    };
    const Four low = _mm_unpacklo_ps(factors(0), factors(1));
    const Four high = _mm_unpacklo_ps(factors(2), factors(3));
    return _mm_fmadd_ps(_mm_mul_ps(_mm_set1_ps(query.step), _mm_movelh_ps(low, high)),
                        _mm_sub_ps(sums, _mm_set1_ps(query.bias)),
                        _mm_mul_ps(_mm_set1_ps(query.offset_weight), _mm_movehl_ps(high, low)));
  }
};

}  // namespace winnow
