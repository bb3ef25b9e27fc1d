#include "transfer/vector_file.h"

#include "transfer/array_source.h"
#include "transfer/formats.h"
#include "transfer/hdf5_file.h"
#include "transfer/vecs_source.h"

namespace winnow::transfer {
namespace {

Result<std::unique_ptr<VectorSource>> OpenStreamed(InputStream input, Format format) {
  if (format == Format::kFvecs) return OpenVecs(std::move(input), NumberType{});
  if (format == Format::kBvecs)
    return OpenVecs(std::move(input), {.kind = NumberType::Kind::kUnsigned, .bytes = 1});
  WINNOW_ASSIGN(const ArrayHeader header,
                format == Format::kNpy ? ReadNpyHeader(input) : ReadIdxHeader(input));
  return OpenArray(std::move(input), header);
}

}  // namespace

Result<OpenedVectors> OpenVectors(InputStream input, std::optional<Format> format,
                                  const std::string& dataset) {
  WINNOW_ASSIGN(const Bytes start, input.Peek(1));
  if (!format || start.empty()) {
    WINNOW_ASSIGN(format, FormatOf(input, false));
  }
  if (!format || HoldsRows(*format)) {
    return Fail(
        ErrorCode::kInvalidInput,
        "{} is neither npy, IDX nor HDF5, nor named .fvecs or .bvecs; if it is one of those "
        "two, say which with --format",
        input.name());
  }
  if (format == Format::kHdf5) return OpenHdf5Vectors(input, dataset);
  WINNOW_ASSIGN(std::unique_ptr<VectorSource> source, OpenStreamed(std::move(input), *format));
  return OpenedVectors{std::move(source)};
}

Result<std::unique_ptr<VectorSource>> VectorFile::Open(const std::string& dataset) const {
  WINNOW_ASSIGN(InputStream input, InputStream::Open(path));
  WINNOW_ASSIGN(OpenedVectors opened, OpenVectors(std::move(input), format, dataset));
  return std::move(opened.source);
}

}  // namespace winnow::transfer
