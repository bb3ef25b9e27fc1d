// Compiled with -mavx512vl -mavx512vnni. It stays on 256-bit registers, which keeps the order of
// float sums and the 32-byte unit of records, and gains the byte dot product and 16 more registers.
#include "vector/kernels_simd.h"
#include "vector/kernels_x86.h"

namespace winnow {
namespace {

struct Avx512Vnni : X86Isa<Avx512Vnni> {
  // Narrow has 32-bit lanes here.
  static Narrow MulAddBytes(Packed values, Packed weights, Narrow sum) {
    return _mm256_dpbusd_epi32(sum, values, weights);
  }
  static Wide Widen(Narrow part, Wide sum) { return _mm256_add_epi32(sum, part); }
};

}  // namespace

const Kernels& Avx512VnniKernels() {
  static constexpr Kernels kTable = SimdKernels<Avx512Vnni>::Table("AVX-512 VNNI");
  return kTable;
}

}  // namespace winnow
