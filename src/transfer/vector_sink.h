#pragma once

#include <memory>
#include <span>

#include "transfer/options.h"
#include "transfer/output_file.h"
#include "winnow/options.h"

namespace winnow::transfer {

struct VectorShape {
  std::uint64_t rows;
  std::size_t dimension;
  Metric metric;
};

// Writes just as many vectors as its shape says.
class VectorSink {
 public:
  // Of npy, fvecs or HDF5. `file` must outlive it.
  static Result<std::unique_ptr<VectorSink>> Open(OutputFile& file, Format format,
                                                  const VectorShape& shape);
  virtual ~VectorSink() = default;

  // The bytes of one.
  virtual Result<void> Add(std::string_view vector) = 0;
  virtual Result<void> Finish() { return {}; }
};

}  // namespace winnow::transfer
