#include "transfer/vector_sink.h"

#include "base/bytes.h"
#include "transfer/hdf5_file.h"

namespace winnow::transfer {
namespace {

class PlainSink final : public VectorSink {
 public:
  PlainSink(OutputFile& file, std::string row_prefix)
      : file_(file), prefix_(std::move(row_prefix)) {}

  Result<void> Add(std::string_view vector) override {
    WINNOW_TRY(file_.Write(prefix_));
    return file_.Write(vector);
  }

 private:
  OutputFile& file_;
  const std::string prefix_;
};

}  // namespace

Result<std::unique_ptr<VectorSink>> VectorSink::Open(OutputFile& file, Format format,
                                                     const VectorShape& shape) {
  using namespace std::string_view_literals;
  if (format == Format::kHdf5) return CreateHdf5(file, shape);
  if (format == Format::kFvecs) {
    const std::array count = {static_cast<std::int32_t>(shape.dimension)};
    return std::make_unique<PlainSink>(file, std::string(AsText(AsBytes(count))));
  }
  // Version 1.0, and 118 more bytes of header.
  WINNOW_TRY(file.Write("\x93NUMPY\1\0\x76\0"sv));
  WINNOW_TRY(file.Write(fmt::format(
      "{:<117}\n", fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {}), }}",
                               shape.rows, shape.dimension))));
  return std::make_unique<PlainSink>(file, "");
}

}  // namespace winnow::transfer
