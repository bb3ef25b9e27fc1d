// Compiled with -mavx2 -mfma.
#include "vector/kernels_simd.h"
#include "vector/kernels_x86.h"

namespace winnow {
namespace {

struct Avx2 : X86Isa<Avx2> {};

}  // namespace

const Kernels& Avx2Kernels() {
  static constexpr Kernels kTable = SimdKernels<Avx2>::Table("AVX2");
  return kTable;
}

}  // namespace winnow
