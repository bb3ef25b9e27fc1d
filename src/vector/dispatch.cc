#include "vector/dispatch.h"

namespace winnow {

std::vector<const Kernels*> SupportedKernels() {
  std::vector<const Kernels*> supported = {&ScalarKernels()};
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    supported.push_back(&Avx2Kernels());
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512vnni")) {
      supported.push_back(&Avx512VnniKernels());
    }
  }
#elif defined(__aarch64__)
  supported.push_back(&NeonKernels());
#endif
  return supported;
}

const Kernels& BestKernels() {
  static const Kernels& best = *SupportedKernels().back();
  return best;
}

}  // namespace winnow
