// Picks kernels for the processor that the program finds itself on.
#pragma once

#include <vector>

#include "vector/kernels.h"

namespace winnow {

// Every table that this processor can run, slowest first.
std::vector<const Kernels*> SupportedKernels();

const Kernels& BestKernels();

}  // namespace winnow
