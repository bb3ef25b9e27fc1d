#pragma once

#include <memory>

#include "transfer/input_stream.h"
#include "transfer/number_type.h"
#include "winnow/import.h"

namespace winnow::transfer {

// The vectors of an fvecs or bvecs file, in which each row is an int32 count and then its values.
Result<std::unique_ptr<VectorSource>> OpenVecs(InputStream input, NumberType type);

}  // namespace winnow::transfer
