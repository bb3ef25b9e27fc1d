// ann-benchmarks' files: the matrices `train`, `test` and `neighbors`, and the attribute
// `distance`. HDF5 must seek, so a pipe or a gzipped file goes through a copy in TMPDIR.
#pragma once

#include <vector>

#include "transfer/vector_file.h"
#include "transfer/vector_sink.h"

namespace winnow::transfer {

Result<OpenedVectors> OpenHdf5Vectors(InputStream& input, const std::string& dataset);
// The rows of `neighbors`.
Result<std::vector<std::vector<std::int32_t>>> ReadHdf5Neighbors(InputStream& input);

// It has `train` and `distance`.
Result<std::unique_ptr<VectorSink>> CreateHdf5(OutputFile& file, const VectorShape& shape);

}  // namespace winnow::transfer
