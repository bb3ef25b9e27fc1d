// Compiled for AVX-512 with its byte dot product. Floats stay on 256-bit registers, which keeps the
// order of their sums.
#include "vector/kernels_simd.h"
#include "vector/kernels_x86.h"

namespace winnow {
namespace {

struct Avx512Vnni : X86Isa<Avx512Vnni> {
  using Doubles = __m512d;
  using Packed = __m512i;
  using Bytes [[gnu::vector_size(64)]] = std::uint8_t;
  using Narrow = __m512i;
  using Wide = __m512i;

  static constexpr std::size_t kRegisters = 32;
  static constexpr std::size_t kNarrowBits = 32;

  static Doubles LoadDoubles(const double* from) { return _mm512_loadu_pd(from); }
  static void StoreDoubles(Doubles values, double* to) { _mm512_storeu_pd(to, values); }
  static Doubles Repeat(double value) { return _mm512_set1_pd(value); }
  // With no mask, g++ 12 warns falsely of these two.
  static Doubles Clamp(Doubles values, Doubles low, Doubles high) {
    return _mm512_maskz_max_pd(0xff, low, _mm512_maskz_min_pd(0xff, values, high));
  }
  static Doubles ShiftIn(Doubles before, Doubles values) {
    return __builtin_shufflevector(before, values, 7, 8, 9, 10, 11, 12, 13, 14);
  }

  static Packed LoadBytes(const std::byte* from) { return _mm512_loadu_si512(from); }
  // Half as many, and zeros.
  static Packed LoadUnit(const std::byte* from) { return _mm512_maskz_loadu_epi64(0x0f, from); }
  template <unsigned kBits>
  static Packed LowBits(Packed bytes) {
    return bytes & _mm512_set1_epi8((1 << kBits) - 1);
  }
  template <unsigned kBits>
  static Packed ShiftDown(Packed bytes) {
    return _mm512_srli_epi16(bytes, kBits);
  }

  // Around the intrinsics, g++ 12 copies each sum to another register and back.
  static Narrow MulAddBytes(Packed values, Packed weights, Narrow sum) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(values), "v"(weights));
    return sum;
  }
  static Wide MulAddPairs(Packed bytes, Packed even, Packed odd, Wide sum) {
    asm("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(LowPairs(bytes)), "v"(even));
    asm("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(ShiftDown<8>(bytes)), "v"(odd));
    return sum;
  }
  static Wide Widen(Narrow part, Wide sum) { return _mm512_add_epi32(sum, part); }

  using X86Isa::Fold;
  static Four Fold(Wide a, Wide b, Wide c, Wide d) {
    return Fold(Halve(a), Halve(b), Halve(c), Halve(d));
  }

 private:
  static Packed LowPairs(Packed bytes) { return bytes & _mm512_set1_epi16(0xff); }
  static __m256i Halve(Wide v) {
    return _mm256_add_epi32(__builtin_shufflevector(v, v, 0, 1, 2, 3),
                            __builtin_shufflevector(v, v, 4, 5, 6, 7));
  }
};

}  // namespace

const Kernels& Avx512VnniKernels() {
  static constexpr Kernels kTable = SimdKernels<Avx512Vnni>::Table("AVX-512 VNNI");
  return kTable;
}

}  // namespace winnow
